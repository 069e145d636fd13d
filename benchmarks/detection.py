"""Language detection: in sentences, in languages that the model lacks, and where a text changes.

CORPUS is the output of scripts/bundle/prepare.py. Listed languages are scored on their treebanks,
and unlisted ones on held-out lines of their raw text.
"""

import sys
import textwrap
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import mean
from typing import Annotated

import numpy as np
import typer

from spacy_mlparse.language.detection import BUCKETS, LanguageDetector
from spacy_mlparse.language.guessing import LanguageGuesser
from spacy_mlparse.language.table import Table, as_costs, shipped_table
from spacy_mlparse.storage import bundled

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "bundle"))
from detector import TOO_CLOSE, language_of, mix_backgrounds, sentences_in
from prepare import DEV_LINE, TEST_LINE

LEAST_WORDS = 5
CHARACTERS_IN_A_WORD = 6  # At most, in a script that has no spaces.
LARGE = "ar cs da de en es fi fr hi hr it ja ko nb nl pl pt ro ru sl sv tr uk zh"
STOPS = ".!?。।"
PARAGRAPH_CHARACTERS, NAME_BYTES = 600, 40

Texts = Mapping[str, Sequence[str]]  # By language.
# A text, and the places at which its language changes.
Case = tuple[str, list[int]]


def is_long(text: str) -> bool:
    words = text.split()
    is_unspaced = (
        len(text) > 3 * CHARACTERS_IN_A_WORD * len(words) or max(text, default="") > "\u2e80"
    )
    return len(words) >= LEAST_WORDS or (is_unspaced and len(text) >= 2 * LEAST_WORDS)


def without(table: Table, lang: str) -> Table:
    """Return the table as it would be with no text in a language, backgrounds included."""
    kept = np.array(table.languages) != lang
    languages, scripts, costs, priors, gains = (np.asarray(column)[kept] for column in table[:-1])
    backgrounds = as_costs(np.array(list(mix_backgrounds(costs, scripts).values())))
    return Table(languages.tolist(), scripts.tolist(), costs, priors, gains, backgrounds)


def report(name: str, guesser: LanguageGuesser, texts: Texts) -> None:
    """Print the mean share of each language's texts that are detected as that."""
    shares = Counter[tuple[str, str]]()
    languages = sorted(lang for lang in guesser.languages if texts.get(lang))
    for lang in languages:
        for text in texts[lang]:
            guesses = guesser(text)
            for _, guess in guesses:
                shares[lang, guess.detected] += 1 / len(guesses) / len(texts[lang])
    if languages:
        right = mean(shares.pop((lang, lang), 0) for lang in languages)
        doubted = mean(shares[lang, "und"] for lang in languages)
        worst = ", ".join(f"{a}>{b} {share:.0%}" for (a, b), share in shares.most_common(8))
        print(f"{name}, {len(languages)} languages: {right:.1%} right, {doubted:.1%} und ({worst})")


def doubted(guesser: LanguageGuesser, texts: Sequence[str]) -> float:
    guesses = [guesser(text)[0][1] for text in texts]
    return mean(guess.detected == "und" or guess.prob < 0.5 for guess in guesses)


def case_makers(texts: Texts, rng: Random) -> dict[str, Callable[[str, str], Case]]:
    """Return, by name, functions that make a text of sentences in one or two languages."""

    def sentence(lang: str) -> str:
        return rng.choice(texts[lang])

    def paragraph(lang: str) -> str:
        text = sentence(lang)
        while len(text) < PARAGRAPH_CHARACTERS:
            text += " " + sentence(lang)
        return text

    def joined(*parts: str) -> Case:
        return "".join(parts), np.cumsum(list(map(len, parts[:-1]))).tolist()

    def wrapped(text: str) -> Case:
        return textwrap.fill(text, rng.randint(30, 80), break_on_hyphens=False), []

    def with_name(lang: str, other: str) -> str:
        """Return a sentence with foreign words in it, capitalised as in an institution's name."""
        words, foreign = sentence(lang)[:-1].split(), sentence(other)[:-1].split()[-4:]
        name = " ".join(word.title() if len(word) > 3 else word for word in foreign)
        name = name.encode()[:NAME_BYTES].decode(errors="ignore")
        words.insert(rng.randint(0, len(words)), name[0].upper() + name[1:])
        return " ".join(words) + "."

    return {
        "A sentence on each of two lines": lambda a, b: joined(sentence(a) + "\n", sentence(b)),
        "The same without stops": lambda a, b: joined(sentence(a)[:-1] + "\n", sentence(b)[:-1]),
        "A change in a long paragraph": lambda a, b: joined(paragraph(a) + " ", paragraph(b)),
        "A sentence within one": lambda a, b: joined(
            paragraph(a) + " ", sentence(b) + " ", sentence(a)
        ),
        "One language": lambda a, _: joined(paragraph(a)),
        "One language, wrapped": lambda a, _: wrapped(paragraph(a)),
        "A foreign name": lambda a, b: joined(with_name(a, b)),
        "A foreign name, wrapped": lambda a, b: wrapped(with_name(a, b)),
    }


