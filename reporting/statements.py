"""What a run on links found, in plain words."""

from typing import Any

from candor.errors import Caution
from candor.moves import moved_names
from candor.reporting.records import Metrics

_FEW_HELD_OUT = 50


def link_statement(metrics: Metrics, findings: dict[str, Any], notes: dict[str, Any]) -> list[str]:
    ours, chance = metrics["test/aupr"] or 0.0, findings.get("chance", {"aupr": 0.5, "is_above": True})
    lines: list[str] = []
    if not chance["is_above"]:
        lines.append(
            Caution(
                f"The model did no better than chance, as far as {chance['tested']:,} held-out links can show, so do "
                f"not act on its results. It scores {ours:.2f} where guessing gives {chance['aupr']:.2f} (AUPR)."
            )
        )
    elif "top" in notes.get("shortlist", {}):
        lines.append(_what_to_do(notes["shortlist"]))
    lines += shortlist_statement(notes["shortlist"]) if "shortlist" in notes else []
    if rule := findings.get("heuristic"):
        lead = ours - rule["aupr"]
        is_close = abs(lead) <= max(0.01, rule.get("margin", 0)) or (lead > 0 and not chance["is_above"])
        verdict = "about as well as" if is_close else "better than" if lead > 0 else "worse than"
        lines.append(
            f"On held-out links the model ranks {verdict} the best simple rule, {rule['name'].replace('_', ' ')}: "
            f"{ours:.2f} against {rule['aupr']:.2f} (AUPR, where guessing gives {chance['aupr']:.2g})."
        )
    return lines


def _what_to_do(summary: dict[str, Any]) -> str:
    top, share = summary["top"], min(summary["missing_share"], summary["ceiling_share"])

    def about(count: float) -> str:
        return "hardly any" if count < 0.5 else f"about {count:,.0f}"

    return (
        f"Check the list from the top: if {percent(share)} of the true links are missing from your data, its first "
        f"{top['size']:,} pairs should hold {about(top['expected'])} of them, where as many random pairs would hold "
        f"{about(top['by_chance'])}."
    )


def shortlist_statement(summary: dict[str, Any]) -> list[str]:
    assumed, *others = summary["counts"]
    share, ceiling = percent(summary["missing_share"]), summary["ceiling_share"]
    capped = summary["missing_share"] > ceiling
    lines = [
        f"This list of {summary['size']:,} pairs recovers about {percent(summary['recall'])} of whatever links are "
        f"missing; if {percent(ceiling) if capped else share} are, expect {assumed['expected']:,.0f} real ones, "
        f"and at least {assumed['at_least']:,}.",
        " ".join(
            f"If {percent(count['missing_share'])} are missing, expect {count['expected']:,.0f} and at least "
            f"{count['at_least']:,}" + (" (capped)." if count["missing_share"] > ceiling else ".")
            for count in others
        ),
    ]
    if capped:
        lines.append(
            Caution(
                f"{share} of the links cannot be missing (shortlist.missing_share): the data allow at most about "
                f"{percent(ceiling)}. The probabilities assume that much, and are too high if fewer are."
            )
        )
    else:
        allowed = f"up to about {percent(ceiling)}" if ceiling < 0.5 else "any share"
        lines.append(
            f"The probabilities assume that {share} are missing (shortlist.missing_share); the data allow {allowed}."
        )
    if not summary["all_pairs"]:
        lines.append(
            "The graph is too large to look at all pairs (shortlist.all_pairs_up_to), so only those within three "
            "steps and without a hub were considered. The figures above allow for that."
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


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


__getattr__ = moved_names(__name__)
