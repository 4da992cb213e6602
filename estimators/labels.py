"""The label pipeline as a scikit-learn estimator."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from candor import storage
from candor.contracts import FitContext, PartialLabelMethod, takes_pictures
from candor.datamodules.partial_labels.copies import with_copies_together
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule, RowsInMemory
from candor.datamodules.partial_labels.table import FEWEST_ROWS
from candor.errors import CandorError
from candor.evaluation.partial_labels import covering_rate
from candor.labels.aggregation import Aggregator
from candor.labels.options import AggregatorName, ResolveOptions
from candor.lightning_modules.partial_labels.blend import Blend
from candor.lightning_modules.partial_labels.pictures_plus import DnplPlusPictures
from candor.models.labels import LabelModel
from candor.options import check_options, drawn_seed
from candor.pipelines.partial_labels.pipeline import PartialLabelPipeline
from candor.pipelines.pipeline import Result, cut_short
from candor.readers.exports.objects import unpack_objects
from candor.readers.partial_labels.aligning import aligned, checks_by_position
from candor.readers.partial_labels.checks import with_given_checks
from candor.readers.partial_labels.objects import GivenRows, as_rows, read_objects
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.other_answers import other_answers
from candor.reporting.label_statements import LabelFindings, label_summary
from candor.reporting.progress import progress
from candor.reporting.spelling import python_errors, warn_of
from candor.tabular.data import EmptySets, LabelData, Layout
from candor.tabular.encoders.columns import EncoderName
from candor.tabular.feature_roles import names_pictures
from candor.tabular.frames import has_named_columns
from candor.tabular.numbers import Decimal
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.pixels.pictures import Pictures, are_pictures
from candor.tabular.times import GivenOrder
from candor.tabular.tuning import Finetune
from candor.tabular.votes import Votes

_READING = ("empty_sets", "categorical", "ignore", "candidate_separator", "decimal", "text", "image", "encoder")
_OF_ANSWERS = ("layout", "abstain", "classes", "weigh_votes")


class _Fits(NamedTuple):
    method: PartialLabelMethod | None
    inputs: tuple[Any, ...]
    results: list[Result]


# Not a ClassifierMixin: scikit-learn would then try to stratify its folds by the candidate sets.
@dataclasses.dataclass(eq=False, repr=False)
class PartialLabelClassifier(BaseEstimator):
    """Learns from a set of candidate labels for each row, as `train.py dataset=table` does.

    Args:
        method: Any partial-label method; `Blend()` by default, and `DnplPlusPictures()` if `X` itself holds
            pictures. A search can vary its settings, as `method__noise`.
        random_state: The `seed`. None draws one.
        calibrate: Cross-validate as well, to resolve the rows and calibrate the probabilities. That takes `folds`
            more fits, and at least 20 rows.
        folds: The number of folds of that cross-validation.
        validation_share: The share of each training fold that is held out for callbacks such as early stopping.
        empty_sets: A row without an answer is `"unlabelled"` by default: no fit sees it, and the model
            labels it. `"drop"` leaves it without a label, and `"error"` refuses it.
        categorical: Columns to read as categories, although they look like numbers or free text.
        ignore: Columns to leave out.
        candidate_separator: What joins the names in a string; found from `y` by default.
        decimal: `"point"` or `"comma"`, for numbers that are given as text.
        date_order: `"day_first"` or `"month_first"`, for dates such as 1/2/2024 that show neither.
        workers: Fits at once, each in a process of its own. It never changes a result.
        threads: The threads of each fit.
        text: Columns of text.
        image: Columns that name picture files.
        encoder: What turns texts and pictures into features: a Hugging Face name, a folder or `"tfidf"`, or a dict with
            one for `"text"` and `"image"`.
        finetune: Train the encoders' last layers too. A dict may set `layers`, `epochs`, `lr` and `batch_size`.
        picture_size: For a method that learns from pixels, the longer side to which picture files and Pillow images
            are brought. By default they keep their typical size, up to 64.
        text_prefix: Goes before each text, for an encoder that expects it, such as `"query: "` for E5.
        hierarchy: The parent of each class or coarse label. A coarse label in `y` stands for the set of its leaves.
        weigh_votes: False joins the columns of `y` into plain sets.
        aggregator: What weighs votes: `"correlated"` (the default), `"dawid_skene"`, `"majority"` or your own.
        by: A column of `X`. `shares_` then has the class shares of each of its values too.
        refit: Train on the verified labels as well.
        precision: Gives `resolved_` the column `accept`, with that share of right labels.
        coverage: Gives `resolved_` the column `label_set`, which holds the truth that often.
        miss_rate: The share of sets that miss the truth; estimated by default.
        batch: The number of new rows in `to_check_`.
        random_share: The share of `to_check_` that is random, after the first batch.
        random_sample: The rows with `labels`, and those in `checked` without a `sample`, were drawn at random. Only
            such rows back `precision` and `coverage`.
        layout: What `y` holds, where that cannot be inferred: `"sets"`, `"indicators"`, `"votes"` or `"counts"`.
        abstain: Answers that are no vote.
        classes: The only valid classes; any other answer is no vote. They also name the columns of a matrix.

    Attributes:
        classes_: (K,), in the order of the columns of `predict_proba`.
        model_: The `LabelModel`.
        schema_: The `Schema`: what each column of `X` and `y` was taken for, and why.
        statement_: What was read and found, in words. Its warnings are also raised as `CandorWarning`.
        resolved_: A DataFrame like resolved.csv; None without a cross-validation.
        to_check_: Like to_check.csv, and indexed like `X`; None if `labels` suffice, or all is checked.
        annotators_: Like annotators.csv; None without votes.
        shares_: Like shares.csv; None without a cross-validation.
        metrics_: The means over the folds, as in result.json.
        findings_: As in result.json.
        notes_: What the fit on all rows chose.
        seed_: The seed that was used.
    """

    method: PartialLabelMethod | None = None
    _: dataclasses.KW_ONLY
    random_state: Any = 0
    calibrate: bool = True
    folds: int = 10
    validation_share: float = 0.0
    empty_sets: EmptySets | None = None
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    candidate_separator: str | None = None
    decimal: Decimal | None = None
    date_order: GivenOrder | None = None
    workers: int = 1
    threads: int = 1
    text: str | Sequence[str] | None = None
    image: str | Sequence[str] | None = None
    encoder: EncoderName = None
    text_prefix: str | None = None
    hierarchy: Mapping[Any, Any] | None = None
    weigh_votes: bool = True
    aggregator: AggregatorName | Aggregator | None = None
    precision: float | None = None
    coverage: float | None = None
    miss_rate: float | None = None
    batch: int = 100
    random_share: float = 0.2
    random_sample: bool = False
    by: str | None = None
    refit: bool = False
    layout: Layout | None = None
    abstain: Any = None
    classes: Any = None
    picture_size: int | None = None
    finetune: Finetune = False

    def set_params(self, **params: Any) -> Self:
        settings = {key.removeprefix("method__"): params.pop(key) for key in list(params) if key.startswith("method__")}
        super().set_params(**params)
        if settings:
            self.method = dataclasses.replace(self.method or Blend(), **settings)  # type: ignore[type-var]
        return self

    def fit(self, X: Any, y: Any = None, *, labels: Any = None, groups: Any = None, checked: Any = None) -> Self:
        """Fit on all rows. pandas objects are matched to `X` by their index, and anything else by position.

        Args:
            X: (n, d): an array, or a DataFrame whose columns may be numbers, categories, texts or pictures' files.
                Either may have missing values. Votes need no features, so with them it may be None.
                It may also be a tensor, or a list of texts. Or it holds pictures: an array (n, H, W), (n, C, H, W)
                or (n, H, W, C), a list of Pillow images, or a Dataset.
            y: An indicator matrix (n, K), or one set, list or string such as "sparrow|finch" for each row. Or
                votes (n, annotators), with NaN or −1 for no vote. Or the counts of each class's votes (n, K).
                If `X` is an annotation tool's export, `y` names its question, and may be None if it has only one.
            labels: (n,) true labels, with None or NaN where unknown. They measure and calibrate, but never train.
            groups: (n,). Rows with the same value stay in one fold.
            checked: A filled-in `to_check_`, or (n,) verified labels with None or NaN for the other rows. They are
                final, and the random ones correct the other rows. If the last `fit` was on the same data, its
                training is not repeated. A label may also be "Can't tell" or "None of these".
        """
        with python_errors():
            X, y, export_roles = unpack_objects(X, y)
        if y is None:
            raise CandorError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        with python_errors():
            self.seed_, X = drawn_seed(self.random_state), as_rows(X)
            with progress("Reading the data"):  # encoding texts or pictures can take minutes
                given, index = self._read(X, y, labels=labels, groups=groups, checked=checked)
            pipeline = self._pipeline(given.data)
            read = warn_of(pipeline.describe())
            results = self._fitted(pipeline, may_reuse=checked is not None)
            read += warn_of(cut_short(results))
            result = pipeline.finish(results)
        self.classes_, self.schema_ = given.classes, given.data.schema
        self.model_ = self._as_given(result.model, given, X, export_roles)
        self.metrics_, self.findings_, self.notes_ = result.metrics, result.findings, result.notes
        self.resolved_, self.to_check_, self.annotators_, self.shares_ = _frames(result, given, index)
        found = warn_of(label_summary(result.metrics, cast(LabelFindings, result.findings)).lines)
        self.statement_ = "\n".join([*read, *found])
        return self

    def predict_proba(self, X: Any, candidates: Any = None) -> np.ndarray:
        """Probabilities (n, K), in the order of `classes_`.

        Args:
            X: As for `fit`. A DataFrame's columns are matched by name.
            candidates: What was said of each row. Any form of `y` will do.
        """
        check_is_fitted(self)
        with python_errors():
            if candidates is None:
                return self.model_.within_sets(self.model_.encoded(self._validated(X, reset=False)), None)
            X, candidates, _ = unpack_objects(X, candidates)
            sets, votes = self._said(aligned(candidates, X, "candidates"))
            X = np.empty((len(sets), 0)) if X is None else self._validated(X, reset=False)
            return self.model_.within_sets(self.model_.encoded(X), sets, votes)

    def predict(self, X: Any, candidates: Any = None) -> np.ndarray:
        """The likeliest class (n,) of each row of `X`, among its `candidates` if those are given."""
        probabilities = self.predict_proba(X, candidates)
        return self.classes_[probabilities.argmax(axis=1)]

    def score(self, X: Any, y: Any) -> float:
        """The covering rate: how often the prediction for `X` is in `y`. It is accuracy only if `y` is the truth."""
        sets = self._said(aligned(y, X, "y"))[0]
        labelled = sets.any(axis=1) | (not sets.any())
        return covering_rate(self.predict_proba(X)[labelled], sets[labelled])

    def save(self, folder: str | Path) -> None:
        """Write `model_` to `folder`, for `predict.py` or `candor.storage.load`."""
        check_is_fitted(self)
        storage.save(self.model_, folder)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags()  # scikit-learn reads them of whatever has `predict_proba`
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fitted(self, pipeline: PartialLabelPipeline, *, may_reuse: bool) -> list[Result]:
        """The pipeline's fits. They are kept, so that handing back checks does not train them again."""
        inputs, kept = (self.seed_, self.threads, self.finetune, pipeline.fit_inputs()), getattr(self, "_fits", None)
        if may_reuse and kept and inputs[-1] and kept.method is self.method and kept.inputs == inputs:
            return [pipeline.regraded(*fit) for fit in zip(pipeline.fit_names, kept.results, strict=True)]
        results = pipeline.fit_all(FitContext(), workers=self.workers)
        self._fits = _Fits(self.method, inputs, results)
        # `finish` takes the predictions out of what it is given.
        return [
            dataclasses.replace(each, predictions={**each.predictions}, validation={**each.validation})
            for each in results
        ]

    def _read(self, X: Any, y: Any, *, labels: Any, groups: Any, checked: Any) -> tuple[GivenRows, pandas.Index]:
        """The data, and the index by which the caller knows its rows."""
        rows = X if isinstance(X, pandas.DataFrame | pandas.Series) else y
        y, groups = aligned(y, rows, "y"), aligned(groups, rows, "groups")
        labels = aligned(labels, rows, "labels", may_lack_rows=True)
        if X is not None and rows is not X:
            checked = checks_by_position(checked, y)
        index = getattr(y if X is None else X, "index", None)
        X = np.empty((len(y), 0), dtype=np.float32) if X is None else self._validated(X, reset=True)
        index = index if isinstance(index, pandas.Index) else pandas.RangeIndex(len(X))
        given = read_objects(
            X, y, options=self._table_options(X), labels=labels, groups=groups, hierarchy=self.hierarchy
        )
        given = given._replace(
            data=dataclasses.replace(given.data, is_declared_random=self.random_sample, checks_train=self.refit)
        )
        given = given if checked is None else with_given_checks(given, checked, index)
        data = given.data.with_unlabelled_aside().counted("X")
        if len(data.rows) < 2:
            raise CandorError(f"y labels {len(data.rows)} rows, too few to learn from.")
        return given._replace(data=data), index

    def _table_options(self, X: Any) -> TableOptions:
        reading = self._options(TableOptions, *_READING, *_OF_ANSWERS, "date_order", "text_prefix", "by")
        reading |= self._options(TableOptions, "picture_size", "finetune") | {"pixels": takes_pictures(self.method)}
        if not has_named_columns(X) and (self.text or self.image or self.encoder or self.text_prefix or self.by):
            raise CandorError("text, text_prefix, image, encoder and by need columns, so X must be a DataFrame.")
        if not has_named_columns(X) and self.finetune:
            raise CandorError("finetune needs texts or the names of picture files, in a list or a DataFrame.")
        if has_named_columns(X) and list(X.columns) == ["text"] and not (self.text or self.image or self.categorical):
            reading["text"] = None if names_pictures(X["text"].fillna("").astype(str)) else "text"
        return TableOptions(**reading)

    def _pipeline(self, data: LabelData) -> PartialLabelPipeline:
        folding = self._options(PartialLabelDataModule, "folds", "validation_share")
        resolving = [name for name in ResolveOptions.__dataclass_fields__ if getattr(self, name) is not None]
        return PartialLabelPipeline(
            method=self.method or (DnplPlusPictures() if isinstance(data.rows.features, Pictures) else Blend()),
            datamodule=RowsInMemory(with_copies_together(data, folds=folding["folds"]), seed=self.seed_, **folding),
            seed=self.seed_,
            resolve=ResolveOptions(**self._options(ResolveOptions, *resolving)),
            writes_pages=False,
            cross_validate=self.calibrate and len(data.rows) >= FEWEST_ROWS,
            **self._options(PartialLabelPipeline, "threads"),
        )

    def _as_given(self, model: LabelModel, given: GivenRows, X: Any, export_roles: dict[str, list[str]]) -> LabelModel:
        """With the caller's order of classes, and the caller's names for columns."""
        columns = model.columns | {"candidates": given.set_columns}
        if given.data.votes and given.data.votes.is_named.all():
            columns |= {"votes": given.data.votes.annotators, "candidates": ["candidates"]}
        return dataclasses.replace(
            model.reordered(given.order),
            columns=export_roles or columns,
            candidate_separator=self.candidate_separator,
            frame_columns=list(map(str, X.columns)) if has_named_columns(X) else None,
        )

    def _options(self, taker: type, *names: str) -> dict[str, Any]:
        return check_options(taker.__init__, {name: getattr(self, name) for name in names}, prefix="")  # type: ignore[misc]

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if reset and are_pictures(X):
            return Pictures.of(X, longest_side=self._options(TableOptions, "picture_size")["picture_size"])
        if not reset and isinstance(self.model_.encoding, PixelEncoding):
            return X
        X = as_rows(X)
        if has_named_columns(X) and (reset or self.model_.encoding is not None):
            return validate_data(self, X, skip_check_array=True) if reset else X
        kind = np.float32 if reset or self.model_.encoding is None else None
        options = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan", "ensure_min_samples": 1 + reset}
        X = validate_data(self, X, reset=reset, dtype=kind, **options)
        return X.toarray() if sparse.issparse(X) else X

    def _said(self, y: Any) -> tuple[np.ndarray, Votes | None]:
        return self.model_.said(y, aliases=self.classes_.tolist())


def _frames(result: Result, given: GivenRows, index: pandas.Index) -> list[pandas.DataFrame | None]:
    """The tables of a run, with the index and the classes that the caller knows."""
    as_given = {given.data.classes[k]: label for k, label in zip(given.order, given.classes.tolist(), strict=True)}
    as_given |= {words: words for words in other_answers(given.data.classes).values()}
    resolved, form, annotators, shares = (
        pandas.DataFrame(result.tables[name]) if name in result.tables else None
        for name in ("resolved.csv", "to_check.csv", "annotators.csv", "shares.csv")
    )
    if resolved is not None:
        resolved["label"], resolved["runner_up"] = (resolved[name].map(as_given) for name in ("label", "runner_up"))
        resolved.index = index
    if form is not None:
        for name in ("label", "guess"):
            form[name] = pandas.Series(list(map(as_given.get, form[name])), dtype=object)
        form.index = index[result.table_rows["to_check.csv"]]
    if shares is not None:
        shares = shares.assign(**{"class": shares["class"].map(as_given)}).astype({"low": float, "high": float})
    return [resolved, form, annotators, shares]
