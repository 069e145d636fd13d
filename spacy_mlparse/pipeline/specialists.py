"""Further networks, each of which serves a few of a component's languages in place of its own.

A specialist has its own inventory, so it is smaller and quicker than a network for all languages.
The component's main inventory still lists every language.
"""

import threading
from collections.abc import Callable, Collection, Iterable
from typing import Any, Generic, TypeVar

from ..storage import bundled
from ..storage.specialists import Entry, compress, expand
from ..util.errors import located

Shim = TypeVar("Shim", bound=Any)

MOST_LOADED = 12
_LOADING = threading.RLock()


class Specialists(Generic[Shim]):
    """Loads each specialist at its first use, and drops the one that was used least recently.

    Args:
        kind: The component's factory.
        make: Gives a shim with no weights.

    Attributes:
        changed: By number, those whose weights or curves have changed. They are never dropped.
    """

    def __init__(self, kind: str, make: Callable[[], Shim], entries: Iterable[Entry] = ()) -> None:
        self.kind, self._make, self.entries = kind, make, list(entries)
        self.numbers = {
            lang: number for number, entry in enumerate(self.entries) for lang in entry["languages"]
        }
        self.changed: dict[int, Shim] = {}
        self._loaded: dict[int, Shim] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_loaded": {}}

    def load(self, number: int) -> Shim:
        with _LOADING:
            if number in self.changed:
                return self.changed[number]
            if (shim := self._loaded.pop(number, None)) is None:
                shim, entry = self._make(), self.entries[number]
                with located(_name_of(entry)):
                    shim.load_state(expand(self.kind, self._file(number)))
            self._loaded[number] = shim
            if len(self._loaded) > MOST_LOADED:
                del self._loaded[next(iter(self._loaded))]
            return shim

    def in_memory(self) -> list[Shim]:
        return list({**self._loaded, **self.changed}.values())

    def _file(self, number: int) -> bytes:
        if number in self.changed:
            return file_of(self.changed[number])
        file = self.entries[number]["file"]
        return (bundled.FOLDER / file).read_bytes() if isinstance(file, str) else file

    def stored(self, without: Collection[str] = ()) -> list[Entry]:
        """Return entries that hold their files, and serve none of the languages in `without`."""
        return [
            Entry(languages=languages, labels=entry["labels"], file=self._file(number))
            for number, entry in enumerate(self.entries)
            if (languages := [lang for lang in entry["languages"] if lang not in without])
        ]


def _name_of(entry: Entry) -> str:
    if isinstance(file := entry["file"], str):
        return str(bundled.FOLDER / file)
    return f"The weights for {', '.join(entry['languages'])}"


def file_of(shim: Any) -> bytes:
    """Return the file of a shim's own network, as a specialist."""
    state = shim.network_state()
    # Only the main inventory detects languages.
    inventory = {k: v for k, v in state["inventory"].items() if k != "ngram_counts"}
    return compress(shim.kind, {**state, "inventory": inventory, "overrides_config": True})
