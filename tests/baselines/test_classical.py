import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel

from candor.baselines.partial_labels.ecoc import Ecoc
from candor.baselines.partial_labels.instance_based import PlKnn
from candor.baselines.partial_labels.linear import Clpl
from candor.baselines.partial_labels.majority import Majority
from candor.baselines.partial_labels.neighbours import nearest
from candor.baselines.partial_labels.pl_le import PlLe
from candor.baselines.partial_labels.self_training import Sdim, Sure, disjoint_rows, project
from candor.contracts import FitContext
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.labels import kernels
from candor.labels.leave_one_out import LeaveOneOutKernel
from candor.tabular.data import CandidateRows

rng = np.random.default_rng(0)
FEATURES, TARGETS = rng.normal(size=(30, 4)), rng.random((30, 3))


def on_simplex(objective, size):
    constraint = {"type": "eq", "fun": lambda p: p.sum() - 1}
    return minimize(objective, np.ones(size) / size, bounds=[(0, 1)] * size, constraints=constraint, tol=1e-12).x


@given(st.integers(0, 1000))
def test_the_projection_solves_its_quadratic_programme(seed):
    rng = np.random.default_rng(seed)
    values, candidates = rng.normal(size=(2, 6)), (rng.random((2, 6)) < 0.6) | np.eye(2, 6, dtype=bool)
    projected = project(values, candidates)
    expected = on_simplex(lambda p: np.square(p - values[0, candidates[0]]).sum(), candidates[0].sum())
    np.testing.assert_allclose(projected[0, candidates[0]], expected, atol=1e-5)
    assert not projected[~candidates].any()


def test_sures_weight_step_on_its_worked_example():
    step = Sure(reward=0.3).weight_step(np.array([[True, True, False]]))
    np.testing.assert_allclose(step(np.array([[0.5, 0.3, 0.4]])), [[0.675, 0.325, 0]])


def test_sdims_weight_step_minimises_its_objective():
    candidates = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 1], [0, 1, 1]], bool)
    assert disjoint_rows(candidates).tolist() == [2, 1, 1, 0]
    scores = np.array([[0.5, 0.3, 0.4]] * 4)
    expected = on_simplex(lambda p: np.square(p - scores[0, :2]).sum() - 0.4 * np.square(p).sum(), 2)
    np.testing.assert_allclose(Sdim(reward=0.8).weight_step(candidates)(scores)[0, :2], expected, atol=1e-5)
    assert Sdim(reward=3).weight_step(candidates)(scores)[0].tolist() == [1, 0, 0]


def test_kernel_ridge_solves_its_linear_system_and_leaves_one_out():
    bordered = np.block([[rbf_kernel(FEATURES, gamma=0.2) + 0.1 * np.eye(30), np.ones((30, 1))], [np.ones(30), 0]])
    solution = np.linalg.solve(bordered, np.vstack([TARGETS, np.zeros(3)]))
    ridge = kernels.ExactRidge(FEATURES, 0.2, 0.1)
    expected = rbf_kernel(FEATURES, gamma=0.2) @ solution[:-1] + solution[-1]
    np.testing.assert_allclose(ridge.training_scores(TARGETS), expected)
    np.testing.assert_allclose(ridge.fit(TARGETS)(FEATURES), expected)
    without_first = kernels.ExactRidge(FEATURES[1:], 0.2, 0.1).fit(TARGETS[1:])
    np.testing.assert_allclose(ridge.leave_one_out(TARGETS)[:1], without_first(FEATURES[:1]))


def test_with_every_row_a_landmark_the_approximation_is_exact():
    approximate = kernels.LandmarkRidge(kernels.Landmarks(FEATURES, 0.2, FitContext()), 0.1)
    exact = kernels.ExactRidge(FEATURES, 0.2, 0.1)
    np.testing.assert_allclose(approximate.training_scores(TARGETS), exact.training_scores(TARGETS), atol=1e-6)
    np.testing.assert_allclose(approximate.fit(TARGETS)(FEATURES + 1), exact.fit(TARGETS)(FEATURES + 1), atol=1e-6)
    np.testing.assert_allclose(approximate.leave_one_out(TARGETS), exact.leave_one_out(TARGETS), atol=1e-6)


@pytest.mark.parametrize("method", [Sure(), Ecoc(), PlLe(), LeaveOneOutKernel()])
def test_large_data_takes_landmarks_and_says_so(method, monkeypatch):
    monkeypatch.setattr(kernels, "MOST_EXACT_ROWS", 100)
    monkeypatch.setattr(kernels, "LANDMARKS", 60)
    data, context = GeneratedSetsDataModule(source="wine").data, FitContext()
    model = method.fit(data.rows.take(np.arange(178) % 4 > 0), context)
    assert "60 landmark rows" in context.notes["approximation"]
    assert (model.predict_proba(data.rows.features[::4]).argmax(axis=1) == data.labels[::4]).mean() > 0.85


def test_a_row_is_never_its_own_neighbour_even_among_duplicates():
    _, neighbours = nearest(np.array([[0.0], [0], [0], [5]]), 2)
    assert [sorted(row) for row in neighbours[:3].tolist()] == [[1, 2], [0, 2], [0, 1]]


def test_pl_knn_and_majority_on_a_worked_example():
    rows = CandidateRows(np.array([[1.0], [3], [50]]), np.array([[1, 1, 0], [0, 1, 1], [0, 0, 1]], bool))
    # The two neighbours weigh 1 − 1/4 and 1 − 3/4.
    np.testing.assert_allclose(
        PlKnn(k=2).fit(rows, FitContext()).predict_proba(np.zeros((1, 1))), [[3 / 8, 4 / 8, 1 / 8]]
    )
    np.testing.assert_allclose(
        Majority().fit(rows, FitContext()).predict_proba(np.zeros((1, 1))), [[1 / 6, 1 / 3, 1 / 2]]
    )


def test_clpl_reaches_the_minimum_of_its_objective():
    candidates = (TARGETS > 0.6) | (TARGETS.max(axis=1, keepdims=True) == TARGETS)

    def objective(flat):
        weights, total = flat.reshape(5, 3), 0
        for z, inside in zip(FEATURES @ weights[:4] + weights[4], candidates, strict=True):
            total += max(0, 1 - z[inside].mean()) ** 2 + sum(max(0, 1 + score) ** 2 for score in z[~inside])
        return np.square(weights[:4]).sum() / 2 + 2 * total

    fitted = Clpl(c=2).fit_scaled(FEATURES, candidates, FitContext())
    ours = objective(np.vstack([fitted.weights, fitted.intercept]))
    assert ours == pytest.approx(minimize(objective, np.zeros(15)).fun, rel=1e-4)
