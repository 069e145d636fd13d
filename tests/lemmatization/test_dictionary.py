import random

import numpy as np
import pytest
import spacy
from helpers import adamw, conllu
from spacy.tokens import Doc

from spacy_mlparse.data.treebanks import read_annotated
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.lemmatization.dictionary import (
    MOST_BISECTED,
    Dictionary,
    Table,
    pack_table,
    unpack_table,
    write_dictionary,
)
from spacy_mlparse.pipeline.docs import gold_word_examples
from spacy_mlparse.util.text import hash_texts


@pytest.mark.parametrize("size", [0, 1, 3000])
@pytest.mark.parametrize("at_once", [7, MOST_BISECTED + 1])
def test_a_packed_table_answers_as_a_dict_does(size, at_once):
    rng = random.Random(size)
    known = {key: rng.randint(1, 255) for key in sorted(rng.sample(range(2**31), size))}
    table = Table(*unpack_table(pack_table(np.array([*known]), np.array([*known.values()]))), 31)
    wanted = [0, 2**31 - 1, *rng.choices([*known, *rng.sample(range(2**31), 50)], k=at_once)]
    assert table(np.array(wanted, np.int32)).tolist() == [known.get(key, 0) for key in wanted]


def test_a_dictionary_has_its_words_and_hardly_any_others():
    rng = random.Random(0)
    words = list(dict.fromkeys("".join(rng.choices("abcdeéжı", k=8)) for _ in range(20_000)))
    codes = {word: rng.randint(1, 255) for word in words[:5000]}
    found = Dictionary(write_dictionary(codes))(hash_texts(words))
    assert found[:5000].all() and (found[:5000] == [*codes.values()]).mean() > 0.998
    assert (found[5000:] > 0).mean() < 0.003


def trained(write, lang, words, **options):
    nlp = spacy.blank("xx")
    pipe = nlp.add_pipe("ml_lemmatizer", config={"model": {"buckets": 2**16}})
    text = "".join(conllu(f"1 {word} NOUN _ _ 0 root") for word in words.split(", "))
    docs = read_annotated([Source(write(f"{lang}.conllu", text), lang)], nlp)
    examples, optimizer = gold_word_examples(docs), adamw()
    pipe.initialize(lambda: examples, **options)
    for _ in range(25):
        nlp.update(examples, sgd=optimizer)
    return lambda text: [
        token.lemma_
        for token in nlp(Doc(nlp.vocab, text.split(), pos=["NOUN"] * len(text.split())))
    ]


def test_a_users_lemmatizer_prefers_real_words_unless_told_to_use_no_dictionary(write):
    words = "cities city, parties party, armies army, movies movie, cookies cookie, zombies zombie"
    asked, right = "calories diaries rookies berries", ["calorie", "diary", "rookie", "berry"]
    assert trained(write, "en", words)(asked) == right
    assert trained(write, "en", words, dictionaries=False)(asked) != right


def test_a_users_lemmatizer_keeps_the_marks_of_their_treebank(write):
    words = "lentokoneen lento#kone, tietokoneen tieto#kone, talon talo"
    assert trained(write, "fi", words)("tietokoneen pesukoneen") == ["tieto#kone", "pesu#kone"]
