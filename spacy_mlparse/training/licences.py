"""The `license` of a trained pipeline's meta.json, which `spacy package` gives to its wheel."""

from spacy.language import Language

from ..data.corpora import LEMMATIZER
from ..semantic.model import TOOLS
from ..storage import bundled

# What weights may be used for depends on their corpora, whose licences the files do not state.
DATA_LICENCE = "Subject to the licences of its training data"
_AND = ", and to "


def licence_of(nlp: Language) -> str:
    """Return `DATA_LICENCE`, followed by those of the weights and dictionaries it takes in."""
    parts = [DATA_LICENCE]
    config = nlp.config.interpolate()
    for name, component in config["components"].items():
        settings = config["initialize"]["components"].get(name, {})
        if component.get("factory") == LEMMATIZER and settings.get("dictionaries", True):
            parts.append(bundled.read_meta()["license"])
        if component.get("model", {}).get("@architectures") == TOOLS:
            parts.append(bundled.read_meta()["license"])
        earlier = settings.get("init_from")
        if earlier and (meta := bundled.meta_of(earlier)):
            parts += (meta.get("license") or DATA_LICENCE).split(_AND)
    return _AND.join(dict.fromkeys(parts))
