"""The one stored format: safetensors, with a version and JSON in its header. Nothing is pickled."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from ..util.errors import MLParseError

FORMAT_VERSION = 1
WEIGHTS_FILE = "weights.safetensors"
_TENSOR, _BYTES = "@tensor", "@bytes"


def pack(kind: str, state: dict[str, Any]) -> bytes:
    """Serialise a state as safetensors.

    Args:
        kind: What is being stored, such as "checkpoint". `unpack` checks it.
        state: Nested dicts and lists whose leaves are tensors, bytes or JSON values. Tuples are
            read back as lists, and keys as strings.
    """
    tensors: dict[str, torch.Tensor] = {}
    seen: set[int] = set()

    def extract_tensors(value: Any, name: str) -> Any:
        """Move the tensors and bytes in `value` to `tensors`, under the path `name`.

        Returns:
            The value with references in their place.
        """
        if isinstance(value, torch.Tensor):
            # safetensors refuses tensors that share memory, but copying all would double it.
            memory = value.untyped_storage()
            is_shared = memory.data_ptr() in seen or memory.nbytes() != value.nbytes
            seen.add(memory.data_ptr())
            tensors[name] = value.detach().to("cpu", copy=is_shared).contiguous()
            return {_TENSOR: name}
        if isinstance(value, bytes):
            tensors[name] = torch.frombuffer(bytearray(value), dtype=torch.uint8)
            return {_BYTES: name}
        if isinstance(value, dict):
            return {key: extract_tensors(item, f"{name}/{key}") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [extract_tensors(item, f"{name}/{index}") for index, item in enumerate(value)]
        return value

    skeleton = {key: extract_tensors(value, key) for key, value in state.items()}
    # One header entry, since safetensors orders several at random and equal models should be equal.
    record = {"format_version": FORMAT_VERSION, "kind": kind, "state": skeleton}
    return safetensors.torch.save(tensors, {"spacy_mlparse": json.dumps(record)})


def read_header(path: Path) -> dict[str, Any]:
    """Read a file's state without loading its tensors, which are left as references."""
    with safetensors.safe_open(path, "pt") as file:
        return json.loads(file.metadata()["spacy_mlparse"])["state"]


def unpack(kind: str, data: bytes) -> dict[str, Any]:
    """Deserialise the result of `pack`, with its tensors on the CPU.

    Args:
        kind: What the data is expected to hold.
        data: The file's content.

    Raises:
        MLParseError: The data is damaged, of a newer format, or of another kind.
    """

    def restore_tensors(item: dict[str, Any]) -> Any:
        """Replace a JSON object that is a reference by its tensor or bytes."""
        if _BYTES in item:
            return tensors[item[_BYTES]].numpy().tobytes()
        return tensors[item[_TENSOR]] if _TENSOR in item else item

    try:
        tensors = safetensors.torch.load(data)
        # safetensors reads its metadata only from a path; the header is a length and then JSON.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        record = json.loads(header["__metadata__"]["spacy_mlparse"], object_hook=restore_tensors)
        version, found, state = record["format_version"], record["kind"], record["state"]
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise MLParseError(
            f"This is damaged, or was not written by spacy-mlparse ({error}). Copy it again."
        ) from None
    if version > FORMAT_VERSION:
        raise MLParseError(
            f"This has format version {version}, but this spacy-mlparse reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy-mlparse."
        )
    if found != kind:
        raise MLParseError(f"Expected a saved {kind}, but this is a saved {found}.")
    return state


MODEL_BEST = "model-best"
