import configparser
import importlib.metadata
import pkgutil
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest
import typer
from helpers import ROOT
from spacy.tokens import Doc, Span, Token
from spacy.util import registry

import spacy_mlparse
from spacy_mlparse.cli import app
from spacy_mlparse.util.presets import PRESETS

ENTRY_POINTS = importlib.metadata.distribution("spacy-mlparse").entry_points
REGISTRIES = ["architectures", "readers", "scorers", "batchers", "callbacks", "optimizers", "misc"]


@pytest.mark.parametrize("kind", REGISTRIES)
def test_every_registered_name_is_an_entry_point_and_is_documented(kind):
    registered = getattr(registry, kind).get_all()
    ours = {name: found for name, found in registered.items() if name.startswith("spacy_mlparse.")}
    assert ours == {e.name: e.load() for e in ENTRY_POINTS if e.group.endswith(f"_{kind}")}
    manual = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert ours and all(name.removeprefix("spacy_mlparse.") in manual for name in ours)


def test_the_wheel_holds_every_module_preset_and_weight(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "spacy_mlparse", source / "spacy_mlparse")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(built := next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    paths = [*ROOT.glob("spacy_mlparse/**/*.py"), *ROOT.glob("spacy_mlparse/views/templates/*")]
    modules = {path.relative_to(ROOT).as_posix() for path in paths}
    assert packed >= modules | {f"spacy_mlparse/configs/{name}.cfg" for name in PRESETS}
    bundled = [
        path for path in ROOT.glob("spacy_mlparse/pretrained/**/*.*") if path.suffix != ".pyc"
    ]
    assert packed >= {path.relative_to(ROOT).as_posix() for path in bundled}
    assert 10e6 < built.stat().st_size < 95e6


def test_the_documented_names_exist(bundle, sem):
    manual = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    dotted = set(re.findall(r"(?m)^\| `(spacy_mlparse[\w.]+)", manual))
    assert dotted >= {f"spacy_mlparse.{name}" for name in spacy_mlparse.__all__}
    for name in dotted - (
        {"spacy_mlparse.distributed.BatchParser"} if not find_spec("ray") else set()
    ):
        assert pkgutil.resolve_name(name)
    holders = {"doc": Doc, "span": Span, "token": Token}
    extensions = re.findall(r"`(doc|span|token)\._\.(\w+)`", manual)
    assert len(extensions) > 9 and all(holders[h].has_extension(name) for h, name in extensions)
    settings, members = manual.split("## Components")[1].split("## Extensions")[0].split("| Member")
    pipes = [pipe for nlp in (bundle, sem) for _, pipe in nlp.pipeline]
    configs = [bundle.get_factory_meta(pipe.name).default_config for pipe in pipes]
    assert set(re.findall(r"(?m)^\| `(\w+)`", settings)) == {key for c in configs for key in c}
    cells = " ".join(re.findall(r"(?m)^\| (.*?) \|", members))
    names = set(re.findall(r"`(?!ml_)(\w+)", cells))
    assert len(names) > 9 and all(any(hasattr(pipe, name) for pipe in pipes) for name in names)


def test_every_command_and_option_is_documented():
    manual = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    for name, command in typer.main.get_command(app).commands.items():
        options = [o.opts for o in command.params if o.opts[0].startswith("-")]
        assert f"mlparse {name}" in manual
        assert [opts for opts in options if not any(o in manual for o in opts)] == []


def test_the_parse_only_requirements_are_the_packages_own():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    required = set(setup["options"]["install_requires"].split())
    listed = set(re.findall(r"(?m)^\w.*", (ROOT / "requirements-parse.txt").read_text()))
    left_out = {re.match(r"\w+", line)[0] for line in required - listed}
    assert listed < required and left_out == {"torch", "onnx", "babel", "sqlglot"}
