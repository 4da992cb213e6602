"""The `findings` in the result.json of a run on partial labels."""

from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:  # reports start without the models
    from candor.labels.decisions import Acceptance, LabelSets


class Choices(TypedDict):
    """Of the rows with a true label and several candidates."""

    rows: int
    accuracy: float
    interval: list[float]
    chance: float  # of guessing among the candidates


class VoteSummary(TypedDict):
    people: int
    has_features: bool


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
    checked: int  # verified labels
    outside: int  # other labels that are not among their candidates
    labelled: int  # the rows with a true label, on which the next four are measured
    resolved_accuracy: float
    resolved_accuracy_interval: list[float]
    resolved_ece: float
    chosen: Choices
    accept: "Acceptance"
    label_sets: "LabelSets"
    votes: VoteSummary
    to_check: NextBatch
