"""Gather the words that the bundled lemmatizer knows, from openly licensed lists and raw text.

For each language, OUTPUT gets `LANG.words.tsv`, with a word and its `dictionary` code on each line.
A language with a table of inflections also gets `LANG.pairs.tsv`: a form, a UPOS and a lemma.
"""

import gc
import gzip
import json
import math
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import regex
import srsly
import typer
from paradigms import read_paradigms
from prepare import training_lines

from spacy_mlparse.lemmatization.dictionary import FREQUENCY_SHIFT, LISTED_AS
from spacy_mlparse.lemmatization.edits import lower_case
from spacy_mlparse.util.text import compose

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:[-·\u200c][\p{L}\p{M}]+)*")
# Their lemmas are not spelt as their text is, or their words do not inflect.
WITHOUT_LIST = {"am", "ar", "ko", "lzh", "th", "vi", "yue", "zh"}
WORDFREQ_CODES = {"hr": "sh", "sr": "sh", "tl": "fil"}
# The wordnets under CC BY or CC BY-SA, by their names in the Open Multilingual Wordnet.
WORDNETS = (
    "als/sq bul/bg fin/fi hrv/hr hrv/sr isl/is ita/it cat/ca eus/eu glg/gl spa/es nld/nl por/pt "
    "ron/ro lit/lt slk/sk slv/sl swe/sv"
)
WIKTIONARY = (
    "afr/af bel/be bul/bg cat/ca ces/cs cym/cy dan/da deu/de ell/el eng/en est/et eus/eu fao/fo "
    "fas/fa fin/fi fra/fr gla/gd gle/ga glg/gl glv/gv hbs/hr hbs/sr heb/he hin/hi hun/hu hye/hy "
    "ind/id isl/is ita/it jpn/ja kat/ka kur/kmr lat/la lav/lv lit/lt nld/nl nno/nn nob/nb pol/pl "
    "por/pt ron/ro rus/ru slk/sk slv/sl spa/es swe/sv tur/tr ukr/uk urd/ur"
)
WORDNET_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}
# Of spacy-lookups-data, the tables that name a licence which allows shipping.
TABLES_BY_UPOS, TABLES_OF_ALL = {"pl", "it"}, {"nb", "ca"}
# The most frequent words are kept: more of them where words have many forms or compounds.
USUAL_WORDS, MOST_PAIRS = 50_000, 20_000
MOST_WORDS = {"fi": 150_000} | dict.fromkeys(
    ["cs", "de", "nb", "nl", "pl", "ru", "sv", "uk"], 100_000
)

# The number of times that each word occurs in 10 ** 9.
Rates = dict[str, float]


def read_member(wheels: Path, package: str, name: str) -> bytes | None:
    """Return a gzipped data file of the package's wheel, if it has that file."""
    [wheel] = wheels.glob(f"{package}-*.whl")
    member = zipfile.Path(wheel, f"{package}/data/{name}.gz")
    return gzip.decompress(member.read_bytes()) if member.exists() else None


def wordfreq_rates(wheels: Path, lang: str) -> Rates:
    """Read wordfreq's list, in which the words of row n have the frequency 10 ** (-n / 100)."""
    names = (f"{size}_{WORDFREQ_CODES.get(lang, lang)}.msgpack" for size in ("large", "small"))
    packed = next(filter(None, (read_member(wheels, "wordfreq", name) for name in names)), None)
    rows = srsly.msgpack_loads(packed)[1:] if packed else []
    rates = {word: 10 ** (9 - n / 100) for n, row in enumerate(rows) for word in row}
    if lang == "el":  # The lists are case-folded.
        return {regex.sub("σ$", "ς", word): rate for word, rate in rates.items()}
    return rates


def text_of(corpus: Path, lang: str) -> str:
    """Return the distinct sentences of a language's raw text and training treebanks."""
    lines = {line for path in corpus.glob(f"text/{lang}_*") for line in training_lines(path)}
    for path in corpus.glob(f"train/{lang}_*"):
        lines.update(re.findall(r"# text = (.*)", path.read_text("utf-8")))
    return compose("\n".join(sorted(lines)))


def word_rates(wheels: Path, text: str, lang: str) -> Rates:
    """Return the most frequent words. Where wordfreq has a word, its rate counts."""
    counts = Counter(WORD.findall(lower_case(text, lang)))
    # A training word must not vouch for itself, as new text's words cannot.
    each = min(2000, 1e9 / max(1, counts.total()))
    rates = {word: (count - 1) * each for word, count in counts.items() if count > 1}
    rates.update(wordfreq_rates(wheels, lang))
    ranked = filter(WORD.fullmatch, sorted(rates, key=rates.__getitem__, reverse=True))
    return {word: rates[word] for word in islice(ranked, MOST_WORDS.get(lang, USUAL_WORDS))}


