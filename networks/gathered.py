"""Rows of a table that are not copied out of it until they have to be."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from candor.graphs.sparse_matrix import gather


class _Term(NamedTuple):
    table: Tensor
    rows: Tensor
    column: int = 0  # where its block begins
    negated: bool = False


class Gathered:
    """Stands for `table[rows]`, and for differences and concatenations of such.

    A linear layer maps each table once and gathers afterwards, which is less work where the rows outnumber the
    table's, as pairs outnumber nodes. Any other operation gets the plain tensor.
    """

    def __init__(self, terms: Sequence[_Term], width: int) -> None:
        self._terms = terms
        self.shape = torch.Size([len(terms[0].rows), width])

    @classmethod
    def of(cls, table: Tensor, rows: Tensor) -> Self:
        return cls([_Term(table, rows)], table.shape[1])

    @cached_property
    def dense(self) -> Tensor:
        blocks: dict[int, Any] = {}
        for table, rows, column, negated in self._terms:
            blocks[column] = blocks.get(column, 0) + gather(-table if negated else table, rows)
        return torch.cat([blocks[column] for column in sorted(blocks)], dim=1)

    def __len__(self) -> int:
        return self.shape[0]

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, Gathered) and other._blocks == self._blocks:
            return Gathered([*self._terms, *(t._replace(negated=not t.negated) for t in other._terms)], self.shape[1])
        return self.dense - plain(other)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "dense":
            raise AttributeError(name)
        return getattr(self.dense, name)

    @classmethod
    def __torch_function__(cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is functional.linear and isinstance(args[0], cls):
            return args[0]._mapped(*args[1:], **kwargs)
        if function is torch.cat and kwargs == {"dim": -1} and all(isinstance(part, cls) for part in args[0]):
            return cls._side_by_side(args[0])
        return function(*plain(args), **{name: plain(value) for name, value in kwargs.items()})

    @property
    def _blocks(self) -> set[tuple[int, int]]:
        return {(term.column, term.table.shape[1]) for term in self._terms}

    @classmethod
    def _side_by_side(cls, parts: Sequence[Self]) -> Self:
        terms, width = [], 0
        for part in parts:
            terms += [term._replace(column=term.column + width) for term in part._terms]
            width += part.shape[1]
        return cls(terms, width)

    def _mapped(self, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        # For each table, and each list of its rows: the sum of the weights that those rows meet.
        tables: dict[Tensor, dict[Tensor, Any]] = {}
        for table, rows, column, negated in sorted(self._terms, key=lambda term: term.negated):
            weights, block = tables.setdefault(table, {}), weight[:, column : column + table.shape[1]]
            block = -block if negated else block
            weights[rows] = weights[rows] + block if rows in weights else block
        shares: list[Tensor] = []
        members, start = [], 0
        for table, weights in tables.items():
            uses = len(weights)  # row r of the table has its shares in rows r × uses, r × uses + 1, ...
            bias_share = None if bias is None or shares else bias.repeat(uses) / uses
            shares.append(functional.linear(table, torch.cat(list(weights.values())), bias_share).view(-1, len(weight)))
            members += [start + uses * rows + use for use, rows in enumerate(weights)]
            start += len(shares[-1])
        return gather(torch.cat(shares) if len(shares) > 1 else shares[0], torch.stack(members, dim=1))


def plain(value: Any) -> Any:
    """`value` with a tensor for each `Gathered` in it."""
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.dense if isinstance(value, Gathered) else value


def _on_tensors(operation: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    return lambda *operands: operation(*plain(operands[::-1] if reflected else operands))


for _name in ("add", "mul", "truediv", "matmul", "pow", "neg", "getitem", "gt", "lt"):
    setattr(Gathered, f"__{_name}__", _on_tensors(getattr(operator, _name)))
for _name in ("add", "sub", "mul"):
    setattr(Gathered, f"__r{_name}__", _on_tensors(getattr(operator, _name), reflected=True))
