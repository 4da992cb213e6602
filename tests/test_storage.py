import json
from dataclasses import dataclass

import numpy as np
import pytest

from candor import storage
from candor.errors import CandorError


@dataclass
class Mine:
    weights: np.ndarray


def test_a_class_from_outside_candor_needs_trust(tmp_path):
    storage.save(Mine(np.arange(3)), tmp_path / "model")
    with pytest.raises(CandorError, match="if you trust it"):
        storage.load(tmp_path / "model")
    assert storage.load(tmp_path / "model", trust=[__name__]).weights.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"format": 99}, "model format 99"),
        ({"format": 1, "model": {"class": "candor.readers.download:Path"}}, "defines no class Path"),
    ],
)
def test_newer_formats_and_merely_imported_classes_are_refused(tmp_path, content, message):
    storage.save(None, tmp_path / "model")
    (tmp_path / "model/model.json").write_text(json.dumps(content))
    with pytest.raises(CandorError, match=message):
        storage.load(tmp_path / "model")


def test_a_truncated_model_is_named(tmp_path):
    storage.save(np.ones(100), tmp_path / "model")
    (tmp_path / "model/arrays.npz").write_bytes((tmp_path / "model/arrays.npz").read_bytes()[:200])
    with pytest.raises(CandorError, match="not a complete saved model"):
        storage.load(tmp_path / "model")


def test_a_failed_save_keeps_the_previous_model(tmp_path):
    storage.save([1], tmp_path / "model")
    storage.save([2], tmp_path / "model")
    with pytest.raises(ValueError, match="allow_pickle"):
        storage.save(np.array([object()]), tmp_path / "model")
    assert storage.load(tmp_path / "model") == [2]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_another_models_arrays_and_an_edited_description_are_refused(tmp_path):
    for name in ("a", "b"):
        storage.save([np.full(3, ord(name)), 0.25], tmp_path / name)
    (tmp_path / "a/arrays.npz").write_bytes((tmp_path / "b/arrays.npz").read_bytes())
    with pytest.raises(CandorError, match="belongs to another model"):
        storage.load(tmp_path / "a")
    text = (tmp_path / "b/model.json").read_text()
    (tmp_path / "b/model.json").write_text(text.replace("\n", "\r\n"))
    assert storage.load(tmp_path / "b")[1] == 0.25
    (tmp_path / "b/model.json").write_text(text.replace("0.25", "0.5"))
    with pytest.raises(CandorError, match="was changed"):
        storage.load(tmp_path / "b")


def test_what_has_no_name_to_load_it_by_is_refused_when_saving(tmp_path):
    with pytest.raises(CandorError, match="top level of a module"):
        storage.save(lambda: None, tmp_path / "model")
