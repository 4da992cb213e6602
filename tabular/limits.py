"""How large a table may be."""

from candor.errors import CandorError

MOST_VALUES = 200_000_000  # rows × features
LARGEST = 1e30


def check_size(rows: int, width: int, *, source: str, unit: str = "features") -> None:
    if rows * width > MOST_VALUES:
        raise CandorError(
            f"{source} has {rows:,} rows of {width:,} {unit}, over the limit of {MOST_VALUES:,} values. "
            f"Use fewer rows or fewer {unit}."
        )
