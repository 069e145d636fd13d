"""Reading dates, times and durations: the shares that are right, wrong and missing.

FILE is JSON Lines, perhaps gzipped, with `text`, `lang`, `now`, `format` and the ISO 8601 `value`.
Durations are compared by their length.
"""

import json
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from spacy_mlparse.forms.times import read_time
from spacy_mlparse.forms.times.quantities import length_of, parse_duration
from spacy_mlparse.util.files import read_lines

OUTCOMES = ("right", "wrong", "missing")


def outcome(found: str | None, gold: str) -> str:
    if found is None:
        return "missing"
    first, second = map(parse_duration, (found, gold))
    is_right = length_of(first) == length_of(second) if first and second else found == gold
    return "right" if is_right else "wrong"


def main(
    file: Path, errors: Annotated[bool, typer.Option(help="List what is not right.")] = False
) -> None:
    counts: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for row in (json.loads(line) for _, line in read_lines(file) if line.strip()):
        now = datetime.fromisoformat(row["now"])
        found = read_time(row["text"], row["format"], row["lang"], now)
        for group in enumerate(("All", row["format"], row["lang"])):
            counts[group][result := outcome(found, row["value"])] += 1
        if errors and result != "right":
            print(f"{result}: {found} for {row}")
    print("| Rows | Count | Right | Wrong | Missing |\n|---|---|---|---|---|")
    for (_, name), seen in sorted(counts.items()):
        shares = " | ".join(f"{100 * seen[key] / seen.total():.1f}" for key in OUTCOMES)
        print(f"| {name} | {seen.total()} | {shares} |")


if __name__ == "__main__":
    typer.run(main)
