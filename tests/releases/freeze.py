"""Records what the installed Candor stores and offers, for every later version to be tested against.

    python tests/releases/freeze.py [RUN ...]

It writes tests/stored/formatN and tests/releases/formatN, and never replaces what is there. Name the runs whose models
differ from the last format's, and always matrix and eduq_plus; by default it stores all.
"""

import contextlib
import gzip
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from hydra import compose, initialize_config_module
from pytorch_lightning import Trainer

from candor import storage
from candor.conf.choices import choices
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.lightning_modules.anchoring import Anchoring
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.links.pretraining import MaskingModule
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.ranking.calibration import PlattWithSigma
from candor.runner.grid.experiment import Experiment
from candor.runner.grid.plan import make_plan
from candor.runner.job import run_job
from candor.runner.predicting import predict_file
from candor.runner.settings import Settings
from candor.runtime.recipes import build

SOURCE = Path(files("candor.conf")).parent
STORED = Path(__file__).absolute().parents[1] / f"stored/format{storage.FORMAT}"
RELEASE = Path(__file__).absolute().parent / f"format{storage.FORMAT}"

COMMON = ["wandb.mode=disabled", "workers=1", "data_dir=data", "trainer.max_epochs=6"]
TABLE = ["dataset=table", "dataset.path=birds.csv", "dataset.candidates=species", "dataset.id=clip", "dataset.folds=2"]
GRAPH = ["dataset=edges", "dataset.path=edges.csv", "shortlist.size=20"]
NODES = "dataset.nodes=nodes.csv"
FOR_EACH_SOURCE = ["shortlist.per_node=source", "shortlist.size=2", "shortlist.new_nodes=true"]
WINE = ["dataset=digits", "dataset.source=wine", "dataset.folds=2"]
PLANTED = ["dataset=planted", "dataset.nodes=60", "dataset.edges=150", "dataset.communities=3", "dataset.features=9"]
LOG = ["dataset.path=log.csv", "dataset.time=day", "dataset.horizon=7d", "shortlist.backtests=2"]
PICTURES = ["dataset=table", "dataset.path=pictures.npz", "dataset.folds=2"]
TINY = {"cnn": ["method.network.filters=2"], "resnet18": ["network=resnet18", "method.network.filters=1"]}
TABLE_METHODS = [name for name in choices("method", "partial_labels") if not re.search("cnn|consistency|pico", name)]
RUNS = {
    **{name: [*TABLE, f"method={name}"] for name in TABLE_METHODS},
    **{name: [*PICTURES, "method=dnpl_plus_cnn", *network] for name, network in TINY.items()},
    "flat_pixels": ["dataset=mnist", "method=linear", "save_model=true"],
    "checked_votes": [
        "dataset=table",
        "dataset.path=crowd.csv",
        "dataset.checked=checks.csv",
        "dataset.random_sample=true",
        "dataset.folds=2",
        "method=linear",
    ],
    "stars": [
        *GRAPH,
        "dataset.path=stars.csv",
        "method=eduq_plus",
        "method.ranker.alone_from=10",
        *FOR_EACH_SOURCE[:2],
    ],
    **{name: [*GRAPH, NODES, f"method={name}"] for name in choices("method", "links")},
    "link_back": [*GRAPH, "dataset.directed=true", "method=link_back"],
    **{name: [*GRAPH, *LOG, f"method={name}"] for name in ("recent_activity", "recent_neighbours")},
    "directed": [*GRAPH, NODES, "dataset.directed=true", "method=eduq_plus", "shortlist.best_rule=false"],
    "directed_anchored": [*GRAPH, NODES, "dataset.directed=true", "method=eduq_v2", "shortlist.best_rule=false"],
    "forecast": [*GRAPH, *LOG, "dataset.directed=true", "method=eduq_plus", "shortlist.best_rule=false"],
    "supervised": [*TABLE, "method=supervised", "dataset.label=truth"],
    "matrix": ["dataset=table", "dataset.path=rows.npz", "dataset.folds=2", "method=sure"],
    "temperature": [*GRAPH, NODES, "method=eduq_v2", "calibration=temperature", "method.network.encoder=gat"],
    "isotonic": [*GRAPH, NODES, "method=eduq_v1", "calibration=isotonic", "method.network.decoder=concat"],
    "shuffle": [*GRAPH, "method=eduq_v2", "method.anchoring.mode=shuffle"],
    "featureless": [*GRAPH, "method=eduq_plus"],
    "two_kinds": [*GRAPH, "dataset.path=ratings.csv", "method=eduq_plus"],
    "two_tables": [*GRAPH, "dataset.path=ratings.csv", "dataset.nodes=[users.csv,items.csv]", *FOR_EACH_SOURCE],
    "dates": [*TABLE, "dataset.path=dated.csv", "method=sure"],
    "text_votes": [
        "dataset=table",
        "dataset.path=votes.csv",
        "dataset.encoder=tfidf",
        "dataset.hierarchy=tree.csv",
        "dataset.folds=2",
        "method=dnpl",
    ],
    "rules": ["dataset=table", "dataset.path=rules.csv", "dataset.candidates=lf_*", "dataset.folds=2", "method=sure"],
    "missing_sets": [*TABLE, "resolve.miss_rate=0.1", "method=sure"],
    # More features than latent topics, and more nodes than features.
    "many_features": [*PLANTED, "dataset.nodes=200", "dataset.features=170", "shortlist.size=20"],
}
INPUTS = {
    "matrix": "rows.npz",
    "dates": "dated.csv",
    "text_votes": "votes.csv",
    "rules": "rules.csv",
    "checked_votes": "crowd.csv",
    "stars": "wishes.csv",
}
INPUTS |= dict.fromkeys(TINY, "pictures.npz") | {"flat_pixels": "new_pictures.npz"}
SWEEP = [
    [*WINE, "method=dnpl,proden", "method.network.hidden=[4]"],
    [*WINE, "method=sure"],
    [*PLANTED, "method=eduq_v3", "method.pretraining.epochs=2", "method.network.width=4"],
    [*PLANTED, "method=heuristic_stack", "shortlist.size=20"],
]


