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

from ..data.reading import Entry, InputFormat, read_texts, text_row
from ..formats.columns import Columns
from ..formats.sources import JSON_EXTENSIONS, Source
from ..formats.tables import pick_fields
from ..util.errors import MLParseError, Report, located, refuse
from ..util.files import (
    LONGEST_LINE,
    extension,
    replace_folder,
    working_folders,
    writing,
)
from .json_lines import JsonLinesSink
from .parser import BatchParser

EXTENSIONS = (".txt", *JSON_EXTENSIONS, ".tsv", ".csv", ".parquet")
_STANDARD = ("text", "lang", "id", "translations")
# `now`, `document` and `fault` are for the parser, and are not written.
INPUT_SCHEMA = pa.schema(
    dict.fromkeys(("source", *_STANDARD, "fields", "now", "document", "fault"), pa.string())
)
BATCH_SIZE = 256
SUCCESS_FILE = "_SUCCESS"


@dataclass(frozen=True, kw_only=True)
class ShardOptions:
    """The settings of `mlparse shard`.

    Attributes:
        model: A pipeline's absolute path or package name, or None for the bundled one.
        candidates: The languages to detect among, or None for all.
        columns: The columns to read from rows.
        probs: Write the probabilities of heads and labels.
        skip_bad: Give a bad row an `error`, instead of failing the job.
        workers: The most parsers at once, or None for all that fit.
        on_gpus: Give each parser a GPU.
        rows_per_shard: The approximate size of a shard.
        as_json: Write JSON Lines instead of Parquet.
    """

    model: str | None
    candidates: list[str] | None = None
    columns: Columns
    probs: bool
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
    staging, _ = working_folders(output)
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with writing(output):
            staging.mkdir(parents=True)
        for dataset, lang in _datasets(files, options):
            parsed = _parse_dataset(dataset, lang, options)
            if options.as_json:
                parsed.write_datasink(JsonLinesSink(str(staging)))
            else:
                parsed.write_parquet(str(staging))
        with writing(output):
            (staging / SUCCESS_FILE).touch()
            replace_folder(output)
    except (RayError, pa.ArrowException) as error:
        raise MLParseError(_reason(error)) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _reason(error: Exception) -> str:
    """Extract our own message from the tracebacks in which Ray wraps a worker's error."""
    messages = re.findall(rf"{MLParseError.__name__}: (.*)", str(error))
    return messages[-1] if messages else str(error)


def _datasets(
    files: Sequence[tuple[Source, InputFormat]], options: ShardOptions
) -> Iterator[tuple[ray.data.Dataset, str | None]]:
    """Group the files into datasets, each with one schema and one default language.

    Args:
        files: Each input file with its format.
        options: The columns to read, and whether a bad record becomes a row with a `fault`.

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
                for rows in minibatch(_rows(source, kind, options), BATCH_SIZE):
                    yield pa.Table.from_pylist(rows, INPUT_SCHEMA)

        numbers = ray.data.range(len(others), override_num_blocks=len(others))
        yield numbers.map_batches(read, batch_size=1), None


def _rows(source: Source, kind: InputFormat, options: ShardOptions) -> Iterator[dict[str, Any]]:
    """Yield a file's rows in `INPUT_SCHEMA`, then with `skip_bad` one for each read error.

    Extra fields are encoded as one JSON string, since they may differ from row to row.
    """
    errors: list[MLParseError] = []
    report: Report = errors.append if options.skip_bad else refuse
    records = read_texts(source, kind, options.columns, LONGEST_LINE, report)
    for number, record in enumerate(records, 1):
        with located(record.place, report):
            row = text_row(record.fields)
            names = {key: options.columns.name_of(key) for key in record.given}
            used = set(_STANDARD).difference(options.columns.numbered)
            others = {key: cell for key, cell in record.given.items() if names[key] not in used}
            yield {
                "source": record.place,
                "text": row.text,
                "lang": row.lang or source.lang,
                "id": row.id,
                "translations": json.dumps(row.translations) if row.translations else None,
                "fields": json.dumps(others) if others else None,
                "now": row.now,
                # Rows are parsed apart, so each needs a name of its own for its sentences' ids.
                "document": f"{source.name}-{number}",
            }
    yield from ({"source": str(source.path), "fault": str(error)} for error in errors)


class _ShardParser(BatchParser):
    """A `BatchParser` that takes the command's options, and reports the errors of reading."""

    def __init__(self, options: ShardOptions, lang: str | None) -> None:
        super().__init__(options.model, lang=lang or options.candidates, skip_bad=options.skip_bad)
        self._columns, self._probs = options.columns, options.probs

    def __call__(self, batch: Any) -> pa.Table:
        """Parse a batch. A row that could not be read gets its `fault` as its `error`."""
        table = super().__call__(batch)
        if batch.schema.names != INPUT_SCHEMA.names:
            return table
        errors = pc.coalesce(table["fault"], table["error"])
        table = table.drop_columns(["now", "document", "fault", "error"])
        return table.append_column("error", errors)

    def _entries(self, table: pa.Table) -> Iterator[Entry]:
        """Yield the rows of `_rows` with their documents, or Parquet's from the chosen columns."""
        if table.schema.names == INPUT_SCHEMA.names:
            pairs = zip(super()._entries(table), table["document"].to_pylist(), strict=True)
            return (entry._replace(file=document) for entry, document in pairs)
        columns = {name: table[name] for name in table.column_names}
        return super()._entries(pa.table({**columns, **pick_fields(columns, self._columns)}))


def _parse_dataset(
    dataset: ray.data.Dataset, lang: str | None, options: ShardOptions
) -> ray.data.Dataset:
    """Split a dataset into shards and parse them lazily, with `lang` as the default language."""
    return dataset.repartition(target_num_rows_per_block=options.rows_per_shard).map_batches(
        _ShardParser,
        fn_constructor_kwargs={"options": options, "lang": lang},
        batch_format="pyarrow",
        batch_size=BATCH_SIZE,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=options.workers),
        num_cpus=1,
        num_gpus=int(options.on_gpus),
    )
