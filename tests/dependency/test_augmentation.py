import copy
import random

from helpers import TREEBANK, is_tree

from spacy_mlparse.dependency.augmentation import Augmenter
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.sentence import Sentence, Sentences, SurfaceToken, TrainingSentence, Word

SENTENCES = [s.words for s in read_conllu(TREEBANK / "train/en_sample-ud-train.conllu")]


def augmenter_of(sentences):
    whole = [Sentence([SurfaceToken(word, [word]) for word in words]) for words in sentences]
    return Augmenter(Sentences([TrainingSentence("en", sentence) for sentence in whole]))


def text(words):
    return " ".join(word.form for word in words)


def arcs(words):
    """Each word's tags and label, with its head's word class and side."""
    return {
        (w.upos, w.feats, w.deprel, w.head and (words[w.head - 1].upos, w.head > number))
        for number, w in enumerate(words, 1)
    }


def test_varied_sentences_are_new_trees_made_of_known_arcs():
    originals, rng = copy.deepcopy(SENTENCES), random.Random(0)
    augmenter = augmenter_of(SENTENCES)
    varied = [augmenter.vary(words, rng, 0.7) for words in SENTENCES]
    assert originals == SENTENCES
    assert all(is_tree([0, *(word.head for word in words)]) for words in varied)
    assert set().union(*map(arcs, varied)) <= set().union(*map(arcs, SENTENCES))
    tagged = {(w.form, w.upos, w.feats) for words in SENTENCES for w in words}
    assert {(w.form, w.upos, w.feats) for words in varied for w in words} <= tagged
    assert len(set(map(text, varied)) - set(map(text, SENTENCES))) > len(SENTENCES) / 2


def test_a_phrase_of_another_length_renumbers_the_heads_around_it():
    def sentence(forms, upos, heads, labels):
        columns = zip(forms.split(), upos.split(), heads, labels.split(), strict=True)
        return [Word(form, upos=tag, head=head, deprel=label) for form, tag, head, label in columns]

    short = sentence("In this one go", "ADP DET PRON AUX", [3, 3, 4, 0], "case det obl root")
    long = sentence(
        "In all those ones be", "ADP DET DET PRON AUX", [4, 4, 4, 5, 0], "case det det obl root"
    )
    varied = augmenter_of([long]).vary(short, random.Random(0), 1.0)
    assert (text(varied), [word.head for word in varied]) == (
        "In all those ones go",
        [4, 4, 4, 5, 0],
    )


def test_a_rate_of_zero_and_partial_or_cyclic_trees_change_nothing():
    augmenter, rng = augmenter_of(SENTENCES), random.Random(0)
    assert [augmenter.vary(words, rng, 0.0) for words in SENTENCES] == SENTENCES
    for head in (None, 1):
        words = copy.deepcopy(SENTENCES[0])
        words[0].head = head
        assert augmenter.vary(words, rng, 1.0) == words
