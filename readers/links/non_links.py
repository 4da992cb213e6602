"""Whether each row of an edge table is a link, by its label, its rating or its weight.

In a column of labels, 0, no and −1 mark non-links, and every row needs a value. In a column of weights or ratings,
zeros and negative values do, and a row without a value is a link. Where they may mean something else, the run asks for
`dataset.label`. If a pair is also listed as a link, a negative value or a low rating outweighs that, and a 0 or a no
does not.
"""

import re
from typing import Literal

import numpy as np
from pandas import DataFrame, Series

from candor.errors import CandorError, Notice, names
from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, given_column, header_of, label_called, title
from candor.readers.links.endpoints import Endpoints
from candor.readers.links.jodie import is_jodie
from candor.readers.links.listing import EdgeOptions
from candor.tabular.columns import cell_at, distinct, has_words, is_numeric, map_cells, sample
from candor.tabular.frames import matching_form
from candor.tabular.number_columns import cell_values
from candor.tabular.numbers import is_missing
from candor.tabular.schema import ColumnRole, Schema
from candor.tabular.source import source_of

# A label says yes or no in every row. A weight or a rating may be missing, and its row is then a link.
Meaning = Literal["label", "weight", "unclear"]

_DTYPES = {"label": "yes or no", "weight": "number"}
_FOR = ("like", "likes", "liked", "trust", "trusts", "friend", "upvote", "thumbs up", "thumbs_up")
_AGAINST = ("dislike", "dislikes", "disliked", "distrust", "distrusts", "foe", "downvote", "thumbs down", "thumbs_down")
_OPINIONS = dict.fromkeys(_FOR, "1") | dict.fromkeys(_AGAINST, "-1")
# These may also describe a link, so their column's name decides.
_SIGNS = dict.fromkeys(("+", "up", "positive", "good", "accepted"), "1") | {"neutral": "0"}
_SIGNS |= dict.fromkeys(("-", "down", "negative", "bad", "rejected"), "-1")
_TRAILING_MINUS = re.compile(r"^([\d.,]+)-$")  # as accounting systems write it
_MOST_WORDS = 8  # a column with more holds names or free text
_NARROW = 5  # columns; in a wider table, one with an unknown name is just another attribute
_TOP_OF_A_SCALE = 10
_SIGNED = ("rating", "weight", "third")  # the roles in which a negative value always counts


def label_role(
    frame: DataFrame,
    ends: Endpoints,
    options: EdgeOptions,
    *,
    time: Label | None,
    weight: Label | None = None,
    is_addition: bool = False,
) -> list[ColumnRole]:
    """The column that is given as the label, or else the one that marks non-links, or nothing.

    Rows that are added to a model may be too few to show a scale, and may all be non-links. The column `weight`
    is left alone, since its reading is settled.
    """
    if (label := given_column(frame, "label", options.label)) is not None:
        return [ColumnRole.named(called(label), "label", _DTYPES["label"])]
    if options.label is False or is_jodie(header_of(frame)):
        return []
    others = [
        name for name in frame if name not in (*ends, time, weight) and not _is_only(options.relation, frame[name])
    ]
    meanings = {name: _meaning(frame, name, ends, is_addition=is_addition) for name in others}
    for kind in ("label", "weight", "unclear"):  # a label counts before a weight
        if found := [name for name in others if meanings[name] == kind]:
            is_state = time is not None and not is_addition and _may_label_events(frame[found[0]])
            if (
                kind == "unclear"
                or is_state
                or len({(signed_values(frame[name]) <= 0).tobytes() for name in found}) > 1
            ):
                raise _question(frame, found, is_addition=is_addition)
            return [ColumnRole(called(found[0]), "label", _DTYPES[kind], "a zero, a no or a minus marks a non-link")]
    return []


def read_signs(frame: DataFrame, schema: Schema, *, is_addition: bool = False) -> np.ndarray:
    """For each row, 1 for a link, 0 for none and −1 for a negative value."""
    if (role := next((column for column in schema if column.role == "label"), None)) is None:
        return np.ones(len(frame), dtype=np.int8)
    source, column = source_of(frame), frame[label_called(frame, role.name)]
    values = signed_values(column)
    or_all = "" if is_addition else Notice(" To take every row as a link, set `dataset.label=false`.")
    if len(odd := np.flatnonzero(~np.isfinite(values) if role.dtype == _DTYPES["label"] else np.isinf(values))):
        raise source.error(
            "Column {name} of {path} should hold 1 for a link and 0 for none, unlike {at} ({cell!r}). Correct or "
            "remove those.{or_all}",
            name=role.name,
            at=source.at(frame.index[odd]),
            cell=cell_at(column, odd[0]),
            or_all=or_all,
        )
    signs = np.sign(np.nan_to_num(values, nan=1)).astype(np.int8)
    if not is_addition and not (signs > 0).any():
        template = "By {name}, no row of {path} is a link. Check `dataset.label`.{or_all}"
        raise source.error(template, name=role.name, or_all=or_all)
    if count := (signs <= 0).sum():
        template = "By {name}, {count:,} rows are known non-links, which are never proposed.{or_all}"
        source.note(template, name=role.name, count=count, or_all=or_all)
    return signs


def _may_label_events(column: Series) -> bool:
    """In a log, a label of 0 and 1 as often says what kind of event a row is, such as a fraud."""
    return (
        matching_form(title(column.name)) in ("label", "y")
        and not has_words(column)
        and signed_values(column).min() == 0
    )


