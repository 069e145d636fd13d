"""What the tool parser learns from and how it is scored, with random vectors for an encoder's."""

from itertools import product
from random import Random

import numpy as np
import pytest
import torch
from helpers import ROOT

from spacy_mlparse.forms.notations import get_notation
from spacy_mlparse.forms.schema.reading import read_tools
from spacy_mlparse.forms.tokens import keys_of
from spacy_mlparse.nn.tensors import as_tensors
from spacy_mlparse.semantic.pointer.inventory import empty_inventory
from spacy_mlparse.semantic.pointer.values import TrainingPair
from spacy_mlparse.semantic.tools import variations
from spacy_mlparse.semantic.tools.catalogue import Catalogue, Trait
from spacy_mlparse.semantic.tools.decode import decode
from spacy_mlparse.semantic.tools.examples import commands_in, suits_tool_parser
from spacy_mlparse.semantic.tools.features import RowMaker
from spacy_mlparse.semantic.tools.lessons import Lesson, Value, make_batch
from spacy_mlparse.semantic.tools.near_misses import near_misses
from spacy_mlparse.semantic.tools.network import IMPOSSIBLE, ToolNetwork
from spacy_mlparse.semantic.tools.reordering import at_times_foreign
from spacy_mlparse.semantic.tools.rivalry import with_rivalry
from spacy_mlparse.semantic.tools.vectors import Describer

WIDTH = 16


def catalogue_of(tools):
    return Catalogue({**empty_inventory(), "notation": "python"}, read_tools(tools))


@pytest.fixture(scope="module")
def home():
    return catalogue_of(ROOT / "assets/assistant/home.json")


def encode(texts):
    def vector(key):
        return np.random.default_rng([*key.encode()]).normal(size=WIDTH).astype(np.float32)

    return [np.stack([vector("*"), *(vector(token.key) for token in text)]) for text in texts]


def lesson_of(catalogue, text, name, **values):
    utterance, function = catalogue.domain.read("en", text), catalogue.functions[name]
    found = []
    for argument, words in values.items():
        start = utterance.keys.index(keys_of(words)[0])
        span = start, start + len(keys_of(words))
        found.append(Value((name, f"{argument}="), f'"{words}"', span))
    others = [other for other in catalogue.functions.values() if other is not function]
    return Lesson(utterance, function, others, found)


@pytest.fixture(scope="module")
def lessons(home):
    return [
        lesson_of(home, "Turn off the lights in the kitchen.", "turn_off_lights", room="kitchen"),
        lesson_of(home, "please turn off the garage lights", "turn_off_lights", room="garage"),
        lesson_of(home, "start a 20 minute timer", "start_timer", minutes="20"),
        lesson_of(
            home, "delete team lunch on Friday", "delete_event", title="team lunch", date="Friday"
        ),
    ]


def said(lesson):
    keys = lesson.utterance.keys
    return {(value.place, keys[slice(*value.span)]) for value in lesson.values}


@pytest.mark.parametrize("variation", [*variations.VARIATIONS, variations.with_unknown_value])
def test_a_varied_lesson_s_values_still_point_at_their_words(lessons, variation):
    rng, made = Random(0), 0
    for lesson, other, _ in product(lessons, lessons, range(12)):
        before = list(lesson.utterance.tokens)
        if found := variation(lesson, other, rng):
            made += 1
            assert said(found) <= said(lesson) | said(other)
            assert found.utterance.keys == tuple(token.key for token in found.utterance.tokens)
            text = "".join(token.text + token.tail for token in found.utterance.tokens)
            assert keys_of(text) == found.utterance.keys
            if found.leftover:
                assert 0 <= found.leftover[0] < found.leftover[1] <= len(found.utterance.keys)
            if variation in (variations.reworded, variations.corrected):
                assert said(found) == said(lesson)
        assert lesson.utterance.tokens == before
    assert made > 20


def test_a_reordered_lesson_keeps_its_values_and_each_word_s_vector(lessons):
    (vectors,) = encode([lessons[3].utterance.tokens])
    lesson = lessons[3]._replace(utterance=lessons[3].utterance._replace(context=vectors))
    rng, orders = Random(0), set()
    for found in (at_times_foreign(lesson, rng) for _ in range(60)):
        utterance = found.utterance
        orders.add(utterance.keys)
        assert said(found) == said(lesson) and utterance.is_english == (found is lesson)
        similarities = utterance.context @ encode([utterance.tokens])[0].T
        assert similarities.diagonal().mean() > 0.5 * np.square(vectors).sum(1).mean()
    assert len(orders) > 5
    german = lesson._replace(utterance=lesson.utterance._replace(lang="de", number_lang="de"))
    assert all(at_times_foreign(german, rng) is german for _ in range(20))


