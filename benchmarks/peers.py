"""spaCy's efficiency pipeline and UDPipe 1: training them, and running UDPipe."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.cli.init_config import init_config
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from ufal import udpipe

from spacy_mlparse.pipeline.docs import make_doc
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.ud.sentence import Sentence


def train_spacy(
    train: Sequence[Sentence], dev: Sequence[Sentence], output: Path, steps: int
) -> None:
    """Train the morphologizer and parser of `spacy init config`, for at most `steps` steps."""
    output.mkdir(parents=True, exist_ok=True)
    config = init_config(lang="xx", pipeline=["morphologizer", "parser"], optimize="efficiency")
    vocab = Vocab()
    for part, sentences in (("train", train), ("dev", dev)):
        DocBin(docs=(make_doc(vocab, [s]) for s in sentences)).to_disk(output / f"{part}.spacy")
        config["paths"][part] = str(output / f"{part}.spacy")
        config["corpora"][part]["gold_preproc"] = True
    config["training"]["max_steps"] = steps
    config.to_disk(output / "config.cfg")
    command = [sys.executable, "-m", "spacy", "train", output / "config.cfg", "-o", output]
    subprocess.run(command, check=True)


def train_udpipe(train: Sequence[Sentence], dev: Sequence[Sentence], output: Path) -> None:
    """Train a tokenizer, tagger and parser of the default sizes. It is only timed, so briefly."""
    error, options = udpipe.ProcessingError(), ("epochs=1", "iterations=1", "iterations=1")
    parts = [_udpipe_sentences(part) for part in (train, dev)]
    model = udpipe.Trainer.train("morphodita_parsito", *parts, *options, error)
    if error.occurred():
        sys.exit(error.message)
    output.mkdir(parents=True, exist_ok=True)
    (output / "model.udpipe").write_bytes(model)


def _udpipe_sentences(sentences: Iterable[Sentence]) -> udpipe.Sentences:
    reader, found = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText("".join(format_sentence(s, n, {}) for n, s in enumerate(sentences, 1)))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.push_back(sentence)
    return found


class UDPipe:
    """From text to UDPipe's own tagged, lemmatised and parsed sentences. It makes no Docs."""

    def __init__(self, folder: Path) -> None:
        self.model = udpipe.Model.load(str(folder / "model.udpipe"))

    def pipe(self, texts: Iterable[str]) -> Iterator[udpipe.Sentence]:
        tokenizer = self.model.newTokenizer("")
        for text in texts:
            tokenizer.setText(text)
            while tokenizer.nextSentence(sentence := udpipe.Sentence()):
                self.model.tag(sentence, "")
                self.model.parse(sentence, "")
                yield sentence
