"""Lay out the shipped models' data, which files.tsv lists, in OUTPUT.

Treebanks go to `train`, `dev`, `test` and `zero-shot`, and raw text to `text`. `defaults.txt` names
the treebanks whose conventions the models follow: those with the role `train`, and not `other`. Dev
sentences come out of these, and no training sentence is also a dev or test one of its language.
"""

import csv
import hashlib
import math
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Annotated

import typer

from spacy_mlparse import MLParseError
from spacy_mlparse.formats.downloads import fetch_pinned, local_copy
from spacy_mlparse.storage import bundled

FILES = Path(__file__).with_name("files.tsv")
DEV_SHARE = 0.04
MOST_DEV_WORDS = 1500
# Their FEATS are made by a program, or are there for few words.
WITHOUT_FEATURES = ("is_modern-derived-train", "sd_isra-nofeatures", "pt_gsd-train")
DEFAULTS = "defaults.txt"
# Of every ten lines of raw text, these are for development and for testing.
DEV_LINE, TEST_LINE = 0, 1
# The shares of training sentences that `variants` respells.
APOSTROPHES_SWAPPED, IN_CYRILLIC, IN_CAPITALS = 0.25, 0.6, 0.01
# A file with `SpaceAfter=No` in less than the first share of its sentences has lost its spacing,
# and would teach the segmenter nothing. The second share of them get the usual spacing back.
LOST_SPACING, RESPACED = 0.2, 0.7
FORM, LEMMA, XPOS, FEATS, MISC = 1, 2, 4, 5, 9
NO_SPACE = "SpaceAfter=No"

_OTHER_APOSTROPHE = str.maketrans("'\u2019", "\u2019'")
_LATIN = ["dž", "lj", "nj", *"abcčćdđefghijklmnoprsštuvzž"]
_CYRILLIC = dict(zip(_LATIN, "џљњабцчћдђефгхијклмнопрсштувзж", strict=True))
_SERBIAN_LETTER = re.compile("|".join(_LATIN), re.IGNORECASE)


@dataclass(order=True)
class Sentence:
    """A sentence's comments, and the cells of its other lines."""

    comments: list[str]
    rows: list[list[str]]

    @cached_property
    def words(self) -> list[list[str]]:
        return [row for row in self.rows if row[0].isdecimal()]

    @property
    def tokens(self) -> list[list[str]]:
        """The rows of what the text has: multiword tokens, and the words outside them."""
        ranges = (row[0].split("-") for row in self.rows if "-" in row[0])
        inner = {str(n) for first, last in ranges for n in range(int(first), int(last) + 1)}
        return [row for row in self.rows if "." not in row[0] and row[0] not in inner]

    @cached_property
    def key(self) -> str:
        """What two copies of the sentence have in common, however they are tokenised."""
        return "".join("".join(row[FORM] for row in self.words).split())

    def draw(self, purpose: str) -> float:
        """Return a number from 0 to 1 that depends only on the words and on `purpose`."""
        digest = hashlib.sha256((purpose + self.key).encode()).digest()
        return int.from_bytes(digest[:6], "big") / 2**48


def read_sentences(path: Path) -> list[Sentence]:
    blocks = re.split(r"\n\n+", path.read_text(encoding="utf-8").strip("\n"))
    return [
        Sentence(
            [line for line in lines if line.startswith("#")],
            [line.split("\t") for line in lines if not line.startswith("#")],
        )
        for lines in (block.split("\n") for block in blocks)
    ]


def write_sentences(path: Path, sentences: Iterable[Sentence]) -> None:
    blocks = ["\n".join([*s.comments, *map("\t".join, s.rows), "\n"]) for s in sentences]
    if blocks:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(blocks), encoding="utf-8")


def in_cyrillic(text: str) -> str:
    """Transliterate Serbian, whose two alphabets match letter for letter."""

    def letter(match: re.Match[str]) -> str:
        found = _CYRILLIC.get(match[0].lower(), match[0])
        return found.upper() if match[0][0].isupper() else found

    return _SERBIAN_LETTER.sub(letter, text)


def respelled(sentence: Sentence, change: Callable[[str], str], columns: set[int]) -> Sentence:
    """Return the sentence with `change` applied to its text and to these columns."""
    rows = [[change(c) if n in columns else c for n, c in enumerate(r)] for r in sentence.rows]
    texts = (line.partition("=")[2] for line in sentence.comments if line.startswith("# text ="))
    return Sentence([f"# text ={change(text)}" for text in texts], rows)


def variants(sentence: Sentence, lang: str) -> Iterator[Sentence]:
    """Yield a training sentence, at times as users may type it and treebanks seldom have it."""
    if sentence.draw("apostrophes") < APOSTROPHES_SWAPPED:
        sentence = respelled(sentence, lambda text: text.translate(_OTHER_APOSTROPHE), {FORM})
    yield sentence
    if lang == "sr" and sentence.draw("script") < IN_CYRILLIC:
        yield respelled(sentence, in_cyrillic, {FORM, LEMMA})
    # Georgian has capitals in Unicode, but hardly in use.
    if sentence.draw("capitals") < IN_CAPITALS and lang != "ka" and not sentence.key.isupper():
        yield from [respelled(sentence, str.upper, {FORM})] * sentence.key.upper().isupper()


def is_punctuation(form: str, categories: set[str]) -> bool:
    # Straight quotes may open or close.
    return all(unicodedata.category(c) in categories and c not in "\"'¿¡&" for c in form)


