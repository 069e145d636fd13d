"""The callable for `Dataset.map_batches`."""

import gc
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import ray
from ray.data.block import BlockAccessor
from spacy.language import Language
from spacy.tokens import Doc

from ..data.parsing import collect_garbage_seldom, parse_batch
from ..data.reading import Entry
from ..pipeline.languages import language_codes
from ..pipeline.pipe import batches_of
from ..pretrained.loading import load
from ..runtime.devices import device_setter, use_gpu
from ..util.errors import MLParseError
from ..views.conllu import to_conllu
from ..views.rows import input_name

RESULT_SCHEMA = pa.schema(
    {
        "detected_lang": pa.string(),
        "conllu": pa.string(),
        "form": pa.string(),
        "form_prob": pa.float64(),
        "refusal": pa.string(),
        "error": pa.string(),
    }
)
_READ_COLUMNS = ("text", "lang", "translations", "id", "now", "source")


class BatchParser:
    """Parses Ray Data batches, adding the results as columns.

    It loads the pipeline once, on the actor's GPU if Ray gave it one. It reads the column `text`,
    and `lang`, `translations`, `id`, `now` and `source` if they are present.

    Args:
        model: A pipeline's folder or package name, or None for the bundled one.
        lang: The language of rows that name none, or a list to detect among.
        skip_bad: Give a row that cannot be parsed an `error`, instead of failing the job.
    """

    _probs = False

    def __init__(
        self,
        model: str | None = None,
        *,
        lang: str | list[str] | None = None,
        skip_bad: bool = False,
    ) -> None:
        # Ray shows an actor only its own GPUs.
        use_gpu(0 if ray.is_initialized() and ray.get_gpu_ids() else -1)
        codes = language_codes(None if lang == "" else lang)
        self.nlp = load(codes if len(codes) > 1 else None, model=model)
        self.lang, self.skip_bad = codes[0] if len(codes) == 1 else None, skip_bad
        self._set_device = device_setter()
        if ray.is_initialized() and ray.get_runtime_context().get_actor_id():
            gc.freeze()  # Otherwise each full collection walks Ray, torch and spaCy.
            collect_garbage_seldom()

    def __call__(self, batch: Any) -> pa.Table:
        """Parse a batch in any of Ray's batch formats.

        Returns:
            The batch with the columns of `RESULT_SCHEMA` added. An input column that has one of
            those names gets the prefix `input_`.
        """
        table = batch if isinstance(batch, pa.Table) else _as_table(batch)
        self._set_device()  # Ray calls from another thread than the one that loaded the pipeline.
        batches = batches_of(self._entries(table), self.nlp.batch_size, lambda entry: entry.size)
        results = []
        for outcome in (o for part in batches for o in parse_batch(part, self.nlp, self._result)):
            if isinstance(outcome, MLParseError) and not self.skip_bad:
                raise outcome
            results.append(outcome if isinstance(outcome, dict) else {"error": str(outcome)})
        added = pa.Table.from_pylist(results, RESULT_SCHEMA)
        for name in RESULT_SCHEMA.names:
            if name in table.column_names:
                table = table.rename_columns({name: input_name(name, table.column_names)})
            table = table.append_column(name, added[name])
        return table

    def _entries(self, table: pa.Table) -> Iterator[Entry]:
        """Yield a batch's rows, which errors name by their `source` or their text."""
        if "text" not in table.column_names:
            found = ", ".join(table.column_names)
            raise MLParseError(f'There is no column "text" among {found}. Rename one so.')
        read = [name for name in _READ_COLUMNS if name in table.column_names]
        for row in table.select(read).to_pylist(maps_as_pydicts="lossy"):
            place = row.get("source") or f"The text {str(row['text'])[:40]!r}"
            fields = {**row, "translations": _translations(row.get("translations"))}
            yield Entry(str(place), self.lang, fields, "" if row.get("source") else None)

    def _result(self, doc: Doc, fields: dict[str, Any], nlp: Language) -> dict[str, Any]:
        """Return a parsed Doc's values for the result columns."""
        return {
            "detected_lang": doc._.ml_detected_lang,
            "conllu": to_conllu(doc, probabilities=self._probs),
            "form": doc._.logical_form,
            "form_prob": doc._.logical_form_prob,
            "refusal": doc._.ml_refusal,
        }


def _as_table(batch: Any) -> pa.Table:
    """Convert a NumPy or pandas batch to an Arrow table."""
    # Ray's developer API, which may change in any release. No stable call converts every batch
    # format, with its tensor and object columns, as Ray itself does.
    return BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()


def _translations(cell: Any) -> Any:
    """Decode a `translations` cell, which is a JSON string or a struct.

    Null values are dropped, because a struct column has every language in every row.
    """
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return {k: v for k, v in cell.items() if v is not None} if isinstance(cell, Mapping) else cell
