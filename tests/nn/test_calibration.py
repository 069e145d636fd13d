import numpy as np
import pytest
import spacy
import torch
from helpers import network_of, tree_examples

from spacy_mlparse.nn.calibration import ArcCalibration, Calibration
from spacy_mlparse.util.metrics import calibration_error


def answers(random, count, boast):
    """Probabilities whose log-odds are `boast` times the true ones."""
    log_odds = random.normal(1.5, 1.5, count)
    right = random.random(count) < 1 / (1 + np.exp(-log_odds))
    return 1 / (1 + np.exp(-boast * log_odds)), right


def test_each_language_gets_the_curve_that_undoes_its_distortion():
    random, calibration = np.random.default_rng(0), Calibration(n_languages=3)
    bold, timid = answers(random, 20_000, 2.0), answers(random, 20_000, 0.5)
    together = map(np.concatenate, zip(bold, timid, strict=True))
    calibration.fit(*together, np.repeat([0, 1], 20_000), covered=[0, 1, 2])
    assert calibration.curves[:2].flatten().tolist() == pytest.approx(
        [0.5, 0.5, 0, 2, 2, 0], abs=0.3
    )
    probs, right = answers(random, 20_000, 2.0)
    mended = calibration.apply_to(np.log(probs), np.zeros(len(probs), int))
    assert calibration_error(mended, right) < 0.015 and calibration_error(probs, right) > 0.06


def test_before_fitting_probabilities_pass_unchanged():
    probs = np.array([0.01, 0.5, 0.999, 1.0])
    found = Calibration(n_languages=1).apply_to(np.log(probs), np.zeros(4, int))
    assert found == pytest.approx(probs, abs=1e-6)


def test_the_calibration_error_weighs_each_bins_gap_by_its_size():
    probs, right = [0.95, 0.95, 0.95, 0.25], [True, True, False, False]
    assert calibration_error(probs, right) == pytest.approx((3 * (0.95 - 2 / 3) + 0.25) / 4)


def test_training_saves_fitted_curves_and_more_training_drops_them(dep_model):
    nlp = spacy.load(dep_model)
    identity = Calibration(n_languages=3).curves
    assert not torch.equal(network_of(nlp).calibration.curves, identity)
    nlp.update(tree_examples(nlp, "en", 2))
    assert torch.equal(network_of(nlp).calibration.curves, identity)


def test_weights_without_label_curves_load_with_the_identity():
    earlier, calibration = Calibration(n_languages=2), ArcCalibration(n_languages=2)
    earlier.curves *= 0.5
    calibration.labels.curves *= 3
    calibration.load_state_dict(earlier.state_dict())
    assert torch.equal(calibration.curves, earlier.curves)
    assert torch.equal(calibration.labels.curves, Calibration(n_languages=2).curves)


def test_label_probabilities_follow_the_accuracy_on_dev_data(dep_model):
    nlp = spacy.load(dep_model)
    examples = tree_examples(nlp, "en")
    for example in examples[::2]:  # Dev data that disagrees about labels, and not about heads.
        example.reference[-1].dep_ = "discourse"

    def errors():
        docs = nlp.pipe(example.predicted.copy() for example in examples)
        rows = [
            (
                own._.ml_head_prob,
                own.head.i == gold.head.i,
                own._.ml_label_prob,
                own.dep == gold.dep,
            )
            for doc, example in zip(docs, examples, strict=True)
            for own, gold in zip(doc, example.reference, strict=True)
        ]
        columns = list(zip(*rows, strict=True))
        return calibration_error(*columns[:2]), calibration_error(*columns[2:])

    _, before = errors()
    nlp.get_pipe("ml_depparser").calibrate(examples, nlp)
    heads, labels = errors()
    assert labels < before * 0.6 and heads < 0.02


def test_head_probabilities_follow_the_accuracy_on_dev_data(dep_model):
    nlp = spacy.load(dep_model)
    examples = tree_examples(nlp, "en")
    for example in examples[::2]:  # An annotator who disagrees with the training data.
        example.reference[-1].head = example.reference[0]
    before = nlp.evaluate([example.copy() for example in examples])
    nlp.get_pipe("ml_depparser").calibrate(examples, nlp)
    after = nlp.evaluate(examples)
    assert after["conll_uas"] == before["conll_uas"]
    errors = [scores["conll_per_lang"]["en"]["head_ece"] for scores in (before, after)]
    assert errors[1] < errors[0] * 0.6
