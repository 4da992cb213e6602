"""What a run on partial labels found: the `findings` of its result.json, and those in plain words."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from candor.errors import Notice, warning
from candor.labels.guarantees import CONFIDENCE
from candor.reporting.records import Metrics
from candor.reporting.summary import COMPARE_METHODS, Measure, Opening, Summary, counted, is_own_data, percent

if TYPE_CHECKING:  # reports start without the models
    from candor.labels.decisions import Acceptance, LabelSets

_FEW_CHOICES = 20
_LABELS = Notice("resolved.csv", python="resolved_")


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
    read: list[list[Any]]  # each notice about the data, and whether it is a warning
    rows: int  # those that got a label
    doubtful: int  # of those; see `doubtful_rows`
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


def label_summary(metrics: Metrics, findings: LabelFindings, splits: Sequence[Metrics] = ()) -> Summary:
    """`splits` holds each fold's metrics. A record of version 0.1 lacks most findings."""
    failure = _failure(metrics, findings)
    if "temperature" not in findings:  # no label was resolved
        return Summary(failure or _test_opening(metrics, findings, splits))
    opening = failure or Opening(_result(findings), _trust(findings), _next_step(findings))
    measures = [*_accuracies(findings), *_without_candidates(metrics, findings), *_other_measures(findings)]
    return Summary(opening, measures, [*_about_guarantees(findings), *_changes(findings), *_about_checks(findings)])


def _failure(metrics: Metrics, findings: LabelFindings) -> Opening | None:
    """The opening of a run that learned nothing."""
    chance, chosen = findings.get("chance"), findings.get("chosen")
    remedy = "Make sure that the data was read as you meant, and add columns that tell the classes apart, or more rows."
    if findings.get("all_full"):
        return Opening(
            warning("No class can be told from another, because every row has every class as a candidate."),
            "Do not use these labels, which are no better than chance.",
            Notice(
                "Set `dataset.candidates` to the column that holds each row's own candidates, and run again.",
                python="Give y each row's own candidates, and fit again.",
            ),
        )
    if chance and not chance["is_above"] and "votes" not in findings:
        return Opening(
            warning("The model did no better than chance, as far as {rows:,} rows can show.", rows=chance["tested"]),
            f"Do not trust the labels that it chose: with the answers hidden, it picks {_an_answer(findings)} for "
            f"{percent(_agreement(metrics, findings))} of the rows, and always naming the commonest class does so for "
            f"{percent(chance['covering_rate'])}.",
            remedy if is_own_data(findings) else "Train for longer, or try another method.",
        )
    if chosen and chosen["rows"] >= _FEW_CHOICES and chosen["interval"][0] <= chosen["chance"]:
        return Opening(
            warning("Where it had to choose among several candidates, the model did no better than chance."),
            f"Do not trust those choices: {percent(chosen['accuracy'])} of the {chosen['rows']:,} that could be tested "
            f"are right, and guessing gives {percent(chosen['chance'])}.",
            "Collect more votes for each row, or leave out careless annotators." if "votes" in findings else remedy,
        )
    return None


def _test_opening(metrics: Metrics, findings: LabelFindings, splits: Sequence[Metrics]) -> Opening:
    """For a run that only tests a method, as on a benchmark."""
    if not metrics:
        return Opening(
            "The model was fitted on all rows.",
            "It was not tested, so its accuracy is unknown and its probabilities may run high.",
            "Test it on rows whose true label you know before you rely on it.",
        )
    key, does = "accuracy", "named the true class"
    if metrics.get("test/accuracy") is None:
        key, does = "covering_rate", "named one of the candidates, though perhaps not the true one,"
    result = f"The model {does} for {percent(metrics[f'test/{key}'] or 0)} of the rows that it had not seen"
    if chance := findings.get("chance", {}).get(key):
        result += f", where always naming the commonest class gets {percent(chance)}"
    trust = "That comes from one test, so other rows would give a somewhat different figure."
    if len(figures := [figure for split in splits if (figure := split.get(f"test/{key}")) is not None]) > 1:
        spread = f"{percent(min(figures))} to {percent(max(figures))}"
        trust = f"That is the mean of {len(figures)} tests on different rows, which gave {spread}."
    for_labels = Notice("To get a label for each row, run again without `dataset.max_folds`.")
    return Opening(f"{result}.", trust, for_labels if is_own_data(findings) else COMPARE_METHODS)


def _result(findings: LabelFindings) -> str:
    rows = f"each of {findings['rows']:,} rows" if "rows" in findings else "each row"
    if findings.get("single_labels") and findings["outside"]:
        return f"Candor tested the given label of {rows}, and changed {findings['outside']:,} that seem to be wrong."
    if findings.get("single_labels"):
        done = f"Candor tested the given label of {rows} without changing any"
    elif "votes" in findings:
        people = findings["votes"]["people"]
        whose = f" of {counted(people, 'annotator')}" if people else ""
        done = f"Candor turned the votes{whose} into one label for {rows}"
    else:
        done = f"Candor chose one label for {rows}"
    if "doubtful" not in findings or accepts_rows(findings):  # the guarantee then says which rows to review
        return f"{done}."
    return f"{done}, and it marks {counted(findings['doubtful'], 'label')} as doubtful."