def test_a_frame_inflects_the_verb(lessons):
    framed = variations.in_frame(lessons[1], "thanks for {ing}, really")
    text = "".join(token.text + token.tail for token in framed.utterance.tokens)
    assert text == "thanks for turning off the garage lights, really"


def test_a_command_is_cut_short_only_where_it_cannot_end(home, lessons):
    def cuts(lesson):
        found = [variations.unfinished(lesson, lesson, Random(seed)) for seed in range(30)]
        assert all(each.function is None for each in found)
        return {" ".join(each.utterance.keys) for each in found}

    assert cuts(lessons[0]) == {
        "turn off the",
        "turn off the lights in",
        "turn off the lights in the",
    }
    particle = lesson_of(home, "turn my alarm on tomorrow", "set_alarm", time="tomorrow")
    assert cuts(particle) == {"turn my"}


@pytest.mark.parametrize(
    "lang, text",
    [("en", "Turn off the lights in the kitchen"), ("de", "Schalte das Licht in der Küche aus")],
)
@pytest.mark.parametrize("variation", [variations.unfinished, variations.with_condition])
def test_a_request_of_no_named_language_is_varied_in_its_own(home, lang, text, variation):
    def varied_as(code):
        lesson = Lesson(home.domain.read(code, text), home.functions["turn_off_lights"], [])
        return variation(lesson, lesson, Random(0)).utterance.keys

    assert varied_as("xx") == varied_as(lang)


def test_near_misses_ask_for_another_action_than_the_function_s_or_its_examples(home):
    texts = list(near_misses(home.functions["start_timer"], ["reset my timer"], Random(0)))
    verbs = {text.split()[0] for text in texts}
    assert len(texts) > 40 and all("timer" in text for text in texts)
    assert verbs & {"cancel", "delete", "remove", "pause"} and not verbs & {"start", "reset"}


@pytest.mark.parametrize(
    "text, form, parts",
    [
        ("play a and b", 'play(x="a and b")', ["play a and b"]),
        (
            "add salt and pepper, then call Jo",
            '[add(x="salt and pepper"), call(x="Jo")]',
            ["add salt and pepper", "call Jo"],
        ),
        ("stop and play jazz", '[stop(), play(x="jazz")]', ["stop", "play jazz"]),
        ("call Jo and Al", '[call(x="Jo"), call(x="Al")]', None),
        ("call my aunt", 'call(x=relative(kind="aunt"))', None),
        ("call Jo", 'call("Jo")', None),
    ],
)
def test_an_example_is_cut_into_its_commands(text, form, parts):
    found = commands_in(TrainingPair("en", text, form), "python")
    assert (found and [part.text for part in found]) == parts
    assert suits_tool_parser([(text, form), ("go", "go(x=1)"), ("hi", "null")]) == bool(parts)


def test_arguments_are_found_within_lists_and_objects():
    address = {"type": "object", "properties": {"city": {"type": "string"}}}
    days = {"type": "array", "items": {"enum": ["mon", "tue"]}, "description": "Which days"}
    properties = {"days": days, "address": address, "loud": {"type": "boolean"}}
    catalogue = catalogue_of([{"name": "set-up", "parameters": {"properties": properties}}])
    days, city, loud = catalogue.functions["set-up"].arguments
    assert (days.is_list, list(days.options), days.description.texts) == (
        True,
        ['"mon"', '"tue"'],
        ("days", "Which days", "set up"),
    )
    assert (city.name, city.options, list(loud.options)) == ("address.city", {}, ["False", "True"])
    assert Trait.BOOLEAN in loud.description.traits and catalogue.domain.notation.startswith("json")


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    sizes = {"width": 16, "depth": 2, "pair_width": 8, "dropout": 0.0}
    source = {"pretrained": {"layers": [1, 2]}, "pretrained_width": WIDTH}
    return ToolNetwork({"languages": ["xx"], "sizes": sizes, "keys": [], **source}).eval()


def batch_of(lessons):
    read = [e.utterance._replace(context=encode([e.utterance.tokens])[0]) for e in lessons]
    lessons = [e._replace(utterance=u) for e, u in zip(lessons, read, strict=True)]
    return as_tensors(make_batch(lessons, RowMaker(Describer(encode, 2), {})), "cpu")


