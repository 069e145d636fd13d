import pytest
from helpers import fit, make_doc, question, small_pipeline

from spacy_mlparse import MLParseError

FORM = "with(dishes(soup), 'garlic')"


@pytest.mark.parametrize(
    "text",
    [
        "Which soups contain garlic?",
        "Welche Suppen enthalten Knoblauch?",
        "¿Qué sopas llevan ajo?",
        "Które zupy zawierają czosnek?",
    ],
)
def test_a_question_gets_its_form_in_any_language(sem, text):
    doc = sem(text)
    assert doc._.logical_form == FORM
    assert 0 < doc._.logical_form_prob <= 1
    assert doc._.logical_forms == [{"form": FORM, "prob": doc._.logical_form_prob}]
    tree = doc._.logical_tree
    assert (tree.label, [child.label for child in tree.children]) == (
        "with",
        ["dishes", "'garlic'"],
    )


def test_an_empty_text_has_no_form_and_changes_nothing_for_others(sem):
    texts = ["", "Which soups contain garlic?", " \n", "what " * 200, ""]
    docs = list(sem.pipe(texts))
    assert [docs[i]._.logical_form for i in (0, 1, 2, 4)] == [None, FORM, None, None]
    assert docs[0]._.logical_tree is None and docs[0]._.logical_forms == []
    assert docs[1]._.logical_form_prob == pytest.approx(sem(texts[1])._.logical_form_prob, abs=1e-4)


def test_ranking_takes_the_likeliest_of_each_languages_own_form(sem):
    english, german = "Which soups contain garlic?", "Was brauche ich für Pizza?"
    alone = [sem(make_doc(sem, english, "en")), sem(make_doc(sem, german, "de"))]
    alone.sort(key=lambda doc: -doc._.logical_form_prob)
    together = sem(make_doc(sem, english, "en", de=german))
    assert [c["form"] for c in together._.logical_forms] == [d._.logical_form for d in alone]


@pytest.mark.parametrize("preset", ["sem", "sem-paper"])
@pytest.mark.parametrize("combine", ["word", "sentence"])
def test_multi_source_learns_what_no_single_language_says(preset, combine):
    nlp = small_pipeline(preset, {"combine": combine, "dropout": 0.0, "init_range": 0.4})
    pairs = [(size, colour) for size in ("big", "small") for colour in ("rot", "blau")]
    fit(nlp, [question(nlp, s, f"f({s}, g({c}))", "en", de=c) for s, c in pairs], steps=120)
    for size, colour in pairs:
        for doc in (make_doc(nlp, size, "en", de=colour), make_doc(nlp, colour, "de", EN=size)):
            assert nlp(doc)._.logical_form == f"f({size}, g({colour}))"


def test_bad_translations_are_refused(sem):
    with pytest.raises(MLParseError, match="no language 'fr'"):
        sem(make_doc(sem, "Which soups?", "en", fr="Quelles soupes ?"))
    doc = sem.make_doc("Which soups?")
    doc._.ml_translations = ["Welche Suppen?"]
    with pytest.raises(MLParseError, match="Translations must look like"):
        sem(doc)
