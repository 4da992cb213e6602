"""What a run on links found, in plain words."""

from typing import Any

from candor.errors import warning
from candor.reporting.forecast_statements import forecast_statement, rule_name
from candor.reporting.records import Metrics

_FEW_HELD_OUT = 50


def link_statement(metrics: Metrics, findings: dict[str, Any], notes: dict[str, Any]) -> list[str]:
    ours, chance = metrics["test/aupr"] or 0.0, findings.get("chance", {"aupr": 0.5, "is_above": True})
    rule, lines = findings.get("heuristic", {}), list[str]()
    by_rule = notes.get("forecast", {}).get("rule", {}).get("makes_the_list")
    if not (rule["is_above_chance"] if rule.get("makes_the_list") else chance["is_above"] or by_rule):
        lines.append(
            warning(
                f"The model did no better than chance, as far as {chance['tested']:,} held-out links can show, so do "
                f"not act on its results. It scores {ours:.2f} where guessing gives {chance['aupr']:.2f} (AUPR)."
            )
        )
    elif "top" in notes.get("shortlist", {}):
        lines.append(_what_to_do(notes["shortlist"]))
    lines += shortlist_statement(notes["shortlist"]) if "shortlist" in notes else []
    lines += forecast_statement(notes["forecast"]) if "forecast" in notes else []
    if "metrics" in rule:
        lines.insert(int(bool(lines)) if rule["makes_the_list"] else len(lines), _beside_the_rule(metrics, rule))
    elif rule:  # a record of an earlier version
        lead = ours - rule["aupr"]
        is_close = abs(lead) <= max(0.01, rule.get("margin", 0)) or (lead > 0 and not chance["is_above"])
        verdict = "about as well as" if is_close else "better than" if lead > 0 else "worse than"
        lines.append(
            f"On held-out links the model ranks {verdict} the best simple rule, {rule['name'].replace('_', ' ')}: "
            f"{ours:.2f} against {rule['aupr']:.2f} (AUPR, where guessing gives {chance['aupr']:.2g})."
        )
    return lines


def _beside_the_rule(metrics: Metrics, rule: dict[str, Any]) -> str:
    def found(its: Metrics) -> list[int]:
        return [round((its[f"test/recall_at_{size}"] or 0) * rule["held_out"]) for size in (1000, 100)]

    (ours, our_best), (theirs, their_best) = found(metrics), found(rule["metrics"])
    name = rule_name(rule["name"])
    figures = (
        f"Of {rule['held_out']:,} held-out links, the model has {ours:,} among its top 1,000 pairs and {our_best} "
        f"among its top 100. The best simple rule, {name}, has {theirs:,} and {their_best}."
    )
    if rule["makes_the_list"]:
        return (
            f"The list is that of a simple rule, {name}, which beat the model on the validation links "
            f"(shortlist.best_rule=false keeps the model's). {figures}"
        )
    if rule["wins"]:
        return f"{figures} On the validation links the rule did better."
    return figures + " On the validation links the rule had no clear lead." * (theirs > ours)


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
            warning(
                f"{share} of the links cannot be missing (shortlist.missing_share): the data allow at most about "
                f"{percent(ceiling)}. The probabilities assume that much, and are too high if fewer are."
            )
        )
    else:
        allowed = f"up to about {percent(ceiling)}" if ceiling < 0.5 else "any share"
        lines.append(
            f"The probabilities assume that {share} are missing (shortlist.missing_share); the data allow {allowed}."
        )
    if "per_node" in summary:
        lines.append(
            f"Each {summary['per_node']} has its own best {summary['each']}; the figures hold for all together."
        )
    if new := summary.get("new"):
        lines.append(
            f"The {summary['without_edges']:,} nodes without edges count as new, with as many links to find as other "
            f"nodes have (shortlist.new_nodes). They are in {new['size']:,} further pairs of the list, of which "
            f"{new['expected']:,.0f} should be real."
        )
    elif summary.get("without_edges"):
        lines.append(
            f"The {summary['without_edges']:,} nodes without edges are taken to have few links. If they are new, and "
            "none of their links is recorded yet, set shortlist.new_nodes=true."
        )
    if not summary["all_pairs"]:
        lines.append(
            "The graph is too large to look at all pairs (shortlist.all_pairs_up_to), so only those within three "
            "steps or between hubs were considered. The figures above allow for that."
        )
    if summary["held_out"] < _FEW_HELD_OUT:
        lines.append(
            warning(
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