def _is_only(relation: str | None, values: Series) -> bool:
    return relation is not None and all(matching_form(cell) == matching_form(relation) for cell in sample(values))


def signed_values(column: Series) -> np.ndarray:
    """NaN for a missing value, and infinity for a cell that says neither yes nor no."""
    if is_numeric(column):
        return cell_values(column)
    has_plus = "+" in distinct(column)  # a dash is a minus beside a plus, and otherwise a missing value
    words = _OPINIONS | {word: sign for word, sign in _SIGNS.items() if word != "-" or has_plus}
    return cell_values(map_cells(column, lambda cell: words.get(cell.casefold()) or _TRAILING_MINUS.sub(r"-\1", cell)))


def _question(frame: DataFrame, labels: list[Label], *, is_addition: bool) -> CandorError:
    source, column = source_of(frame), frame[labels[0]]
    values, which = signed_values(column), "one of " * (len(labels) > 1) + names(list(map(called, labels)))
    rows, missing = np.flatnonzero(values <= 0), frame.index[~np.isfinite(values)]
    question = (
        f"Does {which} say whether a row of {source.path} is a link? There is a zero, a no or a negative value in "
        f"{source.at(frame.index[rows])} ({cell_at(column, rows[0])!r})."
    )
    if is_addition:
        return CandorError(f"{question} If so, replace it with a column label of yes and no. If not, remove it.")
    return source.ask(
        "{question}",
        "If such rows are no links, {first}set `dataset.label={label}`.",
        "If every row is a link, set `dataset.label=false`.",
        question=question,
        first=f"write 1 or 0 in {source.at(missing)} and " * bool(len(missing)),
        label=labels[0],
    )


def _meaning(frame: DataFrame, label: Label, ends: Endpoints, *, is_addition: bool) -> Meaning | None:
    """None if the column marks no row as a non-link."""
    column, name = frame[label], title(label)
    role = column_names.says_of_links(name) if name else _role_by_place(frame, label, ends)
    if is_worded := role != "other" and has_words(column):
        said = {text.casefold() for text in distinct(column) if not is_missing(text)}
        if len(said) <= _MOST_WORDS and not said.isdisjoint(_AGAINST):
            return "label" if said <= {*_OPINIONS, "neutral"} else "unclear"
    if role == "other" or (not role and not is_worded and column_names.is_relation(name)):
        return None
    known = (values := signed_values(column))[np.isfinite(values)]
    odd = np.isinf(values).sum()
    if known.min(initial=1) > 0 or (odd and not role) or (odd > len(known) and len(distinct(column)) > _MOST_WORDS):
        return None
    if _is_a_placeholder(known, role, is_worded=is_worded, is_addition=is_addition):
        return None
    return _by_values(role, known, is_narrow=frame.shape[1] <= _NARROW, is_addition=is_addition)


def _is_a_placeholder(known: np.ndarray, role: str | None, *, is_worded: bool, is_addition: bool) -> bool:
    """A column that is always 0, or that counts from 0."""
    is_meant = (role and is_addition) or (role == "label" and is_worded) or (role in _SIGNED and known[0] < 0)
    return (known.min() == known.max() and not is_meant) or (role not in ("weight", "rating") and _counts_rows(known))


def _role_by_place(frame: DataFrame, label: Label, ends: Endpoints) -> str | None:
    """By convention, a bare edge list has a weight or a label after its endpoints, or a label before them."""
    place, *of_ends = map(frame.columns.get_loc, (label, *ends))
    if place == 0 and frame.shape[1] == 3:
        return "label" if np.isin(signed_values(frame[label]), (-1, 0, 1)).all() else "other"
    return "third" if place == max(of_ends) + 1 else None if has_words(frame[label]) else "other"


def _by_values(role: str | None, known: np.ndarray, *, is_narrow: bool, is_addition: bool) -> Meaning | None:
    is_sign, is_signed = np.isin(known, (-1, 0, 1)).all(), known.min() < 0
    is_scale = abs(known).max() <= _TOP_OF_A_SCALE and len(np.unique(known)) <= 2 * _TOP_OF_A_SCALE + 1
    is_signed_scale = is_signed and (is_addition or not _marks_missing(known))
    if is_sign and (role in ("label", "y") or (role == "third" and is_narrow)):
        return "label"
    is_weight = {
        "weight": True,
        "rating": is_signed_scale or (is_sign and np.ptp(known) > 0),  # among stars, 0 may be the worst or none at all
        "third": is_signed_scale and is_scale if is_signed else (known % 1).any(),  # it may also hold coordinates
    }
    if is_weight.get(role or ""):
        return "weight"
    is_suspect = role != "y" if role else is_narrow and (is_sign or (is_signed and is_scale))
    return "unclear" if is_suspect else None


def _marks_missing(known: np.ndarray) -> bool:
    """Whether the only negative value lies far from the scale, as −1 beside ratings from 1 to 10."""
    negatives = np.unique(known[known < 0])
    return len(negatives) == 1 and known.max() > 1 and not 0.5 <= -negatives[0] / known.max() <= 2


def _counts_rows(known: np.ndarray) -> bool:
    """As row numbers and elapsed times do, from 0 on."""
    if known.min() < 0 or (count := len(np.unique(known))) <= 2:
        return False
    return bool((np.diff(known) >= 0).all()) or (count == len(known) and not (known % 1).any())
