"""A network trained from the pixels, on augmented pictures with candidate sets."""

import copy
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from candor.contracts import FitContext
from candor.datamodules.partial_labels.datamodule import fit_datamodule
from candor.devices import network_device
from candor.errors import Notice, names, refusal
from candor.lightning_modules.optimisation import AnyOptimizer, Optimizer
from candor.lightning_modules.partial_labels.losses import DeepNaiveLoss
from candor.lightning_modules.partial_labels.method import OnTrueLabels, trained_network
from candor.models.classifiers import InputsClassifier
from candor.networks.augmentation import Augmentation
from candor.networks.convolutional import CNN
from candor.networks.seeding import seeded
from candor.options import Factory, Transform, checked, default_epochs
from candor.runtime.recipes import Recipe, lacks_arguments
from candor.tabular.data import CandidateRows
from candor.tabular.pixels.pictures import Pictures

__all__ = ["DeepPictures"]

_ENOUGH_STEPS = 16  # in an epoch
_SMALLEST_BATCH = 16
_BELOW_BLACK = -0.2  # noise does not take the median of black pictures that far


@checked
@dataclass(frozen=True, kw_only=True)
class DeepPictures:
    """Trains one network on pictures. With its defaults this is `dnpl_cnn`.

    Args:
        network: A class or function, called with those of `channels`, `height`, `width` and `classes` that it names.
            It maps pictures (b, C, H, W) to scores (b, K).
        loss: A `CandidateLoss` class, or a function of scores (b, K) and candidate sets (b, K).
        augmentation: Any function or module that changes a batch of pictures at random, or None.
        optimizer: For the weights of the network and the loss.
        batch_size: Pictures in a step. A small data set gets smaller batches, since it needs its steps too.
        trainer: Arguments of Lightning's Trainer.
    """

    network: Factory = CNN
    loss: Factory = DeepNaiveLoss
    augmentation: Transform | None = field(default_factory=Augmentation)
    optimizer: AnyOptimizer = field(
        default_factory=lambda: Optimizer(name="adamw", lr=4e-3, weight_decay=0.15, schedule="one_cycle")
    )
    batch_size: Annotated[int, Field(ge=2)] = 128
    trainer: Annotated[dict[str, Any], default_epochs(20)] = field(default_factory=lambda: {"max_epochs": 20})

    takes_pictures: ClassVar[bool] = True

    def fit(self, rows: CandidateRows, context: FitContext) -> InputsClassifier:
        if not isinstance(rows.features, Pictures):
            remedy = Notice("Choose another `method`, or data with pictures.", python="Give it pictures as X.")
            raise refusal("This method learns from pictures, and these rows are vectors. {remedy}", remedy=remedy)
        (channels, height, width), classes = rows.features.format.shape, rows.candidates.shape[1]
        batch_size = min(self.batch_size, max(_SMALLEST_BATCH, len(rows) // _ENOUGH_STEPS))
        recipe = Recipe.of(self.network).offered(channels=channels, height=height, width=width, classes=classes)
        with seeded(0), torch.no_grad():
            black = torch.zeros(_SMALLEST_BATCH, channels, height, width, device=network_device())
            _check_augmentation(self.augmentation, _checked_network(recipe, black, classes), black)
        network = trained_network(
            self,
            recipe,
            fit_datamodule(context.datamodule, rows, context.validation, batch_size=batch_size),
            likelihood=rows.likelihood,
            augmentation=self.augmentation,
            context=context,
        )
        return InputsClassifier(network=network)


def _checked_network(recipe: Recipe, pictures: Tensor, classes: int) -> nn.Module:
    """One from a library often has the 1,000 classes of ImageNet."""
    if missing := lacks_arguments(recipe):
        problem = "`method.network` needs {missing}, and is offered only channels, height, width and classes."
        raise refusal(problem + " Give it a value, or choose a network for pictures.", missing=names(missing))
    network = recipe().to(pictures.device).eval()
    if (found := tuple(getattr(network(pictures[:2]), "shape", ()))) != (2, classes):
        problem = "For 2 pictures of {classes} classes, `method.network` gives scores of the shape {found}."
        raise refusal(problem + " Let it give one score for each class.", classes=classes, found=str(found))
    return network


def _check_augmentation(augmentation: Any, network: nn.Module, black: Tensor) -> None:
    """Predictions are made without it, so it must not do what a torchvision pipeline does for them too."""
    if augmentation is None:
        return
    own = copy.deepcopy(augmentation)
    view = (own.to(black.device) if isinstance(own, nn.Module) else own)(black.clone())
    if not isinstance(view, Tensor):  # such as several views, for a loss that expects them
        return
    if view.median() < _BELOW_BLACK:
        raise refusal(
            "`method.augmentation` normalises the pictures, but predictions are made without it. Take that step out. "
            "The built-in networks standardise their input themselves."
        )
    try:
        if view.shape != black.shape:
            network(view)
    except RuntimeError as error:
        problem = (
            "`method.augmentation` turns pictures of the shape {given} into {made}, which the network cannot take."
        )
        shapes: dict[str, Any] = {"given": str(tuple(black.shape[1:])), "made": str(tuple(view.shape[1:]))}
        raise refusal(problem + " Let it keep their shape.", **shapes) from error


@checked
@dataclass(frozen=True, kw_only=True)
class SupervisedPictures(DeepPictures, OnTrueLabels):
    """The ceiling for pictures."""
