"""What a random sample of verified labels lets one promise of the others.

For `resolve.precision`, the random checks are sorted by probability, and ever longer lists from the top are tested with
Clopper and Pearson's one-sided bound. The scan starts at the length that the probabilities alone make likeliest to
pass, and stops at the first failure. At 0.95, a list of 45 rows passes with no mistake, 77 with one and 105 with two.

`resolve.coverage` is split conformal prediction. For 0.9 and n checks, the threshold is the ⌈0.9 (n + 1)⌉-th highest
probability of the true class, and a set always holds the top class. A check that names no class counts as a miss.
"""

import math

import numpy as np
import scipy

CONFIDENCE = 0.9
_FURTHER_CHECKS = (25, 50, 100, 200, 400, 800)
_DRAWS = 41
_UNFORESEEN = 0.005  # the share of labels that are wrong however sure the model is


def fewest_to_accept(precision: float) -> int:
    """The shortest faultless list that proves that precision."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(precision))


def accept_threshold(probabilities: np.ndarray, right: np.ndarray, precision: float) -> float:
    """The lowest probability down to which labels are that precise, by Clopper and Pearson's bound; ∞ if none.

    Ever longer lists are tested, and the first failure ends it, so the chance of any false pass is that of one test.
    Which lists, and where to start, must not depend on `right`.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked, wrong = probabilities[order], np.cumsum(~right[order])
    sizes = np.flatnonzero(np.diff(ranked, append=-1) != 0) + 1  # equal probabilities go together
    allowed = scipy.stats.binom.ppf(1 - CONFIDENCE, sizes, 1 - precision) - 1  # the most mistakes that each may have
    # A list that is longer than the last but allows no more mistakes could only end the scan early.
    is_tested = ((np.diff(allowed, prepend=-1) > 0) | (sizes == len(ranked))) & (allowed >= 0)
    if not is_tested.any():
        return math.inf
    sizes, allowed = sizes[is_tested], allowed[is_tested]
    # One confident mistake fails the shortest list, so the scan starts at the one that is likeliest to pass.
    start = scipy.stats.poisson.cdf(allowed, np.cumsum(1 - ranked + _UNFORESEEN)[sizes - 1]).argmax()
    passed = sizes[start:][np.logical_and.accumulate((wrong[sizes - 1] <= allowed)[start:])]
    return float(ranked[passed[-1] - 1]) if len(passed) else math.inf


def coverage_threshold(of_the_truth: np.ndarray, coverage: float) -> float:
    """Split conformal prediction: the classes of at least this probability hold the truth that often.

    `of_the_truth` is −∞ for a row that no set can be said to cover. If those are too many, so is the threshold.
    """
    rank = math.ceil(round((len(of_the_truth) + 1) * coverage, 9))
    return float(np.sort(of_the_truth)[-rank]) if rank <= len(of_the_truth) else 0.0


def checks_that_would_help(
    probabilities: np.ndarray,
    right: np.ndarray,
    others: np.ndarray,
    precision: float,
    *,
    has_class: np.ndarray | None = None,
) -> tuple[int, int] | None:
    """The fewest further random checks that would spare more work than they cost, and how many rows they would add.

    It draws their answers as if the probabilities of the unverified rows, `others`, were right, and takes the median.
    `has_class` is False for the checks that named no class. A row that ranks beside such a check will fare no better.
    """
    chances = others
    if has_class is not None and not has_class.all():
        order = np.argsort(probabilities, kind="stable")
        # Equal probabilities are spread over all the checks that have them.
        first, last = (np.searchsorted(probabilities[order], others, side=side) for side in ("left", "right"))
        beside = first + np.arange(len(others)) % np.maximum(last - first, 1)
        chances = others * has_class[order][beside.clip(max=len(order) - 1)]
    rng, accepted = np.random.default_rng(0), (others >= accept_threshold(probabilities, right, precision)).sum()
    for further in (count for count in _FURTHER_CHECKS if count < len(others)):
        gains = []
        for _ in range(_DRAWS):
            rows = rng.choice(len(others), further, replace=False)
            drawn, answers = others[rows], np.concatenate([right, rng.random(further) < chances[rows]])
            threshold = accept_threshold(np.concatenate([probabilities, drawn]), answers, precision)
            gains.append((others >= threshold).sum() - (drawn >= threshold).sum() - accepted)
        if (gain := int(np.median(gains))) > further:
            return further, gain
    return None
