"""A message that names an option spells it for the shell and for Python."""

import pytest

from candor.contracts import FitContext
from candor.datamodules.links.batches import Batching
from candor.errors import CandorError
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.stage_options import stage_options
from candor.reporting.spelling import python_errors


def trainer(**options):
    return lambda: stage_options(options, FitContext())


@pytest.mark.parametrize(
    ("mistake", "in_shell", "in_python"),
    [
        (lambda: DeepLinks(patience=3), "or method.patience=null", "or the method's patience=None"),
        (lambda: Batching(hide_targets=True), "Raise method.batching.steps", "the steps of the method's batching"),
        (trainer(max_epoch=1), "trainer.max_epoch. Did you mean", 'trainer["max_epoch"]. Did you mean'),
        (trainer(enable_checkpointing=True), "Use callbacks=checkpoint", "Add a ModelCheckpoint"),
        (trainer(logger="csv"), "'csv' is no logger. Add logger=csv", 'Give the method trainer={"logger": ...}'),
    ],
)
def test_options_are_spelled_as_the_reader_would_type_them(mistake, in_shell, in_python):
    with pytest.raises(CandorError) as plain:
        mistake()
    with pytest.raises(CandorError) as reworded, python_errors():
        mistake()
    assert in_shell in str(plain.value)
    assert in_python in str(reworded.value)
