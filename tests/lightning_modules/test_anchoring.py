import copy
import re
from dataclasses import replace

import pytest
import torch
from pytorch_lightning import Trainer
from torch import nn
from torch_geometric.nn import GAT, GCN, GIN, GraphSAGE

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.links.tensors import GraphTensors
from candor.errors import CandorError
from candor.lightning_modules.anchoring import Anchoring, AnchorSpec, attach, find_anchor, passes
from candor.lightning_modules.links.encoder_decoder import EncoderDecoder
from candor.lightning_modules.links.module import LinkModule, two_node_example
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.training import seeded
from support import ROOT

V1 = AnchorSpec(at="decoder", inputs=[0, 1], append_at="decoder.mlp", source="encoder")
DATA = PlantedDataModule(nodes=60, edges=150, communities=3, features=9)


class HandWritten(nn.Module):
    replayable = True

    def __init__(self, head=None):
        super().__init__()
        self.body = nn.Linear(5, 8)
        self.head = head or nn.Linear(8, 1)

    def forward(self, x):
        return self.head(self.body(x).mul_(2))  # in place, as a replayed output must survive


def inputs_of(layer):
    seen = []
    layer.register_forward_pre_hook(lambda _, args: seen.append(args[0]))
    return seen


@pytest.mark.parametrize("stock", [GAT, GCN, GIN, GraphSAGE])
def test_stock_models_are_anchored_unedited(stock):
    network, x, edges = stock(5, 8, num_layers=3), torch.randn(30, 5), torch.randint(30, (2, 60))
    attach(network, AnchorSpec(at="convs.1"), x[:2], torch.tensor([[0, 1], [1, 0]]))
    network(x, edges).square().sum().backward()
    assert all(weight.grad is not None for weight in network.parameters())
    outputs = passes(network, x, edges)
    assert outputs.shape == (10, 30, 8)
    assert outputs.std(dim=0).mean() > 0
    torch.testing.assert_close(outputs, passes(network, x, edges), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("training", "mode", "distinct"), [(True, "shared", 20), (False, "shuffle", 20), (False, "shared", 1)]
)
def test_a_hand_written_layer_receives_h_minus_c_and_c(training, mode, distinct):
    network, x = HandWritten(), torch.randn(20, 5)
    attach(network, AnchorSpec(at="head", mode=mode), x[:2])
    seen = inputs_of(network.head)
    network.train(training)(x)
    h = 2 * network.body(x)
    centred, anchors = seen[0].split(8, dim=1)
    torch.testing.assert_close(centred + anchors, h)
    assert (anchors[:, None] == h).all(dim=2).any(dim=1).all()
    assert len(anchors.unique(dim=0)) == distinct


def test_no_gradient_flows_through_an_anchor():
    network, x = nn.Sequential(nn.Linear(3, 1)), torch.randn(6, 3, requires_grad=True)
    attach(network, AnchorSpec(at="0"), x)
    network(x).sum().backward()
    torch.testing.assert_close(x.grad, network[0].weight[:, :3].expand(6, 3))


@pytest.mark.parametrize(
    ("head", "mode", "products"),
    [
        (nn.Linear(8, 1), "shared", 1 + 1),
        (nn.Linear(8, 1), "shuffle", 1 + 10),
        (nn.Sequential(nn.ReLU(inplace=True), nn.Linear(8, 1)), "shared", 1 + 10),
    ],
)
def test_passes_repeat_no_product_and_equal_whole_forward_passes(head, mode, products):
    network, x = HandWritten(head), torch.randn(20, 5)
    attach(network, AnchorSpec(at="head", mode=mode), x[:2])
    with torch.profiler.profile() as profile:
        passes(network, x)
    assert sum(event.name == "aten::linear" for event in profile.events()) == products
    assert network.training
    assert_passes_are_plain(network, x)


def assert_passes_are_plain(network, *inputs):
    outputs = passes(network, *inputs)
    for k in range(10):
        find_anchor(network).current_pass = k
        torch.testing.assert_close(outputs[k], network.eval()(*inputs))


def test_a_users_hooks_apply_once_in_each_pass():
    network, x = HandWritten(), torch.randn(20, 5)
    for layer in (network.body, network.head):
        layer.register_forward_hook(lambda module, args, output: output.sigmoid())
    attach(network, AnchorSpec(at="head"), x[:2])
    assert_passes_are_plain(network, x)


def test_layers_with_side_effects_run_in_every_pass():
    class Skipping(nn.Linear):
        def forward(self, x, skips):
            skips.append(x.sum(dim=1, keepdim=True))
            return super().forward(x)

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = Skipping(5, 8), nn.Linear(8, 1)

        def forward(self, x):
            return self.head(self.body(x, skips := [])) + sum(skips)

    network, x = Network(), torch.randn(20, 5)
    attach(network, AnchorSpec(at="head"), x[:2])
    assert_passes_are_plain(network, x)


