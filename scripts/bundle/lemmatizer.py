"""Train the bundled lemmatizer, and write its file.

It learns from each distinct word, not from running text as `mlparse train` does, and makes the
features once. That takes minutes for a hundred languages.
"""

import gc
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress
from os.path import commonprefix
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import spacy
import typer
from lemma_data import Word, mistagged, recased, training_words

from spacy_mlparse.data.corpora import LEMMATIZER
from spacy_mlparse.lemmatization.dictionary import ANY_UPOS, pack_table, write_dictionary
from spacy_mlparse.lemmatization.edits import LONGEST_WORD, Edits, Sample, lower_case, upper_case
from spacy_mlparse.lemmatization.features import Featurizer, Group
from spacy_mlparse.lemmatization.inventory import (
    Attested,
    count_attested,
    merge_attested,
    read_samples,
    write_samples,
)
from spacy_mlparse.lemmatization.model import Design
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import Coded, write_state

DESIGN = Design(buckets=2**21, dropout=0.2)
WORDS_IN_A_BATCH, EPOCHS, LEARN_RATE, TRUST = 256, 4, 0.25, 2.0
DAMPING = 4.0  # AdaGrad's first sum of squares. A rare feature's weight is others' noise.
FEWEST_ACRONYMS = 40  # A language gets two more for each of its batches.
FEW_BATCHES = 60  # A language with fewer learns from each twice.
MOST_WORDS = 40_000  # Of a treebank's distinct words, to learn weights from. All are attested.
FREQUENT = 5  # A word that occurs this often is learnt from twice.
RECASED, MISTAGGED = 0.1, 0.3  # The shares of words that get such a copy.
REGULAR = 3  # The fewest words that a regular tree has. Only those are tried under wrong tags.
# The dictionary drops a word whose ending lemmas have under this share as often as words do.
LEMMA_LIKE = 0.15
MOST_TRIED = 400  # Words that may try a tree which was needed once.
STEP = 1 / 16  # Between the values that a stored weight may have.
NEW_LANGUAGES = "ca bg et eu hu ur"


class Batch(NamedTuple):
    """A `Group` with flat candidates. An absent feature has the id past the last bucket."""

    ids: np.ndarray
    attested: np.ndarray
    sizes: np.ndarray
    is_right: np.ndarray

    @classmethod
    def of(cls, group: Group) -> "Batch":
        ids, is_present, is_attested, is_candidate = group.choices
        ids = np.where(is_present, ids, np.int32(DESIGN.buckets))
        return cls(ids, is_attested.sum(1), is_candidate.sum(1), group.is_right[is_candidate])


def samples_of(words: Iterable[Word], lang: str) -> list[Sample]:
    return [
        (upos, lower_case(form, lang), lower_case(lemma, lang)) for form, upos, _, lemma in words
    ]


