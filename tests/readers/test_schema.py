"""Each column gets a role and a reason, which a run prints and a model keeps."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from markupsafe import escape

import candor
from candor.baselines.links.heuristics import Heuristic
from candor.baselines.partial_labels.instance_based import PlKnn
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.links.edges import EdgesDataModule
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError
from candor.readers import formats
from support import ROOT, cycle, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

EXAMPLES = ROOT / "docs/examples"
TREES = pandas.DataFrame(
    {
        "id": [f"{n:03}" for n in range(30)],
        "candidates": ["oak", "oak|elm", "elm"] * 10,
        "girth": np.arange(30) / 4,
        "seen": pandas.date_range("2024-01-01", periods=30).astype(str),
        "soil": ["clay", "sand"] * 15,
        "plot": np.arange(30) % 4,
        "kit": "same",
    }
)


def roles(schema):
    return {column.name: (column.role, column.dtype, column.given) for column in schema}


def test_the_roles_in_a_table(tmp_path):
    TREES.to_csv(tmp_path / "t.csv", index=False)
    assert roles(TableDataModule(path=tmp_path / "t.csv", categorical="plot").schema) == {
        "candidates": ("candidates", "sets", False),
        "id": ("id", "text", False),
        "girth": ("feature", "number", False),
        "seen": ("feature", "time", False),
        "soil": ("feature", "category", False),
        "plot": ("feature", "category", True),
        "kit": ("ignored", "", False),
    }


def test_the_roles_in_a_table_with_a_row_for_each_vote(tmp_path):
    votes = pandas.concat(TREES[["id", "girth"]].assign(worker=who, label=who, seconds=len(who)) for who in ("a", "bb"))
    votes.to_csv(tmp_path / "t.csv", index=False)
    found = {column.name: column.role for column in TableDataModule(path=tmp_path / "t.csv").schema}
    assert found == {
        "label": "candidates",
        "id": "item",
        "worker": "annotator",
        "seconds": "ignored",
        "girth": "feature",
    }


def test_the_roles_in_files_of_edges_and_nodes(tmp_path):
    rows = [f"{n},p{u},p{v},{n % 9 - 1 or 1},2024-01-{n + 1:02}" for n, (u, v) in enumerate(cycle(30))]
    (tmp_path / "e.csv").write_text("\n".join(["row,from,to,rating,day", *rows]).replace(",-1,", ",-7,"))
    (tmp_path / "n.csv").write_text("size,name\n" + "".join(f"{n / 2},p{n}\n" for n in range(30)))
    assert roles(EdgesDataModule(path=tmp_path / "e.csv", nodes=tmp_path / "n.csv", time="day").schema) == {
        "from": ("source", "node", False),
        "to": ("target", "node", False),
        "day": ("time", "time", True),
        "rating": ("label", "number", False),
        "row": ("ignored", "", False),
        "name": ("node id", "node", False),
        "size": ("feature", "number", False),
    }


def test_a_benchmark_has_none():
    assert GeneratedSetsDataModule(source="wine").schema is PlantedDataModule().schema is None


def test_columns_that_are_read_alike_share_a_line(tmp_path):
    wide = pandas.DataFrame(np.random.default_rng(0).random((30, 50))).add_prefix("x")
    wide.assign(candidates=TREES["candidates"]).to_csv(tmp_path / "t.csv", index=False)
    heading, sets, features = str(TableDataModule(path=tmp_path / "t.csv").schema).splitlines()
    assert heading.split() == ["Column", "Role", "Type", "Reason"]
    assert heading.index("Role") == sets.rindex("candidates")
    assert "x7 and 42 more" in features


@pytest.mark.parametrize(
    "options",
    [
        ["dataset=table", f"dataset.path={EXAMPLES}/birds.csv", "dataset.candidates=species", "method=majority"],
        ["dataset=edges", f"dataset.path={EXAMPLES}/interactions.csv", "method=adamic_adar", "shortlist.size=0"],
    ],
)
def test_a_run_tells_it_and_its_model_keeps_it(tmp_path, options):
    told = [line for line, _ in run(tmp_path, *options, "save_model=true").findings["read"]]
    schema = candor.load(tmp_path).schema
    assert isinstance(schema, candor.Schema)
    assert told[1 : 1 + len(schema.lines())] == schema.lines() != []
    assert f">{escape(schema)}</pre>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_estimators_show_it():
    classifier = candor.PartialLabelClassifier(PlKnn(), calibrate=False).fit(TREES[["girth", "kit"]], TREES.candidates)
    assert (classifier.schema_.names("feature"), classifier.schema_.names("ignored")) == (["girth"], ["kit"])
    edges = pandas.read_csv(EXAMPLES / "interactions.csv").assign(weight=2)
    predictor = candor.LinkPredictor(Heuristic(score="adamic_adar"), size=5).fit(edges)
    assert [column.role for column in predictor.schema_] == ["source", "target", "ignored"]


def test_a_message_counts_lines_in_a_file_and_rows_in_python_and_keeps_the_users_words(tmp_path):
    table = TREES.assign(**{"trainer.age": [1, 2, "line 7 of dataset.csv", *range(27)]})
    table.to_csv(tmp_path / "t.csv", index=False)
    problem = (
        r"Column trainer\.age of \S+ holds numbers, but not so {} \('line 7 of dataset\.csv'\).* set {}categorical"
    )
    with pytest.raises(CandorError, match=problem.format("line 4", r"dataset\.")):
        TableDataModule(path=tmp_path / "t.csv").load()
    with pytest.raises(CandorError, match=problem.format("row 3", "")):
        candor.PartialLabelClassifier().fit(table.drop(columns="candidates"), table["candidates"])


@pytest.mark.parametrize("odd", ["007", "1.50", "NA"])
def test_an_id_far_down_a_column_of_numbers_stays_as_typed(tmp_path, odd):
    pairs = [*cycle(1500).tolist(), (odd, 3)]
    (tmp_path / "e.csv").write_text("".join(f"{u},{v}\n" for u, v in pairs))
    assert set(EdgesDataModule(path=tmp_path / "e.csv", exact_ids=odd == "NA" or None).graph.ids) == {
        *map(str, range(1500)),
        odd,
    }


def test_a_new_format_is_one_parser_and_one_entry(tmp_path, monkeypatch):
    parser = SimpleNamespace(parse=lambda file: pandas.read_pickle(file.path))
    monkeypatch.setitem(sys.modules, "candor.readers.formats.toy", parser)
    monkeypatch.setattr(formats, "FORMATS", [*formats.FORMATS, formats.Format("a toy", "toy", table="toy.parse")])
    TREES.to_pickle(tmp_path / "t.toy")
    pandas.DataFrame(cycle(30), columns=["from", "to"]).to_pickle(tmp_path / "e.toy")
    assert TableDataModule(path=tmp_path / "t.toy").data.ids == TREES["id"].tolist()
    assert len(EdgesDataModule(path=tmp_path / "e.toy").graph.edges) == 30
