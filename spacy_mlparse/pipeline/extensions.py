"""The Doc extensions that both parsers use, and quick ways into a Doc."""

from typing import Any

from spacy.tokens import Doc

Doc.set_extension("ml_lang", default=None, force=True)
Doc.set_extension("ml_detected_lang", default=None, force=True)


def text_of(doc: Doc) -> str:
    """`doc.text`, without making a Token for each word."""
    strings, tokens = doc.vocab.strings, doc.to_array(["ORTH", "SPACY"]).tolist()
    return "".join([strings[orth] + " " * space for orth, space in tokens])


def extension_key(name: str, offset: int | None = None) -> Any:
    """spaCy's key in `doc.user_data` for an extension of the Doc, or of the token at `offset`.

    Going there directly is many times quicker than `token._`, and lets a getter own a value.
    """
    return ("._.", name, offset, None)
