"""Cut a parser of many languages down to a few, so that it is quick to train and small to ship."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from prepare import FEATS, FORM, read_sentences
from spacy.language import Language

from spacy_mlparse.data.corpora import DEPPARSER
from spacy_mlparse.dependency.features import RESERVED
from spacy_mlparse.dependency.routing import serving_all
from spacy_mlparse.util.inventories import index_of
from spacy_mlparse.util.text import fold

UPOS, DEPREL = 3, 7
# Any text may have these: Latin letters, punctuation and currency signs.
COMMON_CHARACTERS = {*map(chr, range(0x180)), *map(chr, range(0x2010, 0x20C0))}
MOST_RELATIVES = 10
BY_LANGUAGE = "calibration", "label_calibration"


def symbols_in(files: Iterable[Path]) -> dict[str, set[str]]:
    """Return the characters, words, labels and tags that treebanks have."""
    rows = [row for file in files for sentence in read_sentences(file) for row in sentence.words]
    forms = {fold(row[FORM]) for row in rows}
    features = {pair for feats in {row[FEATS] for row in rows} for pair in feats.split("|")}
    absences = {pair.partition("=")[0] + "=" for pair in features}
    return {
        "characters": set("".join(forms)) | COMMON_CHARACTERS,
        "words": forms,
        "labels": {row[DEPREL] for row in rows},
        "tags": {f"UPOS={row[UPOS]}" for row in rows} | features | absences,
    }


def _restricted_weights(whole: Any, part: Any, languages: torch.Tensor) -> dict[str, torch.Tensor]:
    """Return the weights of the network `whole`, with only the rows that `part` has.

    Args:
        languages: For each language of `part`, the number of the one that it starts from.
    """

    def rows(name: str, first: int = 0) -> torch.Tensor:
        index = index_of(whole.inventory[name], first)
        return torch.tensor([*range(first), *map(index.get, part.inventory[name])])

    characters = rows("characters", RESERVED)
    letters_before, letters = (n.reader.of(0).filters.characters.letter_of for n in (whole, part))
    plain = torch.zeros(int(letters.max()) + 1, dtype=torch.long)
    plain[letters] = letters_before[characters]
    tables = {
        "reader.copies.0.filters.characters.own": characters,
        "reader.copies.0.filters.characters.letters.": plain,
        "reader.copies.0.filters.fences.": (2 * languages[:, None] + torch.arange(2)).flatten(),
        "reader.copies.0.languages.": languages,
        "reader.copies.0.common.vectors": rows("words", 1),
        "labeller.copies.0.output.": rows("labels"),
        "tag_predictor.copies.0.output.": rows("tags"),
    }
    weights = {name: whole.state_dict()[name] for name in part.state_dict()}
    for name, tensor in weights.items():
        for prefix, kept in tables.items():
            if name.startswith(prefix) and tensor.ndim:
                weights[name] = tensor[kept]
    return weights


def restrict(nlp: Language, starts: Mapping[str, str], symbols: Mapping[str, set[str]]) -> None:
    """Leave a pipeline's parser with only some languages, and these of `symbols_in`.

    Args:
        starts: For each of those languages, the one whose weights it takes: itself, unless new.
    """
    shim: Any = nlp.get_pipe(DEPPARSER).shim  # type: ignore[attr-defined]
    best, main, languages = serving_all(shim, starts.values()), shim.inventory, list(starts)
    whole, known = best.network, best.inventory
    numbers = [known["languages"].index(lang) for lang in starts.values()]
    # A specialist has only its languages' symbols, and a small corpus lacks many of them.
    cut = symbols if len(known["languages"]) > MOST_RELATIVES else {}
    inventory = {
        **known,
        **{name: [item for item in known[name] if item in kept] for name, kept in cut.items()},
        **{name: known[name][numbers] for name in BY_LANGUAGE},
        "ngram_counts": main["ngram_counts"][list(map(main["languages"].index, starts.values()))],
        "languages": languages,
        "branches": [0] * len(languages),
        "multiword_languages": sorted(set(languages).intersection(known["multiword_languages"])),
        "bundles": dict.fromkeys(languages, b""),
        "xpos": {},
        "constraints": {},
        "treebanks": [],
        "default_treebanks": {},
    }
    part = shim.build(inventory, best.design)
    part.load_state_dict(_restricted_weights(whole, part, torch.tensor(numbers)))
    shim.set_specialists(())
