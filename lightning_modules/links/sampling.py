"""The usual rivals of anchoring: deep ensembles and MC dropout."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from candor.contracts import FitContext
from candor.errors import refusal
from candor.graphs.graph import Graph, LabelledPairs
from candor.lightning_modules.links.method import DeepLinks
from candor.models.scorers import DropoutModel, EnsembleModel, dropout_layers
from candor.networks.seeding import seeded
from candor.options import checked
from candor.runtime.recipes import build

Several = Annotated[int, Field(ge=2)]


@checked
@dataclass(frozen=True, kw_only=True)
class DeepEnsemble(DeepLinks):
    """Networks with their own initial weights and negatives (Lakshminarayanan, Pritzel and Blundell, 2017).

    Args:
        members: How many networks are trained.
    """

    members: Several = 5

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> EnsembleModel:
        parts = [context.within(f"member {number + 1}", member=number) for number in range(self.members)]
        return EnsembleModel(members=[self.fit_network(graph, validation, part) for part in parts], rule=self.rule)


@checked
@dataclass(frozen=True, kw_only=True)
class McDropout(DeepLinks):
    """The encoder's dropout stays on at inference (Gal and Ghahramani, 2016).

    Args:
        passes: How many passes are averaged at inference.
    """

    passes: Several = 10

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> DropoutModel:
        with seeded(context.seed):
            if not dropout_layers(build(self.network_for(graph))):
                raise refusal("MC dropout needs an encoder with dropout. Raise `method.network.dropout`.")
        seeds = [context.within("pass", member=number + 1).seed for number in range(self.passes)]
        fitted = self.fit_network(graph, validation, context)
        return DropoutModel(network=fitted.network, rule=self.rule, nodes=fitted.nodes, basis=fitted.basis, seeds=seeds)
