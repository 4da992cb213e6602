"""Scores the pairs that a file names with a saved model."""

from pathlib import Path
from typing import Any

import numpy as np

from candor.models.links import GraphModel
from candor.readers.links.pair_files import read_pairs
from candor.readers.sheets.cells import read_cells


def score_pairs(
    model: GraphModel, path: Path, remarks: list[str], *, decimal: str | None = None, **reading: Any
) -> dict[str, Any]:
    """`probability` is the shortlist's kind if the model has one, and otherwise the balanced kind."""
    cells = read_cells(path, options=list(reading), **reading)
    pairs = read_pairs(cells, model.graph)
    remarks += cells.remarks
    scores, linked = model.predict(pairs), (model.known or model.graph).has_edges(pairs)
    probability = scores.probability if model.shortlist is None else model.link_probability(pairs)
    return {
        "source": model.graph.ids[pairs[:, 0]],
        "target": model.graph.ids[pairs[:, 1]],
        "probability": np.minimum(probability, 0.9999),
        "balanced_probability": np.minimum(scores.probability, 0.9999),
        "spread": scores.sigma,
        "already_linked": linked,
    }
