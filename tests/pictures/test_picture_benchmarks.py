"""The built-in picture data sets, on generated files in their real formats, and the generators of their sets."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from candor import storage
from candor.datamodules.partial_labels.pictures import PictureDataModule
from candor.errors import CandorError
from candor.readers.download import RemoteFile
from candor.readers.partial_labels.candidate_sets import Flip, Instance, generated_sets
from support import predict, run, settings, stripes


@pytest.mark.parametrize(
    ("source", "labels", "training"),
    [("cifar10", [1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 9, 0, 7], 10), ("cifar100", [40, 99, 0, 77], 3)],
)
def test_cifar_is_read_with_its_official_split(picture_data, source, labels, training):
    module = PictureDataModule(source=source, data_dir=picture_data, download=False)
    data, fold = module.data, module.split(0)
    assert data.labels.tolist() == labels
    assert data.classes == [f"class_{n}" for n in range(int(source[5:]))]
    assert (fold.train.tolist(), fold.test.tolist()) == (list(range(training)), list(range(training, len(labels))))
    picture = data.rows.features.image(1)
    assert (picture.getpixel((31, 0)), picture.getpixel((0, 31))) == ((labels[1], 0, 255), (labels[1], 0, 0))


def test_a_subset_of_the_training_rows_follows_the_seed_and_keeps_the_test_rows(picture_data):
    def read(**options):
        module = PictureDataModule(source="mnist", data_dir=picture_data, download=False, **options)
        fold, pictures = module.split(0), module.data.rows.features
        return [pictures.batch(part) for part in fold]

    (train, validation, test), (other, _, _) = (read(train_rows=50, validation_share=0.2, seed=n) for n in (0, 1))
    assert (len(train), len(validation)) == (40, 10)
    np.testing.assert_allclose(test[:, 0], stripes(30, seed=30)[0] / 255, atol=1e-6)
    assert {picture.tobytes() for picture in train} < {picture.tobytes() for picture in read()[0]}
    assert not np.array_equal(train, other)
    with pytest.raises(CandorError, match="only 120 training pictures"):
        read(train_rows=121)


@pytest.mark.parametrize(
    ("source", "file"), [("mnist", "mnist/t10k-images-idx3-ubyte.gz"), ("cifar10", "cifar/cifar-10-binary.tar.gz")]
)
def test_a_file_that_was_cut_short_is_named(picture_data, tmp_path, source, file):
    path = shutil.copytree(picture_data, tmp_path / "data") / file
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(CandorError, match=f"{path.name} is damaged"):
        PictureDataModule(source=source, data_dir=tmp_path / "data", download=False).load()


def test_a_checksum_may_be_an_md5():
    remote = RemoteFile(path="x", urls=(), checksum="md5:900150983cd24fb0d6963f7d28e17f72")  # RFC 1321
    assert remote.matches(b"abc")
    assert not remote.matches(b"abd")


@pytest.mark.parametrize("method", ["dnpl_cnn", "linear"])
def test_a_job_saves_the_model_that_it_measured(picture_data, tmp_path, blank_figures, method):
    job = "dataset=mnist", f"data_dir={picture_data}", f"method={method}", "trainer.max_epochs=3", "save_model=true"
    record, (pictures, _) = run(tmp_path / "run", *job), stripes(30, seed=30)
    tested = record.predictions()["probability"]
    assert (len(record.splits), len(tested)) == (1, 30)
    np.testing.assert_allclose(storage.load(tmp_path / "run/model").predict_proba(pictures), tested, atol=1e-5)
    np.savez(tmp_path / "new.npz", x=pictures[:1])
    Image.fromarray(pictures[0]).save(tmp_path / "0.png")
    (tmp_path / "new.csv").write_text("photo\n0.png\n")
    for file in ("new.npz", "new.csv"):
        [row] = predict(tmp_path / "run", tmp_path / file, tmp_path / f"{file}.out.csv")
        assert float(row["probability"]) == pytest.approx(tested[0].max(), abs=1e-3)


def test_only_data_whose_mirror_images_keep_their_class_is_mirrored():
    jobs = ["dataset=fashion_mnist"], ["dataset=cifar100"], ["dataset=mnist"], ["dataset=table", "dataset.path=x.csv"]
    mirrors = [settings(*job, "method=pico").method["augmentation"]["mirror"] for job in jobs]
    assert list(map(bool, mirrors)) == [True, True, False, False]


def test_a_generator_takes_its_options_at_either_place():
    short, long = (settings(f"{place}.q=0.7", f"{place}.miss_rate=0.1") for place in ("generator", "dataset.generator"))
    assert short.key("") == long.key("") != settings().key("")
    assert short.build("dataset").generator == Flip(q=0.7, miss_rate=0.1)


def test_a_share_of_sets_misses_the_truth_and_none_is_empty():
    labels = np.arange(4000) % 5
    whole, missing = (Flip(q=0.2, miss_rate=rate)(labels, classes=5, seed=0) for rate in (None, 0.25))
    holds = missing[np.arange(4000), labels]
    assert holds.mean() == pytest.approx(0.75, abs=0.02)
    assert missing.any(axis=1).all()
    np.testing.assert_array_equal(missing[holds], whole[holds])


def test_a_wrong_class_joins_in_proportion_to_its_resemblance():
    generator = Instance(q=0.2, resemblance=np.tile([0.6, 0.3, 0.1, 0.0], (20_000, 1)))
    shares = generator(np.zeros(20_000, dtype=int), classes=4, seed=0).mean(axis=0)
    np.testing.assert_allclose(shares, [1, 0.45, 0.15, 0], atol=0.01)  # 3 × 0.2 in all, split 3 to 1


def test_instance_sets_hold_the_neighbouring_class_and_ignore_the_test_labels():
    labels = np.arange(600) % 4
    features = np.array([0, 1, 20, 21])[labels, None] + np.random.default_rng(0).normal(size=(600, 2))
    sets = generated_sets(Instance(q=0.3), labels, features, seed=0, training_rows=400)
    assert sets[np.arange(600), labels ^ 1].mean() > 0.8 > 0.1 > sets[np.arange(600), labels ^ 2].mean()
    changed = np.concatenate([labels[:400], labels[400:][::-1]])
    again = generated_sets(replace(Instance(), q=0.3), changed, features, seed=0, training_rows=400)
    np.testing.assert_array_equal(again[:400], sets[:400])
