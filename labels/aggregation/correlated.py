"""The default aggregator, for people, language models and labelling rules. It allows for voters who err together.

1. Copies count once. Independent voters of skill a and b agree with Cohen's κ = a b, and two who agree far more than
   that are copies.
2. Dawid and Skene's model (1979) gives each voter a confusion matrix, by EM. Its prior is the matrix of all voters, and
   counts as 5, 20 or 100 votes for each class, whichever best predicts held-out votes.
3. ρ, the correlation between the errors of two votes on one item, is estimated from what that fit leaves. It is at most
   1.25 κ and 0.4.
4. Two opinions are averaged. To the confusion matrices, m votes are worth m / (1 + (m − 1) ρ). The other opinion is a
   vote in which each voter counts by their κ², under a Dirichlet-multinomial model. A clique can capture the matrices,
   so their weight is 1 − ρ / 0.4.

With features, a method trains on Dawid and Skene's likelihood, whose EM alternates with a leave-one-out kernel
regression (after Raykar et al., 2010). A classifier repeats some of the voters' mistakes, so the more it agrees with
them, the less it counts when a row is resolved.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from candor.evaluation.blocks import by_rows
from candor.evaluation.partial_labels import floored_log
from candor.labels.aggregation import Aggregator, VoteModel, discounted, redundancy
from candor.labels.aggregation.agreement import error_correlation, kappas
from candor.labels.aggregation.copies import find_copies, without_copies
from candor.labels.aggregation.dawid_skene import ConfusionMatrices, DawidSkene
from candor.labels.aggregation.rules import RuleOpinions, Rules
from candor.labels.aggregation.weighted_vote import WeightedVote
from candor.labels.likelihood import bayes
from candor.options import NonNegative, Positive, PositiveShare, checked
from candor.tabular.votes import Votes


@checked
@dataclass(frozen=True, kw_only=True)
class CorrelatedVoters(Aggregator):
    """Estimates ρ, the correlation between the errors of two votes on one item, and counts votes accordingly.

    The estimate is doubled if the same voters answer everything, as language models do.

    Args:
        shared: Where few votes on an item cannot show ρ, it is this share of the voters' κ.
        hidden: ρ as a multiple of the correlation that remains after a fit of Dawid and Skene's model.
        highest: The largest ρ. There the confusion matrices, which a clique can capture, have no say.
    """

    shared: NonNegative = 0.5
    hidden: Positive = 4.0
    highest: PositiveShare = 0.4

    def fit(self, votes: Votes, probabilities: np.ndarray) -> "PooledVotes":
        prior = probabilities.mean(axis=0, dtype=np.float64)
        rules = Rules.fit(votes, prior)
        of_rules, others = _split(votes, rules)
        copies = find_copies(others)
        voters = None
        if len(others.item):
            known = probabilities if rules is None else bayes(probabilities, rules.log_likelihood(votes))
            voters = self._fit_voters(without_copies(others, copies), known)
        opinions = RuleOpinions(rules=rules, shares=_class_shares(of_rules)) if rules else None
        model = PooledVotes(rules=opinions, voters=voters, copies=copies, prior=prior)
        if not np.ptp(probabilities, axis=0).any():  # there is no classifier
            return model
        # A classifier that has learned from rules repeats their mistakes more than those of other voters.
        kappa = redundancy(probabilities, model.log_likelihood(votes)) - 1
        weight = 0.5 if rules else 1.2
        power = min(1.0, weight * kappa)
        return replace(model, classifier_power=power, temperature=1 + weight * power)

    def training_log_likelihood(
        self, votes: Votes, features: np.ndarray, verified: np.ndarray, *, seed: int
    ) -> np.ndarray:
        rules = Rules.fit(votes, _class_shares(votes))
        of_rules, others = _split(votes, rules)
        if rules and not len(others.item):
            return RuleOpinions(rules=rules, shares=_class_shares(of_rules)).training_log_likelihood(votes)
        votes = without_copies(votes, find_copies(others))
        return DawidSkene().training_log_likelihood(votes, features, verified, seed=seed)

    def _fit_voters(self, votes: Votes, probabilities: np.ndarray) -> "Voters":
        matrices = DawidSkene().fit(votes, probabilities)
        correlation = self._correlation(votes, bayes(probabilities, matrices.log_likelihood(votes)))
        has_others = votes.per_item[votes.item] > 1
        return Voters(
            matrices=matrices,
            vote=WeightedVote.fit(votes, correlation),
            correlation=correlation,
            trust=float(1 - has_others.mean() * correlation / self.highest),
            shares=_class_shares(votes),
        )

    def _correlation(self, votes: Votes, posterior: np.ndarray) -> float:
        kappa = kappas(votes)[votes.annotator].mean()
        seen = self.hidden * error_correlation(votes, posterior)
        # A fit explains any three votes without correlation, so only further ones can show it.
        spare = max(votes.per_item[votes.item].mean() - 3, 0)
        correlation = (spare * seen + 0.5 * self.shared * kappa) / (spare + 0.5)
        cells = np.count_nonzero(votes.per_annotator) * np.count_nonzero(votes.per_item)
        density = votes.per_annotator[votes.is_named].sum() / cells
        # Shared errors are part of the agreement, so ρ cannot be much above κ.
        return float(np.clip(min((1 + density) * correlation, 1.25 * kappa), 0.02, self.highest))


@dataclass(frozen=True, kw_only=True)
class Voters:
    """All voters but rules: a mean of two opinions."""

    matrices: ConfusionMatrices
    vote: WeightedVote
    correlation: float  # ρ
    trust: float  # the weight of the matrices' opinion
    shares: np.ndarray  # (K,) of the classes among the votes

    def opinions(self, votes: Votes) -> list[np.ndarray]:
        """The mean, and then each of the two. To the matrices, m votes are worth m / (1 + (m − 1) ρ)."""
        votes_for_one = 1 + (votes.per_item[:, None] - 1).clip(min=0) * self.correlation
        by_matrices = softmax(self.matrices.log_likelihood(votes) / votes_for_one + floored_log(self.shares), axis=1)
        by_vote = self.vote.posterior(votes)
        return [self.trust * by_matrices + (1 - self.trust) * by_vote, by_matrices, by_vote]


@dataclass(frozen=True, kw_only=True)
class PooledVotes(VoteModel):
    rules: RuleOpinions | None
    voters: Voters | None
    copies: dict[str, str]  # the voter whom each copy repeats
    prior: np.ndarray  # (K,) the class shares by which the likelihood will be multiplied
    classifier_power: float = 0.5  # how much a classifier counts beside the votes
    temperature: float = 1.0

    def log_likelihood(self, votes: Votes) -> np.ndarray:
        def of_items(items: np.ndarray) -> np.ndarray:
            # The opinions are posteriors, so the prior is divided out.
            total = -floored_log(self.prior) * (votes.per_item[items, None] > 0)
            for kind, cast in self._by_kind(votes.take(items)):
                total += floored_log(kind.opinions(cast)[0]) * (cast.per_item[:, None] > 0)
            return total

        return by_rows(of_items, np.arange(votes.items), width=votes.classes)

    def opinions(self, votes: Votes) -> list[np.ndarray]:
        return [opinion for kind, cast in self._by_kind(votes) for opinion in kind.opinions(cast)[1:]]

    def redundancy(self, probabilities: np.ndarray, votes: Votes) -> float:
        """`discounted` and `temperature` allow for it instead."""
        return 1.0

    def discounted(self, probabilities: np.ndarray, votes: Votes) -> np.ndarray:
        return discounted(probabilities, self.prior, self.classifier_power, where=votes.per_item > 0)

    def copied_annotators(self) -> dict[str, str]:
        return self.copies

    def unknown_annotators(self, votes: Votes) -> list[str]:
        # The weighted vote lists the rules too.
        known = self.voters.vote.annotators if self.voters else self.rules.rules.names if self.rules else []
        return sorted(set(votes.annotators).difference(known))

    def _by_kind(self, votes: Votes) -> list[tuple[RuleOpinions | Voters, Votes]]:
        of_rules, others = _split(votes, self.rules.rules if self.rules else None)
        kinds = (self.rules, of_rules), (self.voters, without_copies(others, self.copies))
        return [(kind, cast) for kind, cast in kinds if kind is not None]


def _split(votes: Votes, rules: Rules | None) -> tuple[Votes, Votes]:
    """The votes of the rules, and all others."""
    is_rule = votes.annotators_among(rules.names if rules else []) >= 0
    return votes.only(np.flatnonzero(is_rule)), votes.only(np.flatnonzero(~is_rule))


def _class_shares(votes: Votes) -> np.ndarray:
    """(K,) the mean over the items that have a vote."""
    marks = (1 / (votes.per_item[votes.item] * votes.sizes))[votes.vote_of_mark]
    total = np.bincount(votes.answers.indices, marks, minlength=votes.classes) + 1e-9
    return total / total.sum()
