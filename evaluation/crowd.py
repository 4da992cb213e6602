"""How reliable each person is, and so what their votes say about an item's class (Dawid and Skene, 1979)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

_PRIOR_VOTES = 5.0
ROUNDS = 10  # of EM


@dataclass(frozen=True, kw_only=True)
class Votes:
    """v answers, each one class or a set of them."""

    item: np.ndarray  # (v,) row numbers
    person: np.ndarray  # (v,) places in `people`
    answers: sparse.csr_array  # (v, K) bool, with at least one in each row
    people: list[str]
    items: int

    def take(self, rows: np.ndarray) -> Self:
        """The votes on those items, which are numbered anew."""
        place = np.full(self.items, -1)
        place[rows] = np.arange(len(rows))
        kept = np.flatnonzero(place[self.item] >= 0)
        return replace(
            self, item=place[self.item[kept]], person=self.person[kept], answers=self.answers[kept], items=len(rows)
        )

    @property
    def arrays(self) -> list[np.ndarray | sparse.csr_array]:
        return [self.item, np.array(self.people)[self.person], self.answers]

    def shares(self) -> np.ndarray:
        """(n, K). A set shares its vote among its classes, and an item without votes is even."""
        counts = _summed(self.answers.toarray() / self.answers.sum(axis=1)[:, None], self.item, self.items) + 1e-9
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def vote_of_mark(self) -> np.ndarray:
        """A mark is one class of one answer; `answers.indices` gives its class."""
        return np.repeat(np.arange(len(self.item)), np.diff(self.answers.indptr))


@dataclass(frozen=True, kw_only=True)
class Crowd:
    """C_j[k, l], the chance that person j says l of an item of class k, held as the counts behind it.

    Someone who gives a set has said one of its classes, and added the others for no reason.
    """

    people: list[str]
    habits: np.ndarray  # (h,) j × K + l, sorted, for each answer l that person j has ever given
    counts: np.ndarray  # (h, K) how often that was of each class k
    seen: np.ndarray  # (people, K) how many items of each class they judged
    accuracy: np.ndarray  # (people,)
    pooled: np.ndarray  # (K, K) C of all people together

    def log_likelihood(self, votes: Votes) -> np.ndarray:
        """log L (n, K) of new votes. A stranger counts as the average person."""
        number = {name: place for place, name in enumerate(self.people)}
        person = np.array([number.get(name, -1) for name in votes.people], dtype=int)[votes.person]
        return _log_likelihood(votes, self._chances(person[votes.vote_of_mark], votes.answers.indices))

    def commonest_mistake(self, person: int) -> tuple[int, int] | None:
        """The class, and what they say instead; None unless that has happened three times."""
        start, stop = np.searchsorted(self.habits, np.array([person, person + 1]) * len(self.pooled))
        said = self.habits[start:stop] % len(self.pooled)
        wrong = self.counts[start:stop] * (said[:, None] != np.arange(len(self.pooled)))
        if wrong.max(initial=0) < 2.5:
            return None
        habit, true = np.unravel_index(wrong.argmax(), wrong.shape)
        return int(true), int(said[habit])

    def reordered(self, order: list[int]) -> Self:
        """With its class number `order[k]` as its k-th."""
        person, said = np.divmod(self.habits, len(order))
        habits = person * len(order) + np.argsort(order)[said]
        counts, pooled = self.counts[np.argsort(habits)][:, order], self.pooled[order][:, order]
        return replace(self, habits=np.sort(habits), counts=counts, seen=self.seen[:, order], pooled=pooled)

    def _chances(
        self, person: np.ndarray, said: np.ndarray, own: np.ndarray | float = 0.0, seen: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """C_person[:, said] for each mark, without the counts `own` and `seen`."""
        classes, is_known = len(self.pooled), (person >= 0)[:, None]
        place = np.searchsorted(self.habits, person * classes + said).clip(max=len(self.habits) - 1)
        counts = self.counts[place] * (self.habits[place] == person * classes + said)[:, None]
        # Until a person's own record says otherwise they err like everyone, but as often as they do in general.
        usual, right = np.average(self.accuracy, weights=self.seen.sum(axis=1)), self.pooled.diagonal()
        own_accuracy = np.where(is_known, self.accuracy[person, None], usual)
        odds = own_accuracy * (1 - usual) / (usual * (1 - own_accuracy))
        prior = self.pooled.T[said] * np.where(said[:, None] == np.arange(classes), odds, 1) / (1 + right * (odds - 1))
        return (np.maximum(counts - own, 0) + _PRIOR_VOTES * prior) / (
            self.seen[person] * is_known - seen + _PRIOR_VOTES
        )


class Weighing:
    """The two steps of EM over one set of votes."""

    def __init__(self, votes: Votes) -> None:
        self.votes, classes = votes, votes.answers.shape[1]
        self.person, self.said = votes.person[votes.vote_of_mark], votes.answers.indices
        self.habits, self.habit_of_mark = np.unique(self.person * classes + self.said, return_inverse=True)
        self.chances = np.where(self.said[:, None] == np.arange(classes), 0.8, 0.2 / (classes - 1))

    def step(self, posterior: np.ndarray) -> tuple[Crowd, np.ndarray]:
        """The crowd, if the items' classes are as `posterior` (n, K) says, and then log L (n, K).

        Each vote is weighed by its giver's other votes, so that it cannot vouch for itself.
        """
        votes, people, classes = self.votes, len(self.votes.people), posterior.shape[1]
        vote, seen = votes.vote_of_mark, posterior[votes.item[votes.vote_of_mark]]
        own = seen * self.chances / _summed(self.chances, vote, len(votes.item))[vote]
        right = np.bincount(self.person, own[np.arange(len(own)), self.said], minlength=people)
        usual = (right.sum() + 1) / (len(votes.item) + 2)
        pooled = _summed(own, self.said, classes).T
        pooled += _PRIOR_VOTES * np.where(np.eye(classes), usual, (1 - usual) / (classes - 1))
        crowd = Crowd(
            people=votes.people,
            habits=self.habits,
            counts=_summed(own, self.habit_of_mark, len(self.habits)),
            seen=_summed(posterior[votes.item], votes.person, people),
            accuracy=(right + _PRIOR_VOTES * usual) / (np.bincount(votes.person, minlength=people) + _PRIOR_VOTES),
            pooled=pooled / pooled.sum(axis=1, keepdims=True),
        )
        self.chances = crowd._chances(self.person, self.said, own, seen)
        return crowd, _log_likelihood(votes, self.chances)


def fit_crowd(votes: Votes, probabilities: np.ndarray) -> Crowd:
    """`probabilities` (n, K) are what is believed of each item apart from its votes."""
    weighing, beliefs, logs = Weighing(votes), votes.shares(), np.log(np.maximum(probabilities, 1e-30))
    for _ in range(ROUNDS):
        crowd, log_likelihood = weighing.step(beliefs)
        beliefs = softmax(logs + log_likelihood, axis=1)
    return crowd


def _log_likelihood(votes: Votes, chances: np.ndarray) -> np.ndarray:
    each = np.log(_summed(chances, votes.vote_of_mark, len(votes.item)))
    return _summed(each, votes.item, votes.items)


def _summed(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """The sum of the rows of each group."""
    return sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))), (groups, len(group))) @ values
