"""From Docs to the questions that a decoder parses."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

from ..pipeline.pipe import NetworkPipe
from ..util.codes import NO_LANGUAGE, normalize_lang
from ..util.errors import MLParseError
from .view import check_translations, now_of

SENTENCIZER = Sentencizer()


class Question(NamedTuple):
    """A Doc or one of its sentences, with its translations."""

    holder: Doc | Span
    lang: str | None  # None if its own text is in a language to skip.
    sources: dict[str, str]  # Texts by language, its own first. Empty if there is none to parse.
    named_lang: str | None  # As the Doc or a setting names it, known to the parser or not.
    now: datetime  # What its times count from.


def split_sentences(doc: Doc) -> list[Span]:
    """Return a Doc's sentences that are not blank. If it has no boundaries, this sets them."""
    if not doc.has_annotation("SENT_START"):
        SENTENCIZER(doc)
    sentences = [sentence for sentence in doc.sents if sentence.text.strip()]
    if len(sentences) > 1 and check_translations(doc._.ml_translations):
        raise MLParseError(
            f"With `per_sentence`, a Doc that has translations must be one sentence, but "
            f"{doc.text[:40]!r} has {len(sentences)}. Give each sentence a Doc of its own."
        )
    return sentences


def make_questions(holders: Sequence[Doc | Span], pipe: NetworkPipe) -> list[Question]:
    """Choose the language of each text and of its translations.

    Args:
        holders: Docs or sentences. Each sentence's language is detected by itself.
        pipe: The component whose language policy and detector apply.

    Returns:
        One question for each holder.
    """
    asked = [(pipe.policy.asked_of(holder.doc), holder) for holder in holders]
    questions = []
    for (named, holder), lang in zip(asked, pipe.choose_languages(asked), strict=True):
        text = holder.text
        sources = {lang: text} if lang else {}
        if translations := check_translations(holder.doc._.ml_translations):
            codes = pipe.choose_languages(list(translations.items()))
            for code, translation in zip(codes, translations.values(), strict=True):
                if code is not None:
                    sources.setdefault(code, translation)
        named_lang = None if (named := normalize_lang(named)) == NO_LANGUAGE else named
        sources = sources if text.strip() else {}
        questions.append(Question(holder, lang, sources, named_lang, now_of(holder.doc)))
    return questions
