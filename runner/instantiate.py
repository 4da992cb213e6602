"""Builds the objects that a config describes."""

from functools import partial
from typing import Any

from hydra.utils import get_object

from candor.errors import CandorError
from candor.options import check_options


def instantiate(node: Any, path: str) -> Any:
    """Like Hydra's `instantiate`, but it checks a partial's arguments now, and errors name the full option."""
    if isinstance(node, list):
        return [instantiate(item, f"{path}.{index}") for index, item in enumerate(node)]
    if not isinstance(node, dict):
        return node
    options = {key: instantiate(value, f"{path}.{key}") for key, value in node.items() if key[0] != "_"}
    if "_target_" not in node:
        return options
    try:
        target = get_object(node["_target_"])
    except ImportError as error:
        raise CandorError(f"Cannot import {path}._target_, {node['_target_']}: {error.__cause__ or error}") from None
    function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
    options = check_options(function, options, prefix=f"{path}.")
    return partial(target, **options) if node.get("_partial_") else target(**options)
