import importlib.metadata
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT
from spacy.util import registry

from spacy_mlparse.core.presets import PRESETS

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
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("spacy_mlparse/**/*.py")}
    assert packed >= modules | {f"spacy_mlparse/configs/{name}.cfg" for name in PRESETS}
    bundled = [
        path for path in ROOT.glob("spacy_mlparse/pretrained/**/*.*") if path.suffix != ".pyc"
    ]
    assert packed >= {path.relative_to(ROOT).as_posix() for path in bundled}
    assert 10e6 < sum(path.stat().st_size for path in bundled) <= 20e6
