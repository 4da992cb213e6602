import base64
import io
import shutil
import sys

import numpy as np
import pandas
import pytest
import torch
from PIL import Image

from candor import storage
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError, CandorWarning, is_warning
from candor.tabular.encoders import pretrained
from candor.tabular.encoders.pictures import open_picture, thumbnail
from candor.tabular.encoders.pretrained import Pretrained
from candor.tabular.encoders.tfidf import Tfidf
from support import ROOT

TEXTS = pandas.read_csv(ROOT / "docs/examples/tickets.csv")["message"][:24].tolist()


def read(folder, columns, **options):
    pandas.DataFrame(columns).assign(candidates=["a", "a|b", "b|c"] * 8).to_csv(folder / "t.csv", index=False)
    return TableDataModule(path=folder / "t.csv", **options).data


def pictures(folder):
    (folder / "p").mkdir()
    for number in range(24):
        Image.new("RGB", (20, 30), (10 * number, 0, 0)).save(folder / f"p/{number}.png")
    return [f"p/{number}.png" for number in range(24)]


def test_a_text_is_the_mean_of_its_own_tokens_and_is_encoded_once(encoders, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    encoder, texts = Pretrained.named(str(encoders["text"]), "text"), ["my parcel " * 400, "the screen", "my invoice"]
    vectors = encoder(texts)
    alone = AutoTokenizer.from_pretrained(encoders["text"])(texts[1], return_tensors="pt")
    tokens = AutoModel.from_pretrained(encoders["text"])(**alone).last_hidden_state.detach()
    np.testing.assert_allclose(vectors[1], torch.nn.functional.normalize(tokens.mean(dim=1))[0], atol=1e-5)
    monkeypatch.setattr(pretrained, "_embed", None)
    np.testing.assert_array_equal(Pretrained.named(str(encoders["text"]), "text")(texts[::-1]), vectors[::-1])


def test_a_saved_encoder_refuses_a_folder_that_has_changed(encoders, tmp_path):
    folder = shutil.copytree(encoders["text"], tmp_path / "encoder")
    storage.save(Pretrained.named(str(folder), "text"), tmp_path / "model")
    pretrained._load.cache_clear()
    (folder / "config.json").write_text((folder / "config.json").read_text().replace("gelu", "relu"))
    with pytest.raises(CandorError, match="not the one that the model was fitted with"):
        storage.load(tmp_path / "model")(["a text that is new"])


def test_a_hub_model_is_held_to_its_revision(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for revision in ("a" * 40, "b" * 40):
        shutil.copytree(encoders["text"], tmp_path / f"models--some--encoder/snapshots/{revision}")
    (main := tmp_path / "models--some--encoder/refs/main").parent.mkdir()
    main.write_text("a" * 40)
    with pytest.warns(CandorWarning, match="count as the whole model"):
        encoder = Pretrained.named("some/encoder", "text")
    main.write_text("b" * 40)
    (tmp_path / f"models--some--encoder/snapshots/{'b' * 40}/model.safetensors").unlink()
    pretrained._load.cache_clear()
    assert encoder.revision == "a" * 40
    np.testing.assert_allclose(encoder(TEXTS), Pretrained.named(str(encoders["text"]), "text")(TEXTS), atol=1e-6)


@pytest.mark.parametrize("lacking", ["the network", "the extra"])
def test_the_default_for_text_falls_back_but_no_other(tmp_path, monkeypatch, lacking):
    if lacking == "the extra":
        monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    data = read(tmp_path, {"body": TEXTS})
    assert isinstance(data.encoding.columns[0].encoder, Tfidf)
    assert [is_warning(line) for line in data.notices if line.startswith("TF-IDF encodes body")] == [True]
    for columns, options in [({"body": TEXTS}, {"encoder": "some/other"}), ({"file": pictures(tmp_path)}, {})]:
        with pytest.raises(CandorError, match=r"\[encoders\]" if lacking == "the extra" else "cannot be loaded"):
            read(tmp_path, columns, **options)


def test_tfidf_survives_saving_and_puts_alike_texts_together(tmp_path):
    storage.save(fitted := Tfidf.fit(TEXTS), tmp_path / "model")
    texts = ["tracking number", "the tracking numbers", "monthly fee", "雨"]
    np.testing.assert_array_equal(vectors := storage.load(tmp_path / "model")(texts), fitted(texts))
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_text_pictures_and_numbers_side_by_side(encoders, tmp_path):
    columns = {"body": ["", *TEXTS[1:]], "file": pictures(tmp_path), "size": np.arange(24) / 7}
    data = read(tmp_path, columns, text="body", image="file", encoder={k: str(v) for k, v in encoders.items()})
    assert data.rows.features.shape == (24, 1 + 32 + 32)
    assert not data.rows.features[0, 1:33].any()
    assert data.ids == columns["file"]
    plain = read(tmp_path, columns | {"file": ["a.png", "b.png"] * 12})
    assert plain.rows.features.shape == (24, 1)
    assert "dataset.image uses" in " ".join(plain.notices)
    assert "name it in dataset.text" in " ".join(plain.notices)


def test_only_a_pictures_content_counts_and_a_bad_one_is_named(encoders, tmp_path):
    files, encoder = pictures(tmp_path), str(encoders["image"])
    before = read(tmp_path, {"file": files}, encoder=encoder).rows.features
    shutil.copy(tmp_path / files[0], tmp_path / files[1])
    after = read(tmp_path, {"file": [name.replace("/", "\\") for name in files]}, encoder=encoder).rows.features
    assert (after[1] == after[0]).all()
    assert (after[1] != before[1]).any()
    (tmp_path / files[5]).write_bytes(b"not a picture")
    (tmp_path / files[7]).unlink()
    for number in (7, 5):
        with pytest.raises(CandorError, match=rf"{number}\.png cannot be read"):
            read(tmp_path, {"file": files}, encoder=encoder)
        files[number] = ""
    with pytest.raises(CandorError, match=r"Give it as dataset\.image"):
        read(tmp_path, {"file": files}, text="file")
    with pytest.raises(CandorError, match="does not take texts"):
        read(tmp_path, {"body": TEXTS}, encoder=encoder)


def test_a_picture_is_read_as_a_viewer_shows_it(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (4, 2)).save(tmp_path / "turned.jpg", exif=turned)
    Image.new("RGBA", (1, 1), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.array([[0, 100 * 257, 200 * 257]], dtype=np.uint16)).save(tmp_path / "deep.png")
    Image.fromarray(np.array([[0.25, np.nan, 1]], dtype=np.float32)).save(tmp_path / "gap.tif")
    assert open_picture(tmp_path / "turned.jpg").size == (2, 4)
    assert open_picture(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)
    assert np.asarray(open_picture(tmp_path / "deep.png"))[0, :, 0].tolist() == [0, 100, 200]
    assert np.asarray(open_picture(tmp_path / "gap.tif"))[0, :, 0].tolist() == [64, 0, 255]


def test_a_thumbnail_survives_a_nan(tmp_path):
    values = np.repeat([[np.nan, 300, 700]], 16, axis=1).repeat(16, axis=0)
    Image.fromarray(values.astype(np.float32)).save(tmp_path / "gap.tif")
    shown = Image.open(io.BytesIO(base64.b64decode(thumbnail(tmp_path / "gap.tif").partition(",")[2])))
    np.testing.assert_allclose(np.asarray(shown)[8, 8::16, 0], [0, 0, 255], atol=2)


@pytest.mark.parametrize(("step", "black"), [(256, 0), (16, 0), (4, 30_720)], ids=["16 bits", "12 bits", "narrow"])
def test_deep_pictures_share_one_scale_which_the_model_keeps(encoders, tmp_path, step, black):
    levels = np.random.default_rng(0).integers(0, 26, (24, 16, 16)) + 10 * np.arange(24)[:, None, None]
    for number, level in enumerate(levels):
        Image.fromarray(level.astype(np.uint8)).save(tmp_path / f"8_{number}.png")
        Image.fromarray((black + step * level).astype(np.uint16)).save(tmp_path / f"16_{number}.png")
    shallow, deep = (
        read(tmp_path, {"file": [f"{bits}_{n}.png" for n in range(24)]}, encoder=str(encoders["image"]))
        for bits in (8, 16)
    )
    np.testing.assert_allclose(deep.rows.features, shallow.rows.features, atol=1e-6)
    storage.save(deep.encoding.columns[0].encoder, tmp_path / "model")
    Image.fromarray((black + step * levels[3]).astype(np.uint16)).save(tmp_path / "new.tif")
    Image.fromarray(np.full((16, 16), 70_000, dtype=np.float32)).save(tmp_path / "beyond.tif")
    saved = storage.load(tmp_path / "model")
    np.testing.assert_allclose(saved([tmp_path / "new.tif"])[0], shallow.rows.features[3] / 32**0.5, atol=1e-6)
    with pytest.raises(CandorError, match=rf"around 70000, .* from {black} to {black + 256 * step}\)"):
        saved([tmp_path / "beyond.tif"])


def test_a_model_from_before_recipes_still_stretches_each_picture(encoders, tmp_path):
    Image.fromarray(np.array([[100, 151, 355]], dtype=np.uint16)).save(tmp_path / "deep.png")
    Image.fromarray(np.array([[0, 51, 255]], dtype=np.uint8)).save(tmp_path / "stretched.png")
    new, paths = Pretrained.named(str(encoders["image"]), "image"), [tmp_path / "deep.png", tmp_path / "stretched.png"]
    old = Pretrained(kind="image", name=new.name, revision=new.revision, width=new.width)
    np.testing.assert_allclose(*old(paths), atol=1e-6)
    assert not np.allclose(*new(paths), atol=1e-3)  # not from the old one's cache


@pytest.mark.parametrize(
    ("others", "default"),
    [
        (["Café naïve: β-blockers cost 5 €"] * 24, "all-MiniLM-L6-v2"),
        (["พัสดุของฉันมาช้า", "หน้าจอแตก"] * 12, "paraphrase-multilingual-MiniLM-L12-v2"),
        (["iPhone 屏幕坏了", "моя посылка опаздывает"] * 2, "paraphrase-multilingual-MiniLM-L12-v2"),
    ],
)
def test_the_default_for_text_knows_the_script(encoders, tmp_path, monkeypatch, others, default):
    encoder, asked = Pretrained.named(str(encoders["text"]), "text"), []
    monkeypatch.setattr(Pretrained, "named", lambda name, *_, **__: asked.append(name) or encoder)
    read(tmp_path, {"body": [f"{text} {n}" for n, text in enumerate([*others, *TEXTS][:24])]}, text="body")
    assert asked == [f"sentence-transformers/{default}"]
