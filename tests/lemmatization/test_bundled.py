"""The bundled weights, given the right tags."""

import pytest
import spacy
from spacy.tokens import Doc

from spacy_mlparse.lemmatization.edits import Edits
from spacy_mlparse.lemmatization.features import Featurizer
from spacy_mlparse.lemmatization.model import Design
from spacy_mlparse.storage import bundled
from spacy_mlparse.storage.model_file import read_state

KIND = "ml_lemmatizer"


@pytest.fixture(scope="module")
def lemmatize():
    """With all its languages, also any that the parser lacks."""
    nlp = spacy.blank("xx")
    nlp.add_pipe(KIND).load_state(read_state(bundled.weights_path(KIND), KIND))

    def run(words):
        docs = [Doc(nlp.vocab, [form], pos=[upos]) for _, form, upos in words]
        for doc, (lang, _, _) in zip(docs, words, strict=True):
            doc._.ml_lang = lang
        return [doc[0].lemma_ for doc in nlp.pipe(docs)]

    return run


CASES = {
    "no marks": "de trifft VERB treffen, fi sanomalehdet NOUN sanomalehti, nb . PUNCT ., "
    "nl aanvalsplannen NOUN aanvalsplan, nl meegenomen VERB meenemen",
    "today's spelling": "de Flüsse NOUN Fluss, de daß SCONJ dass, de Füße NOUN Fuß, "
    "de Zuschuss NOUN Zuschuss, de Verschluss NOUN Verschluss, de schoss VERB schießen",
    "names": "es Sevilla PROPN Sevilla, sk Bratislave PROPN Bratislava, id Bali PROPN Bali",
    "acronyms": "en TSMC PROPN TSMC, fr OPCW PROPN OPCW, fi UNHCR PROPN UNHCR",
    "headings": "en LONDON PROPN London, de HÄUSER NOUN Haus, en Teachers NOUN teacher",
    "dotless i": "tr Irmaklar NOUN ırmak, tr İnsanlar NOUN insan, tr İZMİR PROPN İzmir, "
    "az İŞIQ NOUN işıq",
    "new languages": "ca cases NOUN casa, bg градовете NOUN град, et majades NOUN maja, "
    "eu etxean NOUN etxe, hu házakban NOUN ház, ur کتابوں NOUN کتاب",
}


@pytest.mark.parametrize("kind", CASES)
def test_lemmas_are_real_words(lemmatize, kind):
    cases = [case.split() for case in CASES[kind].split(", ")]
    assert lemmatize([case[:3] for case in cases]) == [case[3] for case in cases]


def test_features_do_not_depend_on_the_rest_of_the_batch():
    inventory = read_state(bundled.weights_path(KIND), KIND)["inventory"]
    featurizer = Featurizer(inventory, Design(buckets=2**21, dropout=0))
    words = [case.split() for cases in CASES.values() for case in cases.split(", ")]
    queries = [
        (lang, start + form, upos, "") for lang, form, upos, _ in words for start in ("", "qx")
    ]

    def ids(asked):
        return featurizer.choices(0, asked, list(map(featurizer.candidates, asked))).ids.tolist()

    assert ids(queries) == [row for query in queries for row in ids([query])]


@pytest.mark.parametrize(
    "lang, form, lemmas",
    [("tr", "IRİ", ["Iri", "ıri", "IRİ"]), ("en", "IRI", ["Iri", "iri", "IRI"])],
)
def test_the_capitals_of_i_follow_the_language(lang, form, lemmas):
    assert [found[0] for found in Edits(lang=lang).candidates(form, "X")] == lemmas
