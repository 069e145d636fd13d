"""Make what the bundled segmenter learns from, besides the treebanks of a folder from prepare.py.

OUTPUT gets `text`, the raw lines that may be trained on, and `model-labelled`, which has:

- tokens for the languages with no treebank, as the bundled segmenter cuts their text;
- the treebanks with no punctuation, given some, as they would seem to have lost their spacing;
- Spanish commands with attached pronouns, and French clauses with "des" or "du" after the verb.
"""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import typer
from prepare import DEFAULTS, training_lines
from spacy.util import minibatch

import spacy_mlparse
from spacy_mlparse.formats.sources import find_sources
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.segmentation.noise import make_tokens
from spacy_mlparse.ud.conllu import format_sentence, read_conllu
from spacy_mlparse.ud.sentence import NO_SPACE, Sentence, SurfaceToken, Word
from spacy_mlparse.util.text import compose

# For each language with no treebank, one with a treebank whose tokens are much the same.
READ_AS = {
    **{"az": "tr", "bg": "ru", "bn": "hi", "ceb": "en", "et": "fi", "eu": "hr", "gu": "hi"},
    **{"hu": "sl", "mk": "sr", "si": "hi", "te": "hi", "tl": "en", "tt": "kk", "ur": "sd"},
}
LINES_LABELLED = 1200
UNPUNCTUATED = ("la_circse", "sa_vedic", "ota_dudu")
PUNCTUATED_SHARE = 0.25
COMMANDS, FRENCH_COPIES, TOKENS_KEPT = 5000, 4, 7

SHORT_IMPERATIVES = ["di", "da", "haz", "pon", "ten", "ven", "ve", "sal"]
PRONOUNS = [[one] for one in ["me", "me", "te", "se", "nos", "lo", "lo", "la", "los", "las", "le"]]
PRONOUNS += [[first, last] for first in ("me", "te", "se") for last in ("lo", "la")] + [["les"]]
# A syllable's vowels, with the one that would bear its accent in a group.
_NUCLEUS = re.compile("[iuü]?([aeo])[iu]?|[iuü]?([iu])|([áéíóú])")
FRENCH_SUBJECTS = {"Sing": ["Il", "Elle", "On", "Je"], "Plur": ["Ils", "Elles"]}


def write(path: Path, sentences: Iterable[Sentence]) -> None:
    """Write tokens and words. Each has the first word as its head, as a treebank needs some."""
    blocks = []
    for number, sentence in enumerate((s.without_annotation() for s in sentences), 1):
        for place, word in enumerate(sentence.words):
            word.head, word.deprel = (1, "dep") if place else (0, "root")
        blocks.append(format_sentence(sentence, number, {}))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(blocks), encoding="utf-8")


def read_files(folder: Path, treebank: str) -> list[Sentence]:
    return [s for path in sorted(folder.glob(f"{treebank}-*")) for s in read_conllu(path)]


def with_pronouns(verb: str, pronouns: Sequence[str]) -> str:
    """Spell a Spanish verb with its pronouns. Stress before the last syllable but one is marked."""
    syllables = list(_NUCLEUS.finditer(verb))
    if any(found[3] for found in syllables) or len(syllables) + len(pronouns) < 3:
        return verb + "".join(pronouns)
    stressed = syllables[-2:][0]
    place = stressed.start(stressed.lastindex or 0) + 1
    return compose(verb[:place] + "\u0301" + verb[place:]) + "".join(pronouns)


def clause(start: list[SurfaceToken], rest: list[SurfaceToken], rng: random.Random) -> Sentence:
    """Return `start`, and the first words of `rest` up to any punctuation, with a stop."""
    tokens = list(start)
    for token in rest[: rng.randint(2, TOKENS_KEPT)]:
        if token.words[0].upos == "PUNCT":
            break
        tokens.append(token)
    sentence = Sentence([*tokens, *make_tokens(rng.choice("....!"))]).without_annotation()
    sentence.tokens[-2].surface.misc = NO_SPACE
    return sentence


