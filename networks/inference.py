"""Inference with an anchored network: one pass for each anchor, without repeating what no anchor changes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from candor.graphs.tensors import GraphTensors
from candor.networks.anchoring import Anchor, find_anchor
from candor.networks.dry_runs import evaluating
from candor.networks.links.network import LinkNetwork, Step

__all__ = ["passes"]


def passes(network: nn.Module, *inputs: Any) -> Tensor:
    """A network's outputs (K, ...) in evaluation mode, one for each anchor; K is 1 without anchoring.

    Args:
        network: Any module. For a `LinkNetwork`, the work before the anchor is done once.
        inputs: The arguments of its `forward`.
    """
    anchor = find_anchor(network)
    with evaluating(network):
        if anchor is None:
            return network(*inputs).unsqueeze(0)
        run: Callable[[], Tensor] = partial(network, *inputs)
        if isinstance(network, LinkNetwork) and type(network).forward is LinkNetwork.forward:
            run = _from_the_anchor_on(network, anchor, *inputs) or run
        outputs = []
        for anchor.current_pass in range(anchor.spec.passes):  # noqa: B020
            outputs.append(run())
        anchor.rewind()
        return torch.stack(outputs)


def _from_the_anchor_on(
    network: LinkNetwork, anchor: Anchor, graph: GraphTensors, pairs: Tensor
) -> Callable[[], Tensor] | None:
    """Do what comes before the anchor, and return a function that does the rest of a pass."""
    anchor.rewind()
    # Single steps bypass the encoder's own `forward`, whose output a source may be.
    steps = network.encoding_steps(graph) if anchor.spec.source is None else LinkNetwork.encoding_steps(network, graph)
    h: Any = None
    while steps:
        output = steps[0].run(h)
        if anchor.has_drawn:
            steps[0] = _resumed(steps[0], anchor, h, output)
            break
        h, steps = output, steps[1:]
    anchor.has_drawn = False
    described = network.describe_pairs(graph, pairs)

    def finish() -> Tensor:
        z = h
        for step in steps:
            z = step.run(z)
        return network.decode(z, pairs, described)

    return None if anchor.has_drawn else finish


def _resumed(step: Step, anchor: Anchor, h: Tensor, first_output: Tensor) -> Step:
    """The anchored step, given its first pass. Between shared anchors, every row of [h − c, c] moves alike."""
    spec, shifted = anchor.spec, step.shifted
    is_direct = spec.mode == "shared" and spec.at == step.layer and spec.append_at in (None, spec.at)
    if shifted is None or not is_direct:
        return Step(step.layer, lambda h: step.run(h) if anchor.current_pass else first_output)
    first = anchor.draw(h, 1)

    def run(h: Tensor) -> Tensor:
        change = anchor.draw(h, 1) - first
        return shifted(first_output, torch.cat([-change, change], dim=1))

    return Step(step.layer, run)
