"""Other devices against the CPU. The tests marked `gpu` skip without one; their twins on the CPU check the tests."""

import os
from functools import partial

import numpy as np
import pytest
import torch
from scipy import sparse

from candor.devices import device_of, network_device, process_count, running_on
from candor.errors import CandorError
from candor.graphs.sparse_matrix import SparseMatrix
from candor.runner.grid.gpus import claim_gpu, gpus_for, room_for
from candor.runner.machine import fold_workers
from candor.tabular.encoders.pretrained import Pretrained
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, first_fit, predict, rows_of, settings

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


def test_a_fit_has_a_process_for_each_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    asked = [1, 3, "2", [2], [0, 3], "1,", "0,1,3", "auto", -1]
    assert [process_count({"accelerator": "gpu", "devices": each}) for each in asked] == [1, 3, 2, 1, 2, 1, 3, 4, 4]
    assert process_count({"accelerator": "cpu", "devices": "auto"}) == process_count({}) == 1


def test_folds_and_jobs_leave_room_for_the_processes_of_a_fit(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr("candor.runner.grid.gpus.cpu_count", lambda: 8)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    job = partial(settings, "method=dnpl", "workers=auto")
    assert fold_workers(job("trainer.devices=4"), cores=8) == 2
    assert room_for([job(), job("trainer.devices=4")]) == (2, ())
    assert room_for([job("trainer.accelerator=gpu")]) == (2, ("0", "1"))
    assert room_for([job("trainer.accelerator=gpu"), job("trainer.accelerator=gpu", "trainer.devices=2")]) == (1, ())


def test_links_on_an_apple_gpu_name_the_torch_that_they_need(monkeypatch):
    monkeypatch.setattr(torch, "__version__", "2.9.1")
    with pytest.raises(CandorError, match=r"need torch 2\.10 or later, and this is 2\.9\.1"):
        SparseMatrix.from_scipy(sparse.eye_array(2, format="csr")).to(torch.device("mps"))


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
