"""Train weights for one language, or for a few relatives, from the bundled ones.

The teacher is `accurate`, tuned on the treebanks. It labels raw text. The student is `fast`, tuned
on the treebanks and on those parses. A stopped run carries on.
"""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from imperatives import commands
from prepare import DEFAULTS, first_words, read_sentences, training_lines, write_sentences
from raw_text import sample_text
from respelling import as_written
from restrict import restrict, symbols_in
from spacy.language import Language

import spacy_mlparse
from spacy_mlparse.data.corpora import DEPPARSER, LEMMATIZER, SEGMENTER
from spacy_mlparse.formats.sources import Source, find_sources
from spacy_mlparse.pipeline.conventions import treebank_of
from spacy_mlparse.storage.model_file import MODEL_BEST
from spacy_mlparse.training.teaching import label_texts
from spacy_mlparse.ud.conllu import read_conllu

CONFIG = Path(__file__).with_name("fast.cfg")
PARSER = f"--components.{DEPPARSER}.model"
# The encoder is slow, so the teacher gets only this many words of a language's other treebanks.
MOST_OTHER_WORDS = 30_000
TEACHER_PASSES, TEACHER_STEPS = 3, range(120, 601)
# With half as many, a quarter or more of a CPU's time would go to the optimiser.
WORDS_IN_A_BATCH = 2000
LINES_DETECTED = 5


@dataclass
class Job:
    """The corpus, as prepare.py lays it out, and the folder and the settings of a run."""

    corpus: Path
    output: Path
    languages: Sequence[str]
    options: Sequence[str]

    def files(self, part: str) -> list[Source]:
        """Return those of a folder, if it is there. One that names no language has the first."""
        found = find_sources(str(self.corpus / part)) if (self.corpus / part).is_dir() else []
        named = (replace(source, lang=source.lang or self.languages[0]) for source in found)
        return [source for source in named if source.lang in self.languages]

    def nearest_language(self, nlp: Language, lang: str) -> str:
        """Return the language itself, or if the parser lacks it the one that it is read as."""
        parser: Any = nlp.get_pipe(DEPPARSER)
        if lang in parser.languages:
            return lang
        texts = (training_lines(s.path) for s in self.files("text") if s.lang == lang)
        gold = (s.text for f in self.files("train") if f.lang == lang for s in read_conllu(f.path))
        sample = " ".join(islice(chain(*texts, gold), LINES_DETECTED))
        return parser.doc_languages([nlp.make_doc(sample)])[0]

    def is_default(self, source: Source) -> bool:
        listed = self.corpus / DEFAULTS
        return not listed.exists() or treebank_of(source.path) in listed.read_text("utf-8").split()

    def train(self, model: str, gold: list[Source], labelled: list[Path], *options: object) -> Path:
        """Tune a bundled model's parser, and return the pipeline's folder."""
        start, output = self.output / f"{model}-start", self.output / model
        if not start.exists():
            nlp = spacy_mlparse.load(model=model, exclude=[SEGMENTER, LEMMATIZER])
            starts = {lang: self.nearest_language(nlp, lang) for lang in self.languages}
            restrict(nlp, starts, symbols_in([*(source.path for source in gold), *labelled]))
            nlp.to_disk(start)
        command = [sys.executable, "-m", "spacy_mlparse", "train", output, "--resume", "--force"]
        command += ["--config", CONFIG, "--init", start, *(f"--train={source}" for source in gold)]
        command += [f"--dev={source}" for source in self.files("dev")]
        command += [f"--default-treebank={s.path}" for s in gold if self.is_default(s)]
        folder = labelled[0].parent if labelled else "null"
        settings = {
            "--corpora.train.model_labelled": folder,
            "--training.batcher.words": WORDS_IN_A_BATCH,
            "--training.eval_frequency": 10**6,  # Dev sets this small would pick a step by chance.
            f"{PARSER}.language_dropout": 0.0,
        }
        command += [*(item for pair in settings.items() for item in pair), *options, *self.options]
        subprocess.run(list(map(str, command)), check=True)
        return output / MODEL_BEST


