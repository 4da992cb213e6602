"""A user's pictures: as files with a table, as arrays, and as a Dataset."""

import gc
import pickle

import numpy as np
import pandas
import pytest
import torch
from PIL import Image
from torch.utils.data import Dataset, TensorDataset

from candor import PartialLabelClassifier, storage
from candor.errors import CandorError
from candor.lightning_modules.partial_labels.pictures import DeepPictures
from candor.readers.partial_labels.rows import checked_data
from candor.runner.task import task_of
from candor.tabular.pixels.pictures import Pictures, format_of_files
from support import advice, predict, rows_of, run, settings, stripes

PICTURES, LABELS = stripes(60)
NAMES = np.array(["lying", "standing", "chessboard"])
SETS = [{NAMES[label], NAMES[(label + 1) % 3]} if n % 4 == 0 else {NAMES[label]} for n, label in enumerate(LABELS)]
COLOURED = np.stack([PICTURES, PICTURES // 2, 255 - PICTURES], axis=1)[:, :, :10]


class Photos(Dataset):
    def __init__(self, pictures, transform=lambda picture: picture):
        self.pictures, self.transform = pictures, transform

    def __len__(self):
        return len(self.pictures)

    def __getitem__(self, number):
        return self.transform(Image.fromarray(self.pictures[number])), "a label that is never read"


@pytest.fixture
def table(tmp_path):
    lines = ["file,candidates,width"]
    for number, (picture, names) in enumerate(zip(PICTURES, SETS, strict=True)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
        lines.append(f"{number}.png,{'|'.join(sorted(names))},{number % 7}")
    (tmp_path / "pictures.csv").write_text("\n".join(lines))
    return tmp_path / "pictures.csv"


def job(table, *more):
    return "dataset=table", f"dataset.path={table}", "method=dnpl_cnn", "dataset.folds=2", *more


def read(table, *more):
    return task_of(settings(*job(table, *more))).datamodule.data


@pytest.mark.parametrize(
    "given",
    [
        COLOURED,
        COLOURED.transpose(0, 2, 3, 1),
        COLOURED.astype(np.float64),
        torch.tensor(COLOURED / 255),
        TensorDataset(torch.tensor(COLOURED / 255), torch.tensor(LABELS)),
        Photos(COLOURED.transpose(0, 2, 3, 1)),
        [Image.fromarray(picture.transpose(1, 2, 0)) for picture in COLOURED],
        [(torch.tensor(picture), 0) for picture in COLOURED],  # as scikit-learn's splits make of a Dataset
        [{"label": 0, "photo": picture} for picture in COLOURED],
        pandas.Series(list(COLOURED), index=np.arange(60)[::-1]),
    ],
    ids=[
        "bytes",
        "channels last",
        "floats to 255",
        "tensor",
        "tensor dataset",
        "own dataset",
        "images",
        "pairs",
        "dicts",
        "column",
    ],
)
def test_every_form_gives_the_same_batches(given):
    pictures = checked_data(given, np.ones((60, 3)), source="mine").rows.features
    np.testing.assert_allclose(pictures[10:].batch(np.array([3, 0])), COLOURED[[13, 10]] / 255, atol=1e-6)


def test_a_table_runs_through_the_whole_pipeline(table, tmp_path, blank_figures):
    run(folder := tmp_path / "run", *job(table, "trainer.max_epochs=25", "workers=2"))
    assert np.mean([row["label"] for row in rows_of(folder / "resolved.csv")] == NAMES[LABELS]) > 0.95
    assert "data:image/jpeg" in (folder / "review.html").read_text()
    new, labels = stripes(6, seed=1)
    for number, picture in enumerate(new):  # in colour, and twice as large
        Image.fromarray(picture).convert("RGB").resize((24, 24), Image.NEAREST).save(tmp_path / f"new{number}.jpg")
    (tmp_path / "new.csv").write_text("file\n" + "\n".join(f"new{number}.jpg" for number in range(6)))
    rows = predict(folder, tmp_path / "new.csv", tmp_path / "out.csv")
    assert [row["label"] for row in rows] == NAMES[labels].tolist()
    model = storage.load(folder / "model")
    assert np.array(model.classes)[model.predict_proba(new).argmax(axis=1)].tolist() == NAMES[labels].tolist()


def test_the_review_page_shows_pictures_from_an_array(tmp_path, blank_figures):
    np.savez(tmp_path / "pictures.npz", x=PICTURES, candidates=np.array([[n in s for n in NAMES] for s in SETS]))
    run(tmp_path / "run", *job(tmp_path / "pictures.npz", "trainer.max_epochs=1", "save_model=false"))
    assert "data:image/jpeg" in (tmp_path / "run/review.html").read_text()


def test_votes_on_pictures_train_through_their_likelihood():
    rng = np.random.default_rng(0)
    votes = np.where(rng.random((60, 3)) < 0.8, LABELS[:, None], rng.integers(3, size=(60, 3)))
    model = PartialLabelClassifier(calibrate=False, layout="votes").fit(PICTURES, votes)
    new, labels = stripes(30, seed=1)
    assert (model.predict(new) == labels).mean() > 0.9


def test_a_dataset_transforms_each_batch_anew_and_keeps_its_digests():
    def noisy(picture):
        return torch.tensor(np.asarray(picture) / 100 - 1).float() + torch.randn(12, 12) / 10

    first, second = (Pictures.of(Photos(PICTURES, noisy)) for _ in range(2))
    np.testing.assert_array_equal(first.identities(), second.identities())
    assert not np.array_equal(first.batch(np.arange(2)), first.batch(np.arange(2)))
    method = DeepPictures(trainer={"max_epochs": 10})
    model = PartialLabelClassifier(method, calibrate=False).fit(Photos(PICTURES, noisy), SETS)
    assert (model.predict(Photos(PICTURES, noisy)) == NAMES[LABELS]).mean() > 0.9
    for plain in (PICTURES, Photos(PICTURES)):
        with pytest.raises(CandorError, match=r"as they were given to the fit|no ordinary pictures"):
            model.predict(plain)


def test_a_model_refuses_pictures_unlike_those_of_its_fit():
    model = PartialLabelClassifier(DeepPictures(trainer={"max_epochs": 1}), calibrate=False).fit(PICTURES, SETS)
    np.testing.assert_allclose(model.predict_proba(PICTURES / 255), model.predict_proba(PICTURES), atol=1e-5)
    with pytest.raises(CandorError, match="takes pictures of 12 × 12 pixels in grey, and these have 12 × 10"):
        model.predict(COLOURED)
    with pytest.raises(CandorError, match="as they were given to the fit"):
        model.predict(PICTURES / 100 - 1)
    with pytest.raises(CandorError, match="takes several pictures"):
        model.predict(PICTURES[0])


def with_a_broken_chunk(path):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)).save(path)
    path.write_bytes(bytes(4).join(path.read_bytes().rsplit(b"IDAT", 1)))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.unlink(), r"17\.png cannot be read \(No such file"),
        (lambda path: path.write_bytes(path.read_bytes()[:80]), r"17\.png cannot be read"),
        (lambda path: path.write_text("<html>"), r"17\.png cannot be read"),
        (with_a_broken_chunk, r"17\.png cannot be read \(broken PNG"),
    ],
    ids=["missing", "cut short", "no picture", "broken within"],
)
def test_a_bad_picture_is_named_as_the_data_is_read(table, harm, message):
    harm(table.with_name("17.png"))
    with pytest.raises(CandorError, match=message):
        read(table)


