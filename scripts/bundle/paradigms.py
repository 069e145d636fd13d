"""Model-labelled lemmas, from the irregular words and the endings that paradigms.txt lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from spacy_mlparse.lemmatization.dictionary import FREQUENCY_SHIFT, LISTED_AS

FILE = Path(__file__).with_suffix(".txt")
SHORTEST_STEM = 2
FEWEST_FORMS = 3  # That an unlisted lemma needs in the dictionary, to be believed.

# A form, its UPOS and its lemma. Those of an ending begin with a hyphen.
Pair = tuple[str, str, str]


def expand(pattern: str) -> list[str]:
    """Return what a pattern such as `hous{e,es}` stands for."""
    parts = re.split(r"[{}]", pattern)
    return list(map("".join, product(*(part.split(",") for part in parts))))


def read_paradigms(path: Path = FILE) -> dict[str, list[Pair]]:
    """Return each language's pairs."""
    found = defaultdict(list)
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("["):
            lang, *tags = line.strip("[]").split()
        elif not line.startswith("#"):
            for entry in filter(str.strip, line.split(";")):
                lemma, *patterns = entry.split()
                # The lemma `-<a,e>n` makes one entry for each of these letters, which `~` repeats.
                group = re.search(r"<(.*?)>", lemma)
                for letters in group[1].split(",") if group else [""]:
                    plain = re.sub("<.*?>", letters, lemma)
                    forms = (form for p in patterns for form in expand(p.replace("~", letters)))
                    found[lang] += [(f, upos, plain) for f in (plain, *forms) for upos in tags]
    return found


def irregular(pairs: list[Pair]) -> list[Pair]:
    return [pair for pair in pairs if not pair[0].startswith("-")]


def regular(pairs: list[Pair], codes: Mapping[str, int]) -> Iterator[Pair]:
    """Yield the dictionary's words whose lemma the endings give beyond much doubt.

    That is a lemma which is listed with the UPOS, or else the one to which most words lead.

    Args:
        codes: The language's words, as word_lists.py writes them.
    """
    by_upos: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for ending, upos, replacement in pairs:
        if ending.startswith("-"):
            by_upos[upos][ending[1:]][replacement[1:]] = None
    words = [word for word, code in codes.items() if code >> FREQUENCY_SHIFT]
    unlisted: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for upos, endings in by_upos.items():
        options = {word: _lemmas_by(endings, word, codes) for word in words}
        forms = Counter(lemma for lemmas in options.values() for lemma in lemmas)
        for word, lemmas in options.items():
            if listed := [lemma for lemma in lemmas if codes[lemma] & LISTED_AS[upos]]:
                yield word, upos, word if word in listed else max(listed, key=forms.__getitem__)
                unlisted[word].append((len(words), "", ""))  # It needs no guess.
            elif upos != "PROPN":
                unlisted[word] += ((forms[lemma], upos, lemma) for lemma in lemmas)
    for word, guesses in unlisted.items():
        count, upos, lemma = max(guesses, key=lambda guess: guess[0], default=(0, "", ""))
        if upos and count >= FEWEST_FORMS:
            yield word, upos, lemma


def _lemmas_by(endings: Mapping[str, Iterable[str]], word: str, known: Container[str]) -> list[str]:
    """Return the known words that replacing an ending gives."""
    cuts = range(SHORTEST_STEM, len(word) + 1)
    lemmas = (word[:cut] + ending for cut in cuts for ending in endings.get(word[cut:], ()))
    return [lemma for lemma in dict.fromkeys(lemmas) if lemma in known]
