"""Multinomial logistic regression on the likelihood of each row's candidates or votes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import log_softmax, softmax

from candor.baselines.partial_labels.linear import LinearClassifier, Loss, fit_linear
from candor.contracts import Classifier, FitContext
from candor.labels.classical import Scaled, normalised
from candor.labels.held_out import HeldOut, Trial, calibrating_factor
from candor.labels.scaling import Scaling, ScalingName
from candor.options import Count, Positive, checked
from candor.tabular.data import CandidateRows

_TUNING_ROWS = 20_000
_LEAST_GAIN = 0.005  # in held-out risk, for which a still weaker penalty is tried


class _Setting(NamedTuple):
    """A scaling and a penalty, with what they gave on the held-out rows."""

    scaling: Scaling
    penalty: float
    risk: float
    factor: float
    scores: np.ndarray


@checked
@dataclass(frozen=True, kw_only=True)
class Linear:
    """Minimises −Σ_i log Σ_k p_ik L_ik + penalty |W|² / 2. Held-out rows choose scaling, penalty and temperature.

    It starts from a fit to L / Σ L, which keeps it from losing a class.

    Args:
        scalings: The scalings of the features to try. `quantile` serves skewed columns.
        penalties: The ridge penalties, which are tried from the strongest down for as long as that helps.
        iterations: The most iterations of L-BFGS in a fit.
    """

    scalings: Annotated[list[ScalingName], Field(min_length=1)] = field(default_factory=lambda: ["zscore", "quantile"])
    penalties: Annotated[list[Positive], Field(min_length=1)] = field(default_factory=lambda: [100.0, 10.0, 1.0, 0.1])
    iterations: Count = 40

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        return self.trial(rows, HeldOut.of(rows, context), context).finish()

    def trial(self, rows: CandidateRows, held_out: HeldOut, context: FitContext) -> Trial:
        settings = (each for name in self.scalings for each in self._settings(name, rows, held_out, context.seed))
        best = min(settings, key=lambda setting: setting.risk)

        def finish() -> Classifier:
            context.notes["linear"] = {"scaling": best.scaling.name, "penalty": best.penalty}
            model = self._fitted(best.scaling(rows.features), rows.likelihood_or_sets, best.penalty)
            calibrated = LinearClassifier(weights=best.factor * model.weights, intercept=best.factor * model.intercept)
            return Scaled(scaling=best.scaling, classifier=calibrated)

        return Trial(softmax(best.factor * best.scores, axis=1), finish)

    def _settings(self, name: ScalingName, rows: CandidateRows, held_out: HeldOut, seed: int) -> Iterator[_Setting]:
        rng, likelihood, before = np.random.default_rng(seed), rows.likelihood_or_sets, np.inf
        splits = [(rng.permutation(train)[:_TUNING_ROWS], part) for train, part in held_out.splits]
        scaling = Scaling.fit(name, rows.features[rng.permutation(len(rows))[:_TUNING_ROWS]])
        scaled = [(scaling(rows.features[a]), likelihood[a], scaling(rows.features[b])) for a, b in splits]
        for penalty in sorted(self.penalties, reverse=True):
            scores = np.vstack([self._fitted(seen, said, penalty).scores(unseen) for seen, said, unseen in scaled])
            factor, risk = calibrating_factor(scores, likelihood[held_out.rows])
            yield _Setting(scaling, penalty, risk, factor, scores)
            if risk > before - _LEAST_GAIN:
                return
            before = risk

    def _fitted(self, features: np.ndarray, likelihood: np.ndarray, penalty: float) -> LinearClassifier:
        """The loss is not convex, and a class that it drops never returns. So a convex loss gives the start."""
        fit = partial(fit_linear, features, likelihood.shape[1], penalty=penalty)
        start = fit(_even_loss(likelihood), iterations=self.iterations // 4 + 1)
        return fit(_likelihood_loss(likelihood), iterations=self.iterations, start=start)


def _even_loss(likelihood: np.ndarray) -> Loss:
    """The cross-entropy against L / Σ L."""
    targets = normalised(likelihood).astype(np.float32)

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(scores, axis=1)
        return -(targets * log_p).sum(dtype=float), np.exp(log_p) - targets

    return loss


def _likelihood_loss(likelihood: np.ndarray) -> Loss:
    """−Σ_i log Σ_k p_ik L_ik, whose gradient in the scores is p less the posterior."""

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(scores, axis=1).clip(min=1e-30)
        joint = p * likelihood
        chances = joint.sum(axis=1, keepdims=True)
        return -np.log(chances).sum(dtype=float), p - joint / chances

    return loss
