"""PL-LE (Xu, Lv and Geng, 2019), re-implemented: enhance the candidate sets into distributions, then regress."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel

from candor.baselines.partial_labels.neighbours import nearest, neighbour_graph
from candor.contracts import Classifier, FitContext
from candor.labels.classical import ClassicalMethod, normalised
from candor.labels.kernels import ExactRidge, KernelClassifier, LandmarkRidge, kernel_ridge
from candor.options import Count, NonNegative, Positive, checked

_ENHANCEMENT_RIDGE = 0.01


@checked
@dataclass(frozen=True, kw_only=True)
class PlLe(ClassicalMethod):
    """PL-LE (Xu, Lv and Geng, 2019): enhances the candidate sets into distributions, and regresses on those.

    The regressor lacks the paper's insensitive zone.

    Args:
        k: How many nearest neighbours each row has.
        smoothness: λ, how strongly neighbours are drawn to the same distribution.
        c1: The regression's weight on fitting the distributions.
        c2: Its weight on setting the candidates above the other classes.
    """

    k: Count = 20
    smoothness: NonNegative = 0.01  # λ
    c1: Positive = 1.0
    c2: NonNegative = 1.0

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        # With no insensitive zone, the paper's second stage is kernel ridge regression on shifted targets.
        regression = kernel_ridge(features, 1 / (2 * self.c1), context)
        distributions = softmax(self._enhance(features, candidates, regression), axis=1)
        contrast = normalised(candidates) - normalised(~candidates)
        return KernelClassifier(scores=regression.fit(distributions + self.c2 * contrast / (2 * self.c1)))

    def _enhance(
        self, features: np.ndarray, candidates: np.ndarray, regression: ExactRidge | LandmarkRidge
    ) -> np.ndarray:
        """The kernel model E that minimises |E − M|² + λ tr(Eᵀ L E), with L the neighbour graph's Laplacian."""
        distances, neighbours = nearest(features, self.k)
        graph = neighbour_graph(neighbours, np.exp(-(distances**2) / 2))
        smoothing = (sparse.eye_array(len(features)) + self.smoothness * laplacian((graph + graph.T) / 2)).tocsr()
        if isinstance(regression, ExactRidge):
            basis = rbf_kernel(features.astype(np.float64), gamma=regression.gamma) + 1
            system, targets = smoothing @ basis, candidates.astype(float)
        else:
            basis = np.hstack([regression.landmarks.centred, np.ones((len(features), 1))])
            system, targets = basis.T @ (smoothing @ basis), basis.T @ candidates
        system[np.diag_indices_from(system)] += _ENHANCEMENT_RIDGE
        return basis @ np.linalg.solve(system, targets)