def restore_spacing(sentences: Sequence[Sentence]) -> None:
    """Join punctuation to its word, if these sentences are of a file that has lost its spacing."""
    unspaced = sum(any(NO_SPACE in row[MISC] for row in s.tokens[:-1]) for s in sentences)
    if unspaced > LOST_SPACING * len(sentences):
        return
    for sentence in (drawn for drawn in sentences if drawn.draw("spacing") < RESPACED):
        tokens = sentence.tokens
        for row, following in pairwise(tokens):
            opens = is_punctuation(row[FORM], {"Ps", "Pi"})
            if opens or is_punctuation(following[FORM], {"Po", "Pe", "Pf"}):
                row[MISC] = NO_SPACE
        text = "".join(row[FORM] + " " * (NO_SPACE not in row[MISC]) for row in tokens)
        sentence.comments = [f"# text = {text.strip()}"]


def clear_column(sentences: Iterable[Sentence], column: int) -> None:
    for sentence in sentences:
        for row in sentence.rows:
            row[column] = "_"


def first_words(sentences: Iterable[Sentence], count: float) -> Iterator[Sentence]:
    """Yield sentences until they have `count` words."""
    for sentence in sentences:
        if count <= 0:
            return
        count -= len(sentence.words)
        yield sentence


def training_lines(path: Path) -> list[str]:
    """Return the lines of raw text that are not held out."""
    lines = enumerate(path.read_text(encoding="utf-8").split("\n"))
    return [line for number, line in lines if line and number % 10 not in (DEV_LINE, TEST_LINE)]


def choose_dev(sentences: Sequence[Sentence]) -> set[str]:
    """Return the keys of the dev sentences."""
    size = DEV_SHARE * sum(len(sentence.words) for sentence in sentences)
    # A few dev sentences would say nothing, and a tiny treebank cannot spare them.
    wanted = min(MOST_DEV_WORDS, size) * (size > 50)
    return {s.key for s in first_words(sorted(sentences, key=lambda s: s.draw("dev")), wanted)}


def thinned(ranked: Iterable[tuple[float, Sentence]], whole: float) -> set[str]:
    """Return the keys of the first sentences: `whole` words, or of more the geometric mean."""
    kept = [sentence for _, sentence in sorted(ranked)]
    size = sum(len(sentence.words) for sentence in kept)
    return {sentence.key for sentence in first_words(kept, math.sqrt(whole * size))}


def prepare_language(
    rows: Sequence[dict], files: Sequence[Path], output: Path, whole: float
) -> None:
    """Write the treebanks of one language, given their rows in files.tsv."""
    lang, treebanks, tested = rows[0]["lang"], [], set()
    for number, (row, file) in enumerate(zip(rows, files, strict=True)):
        sentences = read_sentences(file)
        # Only a name in UD's style gives the language.
        treebank = row["treebank"] or f"{lang}_{file.stem.partition('-')[0].partition('_')[2]}"
        name = f"{treebank}-ud-{number}.conllu"
        if row["treebank"]:
            treebanks.append((name, row, sentences))
            if file.name.startswith(WITHOUT_FEATURES):
                clear_column(sentences, FEATS)
        else:
            tested.update(sentence.key for sentence in sentences)
            write_sentences(output / row["role"] / name, sentences)
    ranked = [
        (rank, sentence, row["role"] == "train")
        for _, row, sentences in treebanks
        for sentence in sentences
        if (rank := sentence.draw("train") / float(row["share"])) < 1 and sentence.key not in tested
    ]
    defaults = [sentence for _, sentence, is_default in ranked if is_default]
    dev = choose_dev(defaults)
    write_sentences(output / "dev" / f"{lang}-ud-dev.conllu", (s for s in defaults if s.key in dev))
    train = thinned(((rank, s) for rank, s, _ in ranked if s.key not in dev), whole)
    for name, _, sentences in treebanks:
        restore_spacing(sentences)
        chosen = (variant for s in sentences if s.key in train for variant in variants(s, lang))
        write_sentences(output / "train" / name, chosen)


def main(
    output: Path,
    whole: Annotated[
        float,
        typer.Option(help="Thin specialists' languages to the geometric mean with this."),
    ] = math.inf,
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
    downloads: Path = Path("assets/downloads"),
) -> None:
    """Fetch and verify the shipped models' data, and lay it out in OUTPUT."""
    by_language = defaultdict(list)
    for row in csv.DictReader(FILES.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        if languages and row["lang"] not in languages.split(","):
            continue
        if row["remote"] or local_copy(row["name"]):
            by_language[row["lang"], row["role"] == "text"].append(row)
        else:
            print(f"{row['name']} is left out: it is not in MLPARSE_DATA.", file=sys.stderr)
    output.mkdir(parents=True, exist_ok=True)
    listed = chain.from_iterable(by_language.values())
    defaults = sorted({row["treebank"] for row in listed if row["role"] == "train"})
    (output / DEFAULTS).write_text("\n".join(defaults) + "\n", encoding="utf-8")
    served = bundled.specialists_languages()
    for (lang, is_text), rows in by_language.items():
        try:
            files = [fetch_pinned(r["name"], r["remote"], r["sha256"], downloads) for r in rows]
        except MLParseError as error:
            sys.exit(str(error))
        if not is_text:
            prepare_language(rows, files, output, whole if lang in served else math.inf)
            continue
        (output / "text").mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(files):
            name = f"{lang}_{file.parent.name.replace('-', '')}-ud-{number}.txt"
            (output / "text" / name).write_bytes(file.read_bytes())


if __name__ == "__main__":
    typer.run(main)
