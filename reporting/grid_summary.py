"""The three sentences with which the report of a grid opens."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from candor.errors import Notice, names
from candor.reporting.comparison import LINK_TITLES, beats_all, headline_metric, ranks
from candor.reporting.results import MethodResult, ReportOptions, group
from candor.reporting.summary import Opening, counted, with_and

_NAMED = 3  # data sets in one sentence


class Contest(NamedTuple):
    """Several methods on one data set."""

    dataset: str
    winners: list[str]  # several if they tie
    figure: str
    is_repeated: bool
    is_clear: bool  # the winner beats every other method significantly


def grid_opening(results: Sequence[MethodResult], options: ReportOptions, *, is_finished: bool) -> Opening:
    contests = _contests(results, options)
    next_step: str = "Take the figures from results.csv, or a table or chart from the links below it."
    if not is_finished:
        next_step = "Run the same command again to finish the missing jobs."
    elif not all(contest.is_repeated for contest in contests):
        next_step = Notice("Before you choose a method, run the sweep again with more seeds, such as `seed=0,1,2,3,4`.")
    if contests:
        return Opening(_winners(contests), _how_clear(contests), next_step)
    methods, datasets = (
        list(dict.fromkeys(column)) for column in zip(*((r.method, r.dataset) for r in results), strict=True)
    )
    fewest = min(len(result.chosen) for result in results)
    return Opening(
        f"This sweep measured {names(methods, most=_NAMED)} on {names(datasets, most=_NAMED)}.",
        f"Each figure is a mean over at least {fewest} tests, on other seeds or rows."
        if fewest > 1
        else "Some figures come from a single test, so another seed would change them.",
        next_step,
    )


def _contests(results: Sequence[MethodResult], options: ReportOptions) -> list[Contest]:
    contests = []
    for same_task in group((result for result in results if not result.probe), lambda result: result.task).values():
        metric = headline_metric(same_task, options)
        title = options.names.get(metric) or LINK_TITLES.get(metric, metric.replace("_", " "))
        for dataset, same in group(same_task, lambda result: result.dataset).items():
            if len(places := ranks(same, metric)) > 1:
                rivals = [result for result in same if result.method in places]
                best = [result for result in rivals if places[result.method] == min(places.values())]
                contest = Contest(
                    dataset=dataset,
                    winners=[result.method for result in best],
                    figure=f"{title} {mean(best[0].test(metric)):.3g}",
                    is_repeated=all(len(result.test(metric)) > 1 for result in rivals),
                    is_clear=beats_all(best[0], rivals, metric, options),
                )
                contests.append(contest)
    return contests


def _winners(contests: Sequence[Contest]) -> str:
    if len(contests) <= _NAMED:
        each = [f"{' or '.join(c.winners)} on {c.dataset} ({c.figure})" for c in contests]
        return f"The best method was {with_and(each)}."
    wins = Counter(winner for contest in contests for winner in contest.winners).most_common(_NAMED)
    each = [f"{method} on {count}" for method, count in wins]
    return f"Of {counted(len(contests), 'data set')}, the best method was {with_and(each)}."


def _how_clear(contests: Sequence[Contest]) -> str:
    def verdict(contest: Contest) -> str:
        if not contest.is_repeated:
            return "may be luck on {}, where a method was tested only once"
        return "is too large to be luck on {}" if contest.is_clear else "is small enough to be luck on {}"

    parts = [
        template.format(names([contest.dataset for contest in same], most=_NAMED))
        for template, same in group(contests, verdict).items()
    ]
    return f"The best method's lead {'; it '.join(parts)}."
