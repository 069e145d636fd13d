import pytest

from spacy_mlparse.lemmatization.notation import comparable_lemma, plain_lemma


@pytest.mark.parametrize(
    "lang, form, lemma, plain",
    [
        ("fi", "lohifileestä", "lohi#filee", "lohifilee"),
        ("fi", "1990-luvun", "1990#luku", "1990-luku"),
        ("fi", "#työpaikat", "#työ#paikka", "#työpaikka"),
        ("fi", "#", "#", "#"),
        ("nl", "Volkspartijen", "volk_partij", "volkspartij"),
        ("nl", "rozenhout", "roos_hout", "rozenhout"),
        ("nl", "uitgevoerd", "uit_voeren", "uitvoeren"),
        ("nl", "aangenomen", "aan_nemen", "aannemen"),
        ("nl", "trekt", "terug_trekken", "terugtrekken"),
        ("nl", "file_name", "file_name", "file_name"),
        ("et", "sisseloginud", "sisse_logi=nud", "sisseloginud"),
        ("de", "Pflanzen", "Pflanze|Pflanzen", "Pflanze"),
        ("de", "|", "|", "|"),
        ("nb", ".", "$.", "."),
        ("nb", "$", "$", "$"),
        ("sv", "bl.a.", "bland_annat", "bland annat"),
        ("ca", "4%", "4/100", "4%"),
        ("ca", "col·leccions", "col·lecció", "col·lecció"),
        ("gl", "doce", "12", "doce"),
        ("it", ",", "[PUNCT]", ","),
        ("ko", "수육이", "수육+이", "수육+이"),
    ],
)
def test_marks_go_and_a_plain_lemma_stays_as_it_is(lang, form, lemma, plain):
    assert plain_lemma(lemma, form, lang) == plain == plain_lemma(plain, form, lang)


@pytest.mark.parametrize(
    "lang, gold, predicted, is_same",
    [
        ("es", "perú", "Perú", True),
        ("tr", "izmir", "İzmir", True),
        ("tr", "ırak", "İrak", False),
        ("de", "Fluß", "Fluss", True),
        ("de", "Fluss", "fluss", False),
        ("pl", "Polska", "polska", False),
    ],
)
def test_capitals_and_spelling_count_unless_the_gold_lacks_them(lang, gold, predicted, is_same):
    first, second = (comparable_lemma(lemma, predicted, lang) for lemma in (gold, predicted))
    assert (first == second) == is_same
