"""Requests that are about a function's thing, but ask for something else to be done with it."""

from collections.abc import Iterator, Sequence
from random import Random

from ...forms.tokens import keys_of
from .catalogue import Function
from .phrases import about, phrases, verb_position, verbs

FOR_EACH_ACTION = 2
LONGEST_THING = 2  # In words.


def actions_of(function: Function) -> set[str]:
    """Return the actions that a function's name may mean, with those that are like them."""
    name, actions = f" {function.description.texts[0]} ", phrases()["actions"]
    named = {key for key in actions if any(f" {verb} " in name for verb in actions[key]["verbs"])}
    return named.union(*(actions[key]["like"] for key in named))


def near_misses(function: Function, requests: Sequence[str], rng: Random) -> Iterator[str]:
    """Yield English requests that a function is unlikely to serve, given some that it does.

    Any whose verb the function's own texts or requests have is left out.
    """
    actions, name = phrases()["actions"], function.description.texts[0].split()
    doing = {word for action in actions.values() for v in action["verbs"] for word in v.split()}
    thing = " ".join(([word for word in name if word not in doing] or name)[-LONGEST_THING:])
    used = {key for text in (*function.description.texts[:2], *requests) for key in keys_of(text)}
    commands = [text for text in requests if verb_position(keys_of(text)) == 0 and " " in text]
    for key in sorted(actions.keys() - actions_of(function)) if thing else ():
        for request in rng.sample(actions[key]["requests"], FOR_EACH_ACTION):
            text, verb = about(request, thing, rng), request.partition(" ")[0]
            if verb in verbs() and keys_of(verb)[0] in used:
                continue
            yield text
            if commands and request == f"{verb} {{the}}":
                yield f"{verb} {rng.choice(commands).partition(' ')[2]}"
