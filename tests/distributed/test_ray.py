"""Parsing on a local Ray instance: on loopback, with no dashboard and no usage statistics."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, time, timedelta
from decimal import Decimal
from unittest import mock
from uuid import UUID

import numpy as np
import pytest
from helpers import code_blocks
from thinc.api import get_current_ops, use_ops

pytest.importorskip("ray", reason="the `ray` extra is not installed")

import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

from spacy_mlparse import MLParseError  # noqa: E402
from spacy_mlparse.data.reading import InputFormat, ReadOptions  # noqa: E402
from spacy_mlparse.distributed import BatchParser, cluster, shards  # noqa: E402
from spacy_mlparse.formats.sources import find_sources  # noqa: E402
from spacy_mlparse.views.conllu import to_conllu  # noqa: E402

TEXTS = [f"Tom needs {n} maps. Ala ma kota." for n in range(600)]


EXAMPLES = [text for _, text in code_blocks("docs/deployment.md")]
# Runs the manual's example with a parser that is killed at its second batch.
CRASHING_SCRIPT = """
import os, signal, sys, ray
from spacy_mlparse import distributed
from spacy_mlparse.distributed import cluster

marker = os.path.abspath("killed")

class CrashingParser(distributed.BatchParser):
    batches = 0

    def __call__(self, batch):
        self.batches += 1
        if self.batches == 2 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__call__(batch)

