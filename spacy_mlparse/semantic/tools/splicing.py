"""Edits a lesson's request, and moves its values' spans with their words."""

from collections.abc import Sequence

from ...forms.tokens import Interval, QuestionToken, keys_in, tokenize
from .lessons import Lesson

LONGEST_PLAIN_VALUE = 3  # In tokens. A longer one may be free text, which could go on.


def spliced(lesson: Lesson, span: Interval, new: str | Sequence[QuestionToken]) -> Lesson:
    """Replace a span of a lesson's tokens. The values that it overlaps are dropped."""
    (start, end), utterance = span, lesson.utterance
    before, tokens = utterance.tokens[:start], tokenize(new) if isinstance(new, str) else list(new)
    if before and (tokens or isinstance(new, str) and new):
        # A token holds the punctuation after it, which is all that comes before the first new one.
        opening = new[: len(new) - len(new.lstrip(" ,.?!\"'，"))] if isinstance(new, str) else ""
        tail = opening.rstrip() if opening.strip() else before[-1].tail.rstrip(" .?!。")
        before = [*before[:-1], before[-1]._replace(tail=tail + " ")]
    if tokens and end < len(utterance.tokens) and not tokens[-1].tail.endswith((" ", '"', "'")):
        tokens[-1] = tokens[-1]._replace(tail=tokens[-1].tail + " ")
    shift, tokens = len(tokens) - (end - start), [*before, *tokens, *utterance.tokens[end:]]

    def moved(old: Interval) -> Interval:
        return (old[0] + shift, old[1] + shift) if old[0] >= end else old

    def stays(old: Interval | None) -> bool:
        return old is None or old[1] <= start or old[0] >= end

    matches = {moved(old): entries for old, entries in utterance.matches.items() if stays(old)}
    return lesson._replace(
        utterance=utterance._replace(tokens=tokens, keys=keys_in(tokens), matches=matches),
        values=[v._replace(span=v.span and moved(v.span)) for v in lesson.values if stays(v.span)],
        leftover=lesson.leftover and moved(lesson.leftover),
        joints=list(map(moved, lesson.joints)),
    )


def size_of(lesson: Lesson) -> int:
    return len(lesson.utterance.tokens)


def ends_in_free_text(lesson: Lesson) -> bool:
    spans = (value.span for value in lesson.values if value.span)
    return any(end - start > LONGEST_PLAIN_VALUE and end == size_of(lesson) for start, end in spans)


def prefixed(lesson: Lesson, new: str | Sequence[QuestionToken]) -> Lesson:
    first, *rest = lesson.utterance.tokens
    is_value = any(value.span and value.span[0] == 0 for value in lesson.values)
    if first.text.istitle() and not is_value and first.text != "I":
        tokens = [first._replace(text=first.text.lower()), *rest]
        lesson = lesson._replace(utterance=lesson.utterance._replace(tokens=tokens))
    return spliced(lesson, (0, 0), new)


def appended(lesson: Lesson, new: str | Sequence[QuestionToken]) -> Lesson:
    return spliced(lesson, (size_of(lesson), size_of(lesson)), new)
