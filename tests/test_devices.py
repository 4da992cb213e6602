"""Other devices against the CPU. The tests marked `gpu` skip without one; their twins on the CPU check the tests."""

import os

import numpy as np
import pytest
import torch

from candor.devices import device_of, network_device, running_on
from candor.errors import CandorError
from candor.runner.grid.gpus import claim_gpu, gpus_for
from candor.tabular.encoders.pretrained import Pretrained
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, first_fit, predict, rows_of

NEEDS_A_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")]
DEVICES = pytest.mark.parametrize("device", [pytest.param("gpu", marks=NEEDS_A_GPU), "auto"])
JOBS = {
    "dnpl": ([*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=20"], "test/accuracy"),
    "dnpl_plus": ([*SMALL_TABLE, "method=dnpl_plus", "trainer.max_epochs=20"], "test/accuracy"),
    "eduq_v2": (
        [*SMALL_GRAPH, "method=eduq_v2", "method.anchoring.at=encoder.convs.1", "trainer.max_epochs=30"],
        "test/auroc",
    ),
    "eduq_plus": ([*SMALL_GRAPH, "method=eduq_plus", "trainer.max_epochs=5", "shortlist.size=0"], "test/auroc"),
}


@pytest.mark.parametrize(
    ("name", "device"), [*(pytest.param(name, "gpu", marks=NEEDS_A_GPU) for name in JOBS), ("eduq_v2", "auto")]
)
def test_a_job_does_as_well_as_on_the_cpu(name, device):
    job, metric = JOBS[name]
    plain, other = (first_fit(*job, f"trainer.accelerator={on}").metrics[metric] for on in ("cpu", device))
    assert other == pytest.approx(plain, abs=0.08)  # the random draws differ


@DEVICES
@pytest.mark.parametrize("name", ["dnpl_plus", "eduq_plus", "eduq_v1", "eduq_v2", "eduq_v3", "ncn"])
def test_a_saved_model_predicts_as_on_the_cpu(tmp_path, name, device):
    folder = ROOT / "tests/stored/format2" / name
    answers = predict(folder, folder / "input.csv", tmp_path / "out.csv", device=device)
    ours, stored = ([float(row["probability"]) for row in rows] for rows in (answers, rows_of(folder / "expected.csv")))
    np.testing.assert_allclose(ours, stored, atol=2e-3)


@DEVICES
def test_an_encoder_embeds_as_on_the_cpu(encoders, tmp_path, monkeypatch, device):
    def embedded(device):
        monkeypatch.setenv("CANDOR_CACHE", str(tmp_path / device))
        with running_on(device):
            return Pretrained.named(str(encoders["text"]), "text")(["my bill is wrong", "a late parcel"])

    np.testing.assert_allclose(embedded(device), embedded("cpu"), atol=1e-3)


def test_a_device_that_is_not_there_is_named(tmp_path):
    folder = ROOT / "tests/stored/format2/dnpl"
    with pytest.raises(CandorError, match=r"no device cuda:99.*Choose cpu"):
        predict(folder, folder / "input.csv", tmp_path / "out.csv", device="cuda:99")
    assert network_device().type == "cpu"


def test_a_model_predicts_where_it_was_told_to_train(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    asked = [{}, {"accelerator": "cpu"}, {"accelerator": "gpu", "devices": 1}, {"accelerator": "gpu", "devices": [2]}]
    assert list(map(device_of, asked)) == [None, None, "gpu", "cuda:2"]


def test_workers_take_the_visible_gpus_in_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    assert gpus_for({"accelerator": "cpu"}) == gpus_for({"accelerator": "gpu", "devices": [1]}) == ()
    gpus, seats, taken = gpus_for({"accelerator": "gpu", "devices": 1}), [], []
    for worker in range(4):
        if worker == 3:
            seats[1].release()  # as when a worker ends
        seats.append(claim_gpu.__wrapped__(gpus, tmp_path))
        taken.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert taken == ["3", "5", "3", "5"]
