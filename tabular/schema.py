"""What each column of a user's table was taken for, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from candor.errors import Notice, names

__all__ = ["ColumnRole", "Schema"]

_WIDEST = 40  # characters; longer lists of names are not aligned


@dataclass(frozen=True)
class ColumnRole:
    """How one column is read.

    Args:
        name: As the file spells it, or "column 3" if it has none.
        role: For labels: id, candidates, votes, annotator, label, group, feature or ignored. For links: source,
            target, time, label, relation, node id, feature or ignored.
        dtype: What its cells hold: number, time, category, text or image, for example.
        reason: Why it has that role.
        given: True if an option named the column, False if its role was inferred.
    """

    name: str
    role: str
    dtype: str
    reason: str
    given: bool = False


@dataclass(frozen=True)
class Schema:
    """The role of each column that Candor read. Print it to see a table.

    Args:
        columns: In the order of the files and of their columns.
    """

    columns: list[ColumnRole] = field(default_factory=list)

    def __iter__(self) -> Iterator[ColumnRole]:
        return iter(self.columns)

    def names(self, *roles: str) -> list[str]:
        """The columns that have one of these roles."""
        return [column.name for column in self.columns if column.role in roles]

    def name(self, role: str) -> str | None:
        """The first column that has this role."""
        return next(iter(self.names(role)), None)

    def lines(self) -> list[str]:
        """A table with a heading. Columns that are read alike share a line, so that a wide file stays short."""
        order = {kind: place for place, kind in enumerate(dict.fromkeys(map(_kind, self.columns)))}
        groups = groupby(sorted(self.columns, key=lambda column: order[_kind(column)]), key=_kind)
        rows = [(names([column.name for column in same], most=5), *kind) for kind, same in groups]
        if not rows:
            return []
        rows.insert(0, ("Column", "Role", "Type", "Reason"))
        widths = [min(_WIDEST, max(len(row[place]) for row in rows)) for place in range(3)]
        return [
            Notice("  {cells}  {reason}", cells="  ".join(map(str.ljust, cells, widths)), reason=reason)
            for *cells, reason in rows
        ]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _kind(column: ColumnRole) -> tuple[str, str, str]:
    return column.role, column.dtype, column.reason