def test_a_row_without_a_picture_and_a_bad_array_are_named(table):
    table.write_text(table.read_text().replace("\n17.png", "\n"))
    with pytest.raises(CandorError, match="names no picture in line 19"):
        read(table)
    with pytest.raises(CandorError, match="Picture 8 has a missing"):
        Pictures.of(np.where(np.arange(60)[:, None, None] == 7, np.nan, PICTURES))
    with pytest.raises(CandorError, match=r"Item 1 has the shape \(1, 5, 12\)"):
        Pictures.of([PICTURES[0], PICTURES[1, :5]])


def test_the_schema_says_what_is_left_out_and_two_picture_columns_are_a_question(table):
    assert "pictures alone" in str(read(table).schema)
    lines = table.read_text().splitlines()
    table.write_text("\n".join([lines[0] + ",other", *(f"{line},0.png" for line in lines[1:])]))
    with pytest.raises(CandorError, match=r"has them in file(,| and) other") as refused:
        read(table)
    pictures = read(table, *advice(refused.value)[0]).rows.features
    np.testing.assert_allclose(pictures.batch(np.arange(60))[:, 0], PICTURES / 255, atol=1e-6)


def test_a_picture_method_refuses_what_it_cannot_use(table):
    with pytest.raises(CandorError, match="pixels of pictures alone"):
        read(table, "dataset.encoder=facebook/dinov2-small")
    with pytest.raises(CandorError, match="these rows are vectors"):
        PartialLabelClassifier(DeepPictures()).fit(PICTURES.reshape(60, -1), SETS)


