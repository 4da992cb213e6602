"""What the forecast of a log promises, and how its backtest went, in plain words."""

from typing import Any

from candor.errors import warning

_FEW_BACKTESTS = 3
_FAR_OFF = 2  # times


def forecast_statement(summary: dict[str, Any]) -> list[str]:
    new, repeats, unseen = summary["new"], summary["repeats"], summary["unseen_share"]
    lines = [
        f"Forecast for the {summary['horizon']} after {summary['now']}: of the {new['size']:,} new pairs in the list, "
        f"{_expect(new)}.",
        *_backtest(summary),
    ]
    if any(row["came"] for row in repeats["backtests"]):
        lines.append(f"Pairs that have linked before are listed apart: of {repeats['size']:,}, {_expect(repeats)}.")
    else:
        lines.append("No pair linked a second time within the backtest, so expect next to no repeats.")
    about_unseen = (
        f"{unseen:.0%} of the events in the backtest involved a node that had not appeared yet. No forecast can list "
        "those."
    )
    lines.append(warning(about_unseen) if unseen > 0.5 else about_unseen)
    if isinstance(summary["per_node"], str):
        lines.append(f"Each {summary['per_node']} has its own list; the figures hold for all together.")
    if "found" in new:
        lines.append(
            f"What followed: {new['found']:,} of the new pairs linked, and {repeats['found']:,} of the repeats."
        )
    return lines


def rule_name(name: str) -> str:
    return "EASE" if name == "ease" else name.replace("_", " ")


def _expect(promise: dict[str, Any]) -> str:
    return "expect {promised:,.0f} to link, at least {at_least:,} and at most {at_most:,}".format_map(promise)


def _backtest(summary: dict[str, Any]) -> list[str]:
    every, rule, lines = summary["new"]["backtests"], summary["rule"], list[str]()
    rows = [row for row in every if "promised" in row]
    promised, found = (sum(row[key] for row in rows) for key in ("promised", "found"))
    if rows:
        lines.append(
            f"Made at {len(rows)} earlier {'date' if len(rows) == 1 else 'dates'}, such lists would have promised "
            f'{promised:,.0f} in all and found {found:,}; "at least" held at '
            f"{sum(row['found'] >= row['at_least'] for row in rows)} of them."
        )
    ours, theirs = (sum(row[key] for row in every) for key in ("method_found", "rule_found"))
    figures = (
        f"In the backtest the model found {ours:,} and the best simple rule, {rule_name(rule['name'])}, {theirs:,}."
    )
    if rule["makes_the_list"]:
        figures += " The rule led clearly at the later dates, so the list is the rule's (shortlist.best_rule)."
    lines.append(figures)
    if len(rows) < _FEW_BACKTESTS:
        lines.append(warning("The log allows few backtests, so the figures are rough. A shorter horizon gives more."))
    elif max(promised + 5, found + 5) > _FAR_OFF * min(promised + 5, found + 5):
        lines.append(warning("Activity changed faster than the forecasts could follow, so go by the interval."))
    return lines
