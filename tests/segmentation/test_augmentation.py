import random
import re

import pytest
from helpers import conllu

from spacy_mlparse.segmentation.augmentation import Clitics, count_clitics
from spacy_mlparse.segmentation.noise import CHANGES, add_noise
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.sentence import NO_SPACE, Sentence

PAST = "_ VERB _ Tense=Past"


def test_clitics_go_only_to_words_that_are_like_their_hosts(write):
    text = conllu("1-3 Dałbym", f"1 Dał {PAST}", "2 by", "3 m") + conllu(
        f"1 pił {PAST}", f"2 piła {PAST}", "3 pył _ NOUN"
    )
    sentences = list(read_conllu(write("a.conllu", text)))
    clitics, rng = Clitics(count_clitics(sentences).items()), random.Random(0)
    varied = [clitics.vary(sentences[1], rng) for _ in range(30)]
    assert {(variant.text, len(variant.words)) for variant in varied} == {
        ("pił piła pył", 3),
        ("piłbym piła pył", 5),
    }


def noisy_sample():
    rows = ["1 Ann _ PROPN", "2-3 won't", "2 wo", "3 n't", "4 row _ VERB", "5 home", "6 ."]
    (sentence,) = read_conllu("a.conllu", enumerate(conllu(*rows).splitlines(), 1))
    sentence.tokens[-2].surface.misc = NO_SPACE
    return sentence


@pytest.mark.parametrize("change", CHANGES)
def test_noise_adds_tokens_and_keeps_the_words_in_order(change):
    sentence, rng = noisy_sample(), random.Random(0)
    for _ in range(50):
        forms = [word.form for word in Sentence(change(sentence.tokens, rng)).words]
        assert len(forms) > len(sentence.words)
        remaining = iter(forms)
        assert all(form in remaining for form in ["Ann", "wo", "n't", "row", "home"])
    assert sentence == noisy_sample()


def test_paragraphs_come_as_people_write_and_speak():
    rng = random.Random(0)
    paragraphs = [add_noise([noisy_sample()] * 4, rng) for _ in range(500)]
    texts = {sentence.text for paragraph in paragraphs for sentence in paragraph}
    assert texts >= {
        "ann won't row home",
        "ann won't row home.",
        "ANN WON'T ROW HOME.",
        "Ann won't row home",
        "« Ann won't row home. »",
    }
    assert any(re.fullmatch(r"Ann won't row home\.\[\d+\]", text) for text in texts)
