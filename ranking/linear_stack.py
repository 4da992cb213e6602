"""Logistic regression on link heuristics. It is cheap enough to score every pair, so it serves in retrieval."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.content import Content, content_of
from candor.graphs.graph import FeatureBasis, Graph, LabelledPairs
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.non_edges import random_non_edges
from candor.graphs.products import row_products
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.structure import structure_of
from candor.ranking.retrieval import Rows

_ROUNDS = 5
_MOST_EDGES_A_ROUND = 5000


@dataclass(frozen=True, kw_only=True)
class StackModel:
    weights: np.ndarray  # in the order of `stack_features`
    bias: float
    basis: FeatureBasis | None = None  # the IDF of the fitted graph

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        return combine_passes((stack_features(graph.with_basis(self.basis), pairs) @ self.weights + self.bias)[None])

    def against_all(self, graph: Graph) -> Rows:
        neighbourhoods, content = structure_of(graph).neighbourhoods, content_of(graph.with_basis(self.basis))
        for_degree, for_allocation, for_two, for_four, *for_content = self.weights.tolist()
        step = SparseMatrix.from_scipy(neighbourhoods.one_step)
        allocation = (graph.adjacency * neighbourhoods.inverse_degrees[:, None]).tocsr()
        own = torch.tensor(for_degree * np.log1p(graph.degrees) + self.bias / 2, dtype=torch.float32)
        profiles = [] if content is None else [content.tfidf, neighbourhoods.normalised @ content.tfidf]
        fast_profiles = list(map(SparseMatrix.from_scipy, profiles))

        def rows(nodes: np.ndarray) -> np.ndarray:
            two = _columns(neighbourhoods.two_steps[nodes])
            scores = (step @ (step @ two)).sqrt_().mul_(for_four).add_(own[:, None]).add_(own[nodes])
            for weight, near in (
                (for_two, neighbourhoods.two_steps[nodes]),
                (for_allocation, graph.adjacency[nodes] @ allocation),
            ):
                near = near.tocoo()
                scores.numpy()[near.col, near.row] += weight * np.sqrt(near.data)
            for weight, profile, fast in zip(for_content, profiles, fast_profiles, strict=True):
                scores.add_(fast @ _columns(profile[nodes]), alpha=weight)
            return scores.numpy().T

        return rows


def fit_linear_stack(graph: Graph, *, seed: int, negatives: int = 5) -> StackModel:
    """Each edge is an example while hidden from the graph, as the links to be found are. Classes weigh alike."""
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(seed)
    rows, labels = [], []
    for part in np.array_split(rng.permutation(len(graph.edges)), _ROUNDS):
        hidden = part[:_MOST_EDGES_A_ROUND]
        examples = LabelledPairs(graph.edges[hidden], random_non_edges(graph, negatives * len(hidden), rng))
        rows.append(stack_features(graph.without(hidden), examples.pairs))
        labels.append(examples.labels)
    features = np.concatenate(rows)
    scale = features.std(axis=0) + 1e-6
    fitted = LogisticRegression(class_weight="balanced", max_iter=500).fit(features / scale, np.concatenate(labels))
    return StackModel(weights=fitted.coef_[0] / scale, bias=float(fitted.intercept_[0]), basis=basis_of(graph))


def basis_of(graph: Graph) -> FeatureBasis | None:
    return None if graph.features is None else FeatureBasis(idf=Content(graph.features, graph.basis).idf)


def stack_features(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """ln(1 + d_u) + ln(1 + d_v), √(resource allocation), √Â², √Â⁴ and, given features, their cosine C and ÂCÂ."""
    neighbourhoods = Neighbourhoods(graph)
    columns = [np.log1p(graph.degrees[pairs]).sum(axis=1), np.sqrt(neighbourhoods.resource_allocation(pairs))]
    columns += [np.sqrt(neighbourhoods.walks(pairs, steps)) for steps in (2, 4)]
    if (content := content_of(graph)) is not None:
        smoothed = (neighbourhoods.normalised @ content.tfidf).sorted_indices()
        columns += [row_products(profiles, profiles, pairs) for profiles in (content.tfidf, smoothed)]
    return np.stack(columns, axis=1)


def _columns(rows: sparse.csr_array) -> torch.Tensor:
    return torch.from_numpy(rows.T.toarray(order="C"))
