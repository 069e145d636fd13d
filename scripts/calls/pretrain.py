"""Pretrain the tool parser on the folder calls/pretrain, and on model-written requests."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Annotated, Any

import numpy as np
import published
import spacy
import torch
import typer
from invented import World
from spacy.util import minibatch

from spacy_mlparse.encoding.cache import EncodingCache
from spacy_mlparse.forms.tokens import QuestionToken
from spacy_mlparse.nn.optimizers import muon
from spacy_mlparse.runtime.threads import flushing_subnormals
from spacy_mlparse.semantic.languages import READABLE
from spacy_mlparse.semantic.pointer.calls.grammar import slot_at
from spacy_mlparse.semantic.pointer.lexicon import Entry
from spacy_mlparse.semantic.tools.features import RowMaker
from spacy_mlparse.semantic.tools.inventory import new_inventory
from spacy_mlparse.semantic.tools.lessons import Lesson, make_batch
from spacy_mlparse.semantic.tools.reordering import at_times_foreign
from spacy_mlparse.semantic.tools.variations import varied, with_narrower_schema
from spacy_mlparse.semantic.tools.vectors import Describer, Tokens, encode_tokens
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import WEIGHTS_FILE, read_state, write_state
from spacy_mlparse.util.presets import default_settings
from spacy_mlparse.util.progress import Progress

KIND = "ml_semparser"
SHIPPED = bundled.FOLDER / KIND / WEIGHTS_FILE
# Of each source: how many plain lessons it gives, and how many varied ones for each of those.
SIZES = {
    "sgd": (12000, 0.2),
    "home": (12000, 0.42),
    "hwu64": (10500, 0.58),
    "clinc": (7000, 0.25),
    "seal-tools": (2000, 0.15),
    "english": (12000, 1.25),
    "remarks": (900, 0),
    "calculations": (1200, 0.1),
    "foreign": (4500, 0.48),
}
N_WORLDS = 4
LONGEST = 48  # In tokens.
REQUESTS_IN_A_BATCH, BATCHES_IN_A_POOL = 96, 30
NARROWED_SHARE, LISTED_SHARE, FALSELY_LISTED_SHARE = 0.1, 0.15, 0.06


def plain_lessons(folder: Path, name: str, count: int, worlds: Sequence[World], rng: Random) -> Any:
    if not (folder / name).is_dir():
        return chain.from_iterable(getattr(w, name)(count // len(worlds)) for w in worlds)
    source = published.Source(folder / name, rng)
    if name == "hwu64":
        return source.plain(source.rows("train", count))
    extra = [READABLE.split()] * (name == "home")
    return getattr(published, name.replace("-", "_"))(source, count, *extra)


def restyled(lesson: Lesson, rng: Random) -> Lesson:
    """Vary capitals and the last stop, so that they do not show which source a request is from."""
    tokens, chance = list(lesson.utterance.tokens), rng.random()
    if chance < 0.25:
        tokens = [
            QuestionToken(k, t.lower(), re.sub(r"[,.?!](?=\s|$)", "", s)) for k, t, s in tokens
        ]
    elif chance < 0.7:
        tokens[0] = tokens[0]._replace(text=tokens[0].text[:1].upper() + tokens[0].text[1:])
    tail = tokens[-1].tail.rstrip()
    if not tail and chance > 0.25 and rng.random() < 0.3:
        tail = "?" if tokens[0].key in ("what", "is", "how", "can", "do", "will") else "."
    tokens[-1] = tokens[-1]._replace(tail=tail)
    return lesson._replace(utterance=lesson.utterance._replace(tokens=tokens))


def all_lessons(folder: Path, share: float) -> list[Lesson]:
    """Return the same lessons whatever the seed, as their vectors are cached."""
    worlds, lessons = [World(Random(n)) for n in range(N_WORLDS)], []
    for name, (count, rate) in SIZES.items():
        rng = Random(name)
        for number, world in enumerate(worlds):
            world.rng = Random(f"{name} {number}")
        plain = [
            each
            for each in plain_lessons(folder, name, round(count * share), worlds, rng)
            if each.utterance.tokens
        ]
        calls = sorted(
            (each for each in plain if each.function), key=lambda each: each.utterance.lang
        )
        # Neighbours are in one language. Half of the partners have the same function too.
        alike = sorted(calls, key=lambda each: (each.utterance.lang, each.function.name))
        tries = (
            varied(order[n], order[n - rng.randint(1, 3)], rng)
            for _ in range(10 * len(calls))
            for order, n in [(rng.choice([calls, alike]), rng.randrange(len(calls)))]
        )
        made = [*plain, *islice(filter(None, tries), round(rate * len(plain)))]
        lessons += [
            restyled(each, rng) for each in made if 0 < len(each.utterance.tokens) <= LONGEST
        ]
        print(f"{name}: {len(plain):,} plain and {len(made) - len(plain):,} varied.")
    return lessons


class CachedEncoder:
    """Gives the encoder's vectors in 16 bits, and keeps them on disk."""

    def __init__(self, source: dict[str, Any]) -> None:
        self.source, self.cache = source, EncodingCache(source, "float16")

    def __call__(self, texts: Sequence[Tokens]) -> list[np.ndarray]:
        found = []
        for some in minibatch(texts, 2000):
            rows = [[("", ""), *(token[1:] for token in tokens)] for tokens in some]
            found += self.cache.get(rows, self._encode, keep=True)
        return [each.view(np.float16) for each in found]

    def _encode(self, rows: Sequence[Any]) -> list[np.ndarray]:
        texts = [[QuestionToken("", *word) for word in words[1:]] for words in rows]
        return [
            each.astype(np.float16) for each in encode_tokens(self.source, "cpu", "auto", texts)
        ]


