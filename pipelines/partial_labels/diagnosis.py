"""What the pipeline says about a user's table before it trains."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from candor.errors import Notice, names, warning
from candor.evaluation.learnability import has_candidate_among, never_alone, shadows
from candor.tabular.data import LabelData


def diagnosis(data: LabelData) -> list[str]:
    """Can these classes be learned from these sets?"""
    candidates, classes = data.rows.candidates, np.array(data.classes)
    sizes = candidates.sum(axis=1)
    lines = [
        f"Candidate sets hold {sizes.min()} to {sizes.max()} classes, {sizes.mean():.1f} on average; "
        f"{np.mean(sizes == 1):.0%} hold just one."
    ]
    if votes := data.votes:
        lines = [
            f"{len(votes.annotators):,} people gave {len(votes.item):,} votes, {len(votes.item) / votes.items:.1f} for "
            "each row. Each vote is weighed by its giver's reliability"
            + ("." if data.rows.features.size else "; there are no features, so no classifier is trained.")
        ]
    lines += _signs_of_a_misreading(data)
    if len(rare := never_alone(candidates)):
        lines.append(f"Never seen alone, and so harder to learn: {names(classes[rare].tolist())}.")
    if hidden := shadows(candidates):
        pairs = [
            f"{classes[number]} (always with {names(classes[others].tolist(), most=3)})"
            for number, others in hidden.items()
        ]
        lines.append(
            warning(
                f"These classes never appear without another, so they cannot be told from it: {names(pairs)}. The "
                f"{has_candidate_among(candidates, list(hidden)).sum():,} rows that have one as a candidate are "
                "marked; do not trust their probabilities."
            )
        )
    elif not candidates.all():
        lines.append("Each class appears somewhere without each other one, so all can be told apart in principle.")
    if repeated := [name or "(empty)" for name, count in Counter(data.ids).items() if count > 1]:
        lines.append(
            warning(
                f"Some ids name several rows: {names(repeated)}. Set dataset.id to a column that names each row "
                "once, so that you can tell them apart in resolved.csv."
            )
        )
    return lines


def _signs_of_a_misreading(data: LabelData) -> Iterator[Notice]:
    candidates, classes = data.rows.candidates, data.classes
    sizes, uses = candidates.sum(axis=1), candidates.sum(axis=0)
    if candidates.all() and data.votes is None:
        yield warning(
            "No class can be told from another: every row has every class as a candidate. Check that "
            "dataset.candidates names the right column, and that it holds each row's own candidates."
        )
    elif (sizes == 1).all() and data.votes is None:
        yield warning(
            f"Every set has just one member, so there is nothing to resolve. The classes are {names(classes, most=5)}. "
            "If a cell holds several names, set dataset.candidate_separator. If a row is only one vote, set "
            "dataset.id and dataset.annotator."
        )
    elif broken := [name for name in classes if _is_a_fragment(name)]:
        yield warning(
            f"These classes look like pieces of a printed list: {names(broken, most=3)}. Write each set as names "
            "joined by |, or as a JSON list."
        )
    elif joined := [name for name in classes if _is_several(name, set(classes))]:
        yield warning(
            f"These classes look like several others joined: {names(joined, most=3)}. If they are, join the names "
            "of every set with the same mark."
        )
    elif (uses == 1).sum() > max(10, len(classes) / 2):
        yield warning(
            f"Most classes occur only once ({names(np.array(classes)[uses == 1].tolist(), most=3)}), and nothing can "
            "be learned of those. Check that dataset.candidates names the right column, and that "
            "dataset.candidate_separator splits it."
        )
    if totals := [name for name, count in zip(classes, uses, strict=True) if count == 1 and name.casefold() == "total"]:
        yield warning(f"One row has the class {totals[0]}. If it sums the others, remove it.")
    if sum(bool(re.fullmatch(r"0\.\d+", name)) for name in classes) > max(2, len(classes) / 2):
        yield warning(
            f"The classes look like probabilities: {names(classes, most=5)}. Give the names of each row's candidates, "
            "or a 1 or a 0 for each class."
        )


def _is_a_fragment(name: str) -> bool:
    return '": ' in name or any(name.count(left) != name.count(right) for left, right in ("()", "[]", "{}"))


def _is_several(name: str, classes: set[str]) -> bool:
    parts = re.split(r"\s*[/+&|;,]\s*| or | ", name)
    return len(parts) > 1 and classes.issuperset(parts)
