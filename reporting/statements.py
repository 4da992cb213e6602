"""What a run on links found, in plain words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypedDict

from candor.errors import Notice, warning
from candor.reporting.forecast_statements import forecast_summary, heuristic_name
from candor.reporting.records import Metrics
from candor.reporting.summary import COMPARE_METHODS, Measure, Opening, Summary, counted, is_own_data, percent

_FEW_HELD_OUT = 50


class HeuristicFinding(TypedDict, total=False):
    """The best heuristic on the validation edges. Older records have only its name, AUPR and margin."""

    name: str
    wins: bool  # against the method, on the validation edges
    makes_the_list: bool
    is_above_chance: bool
    aupr: float
    margin: float  # two standard errors of the difference from the method's AUPR
    held_out: int  # test edges
    metrics: Metrics  # at the top of its list


class LinkFindings(TypedDict, total=False):
    """The `findings` of result.json for links."""

    chance: dict[str, Any]  # as `link_chance` returns it
    heuristic: HeuristicFinding  # for a user's own graph without timestamps
    read: list[list[Any]]  # each notice about the data, and whether it is a warning


def link_summary(metrics: Metrics, findings: LinkFindings, notes: dict[str, Any]) -> Summary:
    chance, rival = findings.get("chance", {"aupr": 0.5, "is_above": True}), findings.get("heuristic", {})
    if forecast := notes.get("forecast"):
        uses_heuristic = forecast["rule"]["makes_the_list"] or forecast["rule"].get("is_blended", False)
        return forecast_summary(forecast, beats_chance=bool(chance["is_above"] or uses_heuristic))
    summary = (
        shortlist_summary(notes["shortlist"]) if "shortlist" in notes else Summary(_test_opening(metrics, findings))
    )
    if not (rival["is_above_chance"] if rival.get("makes_the_list") else chance["is_above"]):
        summary = replace(summary, opening=_failure(metrics, findings))
    if "metrics" in rival:
        return replace(summary, notes=[_beside_the_heuristic(metrics, rival), *summary.notes])
    if rival:
        return replace(summary, notes=[_by_aupr(metrics["test/aupr"] or 0.0, chance, rival), *summary.notes])
    return summary


def _failure(metrics: Metrics, findings: LinkFindings) -> Opening:
    tested = counted(findings["chance"]["tested"], "known link")
    trust = f"Do not act on its results: it {_ranks_links(metrics)}."
    if findings["chance"]["tested"] < _FEW_HELD_OUT:  # even a perfect ranking of so few may be luck
        trust = "The graph is small, so the test cannot tell skill from luck, and you should not rely on the results."
    return Opening(
        warning("The model did no better than chance, as far as a test with {tested} can show.", tested=tested),
        trust,
        "Make sure that the data was read as you meant, and add more links, or a table that describes the nodes."
        if is_own_data(findings)
        else "Train for longer, or try another method.",
    )


def _ranks_links(metrics: Metrics) -> str:
    share = percent(metrics["test/auroc"] or 0)
    return f"ranks a hidden link above an unlinked pair {share} of the time, where guessing gives 50%"


def _test_opening(metrics: Metrics, findings: LinkFindings) -> Opening:
    """For a run that only tests a method, and makes no list."""
    tested = counted(findings["chance"]["tested"], "hidden link") if "chance" in findings else "hidden links"
    trust = f"That comes from one test with {tested}"
    if (precision := metrics.get("test/precision_at_100")) is not None:
        trust += f", and finding them among all pairs is harder: they make up {percent(precision)} of its top 100"
    for_a_list = Notice("To get a list of likely links, run again with `shortlist.size=1000`.")
    next_step = for_a_list if is_own_data(findings) else COMPARE_METHODS
    return Opening(f"The model {_ranks_links(metrics)}.", f"{trust}.", next_step)


def _beside_the_heuristic(metrics: Metrics, rival: HeuristicFinding) -> str:
    def found(measured: Metrics) -> list[int]:
        return [round((measured[f"test/recall_at_{size}"] or 0) * rival["held_out"]) for size in (1000, 100)]

    (ours, our_best), (theirs, their_best) = found(metrics), found(rival["metrics"])
    name = heuristic_name(rival["name"])
    figures = (
        f"Of {rival['held_out']:,} hidden links, the model has {ours:,} among its top 1,000 pairs and {our_best} "
        f"among its top 100. The best heuristic, a simple formula called {name}, has {theirs:,} and {their_best}."
    )
    if rival["makes_the_list"]:
        return Notice(
            "{figures} The list is that of a heuristic, because it beat the model on other hidden links. "
            "`shortlist.best_rule=false` keeps the model's list.",
            figures=figures,
        )
    if rival["wins"]:
        return f"{figures} On other hidden links the heuristic did better."
    return figures + " On other hidden links the heuristic had no clear lead." * (theirs > ours)


def _by_aupr(aupr: float, chance: dict[str, Any], rival: HeuristicFinding) -> str:
    """For an older record, which has no figures from the top of the list."""
    lead = aupr - rival["aupr"]
    is_close = abs(lead) <= max(0.01, rival.get("margin", 0)) or (lead > 0 and not chance["is_above"])
    verdict = "about as well as" if is_close else "better than" if lead > 0 else "worse than"
    return (
        f"On hidden links the model ranks {verdict} the best heuristic, {heuristic_name(rival['name'])}: "
        f"{aupr:.2f} against {rival['aupr']:.2f} (AUPR, where guessing gives {chance['aupr']:.2g})."
    )


def shortlist_summary(shortlist: dict[str, Any]) -> Summary:
    """`shortlist` is the note of that name. Its `size` counts the pairs whose endpoints both have edges."""
    has_estimates = bool(shortlist["size"] or not shortlist.get("new"))
    return Summary(
        Opening(_result(shortlist), _trust(shortlist), _next_step(shortlist)),
        list(_measures(shortlist)) if has_estimates else [],
        [*(_about_the_ceiling(shortlist) if has_estimates else []), *_about_the_list(shortlist)],
    )


def _result(shortlist: dict[str, Any]) -> str:
    cold = shortlist.get("new", {"size": 0, "expected": 0})
    size, expected = shortlist["size"] + cold["size"], cold["expected"]
    proposes = f"Candor proposes {counted(size, 'link')}"
    if "per_node" in shortlist:
        proposes += f", the best {shortlist['each']:,} for each {shortlist['per_node']}"
    if not shortlist["size"]:
        return f"{proposes}, and {_about(expected)} of them should be real."
    expected += shortlist["counts"][0]["expected"]
    share = percent(_assumed_share(shortlist))
    return f"{proposes}, and {_about(expected)} of them should be real if the data lacks {share} of all true links."


def _about(count: float) -> str:
    return "hardly any" if count < 0.5 else f"about {count:,.0f}"


def _trust(shortlist: dict[str, Any]) -> str:
    hidden = counted(shortlist["held_out"], "known link")
    if checks := shortlist.get("checks"):
        return (
            "The missing links are known here, and the list holds {found:,} of them where it promised "
            "{promised:,.0f}.".format_map(checks[-1])
        )
    if shortlist["held_out"] < _FEW_HELD_OUT:
        return warning("The graph is small, so these figures are rough: they rest on a test with {n}.", n=hidden)
    if not shortlist["size"]:
        return "That holds only if the nodes without edges have as many links to find as the other nodes have."
    if checked := shortlist.get("checked"):
        return (
            f"The list was tested by hiding {hidden}, and {counted(checked['size'], 'checked pair')} put the missing "
            f"share between {percent(checked['low'])} and {percent(checked['high'])}."
        )
    return (
        f"The order of the list was tested by hiding {hidden}, but the share of missing links is an assumption, and "
        "every probability rises or falls with it."
    )


def _next_step(shortlist: dict[str, Any]) -> str:
    links = Notice("links.csv", python="the list")
    if "checks" in shortlist:
        return COMPARE_METHODS
    if "per_node" in shortlist:
        template = "Take each {owner}'s proposals from {links}, and start with those of the highest probability."
        return Notice(template, owner=shortlist["per_node"], links=links)
    if not (top := shortlist.get("top")):
        return Notice("Check the pairs in {links} from the top.", links=links)
    return Notice(
        "Check the pairs in {links} from the top: {expected} of the first {size:,} should be real, against {chance} "
        "of as many random pairs.",
        links=links,
        size=top["size"],
        expected=_about(top["expected"]),
        chance=_about(top["by_chance"]),
    )


def _measures(shortlist: dict[str, Any]) -> Iterator[Measure]:
    (assumed, *others), ceiling = shortlist["counts"], shortlist["ceiling_share"]
    among = " between nodes with edges" if shortlist.get("new", {}).get("size") else ""
    otherwise = "".join(
        f" If {percent(count['missing_share'])} of the links are missing, expect {count['expected']:,.0f}"
        f"{', though the data hardly allow that share' * (count['missing_share'] > ceiling)}."
        for count in others
    )
    yield Measure(
        "Real links to expect",
        f"{assumed['expected']:,.0f}",
        f"That is among {counted(shortlist['size'], 'pair')}{among}, and at least {assumed['at_least']:,} is very "
        f"likely.{otherwise}",
    )
    yield Measure(
        "Missing links that the list finds",
        percent(shortlist["recall"]),
        "This is estimated from how many known links such a list found after they were hidden.",
    )
    if checked := shortlist.get("checked"):
        meaning = (
            f"Of the {checked['size']:,} pairs that you checked, {checked['links']:,} are links, which gives a 90% "
            f"interval of {percent(checked['low'])} to {percent(checked['high'])}. Those pairs have left the list."
        )
    else:
        meaning = Notice(
            "This is an assumption, which `shortlist.missing_share` sets. The data allow {allowed}.",
            allowed=f"up to about {percent(ceiling)}" if ceiling < 0.5 else "any share",
        )
    yield Measure("True links that the data lacks", percent(_assumed_share(shortlist)), meaning)


def _about_the_ceiling(shortlist: dict[str, Any]) -> Iterator[str]:
    """Where more links are assumed to be missing than the data has room for."""
    share, ceiling = shortlist["missing_share"], shortlist["ceiling_share"]
    if share > _assumed_share(shortlist):
        yield warning(
            "{share} of the links cannot be missing (`shortlist.missing_share`): the data allow at most about "
            "{ceiling}. The probabilities assume that much, and are too high if fewer are.",
            share=percent(share),
            ceiling=percent(ceiling),
        )
    elif share > ceiling and "checked" not in shortlist:
        yield warning(
            "The probabilities assume that {share} of the links are missing (`shortlist.missing_share`), but the very "
            "top of the list has room for only about {ceiling}, so its probabilities are capped. Either the missing "
            "links are unlike the known ones there, or fewer are missing and all probabilities are too high. To find "
            "out, check some pairs from all over the list and give them as `dataset.checked`.",
            share=percent(share),
            ceiling=percent(ceiling),
        )


def _about_the_list(shortlist: dict[str, Any]) -> Iterator[str]:
    if cold := shortlist.get("new"):
        yield Notice(
            "The {nodes:,} nodes without edges count as new, with as many links to find as other nodes have "
            "(`shortlist.new_nodes`). They are in {size:,} pairs of the list, of which {expected:,.0f} should be real.",
            nodes=shortlist["without_edges"],
            **cold,
        )
    elif shortlist.get("without_edges"):
        yield Notice(
            "The {nodes:,} nodes without edges are taken to have few links. If they are new, and none of their links "
            "is recorded yet, set `shortlist.new_nodes=true`.",
            nodes=shortlist["without_edges"],
        )
    if not shortlist["all_pairs"]:
        yield Notice(
            "The graph is too large to look at all pairs (`shortlist.all_pairs_up_to`), so only those within three "
            "steps or between hubs were considered. The estimates allow for that."
        )
    for check in shortlist.get("checks", []):
        line = "The top {size:,} pairs promised {promised:.0f} links, at least {at_least}, and hold {found}."
        yield line.format_map(check)


def _assumed_share(shortlist: dict[str, Any]) -> float:
    """Older records, which have no `growth`, scaled the whole list down to their ceiling."""
    share = shortlist["missing_share"]
    return share if "growth" in shortlist else min(share, shortlist["ceiling_share"])
