"""Join trained parsers into one pipeline, in which each skips the languages that it lacks."""

import sys
from pathlib import Path

import spacy
import typer

from spacy_mlparse.semantic.pipe import semantic_parsers
from spacy_mlparse.training.config import SKIP_TOKENIZER
from spacy_mlparse.training.saving import save_pipeline


def main(output: Path, pipelines: list[Path], force: bool = False) -> None:
    if output.exists() and not (force and (output / "config.cfg").is_file()):
        sys.exit(f"{output} is already there. If it is a pipeline, --force replaces it.")
    joined = spacy.blank("xx", config={"nlp": {"after_creation": SKIP_TOKENIZER}})
    for path in pipelines:
        names = spacy.util.load_config(path / "config.cfg")["nlp"]["pipeline"]
        skipping = {name: {"unknown_lang": "skip"} for name in names}
        source = spacy.load(path, config={"components": skipping})
        for parser in semantic_parsers(source):
            parser.load_examples(path)
        for name in names:
            joined.add_pipe(name, source=source)
            print(f"{name}: {', '.join(joined.get_pipe(name).languages)}")
    save_pipeline(joined, output)


if __name__ == "__main__":
    typer.run(main)