def names_in(text: str, lang: str) -> list[str]:
    """Return the words that mostly have a capital where they follow a small letter."""
    counts = Counter(regex.findall(rf"(?<=\p{{Ll}},? ){WORD.pattern}", text))
    titled = ((word, n) for word, n in counts.items() if word.istitle() and lang != "de")
    return [word for word, n in titled if n > 1 + 3 * counts[lower_case(word, lang)]]


def wordnet_lemmas(wordnets: Path, lang: str) -> Iterator[tuple[str, str]]:
    """Yield the lemmas of a language's wordnet and of its Wiktionary entries, with their UPOS."""
    patterns = {
        "omw-1.4/*/wn-data-{}.tab": WORDNETS,
        "extended_omw/wikt/wn-wikt-{}.tab": WIKTIONARY,
    }
    for pattern, names in patterns.items():
        for name in regex.findall(rf"(\w+)/{lang}\b", names):
            path = min(
                wordnets.glob(pattern.format(name))
            )  # The later Italian one is under ODC-BY.
            rows = regex.findall(r"(?m)^\d+-(\w)\t\S*lemma\t(\S+)$", path.read_text("utf-8"))
            yield from ((lemma, WORDNET_UPOS[kind]) for kind, lemma in rows)


def inflections(wheels: Path, lang: str) -> Iterator[tuple[str, str, str]]:
    """Yield the forms of a language's table, with their UPOS and lemmas."""

    def table(name: str) -> Any:
        return json.loads(read_member(wheels, "spacy_lookups_data", f"{lang}_{name}.json") or "")

    classes = ("NOUN", "VERB", "ADJ")
    if lang in TABLES_BY_UPOS:
        for upos in classes:
            yield from ((f, upos, x) for f, x in table(f"lemma_lookup_{upos.lower()}").items())
    elif lang in TABLES_OF_ALL:
        tables = table("lemma_exc")
        for upos in classes:
            for form, lemmas in tables.get(upos.lower(), {}).items():
                yield from ((form, upos, lemma) for lemma in lemmas)


def frequency_class(rate: float) -> int:
    """Return from 1 to 4, for a word that occurs under once in 10 ** 7 to over once in 10 ** 5."""
    return min(4, max(1, int(math.log10(rate))))


def write_language(lang: str, wheels: Path, wordnets: Path, corpus: Path, output: Path) -> None:
    text, codes = text_of(corpus, lang), defaultdict[str, int](int)
    rates = word_rates(wheels, text, lang)
    pairs = [pair for pair in inflections(wheels, lang) if pair[0].lower() in rates]
    lemmas = [*wordnet_lemmas(wordnets, lang), *((lemma, upos) for _, upos, lemma in pairs)]
    for lemma, upos in lemmas + [(name, "PROPN") for name in names_in(text, lang)]:
        is_name = upos == "NOUN" and lemma[0].isupper() and lang != "de"
        codes[lower_case(lemma, lang)] |= LISTED_AS["PROPN" if is_name else upos]
    for word, rate in rates.items():
        codes[word] |= frequency_class(rate) << FREQUENCY_SHIFT
    lines = "".join(f"{word}\t{code}\n" for word, code in codes.items())
    (output / f"{lang}.words.tsv").write_text(lines, "utf-8")
    if common := sorted((p for p in pairs if p[2].islower()), key=lambda p: -rates[p[0].lower()]):
        lines = "".join("\t".join(pair) + "\n" for pair in common[:MOST_PAIRS])
        (output / f"{lang}.pairs.tsv").write_text(lines, "utf-8")


def main(
    output: Path,
    corpus: Annotated[Path, typer.Option(help="What prepare.py wrote.")],
    wheels: Annotated[Path, typer.Option(help="Has those of wordfreq and spacy-lookups-data.")],
    wordnets: Annotated[Path, typer.Option(help="Has NLTK's omw-1.4 and extended_omw.")],
    languages: Annotated[str, typer.Option(help="Only these, separated by commas.")] = "",
) -> None:
    gc.disable()  # It would keep walking millions of words.
    output.mkdir(parents=True, exist_ok=True)
    trained = {
        path.name.partition("_")[0] for path in corpus.glob("train/*")
    } | read_paradigms().keys()
    for lang in languages.split(",") if languages else sorted(trained - WITHOUT_LIST):
        write_language(lang, wheels, wordnets, corpus, output)


if __name__ == "__main__":
    typer.run(main)
