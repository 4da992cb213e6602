"""What `dataset.finetune` does in each fit: it trains the encoders, and mixes their network with the method's model."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from candor.baselines.partial_labels.logistic import Linear
from candor.contracts import Classifier, FitContext, PartialLabelMethod
from candor.datamodules.partial_labels.datamodule import fit_datamodule
from candor.evaluation.partial_labels import cc_risk
from candor.labels.held_out import HeldOut, calibrating_factor, weights_by_evidence, with_class_shares
from candor.labels.scaling import Scaling
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.losses import DeepNaiveLoss
from candor.lightning_modules.partial_labels.method import trained_network
from candor.models.classifiers import InputsClassifier, Sharpened, TunedClassifier, log_scores
from candor.networks.tuned import TunedNetwork
from candor.runtime.recipes import Recipe
from candor.tabular.data import CandidateRows
from candor.tabular.tuning import TunableRows

_FEWEST_ROWS = 15  # to hold some out
_ENOUGH_HELD_OUT = 200
_ENOUGH_STEPS = 48  # in an epoch
_SMALLEST_BATCH = 8
_SOFTENING = 3
_HEAD_SPEED = 0.2  # the classifier's learning rate, as a multiple of the encoders'
_LEAST_SPREAD = 0.05  # of an embedding whose parts have a mean square of 1
_WORTH_KEEPING = 0.05


class _Stage(NamedTuple):
    """What `trained_network` asks of a method."""

    loss: Any
    optimizer: Optimizer
    trainer: dict[str, Any]


@dataclass(frozen=True)
class FineTuning:
    """Wraps any method of vectors, for rows that are `TunableRows`. No true label steers it.

    1. A tenth of the rows are held out, or up to a fifth of a small table.
    2. On the others, a linear model is fitted to the frozen features. It then trains, slowly, with the encoders' last
       layers; a random one would distort them first. It starts with a third of its scores, since it already fits the
       training rows so well that the encoders would have nothing to learn.
    3. That network and the method's own model, from the same rows, are calibrated and compared on the held-out rows.
       Each gets a weight ∝ exp(z), where z is its lead in log-likelihood, in standard errors.
    4. The method is fitted on all rows, exactly as without fine-tuning, and the two are averaged by those weights.

    The constants were chosen on banking77, on rows held out from the training part of one fold.
    """

    method: PartialLabelMethod
    trainer: dict[str, Any]  # arguments of Lightning's Trainer; the epochs are those of the rows' `Tuning`

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        frozen = self._frozen(rows, np.arange(len(rows)), context)
        if len(rows) < _FEWEST_ROWS:
            return TunedClassifier(frozen=frozen)
        parts = int(np.clip(len(rows) // _ENOUGH_HELD_OUT, 5, 10))
        train, held_out = HeldOut.of(rows, context, fewest_parts=parts).splits[0]
        trial = self._frozen(rows, train, replace(context.within("frozen trial"), notes={}))
        tuned = self._tuned(rows.take(train), context.within("fine-tuning"))

        features, likelihood = rows.features[held_out], rows.likelihood_or_sets[held_out]
        factor, of_frozen = _calibrated(trial.predict_proba(features.vectors()), likelihood)
        own_factor, of_tuned = _calibrated(tuned.predict_proba(features), likelihood)
        # A network that lets common classes swallow the rare ones in their sets gains likelihood, and loses accuracy.
        rivals = [of_frozen, with_class_shares(of_tuned, of_frozen.mean(axis=0))]
        weight = float(weights_by_evidence(rivals, likelihood, np.full(2, 0.5))[1])
        weight = weight if weight >= _WORTH_KEEPING else 0.0
        risks = {"frozen": cc_risk(of_frozen, likelihood), "tuned": cc_risk(of_tuned, likelihood)}
        context.notes["finetune"] = {"weight": weight, "held_out_risk": risks}
        if not weight:
            return TunedClassifier(frozen=frozen)
        return TunedClassifier(
            frozen=Sharpened(classifier=frozen, factor=factor),
            tuned=Sharpened(classifier=tuned, factor=own_factor),
            weight=weight,
        )

    def _frozen(self, rows: CandidateRows, train: np.ndarray, context: FitContext) -> Classifier:
        """The method on those rows' frozen features, with a context and a data module that hold no other rows."""
        seen = context.datamodule.data
        part = seen.unlabelled_part(np.concatenate([train, np.arange(len(rows), len(seen.rows))]))
        datamodule = context.datamodule.holding(replace(part, rows=_as_vectors(part.rows)), training_rows=len(train))
        validation = context.validation and _as_vectors(context.validation)
        return self.method.fit(
            _as_vectors(rows.take(train)), replace(context, validation=validation, datamodule=datamodule)
        )

    def _tuned(self, rows: CandidateRows, context: FitContext) -> InputsClassifier:
        encoding, tuning = rows.features.encoding, rows.features.encoding.tuning
        scaling = _scaling(rows.features)
        scaled = replace(rows, features=scaling(rows.features.vectors()))
        start: Any = Linear(scalings=["none"]).fit(scaled, FitContext(seed=context.seed))
        recipe = Recipe.of(
            TunedNetwork,
            encoders=encoding.encoders,
            layers=tuning.layers,
            centre=scaling.centre,
            scale=scaling.scale,
            weights=start.classifier.weights / _SOFTENING,
            intercept=start.classifier.intercept / _SOFTENING,
        )
        stage = _Stage(
            loss=DeepNaiveLoss,
            optimizer=Optimizer(
                name="adamw", lr=tuning.lr, lr_of={"head": _HEAD_SPEED * tuning.lr}, schedule="one_cycle"
            ),
            trainer=self.trainer | {"max_epochs": tuning.epochs},
        )
        batch_size = min(tuning.batch_size, max(_SMALLEST_BATCH, len(rows) // _ENOUGH_STEPS))
        datamodule = fit_datamodule(None, rows, context.validation, batch_size=batch_size)
        network = trained_network(stage, recipe, datamodule, likelihood=rows.likelihood, context=context)
        return InputsClassifier(network=network)


def _as_vectors(rows: CandidateRows) -> CandidateRows:
    return replace(rows, features=rows.features.vectors())


def _scaling(features: TunableRows) -> Scaling:
    """By z-scores, but with one scale for each embedding. A nearly constant part of it would explode once it moves."""
    vectors = features.vectors()
    scaling = Scaling.fit("zscore", vectors)
    scale, end = scaling.scale.copy(), vectors.shape[1]
    for column in reversed(features.encoding.embedded):
        part, end = np.s_[end - column.width : end], end - column.width
        scale[part] = Scaling.fit("global", vectors[:, part]).scale.clip(min=_LEAST_SPREAD)
    return replace(scaling, scale=scale)


def _calibrated(probabilities: np.ndarray, likelihood: np.ndarray) -> tuple[float, np.ndarray]:
    """The factor on their logarithms that suits held-out probabilities best, and what it makes of them."""
    factor, _ = calibrating_factor(log_scores(probabilities), likelihood)
    return factor, softmax(factor * log_scores(probabilities), axis=1)
