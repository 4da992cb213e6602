"""Builds the objects that a config describes, through Hydra, with their options checked."""

import inspect
from typing import Any

import hydra.utils
from hydra.errors import InstantiationException

from candor.errors import CandorError
from candor.options import BuiltLater, built_later, check_options
from candor.runtime.recipes import Fresh, Recipe, lacks_arguments

_HYDRAS_KEYS = ("_target_", "_partial_", "_args_", "_convert_", "_recursive_")


def instantiate(node: Any, path: str) -> Any:
    """Hydra makes a partial of each `_target_`. Its options are then checked, and errors name them below `path`.

    Nothing inside a partial is built yet, so that fits share no weights.
    """
    try:
        partials = hydra.utils.instantiate(_as_partials(node, path), _convert_="all")
    except InstantiationException as error:
        raise CandorError(f"Hydra cannot build {path}: {error}") from error
    return _finish(node, partials, path, later=None, in_recipe=False)


def _as_partials(node: Any, path: str) -> Any:
    if isinstance(node, list):
        return [_as_partials(item, f"{path}.{index}") for index, item in enumerate(node)]
    if not isinstance(node, dict):
        return node
    if "_target_" in node:
        try:
            hydra.utils.get_object(node["_target_"])
        except (ImportError, ValueError) as error:
            raise CandorError(
                f"Cannot import {path}._target_, {node['_target_']}: {error.__cause__ or error}. For a file of your "
                "own, add its folder to PYTHONPATH."
            ) from None
    inner = {key: _as_partials(value, f"{path}.{key}") for key, value in node.items()}
    return (inner if node.get("_recursive_", True) else node) | ({"_partial_": True} if "_target_" in node else {})


def _finish(node: Any, made: Any, path: str, *, later: BuiltLater | None, in_recipe: bool) -> Any:
    def inner(key: Any, value: Any, *, later: BuiltLater | None = None, in_recipe: bool = in_recipe) -> Any:
        return _finish(node[key], value, f"{path}.{key}", later=later, in_recipe=in_recipe)

    if isinstance(node, list) and isinstance(made, list):
        return [inner(index, item) for index, item in enumerate(made)]
    if not isinstance(node, dict) or "_target_" not in node:
        return {key: inner(key, made[key]) for key in made} if isinstance(made, dict) else made
    is_recipe = node.get("_partial_", _is_called_later(made, later))
    function = made.func.__init__ if isinstance(made.func, type) else made.func  # type: ignore[misc]
    args, options = list(made.args), dict(made.keywords)
    if node.get("_recursive_", True):
        waits = is_recipe or in_recipe
        args = inner("_args_", args, in_recipe=waits) if "_args_" in node else args
        for key in [key for key in node if key not in _HYDRAS_KEYS]:
            options[key] = inner(key, options[key], later=built_later(function, key), in_recipe=waits)
    recipe = Recipe(made.func, *args, **options | _checked(function, options, path, later))
    return recipe if is_recipe else Fresh(recipe) if in_recipe else recipe()


def _is_called_later(made: Any, later: BuiltLater | None) -> bool:
    if later is not None and later.only_functions:
        return inspect.isfunction(made.func) and bool(lacks_arguments(made))
    return later is not None


def _checked(function: Any, options: dict[str, Any], path: str, later: BuiltLater | None) -> dict[str, Any]:
    """The options that are at hand, converted. A class written in C has no signature to check them against."""
    if not inspect.isfunction(inspect.unwrap(function)):
        return {}
    others = set(later.also_takes if later else ()) - set(inspect.signature(function).parameters)
    at_hand = {key: value for key, value in options.items() if key not in others and not _waits(value)}
    return check_options(function, at_hand, prefix=f"{path}.")


def _waits(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, Fresh) or any(map(_waits, items))
