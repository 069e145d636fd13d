import pytest

from spacy_mlparse.util.text import plain_forms


@pytest.mark.parametrize(
    "written, plain",
    [
        ("har-\nbour|har\u00ad\r\n bour|well-known|-", "harbour|harbour|well-known|-"),
        ("a\u200bb|\u200fc|\u200b", "ab|c|\u200b"),
        ("ру\u0301ки|cafe\u0301", "руки|cafe\u0301"),
        ("ذَهَبَ|فِي|قَارِبٍ", "ذهب|في|قارب"),
        ("הַיֶּלֶד|בָּא", "הילד|בא"),
    ],
)
def test_words_are_spelt_as_in_treebanks(written, plain):
    assert plain_forms(written.split("|")) == plain.split("|")


@pytest.mark.parametrize("text", ["פֿאַר|אָבער|ייִדיש|זײַן", "هُو|گهرِ|آهي", "شكراً|جداً"])
def test_marks_of_everyday_spelling_stay(text):
    assert plain_forms(text.split("|")) == text.split("|")
