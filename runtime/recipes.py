"""Recipes for the parts that each fit builds for itself: networks, losses, optimisers, callbacks and loggers."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self


class Recipe(partial[Any]):
    """A partial whose results share no weights: its `Fresh` arguments are built anew, and its modules copied."""

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.func(*_afresh(self.args), *args, **_afresh(self.keywords) | keywords)

    @classmethod
    def of(cls, factory: Callable[..., Any], /, *args: Any, **keywords: Any) -> Self:
        """One flat recipe, whose `func` is the class or function itself."""
        if isinstance(factory, partial):
            return cls.of(factory.func, *factory.args, *args, **factory.keywords | keywords)
        return cls(factory, *args, **keywords)

    def offered(self, **defaults: Any) -> Self:
        """With those of `defaults` that its function names and that it leaves unset."""
        by_name = list(inspect.signature(self.func).parameters)[len(self.args) :]
        return self.of(self, **{k: v for k, v in defaults.items() if k in by_name and self.keywords.get(k) is None})


@dataclass(frozen=True)
class Fresh:
    """Among a recipe's arguments, stands for what another recipe builds."""

    recipe: Callable[[], Any]


class Rebuildable:
    """Remembers its constructor's arguments as `built_by`, so that a checkpoint can make it again."""

    built_by: Recipe

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made = super().__new__(cls)
        vars(made)["built_by"] = Recipe(cls, *args, **keywords)
        return made


def build(factory: Callable[..., Any], /, **keywords: Any) -> Any:
    """Call `factory`, and let the result remember how it was built."""
    recipe = Recipe.of(factory, **keywords)
    made = recipe()
    if is_module(made):
        made.built_by = recipe
    return made


def accepts(factory: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(factory).parameters
    return name in parameters or any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())


def lacks_arguments(recipe: partial[Any]) -> list[str]:
    """The names of those that it needs and is not given."""
    parameters = inspect.signature(recipe.func).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [parameter.name for parameter in needed[len(recipe.args) :] if parameter.name not in recipe.keywords]


def is_module(value: Any) -> bool:
    """Whether it is an instance of a torch module. Asking this way needs no import of torch."""
    return hasattr(value, "named_parameters") and not isinstance(value, type)


def _afresh(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_afresh, value))
    if type(value) is dict:
        return {key: _afresh(item) for key, item in value.items()}
    return value.recipe() if isinstance(value, Fresh) else copy.deepcopy(value) if is_module(value) else value
