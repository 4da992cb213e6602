"""What the numbers beside a graph's edges mean: ratings on a scale, counts, or other strengths.

A column called rating or stars holds ratings, unless its values are mostly the lowest, with a long tail. So does a
score or an unnamed column between two kinds of node, if it goes up to 5 or 10 in whole or half steps and most values
are high. A rating is a link from 70% of the scale's top, or above 0 on a scale with both signs. Any other positive
value is a link of strength log(1 + value). The run asks where both readings are plausible.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from candor.graphs.weights import Weighting
from candor.tabular.source import Source

# What a column's name suggests. A "weight" may hold anything, and an "open" column has no name that tells.
Hint = Literal["rating", "count", "weight", "open", "unknown"]

_TOPS = (1, 2, 3, 4, 5, 7, 10, 20, 100)  # of the usual scales
_LIKED_FROM = 0.7  # of the top: four stars of five, or seven points of ten
_FEWEST_LIKED = 0.2  # a scale on which fewer ratings are good ones may count something


def infer_weighting(
    values: np.ndarray,
    *,
    column: str,
    hint: Hint,
    least: float | None,
    may_dislike: bool,
    has_two_kinds: Callable[[], bool],
    source: Source,
) -> tuple[Weighting, str]:
    """The reading of these `values` (m,), with NaN for a missing one, and what speaks for it.

    `least` is the user's `min_weight`. Without it, low ratings are dislikes only if the rows `may_dislike`.
    """
    known = values[~np.isnan(values)]
    positive = known[known > 0]
    are_counts = not (known % 1).any() and len(known) == (known >= 0).sum()
    strength = Weighting(column=column, kind="count" if are_counts else "strength", least=least)
    if least is not None:
        return replace(strength, kind="rating") if _parts_likes(positive, least, hint) else strength, ""
    if not may_dislike or not len(positive) or _is_centred_on_zero(known):
        return strength, ""
    if hint == "count":
        return strength, "by its name, "
    if hint != "rating" and not (_are_stars(positive) and has_two_kinds()):
        return strength, "nothing marks them as ratings, so "
    return _ratings_or(strength, positive, hint, source)


def _ratings_or(strength: Weighting, positive: np.ndarray, hint: Hint, source: Source) -> tuple[Weighting, str]:
    """For values that may be ratings. It asks unless their name or their shape settles it."""
    top = next((top for top in _TOPS if top >= positive.max()), np.inf)
    least = round(_LIKED_FROM * top, 1) if (positive % 1).any() else float(np.ceil(round(_LIKED_FROM * top, 1)))
    match _by_name(positive, least, top) if hint == "rating" else _by_shape(positive, least, top, hint):
        case "rating":
            why = "by its name" if hint == "rating" else "as most values are high"
            return replace(strength, kind="rating", least=least), f"a scale up to {top}, {why}: "
        case "strength":
            return strength, "they are unlike ratings on a scale, so "
    raise source.ask(
        "The values from {low:g} to {high:g} in {column} of {path} may be ratings, of which a low one is a dislike, "
        "or strengths, of which every one is a link.",
        "If they are ratings, give the least that is a like, as in `dataset.min_weight={least:g}`.",
        "If they are strengths, set `dataset.min_weight={low:g}`.",
        "If they are neither, set `dataset.weight=false`.",
        column=strength.column,
        low=positive.min(),
        high=positive.max(),
        least=min(least, positive.max()),
    )


def _parts_likes(positive: np.ndarray, least: float, hint: Hint) -> bool:
    """Whether a `least` value that the user gave parts likes from dislikes, and not strong links from weak ones."""
    if hint == "rating":
        return positive.max(initial=0) <= _TOPS[-1]
    return hint != "count" and _are_stars(positive) and least > positive.min()


def _are_stars(positive: np.ndarray) -> bool:
    """Whole or half steps up to 5 or 10."""
    return positive.max(initial=0) in (5, 10) and not (2 * positive % 1).any() and len(np.unique(positive)) > 2


def _is_centred_on_zero(known: np.ndarray) -> bool:
    """Then the sign tells a like from a dislike. A lone −1 beside stars only marks a missing rating."""
    negatives = np.unique(known[known < 0])
    return len(negatives) > 1 or (len(negatives) == 1 and (negatives[0] != -1 or known.max() <= 2))


def _by_name(positive: np.ndarray, least: float, top: float) -> str:
    """Of a column that is called a rating, as some libraries call counts too."""
    if np.ptp(positive) == 0:
        return "strength"
    if top > 2 and (positive >= least).mean() >= _FEWEST_LIKED:
        return "rating"
    is_mostly_lowest = top > 2 and np.median(positive) == positive.min() and (positive >= least).mean() < 0.1
    has_a_long_tail = top > 10 and np.median(positive) < positive.max() / 4
    return "strength" if is_mostly_lowest or has_a_long_tail or top == np.inf else "unclear"


def _by_shape(positive: np.ndarray, least: float, top: float, hint: Hint) -> str:
    """People mostly rate what they like, whereas counts are mostly small."""
    high, low = (positive >= least).mean(), (positive <= 0.4 * top).mean()
    if high >= max(1.5 * low, 1 / 3):
        return "rating" if hint == "open" else "unclear"
    return "unclear" if hint == "open" and high >= _FEWEST_LIKED else "strength"