def regular_trees(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Return the samples of each tree that several words of a UPOS need."""
    trees, by_tree = Edits().trees, defaultdict(list)
    for upos, form, lemma in dict.fromkeys(samples):
        if max(len(form), len(lemma)) <= LONGEST_WORD:
            by_tree[upos, form != lemma and trees.add(form, lemma) + 1].append((upos, form, lemma))
    return [found for found in by_tree.values() if len(found) >= REGULAR]


def attested_table(lang: str, counts: Counter[Sample]) -> Attested:
    """Leave out the forms that occur once and are regular, as their lemmas are enough to know."""
    table = count_attested(lang, {(form, upos, x): n for (upos, form, x), n in counts.items()})
    lowered = {(upos, form, lower_case(x, lang)): (form, "", x) for upos, form, x in counts}
    regular = (lowered[sample] for found in regular_trees(lowered) for sample in found)
    needless = count_attested(lang, dict.fromkeys(regular, 1))["keys"]
    kept = (table["counts"] > 1) | ~np.isin(table["keys"], needless)
    return Attested(keys=table["keys"][kept], counts=table["counts"][kept])


def without_unlikely(samples: list[Sample], counts: Counter[Sample], lang: str) -> list[Sample]:
    """Drop each tree that one word of running text needs, and that very many words would try."""
    trees, needed = Edits().trees, Counter[tuple[str, int]]()
    tried = Counter((upos, form[-n:] * bool(n)) for upos, form, _ in samples for n in range(4))
    keys = [(upos, trees.add(form, lemma)) for upos, form, lemma in samples]
    for key, (upos, form, lemma) in zip(keys, samples, strict=True):
        needed[key] += counts.get((upos, form, lemma), 1)

    def is_likely(key: tuple[str, int], sample: Sample) -> bool:
        upos, form, lemma = sample
        is_at_end = needed[key] == 1 and form[0] == lemma[0]
        return not is_at_end or tried[upos, form[len(commonprefix([form, lemma])) :]] < MOST_TRIED

    return list(compress(samples, map(is_likely, keys, samples)))


def lemma_like(codes: Mapping[str, int], lemmas: set[str]) -> dict[str, int]:
    """Return the dictionary without the words that end as only inflected forms do."""
    listed = {word for word, code in codes.items() if code & ANY_UPOS}
    lemmas = lemmas | listed
    of_lemmas, of_words = (Counter(word[-3:] for word in words) for words in (lemmas, codes))
    least = LEMMA_LIKE * len(lemmas) / max(1, len(codes))
    return {
        word: code
        for word, code in codes.items()
        if word in listed or of_lemmas[word[-3:]] + 0.5 >= least * of_words[word[-3:]]
    }


def prepare_language(
    lang: str, treebanks: Mapping[str, Counter[Word]], codes: Mapping[str, int], rng: random.Random
) -> tuple[dict[str, Any], list[Batch]]:
    """Return an inventory of one language, and its batches. The default treebank is ""."""
    attested, samples, examples = Counter[Sample](), [], {}
    for name, counts in treebanks.items():
        for (form, upos, _, lemma), count in counts.items():
            attested[upos, lower_case(form, lang), lemma] += count
        # Of words with the same form and tags, the most frequent is kept.
        words = list({word[:3]: word for word, _ in reversed(counts.most_common())}.values())
        words = rng.sample(words, min(len(words), MOST_WORDS // (2 if name else 1)))
        wrong = list(mistagged(words, int(MISTAGGED * len(words)), rng))
        samples += (found[0] for found in regular_trees(samples_of(wrong, lang)))
        others = recased(rng.sample(words, int(RECASED * len(words))), lang, rng)
        examples[name] = [*words, *wrong, *others, *(w for w in words if counts[w] >= FREQUENT)]
    samples += ((upos, form, lower_case(lemma, lang)) for upos, form, lemma in attested)
    samples = without_unlikely(samples, attested, lang)
    samples.sort(key=lambda sample: len(sample[1]))  # The first word of each tree is stored.
    inventory: Any = {
        "has_words": bool(treebanks),
        "languages": [lang],
        "branches": [0],
        "samples": {lang: write_samples(samples)},
        "attested": [attested_table(lang, +attested)],
        "dictionaries": {lang: write_dictionary(lemma_like(codes, {x for _, _, x in samples}))},
    }
    featurizer, batches = Featurizer(inventory, DESIGN), []
    for name, words in examples.items():
        rng.shuffle(words)
        for block in spacy.util.minibatch(words, WORDS_IN_A_BATCH):
            lemmas = {(lang, form, upos, feats): lemma for form, upos, feats, lemma in block}
            batches += map(Batch.of, featurizer.groups(name, lemmas))
    return inventory, batches * (2 if len(batches) < FEW_BATCHES else 1)


def acronym_batches(inventory: Any, count: int, rng: random.Random) -> list[Batch]:
    """Return made-up acronyms, which keep their capitals where a name in a heading loses them."""
    [lang] = inventory["languages"]
    initials = [form[0] for _, form, _ in read_samples(inventory, lang) if form[0].islower()]
    words = (rng.choices(initials, k=rng.randint(3, 5)) for _ in range(count * bool(initials)))
    forms = [upper_case("".join(letters), lang) for letters in words]
    lemmas = {(lang, form, "PROPN", ""): form for form in forms}
    return list(map(Batch.of, Featurizer(inventory, DESIGN).groups("", lemmas)))


def without_swiss_trees(samples: list[Sample]) -> bytes:
    """Drop the German trees from ss to ß, bar ablaut. They would give the spelling before 1996."""
    return write_samples(
        [upos, form, lemma]
        for upos, form, lemma in samples
        if "ss" not in form or not re.search("(?<!ie)(?<!ei)ß", lemma) or "ß" in form
    )


def fit(batches: list[Batch], seed: int) -> np.ndarray:
    """Return the weights that AdaGrad finds for `LemmatizerNetwork.loss`, with `TRUST` fixed."""
    weights, gradient = np.zeros((2, DESIGN.buckets + 1), np.float32)
    squares, rng = np.full_like(weights, DAMPING), np.random.default_rng(seed)
    for _ in range(EPOCHS):
        for number in rng.permutation(len(batches)):
            ids, attested, sizes, is_right = batches[number]
            ids = ids.compress(rng.random(ids.shape[1]) > DESIGN.dropout, axis=1)
            starts = sizes.cumsum() - sizes
            scores = weights.take(ids).sum(1) / (1 - DESIGN.dropout) + TRUST * attested
            odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
            chances, wanted = (
                part / np.add.reduceat(part, starts).repeat(sizes)
                for part in (odds, odds * is_right)
            )
            errors = (chances - wanted).astype(np.float32)
            matters = np.abs(errors) > 0.005
            touched = ids[matters].ravel()
            np.add.at(gradient, touched, errors[matters].repeat(ids.shape[1]))
            step, gradient[touched] = gradient[touched], 0
            squares[touched] = total = squares[touched] + step**2
            weights[touched] -= LEARN_RATE * step / np.sqrt(total)
            weights[-1] = 0
    return weights[:-1]


def write_model(path: Path, parts: Mapping[str, Any], weights: np.ndarray) -> None:
    """Write the weights, with a byte for each, and the languages' inventories as one."""
    table = merge_attested([part["attested"][0] for part in parts.values()])
    inventory = {
        "languages": list(parts),
        "branches": [0] * len(parts),
        # A language that learnt nothing has no samples, so its words are their own lemmas.
        **{
            name: {lang: part[name][lang] for lang, part in parts.items() if part["has_words"]}
            for name in ("samples", "dictionaries")
        },
        "attested": [pack_table(table["keys"], table["counts"])],
        "treebanks": [],
        "default_treebanks": {},
        "uses_language_table": True,
    }
    shim = spacy.blank("xx").add_pipe(LEMMATIZER).shim  # type: ignore[attr-defined]
    shim.build(inventory, DESIGN)
    values = (np.arange(-128, 128) * STEP).astype(np.float16)
    codes = (weights / STEP + 128).round().clip(0, 255).astype(np.uint8)
    stored = {"weights": Coded(values, codes), "trust": np.full(2, TRUST, np.float16)}
    named = {f"scorer.copies.0.{name}": array for name, array in stored.items()}
    write_state(path, LEMMATIZER, {**shim.state(), "weights": named, "overrides_config": True})


def main(
    corpus: Annotated[Path, typer.Argument(help="What prepare.py wrote.")],
    lists: Annotated[Path, typer.Argument(help="What word_lists.py wrote.")],
    output: Path = bundled.weights_path(LEMMATIZER),  # noqa: B008
    seed: int = 0,
) -> None:
    gc.disable()  # It would keep walking millions of words.
    parts, batches = {}, []
    earlier = bundled.read_inventory(LEMMATIZER)["languages"]
    for lang in dict.fromkeys([*earlier, *NEW_LANGUAGES.split()]):
        rng = random.Random(f"{seed} {lang}")
        parts[lang], more = prepare_language(lang, *training_words(lang, corpus, lists, rng), rng)
        count = FEWEST_ACRONYMS + 2 * len(more)
        batches += more + acronym_batches(parts[lang], count, random.Random(seed))
    parts["de"]["samples"]["de"] = without_swiss_trees(read_samples(parts["de"], "de"))
    write_model(output, parts, fit(batches, seed))


if __name__ == "__main__":
    typer.run(main)
