"""The LightningDataModule for a user's own table."""

from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path

from candor.datamodules.partial_labels.copies import with_copies_together
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule
from candor.errors import CandorError, refusal
from candor.options import Name, as_list, checked
from candor.readers.formats import parse, read_table
from candor.readers.partial_labels import matrices
from candor.readers.partial_labels.candidate_sets import CandidateGenerator, generated_sets
from candor.readers.partial_labels.checks import with_checked_labels
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.tables import read_labels
from candor.readers.user_file import UserFile
from candor.tabular.data import LabelData
from candor.tabular.encoders.pretrained import Kind

FEWEST_ROWS = 20


@checked
@dataclass(kw_only=True, eq=False)
class TableDataModule(TableOptions, PartialLabelDataModule):
    """conf/dataset/table.yaml explains the options."""

    path: Path
    checked: Path | list[Path] | None = None
    random_sample: bool | None = None
    refit: bool | None = None
    votes: Path | list[Path] | None = None
    hierarchy: Path | None = None
    # These five repeat TableOptions with the types of the command line, where a name may arrive as a number.
    text: Name | list[Name] | None = None
    image: Name | list[Name] | None = None
    encoder: Name | dict[Kind, Name] | None = None
    ignore: Name | list[Name] = field(default_factory=list)
    categorical: Name | list[Name] = field(default_factory=list)
    generator: CandidateGenerator | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: Name | None = None

    @property
    def inputs(self) -> list[Path]:
        return [
            path.expanduser()
            for path in (self.path, *as_list(self.votes), self.hierarchy, *self._checked_files)
            if path
        ]

    @property
    def _checked_files(self) -> list[Path]:
        return [path.expanduser() for path in as_list(self.checked) if path]

    @property
    def _options(self) -> TableOptions:
        return TableOptions(**{option.name: getattr(self, option.name) for option in fields(TableOptions)})

    def read_pixels(self) -> None:
        self.pixels = True

    def load(self) -> LabelData:
        path = self.path.expanduser()
        file = UserFile.open(path, encoding=self.encoding, separator=self.separator, sheet=self.sheet)
        data = self._from_matrices(file) if file.suffix in matrices.SUFFIXES else self._from_table(file)
        data = replace(data, is_declared_random=bool(self.random_sample), checks_train=bool(self.refit))
        if self._checked_files:
            data = with_checked_labels(data, *self._checked_files)
        data = data.with_unlabelled_aside()
        if len(data.rows) < FEWEST_ROWS:
            raise CandorError(
                f"{path} has {len(data.rows)} labelled rows, too few to learn from. Give at least {FEWEST_ROWS}."
            )
        return with_copies_together(data, folds=self.folds).counted(path.name)

    def _from_matrices(self, file: UserFile) -> LabelData:
        if self.finetune:
            raise file.source.error("{path} has no column of texts or picture files. Leave out `dataset.finetune`.")
        named = self.id, self.group, self.ignore, self.text, self.image, self.encoder, self.votes, self.hierarchy
        if (
            isinstance(self.features, list)
            or isinstance(self.candidates, list)
            or any(named)
            or self.text_prefix
            or self.by
            or self.picture_size
        ):
            raise file.source.error(
                "{path} has no named columns. Give only `dataset.features`, candidates and label, as variables."
            )
        generator = self.generator
        return matrices.read_matrices(
            file,
            features=self.features,
            candidates=self.candidates,
            label=self.label,
            options=self._options,
            generate=None if generator is None else partial(generated_sets, generator, seed=self.seed),
        )

    def _from_table(self, file: UserFile) -> LabelData:
        if self.generator is not None:
            raise refusal("`generator` applies to MATLAB and .npz files with true labels. Leave it out for a table.")
        return read_labels(
            parse(file),
            self._options,
            votes=[read_table(path.expanduser(), options=()) for path in as_list(self.votes)],
            hierarchy=self.hierarchy and self.hierarchy.expanduser(),
        )