def tune_teacher(job: Job, default_words: int) -> Path:
    """Return a pipeline from raw text to the trees of the tuned `accurate`."""
    if (joined := job.output / "teacher").exists():
        return joined
    gold, size = [], 0
    for lang in job.languages:
        treebanks = {s: read_sentences(s.path) for s in job.files("train") if s.lang == lang}
        sizes = {source: sum(len(s.words) for s in found) for source, found in treebanks.items()}
        for source, sentences in treebanks.items():
            is_default = job.is_default(source)
            alike = sum(n for other, n in sizes.items() if job.is_default(other) == is_default)
            share = min(1, (default_words if is_default else MOST_OTHER_WORDS) / alike)
            drawn = sorted(sentences, key=lambda sentence: sentence.draw("teacher"))
            gold.append(replace(source, path=job.output / "gold" / source.path.name))
            write_sentences(gold[-1].path, first_words(drawn, share * sizes[source]))
            size += round(share * sizes[source])
    steps = min(max(TEACHER_PASSES * size // WORDS_IN_A_BATCH, TEACHER_STEPS[0]), TEACHER_STEPS[-1])
    rate = "--training.optimizer.learn_rate", 0.002, "--training.optimizer.warmup_steps", 30
    tuned = job.train("accurate", gold, [], "--training.max_steps", steps, *rate)
    return join(spacy.load(tuned), joined)


def join(trained: Language, output: Path) -> Path:
    """Save a parser between the bundled segmenter and lemmatizer."""
    detecting = {"unknown_lang": "detect"}  # They may lack the parser's language.
    config = {"components": dict.fromkeys([SEGMENTER, LEMMATIZER], detecting)}
    nlp = spacy_mlparse.load(exclude=DEPPARSER, config=config)
    nlp.add_pipe(DEPPARSER, source=trained, after=SEGMENTER)
    nlp.meta.update({key: trained.meta[key] for key in ("performance", "training_words")})
    nlp.to_disk(output)
    return output


def label_text(job: Job, teacher: Path, words: int) -> list[Path]:
    """Return a treebank of the teacher's parses for each language that has raw text."""
    folder = job.output / "labelled"
    for lang in job.languages:
        sources = [source for source in job.files("text") if source.lang == lang]
        if sources and not (path := folder / f"{lang}-ud-labelled.conllu").exists():
            sample = job.output / f"{lang}.txt"
            sample.write_text("\n".join(sample_text(sources, words)), encoding="utf-8")
            (trees,) = label_texts(str(teacher), [Source(sample, lang)], job.output)
            sentences = [as_written(sentence, lang) for sentence in read_sentences(trees.path)]
            if lang == "en":
                gold = (s for s in job.files("train") if s.lang == lang and job.is_default(s))
                sentences += commands([found for s in gold for found in read_sentences(s.path)])
            write_sentences(path, sentences)
    return sorted(folder.glob("*.conllu"))


def main(
    context: typer.Context,
    corpus: Annotated[Path, typer.Argument(help="With the folders train, dev and text.")],
    output: Path,
    languages: Annotated[str, typer.Argument(help="Separated by commas.")],
    words: Annotated[int, typer.Option(help="Of raw text to label, in each language.")] = 250_000,
    gold_words: Annotated[int, typer.Option(help="The teacher's, in each language.")] = 250_000,
    steps: Annotated[int, typer.Option(help="The student's. 0 trains only the teacher.")] = 2000,
) -> None:
    """The results are OUTPUT/teacher and OUTPUT/model-best. Other options go to `mlparse train`"""
    job = Job(corpus, output, languages.split(","), context.args)
    teacher = tune_teacher(job, gold_words)
    if steps:
        gold, labelled = job.files("train"), label_text(job, teacher, words)
        rate = "--training.optimizer.learn_rate", 0.003
        student = job.train("fast", gold, labelled, "--training.max_steps", steps, *rate)
        join(spacy.load(student), output / MODEL_BEST)


if __name__ == "__main__":
    app = typer.Typer(add_completion=False)
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(main)
    app()
