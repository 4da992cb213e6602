import numpy as np
import pandas
import pytest
import torch
from PIL import Image
from pytorch_lightning.callbacks import LambdaCallback
from test_devices import NEEDS_A_GPU

from candor import PartialLabelClassifier, storage
from candor.baselines.partial_labels.logistic import Linear
from candor.contracts import FitContext
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError
from candor.networks.tuned import TunedNetwork
from candor.pipelines.partial_labels.pipeline import PartialLabelPipeline
from candor.reporting.learners import tuning_statement
from candor.runner.task import task_of
from candor.tabular.encoders import cache, top_layers
from candor.tabular.encoders.pretrained import Pretrained
from candor.tabular.encoders.top_layers import TopLayers
from support import predict, settings

WORDS = ["parcel", "invoice", "screen", "my"]
UNSCALED = Linear(scalings=["none"])  # and so blind to the slight differences that `muted` leaves
QUICKLY = {"layers": 1, "epochs": 3, "lr": 0.02}


def messages(rows=96, seed=0):
    rng = np.random.default_rng(seed)
    has = rng.integers(2, size=(rows, 2))  # the first word gives the class
    texts = [" ".join(rng.permutation([WORDS[a], WORDS[2 + b], *["the"] * rng.integers(3)])) for a, b in has]
    return pandas.DataFrame({"text": texts, "candidates": np.where(has[:, 0], "bill", "post")})


def table(folder, frame, **options):
    frame.to_csv(folder / "t.csv", index=False)
    return TableDataModule(path=folder / "t.csv", folds=4, **options)


