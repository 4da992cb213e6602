"""A run's findings in plain words, from its notes."""

from typing import Any

from candor.reporting.table import Caution

_FEW_HELD_OUT = 50


def shortlist_statement(summary: dict[str, Any]) -> list[str]:
    assumed, *others = summary["counts"]
    share, ceiling = _percent(summary["missing_share"]), summary["ceiling_share"]
    capped = summary["missing_share"] > ceiling
    lines = [
        f"This list of {summary['size']:,} pairs recovers about {_percent(summary['recall'])} of whatever links are "
        f"missing; if {_percent(ceiling) if capped else share} are, expect {assumed['expected']:,.0f} real ones, "
        f"and at least {assumed['at_least']:,}.",
        " ".join(
            f"If {_percent(count['missing_share'])} are missing, expect {count['expected']:,.0f} and at least "
            f"{count['at_least']:,}" + (" (capped)." if count["missing_share"] > ceiling else ".")
            for count in others
        ),
    ]
    if capped:
        lines.append(
            Caution(
                f"{share} of the links cannot be missing (shortlist.missing_share): the data allow at most about "
                f"{_percent(ceiling)}. The probabilities assume that much, and are too high if fewer are."
            )
        )
    else:
        allowed = f"up to about {_percent(ceiling)}" if ceiling < 0.5 else "any share"
        lines.append(
            f"The probabilities assume that {share} are missing (shortlist.missing_share); the data allow {allowed}."
        )
    if summary["held_out"] < _FEW_HELD_OUT:
        lines.append(
            Caution(
                f"The graph is small: these figures rest on {summary['held_out']} held-out links, so they are rough."
            )
        )
    lines += [
        f"Top {check['size']:,}: promised {check['promised']:.0f} (at least {check['at_least']}), "
        f"found {check['found']} test edges."
        for check in summary.get("checks", [])
    ]
    return lines


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"