def accepts_rows(findings: LabelFindings) -> bool:
    """True if a guarantee of precision was asked for, and the true labels back it."""
    return "accept" in findings and findings["accept"]["threshold"] is not None


def _trust(findings: LabelFindings) -> str:
    if accepts_rows(findings):
        accept = findings["accept"]
        return (
            f"With {CONFIDENCE:.0%} confidence, at least {100 * accept['precision']:g}% of the labels with a "
            f"probability of {accept['threshold']:.2%} or more are right, going by the true labels of "
            f"{accept['sample']:,} random rows."
        )
    if "labelled" not in findings:
        return warning(
            "No random sample has been checked, so nobody knows yet how many labels are right, and the "
            "probabilities may run high."
        )
    share, known = percent(findings["resolved_accuracy"]), counted(findings["labelled"], "row")
    low, high = map(percent, findings["resolved_accuracy_interval"])
    is_random = "shares" in findings and findings["shares"]["sample"] == findings["labelled"]
    return (
        f"Candor was right for {share} of the {known} with a known true label, so expect {low} to {high} of all "
        f"labels to be right{'' if is_random else ' if those rows are typical'}."
    )


def _next_step(findings: LabelFindings) -> str:
    if accepts_rows(findings):
        accept = findings["accept"]
        return Notice(
            "Accept {rows}, marked in the column accept of {labels}, and {review}.",
            rows=counted(accept["accepted"], "row"),
            labels=_LABELS,
            review=f"review the other {accept['to_review']:,}" if accept["to_review"] else "none is left to review",
        )
    if "to_check" in findings and not findings["calibrated"]:
        return Notice("To measure and improve the labels in {labels}, {check}.", labels=_LABELS, check=_check(findings))
    if "to_check" in findings:
        template = "Use the labels in {labels} if that is accurate enough; to improve them, {check}."
        return Notice(template, labels=_LABELS, check=_check(findings))
    return Notice(
        "Use the labels in {labels}, and look over the doubtful rows where a mistake is costly.", labels=_LABELS
    )


def _check(findings: LabelFindings) -> Notice:
    batch = findings["to_check"]
    return Notice(
        "answer {rows} in review.html or {file}, and run again with `dataset.checked` set to the file of answers",
        python="fill in the labels of to_check_, and fit again with it as checked=",
        rows=f"the {counted(batch['rows'], 'row')}" if "rows" in batch else "the rows",
        file=batch["file"],
    )


def _accuracies(findings: LabelFindings) -> Iterator[Measure]:
    def interval(bounds: list[float]) -> str:
        return "the 95% interval is {} to {}".format(*map(percent, bounds))

    if "labelled" in findings:
        yield Measure(
            "Labels that are right",
            percent(findings["resolved_accuracy"]),
            f"This counts the {counted(findings['labelled'], 'row')} with a known true label, and "
            f"{interval(findings['resolved_accuracy_interval'])}.",
        )
    if chosen := findings.get("chosen"):
        yield Measure(
            "Right where Candor had to choose",
            percent(chosen["accuracy"]),
            f"This counts only the {chosen['rows']:,} of those with several candidates, and "
            f"{interval(chosen['interval'])}. Guessing among the candidates gives {percent(chosen['chance'])}.",
        )


def _without_candidates(metrics: Metrics, findings: LabelFindings) -> Iterator[Measure]:
    """How well the model does from a row's features alone."""
    if not (chance := findings.get("chance")):
        return
    if (accuracy := metrics.get("test/accuracy")) is not None:
        yield Measure(
            "Right on new rows",
            percent(accuracy),
            "This is how often the model names the true class of a row that comes without any answer. Always naming "
            f"the commonest class gives {percent(chance['accuracy'])}.",
        )
    else:
        yield Measure(
            "Agreement with the answers",
            percent(_agreement(metrics, findings)),
            f"With the answers hidden, the model picks {_an_answer(findings)} this often. Chance gives "
            f"{percent(chance['covering_rate'])}. It is not accuracy, and can be far from it.",
        )


def _agreement(metrics: Metrics, findings: LabelFindings) -> float:
    return findings["chance"].get("majority_rate", metrics["test/covering_rate"]) or 0.0


def _an_answer(findings: LabelFindings) -> str:
    if "majority_rate" in findings["chance"]:
        return "a class with the most votes"
    return "the given label" if findings.get("single_labels") else "one of the candidates"


def _other_measures(findings: LabelFindings) -> Iterator[Measure]:
    if "votes" in findings and (alpha := findings["votes"].get("alpha")) is not None:
        meaning = "This is Krippendorff's α, for which 1 is full agreement and 0 is chance."
        yield Measure("Agreement of the annotators", f"{alpha:.2f}", meaning)
    if (rate := findings.get("miss_rate")) and findings.get("single_labels"):
        meaning = _marked("This is an estimate. Candor changed the clear cases.", "outside")
        yield Measure("Given labels that are wrong", percent(rate), meaning)
    elif rate:
        meaning = "This is the share of rows whose true class is taken to be missing from their candidates."
        yield Measure("Candidates that miss the truth", percent(rate), meaning)
    if shares := findings.get("shares"):
        largest = shares["largest"][0]
        where = Notice("shares.csv", python="shares_")
        meaning = Notice("The class is {name}, and {where} has all the shares.", name=largest["class"], where=where)
        yield Measure("Share of the largest class", percent(largest["share"]), meaning)