def changes(guesser: LanguageGuesser, texts: Texts, count: int) -> Iterator[str]:
    """Yield for each kind of text the share in which exactly the right changes are found."""
    whole = {lang: [text for text in texts[lang] if text[-1] in STOPS] for lang in texts}
    languages, rng = sorted(filter(whole.get, whole)), Random(0)
    for name, make in case_makers(whole, rng).items() if len(languages) > 1 else ():
        cases = [make(*rng.sample(languages, 2)) for _ in range(count)]
        began = time.process_time()
        found = [guesser(text) for text, _ in cases]
        microseconds = 1e6 * (time.process_time() - began) / count
        runs = ([next(run)[0] for _, run in groupby(f, lambda p: p[1].detected)] for f in found)
        right = mean(starts[1:] == places for starts, (_, places) in zip(runs, cases, strict=True))
        yield f"{name}: {right:.1%} right, {microseconds:.0f} µs a text"


def main(
    corpus: Path,
    model: Annotated[str, typer.Option(help="A bundled model.")] = bundled.DEFAULT,
    part: Annotated[str, typer.Option(help="dev or test")] = "test",
    most: Annotated[int, typer.Option(help="Sentences for each language.")] = 300,
) -> None:
    inventory, table = bundled.read_state("ml_depparser", model)["inventory"], shipped_table()
    known, detector = inventory["languages"], LanguageDetector(inventory["ngram_counts"])
    treebanks, raw, short = defaultdict(list), defaultdict(list), defaultdict(list)
    for file in sorted(corpus.glob(f"{part}/*.conllu")):
        treebanks[language_of(file)] += list(filter(is_long, sentences_in(file)))[:most]
    for file in sorted(corpus.glob("text/*.txt")):
        lines = file.read_text(encoding="utf-8").split("\n")
        held = lines[{"dev": DEV_LINE, "test": TEST_LINE}[part] :: 10]
        raw[language_of(file)] += list(filter(is_long, held))[: most // 4]
        short[language_of(file)] += [t for t in held if " " in t and not is_long(t)][: most // 4]

    whole, large = LanguageGuesser(known, detector, table, is_final=False), LARGE.split()
    report("The model", whole, treebanks)
    report("Under five words", whole, {lang: short[lang] for lang in large})
    uncounted = LanguageDetector(np.zeros((len(known), BUCKETS)))
    alone = LanguageGuesser(known, uncounted, table, is_final=False)
    report("Without the model's counts", alone, treebanks)
    report("The same, under five words", alone, {lang: short[lang] for lang in large})
    others = sorted(lang for lang in raw.keys() - set(known) - TOO_CLOSE if raw[lang])
    seen = mean(doubted(whole, raw[lang]) for lang in others)
    unseen = mean(
        doubted(LanguageGuesser(known, detector, without(table, lang), is_final=False), raw[lang])
        for lang in others
    )
    print(f"{len(others)} unlisted languages: {seen:.1%} are und or under 0.5")
    print(f"The same, with each left out of the table: {unseen:.1%}")
    print(*changes(whole, {lang: treebanks[lang] for lang in large}, most), sep="\n")


if __name__ == "__main__":
    typer.run(main)
