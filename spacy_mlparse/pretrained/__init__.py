"""The bundled pipeline. README.md is its model card."""

import json

from spacy.language import Language
from spacy.util import load_model_from_config

from ..pipeline.pipe import network_pipes
from ..runtime import bundled


def load(lang: str | None = None) -> Language:
    """Load the pipeline from raw text to full annotation. Without `lang` it detects each Doc's."""
    config = bundled.read_config()
    for settings in config["components"].values():
        settings["lang"] = lang
    meta = json.loads((bundled.FOLDER / "meta.json").read_text(encoding="utf-8"))
    nlp = load_model_from_config(config, meta=meta)
    for name, pipe in network_pipes(nlp).items():
        pipe.from_disk(bundled.FOLDER / name)
        pipe.check_input(nlp.make_doc(""))
    return nlp
