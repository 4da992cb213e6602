"""What a run on partial labels found: the `findings` of its result.json, and those in plain words."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypedDict

from candor.errors import Notice, warning
from candor.labels.guarantees import CONFIDENCE
from candor.reporting.records import Metrics
from candor.reporting.statements import percent

if TYPE_CHECKING:  # reports start without the models
    from candor.labels.decisions import Acceptance, LabelSets

_FEW_CHOICES = 20


class Choices(TypedDict):
    """Of the rows with a true label and several candidates."""

    rows: int
    accuracy: float
    interval: list[float]
    chance: float  # of guessing among the candidates


class VoteSummary(TypedDict):
    people: int
    has_features: bool
    alpha: float | None  # Krippendorff's
    copies: int  # annotators who count as one with another


class ShareSummary(TypedDict):
    largest: list[dict[str, Any]]  # rows of shares.csv
    classes: int
    sample: int  # the random true labels behind the intervals


class NextBatch(TypedDict):
    file: str
    rows: int
    random: int


class LabelFindings(TypedDict, total=False):
    """A benchmark has only `chance`. The others come with resolved.csv, as far as they apply."""

    chance: dict[str, Any]  # see `label_chance`
    calibrated: bool
    temperature: float
    all_full: bool  # every row allows every class
    miss_rate: float
    single_labels: bool  # each row has one label, which may be wrong
    corrected: bool  # the random checks have corrected the other labels
    checks_train: bool
    shares: ShareSummary
    checked: int  # verified labels
    undecided: int  # rows answered with "Can't tell"
    no_class: int  # rows answered with "None of these", which are among the checked
    outside: int  # other labels that are not among their candidates
    labelled: int  # the rows with a true label, on which the next four are measured
    resolved_accuracy: float
    resolved_accuracy_interval: list[float]
    resolved_ece: float
    chosen: Choices
    accept: "Acceptance"
    label_sets: "LabelSets"
    unlabelled: int  # rows without an answer, which the model labelled
    votes: VoteSummary
    to_check: NextBatch


def _no_better_than_chance(metrics: Metrics, findings: LabelFindings) -> Iterator[Notice]:
    chance, chosen = findings.get("chance"), findings.get("chosen")
    if findings.get("all_full"):
        yield warning("No class can be told from another, so each resolved label is no better than chance.")
    elif chance and not chance["is_above"] and "votes" in findings:
        yield Notice("The features predict the votes no better than chance, so the labels rest on the votes alone.")
    elif chance and not chance["is_above"]:
        yield warning(
            f"The model did no better than chance, as far as {chance['tested']:,} rows can show, so do not trust its "
            f"labels. From the features alone it picks {_picks(metrics, findings)} "
            f"of them, and always naming the commonest class does so for {percent(chance['covering_rate'])}."
        )
    elif chosen and chosen["rows"] >= _FEW_CHOICES and chosen["interval"][0] <= chosen["chance"]:
        yield warning(
            f"Where it had to choose, the model did no better than chance, as far as {chosen['rows']:,} true labels "
            f"can show: it was right in {chosen['accuracy']:.0%}, and guessing gives {chosen['chance']:.0%}."
        )


def _picks(metrics: Metrics, findings: LabelFindings, candidates: str = "the candidates") -> str:
    if (rate := findings.get("chance", {}).get("majority_rate")) is not None:
        return f"a class with the most votes for {percent(rate)}"
    return f"one of {candidates} for {percent(metrics['test/covering_rate'] or 0.0)}"


def label_statement(metrics: Metrics, findings: LabelFindings) -> list[str]:
    """The guarantees come first, unless nothing was learned. A record of version 0.1 lacks most findings."""
    lines: list[str] = list(_no_better_than_chance(metrics, findings))
    if "temperature" not in findings:  # nothing was resolved
        return lines
    return [
        *lines,
        *_guarantees(findings),
        *_accuracy(metrics, findings),
        *_changes(findings),
        *_other_answers(findings),
        *_shares(findings),
        *_what_to_check(findings),
    ]


def _guarantees(findings: LabelFindings) -> Iterator[str]:
    if "accept" in findings:
        yield _decision(findings["accept"])
    if "label_sets" in findings:
        yield _label_sets(findings["label_sets"])
    if (backing := findings.get("accept") or findings.get("label_sets")) and backing.get("not_random"):
        yield Notice(
            "{unused:,} true labels back no guarantee, since their rows may not be a random sample. If they are, set "
            "`dataset.random_sample=true`.",
            unused=backing["not_random"],
        )


def _accuracy(metrics: Metrics, findings: LabelFindings) -> Iterator[str]:
    if chosen := findings.get("chosen"):
        low, high = chosen["interval"]
        yield (
            f"Where it had to choose, the model is right in {chosen['accuracy']:.0%} of the {chosen['rows']:,} rows "
            f"with a true label (95% interval {low:.0%} to {high:.0%}); guessing among the candidates gives "
            f"{chosen['chance']:.0%}."
        )
    if "labelled" in findings:
        low, high = findings["resolved_accuracy_interval"]
        yield (
            f"{'Counting the rows with only one candidate too, the' if chosen else 'The'} resolved label is right in "
            f"{findings['resolved_accuracy']:.0%} of the {findings['labelled']:,} rows with a true label (95% interval "
            f"{low:.0%} to {high:.0%}). That holds for the rest if those rows are a random sample."
        )
    elif "votes" in findings and not findings["votes"]["has_features"]:
        yield "Accuracy cannot be measured without true labels."
    else:
        chance = f", where chance gives {percent(findings['chance']['covering_rate'])}" if "chance" in findings else ""
        yield (
            f"Accuracy cannot be measured without true labels. Shown no candidates, the model picks "
            f"{_picks(metrics, findings, 'them')} of the rows{chance}; "
            "that covering rate is not accuracy, and can be far above it."
        )
    if (alpha := findings.get("votes", {"alpha": None}).get("alpha")) is not None:
        yield f"The voters' agreement, Krippendorff's α, is {alpha:.2f}: 1 is full agreement, and 0 is chance."
    if copies := findings.get("votes", {"copies": 0}).get("copies"):
        yield f"Voters who nearly repeat another, and count as one with them: {copies:,}. annotators.csv names them."


def _changes(findings: LabelFindings) -> Iterator[str]:
    """Where the labels differ from what was given."""
    if unlabelled := findings.get("unlabelled"):
        by = "their features" if findings.get("votes", {"has_features": True})["has_features"] else "the class shares"
        yield f"{unlabelled:,} rows had no answer, and are labelled from {by} alone; the column unlabelled marks them."
    if checked := findings.get("checked"):
        corrected = " The random ones also corrected the other labels." * findings.get("corrected", False)
        trained = " They trained the model too." * findings.get("checks_train", True)
        yield f"Your {checked:,} checked labels are final.{corrected}{trained} No check grades itself."
    outside, rate = findings.get("outside", 0), findings.get("miss_rate")
    if findings.get("single_labels") and rate:
        yield f"About {percent(rate)} of the given labels are wrong. The column outside marks the {outside:,} changed."
    elif findings.get("single_labels"):
        yield "The given labels are kept. The column suspect marks those that the features speak against."
    elif outside:
        why = "nobody voted for" if "votes" in findings else "is not among their candidates"
        missing = f" About {percent(rate)} of the sets miss the truth." if rate else ""
        yield f"{outside:,} rows get a label that {why}; the column outside marks them.{missing}"


def _other_answers(findings: LabelFindings) -> Iterator[str]:
    if no_class := findings.get("no_class"):
        yield (
            f"You found no class for {no_class:,} of the rows, so they have no label; the column no_class marks them. "
            "The random ones count as wrong labels."
        )
    if undecided := findings.get("undecided"):
        yield (
            f"You could not decide {undecided:,} of the rows, so they keep the model's label; the column undecided "
            "marks them. To be safe, the random ones count as wrong labels in the accuracy and in any guarantee."
        )


def _shares(findings: LabelFindings) -> Iterator[str]:
    if not (shares := findings.get("shares")):
        return
    each = ", ".join(
        f"{row['class']} {row['share']:.0%}" + (f" ({row['low']:.0%} to {row['high']:.0%})" if shares["sample"] else "")
        for row in shares["largest"]
    )
    which = "The classes' shares" if shares["classes"] == len(shares["largest"]) else "The largest classes' shares"
    if shares["sample"]:
        yield f"{which}, with 95% intervals from {shares['sample']:,} random true labels: {each}. See shares.csv."
    else:
        yield f"{which}: {each}. They may be biased; random checks correct them and add intervals to shares.csv."


def _decision(accept: "Acceptance") -> str:
    precision = f"{100 * accept['precision']:g}%"
    lines = [f"Accept {accept['accepted']:,} rows, marked in the column accept, and review {accept['to_review']:,}."]
    if accept["threshold"] is not None:
        lines.append(
            f"With {CONFIDENCE:.0%} confidence, at least {precision} of all labels with a probability of "
            f"{accept['threshold']:.4f} or more are right. That rests on {accept['sample']:,} true labels of "
            "random rows."
        )
    elif accept["sample"] < accept["fewest"]:
        lacking = math.ceil((accept["fewest"] - accept["sample"]) / max(accept["ambiguous_share"], 1e-9))
        lines.append(
            f"To show a precision of {precision} takes {accept['fewest']:,} random checks of rows that needed a "
            f"choice, and there are {accept['sample']:,}."
            + f" Check at least {lacking:,} more."
            * (lacking <= accept["to_review"])
        )
    else:
        lines.append(f"The {accept['sample']:,} true labels do not show a precision of {precision} at any probability.")
    if accept["on_trust"]:
        lines.append(f"{accept['on_trust']:,} of the accepted rows have one candidate, which is taken on trust.")
    if not accept["would_help"]:
        lines += ["More random checks would not spare more rows than they cost."] if accept["to_review"] else []
        return " ".join(lines)
    further, gain = accept["would_help"]
    return Notice(
        "{found} About {further:,} more random checks would let some {gain:,} more rows be accepted, if the "
        "probabilities are right. Ask for them with `resolve.batch={further}` and `resolve.random_share=1`.",
        found=" ".join(lines),
        further=further,
        gain=gain,
    )


def _label_sets(sets: "LabelSets") -> str:
    coverage = f"{100 * sets['coverage']:g}%"
    if sets.get("lacks_classes"):
        return warning(
            "The column label_set rules nothing out and promises nothing. You gave no class for {lacking:,} of "
            "{sample:,} random rows, which is too many to promise {coverage}. Decide those rows, or lower "
            "`resolve.coverage`.",
            lacking=sets["without_class"],
            sample=sets["sample"],
            coverage=coverage,
        )
    if not sets["holds"]:
        return warning(
            "The column label_set gives all candidates, which miss the truth too often to promise {coverage}. Set "
            "`resolve.miss_rate`, so that a set may hold other classes.",
            coverage=coverage,
        )
    if not sets["threshold"]:
        return f"{sets['sample']:,} true labels are too few to narrow the column label_set, so it rules nothing out."
    trust = " with more than one candidate" * bool(sets["on_trust"])
    return (
        f"The column label_set holds {sets['mean_size']:.1f} classes on average, and the truth for at least "
        f"{coverage} of the rows{trust}. That is a mean over rows and over random samples of {sets['sample']:,} true "
        "labels, and no promise about one row or class."
    )


def _what_to_check(findings: LabelFindings) -> Iterator[str]:
    batch = findings.get("to_check")
    how = Notice(
        "Answer them in review.html or in {file}, and run again with `dataset.checked` set to that file.",
        python="Fill in the labels of to_check_, and fit again with it as checked=.",
        file=batch["file"] if batch else "to_check.csv",
    )
    if not findings["calibrated"]:
        errors = batch["rows"] - batch["random"] if batch and "rows" in batch else 0
        yield warning(
            "Without enough true labels to calibrate them, the probabilities may run high. {rows} ready to check. "
            "{how}",
            rows=f"The {errors:,} likeliest errors and then a random sample are"
            if errors
            else "A random sample of your rows is",
            how=how,
        )
        return
    yield "The probabilities are calibrated on true labels, each row's on those of the others."
    if batch and "rows" in batch:
        yield Notice(
            "The next {rows:,} rows to check are ready: {random:,} at random, and the {doubtful:,} that the model is "
            "least sure of. {how} It carries your earlier answers.",
            rows=batch["rows"],
            random=batch["random"],
            doubtful=batch["rows"] - batch["random"],
            how=how,
        )
