"""Calibration: from a network's raw probability to the probability of being correct."""

import numpy as np
import torch
from torch import nn

# A language with fewer dev predictions than this takes the curve of all languages together.
MIN_PREDICTIONS = 500
# Pulls a curve towards the identity, so that dev data with no mistake cannot make it certain.
PRIOR_WEIGHT = 1.0
# About this share of wrong arcs still have the right label.
LABEL_RIGHT_IF_HEAD_WRONG = 0.4


def _features(log_probs: np.ndarray) -> np.ndarray:
    """Map log p, [predictions], to (log p, -log(1 - p), 1), [predictions, 3]."""
    features = np.ones((len(log_probs), 3))
    features[:, 0] = np.minimum(np.maximum(log_probs, -16, dtype=np.float64), -1e-7)
    features[:, 1] = -np.log(-np.expm1(features[:, 0]))
    return features


class Calibration(nn.Module):
    """Beta calibration for each language: sigmoid(a log p - b log(1 - p) + c).

    Args:
        n_languages: The number of curves. Each starts as the identity.
    """

    IDENTITY = (1.0, 1.0, 0.0)
    curves: torch.Tensor

    def __init__(self, *, n_languages: int) -> None:
        super().__init__()
        self.register_buffer("curves", torch.tensor([self.IDENTITY] * n_languages))

    def reset(self, languages: list[int]) -> None:
        """Reset the curves of these language IDs to the identity."""
        self.curves[languages] = self.curves.new_tensor(self.IDENTITY)

    def apply_to(self, log_probs: np.ndarray, languages: np.ndarray) -> np.ndarray:
        """Calibrate raw probabilities.

        Args:
            log_probs: [predictions] The raw log probabilities.
            languages: [predictions] The language IDs.

        Returns:
            [predictions] The calibrated probabilities, not their logarithms.
        """
        log_odds = (_features(log_probs) * self.curves.numpy(force=True)[languages]).sum(axis=1)
        return np.exp(-np.logaddexp(0, -log_odds))

    def fit(
        self, probs: np.ndarray, right: np.ndarray, languages: np.ndarray, *, covered: list[int]
    ) -> None:
        """Fit the curves to predictions on dev data.

        Args:
            probs: [predictions] The raw probabilities.
            right: [predictions] Whether each prediction was correct.
            languages: [predictions] The language IDs.
            covered: The language IDs that get the curve fitted to all predictions. Any language
                with at least `MIN_PREDICTIONS` then gets its own.
        """
        features = _features(np.log(probs))
        self.curves[covered] = self._fit_curve(features, right).to(self.curves)
        for language in np.flatnonzero(np.bincount(languages) >= MIN_PREDICTIONS):
            mask = languages == language
            self.curves[language] = self._fit_curve(features[mask], right[mask])

    def _fit_curve(self, features: np.ndarray, right: np.ndarray) -> torch.Tensor:
        """Fit one curve by logistic regression, regularised towards the identity.

        Args:
            features: [predictions, 3] The result of `_features`.
            right: [predictions] Whether each prediction was correct.

        Returns:
            [3] The coefficients a, b and c.
        """
        inputs, targets = torch.from_numpy(features), torch.from_numpy(right).double()
        identity = inputs.new_tensor(self.IDENTITY)
        curve = identity.clone().requires_grad_()
        optimizer = torch.optim.LBFGS([curve], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            """Compute the loss and its gradient, as the closure of L-BFGS."""
            optimizer.zero_grad()
            value = nn.functional.binary_cross_entropy_with_logits(inputs @ curve, targets)
            value = value + PRIOR_WEIGHT * (curve - identity).square().sum() / len(targets)
            value.backward()
            return value

        optimizer.step(loss)
        return curve.detach()


class ArcCalibration(Calibration):
    """The curves of heads, and in `labels` those of labels, which stored weights may lack."""

    def __init__(self, *, n_languages: int) -> None:
        super().__init__(n_languages=n_languages)
        self.labels = Calibration(n_languages=n_languages)
        self.register_load_state_dict_pre_hook(_add_label_curves)

    def reset(self, languages: list[int]) -> None:
        super().reset(languages)
        self.labels.reset(languages)

    def estimate_labels(
        self,
        log_probs: np.ndarray,
        head_probs: np.ndarray,
        is_root: np.ndarray,
        languages: np.ndarray,
    ) -> np.ndarray:
        """Estimate the probability that each label is right, whether or not its head is.

        The labeller is about as overconfident as the scorer. So with the heads' curves the
        estimate is fair even where none were fitted for labels.

        Args:
            log_probs: [words] The raw log probability of each label, given its head.
            head_probs: [words] The calibrated probability of each head.
            is_root: [words] Whether the word is the root, whose label is right just if its head is.
            languages: [words] The language IDs.
        """
        fits_head = head_probs + LABEL_RIGHT_IF_HEAD_WRONG * (1 - head_probs)
        return np.where(is_root, head_probs, self.apply_to(log_probs, languages) * fits_head)


def _add_label_curves(module: ArcCalibration, state: dict, prefix: str, *_: object) -> None:
    identity = torch.tensor([Calibration.IDENTITY] * len(module.curves))
    state.setdefault(f"{prefix}labels.curves", identity)