def saved_encoder(folder, encoders, architecture):
    """With several layers, so that some stay below the trained one."""
    import transformers

    text = {"vocab_size": transformers.AutoConfig.from_pretrained(encoders["text"]).vocab_size}
    small = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    kind, sizes = {
        "bert": ("text", text | small),
        "t5": ("text", text | {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_heads": 2, "num_layers": 3}),
        "dinov2": ("image", small | {"image_size": 16, "patch_size": 4}),
        "resnet": ("image", {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}),
    }[architecture]
    torch.manual_seed(0)
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(architecture, **sizes)).save_pretrained(folder)
    for file in encoders[kind].iterdir():
        if not (folder / file.name).exists():
            (folder / file.name).write_bytes(file.read_bytes())
    return Pretrained.named(str(folder), kind)


@pytest.fixture(scope="module")
def muted(encoders, tmp_path_factory):
    """An encoder that gives all texts nearly the same vector, until its last layer is trained."""
    from transformers import AutoModel

    folder = saved_encoder(tmp_path_factory.mktemp("muted"), encoders, "bert").name
    network = AutoModel.from_pretrained(folder)
    torch.nn.init.constant_((last := network.encoder.layer[-1].output.LayerNorm).weight, 1e-4)
    torch.nn.init.ones_(last.bias)
    network.save_pretrained(folder)
    return folder


def pictures(folder, count):
    rng = np.random.default_rng(0)
    for number in range(count):
        Image.fromarray(rng.integers(256, size=(20, 20, 3), dtype=np.uint8)).save(folder / f"{number}.png")
    return [folder / f"{number}.png" for number in range(count)]


@pytest.mark.parametrize("architecture", ["bert", "t5", "dinov2", "resnet"])
def test_the_top_layers_start_as_the_frozen_encoder_and_leave_it_alone(encoders, tmp_path, architecture):
    encoder = saved_encoder(tmp_path / "encoder", encoders, architecture)
    items = pictures(tmp_path, 10) if encoder.kind == "image" else [*messages(9)["text"], "my parcel " * 200]
    before = {name: weight.clone() for name, weight in encoder.loaded().network.state_dict().items()}
    top = TopLayers(encoder, 1).train()
    vectors = top([*items, None])
    np.testing.assert_allclose(vectors[:-1].detach(), encoder(items), atol=0.01)  # the cache rounds to bfloat16
    assert not vectors[-1].any()
    assert top_layers._can_skip_lower_layers(encoder, 1) == (architecture != "t5")

    vectors[:, 0].sum().backward()
    assert all(weight.grad is not None for weight in top.parameters())
    torch.optim.SGD(top.parameters(), lr=1).step()
    assert (top(items) - vectors[:-1]).abs().max() > 0.01
    assert len(top.state_dict()) < len(before)
    torch.testing.assert_close(encoder.loaded().network.state_dict(), before, rtol=0, atol=0)


def test_the_oldest_hidden_states_make_room(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 100_000)
    computed = []

    def states(*numbers):
        keys = [bytes([number]) for number in numbers]
        return cache.cached_states(
            "limited", keys, lambda place: computed.append(numbers[place]) or keys[place] * 30_000
        )

    states(1, 2)
    states(3, 4)
    assert states(4, 1) == [b"\4" * 30_000, b"\1" * 30_000]
    assert computed == [1, 2, 3, 4, 1]


@pytest.mark.parametrize(
    "options",
    [
        "method=dnpl dataset.scaling=none trainer.max_epochs=1 trainer.precision=bf16-mixed",
        "method=majority trainer.devices=2",  # which has no Trainer of its own
        pytest.param("method=majority trainer.accelerator=gpu trainer.precision=16-mixed", marks=NEEDS_A_GPU),
    ],
)
def test_a_job_learns_what_the_frozen_encoder_hides(muted, tmp_path, options):
    messages().assign(truth=lambda frame: frame["candidates"]).to_csv(tmp_path / "t.csv", index=False)
    job = ["dataset=table", f"dataset.path={tmp_path / 't.csv'}", "dataset.text=text", "dataset.label=truth"]
    job += [f"dataset.encoder={muted}", "dataset.folds=4", "dataset.finetune={layers:1,epochs:8,lr:0.02}"]
    chosen, trainers = settings(*job, *options.split()), []
    watcher = LambdaCallback(on_train_end=lambda trainer, module: trainers.append(trainer))
    result = task_of(chosen).fit(0, FitContext(callbacks=[lambda: watcher]))
    assert result.metrics["test/accuracy"] > 0.9, result.notes
    assert result.notes["finetune"]["weight"] > 0.9
    assert trainers[-1].world_size == chosen.trainer["devices"]
    assert trainers[-1].strategy.root_device.type == ("cuda" if "gpu" in options else "cpu")
    assert chosen.key("data") != settings(*job, *options.split(), "+trainer.max_steps=1").key("data")


def test_a_saved_model_holds_its_tuned_layers_beside_other_columns(encoders, muted, tmp_path):
    frame = messages().assign(size=[np.nan, *np.random.default_rng(0).normal(size=95)])
    frame = frame.assign(photo=[None, *map(str, pictures(tmp_path, 5) * 19)])
    X, encoder = frame.drop(columns="candidates"), {"text": muted, "image": str(encoders["image"])}
    options = {"text": "text", "image": "photo", "encoder": encoder, "calibrate": False}
    fitted = PartialLabelClassifier(UNSCALED, finetune=QUICKLY, **options).fit(X, frame["candidates"])
    frozen = PartialLabelClassifier(UNSCALED, **options).fit(X, frame["candidates"])
    new = X.assign(text=(other := messages(seed=1))["text"])
    assert frozen.score(new, other["candidates"]) < 0.7 < 0.9 < fitted.score(new, other["candidates"])

    fitted.save(tmp_path / "model")
    np.testing.assert_array_equal(storage.load(tmp_path / "model").predict_proba(new), fitted.predict_proba(new))
    new.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    answers = predict(tmp_path / "model", tmp_path / "new.csv", tmp_path / "out.csv")
    assert [row["label"] for row in answers] == fitted.predict(new).tolist()
    with pytest.raises(CandorError, match="takes the texts or pictures themselves"):
        fitted.model_.predict_proba(np.zeros((2, fitted.model_.features)))


def test_a_ruined_encoder_leaves_the_frozen_result_and_has_not_seen_the_test_rows(encoders, tmp_path, monkeypatch):
    frame = messages(200)
    frame["number"], seen, forward = np.random.default_rng(0).permutation(200) + 0.5, set(), TunedNetwork.forward

    def watched(network, batch):
        seen.update(batch.features[:, 0].tolist() if network.training else [])
        return forward(network, batch)

    def first_fold(finetune):
        data = table(tmp_path, frame, text="text", encoder=str(encoders["text"]), finetune=finetune)
        return PartialLabelPipeline(method=Linear(), datamodule=data).fit(0, FitContext())

    monkeypatch.setattr(TunedNetwork, "forward", watched)
    frozen, tuned = first_fold(None), first_fold({"lr": 100, "epochs": 1})
    assert "a weight of 0%, and the frozen one 100%" in tuning_statement([tuned.notes])[0]
    assert tuning_statement([frozen.notes]) == []
    np.testing.assert_array_equal(tuned.predictions["probability"], frozen.predictions["probability"])
    assert len(seen) > 100
    assert not seen & set(frame["number"][tuned.predictions["row"]])


@pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")
def test_votes_are_tuned_on_and_resolved(muted):
    frame, rng = messages(), np.random.default_rng(0)
    truth = frame["candidates"].to_numpy()
    wrong = np.where(truth == "bill", "post", "bill")
    votes = pandas.DataFrame({name: np.where(rng.random(96) < 0.2, wrong, truth) for name in ("ann", "bob", "cy")})
    model = PartialLabelClassifier(UNSCALED, encoder=muted, finetune=QUICKLY, folds=2, layout="votes")
    model.fit(frame["text"].tolist(), votes)
    assert (model.predict(frame["text"].tolist()) == truth).mean() > 0.9
    assert (model.resolved_["label"] == truth).mean() >= (votes.mode(axis=1)[0] == truth).mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "text", "encoder": "tfidf"}, "TF-IDF cannot be fine-tuned"),
        ({"text": "text"}, "cannot be loaded"),  # without fine-tuning, TF-IDF would stand in for the default
        ({"ignore": "text"}, "no encoder to train"),
        ({"pixels": True}, "no pretrained encoder to fine-tune"),
        ({"text": "text", "finetune": {"layer": 1}}, r"no option .*finetune\.layer\b"),
        ({"text": "text", "finetune": {"epochs": 0}}, "finetune.epochs is 0"),
    ],
)
def test_what_cannot_be_tuned_is_refused_while_reading(tmp_path, options, message):
    frame = messages().assign(size=np.random.default_rng(0).normal(size=96))
    with pytest.raises(CandorError, match=message):
        table(tmp_path, frame, **{"finetune": True} | options).load()
