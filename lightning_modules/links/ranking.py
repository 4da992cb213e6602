"""A link network with a second stage, which is trained and chosen for the top of the list."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.lr_scheduler import OneCycleLR

from candor.contracts import FitContext, LinkModel, derive_seed
from candor.datamodules.links.examples import ExampleBatches, ExamplesDataModule
from candor.evaluation.top import SIZES, clear_winner
from candor.graphs.content import content_of
from candor.graphs.graph import FeatureBasis, Graph, LabelledPairs
from candor.graphs.pair_features import pair_features_of
from candor.graphs.structure import structure_of
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.training import train
from candor.models.saved_network import SavedNetwork
from candor.models.scorers import FittedRanker, NetworkLinkModel, RankedLinkModel, RankerAlone
from candor.networks.links.ranker import RankerNetwork
from candor.networks.seeding import seeded
from candor.options import Count, NonNegative, Positive, Probability, checked
from candor.ranking.boosting import boosted
from candor.ranking.cutoffs import Forecaster, fit_forecaster
from candor.ranking.feature_sets import FeatureSet
from candor.ranking.resuming import resumed
from candor.ranking.retrieval import Query, Retriever
from candor.ranking.retrievers import FilterRetriever
from candor.ranking.rounds import (
    ENOUGH_LINKS,
    Examples,
    ListedExamples,
    QuickRetriever,
    hidden_rounds,
    quick_stack,
    rounds_within_nodes,
)
from candor.ranking.shrinkage import Shrinkage
from candor.ranking.top_k import TopK
from candor.runtime.recipes import Recipe, build

__all__ = ["RankedLinks", "Ranker"]

_BATCH = 1024
_MOST_EPOCHS, _MOST_EPOCHS_OF_A_FORECAST = 40, 20
_ALONE_WITHOUT_FEATURES = 8000  # edges
_LINKS_WITH_FILTERS = 20_000  # that the rounds hide in all, or half as many where each round inverts for EASE


@checked
@dataclass(frozen=True, kw_only=True)
class Ranker:
    """The second stage: an MLP and boosted trees.

    The MLP has as many epochs as the first stage may take, up to 40, or up to 20 in a forecast.

    Args:
        rounds: How often a tenth of the edges is hidden to give examples; at most once for each epoch. In an event
            log, how many earlier cutoffs give them.
        width: The width of the MLP's two hidden layers.
        steps: The MLP's steps in each epoch.
        lr: The peak learning rate of one cycle of AdamW.
        weight_decay: AdamW's weight decay. The missing links are among the non-links of every round, so the ranker must
            not memorise.
        noise: The noise on the standardised pair features, which also keeps it from memorising.
        trees: How many trees are boosted from half of the MLP's logit. The ranker's logit is the mean of the two.
        network_shares: The network's share of the logit. The first stays unless validation clearly prefers another.
        alone_from: A graph with this many edges trains no network, whose every step would encode all of it.
            Without node features, 8,000 edges are enough for that. None always trains the network.
    """

    rounds: Count = 10
    width: Count = 32
    steps: Count = 15
    lr: Positive = 0.01
    weight_decay: NonNegative = 1.0
    noise: NonNegative = 0.1
    trees: Count = 60
    network_shares: list[Probability] = field(default_factory=lambda: [0.15, 0.5, 1.0])
    alone_from: Count | None = 250_000

    def works_alone(self, graph: Graph) -> bool:
        """Embeddings that start from no features learn what the filters already hold."""
        if self.alone_from is None:
            return False
        return len(graph.edges) >= min(self.alone_from, _ALONE_WITHOUT_FEATURES if graph.features is None else np.inf)


class RankerModule(NetworkModule):
    only_logs = ("train/loss",)

    def __init__(self, *, network: nn.Module, ranker: Ranker) -> None:
        super().__init__()
        self.network, self.ranker = network, ranker

    def arguments(self) -> dict[str, Any]:
        return {"ranker": self.ranker, "network": self.network}

    def training_step(self, batch: list[Tensor]) -> Tensor:
        features, labels, offsets = batch
        return binary_cross_entropy_with_logits(self.network(features, self.ranker.noise) + offsets, labels)

    def configure_optimizers(self) -> Any:
        rate, steps = self.ranker.lr, max(20, int(self.trainer.estimated_stepping_batches))
        cycle = Recipe(OneCycleLR, max_lr=rate, pct_start=0.1, total_steps=steps)
        optimizer = Optimizer(name="adamw", weight_decay=self.ranker.weight_decay, scheduler=cycle, interval="step")
        return optimizer.for_trainer(self.trainer, self.network)


@checked
@dataclass(frozen=True, kw_only=True)
class RankedLinks(DeepLinks):
    """`DeepLinks`, blended with a ranker that learns from link heuristics, on the pairs that they rank highest.

    The ranker is the mean of an MLP and boosted trees on pair features and heuristics. It trains on pairs like those
    that it will rank: in each round a tenth of the training edges is hidden, and is set against the retrieved pairs and
    a uniform sample of the rest. Before it makes a list it is trained once more on all known edges, since what it
    learns depends on the graph's density.

    Its features include EASE and, unless the graph is very large or is sparse and has node features, graph filters such
    as GF-CF. It is shrunk to the best formula, which is the feature that alone lists the hidden edges earliest. That
    feature gets ¾, ½ or ¼ of the logit, the most that costs less than a standard error in the rounds, or else none.

    The network gets the first of `network_shares` as its share of the logit, unless another has a higher recall of the
    validation edges by more than a standard error. Where the ranker works alone there are no anchors, so `spread` is 0.

    The defaults were chosen on held-out edges of the benchmark graphs, under other seeds than those of the results. The
    pair features and the retrievers were designed knowing test results on PubMed and CiteSeer. The trees, the second
    training and EASE's form in large graphs were added knowing some on Yeast and on the bipartite graphs. The filters'
    features were chosen on edges held out from Gowalla's training file.

    Args:
        ranker: None leaves the network alone.
    """

    ranker: Ranker | None = field(default_factory=Ranker)

    @property
    def fits_for_the_list(self) -> bool:
        return self.ranker is not None

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        if self.ranker is None:
            return self.fit_network(graph, validation, context)
        feature_set = FeatureSet.suited_to(graph, per_node=bool(context.per_node))
        retriever = _retriever(feature_set, graph, context)
        if self.ranker.works_alone(graph):
            context.notes["approximation"] = "the ranker alone, without embeddings or anchors"
            return self._ranker_for(self.ranker, FeatureBasis(), feature_set, retriever, graph, context)
        fitted = self.fit_network(graph, validation, context)
        second = self._ranker_for(self.ranker, fitted.basis, feature_set, retriever, graph, context)
        shares = self.ranker.network_shares or [0.0]
        model = _blended(fitted, second, shares[0])
        top_k = TopK(size=10 if context.per_node else max(SIZES), per_node=context.per_node)
        query = top_k.sample_query(graph, graph) if top_k.per_node else Query(barred=graph, overall=10 * top_k.size)
        pairs = retriever.retrieve(graph, query)
        network_logits, ranker_logits = fitted.predict(graph, pairs).logit, model.ranker_logits(graph, pairs).numpy()
        blends = (share * network_logits + (1 - share) * ranker_logits for share in shares)
        share = shares[clear_winner(top_k.credits(graph, pairs, validation.positives, blends, query.nodes))]
        context.notes["network_share"] = share
        return replace(model, network_share=share)

    def refit(self, model: LinkModel, graph: Graph, context: FitContext) -> LinkModel:
        """Train the ranker again on all known edges, since what it learns depends on the graph's density."""
        if self.ranker is None or not isinstance(model, RankedLinkModel | RankerAlone):
            return model
        retriever = _retriever(model.feature_set, graph, context)
        second = self._ranker_for(self.ranker, model.basis, model.feature_set, retriever, graph, context)
        return second if isinstance(model, RankerAlone) else _blended(model, second, model.network_share)

    def fit_forecast(self, graph: Graph, context: FitContext) -> Forecaster | None:
        """The ranker alone. Embeddings know nothing of time, and would have to be trained again at every cutoff."""
        if self.ranker is None:
            return None
        return fit_forecaster(graph, partial(self._fit_ranker, self.ranker), context, cutoffs=self.ranker.rounds)

    @property
    def _ranker_epochs(self) -> int:
        epochs = self.trainer.get("max_epochs")
        return epochs if isinstance(epochs, int) and 0 < epochs < _MOST_EPOCHS else _MOST_EPOCHS

    def _ranker_for(
        self,
        ranker: Ranker,
        basis: FeatureBasis | None,
        feature_set: FeatureSet,
        retriever: Retriever,
        graph: Graph,
        context: FitContext,
    ) -> RankerAlone:
        basis, exact = _whole_basis(basis, graph), structure_of(graph).is_worth_inverting
        context, rounds = context.within("ranker"), min(ranker.rounds, self._ranker_epochs)

        def describe(seen: Graph, pairs: np.ndarray) -> np.ndarray:
            return feature_set.table(seen, pairs, pair_features_of(seen, basis), exact=exact)

        def make_examples() -> ListedExamples:
            if context.per_node:
                return rounds_within_nodes(
                    retriever, graph, describe, per_node=context.per_node, rounds=rounds, seed=context.seed
                )
            links = _LINKS_WITH_FILTERS // (1 + exact) if feature_set.filters else ENOUGH_LINKS
            return hidden_rounds(retriever, graph, describe, rounds=rounds, seed=context.seed, links=links)

        examples = ListedExamples(**resumed(context, "examples", lambda: vars(make_examples())))
        fitted = self._fit_ranker(ranker, examples, context, feature_set)
        fitted = replace(fitted, shrinkage=Shrinkage.fit(examples, fitted(examples.features)))
        return RankerAlone(ranker=fitted, basis=basis, exact=exact, feature_set=feature_set)

    def _fit_ranker(
        self, ranker: Ranker, examples: Examples, context: FitContext, feature_set: FeatureSet | None = None
    ) -> FittedRanker:
        """A forecast has no `feature_set`."""
        recipe = Recipe.of(RankerNetwork, in_features=examples.features.shape[1], width=ranker.width)
        with seeded(derive_seed(context.seed, 1)):
            network = build(recipe)
            network.standardise_for(torch.from_numpy(examples.features))
            batches = ExamplesDataModule(ExampleBatches(examples, steps=ranker.steps, size=_BATCH))
            epochs = min(self._ranker_epochs, _MOST_EPOCHS if feature_set else _MOST_EPOCHS_OF_A_FORECAST)
            options = self.trainer | {"max_epochs": epochs, "val_check_interval": None}
            train(RankerModule(network=network, ranker=ranker), batches, options=options, context=context)
        if feature_set and not feature_set.heuristics:
            return FittedRanker(network=SavedNetwork.of(network, recipe), trees=None)
        with torch.no_grad():
            start = network(torch.from_numpy(examples.features)).numpy() / 2 + examples.offsets
        # The columns of the filters and of a forecast are many, and much alike.
        share = 0.25 if feature_set and not feature_set.filters else 0.1
        trees = boosted(examples.features, examples.labels, start, count=ranker.trees, seed=context.seed, share=share)
        return FittedRanker(network=SavedNetwork.of(network, recipe), trees=trees)


def _retriever(feature_set: FeatureSet, graph: Graph, context: FitContext) -> Retriever:
    """For the rounds."""
    if not feature_set.filters:
        return QuickRetriever(quick_stack(graph, seed=context.seed))
    stack = None if graph.features is None else quick_stack(graph, seed=context.seed)
    return FilterRetriever.suited_to(graph, stack, ease_rank=feature_set.ease_rank)


def _blended(first: NetworkLinkModel, second: RankerAlone, network_share: float) -> RankedLinkModel:
    return RankedLinkModel(
        network=first.network,
        rule=first.rule,
        nodes=first.nodes,
        basis=second.basis,
        ranker=second.ranker.network,
        trees=second.ranker.trees,
        shrinkage=second.ranker.shrinkage,
        network_share=network_share,
        exact=second.exact,
        feature_set=second.feature_set,
    )


def _whole_basis(basis: FeatureBasis | None, graph: Graph) -> FeatureBasis | None:
    """With the latent topics, which a network without pair features never asked for."""
    if (content := content_of(graph.with_basis(basis))) is None:
        return None
    _ = content.topics
    return content.basis
