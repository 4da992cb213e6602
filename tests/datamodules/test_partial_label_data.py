import h5py
import numpy as np
import pytest
from scipy import io, sparse

from candor.datamodules.partial_labels.batches import RowBatch, RowBatches
from candor.datamodules.partial_labels.datamodule import BenchmarkDataModule, GeneratedSetsDataModule
from candor.errors import CandorError
from candor.labels.scaling import Scaling
from candor.readers.partial_labels.matrices import read_matrices
from candor.readers.partial_labels.rows import checked_data
from candor.tabular.data import CandidateRows
from support import run

rng = np.random.default_rng(0)
FEATURES = rng.normal(size=(40, 5)).astype(np.float32)
LABELS = np.arange(40) % 4
TRUTH = np.eye(4)[LABELS]
CANDIDATES = np.maximum(TRUTH, rng.random((40, 4)) < 0.3)


def save_v73(path, variables):
    """MATLAB's HDF5 layout: dense matrices transposed, sparse ones as groups of CSC arrays."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, matrix in variables.items():
            if sparse.issparse(matrix):
                node = file.create_group(name)
                node.attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
                node.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
            else:
                node = file.create_dataset(name, data=matrix.T.astype(float))
            node.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("save", [io.savemat, save_v73])
@pytest.mark.parametrize("store", [sparse.csc_array, np.asarray])
@pytest.mark.parametrize("turn", [np.transpose, np.asarray])
def test_every_matlab_layout_gives_the_same_arrays(tmp_path, save, store, turn):
    variables = {"data": FEATURES, "target": store(turn(TRUTH)), "partial_target": store(turn(CANDIDATES))}
    save(tmp_path / "set.mat", variables)
    data = read_matrices(tmp_path / "set.mat")
    np.testing.assert_array_equal(data.rows.features, FEATURES)
    np.testing.assert_array_equal(data.rows.candidates, CANDIDATES)
    np.testing.assert_array_equal(data.labels, LABELS)


@pytest.mark.parametrize(
    ("name", "file", "store"),
    [("soccer", "Soccer Player.mat", np.asarray), ("yahoo", "Yahoo! News.mat", sparse.csc_array)],
)
def test_soccer_and_yahoo_run_on_files_of_their_layout(tmp_path, name, file, store):
    folder = tmp_path / "Données, 2026!"
    (folder / "pll").mkdir(parents=True)
    io.savemat(
        folder / "pll" / file,
        {"data": FEATURES, "target": store(TRUTH.T), "partial_target": store(CANDIDATES.T)},
    )
    record = run(
        tmp_path,
        f"dataset={name}",
        f"data_dir='{folder}'",
        "method=dnpl",
        "dataset.folds=2",
        "trainer.max_epochs=1",
    )
    predictions = record.predictions()
    np.testing.assert_array_equal(predictions["label"], LABELS[predictions["row"]])


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("lost", (1122, 108, 16)),
        ("msrcv2", (1758, 48, 23)),
        ("birdsong", (4998, 38, 13)),
        ("italian", (21878, 519, 90)),
    ],
)
def test_real_benchmarks_have_their_published_sizes(data_dir, name, shape):
    data = BenchmarkDataModule(source=name, data_dir=data_dir).data
    assert (*data.rows.features.shape, len(data.classes)) == shape
    assert data.rows.candidates[np.arange(shape[0]), data.labels].all()


def test_a_truncated_file_is_named(tmp_path):
    io.savemat(path := tmp_path / "cut.mat", {"data": FEATURES, "partial_target": CANDIDATES})
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CandorError, match=r"Cannot read .*cut\.mat"):
        read_matrices(path)


def test_an_empty_set_is_refused_dropped_or_unlabelled():
    arrays = np.eye(2), [[1, 0, 1], [0, 0, 0]]
    with pytest.raises(CandorError, match=r"row 2\b.*empty_sets=drop"):
        checked_data(*arrays, source="x")
    assert checked_data(*arrays, source="x", empty_sets="drop").rows.candidates.tolist() == [[1, 0, 1]]
    assert checked_data(*arrays, source="x", empty_sets="unlabelled").rows.candidates.tolist() == [
        [1, 0, 1],
        [1, 1, 1],
    ]


def test_folds_partition_the_rows_and_follow_the_seed():
    module = GeneratedSetsDataModule(source="wine", seed=3, validation_share=0.1)
    folds = [module.split(index) for index in range(10)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(178))
    for fold in folds:
        assert sorted(np.concatenate(fold)) == list(range(178))
        assert len(fold.validation) in (16, 17)
    assert GeneratedSetsDataModule(source="wine", seed=3).split(0).test.tolist() == folds[0].test.tolist()
    assert GeneratedSetsDataModule(source="wine", seed=4).split(0).test.tolist() != folds[0].test.tolist()


@pytest.mark.parametrize(("rows", "training", "sizes"), [(129, True, [128]), (129, False, [128, 1]), (50, True, [50])])
def test_batch_sizes(rows, training, sizes):
    data = CandidateRows(np.arange(rows, dtype=np.float32)[:, None], np.ones((rows, 2), bool))
    batches = list(RowBatches(data, batch_size=128, training=training))
    assert [len(batch.features) for batch in batches] == sizes
    assert all((batch.features[:, 0] == batch.positions).all() for batch in batches)


def test_a_batch_has_no_place_for_true_labels():
    assert RowBatch._fields == ("features", "candidates", "positions")


def test_a_constant_column_gets_scale_one():
    scaling = Scaling.fit("zscore", np.array([[0.1, 1], [0.1, 3], [0.1, 2]]))
    np.testing.assert_allclose(scaling(np.array([[1.1, 3]])), [[1, 1.5**0.5]], rtol=1e-6)


def test_smaller_training_shares_are_nested():
    small, large = (GeneratedSetsDataModule(source="wine", train_share=share).split(0) for share in (0.25, 0.5))
    assert set(small.train) < set(large.train)
    assert small.test.tolist() == large.test.tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unit", [-4 / 97**0.5, 9 / 97**0.5]),
        ("zscore_unit", [-(0.5**0.5), 0.5**0.5]),
        ("global", [-4 / 16**0.5, 4 / 16**0.5]),
        ("sphere", [-1, 1]),
        ("root", [-2 / 2.5**0.5, 1 / 2.5**0.5]),
    ],
)
def test_scalings_on_a_worked_example(name, expected):
    features = np.array([[-4.0, 9], [4, 1]])
    np.testing.assert_allclose(Scaling.fit(name, features)(features)[0], expected, rtol=1e-6)


def test_quantile_scaling_makes_a_skewed_column_normal():
    normal = np.random.default_rng(0).normal(size=(4000, 1))
    scaled = Scaling.fit("quantile", np.exp(normal))(np.exp(normal))
    assert np.median(np.abs(scaled - normal)) < 0.05
