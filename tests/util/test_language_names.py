import pytest

from spacy_mlparse.util.language_names import language_name, text_direction


def test_a_code_gets_its_english_name_or_stays_as_it_is():
    names = {
        "pl": "Polish",
        "grc": "Ancient Greek",
        "kmr": "Northern Kurdish",
        "sme": "Northern Sami",
        "tl": "Tagalog",
        "qpm": "Pomak",
    }
    assert {code: language_name(code) for code in names} == names
    unnamed = ["xx", "und", "zz", "qqq", "medical", "l2", "", "<b>"]
    assert list(map(language_name, unnamed)) == unnamed


@pytest.mark.parametrize(
    "text, lang, direction",
    [
        ("Google Translate هو تطبيق", "ar", "rtl"),
        ("ירושלים is it", "en", "ltr"),
        ("12:30", "he", "rtl"),
        ("Ben geldim.", "ota", "ltr"),
        ("آذربایجان دیلی", "az", "rtl"),
        ("ἐν ἀρχῇ", "grc", "ltr"),
        ("BBC היא רשת שידור", "und", "rtl"),
        ("שלום means peace", None, "ltr"),
    ],
)
def test_direction_follows_the_language_and_not_the_first_letter(text, lang, direction):
    assert text_direction(text, lang) == direction
