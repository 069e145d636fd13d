"""Make English commands from the verb phrases of treebanks.

Treebanks have few commands, and so a small parser reads "Water plants daily." as a noun phrase.
"""

import random
from collections.abc import Iterator, Sequence

from prepare import FEATS, FORM, LEMMA, MISC, NO_SPACE, Sentence

UPOS, HEAD, DEPREL, DEPS = 3, 6, 7, 8
LENGTHS = range(3, 10)
# Dependents that a command can have.
COMPLEMENTS = {"obj", "iobj", "obl", "advmod", "compound", "xcomp", "advcl"}
COPIES = 3  # Of each phrase, with another verb that is also a noun.


def object_taking_verbs(sentence: Sentence) -> list[list[str]]:
    heads = {row[HEAD] for row in sentence.words if row[DEPREL] == "obj"}
    return [row for row in sentence.words if row[UPOS] == "VERB" and row[0] in heads]


def verb_phrase(sentence: Sentence, verb: list[str]) -> list[list[str]]:
    """Return a verb and its complements to the right, or nothing if they make no plain command."""
    inside = {verb[0]}
    later = sentence.words[int(verb[0]) :]
    while added := {
        row[0]
        for row in later
        if row[HEAD] in inside - {row[0]} and row[0] not in inside
        if row[HEAD] != verb[0] or row[DEPREL].partition(":")[0] in COMPLEMENTS
    }:
        inside |= added
    rows = [verb, *later[: len(inside) - 1]]
    is_whole = {row[0] for row in rows} == inside and len(rows) in LENGTHS
    has_object = any(row[HEAD] == verb[0] and row[DEPREL] == "obj" for row in rows)
    return rows if is_whole and has_object and all(row[FORM].isalnum() for row in rows) else []


def command(phrase: Sequence[list[str]], lemma: str) -> Sentence:
    """Return the phrase as a sentence of its own, with this verb in the imperative."""
    offset = int(phrase[0][0]) - 1
    rows = [list(row) for row in phrase]
    for row in rows:
        row[0], row[HEAD] = str(int(row[0]) - offset), str(int(row[HEAD]) - offset)
        row[DEPS] = row[MISC] = "_"
    rows[0][FORM:DEPS] = [lemma.capitalize(), lemma, "VERB", "VB", "_", "0", "root"]
    rows[0][FEATS], rows[-1][MISC] = "Mood=Imp|VerbForm=Fin", NO_SPACE
    text = " ".join(row[FORM] for row in rows)
    stop = [str(len(rows) + 1), ".", ".", "PUNCT", ".", "_", "1", "punct", "_", "_"]
    return Sentence([f"# text = {text}."], [*rows, stop])


def commands(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Yield each verb phrase as a command.

    Before an object with no determiner, the hard case, other verbs also take the verb's place.
    """
    verbs = [(sentence, verb) for sentence in sentences for verb in object_taking_verbs(sentence)]
    nouns = {row[LEMMA] for s in sentences for row in s.words if row[UPOS] == "NOUN"}
    ambiguous = sorted(
        shared for shared in nouns & {verb[LEMMA] for _, verb in verbs} if shared.isalpha()
    )
    draw = random.Random(0)
    for sentence, verb in verbs:
        if verb[LEMMA].isalpha() and (phrase := verb_phrase(sentence, verb)):
            is_hard = phrase[1][UPOS] in ("NOUN", "ADJ")
            lemmas = [verb[LEMMA], *draw.choices(ambiguous, k=COPIES * is_hard)]
            yield from (command(phrase, lemma) for lemma in lemmas)
