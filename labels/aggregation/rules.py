"""Labelling rules: voters that give their one answer or stay silent.

A confusion matrix learns nothing from such a voter, whose answer is the same for every true class. The information
is in whether it fired.

Each rule that fires multiplies its class's odds by (o (K − 1))^⅔. Here o is the odds that a vote is right, estimated
from how often two rules agree and kept between 4 and 6. Ties are settled by a model in which each rule fires at one
rate on its own class and at a lower one on the others. There a narrow rule that fires only within a broad one is an
exception, and overrules it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from candor.labels.aggregation import discounted
from candor.labels.aggregation.confusions import PRIOR_VOTES
from candor.tabular.votes import Votes, tally

_POWER_OF_A_CLASSIFIER = 1 / 3
_HIGHEST_ODDS = 6  # rules that overlap agree more often than they are right
_ROUNDS = 30  # of EM


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Each rule that fires casts one vote. Half a vote more, from which rules fired and which did not, settles ties."""

    names: list[str]
    firing: np.ndarray  # (rules, K) the chance that each fires on an item of each class
    shares: np.ndarray  # (K,) of the classes, as EM found them
    exceptions: np.ndarray  # (e, 2) a narrow rule, and a broad one that it contradicts whenever it fires
    prior: np.ndarray  # (K,) the class shares by which the likelihood will be multiplied
    odds: float  # that a vote is right

    @classmethod
    def fit(cls, votes: Votes, prior: np.ndarray) -> Self | None:
        """None if no voter is a rule. A rule fires at one rate on its own class, and at a lower one on all others."""
        if not len(numbers := np.flatnonzero(find_rules(votes))):
            return None
        names, own = [votes.annotators[number] for number in numbers], _answers_given(votes)[numbers] > 0
        fired, posterior = _fired(votes, names), votes.shares()
        exceptions = _exceptions(fired, own)
        fired = _overruled(fired, exceptions)
        for _ in range(_ROUNDS):
            items, hits = posterior.sum(axis=0), fired.T @ posterior
            right, wrong = (((hits * part).sum(axis=1) + 0.5) / (part @ items + 1) for part in (own, ~own))
            firing = np.where(own, right[:, None], np.minimum(wrong, right)[:, None])
            shares = (items + 1) / (items + 1).sum()
            posterior = _posterior(fired, firing, shares)
        odds = _odds_of_a_right_vote(fired @ own.astype(float))
        return cls(names=names, firing=firing, shares=shares, exceptions=exceptions, prior=prior, odds=odds)

    def log_likelihood(self, votes: Votes) -> np.ndarray:
        """log L (n, K) of the rules' votes, and 0 for an item on which none fired."""
        fired = _fired(votes, self.names)
        counts = self.by_firing(votes) / 2
        counts += votes.only(np.flatnonzero(votes.annotators_among(self.names) >= 0)).counts()
        weight = np.log(self.odds * (len(self.prior) - 1))
        # The counts give a posterior. Without this division the commonest class would win every tie.
        return (weight * counts - np.log(self.prior.clip(min=1e-6))) * (fired.sum(axis=1) > 0)[:, None]

    def by_firing(self, votes: Votes) -> np.ndarray:
        """The posterior (n, K) from which rules fired and which did not."""
        return _posterior(_overruled(_fired(votes, self.names), self.exceptions), self.firing, self.shares)

    def discounted(self, probabilities: np.ndarray, votes: Votes) -> np.ndarray:
        """A classifier that learned from rules repeats their mistakes, so it counts for less wherever one fired."""
        has_fired = _fired(votes, self.names).sum(axis=1) > 0
        return discounted(probabilities, self.prior, _POWER_OF_A_CLASSIFIER, where=has_fired)


@dataclass(frozen=True, kw_only=True)
class RuleOpinions:
    """Posteriors from the votes of rules alone."""

    rules: Rules
    shares: np.ndarray  # (K,) of the classes among those votes

    def opinions(self, votes: Votes) -> list[np.ndarray]:
        """The best guess, and then two that verified labels may prefer.

        Those are the model of which rules fire, and a vote whose ties go to the class that the rules name least.
        """
        counts, by_firing = votes.counts(), self.rules.by_firing(votes)
        rarest = softmax(np.where(counts > 0, -10 * np.log(self.shares.clip(min=1e-9)), -1e3), axis=1)
        by_vote = softmax(self._weight * (counts + 0.3 * by_firing), axis=1)
        return [0.8 * by_vote + 0.2 * by_firing, by_firing, softmax(self._weight * (counts + rarest), axis=1)]

    def training_log_likelihood(self, votes: Votes) -> np.ndarray:
        """log L (n, K) for a classifier, whose features are left to settle ties.

        A vote for a class that the rules name often says less, but always at least half as much as any other.
        """
        commonness = np.log(self.shares.clip(min=self.shares.max() * np.exp(-self._weight / 2)))
        return (self._weight * votes.counts() - commonness) * (votes.per_item[:, None] > 0)

    @property
    def _weight(self) -> float:
        """The log-odds of one vote. Rules often test the same words, so it is two thirds of an independent vote's."""
        return np.log(min(self.rules.odds, _HIGHEST_ODDS) * (len(self.shares) - 1)) / 1.5