with cluster.connected(None):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    exec(sys.argv[1].replace("    BatchParser,", "    CrashingParser,"))
"""


def run_python(folder, *arguments):
    """Run Python with `arguments` in `folder`, and assert that it succeeds."""
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, timeout=500
    )
    assert result.returncode == 0, result.stderr.decode()


def test_a_killed_actor_costs_no_row(dep, dep_model, tmp_path):
    shutil.copytree(dep_model, tmp_path / "training/model-best")
    pq.write_table(pa.table({"text": TEXTS}), tmp_path / "texts.parquet")
    run_python(
        tmp_path, "-c", CRASHING_SCRIPT, next(text for text in EXAMPLES if "map_batches" in text)
    )
    rows = pq.read_table(tmp_path / "parsed").to_pylist()
    found = sorted((row["text"], row["conllu"]) for row in rows)
    assert (tmp_path / "killed").exists()
    assert found == sorted((doc.text, to_conllu(doc)) for doc in dep.pipe(TEXTS))


def test_a_folder_becomes_shards(mlparse, sem, sem_model, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["Which soups contain garlic?", "¿Qué sopas llevan ajo?", "I have 5 minutes."]
    write("texts/more/a.txt", texts[0])
    write("texts/b.jsonl", json.dumps({"text": texts[1], "user": 7}) + "\n{oops\n")
    pq.write_table(pa.table({"text": texts[2:], "user": [8]}), tmp_path / "texts/c.parquet")
    shutil.copytree(sem_model, "training/model-best")
    arguments = (
        next(text for text in EXAMPLES if "mlparse shard" in text).split("mlparse")[1].split()
    )
    run_python(tmp_path, "-m", "spacy_mlparse", *arguments)
    tables = (pq.read_table(path) for path in tmp_path.glob("shards/*.parquet"))
    rows = {row["text"]: row for shard in tables for row in shard.to_pylist()}
    assert "b.jsonl, line 2: this is not JSON" in rows.pop(None)["error"]
    assert {text: row["form"] for text, row in rows.items()} == {
        doc.text: doc._.logical_form for doc in sem.pipe(texts)
    }
    assert (rows[texts[1]]["fields"], rows[texts[2]]["user"]) == ('{"user": 7}', 8)
    assert "--force" in mlparse(*arguments, fails=True)
    assert "other than shards" in mlparse(*arguments, "-o", "texts", "--force", fails=True)


def test_json_shards_keep_the_values_of_parquet_columns(dep_model, tmp_path):
    instant = 1_700_000_000_123_456_789
    columns = {
        "text": (["Kot śpi."], "Kot śpi."),
        "day": ([date(2024, 2, 29)], "2024-02-29"),
        "at": (pa.array([instant], pa.timestamp("ns")), "2023-11-14T22:13:20.123456789"),
        "local": (pa.array([0], pa.timestamp("ms", "+02:00")), "1970-01-01T02:00:00+02:00"),
        "clock": ([time(7, 30)], "07:30:00"),
        "took": ([timedelta(seconds=90)], "PT1M30S"),
        "small": ([1.23456789e-9], 1.23456789e-9),
        "large": ([[2**63 - 1, None]], [2**63 - 1, None]),
        "odd": ([[float("nan"), float("-inf")]], [None, "-Infinity"]),
        "price": ([Decimal("12345678901234567890.10")], "12345678901234567890.10"),
        "bytes": ([b"\xff\x00"], "/wA="),
        "key": (pa.array([UUID(int=1).bytes], pa.uuid()), str(UUID(int=1))),
        "nested": ([{"days": [date(2024, 1, 1)]}], {"days": ["2024-01-01"]}),
        "map": (pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())), {"1": "a"}),
        "category": (pa.array(["a"]).dictionary_encode(), "a"),
        "empty": (pa.array([None], pa.timestamp("ns")), None),
    }
    pq.write_table(
        pa.table({k: cells for k, (cells, _) in columns.items()}), tmp_path / "a.parquet"
    )
    arguments = ("shard", "a.parquet", "--model", dep_model, "--to", "jsonl", "-o", "out")
    run_python(tmp_path, "-m", "spacy_mlparse", *arguments)
    (row,) = (json.loads(path.read_bytes()) for path in tmp_path.glob("out/*.json"))
    assert {name: row[name] for name in columns} == {k: value for k, (_, value) in columns.items()}


def test_a_refused_row_has_the_reason(sem_model):
    batch = {"text": np.array(["Which soups contain garlic?", "Zima taa za jikoni tafadhali"])}
    answered, refused = BatchParser(sem_model)(batch).to_pylist()
    assert (answered["refusal"], refused["form"]) == (None, None) and refused["refusal"]


def test_a_batch_keeps_its_columns_and_a_bad_row_is_named(sem_model):
    batch = {
        "text": np.array(["Which soups contain garlic?", "Hei"]),
        "lang": np.array([None, "?"]),
        "translations": np.array([{"es": "¿Qué sopas llevan ajo?", "de": None}, None]),
        "form": np.array(["mine", "mine"]),
    }
    good, bad = BatchParser(sem_model, skip_bad=True)(batch).to_pylist()
    assert (good["form"], good["input_form"]) == ("with(dishes(soup), 'garlic')", "mine")
    assert bad["form"] is None and "a language code" in bad["error"]
    with pytest.raises(MLParseError, match="'Hei': Expected a language code"):
        BatchParser(sem_model)(batch)


@pytest.mark.parametrize("actor", [None, "a1"])
def test_only_an_actors_garbage_collector_is_changed(dep_model, monkeypatch, actor):
    monkeypatch.setattr("ray.is_initialized", lambda: True)
    monkeypatch.setattr("ray.get_gpu_ids", list)
    monkeypatch.setattr("ray.get_runtime_context", lambda: mock.Mock(get_actor_id=lambda: actor))
    with mock.patch("gc.freeze") as freeze, mock.patch("gc.set_threshold") as set_threshold:
        BatchParser(dep_model)
    assert freeze.called == set_threshold.called == bool(actor)


def test_a_batch_in_another_thread_runs_on_the_ops_that_loaded_the_pipeline(dep_model):
    with use_ops("numpy"):
        stand_in, parser = get_current_ops(), BatchParser(dep_model)
    seen, pipe = [], parser.nlp.pipe
    parser.nlp.pipe = lambda docs: seen.append(get_current_ops()) or pipe(docs)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(parser, pa.table({"text": ["Tom sleeps."]})).result()
    assert seen[0] is stand_in is not get_current_ops()


@pytest.mark.parametrize("limit, expected", [(3, 4), (0.5, 2)])
def test_a_local_instance_heeds_a_containers_cpu_limit(tmp_path, monkeypatch, limit, expected):
    monkeypatch.setattr("multiprocessing.cpu_count", lambda: 64)
    monkeypatch.setattr("ray._private.utils._get_docker_cpus", lambda: limit)
    monkeypatch.setattr(cluster.ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(cluster.ray, "init", init := mock.Mock())
    with mock.patch.dict(os.environ):
        cluster._start_local(tmp_path)
    assert init.call_args.kwargs["num_cpus"] == expected


def test_shards_read_the_chosen_columns_and_name_their_sentences(dep_model, write):
    options = shards.ShardOptions(
        model=str(dep_model),
        columns=ReadOptions(text_column="review", id_column="key").columns,
        probs=True,
        skip_bad=False,
        workers=1,
        on_gpus=False,
        rows_per_shard=10,
        as_json=False,
    )
    parser = shards._ShardParser(options, None)
    (source,) = find_sources(str(write("a.csv", "key,text,review\nr1,mine,Tom\n,mine,Ana\n")))
    rows = list(shards._rows(source, InputFormat.table, options))
    first, second = parser(pa.Table.from_pylist(rows, shards.INPUT_SCHEMA)).to_pylist()
    (third,) = parser(pa.table({"Key": [7], "text": ["mine"], "review": ["Eva"]})).to_pylist()
    assert (first["fields"], third["text"]) == ('{"text": "mine"}', "mine")
    for row, name, text in ((first, "r1", "Tom"), (second, "a.csv-2", "Ana"), (third, "7", "Eva")):
        assert f"# sent_id = {name}-1\n# text = {text}\n" in row["conllu"]
        assert "HeadProb" in row["conllu"] and "document" not in row


def test_a_rows_time_reaches_the_parser(sem_model, write):
    options = mock.Mock(columns=ReadOptions().columns)
    (source,) = find_sources(str(write("a.csv", "text,now\nsoups,2026-03-15\nsoups,soon\n")))
    rows = pa.Table.from_pylist(list(shards._rows(source, InputFormat.table, options)))
    good, bad = BatchParser(sem_model, skip_bad=True)(rows)["error"].to_pylist()
    assert good is None and "`now` must be an ISO 8601 time" in bad


def test_a_batch_is_detected_among_a_list_of_languages(dep_model):
    batch = pa.table({"text": ["Ala ma kota i dwa psy."] * 2, "lang": [None, "pl"]})
    listed, named = BatchParser(dep_model, lang=["en", "es"])(batch)["detected_lang"].to_pylist()
    assert listed in ("en", "es") and named is None
