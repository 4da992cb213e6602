"""A link network, trained with or without anchoring. Vanilla and E-ΔUQ v1 to v3 are settings of it."""

import inspect
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from torch.nn.functional import binary_cross_entropy_with_logits

from candor.contracts import FitContext, LinkModel, derive_seed
from candor.datamodules.links.batches import Batching
from candor.datamodules.links.datamodule import GraphInMemory
from candor.errors import refusal
from candor.evaluation.links import aupr
from candor.evaluation.uncertainty import Rule
from candor.graphs.content import content_of
from candor.graphs.graph import FeatureBasis, Graph, LabelledPairs
from candor.graphs.tensors import two_node_example
from candor.lightning_modules.anchoring import Anchoring
from candor.lightning_modules.callbacks import KeepBest
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.links.pretraining import AttributeMasking, MaskingModule
from candor.lightning_modules.optimisation import AnyOptimizer, Optimizer
from candor.lightning_modules.plain_losses import fresh_loss
from candor.lightning_modules.training import train
from candor.models.saved_network import SavedNetwork
from candor.models.scorers import NetworkLinkModel
from candor.networks.anchoring import AnchorSpec, attach
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.networks.seeding import seeded
from candor.options import Count, Factory, checked, default_epochs
from candor.runtime.recipes import Recipe, build

__all__ = ["DeepLinks"]


@checked
@dataclass(frozen=True, kw_only=True)
class DeepLinks:
    """Trains one link network. With its defaults this is the E-ΔUQ paper's baseline.

    Args:
        network: A class or function, called with `in_features`. It maps `GraphTensors` and pairs (b, 2) to logits (b,).
            For a directed graph it must take `directed`, which is then True.
        loss: A module's class, or a function, of logits (b,) and labels (b,).
        optimizer: The optimiser of the network and the loss.
        anchoring: Where the network is anchored, if at all.
        pretraining: A stage before the main one.
        rule: How the anchors' passes become one probability: `mean`, `shrink`, `shrink_logit` or `temper`.
            `combine_passes` has the formulas.
        batching: How an epoch's edges and negatives are dealt out.
        keep_best: End on the epoch that is best by this validation metric, instead of on the last.
        patience: Stop that many epochs after the best one.
        trainer: Arguments of Lightning's Trainer.
    """

    network: Factory = EncoderDecoder
    loss: Factory = binary_cross_entropy_with_logits
    optimizer: AnyOptimizer = field(default_factory=lambda: Optimizer(lr=0.003))
    anchoring: AnchorSpec | None = None
    pretraining: AttributeMasking | None = None
    rule: Rule = "mean"
    batching: Batching = field(default_factory=Batching)
    keep_best: Literal["aupr", "hits_at_100"] | None = None
    patience: Count | None = None
    trainer: Annotated[dict[str, Any], default_epochs(150)] = field(
        default_factory=lambda: {"max_epochs": 150, "check_val_every_n_epoch": 10}
    )

    def __post_init__(self) -> None:
        if self.patience is not None and self.keep_best is None:
            raise refusal("Patience counts from the best epoch. Set `method.keep_best`, or `method.patience=null`.")

    @property
    def takes_direction(self) -> bool:
        return "directed" in inspect.signature(self.network).parameters

    def network_for(self, graph: Graph) -> Recipe:
        recipe = Recipe.of(self.network, in_features=graph.feature_width)
        return Recipe.of(recipe, directed=True) if graph.directed else recipe

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        return self.fit_network(graph, validation, context)

    def fit_network(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> NetworkLinkModel:
        """Given several places to anchor at, train at each and keep the best by validation AUPR."""
        if self.anchoring is None or isinstance(self.anchoring.at, str):
            return self._fit_at(self.anchoring, graph, validation, context)
        specs = {str(spec.at): spec for spec in self.anchoring.choices()}
        for spec in specs.values():  # refuse an unsuitable place before training at the others
            with seeded(context.seed):
                attach(build(self.network_for(graph)), spec, *two_node_example(graph.feature_width))
        parts = {at: replace(context.within(at), notes={}) for at in specs}
        models = {at: self._fit_at(spec, graph, validation, parts[at]) for at, spec in specs.items()}
        scores = {at: aupr(m.predict(graph, validation.pairs).logit, validation.labels) for at, m in models.items()}
        best = max(scores, key=scores.__getitem__)
        context.notes.update(parts[best].notes, anchored_at=best, validation_aupr_by_place=scores)
        return models[best]

    def _fit_at(
        self, anchoring: AnchorSpec | None, graph: Graph, validation: LabelledPairs, context: FitContext
    ) -> NetworkLinkModel:
        graph = graph.with_basis(FeatureBasis())  # its own, to keep just the parts that this fit asks for
        in_features = graph.feature_width
        recipe, datamodule = self.network_for(graph), context.datamodule or GraphInMemory(graph)
        anchors = [] if anchoring is None else [Anchoring(anchoring)]
        best = [] if self.keep_best is None else [KeepBest(f"val/{self.keep_best}", patience=self.patience)]
        with seeded(context.seed):
            network, loss = build(recipe), fresh_loss(self.loss)
            if self.pretraining is not None:
                train(
                    MaskingModule(network=network, in_features=in_features, masking=self.pretraining),
                    datamodule.holding(graph, validation, for_pretraining=True),
                    options=self.trainer | {"max_epochs": self.pretraining.epochs},
                    context=context.within("pretraining"),
                    callbacks=anchors,
                )
        with seeded(derive_seed(context.seed, 0)):  # the same draws whether or not pretraining was resumed
            train(
                LinkModule(
                    network=network, in_features=in_features, optimizer=self.optimizer, rule=self.rule, loss=loss
                ),
                datamodule.holding(graph, validation, batching=self.batching),
                options=self.trainer,
                context=context,
                callbacks=[*anchors, *best],
            )
        if best:
            context.notes.setdefault("best_epoch", best[0].best.get("epoch"))
        content = content_of(graph)
        return NetworkLinkModel(
            network=SavedNetwork.of(network, recipe),
            rule=self.rule,
            nodes=graph.num_nodes,
            basis=None if content is None else content.basis,
        )
