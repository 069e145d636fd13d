"""Varies training paragraphs as real text does, and treebanks seldom do."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..ud.sentence import NO_SPACE, Sentence, SurfaceToken, Word
from .orthography import STOPS

Tokens = list[SurfaceToken]
Change = Callable[[Tokens, random.Random], Tokens]

# The chances for a paragraph.
LOWER_CASE, UPPER_CASE, TITLE_CASE, SPEECH, UNFINISHED = 0.05, 0.01, 0.015, 0.04, 0.15
# A shorter paragraph with no punctuation would teach that a command may be two sentences.
FEWEST_SPOKEN = 4

# In these, a space parts tokens as it does in the text, and | parts tokens that touch.
_QUOTES = [
    *[('"|', '|"')] * 4,
    *[("“|", "|”")] * 2,
    *[("« ", " »")] * 2,
    ("«|", "|»"),
    ("»|", "|«"),
    ("„|", "|“"),
    ("„|", "|”"),
    ("‘|", "|’"),  # noqa: RUF001
    ("(|", "|)"),
]
_EMPHASES = ["*", "**", "_", "`", "`"]
_FOOTNOTES = [*["[|{0}|]"] * 3, "[|{0}|]|[|{1}|]", "[|{0}|]|[|{1}|]|[|{2}|]", "[|{0}|,|{1}|]", "²"]
_MARKERS = ["{0}|.", "{0}|.", "{0}.{1}", "{0}.{1}|.", "(|{0}|)", "{0}|)", "§ {0}", "-", "•", ">"]
_EXTENSIONS = "txt pdf doc docx xlsx csv json xml html py js md png jpg zip exe cfg yml".split()  # noqa: SIM905


def make_tokens(pattern: str) -> Tokens:
    """Cut a text at its spaces, and at each | between tokens that touch."""
    words = (
        Word(form, misc=NO_SPACE if bar else None)
        for form, bar in re.findall(r"([^ |]+)(\|?)", pattern)
    )
    return [SurfaceToken(word, [word]) for word in words]


def _spaced(token: SurfaceToken, has_space: bool) -> SurfaceToken:
    surface = replace(token.surface, misc=None if has_space else NO_SPACE)
    return SurfaceToken(surface, token.words if token.is_multiword else [surface])


def _respelt(token: SurfaceToken, change: Callable[[str], str]) -> SurfaceToken:
    surface = replace(token.surface, form=change(token.surface.form))
    if not token.is_multiword:
        return SurfaceToken(surface, [surface])
    return SurfaceToken(surface, [Word(change(word.form)) for word in token.words])


def _append(tokens: Tokens, pattern: str) -> Tokens:
    """Add the tokens of a pattern that begins with a space or |. The last space stays as it was."""
    added = [*tokens[:-1], _spaced(tokens[-1], pattern[0] == " "), *make_tokens(pattern)]
    return [*added[:-1], _spaced(added[-1], tokens[-1].space_after)]


def _is_word(token: SurfaceToken) -> bool:
    return token.surface.form.isalpha()


def _insert(tokens: Tokens, rng: random.Random, pattern: str) -> Tokens:
    """Add the tokens of a pattern after any word."""
    if not (places := [place for place, token in enumerate(tokens, 1) if _is_word(token)]):
        return tokens
    place = rng.choice(places)
    return _append(tokens[:place], pattern) + tokens[place:]


def _any_word(tokens: Tokens, rng: random.Random) -> str:
    words = [token.surface.form for token in tokens if _is_word(token)]
    return max(rng.choices(words or ["x"], k=3), key=len)


def _abbreviation(tokens: Tokens, rng: random.Random) -> str:
    return _any_word(tokens, rng)[: rng.randint(2, 4)].lower() + "."


def _numbered(patterns: Sequence[str], rng: random.Random) -> str:
    return rng.choice(patterns).format(*(rng.randint(1, rng.choice([9, 30])) for _ in range(3)))


def _is_stop(token: SurfaceToken) -> bool:
    return token.surface.form[-1] in STOPS


def add_footnote(tokens: Tokens, rng: random.Random) -> Tokens:
    mark = "|" + _numbered(_FOOTNOTES, rng)
    is_last = _is_stop(tokens[-1]) and rng.random() < 0.8
    return _append(tokens, mark) if is_last else _insert(tokens, rng, mark)


def add_reference(tokens: Tokens, rng: random.Random) -> Tokens:
    """Add an abbreviation before a number, a year in brackets, or the next word."""
    short, name = _abbreviation(tokens, rng), _any_word(tokens, rng).capitalize()
    number, year = rng.randint(1, rng.choice([9, 9, 300])), rng.randint(1950, 2030)
    patterns = [
        f" {short.capitalize()} {number}",
        f" {short.capitalize()} {number}",
        f" {short} {number}",
        f" {number} {short}",
        f" (|{short.capitalize()} {number}|)",
        f" {name} {short} [|{year}|]",
        f" {name} {short} (|{year}|)",
        f" (|{name} {short}|, {year}|, {_abbreviation(tokens, rng)} {number}|)",
    ]
    # Near the end, this would teach that a number after a stop never starts a sentence.
    return _insert(tokens[:-2], rng, rng.choice(patterns)) + tokens[-2:]


def end_with_unit(tokens: Tokens, rng: random.Random) -> Tokens:
    """End with a number and an abbreviation, whose stop is the sentence's too."""
    if tokens[-1].surface.form != ".":
        return tokens
    number = rng.randint(1, rng.choice([30, 2030]))
    ended = _append(tokens[:-1], f" {number} {_abbreviation(tokens, rng)}")
    return [*ended[:-1], _spaced(ended[-1], True)]


