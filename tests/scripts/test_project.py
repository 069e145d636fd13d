import csv
import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
import spacy
from helpers import ROOT, real_data

from spacy_mlparse.core.corpus import find_sources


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


def test_with_no_source_of_data_training_stops_with_advice(project, mirror):
    result = project("train")
    assert result.returncode != 0 and "Traceback" not in result.stderr
    assert "MLPARSE_DATA" in result.stderr and "spacy project run demo" in result.stderr


@pytest.fixture
def data():
    return real_data()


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


def test_the_bundle_trains_on_its_train_rows_alone(data, project):
    assert project("prepare-bundle", MLPARSE_DATA=str(data)).returncode == 0
    with (data / "bundle.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for role in ("train", "test"):
        sources = find_sources(str(project.folder / "corpus/bundle" / role))
        assert {(source.lang, source.path.read_bytes()) for source in sources} == {
            (row["lang"], gzip.decompress((data / row["path"]).read_bytes()))
            for row in rows
            if row["role"] == role
        }


def test_treebanks_are_downloaded_and_sorted_by_split(data, project, mirror, write):
    with (ROOT / "scripts/pins.tsv").open() as file:
        for pin in csv.DictReader(file, delimiter="\t"):
            if pin["corpus"] == "ud":
                content = gzip.decompress((data / f"{pin['name']}.gz").read_bytes())
                write(f"mirror/{pin['remote']}", content)
    assert project("prepare-ud").returncode == 0
    sizes = {path.name: len(list(path.iterdir())) for path in project.folder.glob("corpus/ud/*")}
    assert sizes == {"train": 6, "dev": 5, "test": 6}


@pytest.mark.parametrize("corpus, languages", [("geo-funql", 8), ("geo-paper", 4)])
def test_geoquery_is_converted_to_its_standard_split(
    data, project, mirror, corpus, languages, mlparse
):
    assert project(f"prepare-{corpus}", MLPARSE_DATA=str(data)).returncode == 0
    ids = []
    for split, size in (("train", 600), ("test", 280)):
        printed = mlparse("convert", project.folder / "corpus" / corpus / split)
        rows = list(map(json.loads, printed.splitlines()))
        assert (len(rows), len({row["lang"] for row in rows})) == (size * languages, languages)
        ids.append({row["id"] for row in rows})
    assert not ids[0] & ids[1]
