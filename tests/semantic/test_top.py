"""The tagger of a parser that writes TOP."""

from random import Random

from helpers import fit, make_doc, network_of, question, small_pipeline

from spacy_mlparse.semantic.pointer.augmentation import Augmenter
from spacy_mlparse.semantic.pointer.values import TrainingPair

ROWS = [
    ("fly from Rome to Rome", "[IN:FLY [SL:FROM Rome ] [SL:TO Rome ] ]"),
    ("fly to Elk Grove", "[IN:FLY [SL:TO Elk Grove ] ]"),
    ("fly from Oslo to Graz", "[IN:FLY [SL:FROM Oslo ] [SL:TO Graz ] ]"),
]


def trained(rows, steps):
    nlp = small_pipeline("sem", beam_width=20, threshold=0.0)
    return fit(nlp, [question(nlp, *row) for row in rows], steps)


def test_each_value_is_tagged_with_its_own_words():
    domain = network_of(trained(ROWS, 0)).domain
    pairs = [TrainingPair("en", *row) for row in ROWS[:2]]
    twice, long = Augmenter(domain, swap_rate=0).augment(pairs, Random(0)).instances
    start, goal = (domain.slots[slot] for slot in sorted(domain.slots))
    assert twice.tags == [((2, 3), start), ((4, 5), goal)] and long.tags == [((2, 4), goal)]


def test_no_word_is_copied_twice():
    nlp = trained(ROWS, 10)
    forms = [each["form"] for each in nlp(make_doc(nlp, "fly to Linz", "en"))._.logical_forms]
    assert max(form.count("Linz") for form in forms) == 1


def test_other_notations_have_no_tagger():
    assert network_of(trained([("fly to Graz", "fly('Graz')")], 0)).tagger is None


def test_a_parser_that_was_stored_without_one_grows_without_one(tmp_path):
    nlp = trained(ROWS, 0)
    shim = nlp.get_pipe("ml_semparser").shim
    state = shim.state()
    inventory = {key: value for key, value in state["inventory"].items() if key != "has_tags"}
    weights = {
        k: v for k, v in state["weights"].items() if not {"tagger", "shapes"} & {*k.split(".")}
    }
    shim.load_state({**state, "inventory": inventory, "weights": weights})
    nlp.to_disk(tmp_path / "model")
    examples = [question(nlp, "stop", "[IN:STOP ]")]
    nlp.get_pipe("ml_semparser").initialize(lambda: examples, init_from=str(tmp_path / "model"))
    assert network_of(nlp).tagger is None and "IN:STOP" in network_of(nlp).domain.grammar.labels
