"""Further measurements on a fitted classifier, which test the DNPL paper's account of why it generalises."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from candor.contracts import Classifier, FitContext, PartialLabelMethod
from candor.datamodules.partial_labels.datamodule import Fold
from candor.evaluation.partial_labels import cc_risk, covering_rate
from candor.evaluation.theory import ambiguity_degree, lempel_ziv_complexity
from candor.labels.scaling import Scaling
from candor.lightning_modules.partial_labels.losses import SignAgreement
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.tabular.data import CandidateRows, LabelData

_MOST_PROBE_ROWS = 2000  # counting phrases takes quadratic time


def training_risks(classifier: Classifier, rows: CandidateRows) -> dict[str, float]:
    probabilities = classifier.predict_proba(rows.features)
    return {
        "rows": len(rows),
        "partial_risk": 1 - covering_rate(probabilities, rows.candidates),
        "cc_risk": cc_risk(probabilities, rows.candidates),
    }


def capacity(method: DeepPartialLabels, data: LabelData, fold: Fold, context: FitContext) -> dict[str, float]:
    """What Theorems 1 and 2 need. The Rademacher complexity is estimated from below by fitting random signs."""
    rows = data.rows.take(fold.train)
    positive = np.random.default_rng(context.seed).random((len(rows), 1)) < 0.5
    fitted = replace(method, loss=SignAgreement).fit(CandidateRows(rows.features, positive), context.within("signs"))
    network = method.network(in_features=rows.features.shape[1], classes=len(data.classes))
    return {
        "classes": len(data.classes),
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "ambiguity": ambiguity_degree(data.rows.candidates, data.labels),
        "rademacher": float(np.mean(np.where(positive, 1, -1) * np.tanh(fitted.scores(rows.features)))),
    }


def simplicity(
    method: PartialLabelMethod, classifier: Classifier, data: LabelData, fold: Fold, context: FitContext
) -> dict[str, Any]:
    """Compare `classifier` with a twin that was fitted to the same sets dealt out to the rows at random."""
    rng = np.random.default_rng(context.seed)
    train, test = data.rows.take(fold.train), data.rows.take(fold.test)
    shuffled = CandidateRows(train.features, rng.permutation(train.candidates))
    probes = {"training": _probe_rows(train.features, rng), "held_out": _probe_rows(test.features, rng)}
    fits = {"true": (classifier, train), "random": (method.fit(shuffled, context.within("random sets")), shuffled)}
    return {
        sets: {
            **training_risks(model, rows),
            **{
                name: lempel_ziv_complexity(model.predict_proba(x).argmax(axis=1).tolist())
                for name, x in probes.items()
            },
        }
        for sets, (model, rows) in fits.items()
    }


def _probe_rows(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Similar rows side by side, so that a smooth function gives long runs. No model or label decides the order."""
    features = rng.permutation(features)[:_MOST_PROBE_ROWS]
    return features[leaves_list(linkage(Scaling.fit("zscore", features)(features), "ward"))]
