from random import Random

from helpers import fit, network_of, question, small_pipeline

from spacy_mlparse.semantic.pointer.augmentation import Augmenter, Instance
from spacy_mlparse.semantic.pointer.nesting import with_nesting

OUTER = ("lakes by Graz now", "reply(both(by(town('Graz')), open))")
INNER = ("seat of Upper Styria", "reply(seat(region('Upper Styria')))")
NESTED = (
    "lakes by seat of Upper Styria now",
    "reply(both(by(seat(region('Upper Styria'))), open))",
)


def instances_and_grammar(rows):
    nlp = small_pipeline("sem")
    domain = network_of(fit(nlp, [question(nlp, *row) for row in rows], steps=0)).domain
    instances = []
    for text, form in rows:
        utterance = domain.read("en", text)
        steps, (place,) = Augmenter(domain, swap_rate=0).template(form)
        steps[place.step, 2] = place.copy_symbol
        spans = utterance.find(place.label, domain.formats[place.copy_symbol].kind)
        instances.append(Instance(utterance, steps, {place.step: spans}))
    return instances, domain.grammar


def test_a_nested_instance_is_that_of_the_nested_question_written_out():
    (outer, inner, wanted), grammar = instances_and_grammar([OUTER, INNER, NESTED])
    found, unchanged = with_nesting([outer, inner], grammar, 1.0, Random(0))
    assert found.utterance.keys == wanted.utterance.keys
    assert found.utterance.matches == wanted.utterance.matches
    assert found.steps.tolist() == wanted.steps.tolist()
    assert found.copies == wanted.copies == {5: [(4, 6)]}
    assert unchanged is inner  # No form shows `both` under `seat`.


def test_forms_with_no_common_wrapper_are_left_alone():
    other = ("map of Linz", "show(town('Linz'))")
    instances, grammar = instances_and_grammar([OUTER, INNER, NESTED, other])
    found = with_nesting(instances, grammar, 1.0, Random(0))
    assert all(new is old for new, old in zip(found, instances, strict=True))
