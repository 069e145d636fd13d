"""Formatting text and tables without terminal control characters."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from wasabi import table


def printable(text: object) -> str:
    """Return text as one safe line.

    Tabs and line breaks become spaces. Other control characters and surrogates become U+FFFD.
    """
    spaced = re.sub("[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]", " ", str(text)).strip()
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", spaced)


def format_table(
    header: Sequence[str], rows: Iterable[Iterable[object]], aligns: Literal["l", "r"] = "l"
) -> str:
    """Format a table as plain text.

    Args:
        header: The column names.
        rows: The cells. A float gets two decimals, and None becomes a dash.
        aligns: The alignment of every column: left or right.
    """
    cells = [
        ["-" if c is None else f"{c:.2f}" if isinstance(c, float) else printable(c) for c in row]
        for row in rows
    ]
    return table(cells, header=list(header), divider=True, aligns=aligns, max_col=200)
