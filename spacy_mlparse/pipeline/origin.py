"""Where a Doc came from. It is kept in private extensions, and so travels with the Doc."""

from spacy.tokens import Doc

from ..util.codes import NO_LANGUAGE

Doc.set_extension("ml_source", default=None, force=True)  # Its place, such as "a.txt, line 3".
Doc.set_extension("ml_document", default=None, force=True)  # Its row's id, or its file's name.


def set_origin(doc: Doc, source: str | None, document: str | None) -> None:
    """Note a Doc's place and document, unless it has them from the file that it was first in."""
    for name, value in (("ml_source", source), ("ml_document", document)):
        if value and doc._.get(name) is None:
            doc._.set(name, str(value))


def doc_language(doc: Doc) -> str | None:
    """Return the language that a Doc names, or that was detected, or that its pipeline has."""
    code = doc._.ml_lang or doc._.ml_detected_lang or doc.lang_
    return None if code in ("", NO_LANGUAGE) else code
