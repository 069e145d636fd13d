"""Parsing files of text, JSON Lines or Parquet into a folder of shards."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import ray.data
from ray.exceptions import RayError
from spacy.util import minibatch

from ..data.reading import InputFormat, read_fields
from ..semantic.rows import COLUMNS, make_row
from ..util.errors import MLParseError, Report, located, refuse
from ..util.files import LONGEST_LINE, extension, writing
from ..util.sources import Source
from .parser import BatchParser

EXTENSIONS = (".txt", ".jsonl", ".json", ".tsv", ".csv", ".parquet")
INPUT_SCHEMA = pa.schema(
    dict.fromkeys(("source", "text", "lang", "id", "translations", "fields", "fault"), pa.string())
)
BATCH_SIZE = 256
SUCCESS_FILE = "_SUCCESS"


@dataclass(frozen=True, kw_only=True)
class ShardOptions:
    """The settings of `mlparse shard`.

    Attributes:
        model: A pipeline's absolute path or package name, or None for the bundled one.
        skip_bad: Give a bad row an `error`, instead of failing the job.
        workers: The most parsers at once, or None for all that fit.
        on_gpus: Give each parser a GPU.
        rows_per_shard: The approximate size of a shard.
        as_json: Write JSON Lines instead of Parquet.
    """

    model: str | None
    skip_bad: bool
    workers: int | None
    on_gpus: bool
    rows_per_shard: int
    as_json: bool


def check_output(output: Path, *, force: bool) -> None:
    """Raise unless `output` is new or empty, or holds finished shards and `force` is set."""
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        if not (output / SUCCESS_FILE).is_file():
            raise MLParseError(f"{output} holds something other than shards. Name a new folder.")
        if not force:
            raise MLParseError(f"{output} already holds shards. Use --force to replace them.")


def write_shards(
    files: Sequence[tuple[Source, InputFormat]], output: Path, options: ShardOptions
) -> None:
    """Parse files on the connected Ray cluster, and write the shards.

    Args:
        files: Each input file with its format.
        output: The folder to make or replace. It appears only when every shard is written.
        options: The model, resources and output format.
    """
    output = output.resolve()
    staging = output.with_name(f".{output.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with writing(output):
            staging.mkdir(parents=True)
        for dataset, lang in _datasets(files, options.skip_bad):
            parsed = _parse_dataset(dataset, lang, options)
            if options.as_json:
                parsed.write_json(str(staging), force_ascii=False)
            else:
                parsed.write_parquet(str(staging))
        with writing(output):
            (staging / SUCCESS_FILE).touch()
            shutil.rmtree(output, ignore_errors=True)
            staging.rename(output)
    except (RayError, pa.ArrowException) as error:
        raise MLParseError(_reason(error)) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _reason(error: Exception) -> str:
    """Extract our own message from the tracebacks in which Ray wraps a worker's error."""
    messages = re.findall(rf"{MLParseError.__name__}: (.*)", str(error))
    return messages[-1] if messages else str(error)


def _datasets(
    files: Sequence[tuple[Source, InputFormat]], skip_bad: bool
) -> Iterator[tuple[ray.data.Dataset, str | None]]:
    """Group the files into datasets, each with one schema and one default language.

    Args:
        files: Each input file with its format.
        skip_bad: Turn an unreadable record into a row with a `fault`, instead of raising.

    Yields:
        A dataset, and the language of its rows that name none.
    """
    files = [(replace(source, path=source.path.resolve()), kind) for source, kind in files]
    parquet = [source for source, _ in files if extension(source.path) == ".parquet"]
    for lang in dict.fromkeys(source.lang for source in parquet):
        yield (
            ray.data.read_parquet(
                [str(s.path) for s in parquet if s.lang == lang], file_extensions=None
            ),
            lang,
        )
    if others := [file for file in files if extension(file[0].path) != ".parquet"]:

        def read(batch: dict[str, Any]) -> Iterator[pa.Table]:
            """Read the files whose indices are in the batch's `id` column."""
            for source, kind in (others[number] for number in batch["id"]):
                for rows in minibatch(_rows(source, kind, skip_bad), BATCH_SIZE):
                    yield pa.Table.from_pylist(rows, INPUT_SCHEMA)

        numbers = ray.data.range(len(others), override_num_blocks=len(others))
        yield numbers.map_batches(read, batch_size=1), None


def _rows(source: Source, kind: InputFormat, skip_bad: bool) -> Iterator[dict[str, Any]]:
    """Yield a file's rows in `INPUT_SCHEMA`, then with `skip_bad` one for each read error.

    Extra fields are encoded as one JSON string, since they may differ from row to row.
    """
    errors: list[MLParseError] = []
    report: Report = errors.append if skip_bad else refuse
    for place, fields in read_fields(source, kind, LONGEST_LINE, report):
        with located(place, report):
            row, standard = make_row(fields), ("text", "lang", "id", "translations")
            others = {k: v for k, v in fields.items() if COLUMNS.name_of(k) not in standard}
            yield {
                "source": place,
                "text": row.text,
                "lang": row.lang or source.lang,
                "id": row.id,
                "translations": json.dumps(row.translations) if row.translations else None,
                "fields": json.dumps(others) if others else None,
            }
    yield from ({"source": str(source.path), "fault": str(error)} for error in errors)


class _ShardParser(BatchParser):
    """A `BatchParser` that also reports the errors found while reading."""

    def __call__(self, batch: Any) -> pa.Table:
        """Parse a batch. A row that could not be read gets its `fault` as its `error`."""
        table = super().__call__(batch)
        if batch.schema.names != INPUT_SCHEMA.names:
            return table
        errors = pc.coalesce(table["fault"], table["error"])
        return table.drop_columns(["fault", "error"]).append_column("error", errors)


def _parse_dataset(
    dataset: ray.data.Dataset, lang: str | None, options: ShardOptions
) -> ray.data.Dataset:
    """Split a dataset into shards and parse them lazily, with `lang` as the default language."""
    return dataset.repartition(target_num_rows_per_block=options.rows_per_shard).map_batches(
        _ShardParser,
        fn_constructor_kwargs={"model": options.model, "lang": lang, "skip_bad": options.skip_bad},
        batch_format="pyarrow",
        batch_size=BATCH_SIZE,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=options.workers),
        num_cpus=1,
        num_gpus=int(options.on_gpus),
    )
