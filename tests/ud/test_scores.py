import copy
import random
import unicodedata
from itertools import islice

import pytest
from helpers import TREEBANK, real_data, to_conllu
from spacy.training import Example
from spacy.vocab import Vocab
from udtools import udeval

from spacy_mlparse.dependency.scorer import score_examples
from spacy_mlparse.pipeline.docs import make_doc
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.scores import METRICS, Tally
from spacy_mlparse.ud.sentence import Sentence, SurfaceToken, Word


def corrupt_words(sentences, rng):
    """Mistakes in every column, on the gold words."""
    sentences = copy.deepcopy(sentences)
    pool = [word for sentence in sentences for word in sentence.words if word.head]
    for sentence in sentences:
        words = sentence.words
        for word in words:
            for column in ("lemma", "upos", "xpos", "feats", "deprel"):
                if word.head and rng.random() < 0.1:
                    setattr(word, column, getattr(rng.choice(pool), column))
            if word.head and rng.random() < 0.2:
                word.head = words[word.head - 1].head or word.head
    return sentences


def corrupt_tokens(sentences, rng):
    """Wrong tokens, multiword tokens and sentences, under flat trees."""
    found = []
    for sentence in copy.deepcopy(sentences):
        if not found or rng.random() < 0.8:
            found.append(Sentence())
        for token in sentence.tokens:
            form, chance, tokens = token.surface.form, rng.random(), found[-1].tokens
            if chance < 0.05 and tokens:
                glued = Word(tokens.pop().surface.form + form)
                tokens.append(SurfaceToken(glued, [glued]))
            elif chance < 0.1 and len(form) > 1 and " " not in form:
                tokens += [SurfaceToken(word, [word]) for word in (Word(form[:1]), Word(form[1:]))]
            elif chance < 0.15 or (token.is_multiword and chance < 0.4):
                tokens.append(SurfaceToken(Word(form), [Word(token.words[0].form), Word("x")]))
            else:
                tokens.append(token)
    for sentence in found:
        root = next((n for n, word in enumerate(sentence.words, 1) if word.head == 0), 1)
        for number, word in enumerate(sentence.words, 1):
            label = word.deprel if word.head else "dep"
            word.head, word.deprel = (0, "root") if number == root else (root, label)
            word.deps = None
    return found


def check_against_official(gold, corrupt, write):
    vocab = Vocab()
    for sentence in gold:
        sentence.empty_nodes = []
        for word in sentence.words:
            word.deps = None
    docs = [make_doc(vocab, s, "en") for s in (gold, corrupt(gold, random.Random(0)))]
    files = [write(f"{n}.conllu", to_conllu([doc])) for n, doc in enumerate(docs)]
    official = udeval.evaluate(*(udeval.load_conllu_file(str(file)) for file in files))
    expected = {name.lower(): score.f1 for name, score in official.items()}
    ours = score_examples([Example(docs[1], docs[0])])["conll_per_lang"]["en"]
    assert 0 < ours["las"] < 1
    assert ours == pytest.approx({metric: expected[metric] for metric in METRICS}, abs=1e-12)


@pytest.mark.parametrize("corrupt", [corrupt_words, corrupt_tokens])
@pytest.mark.parametrize("lang", ["en", "es"])
def test_scores_equal_the_official_ones(lang, corrupt, write):
    gold = list(read_conllu(TREEBANK / f"train/{lang}_sample-ud-train.conllu"))
    check_against_official(gold, corrupt, write)


@pytest.mark.parametrize("corrupt", [corrupt_words, corrupt_tokens])
@pytest.mark.parametrize("name", ["French-Sequoia", "English-EWT", "Vietnamese-VTB", "Greek-GDT"])
def test_scores_equal_the_official_ones_on_real_treebanks(name, corrupt, write):
    path = sorted(real_data().glob(f"ud/r2*/UD_{name}/*-dev.*"))[0]
    check_against_official(list(islice(read_conllu(path), 200)), corrupt, write)


@pytest.mark.parametrize("corrupt", [corrupt_words, corrupt_tokens])
@pytest.mark.parametrize("lang", ["es", "pl"])
def test_decomposed_accents_change_no_score(lang, corrupt):
    gold = list(read_conllu(TREEBANK / f"test/{lang}_sample-ud-test.conllu"))
    system = corrupt(gold, random.Random(0))

    def decomposed(sentences):
        sentences = copy.deepcopy(sentences)
        for word in (w for s in sentences for t in s.tokens for w in (t.surface, *t.words)):
            word.form = unicodedata.normalize("NFD", word.form)
            word.lemma = word.lemma and unicodedata.normalize("NFD", word.lemma)
        return sentences

    tallies = Tally(), Tally(), Tally()
    tallies[0].add(gold, system)
    tallies[1].add(decomposed(gold), system)
    tallies[2].add(gold, decomposed(system))
    assert tallies[0].scores() == tallies[1].scores() == tallies[2].scores()
    assert decomposed(gold) != gold == [sentence.composed() for sentence in decomposed(gold)]


def test_the_main_language_alone_decides_the_overall_score():
    vocab = Vocab()
    gold = list(read_conllu(TREEBANK / "test/en_sample-ud-test.conllu"))
    wrong = corrupt_words(gold, random.Random(0))
    examples = [
        Example(make_doc(vocab, system), make_doc(vocab, gold, lang))
        for lang, system in (("en", gold), ("de", wrong))
    ]
    worse = score_examples(examples, main_lang="de")["conll_las"]
    assert worse < score_examples(examples, main_lang="en")["conll_las"] == 1
    assert score_examples(examples)["conll_las"] == pytest.approx((1 + worse) / 2)
