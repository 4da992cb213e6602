"""Which rows can be accepted unseen, and a set of labels for each."""

from typing import Any

import numpy as np

from candor.labels.guarantees import accept_threshold, checks_that_would_help, coverage_threshold, fewest_to_accept
from candor.pipelines.partial_labels.options import ResolveOptions
from candor.tabular.data import UNKNOWN, LabelData


def decide(
    data: LabelData, probabilities: np.ndarray, options: ResolveOptions, *, confined: bool
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The columns `accept` and `label_set`, if they are asked for, and the findings behind them.

    A lone candidate is taken on trust, unless there is reason to think that sets can miss the truth.
    """
    candidates, labels, known = data.rows.candidates, data.labels, data.labels != UNKNOWN
    trusts_sets = confined and candidates[known, labels[known]].all()
    ambiguous = candidates.sum(axis=1) > 1 if trusts_sets else np.ones(len(labels), dtype=bool)
    unchecked = np.ones(len(labels), dtype=bool) if data.checks is None else data.checks.labels == UNKNOWN
    sample, top, best = ambiguous & data.random_sample, probabilities.max(axis=1), probabilities.argmax(axis=1)
    shared = {"sample": int(sample.sum()), "on_trust": int((~ambiguous & unchecked).sum())}
    shared["not_random"] = int((known & ~data.random_sample).sum())
    columns, findings = {}, {}
    if (precision := options.precision) is not None:
        right = (best == labels)[sample]
        threshold = accept_threshold(top[sample], right, precision)
        columns["accept"] = accept = ~ambiguous | (top >= threshold)
        findings["accept"] = shared | {
            "precision": precision,
            "threshold": threshold if np.isfinite(threshold) else None,
            "accepted": int((accept & unchecked).sum()),
            "to_review": int((~accept & unchecked).sum()),
            "fewest": fewest_to_accept(precision),
            "ambiguous_share": float(ambiguous.mean()),
            "would_help": checks_that_would_help(top[sample], right, top[ambiguous & ~sample], precision),
        }
    if (coverage := options.coverage) is not None:
        threshold = coverage_threshold(probabilities[sample, labels[sample]], coverage)
        members = (probabilities >= threshold) & (candidates | (not confined))
        members[np.arange(len(best)), best] = True
        names = np.array(data.classes, dtype=object)
        ranked = (
            np.flatnonzero(row)[np.argsort(-p[row], kind="stable")]
            for row, p in zip(members, probabilities, strict=True)
        )
        columns["label_set"] = np.array(["|".join(names[classes]) for classes in ranked], dtype=object)
        findings["label_sets"] = shared | {
            "coverage": coverage,
            "threshold": threshold,
            "mean_size": float(members[unchecked].sum() / max(1, unchecked.sum())),
            "holds": bool(threshold > 0 or trusts_sets or not confined),
        }
    return columns, findings
