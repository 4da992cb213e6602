"""Whether an id that both columns have names one node or two, as with user 1 and film 1."""

import numpy as np

from candor.errors import warning
from candor.graphs.graph import holds
from candor.readers.links import column_names
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import Ends
from candor.readers.links.listing import Listing
from candor.tabular.numbers import as_whole

_CHANCE_MARGIN = 3


def are_two_kinds(table: EdgeTable, ends: Ends, merged: Listing) -> bool:
    """`merged` takes the ids for one kind. If that may be wrong, a caution is added to the table's remarks."""
    first, second = map(table.name, ends)
    out, into = (np.bincount(column, minlength=len(merged.ids)) for column in merged.pairs.T)
    both, sizes = ((out > 0) & (into > 0)).sum(), sorted(np.count_nonzero(its) for its in (out, into))
    is_named = column_names.are_two_kinds(first, second)
    if not both or (not is_named and column_names.are_one_kind(first, second)):
        return False
    if not all(as_whole(name).isdigit() for name in merged.ids[:: max(1, len(merged.ids) // 200)]):
        is_clear, is_likely = is_named and both < sizes[0] / 5, is_named  # names coincide only now and then
    else:
        counted_apart = _each_counts_from_the_start(out, into)
        has_two_id_names = first != second and all(column_names.words_of(n)[1:][-1:] == ["id"] for n in (first, second))
        if not (is_named or counted_apart or has_two_id_names) or _are_mutual(merged.pairs, out, into):
            return False
        loops, by_chance = (merged.pairs[:, 0] == merged.pairs[:, 1]).sum(), (out / len(merged.pairs)) @ into
        if not is_named and (_are_ordered(merged.pairs) or (by_chance > 10 and loops < by_chance / 10)):
            return False
        # In one kind of node, a link to itself is either absent or common. Between two, 7 meets 7 by chance.
        has_chance_loops = loops >= 5 and 1 / _CHANCE_MARGIN < loops / by_chance < _CHANCE_MARGIN
        is_clear, is_likely = counted_apart and (has_chance_loops or has_two_id_names), True
        if is_named:
            may_be_one_range = not loops and by_chance > 2 and both > 0.85 * sizes[1]
            is_clear = not may_be_one_range or column_names.are_people_and_things(first, second)
        elif column_names.has_a_role(first, second):
            is_clear, is_likely = counted_apart and has_chance_loops, counted_apart
    if is_likely and not is_clear:
        table.remarks.append(
            warning(
                f"{both:,} ids occur in both {table.called(ends[0])} and {table.called(ends[1])} of "
                f"{table.path.name}, and each was taken for one node. If the columns are two kinds of node, such as "
                "users and films, set dataset.bipartite=columns; if not, dataset.bipartite=false."
            )
        )
    return is_clear


def _each_counts_from_the_start(out: np.ndarray, into: np.ndarray) -> bool:
    """Each column holds nearly all the lowest ids, up to a number of its own."""
    reach = [np.flatnonzero(its)[-1] + 1 for its in (out, into)]
    is_dense = all(np.count_nonzero(its) >= 0.9 * end for its, end in zip((out, into), reach, strict=True))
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
