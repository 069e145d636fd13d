"""The report of `mlparse evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.training import Example

from ..analysis.arcs import compare_trees
from ..analysis.forms import compare_forms
from ..data.corpora import SEMPARSER
from ..pipeline.pipe import NetworkPipe
from ..util.language_names import language_name
from .pages import write_page
from .trees import draw_wrong_arc


def write_report(
    path: Path,
    parsed: Mapping[NetworkPipe, list[Example]],
    scores: Mapping[str, Mapping[str, float]],
    columns: Sequence[str],
    about: Mapping[str, Sequence[str]],
) -> None:
    """Write an HTML page of scores, the commonest errors, and examples of them.

    Args:
        path: The HTML file.
        parsed: Each parser's examples, with their predictions.
        scores: The scores by language and metric.
        columns: The metrics to show.
        about: What was evaluated: the lines to show under each heading, such as `Model`.
    """
    found: dict[str, Any] = {"trees": {}, "arcs": [], "forms": {}, "questions": []}
    for parser, examples in parsed.items():
        if parser.shim.kind == SEMPARSER:
            found["forms"], found["questions"] = compare_forms(examples, parser)
        else:
            found["trees"], found["arcs"] = compare_trees(examples)
    write_page(
        path,
        "report.html",
        about=about,
        header=["language", "code", *columns],
        scores=[[_language_names(key), key, *map(row.get, columns)] for key, row in scores.items()],
        draw_wrong_arc=draw_wrong_arc,
        language_names=_language_names,
        **found,
    )


def _language_names(key: str) -> str:
    """Name the languages of a key of the scores, such as `de+en` for questions read together."""
    return " + ".join(map(language_name, key.split("+")))
