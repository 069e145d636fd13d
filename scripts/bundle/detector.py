"""Make the language table that ships: character n-grams of the treebanks and of the raw text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import langcodes
import numpy as np
import typer
from prepare import training_lines

from spacy_mlparse.language.detection import count_ngrams, estimate_log_probs
from spacy_mlparse.language.table import (
    FILE,
    STEPS_IN_A_NAT,
    Table,
    as_costs,
    script_of,
    write_table,
)

# Each is so like one of the hundred languages that it had better be read as that.
TOO_CLOSE = {"arz", "bs", "ms", "prs", "wuu"}
LEAST_NGRAMS, LEAST_SHARE = 8000, 0.1  # Of a model, and of its language's text.
MOST_CHARACTERS = 500_000  # Of a file.
# A source's weight in its language is its size to this power. Short sentences are the hard ones to
# tell apart, so their sources count for more.
SOURCE_POWER = 0.5
SOURCE_WEIGHTS = {"everyday": 2.5, "commonvoice": 2.5}
# A language's prior grows with these powers of the number of its writers, and of the text that
# there is of it. A dialect may have millions of speakers and little writing.
LEAST_WRITERS, WRITERS_POWER, TEXT_POWER = 1e5, 0.25, 1.25
# A script with this many models has a background. All others share in it, as texts quote them.
LEAST_MODELS, OTHER_SCRIPTS = 5, 0.1

# By language and script, the n-gram counts of each source, by its name.
Counts = Mapping[tuple[str, str], Mapping[str, np.ndarray]]


def sentences_in(file: Path) -> Iterator[str]:
    """Yield the text of a treebank's sentences."""
    for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
        lines = block.split("\n")
        words = (line.split("\t")[1] for line in lines if line.partition("\t")[0].isdecimal())
        texts = (line.partition("=")[2] for line in lines if line.startswith("# text ="))
        yield (next(texts, None) or " ".join(words)).strip()


def language_of(file: Path) -> str:
    return file.name.partition("-")[0].partition("_")[0]


def count_sources(corpus: Path) -> Counts:
    """Count the n-grams of each treebank and of each kind of raw text."""
    counts: dict = defaultdict(lambda: defaultdict(int))
    for file in sorted([*corpus.glob("train/*.conllu"), *corpus.glob("text/*.txt")]):
        lines = training_lines(file) if file.suffix == ".txt" else list(sentences_in(file))
        by_script = defaultdict(list)
        for line in lines[:: 1 + sum(map(len, lines)) // MOST_CHARACTERS]:
            by_script[script_of(line)].append(line)
        for script, texts in by_script.items():
            if script and language_of(file) not in TOO_CLOSE:
                source = file.name.partition("-ud-")[0].partition("_")[2]
                counts[language_of(file), script][source] += count_ngrams(texts)
    return counts


def pooled(sources: Mapping[str, np.ndarray]) -> np.ndarray:
    """Add up the counts of several sources, weighted so that the total stays the same."""
    counts = np.array(list(sources.values()), float)
    sizes = counts.sum(axis=1)
    weights = sizes**SOURCE_POWER * [SOURCE_WEIGHTS.get(name, 1) for name in sources]
    return (weights / weights.sum() * sizes.sum() / sizes) @ counts


def prior(lang: str, ngrams: float) -> float:
    writers = max(langcodes.Language.get(lang).writing_population(), LEAST_WRITERS)
    return WRITERS_POWER * math.log(writers) + TEXT_POWER * math.log(ngrams)


def mix_backgrounds(costs: np.ndarray, scripts: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the [BUCKETS] log-probabilities of each script that many languages are written in."""
    probs = np.exp(costs / np.float32(-STEPS_IN_A_NAT))
    quoted = OTHER_SCRIPTS * probs.mean(axis=0)
    return {
        script: np.log((1 - OTHER_SCRIPTS) * probs[np.array(scripts) == script].mean(0) + quoted)
        for script, models in sorted(Counter(scripts).items())
        if models >= LEAST_MODELS
    }


def expected_gain(counts: np.ndarray, background: np.ndarray | None) -> float:
    """Return the mean log-ratio of a model to a background, with each n-gram left out in turn."""
    if background is None:
        return 0.0
    total, types = counts.sum(), np.count_nonzero(counts) + 1
    left_out = ((counts - 1).clip(min=0) + types / len(counts)) / (total + types)
    return counts @ (np.log(left_out) - background) / total


def make_table(sources: Counts) -> Table:
    """Make a model for each script in which a language has a fair share of its text."""
    counts = {key: pooled(sources[key]) for key in sorted(sources)}
    sizes = Counter[str]()
    for (lang, _), row in counts.items():
        sizes[lang] += row.sum()
    models = [
        (lang, script, row)
        for (lang, script), row in counts.items()
        if row.sum() >= max(LEAST_NGRAMS, LEAST_SHARE * sizes[lang])
    ]
    languages, scripts, rows = map(list, zip(*models, strict=True))
    costs = as_costs(estimate_log_probs(np.array(rows)).T)
    backgrounds = mix_backgrounds(costs, scripts)
    return Table(
        languages,
        scripts,
        costs,
        priors=np.array([prior(lang, row.sum()) for lang, _, row in models]),
        gains=np.array([expected_gain(row, backgrounds.get(script)) for _, script, row in models]),
        backgrounds=as_costs(np.array(list(backgrounds.values()))),
    )


def main(
    corpus: Annotated[Path, typer.Argument(help="The output of prepare.py.")],
    output: Path = FILE,
) -> None:
    write_table(output, table := make_table(count_sources(corpus)))
    print(f"Wrote {len(table.costs)} models of {len(set(table.languages))} languages to {output}.")


if __name__ == "__main__":
    typer.run(main)
