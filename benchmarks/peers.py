"""spaCy's efficiency pipeline and UDPipe 1: training them, and running them from Docs to Docs."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from ufal import udpipe

from spacy_mlparse.pipeline.docs import make_doc
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.ud.sentence import Sentence

# On Greek-GDT, the second half of these adds under half a point on dev.
SPACY_STEPS = 4000


def train_spacy(train: Sequence[Sentence], dev: Sequence[Sentence], output: Path) -> None:
    """The morphologizer and parser of `spacy init config`, for at most `SPACY_STEPS` steps."""
    output.mkdir(parents=True, exist_ok=True)
    config = init_config(lang="xx", pipeline=["morphologizer", "parser"], optimize="efficiency")
    vocab = Vocab()
    for part, sentences in (("train", train), ("dev", dev)):
        DocBin(docs=(make_doc(vocab, [s]) for s in sentences)).to_disk(output / f"{part}.spacy")
        config["paths"][part] = str(output / f"{part}.spacy")
        config["corpora"][part]["gold_preproc"] = True
    config["training"]["max_steps"] = SPACY_STEPS
    config.to_disk(output / "config.cfg")
    command = [sys.executable, "-m", "spacy", "train", output / "config.cfg", "-o", output]
    subprocess.run(command, check=True)


def train_udpipe(train: Sequence[Sentence], dev: Sequence[Sentence], output: Path) -> None:
    """The tagger and parser with their default settings."""
    _train_udpipe(train, dev, output, options=("none", "", ""))


def train_udpipe_tokenizer(
    train: Sequence[Sentence], dev: Sequence[Sentence], output: Path
) -> None:
    """Of the default size. It is only timed, so a few epochs do."""
    _train_udpipe(train, dev, output, options=("epochs=4", "none", "none"))


def _train_udpipe(
    train: Sequence[Sentence], dev: Sequence[Sentence], output: Path, *, options: Sequence[str]
) -> None:
    error = udpipe.ProcessingError()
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
    """Enough of spaCy's `Language` to be timed and scored like one. Docs need sentences."""

    def __init__(self, folder: Path) -> None:
        self.model = udpipe.Model.load(str(folder / "model.udpipe"))
        self.vocab = spacy.blank("xx").vocab

    def __call__(self, doc: Doc) -> Doc:
        words, heads = [], []
        for span in doc.sents:
            sentence = udpipe.Sentence()
            for token in span:
                sentence.addWord(token.text)
            self.model.tag(sentence, "")
            self.model.parse(sentence, "")
            for word in list(sentence.words)[1:]:
                words.append((word.upostag, word.feats, word.deprel))
                heads.append(span.start + (word.head or word.id) - 1)
        pos, morphs, deps = map(list, zip(*words, strict=True))
        texts = [token.text for token in doc]
        return Doc(self.vocab, texts, pos=pos, morphs=morphs, heads=heads, deps=deps)

    def pipe(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        return map(self, docs)


class RawUDPipe:
    """From text to UDPipe's own tagged, lemmatised and parsed sentences. It makes no Docs."""

    def __init__(self, folder: Path, tokenizer_folder: Path) -> None:
        self.model = udpipe.Model.load(str(folder / "model.udpipe"))
        self.tokenizer_model = udpipe.Model.load(str(tokenizer_folder / "model.udpipe"))

    def pipe(self, texts: Iterable[str]) -> Iterator[udpipe.Sentence]:
        tokenizer = self.tokenizer_model.newTokenizer("")
        for text in texts:
            tokenizer.setText(text)
            while tokenizer.nextSentence(sentence := udpipe.Sentence()):
                self.model.tag(sentence, "")
                self.model.parse(sentence, "")
                yield sentence
