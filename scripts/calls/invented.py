"""Lessons from the model-written things in domains.yaml and languages.yaml.

Published corpora have few functions that differ only in what they do to a thing, and so these
teach that "cancel my alarm" is no request for `set_alarm`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from string import Formatter
from typing import Any, NamedTuple

import srsly
from published import catalogue_of, token_span

from spacy_mlparse.forms.nodes import LIST, keyword_label
from spacy_mlparse.forms.notations.typed import literal_label
from spacy_mlparse.forms.numbers import invent_number
from spacy_mlparse.semantic.refusals import NOT_A_COMMAND
from spacy_mlparse.semantic.tools.lessons import Lesson, Value
from spacy_mlparse.semantic.tools.phrases import about, phrases, plural, verb_position
from spacy_mlparse.semantic.tools.variations import refused

DOMAINS: Any = srsly.read_yaml(Path(__file__).with_name("domains.yaml"))
LANGUAGES: Any = srsly.read_yaml(Path(__file__).with_name("languages.yaml"))
ARGUMENTS, ACTIONS = DOMAINS["arguments"], phrases()["actions"]
COVERS = DOMAINS["covers"]
ENDINGS = "", "", ".", ".", " for the user.", " with the given details.", " in the system."
CUES = (
    "{n} {v}",
    "{n} of {v}",
    "a {n} of {v}",
    "{n} = {v}",
    "{n} is {v}",
    "{v} as the {n}",
    "{n}: {v}",
)
ASKS = "Calculate the {}", "What is the {}", "Find the {}", "Work out the {}", "I need the {}"
UNITS = "", "", "", " cm", " meters", " kg", " units", "%", " years", " m/s"
# In a request that is being written, each value stands between these, after its number.
_MARKED = re.compile("\0(\\d+)\0(.*?)\1")


class Plan(NamedTuple):
    """An invented function."""

    nouns: list[str]
    action: str
    is_usual: bool
    keys: dict[str, str]  # For each of its keys in domains.yaml, its argument's name.
    tool: dict[str, Any]


class Draft:
    """The values of a request that is being written."""

    def __init__(self) -> None:
        self.values: list[tuple[str, Any]] = []

    def mark(self, name: str, value: Any, words: str) -> str:
        self.values.append((name, value))
        return f"\0{len(self.values) - 1}\0{words}\1"

    def finish(self, text: str) -> tuple[str, dict[int, tuple[int, int]]]:
        """Return the plain text, and the characters of each value in it."""
        text, spans = re.sub(r" +([,:?.])", r"\1", " ".join(text.split())), {}
        while found := _MARKED.search(text):
            spans[int(found[1])] = found.start(), found.start() + len(found[2])
            text = text[: found.start()] + found[2] + text[found.end() :]
        return text, spans


def argument_schema(key: str, rng: Random) -> dict[str, Any]:
    given = ARGUMENTS[key]
    schema: dict[str, Any] = {"type": given.get("type", "string")}
    if "mapped" in given:
        is_boolean = True in given["mapped"]
        schema = {"type": "boolean"} if is_boolean else {**schema, "enum": list(given["mapped"])}
    elif given.get("closed") and rng.random() < 0.6:
        schema["enum"] = rng.sample(given["values"], rng.randint(3, 7))
    elif "format" in given and rng.random() < 0.6:
        schema["format"] = given["format"]
    schema = {"type": "array", "items": schema} if given.get("list") else schema
    return (
        schema | {"description": rng.choice(given["descriptions"])}
        if rng.random() < 0.8
        else schema
    )


def make_plan(nouns: list[str], action: str, is_usual: bool, keys: list[str], rng: Random) -> Plan:
    noun, verbs = rng.choice([nouns[0], *nouns]), ACTIONS[action]["verbs"]
    words = [rng.choice([verbs[0], *verbs]), plural(noun) if action == "list" else noun]
    name = re.sub(r"\W", "_", "_".join(words[:: -1 if rng.random() < 0.15 else 1]))
    wordings = [f"{verb} {{{form}}}" for verb in verbs for form in ("a", "the")]
    wordings += [r for r in ACTIONS[action]["requests"] if verb_position(tuple(r.split())) == 0]
    wordings += [
        r.split(" {")[0] + " someone"
        for r in DOMAINS["requests"].get(nouns[0], ())
        if is_usual and re.match(r"\w+ \{(person|recipient)", r)
    ]
    description = about(rng.choice(wordings), rng.choice(nouns), rng).replace(" my ", " the ")
    description = (description.capitalize() + rng.choice(ENDINGS)) * (rng.random() < 0.85)
    kept = [key for key in keys if rng.random() < (0.8 if is_usual else 0.45)]
    by_name = {rng.choice(ARGUMENTS[key]["names"]): key for key in kept}
    properties = {name: argument_schema(key, rng) for name, key in by_name.items()}
    required = [name for name in properties if rng.random() < 0.3]
    parameters = {"type": "object", "properties": properties, "required": required}
    tool = {"name": name, "description": description, "parameters": parameters, "strict": False}
    return Plan(nouns, action, is_usual, {key: name for name, key in by_name.items()}, tool)


def draw_number(rng: Random) -> tuple[int, str]:
    number = rng.choice([rng.randint(2, 12), 5 * rng.randint(1, 20), rng.randint(13, 500)])
    return number, str(number) if rng.random() < 0.8 else invent_number("en", rng)


def draw_value(plan: Plan, key: str, draft: Draft, rng: Random) -> str:
    """Return the marked words of a value, or of a list of them."""
    given, name = ARGUMENTS[key], plan.keys[key]
    schema = plan.tool["parameters"]["properties"][name]
    if not (choices := schema.get("items", schema).get("enum", given.get("values"))):
        return draft.mark(name, *draw_number(rng))
    drawn = rng.sample(choices, rng.choice([1, 2, 2, 3]) if given.get("list") else 1)
    *others, last = (draft.mark(name, v, v.replace("#", str(rng.randint(1, 12)))) for v in drawn)
    return f"{', '.join(others)} and {last}" if others else last


def draw_phrase(plan: Plan, key: str, draft: Draft, rng: Random) -> str:
    if "mapped" not in (given := ARGUMENTS[key]):
        return rng.choice(given["phrases"]).replace("{}", draw_value(plan, key, draft, rng))
    value = rng.choice(list(given["mapped"]))
    phrase = rng.choice(given["mapped"][value])
    return "<" * (phrase[0] == "<") + draft.mark(plan.keys[key], value, phrase.lstrip("<, "))


def write_request(plan: Plan, draft: Draft, rng: Random) -> str:
    free, noun = dict(plan.keys), rng.choice(plan.nouns)
    if (narrower := COVERS.get(plan.nouns[0])) and rng.random() < 0.4:
        noun = rng.choice(narrower)
    direct = {
        request: [field for _, field, _, _ in Formatter().parse(request) if field]
        for request in DOMAINS["requests"].get(plan.nouns[0], ())
    }
    usable = [
        request for request, keys in direct.items() if plan.is_usual and set(keys) <= set(free)
    ]
    if usable and rng.random() < 0.6:
        request = rng.choice(usable)
        text = request.format(**{key: draw_value(plan, key, draft, rng) for key in direct[request]})
        keys = [
            key for key in free if key not in direct[request] and key in ("when", "date", "app")
        ]
        is_open = not keys or any(ARGUMENTS[key].get("last") for key in direct[request])
        extra = (
            "" if is_open or rng.random() < 0.6 else draw_phrase(plan, rng.choice(keys), draft, rng)
        )
        return f"{text} {extra.replace('<', 'on ')}"
    keys = rng.sample(list(free), min(len(free), rng.choice([0, 1, 1, 1, 2, 2, 3])))
    keys.sort(key=lambda key: ARGUMENTS[key].get("last", False))
    parts = [draw_phrase(plan, key, draft, rng) for key in keys]
    noun = " ".join([*(part[1:] for part in parts if part[0] == "<"), noun])
    after = [part for part in parts if part[0] != "<"]
    text = about(rng.choice(ACTIONS[plan.action]["requests"]), noun, rng)
    if after and after[0][0] not in ",:" and len(after[0]) < 24 and rng.random() < 0.08:
        text = f"{after.pop(0)}, {text}"
    return " ".join([text, *after])


class World:
    """A schema with one function for each thing and action."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        plans = [
            make_plan(nouns.split("|"), action, action == kind["actions"][0], keys.split(), rng)
            for kind in DOMAINS["kinds"]
            for nouns, keys in kind["things"].items()
            for action in kind["actions"]
        ]
        self.plans = list({plan.tool["name"]: plan for plan in reversed(plans)}.values())
        sums = [self._sum(*entry) for entry in DOMAINS["quantities"].items()]
        self.sums = dict(zip(DOMAINS["quantities"], sums, strict=True))
        catalogue = catalogue_of([*(plan.tool for plan in self.plans), *sums])
        self.domain, self.functions = catalogue.domain, catalogue.functions

    def _sum(self, quantity: str, names: str) -> dict[str, Any]:
        rng, properties = self.rng, {}
        for name in names.split():
            schema: dict[str, Any] = {"type": rng.choice(["integer", "number"])}
            schema = {"type": "array", "items": schema} if name[-1] == "*" else schema
            words = name.rstrip("*").replace("_", " ")
            described = rng.choice([f"The {words}.", f"The {words} used for the {quantity}.", ""])
            properties[name.rstrip("*")] = {**schema, "description": described}
        verb = rng.choice(["calculate", "compute", "get", "find", "estimate"])
        given = rng.choice(["", f" given its {' and '.join(properties)}".replace("_", " ")])
        name = "_".join([verb, *(word for word in quantity.split() if len(word) > 2)])
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        description = f"{verb.capitalize()} the {quantity}{given}."
        return {"name": name, "description": description, "parameters": parameters, "strict": False}

    def _lesson(
        self, lang: str, text: str, draft: Draft, tool: Mapping, others: Sequence
    ) -> Lesson:
        text, spans = draft.finish(text)
        utterance, function = self.domain.read(lang, text), self.functions[tool["name"]]
        values = []
        for number, (name, value) in enumerate(draft.values):
            place = tool["name"], keyword_label(name)
            place += (LIST,) * (tool["parameters"]["properties"][name]["type"] == "array")
            values.append(Value(place, literal_label(value), token_span(utterance, spans[number])))
        return Lesson(
            utterance, function, [self.functions[other["name"]] for other in others], values
        )

    def _rivals(self, plan: Plan) -> list[dict[str, Any]]:
        """Draw functions that do something else to the same thing, or the same to another."""
        like = {plan.action, *ACTIONS[plan.action]["like"]}
        like |= {action for action in ACTIONS if plan.action in ACTIONS[action]["like"]}
        siblings = [p for p in self.plans if p.nouns == plan.nouns and p.action not in like]
        thing = plan.nouns[0]
        related = {thing, *COVERS.get(thing, ()), *(t for t in COVERS if thing in COVERS[t])}
        cousins = [p for p in self.plans if p.action == plan.action and p.nouns[0] not in related]
        drawn = [p for p in siblings if p.is_usual]
        drawn += self.rng.sample(siblings, min(2, len(siblings))) + self.rng.sample(
            cousins, min(2, len(cousins))
        )
        return list({other.tool["name"]: other.tool for other in drawn}.values())

    def english(self, count: int) -> Iterator[Lesson]:
        common = [1 + 2 * (plan.nouns[0] in DOMAINS["requests"]) for plan in self.plans]
        weights = [n * (1 + 2 * plan.is_usual) for n, plan in zip(common, self.plans, strict=True)]
        for plan in self.rng.choices(self.plans, weights, k=count):
            text = write_request(plan, draft := Draft(), self.rng)
            yield self._lesson("en", text, draft, plan.tool, self._rivals(plan))

    def remarks(self, count: int) -> Iterator[Lesson]:
        for plan in self.rng.choices([plan for plan in self.plans if plan.is_usual], k=count):
            text = about(self.rng.choice(DOMAINS["remarks"]), self.rng.choice(plan.nouns), self.rng)
            lesson = self._lesson("en", text, Draft(), plan.tool, self._rivals(plan))
            yield refused(lesson, NOT_A_COMMAND)

    def calculations(self, count: int) -> Iterator[Lesson]:
        rng = self.rng
        for quantity, tool in rng.choices(list(self.sums.items()), k=count):
            draft, parts = Draft(), []
            properties = list(tool["parameters"]["properties"].items())
            for name, schema in rng.sample(properties, len(properties)):
                numbers = [
                    draw_number(rng) for _ in range(rng.randint(3, 5) if "items" in schema else 1)
                ]
                said = ", ".join(draft.mark(name, number, str(number)) for number, _ in numbers)
                said = (
                    rng.choice(["{}", "[{}]"]).format(said)
                    if numbers[1:]
                    else said + rng.choice(UNITS)
                )
                cue = rng.choice(CUES) if properties[1:] or rng.random() < 0.6 else "{v}"
                parts.append(cue.format(n=name.replace("_", " "), v=said))
            listed = " and ".join([", ".join(parts[:-1]), parts[-1]] if parts[1:] else parts)
            ask, link = (
                rng.choice(ASKS).format(quantity),
                rng.choice(["with", "given", "for", "if"]),
            )
            text = rng.choice([f"{ask} {link} {listed}."] * 3 + [f"I have {listed}. {ask}?"])
            others = [other for other in rng.sample(list(self.sums.values()), 4) if other != tool]
            yield self._lesson("en", text, draft, tool, others)

    def foreign(self, count: int) -> Iterator[Lesson]:
        rng = self.rng
        pairs = [
            (lang, plan)
            for lang, words in LANGUAGES.items()
            for plan in self.plans
            if plan.nouns[0] in words["things"] and plan.action in words["actions"]
        ]
        for lang, plan in rng.choices(pairs, k=count):
            words, is_command = LANGUAGES[lang], rng.random() < 0.6
            forms = [
                form.format(words["things"][plan.nouns[0]])
                for form in words["actions"][plan.action]
            ]
            text = rng.choice(words["commands" if is_command else "statements"]).format(*forms)
            lesson = self._lesson(lang, text, Draft(), plan.tool, self._rivals(plan))
            yield lesson if is_command else refused(lesson, NOT_A_COMMAND)
