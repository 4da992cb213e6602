"""How the backtests of an event log went, and what its forecast promises, in plain words."""

from collections.abc import Iterator
from typing import Any

from candor.errors import Notice, warning
from candor.reporting.summary import Measure, Opening, Summary, counted, percent

_FEW_BACKTESTS = 3
_FAR_OFF = 2  # times
_MOST_MISSED = 1 / 3  # of the backtests; a range is meant to miss one time in ten
_LINKS = Notice("links.csv", python="the list")


def forecast_summary(forecast: dict[str, Any], *, beats_chance: bool) -> Summary:
    """`forecast` is the note of that name."""
    opening = Opening(_result(forecast), *_trust_and_next_step(forecast, beats_chance))
    return Summary(opening, list(_measures(forecast)), list(_notes(forecast)))


def has_repeats(forecast: dict[str, Any]) -> bool:
    return any(row["came"] for row in forecast["repeats"]["backtests"])


def totals(lists: list[dict[str, Any]]) -> tuple[float, int, int]:
    """What the checked `lists` promised and found in all, and for how many of them "at least" held."""
    held = sum(row["found"] >= row["at_least"] for row in lists)
    return sum(row["promised"] for row in lists), sum(row["found"] for row in lists), held


def heuristic_name(name: str) -> str:
    return {"ease": "EASE", "gf_cf": "GF-CF"}.get(name, name.replace("_", " "))


def _promising(forecast: dict[str, Any]) -> list[dict[str, Any]]:
    """The backtests of new pairs that made a promise. The earliest may have had nothing to base one on."""
    return [row for row in forecast["new"]["backtests"] if "promised" in row]


def _in_range(backtests: list[dict[str, Any]]) -> int:
    return sum(row["at_least"] <= row["found"] <= row["at_most"] for row in backtests)


def _result(forecast: dict[str, Any]) -> str:
    new, backtests = forecast["new"], _promising(forecast) or forecast["new"]["backtests"]
    past = f"Tried at {counted(len(backtests), 'earlier date')}, the forecast found "
    past += counted(sum(row["found"] for row in backtests), "new link")
    if _promising(forecast):
        past += f" where it promised {totals(backtests)[0]:,.0f}"
    followed = f", and {new['found']:,} came" if "found" in new else ""
    return (
        f"{past}; for the {forecast['horizon']} after {forecast['now']} it promises {new['promised']:,.0f} among the "
        f"{counted(new['size'], 'pair')} that it lists{followed}."
    )


def _trust_and_next_step(forecast: dict[str, Any], beats_chance: bool) -> tuple[str, str]:
    backtests, span = _promising(forecast), "{at_least:,} to {at_most:,}".format_map(forecast["new"])
    (promised, found, _), held = totals(backtests), _in_range(backtests)
    remedy = Notice("Try a longer `dataset.horizon`, or forecast again when the log has more events.")
    if not any(row["found"] for row in forecast["new"]["backtests"]):
        if any(row["found"] for row in forecast["repeats"]["backtests"]):
            repeats = Notice("repeats.csv", python="repeats()")
            remedy = Notice("Go by {repeats}, which lists the pairs that may link once more.", repeats=repeats)
        return warning("Do not act on the list of new pairs, because no earlier list held a single link."), remedy
    if not beats_chance:
        return warning(
            "Do not act on the list, because the model did no better than chance on the latest events."
        ), remedy
    if len(backtests) < _FEW_BACKTESTS:
        return (
            warning("The log allows too few such trials, so even a range of {span} links is rough.", span=span),
            Notice(
                "Work through {links} from the top, or set a shorter `dataset.horizon` for more trials.", links=_LINKS
            ),
        )
    is_far_off = max(promised, found) + 5 > _FAR_OFF * (min(promised, found) + 5)
    if is_far_off or len(backtests) - held > _MOST_MISSED * len(backtests):
        return (
            warning("Do not rely on that number: the earlier promises were far off, and {span} may come.", span=span),
            Notice(
                "Use only the order of {links}, not its probabilities, and find out why activity changed.", links=_LINKS
            ),
        )
    return (
        f"Expect {span} links: the count fell within such a range at {held} of the {len(backtests)} earlier dates.",
        Notice("Work through {links} from the top, where the likeliest new links are.", links=_LINKS),
    )


def _measures(forecast: dict[str, Any]) -> Iterator[Measure]:
    if backtests := _promising(forecast):
        yield Measure(
            "Backtests within their range",
            f"{_in_range(backtests)} of {len(backtests)}",
            "A backtest makes the forecast at an earlier date, from what was known then, and counts the links that "
            "followed. Nine in ten should fall within the promised range.",
        )
    yield _expected("New links to expect", "never linked", forecast["new"])
    if has_repeats(forecast):
        yield _expected("Repeats to expect", "linked before", forecast["repeats"])
    yield Measure(
        "Events that no list can hold",
        percent(forecast["unseen_share"]),
        "This share of the events in the backtests involved a node that had not appeared yet.",
    )


def _expected(name: str, history: str, promise: dict[str, Any]) -> Measure:
    followed = f" In fact {promise['found']:,} came." if "found" in promise else ""
    return Measure(
        name,
        f"{promise['promised']:,.0f}",
        f"That is among {promise['size']:,} listed pairs that have {history}, with a range of {promise['at_least']:,} "
        f"to {promise['at_most']:,}.{followed}",
    )


def _notes(forecast: dict[str, Any]) -> Iterator[str]:
    if forecast["unseen_share"] > 0.5:
        yield warning("Most events involved a node that had not appeared yet, and no forecast can list those.")
    ours, theirs = (sum(row[key] for row in forecast["new"]["backtests"]) for key in ("method_found", "rule_found"))
    figures = (
        f"In the backtests the model found {counted(ours, 'new link')}. The best heuristic, a simple formula called "
        f"{heuristic_name(forecast['rule']['name'])}, found {theirs:,}."
    )
    if forecast["rule"]["makes_the_list"]:
        template = "{figures} It led clearly at the later dates, so it makes the list (`shortlist.best_rule`)."
        figures = Notice(template, figures=figures)
    elif forecast["rule"].get("is_blended"):
        figures += " It led clearly at the later dates, so the list is a blend of the two."
    yield figures
    if not has_repeats(forecast):
        yield "No pair linked a second time within the backtests, so expect next to no repeats."
    if isinstance(forecast["per_node"], str):
        yield f"Each {forecast['per_node']} has its own list, and the figures count all lists together."