def _changes(findings: LabelFindings) -> Iterator[str]:
    """What the labels rest on, and where they differ from what was given."""
    has_features = "votes" not in findings or findings["votes"]["has_features"]
    if "votes" in findings and "chance" in findings and not findings["chance"]["is_above"]:
        yield "The other columns predict the votes no better than chance, so the labels rest on the votes alone."
    if "votes" in findings and (copies := findings["votes"].get("copies")):
        yield Notice(
            "Annotators who nearly repeat another count as one with them, and {where} names {copies:,}.",
            where=Notice("annotators.csv", python="annotators_"),
            copies=copies,
        )
    if unlabelled := findings.get("unlabelled"):
        by = "the other columns" if has_features else "the classes' shares"
        yield _marked(f"{counted(unlabelled, 'row')} had no answer and got a label from {by} alone.", "unlabelled")
    if (outside := findings.get("outside")) and not findings.get("single_labels"):
        why = "nobody voted for" if "votes" in findings else "is not among the candidates"
        yield _marked(f"{counted(outside, 'row')} got a label that {why}.", "outside")


def _marked(text: str, column: str) -> str:
    return Notice("{text} See the column {column} in {labels}.", text=text, column=column, labels=_LABELS)


def _about_checks(findings: LabelFindings) -> Iterator[str]:
    if checked := findings.get("checked"):
        corrected = " The random checks also corrected the other labels." * findings.get("corrected", False)
        trained = " The checks trained the model too." * findings.get("checks_train", True)
        yield f"Each checked label is final, and there are {checked:,}.{corrected}{trained}"
    if no_class := findings.get("no_class"):
        yield _marked(
            f"The checks found no class for {no_class:,} of the rows, so those have no label. The random ones count as "
            "wrong labels.",
            "no_class",
        )
    if undecided := findings.get("undecided"):
        yield _marked(
            f"The checks could not decide {undecided:,} of the rows, so those keep the model's label. To be safe, the "
            "random ones count as wrong labels in the accuracy and in any guarantee.",
            "undecided",
        )
    if findings["calibrated"]:
        yield "The probabilities were adjusted to match the known true labels."
    elif "labelled" in findings:
        yield warning("Too few true labels are known to adjust the probabilities to them, so they may run high.")
    if "to_check" in findings and accepts_rows(findings):
        yield Notice("For another round of checks, {check}.", check=_check(findings))


def _about_guarantees(findings: LabelFindings) -> Iterator[str]:
    if "accept" in findings:
        yield from _about_accepting(findings["accept"])
    if "label_sets" in findings:
        yield _label_sets(findings["label_sets"])
    if (backing := findings.get("accept") or findings.get("label_sets")) and backing.get("not_random"):
        yield Notice(
            "{unused:,} true labels back no guarantee, since their rows may not be a random sample. If they are, set "
            "`dataset.random_sample=true`.",
            unused=backing["not_random"],
        )


def _about_accepting(accept: "Acceptance") -> Iterator[str]:
    promise = f"that {100 * accept['precision']:g}% of the accepted labels are right"
    if accept["threshold"] is None and accept["sample"] < accept["fewest"]:
        lacking = math.ceil((accept["fewest"] - accept["sample"]) / max(accept["ambiguous_share"], 1e-9))
        advice = f" Check at least {lacking:,} more." if lacking <= accept["to_review"] else ""
        yield (
            f"To promise {promise} takes {accept['fewest']:,} random checks of rows that needed a choice, and there "
            f"are {accept['sample']:,}.{advice}"
        )
    elif accept["threshold"] is None:
        yield f"The {accept['sample']:,} true labels do not show {promise}, even among the surest rows."
    if accept["on_trust"]:
        yield f"Rows with only one candidate are accepted on trust, and there are {accept['on_trust']:,}."
    if accept["would_help"]:
        further, gain = accept["would_help"]
        yield Notice(
            "About {further:,} more random checks would let some {gain:,} more rows be accepted, if the probabilities "
            "are right. Ask for them with `resolve.batch={further}` and `resolve.random_share=1`.",
            further=further,
            gain=gain,
        )
    elif accept["to_review"]:
        yield "More random checks would not spare more rows than they cost."


def _label_sets(sets: "LabelSets") -> str:
    coverage = f"{100 * sets['coverage']:g}%"
    if sets.get("lacks_classes"):
        return warning(
            "The column label_set rules nothing out and promises nothing. The checks gave no class for {lacking:,} of "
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
        f"{coverage} of the rows{trust}. That rests on {sets['sample']:,} random true labels. It holds on average, "
        "and not for each row or class."
    )
