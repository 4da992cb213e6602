"""DNPL+: DNPL's loss with regularisation and a small ensemble, tuned inside each fit without true labels."""

from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import euclidean_distances

from candor.baselines.partial_labels.base import Mixture, normalised
from candor.baselines.partial_labels.kernels import ExactRidge, mean_distance_gamma
from candor.contracts import Classifier, FitContext
from candor.datamodules.partial_labels.rows import CandidateRows
from candor.datamodules.partial_labels.scaling import Scaling, ScalingName
from candor.evaluation.partial_labels import cc_risk
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.lightning_modules.partial_labels.mlp import MLP
from candor.lightning_modules.saved_network import NetworkFactory
from candor.options import Count, NonNegative, checked

_TUNING_ROWS = 1500
_NEARLY_AS_GOOD = 1.15  # a weak member harms the mean, so a second scaling must come this close to the best


@checked
@dataclass(frozen=True, kw_only=True)
class DnplPlus:
    network: NetworkFactory = field(default_factory=lambda: partial(MLP, hidden=[256, 256], dropout=0.2))
    optimizer: Optimizer = field(
        default_factory=lambda: Optimizer(name="adamw", lr=4e-3, weight_decay=0.05, schedule="cosine")
    )
    scalings: Annotated[list[ScalingName], Field(min_length=1)] = field(
        default_factory=lambda: ["zscore", "global", "sphere", "root", "quantile"]
    )
    noise: NonNegative = 0.5  # as a share of the margin between classes
    members: Count = 3
    batch_size: Annotated[int, Field(ge=2)] = 128
    trainer: dict[str, Any] = field(default_factory=lambda: {"max_epochs": 80})

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        sample = rows.take(np.random.default_rng(context.seed).permutation(len(rows))[:_TUNING_ROWS])
        scaled = {name: Scaling.fit(name, sample.features)(sample.features) for name in self.scalings}
        risks = {name: held_out_risk(features, sample.candidates) for name, features in scaled.items()}
        ranked = sorted(risks, key=risks.__getitem__)
        noises = {
            name: self.noise * margin(scaled[name], sample.candidates)
            for name in ranked[:2]
            if risks[name] <= _NEARLY_AS_GOOD * risks[ranked[0]]
        }
        context.notes.update(held_out_risk_by_scaling=risks, noise_by_chosen_scaling=noises)
        members: list[Classifier] = []
        for number, scaling in zip(range(self.members), cycle(noises)):
            member = DeepPartialLabels(
                network=partial(self.network, noise=noises[scaling]),
                optimizer=self.optimizer,
                scaling=scaling,
                batch_size=min(self.batch_size, max(16, len(rows) // 2)),  # a small table needs its steps too
                trainer=self.trainer,
            )
            members.append(member.fit(rows, context.within(f"member {number + 1}", member=number)))
        return Mixture(members=members, weights=[1.0] * self.members)


def held_out_risk(features: np.ndarray, candidates: np.ndarray) -> float:
    """The leave-one-out mean of −log p(S) under kernel ridge regression, at its best sharpness.

    It ranks scalings at a fraction of a network's cost, and with less noise than a validation split.
    """
    regression = ExactRidge(features, 3 * mean_distance_gamma(features, np.random.default_rng(0)), ridge=0.2)
    scores = regression.leave_one_out(normalised(candidates))
    return float(minimize_scalar(lambda t: cc_risk(softmax(t * scores, axis=1), candidates), bounds=(0, 60)).fun)


def margin(features: np.ndarray, candidates: np.ndarray) -> float:
    """The median distance, per feature, to the nearest row whose set is disjoint and whose class therefore differs."""
    sets = candidates.astype(np.float32)
    rivals = sets @ sets.T == 0
    if not rivals.any():  # any other row will have to do
        rivals = ~np.eye(len(sets), dtype=bool)
    nearest = np.where(rivals, euclidean_distances(features), np.inf).min(axis=1)
    return float(np.median(nearest[rivals.any(axis=1)]) / np.sqrt(features.shape[1]))
