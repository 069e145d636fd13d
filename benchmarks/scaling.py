"""How a trained dependency parser's time, memory and results vary with its load, on one thread."""

import resource
from collections import deque
from pathlib import Path

import spacy
import torch
import typer
from measures import paragraphs, plain_doc, product_rate, read_words, seconds, words_a_second
from spacy.tokens import Doc

COPIES = 10


def arcs(doc: Doc) -> list[tuple[int, str]]:
    return [(token.head.i, token.dep_) for token in doc]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(model: Path, treebank: Path) -> None:
    torch.set_num_threads(1)
    sentences, nlp = read_words(treebank), spacy.load(model)
    parser = nlp.get_pipe("ml_depparser")

    def stream(first: int, copies: int) -> float:
        seeds = range(first, first + copies)
        docs = (doc for seed in seeds for doc in paragraphs(nlp.vocab, sentences, seed))
        return seconds(lambda: deque(nlp.pipe(docs), maxlen=0))

    stream(0, COPIES)
    settled = peak_megabytes()
    short, long = stream(COPIES, 3), stream(2 * COPIES, 3 * COPIES)
    print(f"A stream {COPIES} times as long: {long / short:.1f} times the time")
    print(f"Peak memory before and after it: {settled:.0f} and {peak_megabytes():.0f} MB")
    docs = [plain_doc(nlp.vocab, sentences * n, boundaries=False) for n in (1, COPIES)]
    short, long = (seconds(lambda doc=doc: nlp(doc)) for doc in docs)
    print(f"One Doc of {len(docs[1]):,} words against {len(docs[0]):,}: {long / short:.1f} times")

    # Only the products that every word needs count: not padding, nor the reader's.
    parts = [getattr(parser.network, name).of(0) for name in ("tagger", "scorer", "labeller")]
    operations = 2 * sum(p.numel() for part in parts for p in part.parameters() if p.ndim == 2)
    with parser.shim.autocast():
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
    reached = operations * words_a_second(nlp, paragraphs(nlp.vocab, sentences * 3, 99))
    best = product_rate(dtype)
    print(f"Products: {reached / best:.0%} of this machine's {best / 1e9:.0f} GFLOP/s in {dtype}")

    for precision in ("auto", "float32"):
        nlp = spacy.load(model, config={"components.ml_depparser.precision": precision})
        together = nlp.pipe(plain_doc(nlp.vocab, [sentence]) for sentence in sentences)
        alone = (nlp(plain_doc(nlp.vocab, [sentence])) for sentence in sentences)
        same = [
            ours == theirs
            for pair in zip(together, alone, strict=True)
            for ours, theirs in zip(*map(arcs, pair), strict=True)
        ]
        print(f"Arcs alike alone and in a batch, {precision}: {sum(same) / len(same):.2%}")


if __name__ == "__main__":
    typer.run(main)
