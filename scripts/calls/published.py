"""Lessons from the published corpora in calls/pretrain."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import srsly

from spacy_mlparse.forms.nodes import LIST, Node, unquoted
from spacy_mlparse.forms.notations import read_form
from spacy_mlparse.forms.schema.places import places_of
from spacy_mlparse.forms.schema.reading import read_tools
from spacy_mlparse.forms.tokens import Interval, identifier_words, keys_of, occurrences, overlap
from spacy_mlparse.semantic.pointer.calls.spans import choose_spans, is_copyable
from spacy_mlparse.semantic.pointer.calls.times import ValueFinder
from spacy_mlparse.semantic.pointer.domain import Utterance
from spacy_mlparse.semantic.pointer.inventory import empty_inventory
from spacy_mlparse.semantic.tools.catalogue import Catalogue, Function
from spacy_mlparse.semantic.tools.lessons import Lesson, Value

NOTATION = "python"
N_OTHERS = 4
STEM = 4
# They take any request, so they are no wrong answer to one.
CATCH_ALLS = {"general_quirky", "qa_factoid", "HassRespond"}
_SENTENCE_END = re.compile(r"(?<=[a-z0-9'\")][.?]) (?=[A-Z])")

Row = Mapping[str, Any]


def catalogue_of(tools: Any) -> Catalogue:
    return Catalogue({**empty_inventory(), "notation": NOTATION}, read_tools(tools))


def token_span(utterance: Utterance, characters: Sequence[int]) -> Interval | None:
    inside = [n for n, at in enumerate(utterance.offsets) if overlap(at, tuple(characters))]
    return (inside[0], inside[-1] + 1) if inside else None


def renamed(function: Function, name: str, description: str, arguments: Row) -> Function:
    """Give a function, and any of its arguments, another name and description."""
    words, changed = identifier_words(name), []
    for argument in function.arguments:
        new = arguments.get(argument.name) or argument.description.texts[:2]
        texts = identifier_words(new[0]), new[1], words
        options = {
            label: option._replace(texts=(option.texts[0], texts[0], ""))
            for label, option in argument.options.items()
        }
        described = argument.description._replace(texts=texts)
        changed.append(argument._replace(description=described, options=options))
    around = ", ".join(argument.description.texts[0] for argument in changed)
    described = function.description._replace(texts=(words, description, around))
    return Function(function.name, described, tuple(changed))


class Source:
    """One folder's tools and rows."""

    def __init__(self, folder: Path, rng: Random) -> None:
        self.folder, self.rng = folder, rng
        catalogue = catalogue_of(srsly.read_gzip_json(folder / "tools.json.gz"))
        self.domain, self.functions = catalogue.domain, catalogue.functions
        self._finder = ValueFinder(self.domain.schema, self.domain.times)
        self.wordings = {name: [function] for name, function in self.functions.items()}

    def rows(self, name: str, most: int) -> list[Row]:
        rows = list(srsly.read_gzip_jsonl(self.folder / f"{name}.jsonl.gz"))
        return self.rng.sample(rows, min(most, len(rows)))

    def lesson(self, row: Row, call: Node, others: Sequence[str]) -> Lesson:
        utterance = self.domain.read(row["lang"], row["text"])
        function, values, candidates = self.rng.choice(self.wordings[call.label]), [], []
        for place, node in places_of(call):
            if not node.is_call and (argument := function.argument_at(place)):
                values.append(Value(argument.place, node.label, None))
                candidates.append(
                    self._spans(utterance, values[-1], row.get("spans", {}).get(argument.name))
                )
        spans = choose_spans(candidates)
        values = [value._replace(span=span) for value, span in zip(values, spans, strict=True)]
        rivals = [name for name in others if name != call.label and name not in CATCH_ALLS]
        return Lesson(
            utterance, function, [self.rng.choice(self.wordings[n]) for n in rivals], values
        )

    def _spans(self, utterance: Utterance, value: Value, given: Any) -> list[Interval]:
        assert value.label is not None
        if given or not is_copyable(value.label):
            return [span] if given and (span := token_span(utterance, given)) else []
        if found := self._finder.find(utterance, value.place, value.label):
            return found
        # A name may be inflected.
        stems, wanted = (
            tuple(k[:STEM] for k in ks) for ks in (utterance.keys, keys_of(unquoted(value.label)))
        )
        return occurrences(stems, wanted)

    def near(self, name: str) -> list[str]:
        """Draw other functions, of which about half share a word with this one."""
        words, names = set(identifier_words(name).split()) - {"hass"}, sorted(self.functions)
        alike = [other for other in names if words & set(identifier_words(other).split())]
        drawn = self.rng.sample(alike, min(len(alike), N_OTHERS // 2 + 1))
        return list(dict.fromkeys([*drawn, *self.rng.sample(names, N_OTHERS // 2)]))

    def plain(self, rows: Sequence[Row]) -> Iterator[Lesson]:
        for row in rows:
            if row["form"] is None:
                others = self.rng.sample(list(self.functions.values()), N_OTHERS)
                yield Lesson(self.domain.read(row["lang"], row["text"]), None, others)
            elif (call := read_form(NOTATION, row["form"])).label not in CATCH_ALLS:
                yield self.lesson(row, call, row.get("tools") or self.near(call.label))


def sgd(source: Source, most: int) -> Iterator[Lesson]:
    for other in srsly.read_gzip_json(source.folder / "paraphrases.json.gz"):
        arguments = {
            n: (a["paraphrased_name"], a["description"]) for n, a in other["arguments"].items()
        }
        wording = other["paraphrased_name"], other["description"], arguments
        source.wordings[other["name"]].append(renamed(source.functions[other["name"]], *wording))
    yield from source.plain(source.rows("train", most))
    for row in source.rows("replies", most // 4):
        call, pending = (read_form(NOTATION, row[name]) for name in ("form", "pending"))
        new = [child for child in call.children if child not in pending.children]
        lesson = source.lesson(row, Node(call.label, tuple(new), True, is_typed=True), row["tools"])
        asked = list(dict.fromkeys([*row["asked"], *source.domain.missing(pending)]))
        assert lesson.function is not None
        # A reply may as well be a new request for one of the others.
        yield lesson._replace(function=lesson.function.pending(asked), others=lesson.others[-1:])


def home(source: Source, most: int, languages: Sequence[str]) -> Iterator[Lesson]:
    """Yield about as many lessons of each language, but more of English."""
    for name, function in source.functions.items():
        plain = name.removeprefix("Hass"), function.description.texts[1]
        common = {"area": ("room", "The room"), "name": ("name", "")}
        source.wordings[name] = [renamed(function, *plain, names) for names in ({}, common)]
    by_language = defaultdict(list)
    for row in source.rows("train", 10**6):
        if (lang := row["lang"].partition("-")[0]) in languages:
            by_language[lang].append({**row, "lang": lang})
    for lang, rows in sorted(by_language.items()):
        yield from source.plain(rows[: most // 25 * (3 if lang == "en" else 1)])


def clinc(source: Source, most: int) -> Iterator[Lesson]:
    return (
        lesson._replace(has_values=False) for lesson in source.plain(source.rows("train", most))
    )


def seal_tools(source: Source, most: int) -> Iterator[Lesson]:
    """Yield each call with its own sentence, where its values or its place show which that is."""
    for row in source.rows("train", most):
        tree = read_form(NOTATION, row["form"])
        calls, texts = [tree], [row["text"]]
        if tree.label == LIST:
            calls, texts = list(tree.children), _SENTENCE_END.split(row["text"])
            if len(texts) - len(calls) not in (0, 1):
                continue
        for call, text in zip(calls, texts[-len(calls) :], strict=True):
            others = [name for name in row["tools"] if not _are_synonyms(name, call.label)]
            lesson = source.lesson({**row, "text": text}, call, others)
            if tree.label != LIST or all(value.span for value in lesson.values):
                yield lesson


def _are_synonyms(first: str, second: str) -> bool:
    one, other = (set(identifier_words(name).split()[1:]) for name in (first, second))
    return 2 * len(one & other) >= max(len(one), len(other))
