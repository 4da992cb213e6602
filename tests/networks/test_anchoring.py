import copy
import re
from dataclasses import replace
from functools import partial

import pytest
import torch
from pytorch_lightning import Trainer
from torch import nn
from torch_geometric.nn import GAT, GCN, GIN, GraphSAGE

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.errors import CandorError
from candor.graphs.tensors import GraphTensors, two_node_example
from candor.lightning_modules.anchoring import Anchoring
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.optimisation import Optimizer
from candor.networks.anchoring import AnchorSpec, attach, find_anchor
from candor.networks.inference import passes
from candor.networks.links.decoders import ConcatDecoder
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.networks.links.ncn import Ncn
from candor.networks.links.plus import PlusNetwork
from candor.networks.seeding import seeded
from support import ROOT

V1 = AnchorSpec(at="decoder", inputs=[0, 1], append_at="decoder.mlp", source="encoder")
DATA = PlantedDataModule(nodes=60, edges=150, communities=3, features=9)


class HandWritten(nn.Module):
    def __init__(self, head=None):
        super().__init__()
        self.body = nn.Linear(5, 8)
        self.head = head or nn.Linear(8, 1)

    def forward(self, x):
        return self.head(self.body(x).mul_(2))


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
    ("network", "spec", "calls"),
    [
        (EncoderDecoder, AnchorSpec(at="encoder.convs.1"), {"encoder.convs.0": 1, "encoder.convs.1": 1, "decoder": 10}),
        (
            EncoderDecoder,
            AnchorSpec(at="encoder.convs.2", mode="shuffle"),
            {"encoder.convs.1": 1, "encoder.convs.2": 10},
        ),
        (EncoderDecoder, AnchorSpec(at="encoder.convs.1.own"), {"encoder.convs.0": 1, "encoder.convs.1": 10}),
        (EncoderDecoder, AnchorSpec(at="encoder.convs.2", source="encoder.convs.0"), {"encoder.convs.0": 10}),
        (EncoderDecoder, V1, {"encoder": 1, "decoder": 10}),
        (partial(EncoderDecoder, encoder="gcn"), AnchorSpec(at="encoder.convs.1"), {"encoder": 10}),
        (PlusNetwork, AnchorSpec(at="mix"), {"pair_head": 1, "encoder": 1, "mix": 1, "decoder": 10}),
        (PlusNetwork, AnchorSpec(at="pair_head.mlp.3"), {}),
        (Ncn, AnchorSpec(at="head"), {"encoder": 1, "head": 10}),
    ],
)
def test_passes_repeat_only_what_an_anchor_changes_and_equal_whole_forward_passes(network, spec, calls):
    network, inputs = network(in_features=9), (GraphTensors.of(DATA.split.train), torch.randint(60, (25, 2)))
    assert (inputs[0].graph.degrees == 0).any()
    attach(network, spec, *two_node_example(9))
    seen = {name: inputs_of(network.get_submodule(name)) for name in calls}
    passes(network, *inputs)
    assert {name: len(inputs) for name, inputs in seen.items()} == calls
    assert network.training
    assert_passes_are_plain(network, *inputs)


@pytest.mark.parametrize("method", ["encode", "forward"])
def test_a_subclass_that_changes_the_computation_is_obeyed(method):
    changed = type(
        "Changed", (EncoderDecoder,), {method: lambda self, *x: getattr(EncoderDecoder, method)(self, *x).sin()}
    )
    network = changed(in_features=9)
    attach(network, AnchorSpec(at="encoder.convs.1"), *two_node_example(9))
    assert_passes_are_plain(network, GraphTensors.of(DATA.graph), torch.randint(60, (25, 2)))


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


@pytest.mark.parametrize(
    "spec", [V1, replace(V1, mode="shuffle"), AnchorSpec(at="decoder.mlp"), replace(V1, inputs=[1], source=None)]
)
def test_an_anchored_concat_decoder_gives_the_same_by_node_as_by_pair(spec, monkeypatch):
    network, graph = EncoderDecoder(in_features=9, decoder="concat"), GraphTensors.of(DATA.graph)
    attach(network, spec, *two_node_example(9))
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
    monkeypatch.setattr(ConcatDecoder, "from_nodes", lambda self, z, pairs: self(z[pairs[:, 0]], z[pairs[:, 1]]))
    torch.testing.assert_close(by_node, outcome(), atol=1e-4, rtol=1e-4)


def test_a_hook_on_the_concat_decoder_can_treat_its_input_as_a_tensor():
    network, graph = EncoderDecoder(in_features=9, decoder="concat"), GraphTensors.of(DATA.graph)
    seen, pairs = inputs_of(network.decoder.mlp), torch.randint(60, (200, 2))
    network(graph, pairs)
    rows, expected = seen[0], network.encode(graph)[pairs].flatten(1)
    for use in (lambda x: x.detach(), torch.tanh, lambda x: 2 * x - 1, lambda x: x[3:5], lambda x: x.norm(dim=1)):
        torch.testing.assert_close(use(rows), use(expected))


def test_no_network_knows_of_anchoring():
    for path in [*(ROOT / "networks/links").glob("*.py"), ROOT / "networks/mlp.py", ROOT / "networks/gathered.py"]:
        assert not re.search(r"import.*anchor|_hooks", path.read_text()), path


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


@pytest.mark.parametrize("gradient", [False, True])
def test_only_a_gradient_through_the_anchors_is_the_true_one(gradient):
    with seeded(0):
        network = EncoderDecoder(in_features=9, width=8)
        attach(network, replace(V1, gradient=gradient), *two_node_example(9))
    graph, pairs = GraphTensors.of(DATA.graph), torch.tensor(DATA.graph.edges)
    offset = torch.zeros(8, requires_grad=True)
    network.encoder.register_forward_hook(lambda *call: call[-1] + offset, prepend=True)
    with torch.no_grad():
        network.decoder.mlp[0].weight[:, 8:] = 0  # blind to c itself, so an offset of all nodes changes nothing
    network(graph, pairs).sum().backward()
    assert (offset.grad.abs().max() < 1e-5) == gradient
    assert find_anchor(copy.deepcopy(network)).spec.gradient == gradient
