import csv
import gzip
import json
import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest
import spacy
from helpers import ROOT, real_data

from spacy_mlparse.util.sources import find_sources


@pytest.fixture
def project(tmp_path):
    """Runs a command or workflow in a copy of the project."""
    copy = tmp_path / "a project"
    for folder in ("scripts", "assets"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("downloads"))
    shutil.copy(ROOT / "project.yml", copy)

    def run(name, *overrides, **environment):
        command = [sys.executable, "-m", "spacy", "project", "run", name, ".", *overrides]
        env = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
        return subprocess.run(command, cwd=copy, env=env, capture_output=True, text=True)

    run.folder = copy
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


def test_the_bundle_trains_on_its_train_rows_alone(data, prepare):
    with (data / "bundle.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for role in ("train", "test"):
        sources = find_sources(str(prepare(f"bundle-{role}")))
        assert {(source.lang, source.path.read_bytes()) for source in sources} == {
            (row["lang"], gzip.decompress((data / row["path"]).read_bytes()))
            for row in rows
            if row["role"] == role
        }


def test_treebanks_are_downloaded_and_sorted_by_split(data, prepare, mirror, write):
    with (ROOT / "scripts/pins.tsv").open() as file:
        for pin in csv.DictReader(file, delimiter="\t"):
            if pin["corpus"] == "ud":
                content = gzip.decompress((data / f"{pin['name']}.gz").read_bytes())
                write(f"mirror/{pin['remote']}", content)
    sizes = {path.name: len(list(path.iterdir())) for path in prepare("ud").iterdir()}
    assert sizes == {"train": 6, "dev": 5, "test": 6}


@pytest.mark.parametrize("corpus, languages", [("geo-funql", 8), ("geo-paper", 4)])
def test_geoquery_is_converted_to_its_standard_split(data, prepare, corpus, languages, mlparse):
    folder = prepare(corpus)
    ids = []
    for split, size in (("train", 600), ("test", 280)):
        printed = mlparse("convert", folder / split)
        rows = list(map(json.loads, printed.splitlines()))
        assert (len(rows), len({row["lang"] for row in rows})) == (size * languages, languages)
        ids.append({row["id"] for row in rows})
    assert not ids[0] & ids[1]


def test_treebanks_that_cannot_be_had_are_left_out_of_the_papers_corpus(
    data, prepare, mirror, monkeypatch, capsys
):
    monkeypatch.setenv("MLPARSE_DATA", str(data))
    assert [path.name for path in prepare("ud-paper").glob("train/*")] == ["en.conllu"]
    assert "Czech-PDT r1.3 is left out" in capsys.readouterr().err
    assert (prepare("ud-stand-in") / "train/pl.conllu").read_text().count("\n\n") == 1000
