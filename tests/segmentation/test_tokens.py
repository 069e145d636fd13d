"""The rules around the network, which hold whatever it says."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_mlparse.segmentation.characters import read_characters
from spacy_mlparse.segmentation.contractions import expand
from spacy_mlparse.segmentation.decode import find_tokens
from spacy_mlparse.segmentation.lexicon import as_table, count_words, match_words
from spacy_mlparse.segmentation.targets import Start

ADDRESSES = [
    "https://example.org/a_(b)?c=1&d=e#f",
    "www.example.co.uk/path/",
    "https://ru.wikipedia.org/wiki/Кот",
    "example.com",
    "jean-luc.o'neil+x@mail.exämple.fr",
]


def segment(text, start):
    """With a network that says the same of every character."""
    characters = read_characters(text)
    probs = np.tile(np.eye(len(Start) + 1)[start], (len(characters.letters), 1))
    return find_tokens(text, characters, probs, {})


@given(st.text() | st.text("a.@ \n\t\u0301\u200d\u00a0"), st.integers(0, 2**32 - 1))
def test_any_answers_give_tokens_that_spell_the_text(text, seed):
    text = text if text.strip() else text + "a"
    characters, random = read_characters(text), np.random.default_rng(seed)
    size = len(characters.letters)
    probs = np.column_stack([random.dirichlet([0.3] * len(Start), size), random.random(size)])
    found = find_tokens(text, characters, probs, {"a": ["b", "c"]})
    assert "".join(t + " " * s for t, s in zip(found.texts, found.spaces, strict=True)) == text
    assert all(t.isspace() or (t and t == t.strip() and "\n" not in t) for t in found.texts)
    assert not set(found.continuations) & {*found.sentence_starts, *found.contractions}


@pytest.mark.parametrize("start", Start)
@pytest.mark.parametrize("around", ["See {}.", "({})", "«{}», or", "请看{}。", "ดู{}นะ", "{}"])
@pytest.mark.parametrize("address", ADDRESSES)
def test_addresses_stay_whole(address, around, start):
    assert address in segment(around.format(address), start).texts


@pytest.mark.parametrize("gap", ["\n\n", " \n \n ", "\r\n\r\n"])
def test_a_blank_line_ends_a_sentence(gap):
    found = segment(f"one\ntwo{gap}three", Start.NOTHING)
    assert [found.texts[number] for number in found.sentence_starts] == ["one", "three"]


def test_a_word_may_hold_a_space_but_no_other_gap():
    found = segment("Hà Nội\t10\u00a0000  a\nb", Start.NOTHING)
    assert found.texts == ["Hà Nội", "\t", "10\u00a0000", " ", "a", "\n", "b"]


@pytest.mark.parametrize("whole", ["e\u0301", "ดี", "👩🏽\u200d💻", "❤\ufe0f"])
def test_what_looks_like_one_character_is_never_split(whole):
    assert segment(f"a{whole}b", Start.TOKEN).texts == ["a", whole, "b"]


def test_wrapping_composition_and_curly_apostrophes_look_alike_to_the_network():
    variant = unicodedata.normalize("NFD", "\n L\u2019été \r\n\tйод ")
    plain, other = read_characters("L'été йод"), read_characters(variant)
    assert (plain.letters == other.letters).all() and (plain.kinds == other.kinds).all()


@pytest.mark.parametrize(
    "form, words",
    [
        ("del", ["de", "el"]),
        ("Del", ["De", "el"]),
        ("DEL", ["DE", "EL"]),
        ("mirándole", ["mirando", "le"]),
        ("papel", None),
    ],
)
def test_contractions_keep_their_case_and_extend_by_analogy(form, words):
    assert expand(form, {"del": ["de", "el"], "dándole": ["dando", "le"]}) == words


@given(st.lists(st.text("我们书", min_size=2, max_size=4)), st.text("我们书", min_size=1))
def test_known_words_are_matched_as_a_plain_search_would(words, text):
    table = as_table(count_words(words)).numpy().T
    expected = [
        [
            max((len(word) for word in words if text[: place + 1].endswith(word)), default=0),
            max((len(word) for word in words if text[place:].startswith(word)), default=0),
        ]
        for place in range(len(text))
    ]
    assert match_words(table, read_characters(text), None).tolist() == expected


def test_in_training_a_word_is_known_only_from_other_tokens():
    table = as_table(count_words(["我们", "图书", "图书"])).numpy().T
    found = match_words(table, read_characters("我们图书"), np.array([0, 2, 0, 2]))
    assert found.tolist() == [[0, 0], [0, 0], [0, 2], [2, 0]]
