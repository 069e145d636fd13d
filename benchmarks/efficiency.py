"""How well a trained dependency parser uses one thread, and whether its batch sways a parse."""

from pathlib import Path

import spacy
import torch
import typer
from measures import paragraphs, plain_doc, product_rate, read_words, words_a_second
from spacy.tokens import Doc


def arcs(doc: Doc) -> list[tuple[int, str]]:
    return [(token.head.i, token.dep_) for token in doc]


def main(model: Path, treebank: Path) -> None:
    torch.set_num_threads(1)
    sentences, nlp = read_words(treebank), spacy.load(model)
    parser = nlp.get_pipe("ml_depparser")

    words_a_second(nlp, paragraphs(nlp.vocab, sentences, 0))  # To warm it up.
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