def test_a_request_s_loss_does_not_depend_on_its_batch(network, lessons):
    refused = variations.refused(lessons[0], "not a command")
    alone = [network.loss(batch_of([lesson])).item() for lesson in (*lessons, refused)]
    assert network.loss(batch_of([*lessons, refused])).item() == pytest.approx(
        np.mean(alone), rel=1e-4
    )


def test_a_span_s_score_is_its_start_its_tokens_and_its_end(network, lessons):
    batch, parts = batch_of(lessons[:1]), []
    hook = network.arguments.score.register_forward_hook(lambda *given: parts.append(given[2]))
    states = network.read(0, *batch.requests)[0]
    found = network.arguments(states, batch.requests.lengths, *batch.arguments)[0][1]
    hook.remove()
    starts, insides, ends, _ = parts[0][1].unbind(1)
    for first, extra in product(range(len(found)), repeat=2):
        last, expected = first + extra, IMPOSSIBLE
        if last < len(found) and (first or not extra):
            expected = (starts[first] + insides[first : last + 1].sum() + ends[last]).item()
        assert found[first, extra].item() == pytest.approx(expected, abs=1e-4)


class FixedScorer:
    """Gives each argument the spans' probabilities that it is told, and no option."""

    def __init__(self, utterance, probs):
        self.utterance, self.probs = utterance, probs

    def spans(self, function):
        scores = np.full((len(self.probs), *[1 + len(self.utterance.keys)] * 2), IMPOSSIBLE)
        for row, probs in zip(scores, self.probs, strict=True):
            for place, prob in probs.items():
                row[(0, 0) if place is None else (place + 1, 0)] = np.log(prob)
        return scores

    def options(self, function):
        return [
            np.array([0.0, *[IMPOSSIBLE] * len(a.options)][: 99 * bool(a.options)])
            for a in function.arguments
        ]


def test_the_search_agrees_with_trying_every_filling():
    string = {"type": "string"}
    catalogue = catalogue_of(
        [{"name": "f", "parameters": {"properties": {"a": string, "b": string}}}]
    )
    utterance, rng = catalogue.domain.read("en", "x y"), np.random.default_rng(0)
    for _ in range(20):
        a, b = (dict(zip([None, 0, 1], rng.dirichlet([4] * 3), strict=True)) for _ in range(2))
        weights = {(i, j): a[i] * b[j] for i, j in product(a, b) if i is None or i != j}
        scorer = FixedScorer(utterance, [{None: 1.0}, a, b])
        found = decode(
            scorer, catalogue.domain, list(catalogue.functions.values()), np.array([0, 0, 1.0]), 9
        )
        assert len(found) == len(weights)
        for candidate in found:
            given = candidate.tree.to_python()["arguments"]
            key = tuple("xy".index(given[name]) if name in given else None for name in "ab")
            assert np.exp(candidate.log_prob) == pytest.approx(weights[key] / sum(weights.values()))


@pytest.mark.parametrize("each, word_score", [(0.3, -9.0), (0.1, 3.0)])
def test_a_word_that_several_arguments_may_take_is_not_dropped(each, word_score):
    properties = {name: {"type": "string"} for name in "abc"}
    catalogue = catalogue_of([{"name": "f", "parameters": {"properties": properties}}])
    scorer = FixedScorer(
        catalogue.domain.read("en", "x"), [{None: 1.0}, *[{None: 1 - each, 0: each}] * 3]
    )
    spans = with_rivalry(scorer.spans(None), np.full(2, word_score), np.zeros(4, bool))
    scorer.spans = lambda _: spans
    functions = list(catalogue.functions.values())
    *filled, empty = decode(scorer, catalogue.domain, functions, np.array([0, 0, 1.0]), 9)
    assert [len(found.tree.children) for found in (*filled, empty)] == [1, 1, 1, 0]
    assert sum(np.exp(found.log_prob) for found in filled) > 0.75


def test_a_value_outside_a_closed_set_leaves_no_likely_call(home):
    utterance = home.domain.read("en", "lights off nursery")
    scorer = FixedScorer(utterance, [{None: 1.0}, {None: 0.05, 2: 0.95}])
    function = home.functions["turn_off_lights"]
    (best, *_) = decode(scorer, home.domain, [function], np.array([0, 0, 1.0]), 5)
    assert get_notation("python").write(best.tree) == "turn_off_lights()"
    assert (np.exp(best.log_prob), best.refusal) == (pytest.approx(0.05), "words left unexplained")
