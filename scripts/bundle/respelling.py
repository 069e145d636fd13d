"""Respell model-labelled sentences as people also write them, and edited text seldom has it."""

from prepare import FORM, Sentence, respelled

UPOS, HEAD = 3, 6
# The shares of sentences that are respelled in each way.
IN_CAPITALS, IN_LOWER_CASE, AS_TITLE, WITHOUT_STOP = 0.015, 0.02, 0.01, 0.06
# Only English headlines have a capital on every word.
AS_ENGLISH_TITLE = 0.04
STOPS = ".。।"


def without_stop(sentence: Sentence) -> Sentence:
    *others, last = sentence.words
    if not others or last[FORM] not in STOPS or any(row[HEAD] == last[0] for row in others):
        return sentence
    return Sentence([], [row for row in sentence.rows if row is not last])


def as_written(sentence: Sentence, lang: str) -> Sentence:
    """Return the sentence, at times in another case or without its full stop."""
    draw = sentence.draw("case")
    title = AS_ENGLISH_TITLE if lang == "en" else AS_TITLE
    for share, change in (IN_CAPITALS, str.upper), (IN_LOWER_CASE, str.lower), (title, _capital):
        if 0 <= draw < share:
            changed = Sentence([], respelled(sentence, change, {FORM}).rows)
            return without_stop(changed) if sentence.draw("stop") < 0.5 else changed
        draw -= share
    return without_stop(sentence) if sentence.draw("stop") < WITHOUT_STOP else sentence


def _capital(form: str) -> str:
    return form[:1].upper() + form[1:]
