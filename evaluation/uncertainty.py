"""Combines several stochastic passes of a link model into one probability and its spread."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, log_expit, logsumexp

__all__ = ["PairScores", "combine_passes"]

Rule = Literal["mean", "shrink", "shrink_logit", "temper"]


@dataclass(frozen=True, kw_only=True)
class PairScores:
    """A link model's view of m pairs, in float64. Rank on `logit`: probabilities tie near 0 and 1.

    Args:
        logit: (m,), of `probability`.
        mu: (m,), the mean probability over the passes, E-ΔUQ Eq. 4.
        sigma: (m,), its standard deviation, Eq. 5; 0 for a single pass.
    """

    logit: np.ndarray
    mu: np.ndarray
    sigma: np.ndarray

    @property
    def probability(self) -> np.ndarray:
        return expit(self.logit)

    def take(self, index: np.ndarray) -> "PairScores":
        return PairScores(logit=self.logit[index], mu=self.mu[index], sigma=self.sigma[index])


def joined(parts: list[PairScores]) -> PairScores:
    return PairScores(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


def combine_passes(logits: np.ndarray, rule: Rule = "mean") -> PairScores:
    """Combine K passes over m pairs.

    Args:
        logits: (K, m), with the mean s̄.
        rule: `mean` gives μ, `shrink` the paper's μ(1 − σ), `shrink_logit` sig(s̄(1 − σ)) and `temper`
            sig(s̄ / (1 + e^σ)).
    """
    logits = np.asarray(logits, dtype=np.float64)
    probabilities = expit(logits)
    mu = probabilities.mean(axis=0)
    sigma = probabilities.std(axis=0, ddof=1) if len(logits) > 1 else np.zeros_like(mu)
    match rule:
        case "mean":
            logit = _shrunk_logit(logits, np.zeros_like(sigma))
        case "shrink":
            logit = _shrunk_logit(logits, sigma)
        case "shrink_logit":
            logit = logits.mean(axis=0) * (1 - sigma)
        case "temper":
            logit = logits.mean(axis=0) / (1 + np.exp(sigma))
    return PairScores(logit=logit, mu=mu, sigma=sigma)


def _shrunk_logit(logits: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """logit(μ(1 − σ)), in log space so that confident pairs keep their order."""
    if len(logits) == 1:
        return logits[0]
    log_mu, log_rest = (logsumexp(log_expit(sign * logits), axis=0) for sign in (1, -1))
    with np.errstate(divide="ignore"):
        return log_mu + np.log1p(-sigma) - np.logaddexp(log_rest, log_mu + np.log(sigma))
