"""What a dictionary says of each candidate lemma. Stored weights depend on the numbers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, groupby
from operator import itemgetter

import numpy as np

from ..util.text import hash_texts
from .dictionary import ANY_UPOS, FREQUENCY_SHIFT, LISTED_AS, Dictionary

# A word that the dictionary lacks may be a compound, whose last part it has.
HEAD_LENGTHS = 4, 5, 6, 7


def slices(texts: Iterable[str], start: int | None, end: int | None = None) -> Iterable[str]:
    return map(itemgetter(slice(start, end)), texts)


def _describe_codes() -> np.ndarray:
    """Return [4, bit of a UPOS, code]: what `Dictionaries.look_up` gives of a candidate itself."""
    wanted, code = np.ogrid[: ANY_UPOS + 1, :256]
    listed, frequency = np.sign(code & ANY_UPOS) + np.sign(code & wanted), code >> FREQUENCY_SHIFT
    rows = code & ANY_UPOS, frequency, np.sign(frequency) * 3 + listed, frequency * 3 + listed
    return np.stack(np.broadcast_arrays(*rows)).astype(np.int8)


_DESCRIPTIONS = _describe_codes()


class Dictionaries:
    """An inventory's dictionaries, each of which is read when its language is first used."""

    def __init__(self, stored: Mapping[str, bytes]) -> None:
        self.stored = stored
        self._read: dict[str, Dictionary] = {}

    def look_up(
        self,
        langs: Sequence[str],
        upos: Sequence[str],
        sizes: np.ndarray,
        lemmas: Sequence[str],
        hashes: np.ndarray,
    ) -> list[np.ndarray]:
        """Return six numbers for each candidate.

        They tell the UPOS that it is listed with; its frequency; whether it occurs and is listed
        with the word's UPOS or another; the same with its frequency; the frequency of the word's
        form; and, if the dictionary knows nothing of the word, the longest listed ending.

        Args:
            langs, upos, sizes: Each word's language, UPOS and number of candidates.
            lemmas, hashes: All candidates in lower case. A word's first one is its form.
        """
        ends = sizes.cumsum()
        starts, last = ends - sizes, 0
        wanted = np.array([LISTED_AS.get(tag, 0) for tag in upos]).repeat(sizes)
        codes, heads = np.zeros((2, len(lemmas)), np.int64)
        runs = []
        for lang, run in groupby(langs):
            first, last = last, last + len(list(run))
            if lang in self.stored:
                if lang not in self._read:
                    self._read[lang] = Dictionary(self.stored[lang])
                runs.append((self._read[lang], part := slice(starts[first], ends[last - 1])))
                codes[part] = self._read[lang](hashes[part])
        of_forms = codes.take(starts)
        is_rare = (of_forms + np.add.reduceat(codes & wanted, starts) == 0).repeat(sizes)
        for dictionary, part in runs:
            if rare := list(compress(lemmas[part], (chosen := is_rare[part]).tolist())):
                endings = (ending for n in HEAD_LENGTHS for ending in slices(rare, -n))
                found = dictionary(hash_texts(endings)).reshape(len(HEAD_LENGTHS), -1)
                lengths = (found & wanted[part][chosen] > 0).T * HEAD_LENGTHS
                heads[part][chosen] = 1 + lengths.max(1)
        described = _DESCRIPTIONS[:, wanted, codes].astype(np.int64)
        return [*described, (of_forms >> FREQUENCY_SHIFT).repeat(sizes), heads]
