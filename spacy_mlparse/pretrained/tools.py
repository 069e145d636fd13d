"""Pipelines that call the functions in a schema, with no training."""

from collections.abc import Iterable
from pathlib import Path

import spacy
from spacy.language import Language

from ..data.corpora import SEMPARSER
from ..pipeline.languages import language_codes
from ..semantic.pipe import semantic_parsers
from ..util.codes import NO_LANGUAGE
from .loading import load

Lang = str | Iterable[str] | None


def _add_parser(nlp: Language, lang: Lang) -> Language:
    nlp.add_pipe(SEMPARSER, config={"lang": language_codes(lang) or None})
    return nlp


def tool_pipeline(lang: Lang = None) -> Language:
    """Return a pipeline of just the pretrained parser, which has no tools yet."""
    return _add_parser(spacy.blank(NO_LANGUAGE), lang)


def load_with_tools(lang: Lang, model: str | None, schema: Path | None) -> Language:
    """Load what `--lang`, `--model` and `--schema` ask for.

    A schema replaces the tools of the model's semantic parser. If there is none, it adds one.
    """
    if schema is None:
        return load(lang, model=model)
    nlp = tool_pipeline(lang) if model is None else load(lang, model=model)
    for parser in semantic_parsers(nlp) or semantic_parsers(_add_parser(nlp, lang)):
        parser.set_tools(schema)
    return nlp