def test_files_come_to_their_typical_shape_and_leave_no_temporary_file(tmp_path):
    sizes = [(400, 200), (400, 200), (100, 300)]
    for number, size in enumerate(sizes):
        Image.new("RGB" if number else "L", size, "white").save(tmp_path / f"{number}.jpg")
    paths = sorted(tmp_path.glob("*.jpg"))
    assert [format_of_files(paths, side).shape for side in (None, 100)] == [(3, 32, 64), (3, 50, 100)]
    pictures = Pictures.of_files(paths, format_of_files(paths, None))
    assert (pickle.loads(pickle.dumps(pictures)).batch(np.arange(3)) == 1).all()
    assert (spool := pictures.store.path).stat().st_size == 3 * 3 * 32 * 64
    del pictures
    gc.collect()
    assert not spool.exists()


def test_copies_of_a_picture_stay_in_one_fold(table):
    for number in range(50, 60):
        Image.fromarray(PICTURES[number - 30]).save(table.with_name(f"{number}.png"))
    groups = read(table).groups
    assert (groups[50:] == groups[20:30]).all()
    assert len(set(groups)) == 50


def turned(picture):
    """As a camera stores a portrait."""
    (exif := Image.Exif())[0x0112] = 6
    (image := Image.fromarray(np.rot90(picture))).info["exif"] = exif.tobytes()
    return image


@pytest.mark.parametrize(
    "stored",
    [
        turned,
        lambda picture: Image.fromarray(np.dstack([0 * picture, 255 - picture])),
        lambda picture: Image.fromarray(16 * picture.astype(np.uint16)),
    ],
    ids=["turned", "ink on transparency", "16 bits"],
)
def test_pillow_images_and_their_files_are_read_as_a_viewer_shows_them(stored, tmp_path):
    upright, paths = PICTURES[:4, :, :8], [tmp_path / f"{number}.png" for number in range(4)]
    for image, path in zip(images := list(map(stored, upright)), paths, strict=True):
        image.save(path, exif=image.info.get("exif"))
    for pictures in (Pictures.of(images), Pictures.of_files(paths, format_of_files(paths, None))):
        np.testing.assert_allclose(pictures.batch(np.arange(4))[:, 0], upright / 255, atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [lambda pictures: pictures // 16 + 200, lambda pictures: (pictures > 128).astype(np.uint8)],
    ids=["faint", "masks"],
)
def test_a_few_pictures_with_little_contrast_are_learned(change):
    model = PartialLabelClassifier(DeepPictures(), calibrate=False).fit(change(PICTURES[:30]), SETS[:30])
    assert (model.predict(change(PICTURES[30:])) == NAMES[LABELS[30:]]).mean() > 0.9


def test_small_numbers_keep_their_scale_in_any_company_and_type():
    counts = np.concatenate([PICTURES[:1] // 200, PICTURES[1:] // 50]).astype(np.int64)
    fitted = Pictures.of(counts)
    np.testing.assert_array_equal(next(Pictures.of(counts[:1], fitted.format).batches()), fitted.batch(np.arange(1)))
    masks = Pictures.of((PICTURES > 128).astype(np.uint8))
    for given in (PICTURES > 128, (PICTURES > 128).astype(np.uint8), torch.tensor(PICTURES > 128).bfloat16()):
        np.testing.assert_array_equal(next(Pictures.of(given, masks.format).batches()), next(masks.batches()))
    assert masks.image(0).getextrema() == (0, 255)


def test_picture_size_resizes_pillow_images_and_is_refused_for_arrays():
    model = PartialLabelClassifier(DeepPictures(trainer={"max_epochs": 1}), calibrate=False, picture_size=6)
    assert model.fit(Photos(PICTURES), SETS).model_.encoding.format.shape == (1, 6, 6)
    with pytest.raises(CandorError, match="must have a length above 0"):
        model.predict(PICTURES[:0])
    with pytest.raises(CandorError, match="resizes only picture files and Pillow images"):
        model.fit(PICTURES, SETS)


def test_paths_and_a_column_of_images_give_the_same_model(table):
    paths, answers = [table.with_name(f"{number}.png") for number in range(60)], pandas.Series(SETS)
    images = pandas.Series([Image.fromarray(picture) for picture in PICTURES], index=answers.index + 100)
    model = PartialLabelClassifier(DeepPictures(trainer={"max_epochs": 1}), calibrate=False)
    from_paths = model.fit(paths, answers).predict_proba(paths[:5])
    reversed_answers = answers.set_axis(images.index)[::-1]
    np.testing.assert_allclose(model.fit(images, reversed_answers).predict_proba(images[:5]), from_paths, atol=1e-6)
