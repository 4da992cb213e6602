"""After the fits: each row's calibrated posterior, from its out-of-fold probabilities and what was said of it."""

from dataclasses import dataclass

import numpy as np

from candor.errors import CandorError
from candor.labels import calibration
from candor.labels.likelihood import Likelihood
from candor.labels.options import ResolveOptions
from candor.labels.supervision import miss_rate_of
from candor.tabular.data import LabelData


@dataclass(frozen=True, kw_only=True)
class Resolution:
    """No verified label has replaced a row's probabilities, so those labels can still grade them."""

    probabilities: np.ndarray  # (n, K)
    suspicion: np.ndarray  # (n,) the chance that the row's set misses its true label
    likelihood: Likelihood
    temperatures: calibration.Temperatures
    confined: bool  # every label is one of its row's candidates
    calibrated: bool  # true labels fitted the temperatures


def resolve(data: LabelData, probabilities: np.ndarray, options: ResolveOptions) -> Resolution:
    """`probabilities` (n, K) are what each row got from its features, by a fit that did not see it."""
    candidates, labels = data.rows.candidates, data.labels
    likelihood, temperature = _fit_likelihood(data, probabilities, options)
    posterior, confined = likelihood.posterior(probabilities, candidates, data.votes), likelihood.confines(data.votes)
    if not np.isfinite(posterior).all():
        name = type(likelihood.vote_model).__name__
        raise CandorError(f"{name}.log_likelihood gives NaN, or rules out every class of an item. Keep it finite.")
    usable = calibration.calibrating_rows(candidates | (not confined), labels)
    if calibrated := len(usable) >= calibration.FEWEST_TO_CALIBRATE:
        posterior, temperatures = calibration.calibrate(posterior, candidates, labels, confined=confined)
    else:
        cooling = max(temperature, 1.0)  # the probabilities run high as it is
        temperatures = calibration.Temperatures(usual=cooling, shadowed=cooling)
        posterior = temperatures.within_sets(posterior, candidates, confined=confined)
    if confined:
        suspicion = calibration.suspicion(probabilities, candidates, temperature)
    else:
        suspicion = (posterior * ~candidates).sum(axis=1)
    return Resolution(
        probabilities=posterior,
        suspicion=suspicion,
        likelihood=likelihood,
        temperatures=temperatures,
        confined=confined,
        calibrated=calibrated,
    )


def _fit_likelihood(data: LabelData, probabilities: np.ndarray, options: ResolveOptions) -> tuple[Likelihood, float]:
    """With the temperature that needs no true label."""
    if data.votes is not None:
        model = options.aggregator.fit(data.votes, probabilities)
        redundancy = model.redundancy(probabilities, data.votes)
        return Likelihood(vote_model=model, power=1 / redundancy), model.temperature * redundancy
    temperature = calibration.set_temperature(probabilities, data.rows.candidates)
    if miss_rate := miss_rate_of(data, options.miss_rate):
        # The temperature is meant for p alone, so this power cancels it for L.
        return Likelihood(miss_rate=miss_rate, power=max(temperature, 1.0)), temperature
    return Likelihood(), temperature
