import hashlib
import textwrap
import tracemalloc

import numpy as np
import pytest
import spacy
from helpers import annotation
from spacy.tokens import DocBin

from spacy_mlparse.language import guessing, table
from spacy_mlparse.language.detection import BUCKETS, LanguageDetector, count_ngrams, hash_ngrams
from spacy_mlparse.language.guessing import LanguageGuesser
from spacy_mlparse.storage import bundled

GERMAN = "Er geht zum Arzt, weil die Kinder seit gestern krank sind."
ENGLISH = "The children didn't find the maps that we had left there."
ADDED = {
    "bg": "Утре ще отидем на пазара, за да купим плодове.",
    "ca": "Demà anirem al mercat amb els nens per comprar fruita.",
    "et": "Homme läheme turule, et osta värskeid puuvilju.",
    "eu": "Gaur goizean euria egin du mendian.",
    "hu": "Szeretnék egy pohár hideg vizet kérni.",
    "ur": "ہم کل بازار جائیں گے اور تازہ پھل خریدیں گے۔",
}


def guesser_of(languages):
    uncounted = LanguageDetector(np.zeros((len(languages), BUCKETS)))
    return LanguageGuesser(languages, uncounted, table.shipped_table(), is_final=False)


@pytest.fixture(scope="module")
def guesser():
    inventory = bundled.read_state("ml_depparser")["inventory"]
    detector = LanguageDetector(inventory["ngram_counts"])
    return LanguageGuesser(inventory["languages"], detector, table.shipped_table(), is_final=False)


def passages(guesser, text):
    return [(start, guess.detected) for start, guess in guesser(text)]


def test_the_table_is_the_one_that_stored_pipelines_read():
    assert hashlib.sha256(table.FILE.read_bytes()).hexdigest()[:16] == "6ec6c5c7b311874f"


def test_ngrams_have_the_buckets_that_stored_counts_were_made_with():
    def bucket(ngram):
        value = 1
        for character in ngram:
            value = (value ^ ord(character)) * 2654435761 % 2**32
            value ^= value >> 15
        return value % BUCKETS

    text = " é 字𝔞 "
    ngrams = [text[i : i + n] for n in range(1, 5) for i in range(len(text) + 1 - n)]
    assert hash_ngrams("E\u0301\n 字𝔞").tolist() == list(map(bucket, ngrams))


@pytest.mark.parametrize("lang", ADDED)
def test_a_language_of_the_table_is_und_until_a_model_has_it(lang):
    neighbours = ["ru", "mk", "es", "fr", "fi", "ar", "fa", "en"]
    assert passages(guesser_of(neighbours), ADDED[lang]) == [(0, "und")]
    assert passages(guesser_of([*neighbours, *ADDED]), ADDED[lang]) == [(0, lang)]


@pytest.mark.parametrize(
    "text",
    [
        "Hodiaŭ matene mi iris al la vendejo por aĉeti freŝan panon.",  # Esperanto
        "Waxaan maanta tagay suuqa si aan u soo iibsado cunto iyo caano.",  # Somali
        "Kei te haere ahau ki te toa ki te hoko kai mā aku tamariki.",  # Maori
        "Paqarinmi llaqtaman risaq wawaykunapaq mikhunata rantimunaypaq.",  # Quechua
        "Ӕз абон райсомӕй ацыдтӕн дуканимӕ ӕмӕ балхӕдтон дзул.",  # Ossetian
    ],
)
def test_a_language_that_no_table_has_is_doubted(guesser, text):
    ((_, guess),) = guesser(text)
    assert guess.detected == "und" or guess.prob < 0.5


def test_a_language_that_only_a_model_has_is_not_doubted():
    text = "Waxaan maanta tagay suuqa si aan u soo iibsado cunto iyo caano."
    detector = LanguageDetector(np.stack([count_ngrams([ENGLISH]), count_ngrams([text] * 3)]))
    ((_, guess),) = LanguageGuesser(["en", "so"], detector, table.shipped_table(), False)(text)
    assert guess.detected == "so" and guess.prob > 0.9


@pytest.mark.parametrize(
    "lang, texts",
    [
        ("de", "Das ist gut.|Wo wohnst du?|Ich bin da.|Mir ist kalt.|Der Hund bellt.|Es regnet."),
        ("es", "No lo sé.|Tengo hambre.|La casa es grande.|Vamos a la playa."),
        ("it", "Ho fame.|La casa è grande.|Non lo so.|Dove abiti?"),
        ("ru", "Я не знаю.|Где ты живёшь?|Он дома.|Это хорошо."),
        ("en", "I no longer care.|We go now.|Make it so."),
        ("zh", "我不知道。|你住在哪里？|天气很好。"),
    ],
)
def test_a_short_sentence_is_not_given_to_a_small_neighbour(guesser, lang, texts):
    found = {text: guesser(text)[0][1].detected for text in texts.split("|")}
    # Two words may be too few to tell large languages apart: "Ho fame" has only English words.
    assert (
        set(found.values()) <= {lang, "en"} and list(found.values()).count(lang) >= len(found) - 1
    )


