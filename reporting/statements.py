"""A run's findings in plain words, from its notes."""

from typing import Any

from candor.errors import Caution
from candor.moves import moved_names
from candor.reporting.records import Metrics

_FEW_HELD_OUT = 50


def link_statement(metrics: Metrics, findings: dict[str, Any], notes: dict[str, Any]) -> list[str]:
    lines = shortlist_statement(notes["shortlist"]) if "shortlist" in notes else []
    if heuristic := findings.get("heuristic"):
        ours = metrics["test/aupr"] or 0.0
        lead = ours - heuristic["aupr"]
        verdict = "as well as" if abs(lead) <= 0.01 else "better than" if lead > 0 else "worse than"
        lines.append(
            f"On held-out links the model ranks {verdict} the best simple rule, {heuristic['name'].replace('_', ' ')}: "
            f"{ours:.2f} against {heuristic['aupr']:.2f} (AUPR, where guessing gives 0.5)."
        )
    return lines


def label_statement(metrics: Metrics, findings: dict[str, Any]) -> list[str]:
    if "temperature" not in findings:  # nothing was resolved
        return []
    lines = []
    if "labelled" in findings:
        low, high = findings["resolved_accuracy_interval"]
        lines.append(
            f"The resolved label is right in {findings['resolved_accuracy']:.0%} of the {findings['labelled']:,} "
            f"rows with a true label (95% interval {low:.0%} to {high:.0%}). That holds for the rest if those rows "
            "are a random sample."
        )
    else:
        lines.append(
            f"Accuracy cannot be measured without true labels. Shown no candidates, the model picks one of them for "
            f"{metrics['test/covering_rate']:.0%} of the rows; "
            "that covering rate is not accuracy, and can be far above it."
        )
    if findings["calibrated"]:
        return [*lines, "The probabilities are calibrated on the true labels, none of which trained the model."]
    return [
        *lines,
        Caution(
            "Without enough true labels to calibrate them, the probabilities run high. Fill in the label column of "
            "to_check.csv, a random sample of your rows, and run again with dataset.checked=PATH/to_check.csv."
        ),
    ]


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


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


__getattr__ = moved_names(__name__)
