"""Rasa's NLU training data, in YAML and in JSON."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import yaml

from ...util.errors import MLParseError, Report, located, logger
from ...util.files import describe
from ...util.sources import Source
from ..tokens import locate_tokens
from .documents import parse_yaml
from .intents import Placed, Synonyms, call_form, identifier, items_of

JSON_KEY = "rasa_nlu_data"
# A project's other files, which are in the same folder and have no examples.
_OTHER_KEYS = {"stories", "rules", "responses", "intents", "pipeline", "policies"}
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\(([^:()]+)(?::([^()]+))?\)|(\{.*?\}|\[\{.*?\}\]))")
_LEFTOVER = re.compile(r"\][({]")


def read_yaml(source: Source, synonyms: Synonyms, report: Report) -> list[Placed] | None:
    """Return the examples of a YAML file; None for a Rasa file of another kind."""
    name = describe(source.path)
    # Nodes know their lines, and leave an intent such as `yes` a string.
    top = _members(parse_yaml(source, partial(yaml.compose, Loader=yaml.BaseLoader)))
    if "nlu" not in top and top.keys() & _OTHER_KEYS:
        return None
    if not isinstance(top.get("nlu"), yaml.SequenceNode):
        raise MLParseError(f"{name} has no `nlu:` list. A YAML file must be Rasa's training data.")
    examples = []
    for node in top["nlu"].value:
        item = _members(node)
        kind = next((key for key in ("intent", "synonym", "lookup", "regex") if key in item), None)
        with located(f"{name}, line {node.start_mark.line + 1}", report):
            if kind is None or "examples" not in item:
                raise MLParseError("expected an intent, synonym, lookup or regex, with `examples`.")
            label = item[kind].value
            for number, text in _examples(item["examples"]):
                if text is None:
                    report(MLParseError(f'{name}, line {number}: begin each example with "- ".'))
                elif kind == "intent":
                    examples.append((f"{name}, line {number}", label, text))
                elif kind != "regex":
                    synonyms.add(text, *((label,) if kind == "synonym" else (text, label)))
    found = []
    for place, intent, text in examples:
        with located(place, report):
            found.append((place, _record(intent, *_read_markup(text), synonyms)))
    return found


def _members(node: Any) -> dict[str, Any]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value.lower(): value for key, value in pairs if isinstance(key.value, str)}


def _examples(node: Any) -> Iterator[tuple[int, str | None]]:
    """Yield the line and the text of each example in a block or a list; None for a bad one."""
    if isinstance(node, yaml.ScalarNode):
        first = node.start_mark.line + 1 + (node.style == "|")
        for number, line in enumerate(map(str.strip, node.value.split("\n")), first):
            if line and not line.startswith("#"):
                yield number, line[1:].strip() if line.startswith("-") else None
        return
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        text = _members(item).get("text", item).value
        yield item.start_mark.line + 1, text.strip() if isinstance(text, str) else None


def _read_markup(marked: str) -> tuple[str, list[tuple[str, dict[str, Any]]]]:
    """Return the plain text of an example, and each entity's words and fields."""
    entities = []
    for words, entity, value, as_json in _ENTITY.findall(marked):
        try:
            given = json.loads(as_json) if as_json else {"entity": entity, "value": value or None}
        except ValueError:
            raise MLParseError(f"{as_json[:80]} is not JSON. Mend it.") from None
        entities += [(words, own) for own in (given if isinstance(given, list) else [given])]
    text = _ENTITY.sub(r"\1", marked)
    if _LEFTOVER.search(text) or not all(isinstance(own, dict) for _, own in entities):
        raise MLParseError("an entity's brackets do not match. Write it as [Graz](city).")
    return text, entities


def read_json(place: str, data: Any, synonyms: Synonyms, report: Report) -> Iterator[Placed]:
    """Yield the examples of what a JSON file has under `JSON_KEY`."""
    for item in items_of(data, "entity_synonyms"):
        for name in items_of(item, "synonyms", str):
            synonyms.add(name, item.get("value"))
    for item in items_of(data, "lookup_tables"):
        for name in items_of(item, "elements", str) if type(item.get("elements")) is list else ():
            synonyms.add(name, name, item.get("name"))
    for number, example in enumerate(items_of(data, "common_examples"), 1):
        with located(own := f"{place}, example {number}", report):
            yield own, read_example(example, synonyms)


def read_example(example: dict[str, Any], synonyms: Synonyms) -> dict[str, Any]:
    """Return the record of a text with an intent, and entities by their offsets."""
    text, entities = example.get("text"), []
    if not isinstance(text, str):
        raise MLParseError('"text" must be there and be a string.')
    for entity in items_of(example, "entities"):
        start, end = entity.get("start"), entity.get("end")
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
            raise MLParseError(f'the "start" and "end" of {entity!r:.80} must be within the text.')
        if any(first < edge < last for first, last in locate_tokens(text) for edge in (start, end)):
            logger.warning(
                f"in {text[:60]!r}, the entity {text[start:end]!r} is only part of a word, which "
                'cannot be copied. Check its "start" and "end".',
            )
        entities.append((text[start:end], entity))
    entities.sort(key=lambda pair: pair[1]["start"])
    return _record(example.get("intent"), text, entities, synonyms)


def _record(
    intent: object, text: str, entities: list[tuple[str, dict[str, Any]]], synonyms: Synonyms
) -> dict[str, Any]:
    slots = []
    for words, entity in entities:
        slot = identifier(entity.get("entity"))
        slot += f"_{identifier(entity['role'])}" if entity.get("role") else ""
        if (value := entity.get("value")) in (None, words):
            value = synonyms.value_of(words, slot)
        else:
            synonyms.add(words, value, slot)
        slots.append((slot, value))
    return {"text": text, "form": call_form(intent, slots)}
