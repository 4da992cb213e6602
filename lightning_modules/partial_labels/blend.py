"""The default on a user's own table: DNPL+, boosted trees and a linear model, weighed by held-out likelihood."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from candor.baselines.partial_labels.dictated import with_dictated_sets_settled
from candor.baselines.partial_labels.logistic import Linear
from candor.baselines.partial_labels.trees import BoostedTrees
from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import cc_risk
from candor.labels.classical import Mixture, normalised, one_hot
from candor.labels.held_out import HeldOut, Trial, weights_by_evidence, with_class_shares
from candor.labels.scaling import ScalingName
from candor.lightning_modules.partial_labels.plus import KERNEL, DnplPlus
from candor.options import Count, PositiveShare, checked
from candor.tabular.data import CandidateRows

__all__ = ["Blend"]

_NETWORKS = 4
_EPOCHS = 80
_FEWEST_ROWS = 15  # to hold some out
_TUNING_ROWS = 800
_NEARLY_ALWAYS = 0.95
_FAR_AHEAD = 3  # as a ratio of held-out risks
_BRIEF_STEPS = 150  # of a network on an easy table, unless an eighth of the epochs gives more
_WORTH_MORE = 0.2  # the weight for which the other networks are trained
_WORTH_MORE_IF_EASY = 0.85
_WORTH_KEEPING = 0.08


@checked
@dataclass(frozen=True, kw_only=True)
class Blend(DnplPlus):
    """Tries each learner on held-out rows, and finishes those that earn a weight. It takes the options of `DnplPlus`.

    No true label steers it. Each fit has three steps, and a fit on fewer than 15 rows is plain DNPL+.

    1. Every learner is tried without the held-out rows. For DNPL+ that is its kernel regression and its first network,
       or on a small table one network for each held-out fifth. The trees stop early if they are not on their way to
       beating the kernel regression and the linear model.
    2. Each learner gets a weight ∝ prior × exp(z), where z is its lead over DNPL+ in held-out log-likelihood, in
       standard errors. A learner with less than 0.08 is dropped. For this comparison its classes are rescaled to the
       shares that DNPL+ predicts, so that it gains nothing from swallowing rare classes.
    3. The remaining learners are fitted on all rows. The other networks are trained if the networks have a weight of
       0.2.

    A table is easy if the best quick learner expects to be right on 95% of the held-out rows, or if its held-out loss
    is under a third of the kernel regression's. There the trial's networks train for about 150 steps, and more are
    trained only if they get a weight of 0.85. `notes` in result.json holds each fold's `weight_by_learner`.

    The rule for the weights and its constants were chosen with the true labels of Lost, MSRCv2, BirdSong, scenes,
    banking77, digits, wine, breast cancer and generated tables. So the figures on those are no independent test.

    Args:
        members: How many networks. By default four, or only those of the trial if more would not help.
        trainer: Arguments of Lightning's Trainer. Without `max_epochs` it is 80, or fewer on an easy table.
        trees: Whether boosted trees are tried.
        linear: Whether a linear model is tried.
        pull: The weight of DNPL+ where all learners do equally well.
    """

    members: Count | None = None  # type: ignore[assignment]
    trainer: dict[str, Any] = field(default_factory=dict)
    trees: bool = True
    linear: bool = True
    pull: PositiveShare = 0.8

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        if len(rows) < _FEWEST_ROWS:
            return DnplPlus.fit(replace(self._with_epochs(_EPOCHS), members=self.members or _NETWORKS), rows, context)
        rows = with_dictated_sets_settled(rows, context)
        held_out, noises = HeldOut.of(rows, context), self._tuned(rows, context)
        likelihood = rows.likelihood_or_sets[held_out.rows]
        trials = self._quick_trials(rows, held_out, next(iter(noises)), context)
        is_easy = _is_easy(trials, likelihood)
        on_trial = self._with_epochs(self._brief_epochs(len(rows)) if is_easy else _EPOCHS)
        networks, probabilities = on_trial._trial_networks(rows, held_out, noises, context)
        count = len(probabilities)  # fewer networks than parts leave some held-out rows out
        tried = {"network": probabilities} | {name: trial.probabilities[:count] for name, trial in trials.items()}
        weights = self._weights(tried, likelihood[:count], is_easy=is_easy)
        is_worth_more = weights["network"] >= (_WORTH_MORE_IF_EASY if is_easy else _WORTH_MORE)
        if is_worth_more or self.members:
            method = self._with_epochs(_EPOCHS) if is_worth_more else on_trial
            numbers = range(len(networks), self.members or _NETWORKS)
            networks += [method._network(number, rows, noises, context) for number in numbers]
        risks = {name: cc_risk(p, likelihood[:count]) for name, p in tried.items()}
        context.notes.update(held_out_risk_by_learner=risks, weight_by_learner=weights, networks=len(networks))
        finished = {name: trial.finish() for name, trial in trials.items() if weights[name]}
        if weights["network"]:
            finished["network"] = Mixture(members=networks, weights=[1.0] * len(networks))
        return Mixture(members=list(finished.values()), weights=[weights[name] for name in finished])

    def _tuned(self, rows: CandidateRows, context: FitContext) -> dict[ScalingName, float]:
        """The input noise for each chosen scaling, the best first."""
        sample = rows.take(np.random.default_rng(context.seed).permutation(len(rows))[:_TUNING_ROWS])
        scaled, sets = self._best_scalings(sample.features, sample.likelihood_or_sets, context), sample.candidates
        if sample.likelihood is not None:
            # A wrong label would make its row a rival of its own class, and the margin seem narrow.
            features = next(iter(scaled.values()))
            guesses = KERNEL.fit_scaled(features, sample.likelihood, context).predict_proba(features)
            sets = sets | one_hot((guesses * sample.likelihood).argmax(axis=1), sets.shape[1])
        return self._noises(scaled, sets, context)

    def _quick_trials(
        self, rows: CandidateRows, held_out: HeldOut, scaling: ScalingName, context: FitContext
    ) -> dict[str, Trial]:
        trials = {}
        if self._kernel_share(rows, context):
            trials["kernel"] = held_out.trial(replace(KERNEL, scaling=scaling), rows, context)
        if self.linear:
            trials["linear"] = Linear().trial(rows, held_out, context)
        if self.trees:
            risks = [cc_risk(trial.probabilities, rows.likelihood_or_sets[held_out.rows]) for trial in trials.values()]
            trials["trees"] = BoostedTrees().trial(rows, held_out, context, rival=min(risks, default=np.inf))
        return trials

    def _trial_networks(
        self, rows: CandidateRows, held_out: HeldOut, noises: dict[ScalingName, float], context: FitContext
    ) -> tuple[list[Classifier], np.ndarray]:
        """The first members, each trained without one held-out part, and their probabilities for those parts."""
        networks, probabilities = [], []
        for number, (train, part) in enumerate(held_out.splits[: self.members or _NETWORKS]):
            networks.append(self._network(number, rows.take(train), noises, context))
            probabilities.append(networks[-1].predict_proba(rows.features[part]))
        return networks, np.vstack(probabilities)

    def _weights(self, tried: dict[str, np.ndarray], likelihood: np.ndarray, *, is_easy: bool) -> dict[str, float]:
        """From each learner's probabilities for the held-out rows."""
        own = [name for name in ("network", "kernel") if name in tried]
        others = [name for name in tried if name not in own]
        shares = np.array([1 - self.kernel_share, self.kernel_share]) if "kernel" in own else np.ones(1)
        if is_easy:  # a briefly trained network has to earn its share
            shares = weights_by_evidence([tried[name] for name in own], likelihood, shares)
        of_plus = np.average([tried[name] for name in own], axis=0, weights=shares)
        # A learner that lets common classes swallow the rare ones in their sets gains likelihood, and loses accuracy.
        rivals = [of_plus, *(with_class_shares(tried[name], of_plus.mean(axis=0)) for name in others)]
        prior = np.array([self.pull, *((1 - self.pull) / len(others) for _ in others)])
        plus, *rest = _without_slight(weights_by_evidence(rivals, likelihood, prior))
        return dict(zip([*own, *others], map(float, [*plus * shares, *rest]), strict=True))

    def _brief_epochs(self, rows: int) -> int:
        return int(np.clip(_BRIEF_STEPS * self.batch_size // rows, _EPOCHS // 8, _EPOCHS))

    def _with_epochs(self, epochs: int) -> "Blend":
        """Unless the user has set them."""
        is_set = self.trainer.get("max_epochs") is not None
        return self if is_set else replace(self, trainer=self.trainer | {"max_epochs": epochs})


def _is_easy(trials: dict[str, Trial], likelihood: np.ndarray) -> bool:
    """Whether the quick learners leave the networks little to gain.

    Either the best of them is nearly always right, by its own posterior, or it is far ahead of the kernel regression,
    which suits the same tables as a network.
    """
    if not trials:
        return False
    risks = {name: cc_risk(trial.probabilities, likelihood) for name, trial in trials.items()}
    p = trials[min(risks, key=risks.__getitem__)].probabilities
    right = normalised(p * likelihood)[np.arange(len(p)), p.argmax(axis=1)].mean()
    return bool(right > _NEARLY_ALWAYS or risks.get("kernel", 0) > _FAR_AHEAD * min(risks.values()))


def _without_slight(weights: np.ndarray) -> np.ndarray:
    """A slight weight is not worth finishing its learner, nor storing it."""
    kept = np.where(weights < _WORTH_KEEPING, 0, weights)
    return kept / kept.sum()
