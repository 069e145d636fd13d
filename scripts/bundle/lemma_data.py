"""The bundled lemmatizer's training words, whose lemmas are real words in today's spelling."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path

from paradigms import irregular, read_paradigms, regular
from prepare import DEFAULTS
from word_lists import WORD, text_of

from spacy_mlparse.lemmatization.edits import capitalized, lower_case, upper_case
from spacy_mlparse.lemmatization.notation import plain_lemma
from spacy_mlparse.pipeline.conventions import treebank_of
from spacy_mlparse.util.text import compose

# Form, UPOS, features and lemma.
Word = tuple[str, str, str, str]

# Of these, only words that today's text has are learnt from.
HISTORICAL = {"pl_mpdt", "ro_nonstandard", "is_icepahc", "ga_cadhan", "cs_poetry", "ru_poetry"}
# Its lemmas are cut short or are those of other words, so another treebank stands in.
REPLACED = {"uz_uzudt": "uz_ut"}
# A language with few words also learns those of a relative that its own dictionary has.
RELATIVES = {"da": "nb", "sv": "nb", "cs": "sk", "gl": "pt", "sr": "hr", "hr": "sr"}
# With no lemmas to learn from, a language learns only when to keep a capital. Bavarian nouns do.
WITHOUT_LEMMAS, FEWEST_WORDS, CASED_WORDS = {"bar"}, 50, 1000
OTHER_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON SCONJ VERB"
# A treebank lower-cases names on purpose if it does so for more than this share of them.
LOWER_CASE_NAMES = 0.1
# Since 1996, German has ß only after a diphthong or a long vowel, which these stems have.
_OLD_ESZETT = re.compile(
    r"(?i)(ie|ei|[aäe]u|m[aä]|stra|(?:\b|be)spa|fra|[fs]ä|gr[oöuü]|[bfk]l[oö]|st[oö]|\bso|[bf][uü]|sü)ß|ß"
)
_ROW = re.compile(r"(?m)^\d+\t([^\t]*)\t([^\t]*)\t([^\t]*)\t[^\t]*\t([^\t]*)\t")


def read_treebanks(paths: Iterable[Path]) -> dict[str, Counter[Word]]:
    """Count each treebank's words. A sentence counts once, however many files have it."""
    found, seen = defaultdict[str, Counter[Word]](Counter), set()
    for path in paths:
        for block in compose(path.read_text("utf-8")).split("\n\n"):
            rows = _ROW.findall(block)
            key = "".join(row[0] for row in rows).lower().replace("’", "'")
            if key not in seen and any(row[1] != "_" for row in rows):
                seen.add(key)
                found[treebank_of(path)].update(rows)
    return {
        name: Counter(
            {
                (form, upos, "" if feats == "_" else feats, lemma): count
                for (form, lemma, upos, feats), count in rows.items()
                if "_" not in (form, lemma)
            }
        )
        for name, rows in found.items()
    }


def real_lemma(word: Word, lang: str, lemmas: Counter[str]) -> str | None:
    """Return a word's lemma without marks, or None if it has none that is a word.

    Args:
        lemmas: How often the treebanks have each lemma, to choose among alternatives.
    """
    form, upos, _, lemma = word
    if "|" in lemma and "|" not in form:
        lemma = max(lemma.split("|"), key=lemmas.__getitem__)
    if lang == "nl" and upos == "VERB" and form[:2].lower() != lemma[:2].lower():
        lemma = lemma.rpartition("_")[2]  # The particle is another word, which a form cannot tell.
    lemma = plain_lemma(lemma, form, lang).replace("i\u0307", "i")  # Python's small İ.
    if lang == "de" and (upos != "PROPN" or "ß" not in form):
        lemma = _OLD_ESZETT.sub(lambda match: match[0] if match[1] else "ss", lemma)
    digits = {sum(map(str.isdecimal, text)) for text in (form, lemma)}
    is_other_number = len(digits) > 1 and lang != "qaf"  # Arabizi has digits for letters.
    is_marked = lang != "ko" and any(mark in lemma and mark not in form for mark in "+%/[<*")
    return None if is_marked or is_other_number or (form.isalpha() and lemma in "-–") else lemma


def with_capitals(form: str, lemma: str, lang: str) -> str:
    """Give a name's lemma the capitals of its form."""
    if len(form) > 4 and form.isupper():  # It is less likely an acronym than a heading.
        return capitalized(lemma, lang)
    pairs = zip(form.ljust(len(lemma)), lemma, strict=False)
    return "".join(upper_case(new, lang) if old.isupper() else new for old, new in pairs)


def clean_treebanks(
    treebanks: dict[str, Counter[Word]], lang: str, known: Container[str]
) -> dict[str, Counter[Word]]:
    """Return the treebanks with the lemmas that the bundled weights are to give."""
    lemmas, cleaned = Counter[str](), {}
    for words in treebanks.values():
        lemmas.update(word[3] for word in words)
    for name, words in treebanks.items():
        names = [x.islower() for form, upos, _, x in words if upos == "PROPN" and form.istitle()]
        lacks_capitals = sum(names) > LOWER_CASE_NAMES * len(names)
        cleaned[name] = kept = Counter[Word]()
        for word, count in words.items():
            form, upos, feats, _ = word
            if (lemma := real_lemma(word, lang, lemmas)) is None:
                continue
            if name in HISTORICAL and any(lower_case(w, lang) not in known for w in (form, lemma)):
                continue
            if lacks_capitals and upos == "PROPN" and lemma.islower():
                lemma = with_capitals(form, lemma, lang)
            kept[form, upos, feats, lemma] += count
    return cleaned


