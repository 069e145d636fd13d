"""The rules around the network, which hold whatever it says."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_mlparse.pipeline.paragraphs import DocLanguages
from spacy_mlparse.segmentation.characters import read_characters
from spacy_mlparse.segmentation.contractions import Expander
from spacy_mlparse.segmentation.decode import find_tokens
from spacy_mlparse.segmentation.lexicon import as_table, count_words, match_words, merge_tables
from spacy_mlparse.segmentation.targets import Start

ADDRESSES = [
    "https://example.org/a_(b)?c=1&d=e#f",
    "www.example.co.uk/path/",
    "https://ru.wikipedia.org/wiki/Кот",
    "example.com",
    "shop.example.com.au",
    "my-bakery.nl/menu",
    "lemonde.fr",
    "C++",
    "jean-luc.o'neil+x@mail.exämple.fr",
]


def segment(text, start, lang="xx"):
    """With a network that says the same of every character."""
    characters = read_characters(text)
    probs = np.tile(np.eye(Start.COUNT + 1)[start], (len(characters.letters), 1))
    return find_tokens(text, characters, probs, DocLanguages.given(lang), {})


def sentences(text, starts="", lang="xx", **settings):
    """With a network that cuts at spaces and punctuation, and starts sentences at `starts`."""
    characters = read_characters(text)
    labels = np.zeros(len(text), int)
    labels[[found.start() for found in re.finditer(r"\w+|\S", text)]] = Start.TOKEN
    labels[[text.index(word) for word in starts.split()]] = Start.SENTENCE
    probs = np.eye(Start.COUNT + 1)[labels[characters.offsets]]
    found = find_tokens(text, characters, probs, DocLanguages.given(lang), {}, **settings)
    pieces = [form + " " * space for form, space in zip(found.texts, found.spaces, strict=True)]
    return ["".join(pieces[a:b]).strip() for a, b in pairwise([*found.sentence_starts, None])]


@given(st.text() | st.text("a.@ \n\t\u0301\u200d\u00a0"), st.integers(0, 2**32 - 1))
def test_any_answers_give_tokens_that_spell_the_text(text, seed):
    text = text if text.strip() else text + "a"
    characters, random = read_characters(text), np.random.default_rng(seed)
    size = len(characters.letters)
    probs = np.column_stack([random.dirichlet([0.3] * Start.COUNT, size), random.random(size)])
    found = find_tokens(
        text, characters, probs, DocLanguages.given("xx"), {"xx": Expander({"a": ["b", "c"]})}
    )
    assert "".join(t + " " * s for t, s in zip(found.texts, found.spaces, strict=True)) == text
    assert all(t.isspace() or (t and t == t.strip() and "\n" not in t) for t in found.texts)
    assert not set(found.continuations) & {*found.sentence_starts, *found.contractions}


@pytest.mark.parametrize("start", range(Start.COUNT))
@pytest.mark.parametrize(
    "around", ["See {}.", "({})", "«{}», or", "`{}`", "请看{}。", "ดู{}นะ", "{}"]
)
@pytest.mark.parametrize("address", ADDRESSES)
def test_addresses_stay_whole(address, around, start):
    assert address in segment(around.format(address), start).texts


@pytest.mark.parametrize("gap", ["\n\n", " \n \n ", "\r\n\r\n"])
def test_a_blank_line_ends_a_sentence(gap):
    found = segment(f"one\ntwo{gap}three", Start.NOTHING)
    assert [found.texts[number] for number in found.sentence_starts] == ["one", "three"]


@pytest.mark.parametrize(
    "lang, text, is_whole",
    [
        ("en", "home.it", False),
        ("it", "esempio.it", True),
        ("en", "my-home.it", True),
        ("en", "home.it/now", True),
        ("en", "late.We", False),
        ("de", "120.km", False),
    ],
)
def test_a_missing_space_makes_no_domain(lang, text, is_whole):
    assert (segment(text, Start.TOKEN, lang=lang).texts == [text]) == is_whole


@pytest.mark.parametrize(
    "tokens", ["sea|🌊🌊|side", "35|€", "US$|5", "12|kg", "2.5|мм", "5G", "A4mm"]
)
def test_signs_and_units_are_cut_from_words(tokens):
    found = segment(tokens.replace("|", ""), Start.NOTHING)
    assert (found.texts, found.continuations) == (tokens.split("|"), [])


def test_a_soft_hyphen_never_cuts_a_word():
    assert segment("a\u00adb \u00ad", Start.TOKEN).texts == ["a\u00ad", "b", "\u00ad"]


@pytest.mark.parametrize(
    "lang, text, start, count",
    [
        ("ru", "Мы живём на ул. Лесной", "Лесной", 1),
        ("ru", "Дом стоит в пос. Мирный", "Мирный", 1),
        ("de", "Siehe dazu (vgl. Abschnitt 3)", "Abschnitt", 1),
        ("en", "We met Prof. Adams", "Adams", 1),
        ("de", "Das steht in Abs. 4", "4", 1),
        ("ru", "Это было в 1990 г. Иван уехал", "Иван", 2),
        ("en", "She moved to Calif. The rest stayed", "The", 2),
        ("en", "It was cold. Adams left", "Adams", 2),
    ],
)
def test_an_abbreviation_introduces_a_name_but_may_end_a_sentence(lang, text, start, count):
    assert len(sentences(text, start, lang=lang)) == count


@pytest.mark.parametrize(
    "parts",
    [
        ["Buy:", "- tea", "- hot\nmilk"],
        ["• one", "• two"],
        ["9. Wash it", "10. Boil it"],
        ["Either", "(a) this", "(b) that"],
        ["It ended\n- or so we hear - in\n12. place"],
    ],
    ids=lambda parts: parts[0],
)
def test_each_item_of_a_list_is_a_sentence(parts):
    assert sentences("\n".join(parts), "Wash" * ("Wash" in parts[0])) == parts


def test_a_line_break_can_be_made_to_end_a_sentence():
    assert sentences("Title\r\nFirst line\n", split_lines=True) == ["Title", "First line"]


@pytest.mark.parametrize("parts", ["好冷！|走吧。|2点见", "真的？！|是", "他说「好。走吧」了"])  # noqa: RUF001
def test_full_width_marks_end_sentences_outside_quotes(parts):
    assert sentences(parts.replace("|", "")) == parts.split("|")


def test_a_word_may_hold_a_space_but_no_other_gap():
    found = segment("Hà Nội\t10\u00a0000  a\nb", Start.NOTHING)
    assert found.texts == ["Hà Nội", "\t", "10\u00a0000", " ", "a", "\n", "b"]


@pytest.mark.parametrize("whole", ["e\u0301", "\u1112\u1161\u11ab", "ดี", "👩🏽\u200d💻", "❤\ufe0f"])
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
        ("Enséñalo", ["Enseña", "lo"]),
        ("imwald", ["in", "dem", "wald"]),
        ("papel", None),
    ],
)
def test_contractions_keep_their_case_and_extend_by_analogy(form, words):
    known = {"del": "de el", "dándole": "dando le", "llévalo": "lleva lo", "imhaus": "in dem haus"}
    assert Expander({token: found.split() for token, found in known.items()})(form) == words


def test_an_ethiopic_letter_may_be_parted_between_its_consonant_and_vowel():
    assert Expander({"መጽሐፉ": ["መጽሐፍ", "ኡ"]})("ወንበሩ") == ["ወንበር", "ኡ"]


@given(st.lists(st.text("我们书", min_size=2, max_size=4)), st.text("我们书", min_size=1))
def test_known_words_are_matched_as_a_plain_search_would(words, text):
    table = as_table(count_words(words)).T
    expected = [
        [
            max((len(word) for word in words if text[: place + 1].endswith(word)), default=0),
            max((len(word) for word in words if text[place:].startswith(word)), default=0),
        ]
        for place in range(len(text))
    ]
    assert match_words(table, read_characters(text), None).tolist() == expected


def test_in_training_a_word_is_known_only_from_other_tokens():
    table = as_table(count_words(["我们", "图书", "图书"])).T
    found = match_words(table, read_characters("我们图书"), np.array([[0, 2, 0, 2]]))
    assert found.tolist() == [[0, 0], [0, 0], [0, 2], [2, 0]]


def test_words_with_case_are_matched_only_where_asked():
    table, characters = as_table(count_words(["Hà Nội"], True)).T, read_characters("Hà Nội 书")
    assert match_words(table, characters, None, True)[[0, 5]].tolist() == [[0, 6], [6, 0]]
    assert not match_words(table, characters, None).any()


def test_merged_tables_have_the_highest_count_of_each_word():
    merged = merge_tables(map(as_table, [{5: 1, -3: 2}, {5: 2, 7: 1}, {-3: 1}]))
    assert merged.tolist() == as_table({-3: 2, 5: 2, 7: 1}).tolist()
    assert merge_tables([merged[:, :1], as_table({7: 2})])[:-1, 1].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "text, start, count",
    [("It was… odd", "odd", 1), ("It was... Odd", "Odd", 2), ("it was... odd", "odd", 2)],
)
def test_an_ellipsis_before_a_small_letter_is_a_pause(text, start, count):
    assert len(sentences(text, start)) == count


def test_text_with_no_likely_start_is_cut_as_often_as_expected():
    text = "a " * 40
    characters = read_characters(text)
    chances = np.tile([0.015] * 9 + [0.4], 4)

    def starts(chances):
        probs = np.zeros((len(characters.kinds), Start.COUNT + 1))
        probs[1::2, Start.NOTHING] = 1
        probs[::2, Start.SENTENCE], probs[::2, Start.TOKEN] = chances, 1 - chances
        return find_tokens(text, characters, probs, DocLanguages.given("xx"), {}).sentence_starts

    assert starts(chances)[:3] == [0, 9, 19]
    assert starts(chances / 4) == [0]


@pytest.mark.parametrize(
    "parts", [["It shut at 9 p.m.", "The rest left"], ["By 9 p.m. Adams left"]]
)
def test_a_stop_word_with_a_capital_starts_a_sentence_after_a_unit(parts):
    assert sentences(" ".join(parts), lang="en") == parts


def test_a_markdown_heading_is_one_sentence():
    parts = ["Some text", "### 4. Care. And more", "oil it\n#yearly now"]
    assert sentences("\n".join(parts), "Care And") == parts


def test_a_zero_width_character_is_cut_off_unless_it_is_within_a_word():
    found = segment("\u200fa\u200bb\u200e", Start.NOTHING)
    assert found.texts == ["\u200f", "a\u200bb", "\u200e"]


@pytest.mark.parametrize("marked, plain", [("שָׁלוֹם", "שלום"), ("كَتَبَ", "كتب"), ("a\u200bb", "ab")])
def test_the_network_sees_no_vowel_marks(marked, plain):
    assert read_characters(marked).letters.tolist() == read_characters(plain).letters.tolist()