def spanish_commands(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """The imperative is spelt as the third person of the present is, in either mood."""
    places: dict[str, list[tuple[Sentence, int]]] = {}
    for sentence in sentences:
        for place, word in enumerate(token.surface for token in sentence.tokens):
            is_present = word.upos == "VERB" and "Person=3|Tense=Pres" in (word.feats or "")
            if is_present and re.fullmatch("[a-zñíú]{2,}[ae]n?", word.form):
                places.setdefault(word.form, []).append((sentence, place))
    for verb in rng.choices(list(places), [len(p) ** 0.5 for p in places.values()], k=COMMANDS):
        (sentence, place), pronouns = rng.choice(places[verb]), rng.choice(PRONOUNS)
        verb = rng.choice(SHORT_IMPERATIVES) if rng.random() < 0.15 else verb
        before = sentence.tokens[:place] if place < 6 and rng.random() < 0.8 else []
        case = str if before else str.capitalize
        words = [Word(case(verb)), *map(Word, pronouns)]
        token = SurfaceToken(Word(case(with_pronouns(verb, pronouns))), words)
        yield clause([*before, token], sentence.tokens[place + 1 :], rng)


def french_clauses(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """Whether "des" after a verb is one word or two stays as the treebank has it."""
    for sentence in sentences:
        for place, (verb, token) in enumerate(pairwise(sentence.tokens)):
            feats = verb.surface.feats or ""
            if verb.surface.upos == "VERB" and token.surface.form in ("des", "du"):
                subject = rng.choice(FRENCH_SUBJECTS["Plur" if "Plur" in feats else "Sing"])
                helper = "" if "Fin" in feats else " a" if "Part" in feats else " va"
                start = [*make_tokens(subject + helper), verb]
                yield clause(start, sentence.tokens[place + 1 :], rng)


def punctuated(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """Give a share of the stretches of a treebank full stops, and half of those capitals."""
    for number, run in enumerate(minibatch(sentences, 24)):
        has_capitals = rng.random() < 0.5
        for sentence in run:
            if not number % round(1 / PUNCTUATED_SHARE):
                first = sentence.tokens[0]
                if has_capitals and not first.is_multiword:
                    first.surface.form = first.surface.form.capitalize()
                sentence.tokens[-1].surface.misc = NO_SPACE
                sentence.tokens += make_tokens(".")
            yield sentence


def tokenised(lines: Sequence[str], lang: str) -> Iterator[Sentence]:
    """Yield each line that is taken for one sentence, with no multiword tokens."""
    nlp = spacy_mlparse.load(lang)
    for doc in nlp.pipe(lines, disable=nlp.pipe_names[1:]):
        if len(sentences := WordView(doc).read()) == 1:
            words = (token.surface for token in sentences[0].tokens)
            yield Sentence([SurfaceToken(word, [word]) for word in words])


def main(folder: Path, output: Path, seed: int = 0) -> None:
    rng, train, labelled = random.Random(seed), folder / "train", output / "model-labelled"
    languages = {name.partition("_")[0] for name in (folder / DEFAULTS).read_text("utf-8").split()}
    lines: dict[str, list[str]] = {}
    for source in find_sources(str(folder / "text")):
        if source.lang in languages or source.lang in READ_AS:
            lines.setdefault(source.lang, []).extend(training_lines(source.path))
    (output / "text").mkdir(parents=True, exist_ok=True)
    for lang, found in lines.items():
        (output / "text" / f"{lang}-ud-text.txt").write_text("\n".join(found), encoding="utf-8")
    for lang, relative in READ_AS.items():
        sample = rng.sample(lines[lang], min(LINES_LABELLED, len(lines[lang])))
        write(labelled / f"{lang}-ud-tokens.conllu", tokenised(sample, relative))
    for treebank in UNPUNCTUATED:
        write(
            labelled / f"{treebank}-ud-stops.conllu", punctuated(read_files(train, treebank), rng)
        )
    spanish = read_files(train, "es_gsd") + read_files(train, "es_ancora")
    write(labelled / "es-ud-commands.conllu", spanish_commands(spanish, rng))
    french = read_files(train, "fr_gsd") + read_files(train, "fr_pud")
    write(labelled / "fr-ud-clauses.conllu", french_clauses(french * FRENCH_COPIES, rng))


if __name__ == "__main__":
    typer.run(main)
