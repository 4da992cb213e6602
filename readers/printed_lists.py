"""A list in one cell, as JSON, Python, NumPy, R and labelling tools print it."""

import ast
import json
import re
import shlex
import warnings
from contextlib import suppress
from typing import Any

from candor.errors import CandorError
from candor.tabular.columns import as_text
from candor.tabular.numbers import NO, YES

_DEEPEST = 6
_NUMPY_ARRAY = re.compile(r"""\[\s*(('[^']*'|"[^"]*"|-?[\d.]+|True|False)(\s+|(?=\])))+\]""")
_CALLS = ("c(", "list(", "array(", "np.array(", "tensor(", "set(", "frozenset(", "character(0)", "integer(0)")
# Where labelling tools put the answer.
_KEYS = ("choices", "labels", "taxonomy", "candidates", "label", "value", "result", "accept", "name")


def parse_list(cell: str) -> list[str] | None:
    """Its items in their order, or None if the cell is no list."""
    if not cell.startswith(("[", "{", "(", *_CALLS)):
        return None
    if cell.startswith("[" * _DEEPEST):
        raise _too_deep(cell)
    if _NUMPY_ARRAY.fullmatch(cell):
        return [item.removesuffix(".") if item[:1].isdigit() else item for item in shlex.split(cell[1:-1])]
    if cell in ("character(0)", "integer(0)"):
        return []
    for parse in (json.loads, _literal, lambda text: _literal(text.replace("\u00a0", " "))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(cell)
            break
    else:
        return None
    return _items(value, cell, 0) if isinstance(value, list | tuple | dict) else None


def _literal(text: str) -> Any:
    """Python's own parser reads R's c("a", "b") as well. Nothing is evaluated."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return list(map(value, items))
            case ast.Call(ast.Name("c" | "list" | "set"), items):
                return list(map(value, items))
            case ast.Call(_, [wrapped, *_]):  # np.int64(1), array([...], dtype=...)
                return value(wrapped)
        return ast.literal_eval(node)

    with warnings.catch_warnings(action="ignore"):
        return value(ast.parse(text.replace("\n", " "), mode="eval").body)


def _items(value: Any, cell: str, depth: int) -> list[str] | None:
    if depth >= _DEEPEST:
        raise _too_deep(cell)
    if isinstance(value, dict):
        if key := next((key for key in _KEYS if key in value and not isinstance(value[key], int | float)), None):
            return _items(value[key], cell, depth + 1)
        if all(isinstance(entry, int | float) for entry in value.values()):  # counts of votes, say
            return [as_text(name) for name, entry in value.items() if entry > 0]
        if len(value) == 1 and isinstance(only := next(iter(value.values())), list):
            return _items(only, cell, depth + 1)
        if all(as_text(entry).casefold() in YES | NO for entry in value.values()):
            return [as_text(name) for name, entry in value.items() if as_text(entry).casefold() in YES]
        return None
    if not isinstance(value, list | tuple):
        return [as_text(value)]
    parts = [_items(item, cell, depth + 1) for item in value]
    return None if None in parts else [item for part in parts for item in part or []]


def _too_deep(cell: str) -> CandorError:
    return CandorError(f"The cell {cell[:20]}… nests lists within lists. Write one flat list of names in each cell.")
