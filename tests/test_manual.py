"""The manual is short, its commands and programs work, and its site builds."""

import json
import sys
from dataclasses import replace
from functools import partial

import pandas
import pytest

from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.partial_labels.blend import Blend
from candor.reporting.records import Record
from manual import PAGES, Reader, blocks
from support import ROOT, rows_of, shell

pytestmark = pytest.mark.filterwarnings(
    "ignore::candor.errors.CandorWarning", "ignore::pytorch_lightning.utilities.warnings.PossibleUserWarning"
)


def test_the_manual_has_at_most_15000_words():
    pages = [path for name, path in PAGES.items() if name not in ("results", "performance")]
    assert sum(len(path.read_text(encoding="utf-8").split()) for path in pages) <= 15_000


def labels_in(path):
    return [row["label"] for row in rows_of(path)]


def ambiguous_labels(reader):
    assert reader.records[-1].findings["resolved_accuracy"] > 0.8
    assert len(labels_in(reader.folder / "new_labels.csv")) == len(rows_of(reader.folder / "new_birds.csv"))


def votes_on_texts(reader):
    findings = reader.records[-1].findings
    assert rows_of(reader.folder / "run/annotators.csv")[0]["annotator"] == "agent 5"
    assert findings["resolved_accuracy"] > 0.9
    assert findings["accept"]["accepted"] > 100
    assert labels_in(reader.folder / "new_labels.csv") == ["product", "delivery", "account", "delivery", "billing"]


def models_answers(reader):
    shares = pandas.read_csv(reader.folder / "run/shares.csv").query("`class` == 'positive'").set_index("group")
    for shop, share in (("online", 0.3), ("high street", 0.55)):  # as generate.py draws them
        assert shares.loc[shop, "low"] < share < shares.loc[shop, "high"]
    assert rows_of(reader.folder / "run/annotators.csv")[0]["annotator"] == "model_c"


def pictures(reader):
    assert labels_in(reader.folder / "new_labels.csv") == ["circle", "hexagon", "hexagon", "circle", "hexagon"]
    assert (reader.folder / "run/review.html").read_text(encoding="utf-8").count("data:image/jpeg") == 100


def missing_links(reader):
    assert len(rows_of(reader.folder / "run/links.csv")) == 200
    assert len(rows_of(reader.folder / "scored.csv")) == len(rows_of(reader.folder / "pairs.csv"))
    assert len(rows_of(reader.folder / "best.csv")) == 10


def forecast(reader):
    assert [row["source"] for row in rows_of(reader.folder / "next.csv")] == ["U003"] * 5 + ["U042"] * 5
    backtests = reader.records[0].notes[0]["forecast"]["new"]["backtests"]
    found_blindly = sum(row["came"] for row in backtests) * 200 / 150**2
    assert sum(row["method_found"] for row in backtests) > 4 * found_blindly


def networks_learn(reader):
    for record in (record for record in reader.records if record.config["method"]["name"] != "linear"):
        for points in (points for stage, points in record.curves()[0].items() if "pretraining" not in stage):
            assert points[-1]["loss"] < points[0]["loss"]
        assert record.metrics.get("test/accuracy", record.metrics.get("test/auroc")) > 0.55


def own_code(reader):
    networks_learn(reader)
    [logged] = reader.folder.glob("job_*/logs/fold_1/version_0/metrics.csv")
    assert pandas.read_csv(logged)["weight_norm"].count() == 20
    for folder in ("outputs/blobs", "outputs/grid"):
        [result] = (reader.folder / folder).rglob("result.json")
        assert Record.read(result.parent).metrics["test/accuracy"] > 0.8


def own_trainer(reader):
    networks_learn(reader)
    assert reader.names["probabilities"].shape == (180, 10)
    assert 0 < reader.names["measured"]["test/aupr"] < 1


def estimators(reader):
    assert set(reader.names["labels"]) <= set(reader.names["resolved"]["label"])
    assert [len(reader.names[name]) for name in ("resolved", "links", "best", "alike")] == [230, 20, 5, 5]


def anchoring(reader):
    assert reader.names["embeddings"].shape == (10, 100, 32)
    assert (reader.names["embeddings"].std(dim=0) > 0).any()


def grids(reader):
    assert len(reader.names["results"]) == 4


# What a page says will happen, beyond the success of its commands.
OUTCOMES = {
    "tutorial-labels": ambiguous_labels,
    "tutorial-text": votes_on_texts,
    "tutorial-models": models_answers,
    "tutorial-pictures": pictures,
    "tutorial-links": missing_links,
    "tutorial-forecast": forecast,
    "extending": own_code,
    "lightning": own_trainer,
    "python": estimators,
    "anchoring": anchoring,
    "sweeps": grids,
}


@pytest.fixture
def small_default_methods(monkeypatch):
    """A program takes no overrides, so the estimators' default methods are shrunk."""
    links = eduq_plus()
    links = replace(links, trainer={"max_epochs": 1}, ranker=replace(links.ranker, trees=3))
    monkeypatch.setattr("candor.estimators.links.eduq_plus", lambda: links)
    monkeypatch.setattr(
        "candor.estimators.labels.Blend",
        partial(Blend, members=1, scalings=["zscore"], trees=False, trainer={"max_epochs": 3}),
    )


@pytest.mark.usefixtures("blank_figures", "small_default_methods")
@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))])
def test_a_reader_can_follow_the_page(page, tmp_path, monkeypatch, encoders):
    reader = Reader(page, tmp_path, monkeypatch, encoders)
    try:
        reader.follow()
    finally:
        for path in tmp_path.glob("*.py"):
            sys.modules.pop(path.stem, None)
    if page in OUTCOMES:
        OUTCOMES[page](reader)


def build_site(source, folder):
    options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "docs"]
    return shell("sphinx", *options, source, folder / "site", cwd=folder)


def test_the_site_builds_and_documents_every_name_that_a_release_promised(tmp_path):
    status, output = build_site(ROOT, tmp_path)
    assert status == 0, output
    api = (tmp_path / "site/docs/api.html").read_text(encoding="utf-8")
    for listing in ROOT.glob("tests/releases/*/documented.txt"):
        lines = map(str.split, listing.read_text().splitlines())
        names = [f"{module}.{name}" for module, *names in lines for name in names]
        targets = json.loads(listing.with_name("examples.json").read_text())["targets"]
        names += [target for target in targets if target.startswith("candor.")]
        assert [name for name in names if f'id="{name}"' not in api] == []
    options = (tmp_path / "site/docs/options.html").read_text(encoding="utf-8")
    assert "The least value that is a link." in options
    assert "min_weight" in (tmp_path / "site/searchindex.js").read_text(encoding="utf-8")


def test_a_broken_link_or_anchor_fails_the_build(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/README.md").write_text("# Page\n\n[one](gone.md) and [two](README.md#nowhere)\n")
    status, output = build_site(tmp_path / "source", tmp_path)
    assert status != 0
    assert "gone" in output
    assert "nowhere" in output
