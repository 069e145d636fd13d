"""Score a parser of calls on the benchmarks in the folder `calls`, with its threshold on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, NamedTuple

import srsly
import typer
from spacy.language import Language
from spacy.training import Example

from spacy_mlparse.data.corpora import SEMPARSER
from spacy_mlparse.pretrained.tools import load_with_tools, tool_pipeline
from spacy_mlparse.semantic.view import best_tree

Row = Mapping[str, Any]
SGD_TODAY = "2019-03-01T00:00:00"
MTOP_FILES = {
    "dev": {"requests": "dev", "near misses": "dev-near-miss"},
    "test": {
        "requests": "test",
        "near misses": "near-miss",
        "no commands": "not-commands",
        "tricky commands": "tricky-commands",
    },
}


class Result(NamedTuple):
    """A request's best call, whatever the threshold."""

    row: Row
    prob: float
    has_function: bool
    is_right: bool
    is_complete: bool  # Whether it has its required arguments.


def plain(value: Any) -> Any:
    """Compare strings as BFCL does: without case, spaces and some punctuation."""
    return re.sub(r"[ ,./\-_*^]", "", value).lower() if isinstance(value, str) else value


def fits(found: Any, allowed: Any) -> bool:
    """Tell whether a value is one that BFCL allows. An object lists each member's values."""
    if isinstance(allowed, dict):
        return (
            isinstance(found, dict)
            and found.keys() <= allowed.keys()
            and all(
                any(fits(found.get(name, ""), each) for each in choices)
                for name, choices in allowed.items()
            )
        )
    if isinstance(allowed, list):
        is_as_long = isinstance(found, list) and len(found) == len(allowed)
        return is_as_long and all(map(fits, found, allowed))
    return plain(found) == plain(allowed)


def results(nlp: Language, rows: Sequence[Row], now: str | None = None) -> Iterator[Result]:
    parser: Any = nlp.get_pipe(SEMPARSER)
    docs = [nlp.make_doc(row["text"]) for row in rows]
    for doc, row in zip(docs, rows, strict=True):
        doc._.ml_lang, doc._.ml_tools, doc._.ml_now = row["lang"], row.get("tools"), now
    for doc, row in zip(nlp.pipe(docs), rows, strict=True):
        tree, gold = best_tree(doc), nlp.make_doc(row["text"])
        gold._.logical_form, gold._.ml_lang = row["form"], row["lang"]
        has_function = bool(tree and row["form"]) and tree.label == gold._.logical_tree.label
        if has_function and "answers" in row:
            is_right = fits(tree.to_python()["arguments"] or {}, row["answers"][0][tree.label])
        else:
            scores = has_function and parser.score([Example(doc, gold)], score_withheld=True)
            is_right = bool(scores and scores["exact_match"])
        yield Result(
            row, doc._.logical_form_prob or 0.0, has_function, is_right, not doc._.ml_missing
        )


def summary(found: Sequence[Result], threshold: float) -> str:
    shares = {}
    if calls := [result for result in found if result.row["form"]]:
        answered = [result for result in calls if result.prob >= threshold]
        shares["answered"] = len(answered) / len(calls)
        shares["right function"] = sum(result.has_function for result in answered) / len(calls)
        shares["right calls"] = sum(result.is_right for result in answered) / len(calls)
        shares["answers that are right"] = shares["right calls"] / (shares["answered"] or 1)
    if others := [result for result in found if not result.row["form"]]:
        shares["refused"] = fmean(result.prob < threshold for result in others)
        acted_on = (result.prob >= threshold and result.is_complete for result in others)
        shares["refused or incomplete"] = 1 - fmean(acted_on)
    return ", ".join(f"{name} {100 * share:.1f}" for name, share in shares.items())


def groups(
    name: str, folder: Path, part: str, model: str | None, every: int
) -> Iterator[tuple[str, Language, list[Result]]]:
    def read(file: str) -> list[Row]:
        return list(srsly.read_gzip_jsonl(folder / f"{file}.jsonl.gz"))[::every]

    schema = folder / "tools.json.gz"
    if model is None and not schema.exists():
        nlp = tool_pipeline()
    else:
        nlp = load_with_tools(None, model, None if model else schema)
    if name != "mtop10":
        now = SGD_TODAY if name == "sgd-unseen" else None
        yield name, nlp, list(results(nlp, read(part), now))
        return
    for kind, file in MTOP_FILES[part].items():
        found = list(results(nlp, read(file)))
        for is_english, title in (True, "English"), (False, "other languages"):
            if some := [each for each in found if (each.row["lang"] == "en") == is_english]:
                yield f"{name}, {kind}, {title}", nlp, some


def main(
    calls: Annotated[Path, typer.Argument(help="The folder with the benchmarks.")],
    names: Annotated[list[str], typer.Argument(help="bfcl, sgd-unseen or mtop10.")],
    part: Annotated[str, typer.Option(help="dev or test.")] = "dev",
    model: Annotated[str | None, typer.Option(help="By default, the pretrained parser.")] = None,
    threshold: Annotated[list[float] | None, typer.Option(help="In place of its own.")] = None,
    every: Annotated[int, typer.Option(help="Take only every n-th row.")] = 1,
) -> None:
    for name in names:
        for title, nlp, found in groups(name, calls / name, part, model, every):
            for least in threshold or [nlp.get_pipe(SEMPARSER).threshold]:  # type: ignore[attr-defined]
                print(f"{title} ({len(found)}), at {least:.2f}: {summary(found, least)}")


if __name__ == "__main__":
    typer.run(main)
