"""The report of `mlparse evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.training import Example

from ..analysis.comparison import compare_forms, compare_trees
from ..data.corpora import SEMPARSER
from ..pipeline.pipe import NetworkPipe
from .pages import write_page
from .trees import draw_tree


def write_report(
    path: Path,
    parsed: Mapping[NetworkPipe, list[Example]],
    header: Sequence[str],
    scores: Sequence[Sequence[object]],
) -> None:
    """Write an HTML page of scores, confusions and the worst errors.

    Args:
        path: The HTML file.
        parsed: Each parser's examples, with their predictions.
        header: The column names of the score table.
        scores: Its rows, one for each language.
    """
    comparisons = {}
    cases: dict[str, Any] = {"sentences": [], "questions": []}
    for parser, examples in parsed.items():
        if parser.shim.kind == SEMPARSER:
            comparisons["Functions"], cases["questions"] = compare_forms(examples, parser)
        else:
            comparisons["Arcs"], cases["sentences"] = compare_trees(examples)
    tables = {"header": header, "scores": scores, "comparisons": comparisons}
    write_page(path, "report.html", draw_tree=draw_tree, **tables, **cases)
