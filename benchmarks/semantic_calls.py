"""A parser of calls or of SQL: its scores with no threshold, and what its own threshold does."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np
import spacy
import typer
from jsonschema import Draft202012Validator
from spacy.tokens import Doc

from spacy_mlparse import Node
from spacy_mlparse.data.corpora import SEMPARSER
from spacy_mlparse.data.questions import read_annotated
from spacy_mlparse.formats.sources import find_sources
from spacy_mlparse.forms.nodes import LIST
from spacy_mlparse.semantic.examples import make_examples
from spacy_mlparse.semantic.off_topic import read_off_topic
from spacy_mlparse.semantic.view import best_form, best_tree


def slots_of(call: Node | None) -> Counter[tuple[str, str]]:
    """Each keyword with its value, or with each of those in its list."""
    keywords = call.children if call else ()
    return Counter((k.label, n.label) for k in keywords for n in k.walk() if not n.is_call)


def slot_f1(pairs: list[tuple[Doc, Doc]]) -> float:
    slots = [(slots_of(gold._.logical_tree), slots_of(best_tree(found))) for gold, found in pairs]
    shared = sum((gold & found).total() for gold, found in slots)
    return 2 * shared / max(1, sum(gold.total() + found.total() for gold, found in slots))


def breaks_schema(call: Node, tools: dict[str, dict]) -> bool:
    if call.label == LIST:
        return any(breaks_schema(each, tools) for each in call.children)
    if call.label not in tools:
        return True
    validator = Draft202012Validator({**tools[call.label], "additionalProperties": False})
    errors = validator.iter_errors(call.to_python()["arguments"])
    return any(error.validator != "required" for error in errors)


def print_same_rows(pairs: list[tuple[Doc, Doc]], database: Path) -> None:
    """A query that does not run counts as wrong, even if it is the gold one."""

    def rows(query: str | None) -> set | None:
        try:
            return set(connection.execute(query)) if query else None
        except sqlite3.Error:
            return None

    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        results = [(rows(gold._.logical_form), rows(best_form(found))) for gold, found in pairs]
    same = fmean(gold is not None and gold == found for gold, found in results)
    print(f"Same rows {same:.1%}; {sum(found is None for _, found in results)} queries do not run")


def main(
    model: Path, test: list[str], off_topic: Path | None = None, database: Path | None = None
) -> None:
    nlp = spacy.load(model)
    parser = nlp.get_pipe(SEMPARSER)
    examples = make_examples(read_annotated(find_sources(test), nlp), multi_source=False)
    docs = list(nlp.pipe(example.predicted for example in examples))
    right = np.array([bool(parser.score([example])["exact_match"]) for example in examples])
    pairs = [(example.reference, example.predicted) for example in examples]
    by_lang = defaultdict(list)
    for index, doc in enumerate(docs):
        by_lang[doc._.ml_lang].append(index)
    for lang, indices in by_lang.items():
        slots = f", slot F1 {slot_f1([pairs[i] for i in indices]):.1%}" if parser.schema else ""
        answered = fmean(docs[i]._.logical_form is not None for i in indices)
        print(f"{lang}: exact match {right[indices].mean():.1%}{slots}, answered {answered:.1%}")
    if database:
        print_same_rows(pairs, database)
    if tools := {tool["name"]: tool["parameters"] for tool in parser.schema}:
        broken = sum(breaks_schema(call, tools) for call in map(best_tree, docs) if call)
        print(f"Of {len(docs)} answers, {broken} break the schema")
    kept = np.array([doc._.logical_form is not None for doc in docs])
    print(
        f"The threshold {parser.threshold:.2f} keeps {kept[right].sum() / max(1, right.sum()):.1%} "
        f"of the right answers, and is right in {right[kept].sum() / max(1, kept.sum()):.1%}"
    )
    if off_topic:
        probs, others = (
            np.array([doc._.logical_form_prob or 0.0 for doc in parsed])
            for parsed in (docs, nlp.pipe(read_off_topic(off_topic)))
        )
        strict = np.quantile(probs[right], 0.1) if right.any() else 1.0
        print(
            f"Off-topic answered: {(others >= parser.threshold).mean():.1%}, or "
            f"{(others >= strict).mean():.1%} at {strict:.2f}, which keeps 90% of the right answers"
        )


if __name__ == "__main__":
    typer.run(main)
