"""The classes of words and spaces, and the raw text that they are counted in."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_mlparse import MLParseError
from spacy_mlparse.segmentation import orthography
from spacy_mlparse.segmentation.characters import Kind, read_characters
from spacy_mlparse.segmentation.hyphenation import join_broken_words
from spacy_mlparse.segmentation.lines import Lines, read_raw_text
from spacy_mlparse.segmentation.orthography import classify_words, count_uses, look_up_words

CORPUS = ["The ship of Lt. Brook met the tide.", "We saw Lt. Brook on the ship."] * 20
TABLE = classify_words(count_uses(CORPUS))


def keys_of(text):
    return orthography.find_words(*read_characters(text)[1:])[2]


@given(st.lists(st.text("abAB. ", min_size=1), min_size=1))
def test_uses_are_counted_as_a_plain_loop_would(sentences):
    expected = {}
    for sentence in sentences:
        words = list(re.finditer(r"(\w+)(\.?)", sentence))
        for word in words:
            is_first, is_last = word is words[0], word is words[-1]
            facts = [1, is_first, is_last, word[1][0].isupper() and not is_first]
            key = int(keys_of(word[1])[0])
            expected[key] = np.add(expected.get(key, 0), [*facts, bool(word[2]) and not is_last])
    found = {key: counts for key, *counts in count_uses(sentences).tolist()}
    assert found == {key: counts.tolist() for key, counts in expected.items()}


def test_names_abbreviations_and_opening_words_have_classes_of_their_own():
    we, brook, lt, met, tide, unknown = look_up_words(TABLE, keys_of("We brook lt MET tide oar"))
    assert (brook >> 6, met >> 6) == (3, 0)
    assert (lt >> 2 & 3, met >> 2 & 3, tide >> 2 & 3) == (3, 0, 0)
    assert we >> 4 & 3 > met >> 4 & 3 and tide & 3 > met & 3
    assert unknown == -1


def test_a_table_that_grows_keeps_its_classes():
    merged = orthography.merge_classes(TABLE, classify_words(count_uses(["a brook or two"] * 9)))
    assert look_up_words(merged, keys_of("brook")) == look_up_words(TABLE, keys_of("brook"))
    assert look_up_words(merged, keys_of("two")) >= 0


def test_a_space_tells_a_stop_from_the_edge_and_how_far_each_is():
    _, letters, kinds = read_characters("Yes. " + "a" * 40 + " b")
    padded = np.pad(letters, 1), np.pad(kinds, 1, constant_values=Kind.OUTSIDE)
    assert orthography.stop_distances(*padded)[1].tolist() == [[0, 7], [6, 1]]


@pytest.mark.parametrize(
    "line, is_one",
    [
        ("We met Lt. Vane and J. Hale on 3. May.", True),
        ('"Why?" he said... and left.', True),
        ("It costs 3.50 now.", True),
        ("We saw the ship. The tide rose.", False),
        ("It sank in 1912. Few lived.", False),
        ("She is a Lt. The ship is hers.", False),
        ("Why? Nobody knows.", False),
        ("好。走吧。", False),
    ],
)
def test_a_line_with_two_sentences_is_not_learned_from(line, is_one):
    assert bool(Lines([line], TABLE).draw(1, random.Random(0))) == is_one


def test_headings_are_left_out_unless_the_language_has_no_stops():
    def drawn(lines):
        return set(Counter(s.text for s in Lines(lines, TABLE).draw(50, random.Random(0))))

    assert drawn(["Contents", "It rains."]) == {"It rains."}
    assert drawn(["ฝนตก", "ดี มาก"]) == {"ฝนตก", "ดี มาก"}


def test_raw_text_needs_a_language_of_the_training_data(write):
    path = write("lines.txt", "One  line.\r\n\r\nTwo.\n")
    assert read_raw_text(str(path), ["en"]) == {"en": ["One line.", "Two."]}
    assert list(read_raw_text(f"de={path}", ["en", "de"])) == ["de"]
    for spec in (str(path), f"fr={path}"):
        with pytest.raises(MLParseError, match=r"lines\.txt must be in a language"):
            read_raw_text(spec, ["en", "de"])


@pytest.mark.parametrize(
    "text, seen",
    [
        ("the har-\r\n  bour", "the harbour"),
        ("ship\u00ad\ntide", "shiptide"),
        ("ship-\ntide", "ship- tide"),
        ("anti-\nBrook 3-\nfold", "anti- brook 0- fold"),
        ("har-\n\nbour", "har- bour"),
    ],
)
def test_a_hyphen_at_a_lines_end_is_hidden_unless_it_is_the_words_own(text, seen):
    found = join_broken_words(
        text, read_characters(text), lambda _, keys: look_up_words(TABLE, keys) >= 0
    )
    assert "".join(map(chr, found.letters)) == seen