def test_the_example_does_not_fill_a_stock_layers_cache():
    cached, x, edges = GCN(5, 8, num_layers=2, cached=True), torch.randn(30, 5), torch.randint(30, (2, 60))
    plain = GCN(5, 8, num_layers=2)
    for network in (cached, plain):
        attach(network, AnchorSpec(at="convs.1"), x[:2], torch.tensor([[0, 1], [1, 0]]))
    plain.load_state_dict(cached.state_dict())
    torch.testing.assert_close(passes(cached, x, edges), passes(plain, x, edges))


@pytest.mark.parametrize("mode", ["shared", "shuffle"])
def test_v1_projected_by_node_equals_v1_by_pair(mode):
    network, graph = EncoderDecoder(in_features=9, decoder="concat"), GraphTensors.of(DATA.graph)
    attach(network, replace(V1, mode=mode), *two_node_example(9))
    pairs = torch.randint(60, (200, 2))

    def outcome():
        with seeded(0):
            logits = network(graph, pairs)
        return (
            logits,
            torch.autograd.grad(logits.sin().sum(), list(network.parameters())),
            passes(network, graph, pairs),
        )

    by_node = outcome()
    seen = inputs_of(network.decoder.mlp)  # another hook rules the shortcut out
    torch.testing.assert_close(by_node, outcome(), atol=1e-4, rtol=1e-4)
    assert seen


def test_a_copy_is_independent():
    network, x = HandWritten(), torch.randn(20, 5)
    attach(network, AnchorSpec(at="head"), x[:2])
    torch.testing.assert_close(passes(copy.deepcopy(network), x), passes(network, x))


@pytest.mark.parametrize("decoder", ["product", "concat"])
def test_v1_follows_equations_6_and_7(decoder):
    network, graph = EncoderDecoder(in_features=9, decoder=decoder).eval(), GraphTensors.of(DATA.graph)
    attach(network, V1, *two_node_example(9))
    seen = inputs_of(network.decoder.mlp)
    network(graph, torch.tensor([[1, 2]]))
    z = network.encode(graph)
    c = z[find_anchor(network).seeds[0] % 60]
    parts = [(z[1] - c) * (z[2] - c), c] if decoder == "product" else [z[1] - c, z[2] - c, c]
    torch.testing.assert_close(seen[0][0], torch.cat(parts))


def test_the_callback_widens_before_the_optimiser_is_made():
    module = LinkModule(network=EncoderDecoder(in_features=9), in_features=9, optimizer=Optimizer())
    callbacks = [Anchoring(AnchorSpec(at="encoder.convs.1"))]
    trainer = Trainer(max_epochs=1, accelerator="cpu", callbacks=callbacks, logger=False, enable_checkpointing=False)
    trainer.fit(module, datamodule=DATA)
    [measured] = trainer.test(module, datamodule=DATA)  # attaches again, which must change nothing
    assert 0 < measured["test_aupr"] <= 1
    weight = module.network.encoder.convs[1].own.weight
    assert weight.shape == (64, 128)
    assert trainer.optimizers[0].state[weight]["step"] == 1


class ByKeyword(HandWritten):
    def forward(self, x):
        return self.head(input=self.body(x))


class Residual(nn.Sequential):
    def forward(self, h):
        return super().forward(h) + h


@pytest.mark.parametrize(
    ("network", "at", "message"),
    [
        (HandWritten(Residual(nn.Linear(8, 8))), "head", "residual sum"),
        (HandWritten(nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 1))), "head", "normalisation"),
        (ByKeyword(), "head", "by keyword"),
        (HandWritten(), "haed", "Did you mean head"),
    ],
)
def test_unsuitable_places_are_refused_and_leave_the_network_as_it_was(network, at, message):
    x = torch.randn(4, 5)
    before = network(x)
    with pytest.raises(CandorError, match=message):
        attach(network, AnchorSpec(at=at), x)
    assert find_anchor(network) is None
    torch.testing.assert_close(network(x), before)


def test_a_source_must_run_first():
    with pytest.raises(CandorError, match="head runs after body"):
        attach(HandWritten(), AnchorSpec(at="body", source="head"), torch.randn(4, 5))


def test_v1_refuses_the_inner_decoder():
    with pytest.raises(CandorError, match="inner decoder"):
        attach(EncoderDecoder(in_features=9, decoder="inner"), V1, *two_node_example(9))


def test_the_documented_examples_run():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/anchoring.md").read_text(), re.DOTALL):
        exec(code, names)
    assert names["embeddings"].shape == (10, 100, 32)
    assert (names["scores"].sigma > 0).all()