def add_quotes(tokens: Tokens, rng: random.Random) -> Tokens:
    if not _is_stop(tokens[-1]):
        return tokens
    opening, closing = rng.choice(_QUOTES)
    colon = [p + 1 for p, token in enumerate(tokens[:-1]) if token.surface.form.endswith(":")]
    start = colon[0] if colon else 0
    return [*tokens[:start], *make_tokens(opening), *_append(tokens[start:], closing)]


def add_speech_tag(tokens: Tokens, rng: random.Random) -> Tokens:
    """Make a quoted question or exclamation, and add a subject and a verb of the sentence."""
    words = [word for token in tokens for word in token.words]
    subjects = [word.form for word in words if word.upos == "PROPN"]
    subjects += [word.form for word in words[1:] if (word.upos, word.deprel) == ("PRON", "nsubj")]
    verbs = [word.form.lower() for word in words if word.upos == "VERB"]
    if not subjects or not verbs or tokens[-1].surface.form not in (".", "?", "!"):
        return tokens
    opening, closing = rng.choice(_QUOTES[:-1])
    subject, verb = rng.choice(subjects), rng.choice(verbs)
    tag = rng.choice([f" {subject} {verb}"] * 3 + [f" {verb} {subject}", f"|, {verb} {subject}"])
    quoted = _append(tokens[:-1], f"|{rng.choice('??!')}{closing}{tag}|.")
    return [*make_tokens(opening), *quoted[:-1], _spaced(quoted[-1], True)]


def add_marker(tokens: Tokens, rng: random.Random) -> Tokens:
    """Begin with a clause's number or a bullet."""
    return make_tokens(_numbered(_MARKERS, rng)) + tokens


def add_markup(tokens: Tokens, rng: random.Random) -> Tokens:
    """Add a word in Markdown's emphasis or code marks, or a file's name."""
    word, mark = _any_word(tokens, rng), rng.choice(_EMPHASES)
    file = f"{word.lower()}.{rng.choice(_EXTENSIONS)}"
    patterns = [f" {mark}|{word}|{mark}", f" {mark}|{word}|{mark}", f" `|{file}|`", f" {file}"]
    return _insert(tokens[:-2], rng, rng.choice([*patterns, f" {file}"])) + tokens[-2:]


# The chances for a sentence.
CHANGES: dict[Change, float] = {
    add_speech_tag: 0.03,
    add_reference: 0.025,
    end_with_unit: 0.006,
    add_markup: 0.025,
    add_quotes: 0.03,
    add_footnote: 0.02,
    add_marker: 0.012,
}


def _without_punctuation(tokens: Tokens) -> Tokens:
    kept: Tokens = []
    for token in tokens:
        if any(map(str.isalnum, token.surface.form)) or token.surface.form in "-'":
            kept.append(token)
        elif kept and token.space_after:
            kept[-1] = _spaced(kept[-1], True)
    return [*kept[:-1], _spaced(kept[-1], True)] if kept else tokens


def add_noise(sentences: Sequence[Sentence], rng: random.Random) -> list[Sentence]:
    """Return a paragraph's sentences, some of them changed. Those given stay as they are."""
    varied = []
    for tokens in (sentence.tokens for sentence in sentences):
        for change, chance in CHANGES.items():
            if rng.random() < chance and len(tokens) > 2:
                tokens = change(tokens, rng)
        varied.append(tokens)
    is_spoken = rng.random() < SPEECH and not 1 < len(varied) < FEWEST_SPOKEN
    if is_spoken:
        varied = list(map(_without_punctuation, varied))
    elif rng.random() < UNFINISHED and len(varied[-1]) > 1 and varied[-1][-1].surface.form in STOPS:
        varied[-1] = varied[-1][:-1]
    cases = [str.lower, str.upper, lambda form: form[0].upper() + form[1:], None]
    chances = [LOWER_CASE, UPPER_CASE, TITLE_CASE]
    (case,) = [str.lower] if is_spoken else rng.choices(cases, [*chances, 1 - sum(chances)])
    return [Sentence([_respelt(t, case) for t in tokens] if case else tokens) for tokens in varied]
