"""A pretrained encoder's files, from the model hub or from a folder."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..util.errors import MLParseError

XLMR = "FacebookAI/xlm-roberta-base"
XLMR_REVISION = "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Checkpoint(NamedTuple):
    """The paths of `FILES`."""

    config: Path
    tokenizer: Path
    weights: Path

    def read_config(self) -> dict[str, Any]:
        return json.loads(self.config.read_bytes())

    def read_vocabulary(self) -> tuple[list[tuple[str, float]], int]:
        """Return each piece with its log-probability, and the number of the unknown piece."""
        model = json.loads(self.tokenizer.read_bytes())["model"]
        if "unk_id" not in model:
            raise MLParseError(
                f"The encoder must have XLM-R's kind of vocabulary, unlike {self.tokenizer}."
            )
        return [(piece, score) for piece, score in model["vocab"]], model["unk_id"]


def has_accurate_extra() -> bool:
    """Tell whether the user has installed the extra, and so expects encoders to be downloaded."""
    return find_spec("sentencepiece") is not None


def find_checkpoint(name: str, revision: str) -> Checkpoint:
    """Return the files of a folder, or of a model on the hub, which are downloaded only once."""
    if Path(name).is_dir():
        if missing := [file for file in FILES if not (Path(name) / file).is_file()]:
            raise MLParseError(f"The encoder's folder {name} has no {', '.join(missing)}.")
        return Checkpoint(*(Path(name) / file for file in FILES))
    try:
        import huggingface_hub
    except ImportError:
        raise MLParseError(
            'This model needs a pretrained encoder: pip install "spacy-mlparse[accurate]"'
        ) from None
    try:
        paths = [huggingface_hub.hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise MLParseError(
            f"Cannot download the encoder {name} from Hugging Face. Connect and try again. Or, on "
            f"a machine that is online, run `hf download {name} {' '.join(FILES)} --revision "
            f"{revision}`, and copy its Hugging Face cache (HF_HOME) here.\n{str(error)[:300]}"
        ) from None
    return Checkpoint(*map(Path, paths))
