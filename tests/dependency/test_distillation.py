import numpy as np
import pytest
from helpers import adamw, fit, small_pipeline, tree_examples

from spacy_mlparse.dependency.distillation import with_teacher_scores
from spacy_mlparse.dependency.scoring import ChunkScorer
from spacy_mlparse.dependency.targets import Instance, TeacherScores
from spacy_mlparse.nn.tensors import as_tensors
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.ud.numbered import HEAD, Strings, number_sentences, sentence_of
from spacy_mlparse.ud.sentence import NO_HEAD, TrainingSentence


def instances_of(examples, side, strings):
    docs = [getattr(example, side) for example in examples]
    items = [TrainingSentence(doc._.ml_lang, WordView(doc).read()[0]) for doc in docs]
    return [Instance(s.lang, s.words, strings) for s in number_sentences(items, strings)]


def test_a_student_with_another_inventory_learns_from_scores_alone(dep):
    student = small_pipeline("dep")
    examples = tree_examples(student, "es", 12)
    parser = fit(student, examples, steps=0).get_pipe("ml_depparser")
    teacher, plain = dep.get_pipe("ml_depparser"), instances_of(examples, "predicted", Strings())
    assert parser.labels != teacher.labels and all(plain[0].words[:, HEAD] == NO_HEAD)
    taught = with_teacher_scores(ChunkScorer(teacher.shim), plain, parser.shim.inventory)
    optimizer = adamw()
    for _ in range(50):
        parser.learn_instances(taught)
        parser.finish_update(optimizer)
    scores = student.evaluate(examples)
    assert min(scores[f"conll_{name}"] for name in ("las", "upos", "ufeats")) > 0.9


def test_a_certain_teacher_gives_the_loss_of_gold_labels_and_adds_to_it():
    nlp = small_pipeline("dep")
    examples = tree_examples(nlp, "en", 6)
    parser = fit(nlp, examples, steps=3).get_pipe("ml_depparser")
    network, vocabulary = parser.shim.network, parser.vocabulary
    strings = Strings()
    gold, plain = (instances_of(examples, side, strings) for side in ("reference", "predicted"))

    def certain(instance):
        words = sentence_of(instance.words, strings).words
        heads = np.array([word.head for word in words])
        labels = np.array([[w.deprel == label for label in vocabulary.labels] for w in words])
        right = [vocabulary.tags.target(word.upos, word.feats) for word in words]
        tags = np.eye(len(vocabulary.tags.tags))[right].sum(1)
        return TeacherScores(np.eye(len(heads) + 1)[heads], heads, labels, tags)

    def loss(instances):
        return network.loss(as_tensors(vocabulary.make_batch(instances, "cpu"), "cpu")).item()

    taught = [
        instance._replace(teacher=certain(right))
        for instance, right in zip(plain, gold, strict=True)
    ]
    assert loss(plain) == 0 < loss(gold)
    assert loss(taught) == pytest.approx(loss(gold)) == loss(taught[:3] + gold[3:])
    assert loss(
        [instance._replace(teacher=certain(instance)) for instance in gold]
    ) == pytest.approx(2 * loss(gold))
