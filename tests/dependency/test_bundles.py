import numpy as np
import pytest

from spacy_mlparse.dependency.bundles import MARGIN, Bundles, read_bundles, write_bundles
from spacy_mlparse.dependency.inventory import extend_inventory
from spacy_mlparse.dependency.tags import TagSet

TAGS = ["Case=", "Case=Acc", "Case=Nom", "Person=", "Person=1", "Person=3"]
TAGS += ["UPOS=ADJ", "UPOS=NOUN", "UPOS=VERB", "VerbForm=", "VerbForm=Fin", "VerbForm=Inf"]
KNOWN = [
    ("NOUN", "Case=Acc"),
    ("NOUN", "Case=Nom"),
    ("NOUN", ""),
    ("VERB", "Person=1|VerbForm=Fin"),
    ("VERB", "Person=3|VerbForm=Fin"),
    ("VERB", "VerbForm=Inf"),
]


def decoded(scores, langs, sizes):
    tags = TagSet(TAGS)
    bundles = Bundles({"tags": TAGS, "bundles": {"de": write_bundles(KNOWN)}}, tags.firsts)
    bundles.restrict(chosen := tags.choose(scores), scores, langs, np.array(sizes))
    return list(zip(*tags.names(chosen), strict=True))


def test_the_choice_is_that_of_a_search_through_every_bundle():
    scores = np.random.default_rng(0).normal(0, 3, (300, len(TAGS))).astype(np.float32)
    tags, free = TagSet(TAGS), decoded(scores, ["en"], [300])
    found = decoded(scores, ["de", "en", "de"], [100, 50, 150])
    expected = []
    for word, (row, best) in enumerate(zip(scores, free, strict=True)):
        totals = {b: row[tags.target(*b)].sum() for b in KNOWN if b[0] == best[0]}
        totals.setdefault(best, row[tags.target(*best)].sum() - MARGIN)
        expected.append(best if 100 <= word < 150 else max(totals, key=totals.get))
    assert found == expected
    assert 50 < sum(a != b for a, b in zip(found, free, strict=True)) < 200


def test_words_without_annotation_give_no_bundle():
    table = write_bundles([("NOUN", None), (None, "Case=Nom"), ("X", ""), ("NOUN", "Case=Nom")])
    assert read_bundles(table) == [["UPOS=NOUN", "Case=Nom"], ["UPOS=X"]]


@pytest.mark.parametrize("has_record", [True, False])
def test_a_few_new_sentences_do_not_narrow_a_language_that_was_learned_before(has_record):
    found = dict.fromkeys(["characters", "words", "tags", "multiword_languages"], ())
    found.update(languages=["de"], labels=["obj"], xpos={}, bundles={"de": write_bundles(KNOWN)})
    known = extend_inventory(None, found, 0)
    if not has_record:
        del known["bundles"]
    grown = extend_inventory(known, {**found, "bundles": {"de": write_bundles([("X", "")])}}, 0)
    assert grown["bundles"] == ({"de": write_bundles([*KNOWN, ("X", "")])} if has_record else {})
