import numpy as np
import pytest

from candor.evaluation.partial_labels import best_candidate, partial_label_metrics

PROBABILITIES = np.array([[0.5, 0.3, 0.2], [0.6, 0.2, 0.2], [0.1, 0.1, 0.8], [0.7, 0.2, 0.1]])
CANDIDATES = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 0], [1, 1, 0]], bool)


def test_worked_example():
    assert partial_label_metrics(PROBABILITIES, CANDIDATES, np.array([0, 0, 0, 1])) == pytest.approx(
        {
            "accuracy": 1 / 2,
            "balanced_accuracy": (2 / 3 + 0) / 2,  # class 2 is predicted but never true
            "covering_rate": 3 / 4,
            "approximated_accuracy": (5 / 8 + 1 + 0 + 7 / 9) / 4,
            "partial_risk": 1 / 4,
            "cc_risk": -np.log(0.8 * 0.6 * 0.2 * 0.9) / 4,
        }
    )


def test_accuracy_counts_labelled_rows_only():
    assert partial_label_metrics(PROBABILITIES, CANDIDATES, np.array([0, -1, -1, -1]))["accuracy"] == 1
    assert partial_label_metrics(PROBABILITIES, CANDIDATES, np.full(4, -1))["accuracy"] is None


def test_the_resolved_label_is_a_candidate_even_when_all_their_scores_are_negative():
    assert best_candidate(np.array([[3.0, -2, -1]]), np.array([[False, True, True]])).tolist() == [2]
