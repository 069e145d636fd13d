import csv
import gzip
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import spacy
from helpers import ROOT, conllu, real_data


@pytest.fixture
def project(tmp_path):
    """Runs a command or workflow in a copy of the project."""
    root = tmp_path / "a project"
    for folder in ("scripts", "assets"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("downloads"))
    shutil.copy(ROOT / "project.yml", root)

    def run(name, *overrides, **environment):
        command = [sys.executable, "-m", "spacy", "project", "run", name, ".", *overrides]
        env = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
        return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)

    run.folder = root
    return run


def test_the_demo_runs_from_start_to_end_with_no_data(project, mirror):
    result = project("demo", "--vars.demo_minutes", "0.01")
    assert result.returncode == 0, result.stderr
    assert "exact_match" in result.stdout and "=>" in result.stdout
    assert "Who won the football match yesterday?\n  I do not know." in result.stdout
    assert result.stdout.index("voisins") < result.stdout.index("exact_match")
    assert spacy.load(project.folder / "training/demo/model-best").pipe_names == [
        "ml_segmenter",
        "ml_depparser",
        "ml_lemmatizer",
        "ml_semparser",
    ]


# nlp-uoregon/trankit#88, #26
def test_a_packaged_pipeline_loads_from_anywhere_with_no_import(project, joined_model, tmp_path):
    shutil.copytree(joined_model, project.folder / "training/model-best")
    result = project("package", PIP_NO_INDEX="1")
    assert result.returncode == 0, result.stderr
    (wheel,) = project.folder.glob("packages/*/dist/*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    shutil.rmtree(project.folder)
    (metadata,) = tmp_path.glob("site/*.dist-info/METADATA")
    assert re.search("Requires-Dist: spacy.mlparse", metadata.read_text())
    program = "import spacy; nlp = spacy.load('xx_mlparse')\n"
    program += "print(nlp('Which soups contain garlic?')._.logical_form)"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd="/", env=environment)
    assert printed.decode().strip() == "with(dishes(soup), 'garlic')"


def test_with_no_source_of_data_training_stops_with_advice(project, mirror):
    result = project("train")
    assert result.returncode != 0 and "Traceback" not in result.stderr
    assert "MLPARSE_DATA" in result.stderr and "spacy project run demo" in result.stderr


@pytest.fixture
def data():
    return real_data()


@pytest.fixture
def prepare(tmp_path):
    def prepare(corpus):
        script = runpy.run_path(str(ROOT / "scripts/prepare.py"))
        script["main"](corpus, tmp_path / corpus, tmp_path / "downloads")
        return tmp_path / corpus

    return prepare


def test_the_pins_are_those_of_the_manifest(data):
    with (data / "MANIFEST.tsv").open() as file:
        manifest = {row[0].removesuffix(".gz"): row for row in csv.reader(file, delimiter="\t")}
    with (ROOT / "scripts/pins.tsv").open() as file:
        for pin in csv.DictReader(file, delimiter="\t"):
            _, repository, revision, *_, sha256, note = manifest[pin["name"]]
            assert pin["sha256"] == sha256
            if note.startswith("byte-identical"):  # A copy, whose pin names the publisher.
                continue
            published = pin["remote"].startswith(f"{repository}/raw/{revision.split()[-1]}/")
            assert published != pin["name"].startswith("ud-rebuilt/")


def test_no_test_sentence_is_trained_or_tuned_on(write, tmp_path):
    hi, bye = conllu("1 Hi", "2 !"), conllu("1 Bye")
    contents = {"en_a-ud-train": conllu("# other", "1 hi!") + bye, "en_b-ud-dev": bye + hi}
    contents |= {"en_a-ud-test": hi + hi, "de_a-ud-train": hi}
    files = [write(f"{name}.conllu", content) for name, content in contents.items()]
    runpy.run_path(str(ROOT / "scripts/prepare.py"))["convert_ud"](files, tmp_path / "ud")
    written = {path.stem: path.read_text() for path in tmp_path.glob("ud/*/*")}
    assert written == {**contents, "en_a-ud-train": bye, "en_b-ud-dev": bye}


def test_treebanks_are_downloaded_and_sorted_by_split(data, prepare, mirror, write):
    with (ROOT / "scripts/pins.tsv").open() as file:
        for pin in csv.DictReader(file, delimiter="\t"):
            if pin["corpus"] == "ud":
                content = gzip.decompress((data / f"{pin['name']}.gz").read_bytes())
                write(f"mirror/{pin['remote']}", content)
    sizes = {path.name: len(list(path.iterdir())) for path in prepare("ud").iterdir()}
    assert sizes == {"train": 6, "dev": 5, "test": 6}


def questions_in(folder, mlparse):
    parts = (mlparse("convert", folder / split) for split in ("train", "test"))
    return [list(map(json.loads, part.splitlines())) for part in parts]


def test_the_papers_geoquery_has_its_standard_split(data, prepare, mlparse):
    train, test = questions_in(prepare("geo-paper"), mlparse)
    sizes = [Counter(row["lang"] for row in rows) for rows in (train, test)]
    assert sizes == [dict.fromkeys(["de", "el", "en", "th"], size) for size in (600, 280)]


def test_raw_geoquery_trains_on_no_test_question(data, prepare, mlparse):
    train, test = questions_in(prepare("geo-funql"), mlparse)
    assert len(test) == 280 * 8 and 500 * 8 < len(train) < 600 * 8
    for key in (lambda row: row["id"], lambda row: (row["lang"], row["text"].casefold())):
        assert set(map(key, train)).isdisjoint(map(key, test))


def test_treebanks_that_cannot_be_had_are_left_out_of_the_papers_corpus(
    data, prepare, mirror, monkeypatch, capsys
):
    monkeypatch.setenv("MLPARSE_DATA", str(data))
    assert [path.name for path in prepare("ud-paper").glob("train/*")] == ["en.conllu"]
    assert "Czech-PDT r1.3 is left out" in capsys.readouterr().err
    assert (prepare("ud-stand-in") / "train/pl.conllu").read_text().count("\n\n") == 1000
