"""From files of text, JSON Lines or Parquet to a folder of parsed shards."""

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
    model: str | None
    skip_bad: bool
    workers: int | None
    on_gpus: bool
    rows_per_shard: int
    as_json: bool


def check_output(output: Path, *, force: bool) -> None:
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        if not (output / SUCCESS_FILE).is_file():
            raise MLParseError(f"{output} holds something other than shards. Name a new folder.")
        if not force:
            raise MLParseError(f"{output} already holds shards. Use --force to replace them.")


def write_shards(
    files: Sequence[tuple[Source, InputFormat]], output: Path, options: ShardOptions
) -> None:
    """The folder appears only when every shard is in it."""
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
    """Ray wraps a worker's error in its tracebacks."""
    messages = re.findall(rf"{MLParseError.__name__}: (.*)", str(error))
    return messages[-1] if messages else str(error)


def _datasets(
    files: Sequence[tuple[Source, InputFormat]], skip_bad: bool
) -> Iterator[tuple[ray.data.Dataset, str | None]]:
    """Each has one set of columns, and one language for the rows that name none."""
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
            for source, kind in (others[number] for number in batch["id"]):
                for rows in minibatch(_rows(source, kind, skip_bad), BATCH_SIZE):
                    yield pa.Table.from_pylist(rows, INPUT_SCHEMA)

        numbers = ray.data.range(len(others), override_num_blocks=len(others))
        yield numbers.map_batches(read, batch_size=1), None


def _rows(source: Source, kind: InputFormat, skip_bad: bool) -> Iterator[dict[str, Any]]:
    """A row's other fields travel as JSON, since they may differ from row to row."""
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
    def __call__(self, batch: Any) -> pa.Table:
        """A row that could not even be read has its own reason for an `error`."""
        table = super().__call__(batch)
        if batch.schema.names != INPUT_SCHEMA.names:
            return table
        errors = pc.coalesce(table["fault"], table["error"])
        return table.drop_columns(["fault", "error"]).append_column("error", errors)


def _parse_dataset(
    dataset: ray.data.Dataset, lang: str | None, options: ShardOptions
) -> ray.data.Dataset:
    return dataset.repartition(target_num_rows_per_block=options.rows_per_shard).map_batches(
        _ShardParser,
        fn_constructor_kwargs={"model": options.model, "lang": lang, "skip_bad": options.skip_bad},
        batch_format="pyarrow",
        batch_size=BATCH_SIZE,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=options.workers),
        num_cpus=1,
        num_gpus=int(options.on_gpus),
    )