def _fired(votes: Votes, names: list[str]) -> sparse.csr_array:
    """(n, rules)."""
    rule = votes.annotators_among(names)
    return tally(votes.item[rule >= 0], rule[rule >= 0], (votes.items, len(names)))


def _posterior(fired: sparse.csr_array, firing: np.ndarray, shares: np.ndarray) -> np.ndarray:
    silent = np.log1p(-firing)
    return softmax(fired @ (np.log(firing) - silent) + silent.sum(axis=0) + np.log(shares), axis=1)


def _exceptions(fired: sparse.csr_array, own: np.ndarray) -> np.ndarray:
    together, count = (fired.T @ fired).tocoo(), fired.sum(axis=0)
    narrow, broad = together.row, together.col
    is_within = (together.data >= np.maximum(0.95 * count[narrow], PRIOR_VOTES)) & (count[broad] > count[narrow])
    pairs = np.stack([narrow, broad], axis=1)[is_within]
    return pairs[~(own[pairs[:, 0]] & own[pairs[:, 1]]).any(axis=1)]


def _overruled(fired: sparse.csr_array, exceptions: np.ndarray) -> sparse.csr_array:
    """Without the firings of a broad rule where one of its exceptions fires too."""
    rules = fired.shape[1]
    return fired - fired.multiply(fired @ tally(exceptions[:, 0], exceptions[:, 1], (rules, rules)) > 0)


def _odds_of_a_right_vote(counts: np.ndarray) -> float:
    """Two votes that are each right with chance a agree with chance a² + (1 − a)² / (K − 1)."""
    total, classes = counts.sum(axis=1), counts.shape[1]
    agreement = ((counts * (counts - 1)).sum() + PRIOR_VOTES) / ((total * (total - 1)).sum() + 2 * PRIOR_VOTES)
    right = (1 + np.sqrt((classes - 1) * max(classes * agreement - 1, 0))) / classes
    return float(np.clip(right / (1 - right), 4, 19))


def _answers_given(votes: Votes) -> np.ndarray:
    """(annotators, K) how often each voter named each class."""
    shape = len(votes.annotators), votes.classes
    return tally(votes.annotator[votes.vote_of_mark], votes.answers.indices, shape).toarray()


def find_rules(votes: Votes) -> np.ndarray:
    """(annotators,) bool: which voters are rules.

    A rule has only one answer, but so may a person, by chance or from laziness. So such voters count as rules only if
    they cast most of the votes, or cast a twentieth of them and agree with the other voters.
    """
    cast, said = votes.per_annotator, _answers_given(votes)
    has_one_answer = (cast > 0) & ((said == 0) | (said == cast[:, None])).all(axis=1)
    chance_of_their_answer = ((said > 0) @ (said.sum(axis=0) / said.sum())).clip(max=1)
    is_no_accident = has_one_answer & (chance_of_their_answer**cast < 0.01)
    if cast[is_no_accident].sum() > cast.sum() / 2:
        return has_one_answer
    if cast[is_no_accident].sum() > cast.sum() / 20:
        agrees = _agreement(votes, judges=~has_one_answer) > 0.25
        if cast[is_no_accident & agrees].sum() > cast.sum() / 20:
            return has_one_answer & agrees
    return np.zeros_like(has_one_answer)


def _agreement(votes: Votes, *, judges: np.ndarray) -> np.ndarray:
    """(annotators,) Cohen's κ of each voter with the `judges`. It is drawn towards 1 where they share few items."""
    counts = votes.only(np.flatnonzero(judges[votes.annotator])).counts()
    total, vote, said = counts.sum(axis=1), votes.vote_of_mark, votes.answers.indices
    item = votes.item[vote]
    agreed = np.bincount(vote, counts[item, said] / total[item].clip(min=1))
    by_chance = np.bincount(vote, (counts.sum(axis=0) / total.sum().clip(min=1))[said])
    gained, possible = (
        np.bincount(votes.annotator, (total[votes.item] > 0) * (share - by_chance), minlength=len(judges))
        for share in (agreed, 1)
    )
    return (gained + PRIOR_VOTES / 2) / (possible + PRIOR_VOTES / 2)
