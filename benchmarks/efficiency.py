"""Where a pipeline's time goes on one thread, and how much of the core's int8 rate it reaches."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import numpy as np
import spacy
import torch
import typer
from measures import describe_cpu, paragraphs, plain_doc, read_words, seconds
from spacy.tokens import Doc

from spacy_mlparse.dependency import decode, engine, features, pipe, tags
from spacy_mlparse.lemmatization.pipe import Lemmatizer
from spacy_mlparse.pipeline.treebank import TreebankPipe
from spacy_mlparse.pretrained.loading import load_model
from spacy_mlparse.runtime.graph import Graph
from spacy_mlparse.segmentation import engine as segmenter_engine
from spacy_mlparse.segmentation import pipe as segmenter
from spacy_mlparse.views import output

# Each stage's time is that of these functions, less that of other stages that they call.
STAGES = {
    "Language detection": [(TreebankPipe, "paragraph_languages")],
    "Segmenter: network": [(segmenter_engine.Int8Engine, "__call__")],
    "Segmenter: features and decoding": [(segmenter.Segmenter, "predict")],
    "Segmenter: spaCy making Docs and lexemes": [(segmenter, "rebuild")],
    "Parser: reader": [(engine.Int8Engine, "read")],
    "Parser: tagger, scorer and tags": [(engine.Int8Engine, "score")],
    "Parser: labeller": [(engine.Int8Engine, "score_labels")],
    "Parser: features": [(pipe.DependencyParser, "predict"), (features.Featurizer, "spell")],
    "Parser: decoding": [(decode, "choose_heads"), (tags.TagSet, "choose"), (tags.TagSet, "names")],
    "Parser: setting annotations": [(pipe.DependencyParser, "set_annotations")],
    "Lemmatizer": [(Lemmatizer, "annotate")],
    "Writing CoNLL-U": [(output, "as_conllu")],
}


def profile(work: Callable[[], object]) -> Counter[str]:
    """Return the seconds that `work` spends in each stage."""
    spent, active = Counter[str](), [""]

    def timed(stage: str, function: Callable) -> Callable:
        def call(*arguments: Any, **options: Any) -> Any:
            active.append(stage)
            start = time.perf_counter()
            result = function(*arguments, **options)
            taken = time.perf_counter() - start
            spent[active.pop()] += taken
            spent[active[-1]] -= taken
            return result

        return call

    with ExitStack() as stack:
        for stage, functions in STAGES.items():
            for holder, name in functions:
                stack.enter_context(patch.object(holder, name, timed(stage, getattr(holder, name))))
        work()
    return spent


def int8_rate() -> float:
    """Return the engine's best operations a second on one large matrix product."""
    graph, inputs = Graph(), {"x": np.zeros((512, 512), np.uint8)}
    session = graph.session(
        [graph.linear(graph.input("x", np.uint8, 2, 1.0), torch.randn(768, 512))]
    )
    return 2 * 512 * 512 * 768 / min(seconds(lambda: session.run(inputs)) for _ in range(50))


def arcs(doc: Doc) -> list[tuple[int, str]]:
    return [(token.head.i, token.dep_) for token in doc]


def main(
    treebank: Path,
    model: Annotated[str | None, typer.Option(help="By default, the bundled one.")] = None,
    rounds: int = 5,
) -> None:
    torch.set_num_threads(1)
    sentences, profiles = read_words(treebank), []
    n_words = sum(len(sentence.tokens) for sentence in sentences)
    for seed in range(rounds):
        nlp = load_model(model)
        texts = [doc.text for doc in paragraphs(spacy.blank("xx").vocab, sentences, seed)]
        nlp(texts[0])  # This builds the graphs.
        profiles.append(profile(lambda n=nlp, t=texts: [output.as_conllu(d) for d in n.pipe(t)]))
    medians = {stage: np.median([own[stage] for own in profiles]) / n_words for stage in STAGES}
    print(describe_cpu(), "\n\n| Stage | Microseconds a word | Share |\n|---|---|---|")
    for stage, taken in medians.items():
        print(f"| {stage} | {1e6 * taken:.1f} | {taken / sum(medians.values()):.0%} |")

    # Only the products that every word needs count: not padding, nor the reader's.
    network = nlp.get_pipe("ml_depparser").network
    parts = [network.tagger, network.scorer, network.labeller, network.tag_predictor]
    weights = sum(p.numel() for own in parts if own for p in own.of(0).parameters() if p.ndim == 2)
    taken = medians["Parser: tagger, scorer and tags"] + medians["Parser: labeller"]
    share = 2 * weights / taken / (best := int8_rate())
    print(f"\nThe parser's graphs reach {share:.0%} of the core's {best / 1e9:.0f} int8 GOP/s.")

    together = nlp.pipe(plain_doc(nlp.vocab, [sentence]) for sentence in sentences)
    alone = (nlp(plain_doc(nlp.vocab, [sentence])) for sentence in sentences)
    same = sum(arcs(one) == arcs(other) for one, other in zip(together, alone, strict=True))
    print(f"{same:,} of {len(sentences):,} sentences parse the same alone and in a batch.")


if __name__ == "__main__":
    typer.run(main)