def settings(overrides):
    with initialize_config_module("candor.conf", version_base="1.3"):
        chosen = Settings.of(compose("config", [*COMMON, *overrides]))
    network = chosen.method.get("network", {})
    network |= {
        key: tiny
        for key, tiny in {"hidden": 4 if "filters" in network else [4], "width": 4}.items()
        if network.get(key)
    }
    return chosen


def write_inputs():
    header, *birds = (SOURCE / "docs/examples/birds.csv").read_text().splitlines()[:41]
    rows = [f"{row},{row.rpartition(',')[2].partition('|')[0]}" for row in birds]
    Path("birds.csv").write_text("\n".join([f"{header},truth", *rows]))
    Path("new.csv").write_text("\n".join([header, *birds[:4]]) + "\n")
    dated = [f"{row},2024-03-{n % 28 + 1:02},{1_700_000_000 + n}" for n, row in enumerate(birds)]
    Path("dated.csv").write_text("\n".join([f"{header},day,unix", *dated]))
    teams, about = ["bills", "parcels", "phones", "goods"], ["my last bill", "a late parcel", "the new phone"]
    votes = [
        f"{n},{about[n % 3]} {n},w{w},{teams[(n * (w + 1)) % 4 if w == n % 4 else n % 3]}"
        for n in range(24)
        for w in range(3)
    ]
    Path("votes.csv").write_text("\n".join(["item,body,worker,label", *votes]))
    fired = [f"{n},{n % 7},{'a' * (n % 2)},{'b' * (n % 6 not in (1, 5))},{'a' * (n % 6 == 0)}" for n in range(40)]
    Path("rules.csv").write_text("\n".join(["id,length,lf_0,lf_1,lf_2", *fired]))
    Path("tree.csv").write_text("child,parent\nparcels,goods\nphones,goods\n")
    ratings = "".join(f"{n % 11},{n % 30}\n" for n in range(70))
    Path("ratings.csv").write_text(f"user_id,item_id\n{ratings}")
    Path("users.csv").write_text("user_id,age\n" + "".join(f"{n},{20 + n % 4}\n" for n in range(12)))
    Path("items.csv").write_text("item_id,kind\n" + "".join(f"{n},{'abc'[n % 3]}\n" for n in range(32)))
    rng = np.random.default_rng(0)
    np.savez("rows.npz", X=rng.normal(size=(24, 3)), candidates=np.eye(3)[np.arange(24) % 3] + np.eye(3)[[0] * 24])
    edges = PlantedDataModule(nodes=30, edges=65, communities=3).graph.edges
    Path("edges.csv").write_text("source,target\n" + "".join(f"{u},{v}\n" for u, v in edges))
    events = (f"{u},{v},{np.datetime64('2024-01-01') + day}\n" for u, v, day in rng.integers(0, [30, 30, 42], (300, 3)))
    Path("log.csv").write_text("source,target,day\n" + "".join(events))
    Path("nodes.csv").write_text("id,kind,size\n" + "".join(f"{n},{'abc'[n // 10]},{n % 7}\n" for n in range(30)))
    Path("pairs.csv").write_text("source,target\n" + "".join(f"{n},{(7 * n + 3) % 30}\n" for n in range(8)))


