"""The manual's examples run, in their order, in a folder that has the files that they name."""

import configparser
import io
import json
import re
import runpy
import shlex
import shutil
import subprocess

import pytest
import spacy
import srsly
from helpers import HAS_ENCODER, MOST_PIECES, QUESTIONS, ROOT, TREEBANK, code_blocks
from spacy.cli._util import app as spacy_app

from spacy_mlparse.training import loop
from spacy_mlparse.util.presets import PRESETS

PAGES = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/*.md"))]
PAGES += ["README.md", "spacy_mlparse/pretrained/README.md"]
PAGES += ["spacy_mlparse/pretrained/ml_semparser/README.md"]
SAMPLES = {
    ".conllu": TREEBANK / "test/pl_sample-ud-test.conllu",
    ".tsv": QUESTIONS / "test.tsv",
    ".csv": QUESTIONS / "test.tsv",
    ".txt": ROOT / "assets/languages.txt",
}
# These need real corpora and hours, or are run by the tests of Ray.
NOT_RUN = re.compile(
    r"corpus/|mlparse shard|import ray|^python (-m|benchmarks|scripts)|^(make|pip) "
)


@pytest.fixture
def folder(tmp_path, monkeypatch, full_model, sem_model, write):
    monkeypatch.chdir(tmp_path)
    join = runpy.run_path(str(ROOT / "scripts/join.py"))["main"]
    for name in ("training/model-best", "training/demo/model-best"):
        join(tmp_path / name, [full_model, sem_model])
    for name in ("assets", "configs"):
        (tmp_path / name).symlink_to(ROOT / name)
    write("names.tsv", "Knofi\tgarlic\n")
    train = loop.train

    def briefly(config, output, **settings):
        config["training"]["max_steps"] = 2
        return train(config, output, **{**settings, "minutes": None})

    monkeypatch.setattr(loop, "train", briefly)
    return tmp_path


def check_names(line):
    words, project = shlex.split(line, comments=True), srsly.read_yaml(ROOT / "project.yml")
    if line.startswith("spacy project run"):
        assert words[3] in [*project["workflows"], *(c["name"] for c in project["commands"])]
    elif line.startswith("make"):
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif words[0] == "python" and words[1].endswith(".py"):
        assert (ROOT / words[1]).is_file()
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    for extras in re.findall(r"'\.\[(.*)\]'", line):
        assert set(extras.split(",")) <= set(setup["options.extras_require"])


@pytest.fixture
def shell(folder, mlparse, monkeypatch, request):
    servers = []

    def run(line):
        if NOT_RUN.search(line) or line.startswith("spacy project"):
            return check_names(line)
        shutil.rmtree("OUT", ignore_errors=True)
        words = shlex.split(line, comments=True)
        for before, word in zip(words, words[1:], strict=False):
            path = folder / word.rpartition("=")[2][:99]
            if path.suffix in SAMPLES and before != "-o" and not path.exists():
                shutil.copy(SAMPLES[path.suffix], path)
        if words[0] == "echo":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(words[1].encode())))
            words = words[3:]
        if "dep-transformer" in words:
            name = spacy.util.load_config(PRESETS["dep-transformer"])["vars"]["transformer"]
            shutil.copytree(request.getfixturevalue("tiny_bert"), name)
            words.append(
                f"--components.ml_depparser.model.encoder.get_spans.size={MOST_PIECES - 2}"
            )
        if "serve" in words:
            run_app = request.getfixturevalue("run_app")
            monkeypatch.setattr("uvicorn.run", lambda app, **_: servers.append(run_app(app)))
        if words[0] == "mlparse":
            mlparse(*words[1:])
        elif words[0] == "spacy":
            spacy_app(
                words[1:] + ["--training.max_steps=2"] * (words[1] == "train"),
                standalone_mode=False,
            )
        elif words[0] == "python":
            exec(words[2], {})
        elif words[0] == "curl":
            words[1] = words[1].replace("http://127.0.0.1:8000", servers[-1])
            assert json.loads(subprocess.check_output([*words, "--fail", "--silent"]))["results"]
        else:
            subprocess.run(words, check=True)

    return run


def save_entity_recognizer(name):
    """Stand in for a pipeline of spaCy's that would need a download."""
    nlp = spacy.blank("en")
    nlp.add_pipe("ner").add_label("PERSON")
    nlp.initialize()
    nlp.to_disk(name)


@pytest.mark.parametrize("page", [page for page in PAGES if code_blocks(page)])
def test_the_examples_run(page, shell, capsys):
    names = {}
    if page == "docs/calls.md" and not HAS_ENCODER:
        pytest.skip("set MLPARSE_TEST_ENCODER=1 to download the sentence encoder")
    if 'spacy.load("en_core_web_sm")' in (ROOT / page).read_text():
        save_entity_recognizer("en_core_web_sm")
    for language, text in code_blocks(page):
        assert language in ("python", "output", "sh", "json", "text")
        if language == "python" and not NOT_RUN.search(text):
            capsys.readouterr()
            exec(text, names)
        elif language == "output":
            assert capsys.readouterr().out == text
        elif language == "json":
            json.loads(text)
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                shell(line)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
