"""What the pipeline says about a user's table before it trains."""

from collections import Counter

import numpy as np

from candor.errors import Caution, names
from candor.evaluation.learnability import has_candidate_among, never_alone, shadows
from candor.readers.partial_labels.rows import PartialLabelData


def diagnosis(data: PartialLabelData) -> list[str]:
    """Can these classes be learned from these sets?"""
    candidates, classes = data.rows.candidates, np.array(data.classes)
    sizes = candidates.sum(axis=1)
    lines = [
        f"Candidate sets hold {sizes.min()} to {sizes.max()} classes, {sizes.mean():.1f} on average; "
        f"{np.mean(sizes == 1):.0%} hold just one."
    ]
    if len(rare := never_alone(candidates)):
        lines.append(f"Never seen alone, and so harder to learn: {names(classes[rare].tolist())}.")
    if hidden := shadows(candidates):
        pairs = [
            f"{classes[number]} (always with {names(classes[others].tolist(), most=3)})"
            for number, others in hidden.items()
        ]
        lines.append(
            Caution(
                f"These classes never appear without another, so they cannot be told from it: {names(pairs)}. The "
                f"{has_candidate_among(candidates, list(hidden)).sum():,} rows that have one as a candidate are "
                "marked; do not trust their probabilities."
            )
        )
    else:
        lines.append("Each class appears somewhere without each other one, so all can be told apart in principle.")
    if repeated := [name or "(empty)" for name, count in Counter(data.ids).items() if count > 1]:
        lines.append(
            Caution(
                f"Some ids name several rows: {names(repeated)}. Labels that you add to to_check.csv could not be "
                "matched to them; set dataset.id to a column that names each row once."
            )
        )
    return lines
