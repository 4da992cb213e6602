"""Whether an id that both columns have names one node or two, as with user 1 and film 1."""

import numpy as np

from candor.graphs.graph import holds
from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, title
from candor.readers.links.listing import Listing
from candor.tabular.numbers import as_whole

_CHANCE_MARGIN = 3


def are_two_kinds(labels: list[Label], merged: Listing) -> bool:
    """`merged` takes the ids of the two columns for one kind. If that may be wrong, it warns."""
    first, second = map(title, labels)
    out, into = (np.bincount(column, minlength=len(merged.ids)) for column in merged.pairs.T)
    both, is_named = ((out > 0) & (into > 0)).sum(), column_names.are_two_kinds(first, second)
    if not both or (not is_named and column_names.are_one_kind(first, second)):
        return False
    if all(as_whole(name).isdigit() for name in merged.ids[:: max(1, len(merged.ids) // 200)]):
        is_clear, is_likely = _by_numbering(first, second, merged.pairs, out, into)
    else:  # names coincide only now and then
        is_clear, is_likely = is_named and both < min(map(np.count_nonzero, (out, into))) / 5, is_named
    if is_likely and not is_clear:
        merged.source.warn(
            "{both:,} ids occur in both {columns} of {file}, and each was taken for one node. If the columns are two "
            "kinds of node, such as users and films, set `dataset.bipartite=columns`; if not, "
            "`dataset.bipartite=false`.",
            both=both,
            columns=" and ".join(map(called, labels)),
        )
    return is_clear


def _by_numbering(first: str, second: str, pairs: np.ndarray, out: np.ndarray, into: np.ndarray) -> tuple[bool, bool]:
    """Whether two kinds are clear, and whether they are likely. `out` and `into` count each id's uses."""
    is_named, counted_apart = column_names.are_two_kinds(first, second), _each_counts_from_the_start(out, into)
    has_two_id_names = first != second and all(column_names.words_of(n)[1:][-1:] == ["id"] for n in (first, second))
    if not (is_named or counted_apart or has_two_id_names) or _are_mutual(pairs, out, into):
        return False, False
    loops, by_chance = (pairs[:, 0] == pairs[:, 1]).sum(), (out / len(pairs)) @ into
    if is_named:
        is_one_range = ((out > 0) & (into > 0)).sum() > 0.85 * max(map(np.count_nonzero, (out, into)))
        avoids_loops = is_one_range and not loops and by_chance > 2
        return not avoids_loops or column_names.are_people_and_things(first, second), True
    if _are_ordered(pairs) or by_chance > max(10, 10 * loops):
        return False, False
    # In one kind of node, a link to itself is either absent or common. Between two, 7 meets 7 by chance.
    has_chance_loops = loops >= 5 and 1 / _CHANCE_MARGIN < loops / by_chance < _CHANCE_MARGIN
    if column_names.has_a_role(first, second):
        return counted_apart and has_chance_loops, counted_apart
    return counted_apart and (has_chance_loops or has_two_id_names), True


def _each_counts_from_the_start(out: np.ndarray, into: np.ndarray) -> bool:
    """Each column holds nearly all the lowest ids, up to a number of its own."""
    reach = [np.flatnonzero(uses)[-1] + 1 for uses in (out, into)]
    is_dense = all(np.count_nonzero(uses) >= 0.9 * end for uses, end in zip((out, into), reach, strict=True))
    return is_dense and min(reach) <= 0.85 * max(reach)


def _are_ordered(pairs: np.ndarray) -> bool:
    u, v = pairs.T
    return bool((u <= v).all() or (u >= v).all())


def _are_mutual(pairs: np.ndarray, out: np.ndarray, into: np.ndarray) -> bool:
    """Whether far more pairs are also listed the other way round than chance would give."""
    u, v = pairs[pairs[:, 0] != pairs[:, 1]].T
    some = np.s_[:: max(1, len(u) // 20_000)]
    mutual = holds(np.sort(u * len(out) + v), v[some] * len(out) + u[some]).sum()
    by_chance = -np.expm1(-out[v[some]] * (into[u[some]] / len(pairs))).sum()
    return bool(mutual > _CHANCE_MARGIN * by_chance + 10 or mutual >= 0.95 * len(u[some]))