def write_pictures_votes_and_stars():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    pictures = (60 * labels[:24, None, None] + rng.integers(100, size=(24, 4, 4))).astype(np.uint8)
    np.savez("pictures.npz", X=pictures, candidates=np.eye(3)[labels[:24]] + np.eye(3)[[0] * 24] > 0)
    np.savez("new_pictures.npz", X=pictures[:4])
    Path("data/mnist").mkdir(parents=True)
    for part in ("train", "t10k"):
        for kind, array in (("images-idx3", pictures), ("labels-idx1", labels[:24].astype(np.uint8))):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, dtype=">u4").tobytes()
            Path(f"data/mnist/{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    said = np.where(rng.random((90, 4)) < 0.6, labels[:, None], np.minimum(labels[:, None] + 1, 2))
    votes = [f"r{n},{n % 5},w{w},{'abc'[said[n, w]]}" for n in range(90) for w in range(4)]
    Path("crowd.csv").write_text("\n".join(["item,length,worker,label", *votes]))
    Path("checks.csv").write_text("id,label\n" + "".join(f"r{n},{'abc'[labels[n]]}\n" for n in range(60)))
    rated = [(u, i) for u in range(30) for i in range(24) if rng.random() < (0.6 if u % 3 == i % 3 else 0.1)]
    stars = "".join(f"u{u},i{i},{rng.integers(4, 6) if u % 3 == i % 3 else rng.integers(1, 4)}\n" for u, i in rated)
    Path("stars.csv").write_text(f"user_id,item_id,rating\n{stars}")
    Path("wishes.csv").write_text("user_id,item_id\n" + "".join(f"u{n},i{n + 3}\n" for n in range(8)))


def freeze_runs():
    reading = dict.fromkeys(["separator", "decimal", "encoding", "sheet"])
    for name, overrides in RUNS.items():
        if (folder := STORED / name).exists() or name not in (sys.argv[1:] or RUNS):
            continue
        record = run_job(settings(overrides), Path(name), quiet=True)
        source = Path(INPUTS.get(name, "pairs.csv" if record.task == "links" else "new.csv"))
        shutil.copytree(record.folder / "model", folder / "model")
        shutil.copy(record.folder / "result.json", folder)
        given = Path(shutil.copy(source, folder / f"input{source.suffix}"))
        predict_file(model=folder, input=given, output=Path("expected.csv"), trust=[], **reading)
        shutil.copy("expected.csv", folder)


def freeze_python_models(folder):
    """What `storage.save` writes without a job: a method's own model, and the one calibrator that no job saves."""
    rows, pairs = np.load("rows.npz")["X"], np.array([[0, 3], [1, 25], [12, 14]])
    classifier = storage.load(STORED / "matrix/model").classifier
    graph_model = storage.load(STORED / "eduq_plus/model")
    scores = graph_model.scorer.predict(graph_model.graph, np.stack([np.arange(20), np.arange(20) + 5], axis=1))
    with_sigma = replace(graph_model, calibrator=PlattWithSigma.fit(scores, (np.arange(20) % 10 < 5).astype(int)))
    models = {"classifier": classifier, "scorer": graph_model.scorer, "with_sigma": with_sigma}
    for name, model in models.items():
        storage.save(model, folder / name)
    expected = {
        "classifier": classifier.predict_proba(rows),
        "scorer": graph_model.scorer.predict(graph_model.graph, pairs).logit,
        "with_sigma": with_sigma.predict(pairs).logit,
    }
    np.savez(folder / "expected.npz", rows=rows, pairs=pairs, **expected)


def freeze_checkpoints(folder):
    """Each module after an epoch in a plain Trainer, with what it predicts for that data module's test batch."""
    tables = GeneratedSetsDataModule(source="wine", validation_share=0.2)
    graphs = PlantedDataModule(nodes=60, edges=150, communities=3, features=9)
    modules = {}
    for name in ("dnpl", "dnpl_balanced", "proden"):
        method = settings([*WINE, f"method={name}"]).build("method")
        network = build(method.network, in_features=13, classes=3)
        module = PartialLabelModule(network=network, loss=build(method.loss), optimizer=method.optimizer)
        modules[f"PartialLabelModule-{name}"] = module, tables, []
    for name in ("eduq_v1", "eduq_plus", "ncn", "eduq_v3"):
        method = settings([*PLANTED, f"method={name}"]).build("method")
        anchors = [Anchoring(method.anchoring.choices()[0])] if method.anchoring else []
        module = LinkModule(network=build(method.network, in_features=9), in_features=9, optimizer=method.optimizer)
        modules[f"LinkModule-{name}"] = module, graphs, anchors
    masking = MaskingModule(network=build(method.network, in_features=9), in_features=9, masking=method.pretraining)
    modules["MaskingModule-eduq_v3"] = masking, graphs, anchors
    expected = {}
    for name, (module, data, callbacks) in modules.items():
        trainer = Trainer(
            max_epochs=1, accelerator="cpu", callbacks=callbacks, logger=False, enable_checkpointing=False
        )
        trainer.fit(module, datamodule=data)
        trainer.save_checkpoint(folder / f"{name}.ckpt")
        expected[name] = np.concatenate(trainer.predict(module, datamodule=data))
    np.savez(folder / "expected.npz", **expected)


def freeze_sweep(folder):
    Path("grid.yaml").write_text(json.dumps({"grid": [[*block, *COMMON] for block in SWEEP]}, indent=1))
    subprocess.run([sys.executable, "-m", "candor.sweep", "experiment=grid.yaml", "hydra.sweep.dir=out"], check=True)
    left_out = shutil.ignore_patterns(".*", "*.html", "*.log", "multirun.yaml", "figures", "tables", "splits.csv")
    shutil.copytree("out", folder / "out", ignore=left_out)
    shutil.copy("grid.yaml", folder)


def freeze_job_folders(path):
    blocks = [[*WINE, f"method={name}"] for name in TABLE_METHODS]
    blocks += [[*PLANTED, f"method={name}"] for name in choices("method", "links")]
    blocks += [["dataset=lesmis", "seed=3"], ["dataset=digits", "generator=pair"], TABLE, [*GRAPH, NODES]]
    with initialize_config_module("candor.conf", version_base="1.3"):
        plans = [make_plan(Experiment(name="").cells(b), Path(), rerun_stale=False, download=False) for b in blocks]
    names = {" ".join(block): plan.jobs[0].folder.name for block, plan in zip(blocks, plans, strict=True)}
    path.mkdir()
    (path / "names.json").write_text(json.dumps(names, indent=1) + "\n")
    for name in ("birds.csv", "edges.csv", "nodes.csv"):
        shutil.copy(name, path)


def freeze_names(path):
    """Each public module with the names that the docs promise."""
    declared = runpy.run_path(str(SOURCE / "docs/python_reference.py"))["public_modules"]()
    lines = [" ".join([module, *names]) for module, names in declared.items() if module != "candor"]
    path.write_text("\n".join(lines) + "\n")


def freeze_examples(path):
    """The docs' code, and each choice's `_target_`s."""
    pages = {
        page.stem: re.findall(r"```(?:python|yaml)\n(.*?)```", page.read_text(), re.DOTALL)
        for page in sorted(SOURCE.glob("docs/*.md"))
    }
    targets = {t for file in SOURCE.glob("conf/*/*.yaml") for t in re.findall(r"_target_: (\S+)", file.read_text())}
    content = {"pages": {name: blocks for name, blocks in pages.items() if blocks}, "targets": sorted(targets)}
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    os.environ["WANDB_MODE"] = "disabled"
    RELEASE.mkdir(exist_ok=True)
    parts = {
        "python": freeze_python_models,
        "checkpoints": freeze_checkpoints,
        "sweep": freeze_sweep,
        "job_folders": freeze_job_folders,
        "documented.txt": freeze_names,
        "examples.json": freeze_examples,
    }
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_inputs()
        write_pictures_votes_and_stars()
        freeze_runs()
        for name, freeze in parts.items():
            if not (RELEASE / name).exists():
                freeze(RELEASE / name)
