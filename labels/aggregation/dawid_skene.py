"""How reliable each person is, and so what their votes say about an item's class (Dawid and Skene, 1979)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from candor.evaluation.blocks import LARGE, by_rows
from candor.labels.aggregation.rules import Rules
from candor.tabular.votes import Votes, tally

_PRIOR_VOTES = 5.0
ROUNDS = 10  # of EM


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
    rules: Rules | None = None  # the voters whose votes count without their C

    def log_likelihood(self, votes: Votes) -> np.ndarray:
        """log L (n, K) of new votes. A stranger counts as the average person."""
        total, known = self._of_rules(votes), replace(votes, annotator=votes.voters_among(self.people))
        for block in known.blocks():
            self._add(total, block, self._chances(block.annotator[block.vote_of_mark], block.answers.indices))
        return total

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
        seen, rules = self.seen[:, order], self.rules and self.rules.reordered(order)
        return replace(self, habits=np.sort(habits), counts=counts, seen=seen, pooled=pooled, rules=rules)

    @cached_property
    def _rule_numbers(self) -> np.ndarray:
        return np.flatnonzero(np.isin(self.people, self.rules.names if self.rules else []))

    def _of_rules(self, votes: Votes) -> np.ndarray:
        return self.rules.log_likelihood(votes) if self.rules else np.zeros((votes.items, len(self.pooled)))

    def _add(self, total: np.ndarray, votes: Votes, chances: np.ndarray) -> None:
        """Add the log-likelihood of those votes that are no rule's to their items' rows of `total`."""
        each = np.log(_summed(chances, votes.vote_of_mark, len(votes.item)))
        if self.rules:
            each[np.isin(votes.annotator, self._rule_numbers)] = 0
        items, item = np.unique(votes.item, return_inverse=True)
        total[items] += _summed(each, item, len(items))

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
    """The two steps of EM over one set of votes. `prior` (K,) gives the classes' shares."""

    def __init__(self, votes: Votes, prior: np.ndarray) -> None:
        self.votes, self.rules, classes = votes, Rules.fit(votes, prior), votes.answers.shape[1]
        vote, said = votes.vote_of_mark, votes.answers.indices
        self.habits, habit = np.unique(votes.annotator[vote] * classes + said, return_inverse=True)
        item, in_set = votes.item[vote], votes.sizes[vote] > 1
        self.lone_marks = tally(habit[~in_set], item[~in_set], (len(self.habits), votes.items))
        self.set_habits, self.set_items = habit[in_set], item[in_set]
        # For each mark of a set and each true class: the chance that it is the one that the person meant.
        chances = np.where(said[in_set, None] == np.arange(classes), 0.8, 0.2 / (classes - 1))
        self.meant = _within_answers(chances, vote[in_set])

    def step(self, posterior: np.ndarray) -> tuple[Crowd, np.ndarray]:
        """The crowd, if the items' classes are as `posterior` (n, K) says, and then log L (n, K).

        Each vote is weighed by its giver's other votes, so that it cannot vouch for itself.
        """
        if len(self.habits) * posterior.shape[1] > LARGE:
            posterior = posterior.astype(np.float32, copy=False)
        crowd, start = self._crowd(posterior), 0
        total = crowd._of_rules(self.votes)
        for block in self.votes.blocks():
            vote = block.vote_of_mark
            seen, in_set = posterior[block.item[vote]], block.sizes[vote] > 1
            own, meant = seen.copy(), self.meant[start : (start := start + in_set.sum())]
            own[in_set] *= meant
            chances = crowd._chances(block.annotator[vote], block.answers.indices, own, seen)
            meant[:] = _within_answers(chances[in_set], vote[in_set])
            crowd._add(total, block, chances)
        return crowd, total

    def _crowd(self, posterior: np.ndarray) -> Crowd:
        votes, people, classes = self.votes, len(self.votes.annotators), posterior.shape[1]
        counts, (person, said) = self.lone_marks @ posterior, np.divmod(self.habits, classes)
        np.add.at(counts, self.set_habits, posterior[self.set_items] * self.meant)
        right = np.bincount(person, counts[np.arange(len(counts)), said], minlength=people)
        usual = (right.sum() + 1) / (len(votes.item) + 2)
        pooled = _summed(counts, said, classes).T
        pooled = pooled + _PRIOR_VOTES * np.where(np.eye(classes), usual, (1 - usual) / (classes - 1))
        return Crowd(
            people=votes.annotators,
            habits=self.habits,
            counts=counts,
            seen=votes.voted @ posterior,
            accuracy=(right + _PRIOR_VOTES * usual) / (np.bincount(votes.annotator, minlength=people) + _PRIOR_VOTES),
            pooled=pooled / pooled.sum(axis=1, keepdims=True),
            rules=self.rules,
        )


def fit_crowd(votes: Votes, probabilities: np.ndarray) -> Crowd:
    """`probabilities` (n, K) are what is believed of each item apart from its votes."""
    weighing, beliefs = Weighing(votes, probabilities.mean(axis=0, dtype=np.float64)), votes.shares()
    for _ in range(ROUNDS - 1):
        beliefs = posterior(probabilities, weighing.step(beliefs)[1])
    return weighing.step(beliefs)[0]


def posterior(probabilities: np.ndarray, log_likelihood: np.ndarray) -> np.ndarray:
    """∝ p L."""

    def of_block(p: np.ndarray, log_l: np.ndarray) -> np.ndarray:
        return softmax(np.log(np.maximum(p, 1e-30)) + log_l, axis=1)

    return by_rows(of_block, probabilities, log_likelihood, width=probabilities.shape[1])


def _within_answers(chances: np.ndarray, vote: np.ndarray) -> np.ndarray:
    """Each mark's share of its answer."""
    votes, vote = np.unique(vote, return_inverse=True)
    return chances / _summed(chances, vote, len(votes))[vote]


def _summed(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """The sum of the rows of each group."""
    return tally(group, np.arange(len(group)), (groups, len(group))) @ values
