"""What every corpus reader needs: `[LANG=]PATH` arguments, DocBins, and a held-out part."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from ..util.codes import normalize_lang
from ..util.errors import MLParseError, all_at_once, check_choice, located
from ..util.files import describe, open_to_read
from ..util.sources import Paths, Source, find_sources

Reader = Callable[[Language], list[Example]]

MOST_HELD_OUT = 1000


def read_docbin(source: Source, vocab: Vocab) -> Iterator[Doc]:
    name = describe(source.path)
    with open_to_read(source.path) as stream:
        content = stream.read()
    try:
        docs = DocBin(store_user_data=True).from_bytes(content)
    except (ValueError, KeyError, TypeError):
        raise MLParseError(f"{name} is damaged, or is not a spaCy DocBin. Save it again.") from None
    for number, doc in enumerate(docs.get_docs(vocab), 1):
        with located(f"{name}, Doc {number}"):
            doc._.ml_lang = normalize_lang(doc._.ml_lang) if doc._.ml_lang else source.lang
        yield doc


def make_reader(
    *,
    train: Paths,
    dev: Paths,
    part: str,
    holdout: float,
    encoding: str,
    read_docs: Callable[[Sequence[Source], Language], list[Doc]],
    group_of: Callable[[Doc], str],
    make_examples: Callable[[list[Doc], Language], list[Example]],
) -> Reader:
    """A spaCy reader of the "train" or "dev" part. With no `dev`, it comes out of `train`."""
    check_choice("part", part, ("train", "dev"))
    if not 0 <= holdout < 1:
        raise MLParseError(f"`holdout` must be at least 0 and under 1, but got {holdout}.")

    # Initialising a pipeline asks for the examples several times.
    @lru_cache(maxsize=1)
    def read(nlp: Language) -> list[Example]:
        sources = find_sources(dev if dev and part == "dev" else train, encoding=encoding)
        if not sources:
            raise MLParseError("No training data was named. Set --paths.train to [LANG=]PATH.")
        with all_at_once() as report:
            try:
                docs = read_docs(sources, nlp)
            except MLParseError as error:
                report(error)
                if dev and part == "train" and dev != train:  # To list its faults as well.
                    read_docs(find_sources(dev, encoding=encoding), nlp)
        if not dev:
            held = _held_out(docs, group_of, holdout)
            docs = [doc for doc in docs if (group_of(doc) in held) == (part == "dev")]
        return make_examples(docs, nlp)

    return read


def _held_out(docs: Iterable[Doc], group_of: Callable[[Doc], str], share: float) -> set[str]:
    """The same `share` of the groups in each language, whatever the seed or the order of files."""
    languages = defaultdict(set)
    for doc in docs:
        languages[group_of(doc)].add(doc._.ml_lang)
    strata = defaultdict(list)
    for group, group_languages in languages.items():
        strata[frozenset(group_languages)].append(group)
    held: set[str] = set()
    for groups in strata.values():
        groups.sort(key=lambda group: zlib.crc32(group.encode(errors="replace")))
        held.update(groups[: min(int(len(groups) * share), MOST_HELD_OUT)])
    return held