@pytest.mark.parametrize(
    "first, second",
    [
        (f"{GERMAN}\n", ENGLISH),
        (f"{GERMAN}\r\n", ENGLISH),
        (f"{GERMAN[:-1]}\n", ENGLISH[:-1]),
        (f"{GERMAN[:-1].lower()}\n", ENGLISH[:-1].lower()),
        (f"„{GERMAN}“ ", ENGLISH),
        (f"{GERMAN} " * 30, ENGLISH),
        (textwrap.fill(f"{GERMAN} " * 9, 37) + " ", textwrap.fill(f"{ENGLISH} " * 2, 37)),
    ],
)
def test_a_change_of_language_is_found_where_it_is(guesser, first, second):
    assert passages(guesser, first + second) == [(0, "de"), (len(first), "en")]


@pytest.mark.parametrize(
    "lang, text",
    [
        (
            "en",
            "She has worked for the Bundesministerium für Wirtschaft und Klimaschutz since May.",
        ),
        ("en", "We had a long talk about it with Prof. Giuseppe della Valle di Montebello."),
        ("ru", "Он много лет работал в компании International Business Machines of America."),
        ("fr", "Hier soir, nous avons revu The Lord of the Rings avec les enfants."),
        (
            "en",
            "She studied for two years at 北京外国语大学 before she moved back to her home town.",
        ),
        ("ja", "昨日は友達と一緒に Visual Studio Code の使い方を勉強しました。"),
    ],
)
def test_a_sentence_with_a_foreign_name_stays_whole_however_it_is_wrapped(guesser, lang, text):
    for width in range(20, 90, 3):
        assert passages(guesser, textwrap.fill(text, width)) == [(0, lang)], width


@pytest.mark.parametrize(
    "text", ["", " \n", "1.\n\n2.", "\ud800 a.\nB\ud800", "İ" * 999, "ᎣᏏᏲ. " * 999]
)
def test_any_text_gets_probabilities(guesser, text):
    for among in ([], ["de", "fr"]):
        guesses = [guess for _, guess in guesser(text, among)]
        assert guesses and all(0 <= guess.prob <= 1 for guess in guesses)
        assert not among or {guess.detected for guess in guesses} <= set(among)


@pytest.mark.parametrize(
    "text, lang",
    [
        ("Il dort bien.", "fr"),
        ("Terrible service, never again", "en"),
        ("I met Владимир Иванович today", "en"),
        ("Я купил iPhone 15 Pro Max", "ru"),
        ("Деца се играју у дворишту после школе.", "sr"),
        ("Watoto wanacheza mpira uwanjani baada ya shule.", "und"),
        ("ᎣᏏᏲ ᏙᎯᏧ ᏣᎳᎩ", "und"),
    ],
)
def test_a_language_is_found_or_said_to_be_unknown(bundle, text, lang):
    doc = bundle(text)
    assert doc._.ml_detected_lang == next(doc.sents)._.ml_detected_lang == lang
    assert doc.has_annotation("DEP", require_complete=True) and doc.has_annotation("LEMMA")


def test_a_weak_guess_looks_weak(bundle):
    *weak, strong = (doc._.ml_lang_prob for doc in bundle.pipe(["Ala", "123", ":)", GERMAN]))
    assert max(weak) < 0.5 and strong > 0.99
    assert bundle("Terrible service")._.ml_lang_prob < 0.7  # Both words are English and French.


@pytest.mark.parametrize("gap", ["\n\n", "\n", " "])
def test_each_passage_is_read_in_its_own_language(bundle, gap):
    doc = bundle("Start\n\n" + gap.join([GERMAN, ENGLISH, GERMAN]))
    (copy,) = DocBin(docs=[doc], store_user_data=True).get_docs(bundle.vocab)
    assert [sentence._.ml_detected_lang for sentence in copy.sents][1:] == ["de", "en", "de"]
    assert doc._.ml_detected_lang == "de"
    for sentence, text in zip(list(doc.sents)[1:], (GERMAN, ENGLISH, GERMAN), strict=True):
        found = [(t.text, t.lemma_, t.dep_, str(t.morph)) for t in sentence if not t.is_space]
        assert found == [(t.text, t.lemma_, t.dep_, str(t.morph)) for t in bundle(text)]


def test_a_heading_takes_the_language_around_it(bundle):
    assert bundle("Information")._.ml_detected_lang != "de"
    assert next(bundle(f"Information\n\n{GERMAN}").sents)._.ml_detected_lang == "de"


def test_a_model_from_before_the_table_reads_as_it_did():
    nlp = spacy.blank("xx")
    inventory = nlp.add_pipe("ml_depparser").shim.inventory
    inventory["uses_language_table"], detector = False, LanguageDetector(inventory["ngram_counts"])
    for text in ("Il dort bien.", f"{GERMAN}\n\n{ENGLISH}"):
        given = nlp.make_doc(text)
        given._.ml_lang = inventory["languages"][detector.detect([text])[0]]
        found = nlp(text)
        assert {sentence._.ml_detected_lang for sentence in found.sents} == {given._.ml_lang}
        assert annotation(found) == annotation(nlp(given))


def test_a_long_text_is_read_in_blocks_that_bound_the_memory(guesser, monkeypatch):
    text, results = f"{GERMAN} {GERMAN}\n{ENGLISH}\n\n" * 300, []
    for size in (1000, 30):
        monkeypatch.setattr(guessing, "PIECES_AT_ONCE", size)
        tracemalloc.start()
        results.append((passages(guesser, text), tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (whole, most), (blocked, least) = results
    assert blocked == whole and [lang for _, lang in whole] == ["de", "en"] * 300
    assert least < most / 5
