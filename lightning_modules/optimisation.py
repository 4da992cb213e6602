"""How a module's weights are updated."""

import inspect
import math
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Literal

import torch
from pydantic import BeforeValidator
from pytorch_lightning import Trainer
from torch import nn
from torch.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, ReduceLROnPlateau

from candor.errors import refusal, suggest
from candor.lightning_modules.yogi import Yogi
from candor.options import BuiltLater, Factory, NonNegative, Positive, checked
from candor.runtime.recipes import Fresh, Recipe

__all__ = ["Optimizer"]

# A config that replaces the optimiser's `_target_` keeps these keys of ours beside it.
_OWN_KEYS = ("name", "lr", "weight_decay", "schedule", "lr_of", "scheduler", "interval", "monitor")
_WARM_UP = 0.15  # of the steps of one cycle
_OPEN_ENDED = 1000  # the epochs to plan for if only time ends a fit, which is Lightning's default


@checked
@dataclass(frozen=True, kw_only=True)
class Optimizer:
    """An optimiser and its schedule. Wherever one is asked for, a torch optimiser's class or a partial of it will do.

    Args:
        name: `adam`, `adamw`, `yogi`, or `sgd` with a momentum of 0.9.
        lr: The learning rate.
        weight_decay: The weight decay, as that optimiser defines it.
        schedule: `cosine` lets the rate fall to zero over `max_epochs`. `one_cycle` first raises it from zero, and
            changes it with each step.
        lr_of: Other rates for submodules of the network, by name, and for the weights of the `loss`.
        algorithm: A torch optimiser's class or a partial of it, in place of `name`.
        scheduler: A torch scheduler's class or a partial of it, in place of `schedule`. It is given the length of the
            fit as `T_max` or `total_steps` if it lacks that.
        interval: Whether the schedule advances with each epoch or with each step.
        monitor: What `ReduceLROnPlateau` watches.
    """

    name: Literal["adam", "adamw", "sgd", "yogi"] = "adam"
    lr: Positive = 1e-3
    weight_decay: NonNegative = 0.0
    schedule: Literal["constant", "cosine", "one_cycle"] = "constant"
    lr_of: dict[str, Positive] = field(default_factory=dict)
    algorithm: Factory | None = None
    scheduler: Factory | None = None
    interval: Literal["epoch", "step"] = "epoch"
    monitor: str = "train/loss"

    @classmethod
    def of(cls, given: Any) -> Any:
        """From itself, from a recipe for itself, or from any class or function that makes a torch optimiser."""
        if isinstance(given, cls) or not callable(given):
            return given
        recipe = Recipe.of(given)
        if isinstance(recipe.func, type) and issubclass(recipe.func, cls):
            return recipe()
        parameters = inspect.signature(recipe.func).parameters
        if not parameters or next(iter(parameters)) in recipe.keywords:  # it takes no weights, so it makes one of ours
            return recipe()
        theirs = {key: value for key, value in recipe.keywords.items() if key not in _OWN_KEYS}
        ours = {key: parameters[key].default for key in ("lr", "weight_decay") if key in parameters}
        ours = {key: value for key, value in ours.items() if isinstance(value, int | float)}
        ours |= {k: v.recipe if isinstance(v, Fresh) else v for k, v in recipe.keywords.items() if k not in theirs}
        return cls(**ours, algorithm=Recipe(recipe.func, *recipe.args, **theirs))

    def for_trainer(self, trainer: Trainer, network: nn.Module, **others: nn.Module) -> dict[str, Any]:
        """What `configure_optimizers` returns. The weights of `others`, such as a loss, train too."""
        # Lightning refuses to clip under mixed precision if the optimiser is fused.
        fused = not (trainer.gradient_clip_val and "mixed" in trainer.precision)
        optimizer = self.build(network, fused=fused, **others)
        if self.scheduler is None and self.schedule == "constant":
            return {"optimizer": optimizer}
        if self.scheduler is None and self.schedule == "one_cycle":
            cycle = LambdaLR(optimizer, partial(one_cycle, steps=_planned_steps(trainer)))
            return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}
        length = planned_epochs(trainer) if self.interval == "epoch" else _planned_steps(trainer)
        scheduler = Recipe.of(self.scheduler or CosineAnnealingLR).offered(T_max=length, total_steps=length)(optimizer)
        schedule = {"scheduler": scheduler, "interval": self.interval}
        if isinstance(scheduler, ReduceLROnPlateau):
            schedule["monitor"] = self.monitor
        if self.monitor.startswith("val") and self.interval == "epoch":
            schedule["frequency"] = trainer.check_val_every_n_epoch or 1
        return {"optimizer": optimizer, "lr_scheduler": schedule}

    def build(self, network: nn.Module, *, fused: bool = True, **others: nn.Module) -> torch.optim.Optimizer:
        groups = self._groups(network, others)
        options: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay}
        if self.algorithm is not None:
            if "weight_decay" not in inspect.signature(self.algorithm).parameters and not self.weight_decay:
                del options["weight_decay"]
            return self.algorithm(groups, **options)
        match self.name:
            case "adam":
                return torch.optim.Adam(groups, **options, fused=fused)
            case "adamw":
                return torch.optim.AdamW(groups, **options, fused=fused)
            case "sgd":
                return torch.optim.SGD(groups, **options, momentum=0.9)
            case "yogi":
                return Yogi(groups, **options)

    def _groups(self, network: nn.Module, others: dict[str, nn.Module]) -> list[dict[str, Any]]:
        """Frozen weights are in them too: they get no gradient, until a callback thaws them."""
        modules = others | dict(network.named_modules())
        for name in self.lr_of.keys() - modules.keys():
            problem = "The network has no layer {name}, which `method.optimizer.lr_of` names. {choices}"
            raise refusal(problem, name=name, choices=suggest(name, modules))
        groups: list[dict[str, Any]] = [
            {"params": list(modules[name].parameters()), "lr": lr} for name, lr in self.lr_of.items()
        ]
        taken = {weight for group in groups for weight in group["params"]}
        weights = nn.ModuleList([network, *others.values()]).parameters()
        return [*groups, {"params": [weight for weight in weights if weight not in taken]}]


def planned_epochs(trainer: Trainer) -> int:
    """Lightning's `max_epochs` is −1 if only `max_steps` or `max_time` is given."""
    if trainer.max_epochs != -1:
        return trainer.max_epochs or 1
    if trainer.max_steps == -1:
        return _OPEN_ENDED
    trainer.fit_loop.setup_data()
    return max(1, math.ceil(trainer.max_steps * trainer.accumulate_grad_batches / max(1, trainer.num_training_batches)))


def _planned_steps(trainer: Trainer) -> int:
    if math.isinf(steps := trainer.estimated_stepping_batches):
        raise refusal("The schedule of the learning rate needs the length of the fit. Set `trainer.max_epochs`.")
    return int(steps)


def one_cycle(step: int, *, steps: int) -> float:
    """The share of the full rate: a straight rise, and then half a cosine down to zero."""
    done = min(1, (step + 0.5) / max(steps, 1))
    return done / _WARM_UP if done < _WARM_UP else (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2


AnyOptimizer = Annotated[Optimizer, BeforeValidator(Optimizer.of), BuiltLater(also_takes=_OWN_KEYS)]