def read_rows(path: Path) -> list[list[str]]:
    """Return the rows of one of word_lists.py's files, which not every language has."""
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [line.split("\t") for line in lines]


def treebank_words(lang: str, corpus: Path, known: Container[str]) -> dict[str, Counter[Word]]:
    """Return the words of each treebank, with those of the default ones under ""."""
    found = defaultdict[str, Counter[Word]](Counter)
    defaults = [REPLACED.get(name, name) for name in (corpus / DEFAULTS).read_text().split()]
    paths = [p for p in sorted(corpus.glob(f"train/{lang}_*")) if treebank_of(p) not in REPLACED]
    # A sentence that several treebanks have counts for a default one.
    paths.sort(key=lambda path: treebank_of(path) not in defaults)
    for name, words in clean_treebanks(read_treebanks(paths), lang, known).items():
        found["" if name in defaults else name].update(words)
    return found


def paradigm_words(lang: str, codes: Mapping[str, int], rng: random.Random) -> Counter[Word]:
    """Return model-labelled words. A made-up one has the count 0, so that it is not attested."""
    pairs, words = read_paradigms().get(lang, []), Counter[Word]()
    for form, upos, lemma in irregular(pairs):
        words[form, upos, "", lemma] += 2
    listed = {word[:2] for word in words}
    for form, upos, lemma in regular(pairs, codes):
        if (form, upos) not in listed:
            # Only known words were labelled, so a first letter is added to make unknown ones.
            for start in ["", rng.choice(form)][: 1 + (rng.random() < 0.5)]:
                both = [start + form, start + lemma]
                cased = [capitalized(w, lang) for w in both] if upos == "PROPN" else both
                words[cased[0], upos, "", cased[1]] = int(not start)
    return words


def casing_words(lang: str, corpus: Path, rng: random.Random) -> Counter[Word]:
    """Return words with a capital first, which only a name keeps. They are not attested."""
    forms = sorted(filter(str.islower, set(WORD.findall(text_of(corpus, lang)))))
    words = Counter[Word]()
    for form in rng.sample(forms, min(len(forms), CASED_WORDS)):
        title, upos = capitalized(form, lang), rng.choice(OTHER_UPOS.split())
        words.update({(title, "PROPN", "", title): 0, (title, upos, "", form): 0})
    return words


def training_words(
    lang: str, corpus: Path, lists: Path, rng: random.Random
) -> tuple[dict[str, Counter[Word]], dict[str, int]]:
    """Return a language's words by treebank, with the default under "", and its dictionary."""
    codes = {word: int(code) for word, code in read_rows(lists / f"{lang}.words.tsv")}
    found = treebank_words(lang, corpus, codes)
    needs_casing = len(found[""]) < FEWEST_WORDS and lang not in WITHOUT_LEMMAS
    seen = {(word[0].lower(), word[1]) for words in found.values() for word in words}
    table = [(form, upos, "", x) for form, upos, x in read_rows(lists / f"{lang}.pairs.tsv")]
    related = treebank_words(RELATIVES[lang], corpus, codes) if lang in RELATIVES else {}
    borrowed = [w for ws in related.values() for w in ws if w[0] in codes and w[3] in codes]
    for name, words in {f"{lang} table": table, f"{lang} relative": borrowed}.items():
        new = (word for word in words if word[1] in ("NOUN", "VERB", "ADJ"))
        found[name] = Counter(dict.fromkeys((w for w in new if w[:2] not in seen), 1))
    labelled = paradigm_words(lang, codes, rng).items()
    found[""].update({word: count for word, count in labelled if word[:2] not in seen})
    if needs_casing:
        found[""].update(casing_words(lang, corpus, rng))
    return {name: words for name, words in found.items() if words}, codes


def recased(words: Iterable[Word], lang: str, rng: random.Random) -> Iterator[Word]:
    """Yield the words as a heading may write them, in capitals or with a capital first."""
    for form, upos, feats, lemma in words:
        change = rng.choice([upper_case, capitalized]) if form.islower() else upper_case
        other = change(form, lang)
        if other != form and lower_case(other, lang) == lower_case(form, lang):
            yield other, upos, feats, lemma


def mistagged(words: list[Word], count: int, rng: random.Random) -> Iterator[Word]:
    """Yield `count` words with the tags of others that end alike, as a tagger may give them."""
    alike = defaultdict(list)
    for form, upos, feats, _ in words:
        alike[form.islower(), form[-2:]].append((upos, feats))
    for form, upos, feats, lemma in rng.sample(words, count):
        tags = rng.choice(alike[form.islower(), form[-2:]])
        # Mostly the tag has to say whether a capital is the word's own.
        if tags != (upos, feats) and (form.islower() or tags[0] == upos or rng.random() < 0.5):
            yield form, *tags, lemma