def with_lexicon(lesson: Lesson, rng: Random) -> Lesson:
    """Make up a user's lexicon, which lists some values, and at times a word that is none."""
    matches, size = dict(lesson.utterance.matches), len(lesson.utterance.tokens)
    listed = [(v.span, v.place) for v in lesson.values if v.span and rng.random() < LISTED_SHARE]
    if lesson.offered[0].arguments and rng.random() < FALSELY_LISTED_SHARE:
        start = rng.randrange(size)
        listed.append(((start, start + 1), rng.choice(lesson.offered[0].arguments).place))
    for span, place in listed:
        matches[span] = [Entry("", None, "", (slot_at(place),) * (rng.random() < 0.8), 0)]
    context = lesson.utterance.context.astype(np.float32)
    return lesson._replace(utterance=lesson.utterance._replace(matches=matches, context=context))


def batches(lessons: Sequence[Lesson], rng: Random) -> Iterator[list[Lesson]]:
    while True:
        order = rng.sample(lessons, len(lessons))
        for pool in minibatch(order, REQUESTS_IN_A_BATCH * BATCHES_IN_A_POOL):
            pool.sort(key=lambda lesson: len(lesson.utterance.tokens))
            made = list(minibatch(pool, REQUESTS_IN_A_BATCH))
            for batch in rng.sample(made, len(made)):
                narrowed = (
                    with_narrower_schema(e, rng) if rng.random() < NARROWED_SHARE else e
                    for e in batch
                )
                yield [at_times_foreign(with_lexicon(lesson, rng), rng) for lesson in narrowed]


def main(
    folder: Annotated[Path, typer.Argument(help="calls/pretrain.")],
    output: Annotated[Path, typer.Option(help="The file of weights.")] = SHIPPED,
    init: Annotated[Path | None, typer.Option(help="Such a file to go on from.")] = None,
    steps: int = 8000,
    share: Annotated[float, typer.Option(help="Of the data, for a trial.")] = 1.0,
    learn_rate: float = 0.004,
    seed: int = 0,
) -> None:
    source = default_settings("sem-encoder", KIND)["model"]["encoder"]
    source = {name: source[name] for name in ("name", "revision", "layers")}
    lessons, encode, began = all_lessons(folder, share), CachedEncoder(source), time.monotonic()
    contexts = encode([lesson.utterance.tokens for lesson in lessons])
    lessons = [
        e._replace(utterance=e.utterance._replace(context=c))
        for e, c in zip(lessons, contexts, strict=True)
    ]
    describe = Describer(
        lambda texts: [v.astype(np.float32) for v in encode(texts)], len(source["layers"]), 10**7
    )
    functions = {id(function): function for lesson in lessons for function in lesson.offered}
    describe([text for function in functions.values() for text in function.description.texts])
    print(f"{sum(map(len, contexts)):,} vectors in {(time.monotonic() - began) / 60:.1f} minutes.")
    torch.manual_seed(seed)
    shim = spacy.blank("xx").add_pipe(KIND).shim  # type: ignore[attr-defined]
    shim.build(new_inventory(source))
    if init is not None:
        shim.inherit(read_state(init, KIND)["weights"])
    settings = {
        "beta2": 0.98,
        "weight_decay": 0.05,
        "warmup_steps": 60,
        "decay_share": 0.8,
        "grad_clip": 5.0,
    }
    optimizer, make_rows, losses = (
        muon(learn_rate=learn_rate, **settings),
        RowMaker(describe, {}),
        [],
    )
    with flushing_subnormals():
        for step, some in enumerate(islice(batches(lessons, Random(seed)), steps)):
            loss, backprop = shim(make_batch(some, make_rows), is_train=True)
            backprop(len(some))
            shim.finish_update(optimizer, Progress(step=step, fraction=step / steps))
            losses.append(loss)
            if (step + 1) % max(1, steps // 15) == 0:
                minutes = (time.monotonic() - began) / 60
                print(f"Step {step + 1}, {minutes:.1f} minutes: loss {np.mean(losses):.3f}")
                losses.clear()
    state = shim.network_state()
    state["weights"] = {name: w.numpy().astype(np.float16) for name, w in state["weights"].items()}
    write_state(output, KIND, state)


if __name__ == "__main__":
    typer.run(main)
