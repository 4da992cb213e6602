import numpy as np
import pytest
import torch
from torch_geometric.nn import GraphSAGE

from candor.contracts import FitContext
from candor.datamodules.links.batches import PairBatch
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.errors import CandorError
from candor.evaluation.links import aupr
from candor.graphs.graph import Graph
from candor.graphs.tensors import GraphTensors
from candor.lightning_modules.links.pretraining import AttributeMasking, MaskingModule, attribute_loss
from candor.networks.dropout import Dropout
from candor.networks.links.decoders import ConcatDecoder
from candor.networks.links.ncn import Ncn
from candor.networks.links.sage import GraphSage
from support import SMALL_GRAPH, first_fit, settings

SPLIT = PlantedDataModule(nodes=200, edges=400, communities=8, features=30).split


def test_our_graphsage_agrees_with_the_stock_one_in_outputs_and_gradients():
    assert (SPLIT.train.degrees == 0).any()
    graph = GraphTensors.of(SPLIT.train)
    ours, stock = GraphSage(in_features=30, width=16, layers=3), GraphSAGE(30, 16, num_layers=3)
    twins = []
    for mine, theirs in zip(ours.convs, stock.convs, strict=True):
        twins += [(mine.own.weight, theirs.lin_r.weight), (mine.own.bias, theirs.lin_l.bias)]
        twins += [(mine.neighbours.weight, theirs.lin_l.weight)]
    for mine, theirs in twins:
        mine.data.copy_(theirs)
    outputs = (
        ours(graph.features, graph.mean_adjacency),
        stock(torch.tensor(SPLIT.train.features.toarray()), graph.edge_index),
    )
    torch.testing.assert_close(*outputs)
    for output in outputs:
        output.square().mean().backward()
    for mine, theirs in twins:
        torch.testing.assert_close(mine.grad, theirs.grad)


@pytest.mark.parametrize(("encoder", "decoder"), [("gcn", "inner"), ("gat", "product"), ("gin", "concat")])
def test_other_encoders_and_decoders_learn_when_anchored(encoder, decoder):
    network = [f"method.network.encoder={encoder}", f"method.network.decoder={decoder}"]
    job = [*SMALL_GRAPH, "method=eduq_v2", "method.anchoring.at=encoder.convs.1", "trainer.max_epochs=50"]
    assert first_fit(*job, *network, "dataset.features=40").metrics["test/auroc"] > 0.65


def test_the_attribute_loss_is_a_mean_that_survives_an_empty_mask():
    assert attribute_loss(torch.tensor([1.0, 3]), torch.zeros(2)) == 5
    assert attribute_loss(torch.zeros(0), torch.zeros(0)) == 0


@pytest.mark.parametrize("training", [True, False])
def test_projecting_nodes_first_gives_the_plain_concat_decoder(training):
    decoder, pairs = ConcatDecoder(8).train(training), torch.randint(20, (50, 2))
    z = torch.randn(20, 8, requires_grad=True)
    outputs = decoder.from_nodes(z, pairs), decoder(z[pairs[:, 0]], z[pairs[:, 1]])
    results = [(y, torch.autograd.grad(y.sin().sum(), [z, *decoder.parameters()])) for y in outputs]
    torch.testing.assert_close(*results)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.max() == pytest.approx(1 / 0.7)
    assert (Dropout(0.3).eval()(torch.ones(9)) == 1).all()


@pytest.mark.parametrize("hide", ["entries", "rows"])
def test_the_encoder_does_not_see_hidden_attributes(hide):
    class Spy(torch.nn.Module):
        width = 4

        def encode(self, graph):
            self.saw = graph.features.dense
            return torch.zeros(200, 4)

    graph, spy = GraphTensors.of(SPLIT.train), Spy()
    batch = PairBatch.of(graph, SPLIT.validation)
    torch.manual_seed(0)
    MaskingModule(network=spy, in_features=30, masking=AttributeMasking(hide=hide, rate=0.5)).training_step(batch)
    assert spy.saw.sum() / graph.features.dense.sum() == pytest.approx(0.5, abs=0.1)
    assert ((spy.saw.sum(dim=1) == 0).float().mean() > 0.3) == (hide == "rows")


def test_v3_pretrains_and_keeps_the_place_with_the_best_validation_aupr():
    def fit(*overrides):
        method = settings(*SMALL_GRAPH, "trainer.max_epochs=5", *overrides).build("method")
        context = FitContext(on_epoch=epochs.append)
        model = method.fit(SPLIT.train, SPLIT.validation, context)
        return aupr(model.predict(SPLIT.train, SPLIT.validation.pairs).logit, SPLIT.validation.labels), context.notes

    epochs = []
    v3 = ["method=eduq_v3", "method.pretraining.epochs=6"]
    chosen, notes = fit(*v3)
    losses = [epoch.metrics["loss"] for epoch in epochs if epoch.stage == "encoder.convs.1/pretraining"]
    assert len(losses) == 6
    assert losses[-1] < losses[0]
    alone = [fit(*v3, f"method.anchoring.at=encoder.convs.{layer}")[0] for layer in (1, 2)]
    assert chosen == max(alone)
    assert notes["anchored_at"] == f"encoder.convs.{1 + np.argmax(alone)}"
    assert fit("method=eduq_v2")[0] != chosen


def test_mc_dropout_needs_dropout():
    with pytest.raises(CandorError, match="needs an encoder with dropout"):
        first_fit(*SMALL_GRAPH, "method=mc_dropout", "method.network.dropout=0")


def test_early_stopping_ends_on_the_best_epochs_weights():
    method = settings(*SMALL_GRAPH, "method=eduq_plus", "method.patience=2", "method.ranker=null").build("method")
    epochs = []
    model = method.fit(SPLIT.train, SPLIT.validation, context := FitContext(on_epoch=epochs.append))
    assert len(epochs) == context.notes["best_epoch"] + 2 < method.trainer["max_epochs"]
    reached = aupr(model.predict(SPLIT.train, SPLIT.validation.pairs).logit, SPLIT.validation.labels)
    assert reached == pytest.approx(max(epoch.metrics["val_aupr"] for epoch in epochs))


def test_ncn_pools_exactly_the_common_neighbours():
    graph = Graph.from_pairs([(0, 2), (1, 2), (0, 3), (1, 3), (0, 4)], num_nodes=5)
    network, tensors, pooled = Ncn(in_features=5, width=8).eval(), GraphTensors.of(graph), []
    network.pooled.register_forward_pre_hook(lambda _, args: pooled.append(args[0]))
    network(tensors, torch.tensor([[0, 1], [1, 4]]))
    z = network.encoder(tensors)
    torch.testing.assert_close(pooled[0], torch.stack([(z + network.neighbour(z))[[2, 3]].sum(dim=0), torch.zeros(8)]))
