import numpy as np
import pytest

from candor.evaluation.top import clear_winner, credit, top_metrics


def test_precision_and_recall_of_a_short_list():
    is_hidden = np.isin(np.arange(400), [0, 50, 99, 100, 399])
    expected = {"precision_at_100": 0.03, "precision_at_1000": 5 / 400, "recall_at_100": 0.3, "recall_at_1000": 0.5}
    assert top_metrics(is_hidden, 10) == pytest.approx(expected)


def test_credit_is_the_share_of_lists_that_hold_a_pair():
    scores = np.array([1.0, 5, 3, 4, 2])
    assert credit(scores, size=4).tolist() == [0, 1, 0.5, 0.75, 0.25]
    assert credit(scores, size=2, owners=np.array([7, 7, 2, 7, 2])).tolist() == [0, 1, 1, 0.5, 0.5]


def test_a_lead_within_chance_does_not_displace_the_first():
    first = np.tile([1.0, 0], 50)
    assert clear_winner([first, np.append(np.ones(20), first[20:]), first / 2]) == 1
    assert clear_winner([first, np.append(1, 1 - first[1:])]) == 0
