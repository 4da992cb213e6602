"""Small files of each kind that is easy to misread, from the command line and from Python."""

import gzip
import re
import warnings

import numpy as np
import openpyxl
import pandas
import pytest

from candor import storage
from candor.baselines.links.heuristics import Heuristic
from candor.baselines.partial_labels.instance_based import PlKnn
from candor.datamodules.links.edges import EdgesDataModule
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError, CandorWarning
from candor.estimators import LinkPredictor, PartialLabelClassifier
from candor.readers import user_file
from candor.readers.formats import read_table
from candor.readers.headers import with_header
from candor.readers.links import graph_files, listing
from candor.readers.links.objects import read_object
from candor.reporting.run_report import run_report
from support import ROOT, pair_set, predict, rows_of, run, start

pytestmark = pytest.mark.usefixtures("blank_figures")

RULE = Heuristic(score="three_step_paths")
BIRDS = ROOT / "docs/examples/birds.csv"


@pytest.fixture(scope="module")
def files(user_files):
    return user_files / "misread"


def links(folder, path, *options):
    quick = ["method=common_neighbours", "method.score=three_step_paths"]
    return run(folder, "dataset=edges", f"dataset.path='{path}'", *quick, *options)


def labels(folder, path, *options):
    return run(folder, "dataset=table", f"dataset.path='{path}'", "method=pl_knn", "dataset.folds=3", *options)


def first_read(record):
    return [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", record.findings["read"][0][0])[:3]]


def proposals(record):
    return [(row["source"], row["target"]) for row in rows_of(record.folder / "links.csv")]


def quietly(fit, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=CandorWarning):
        return fit(*arguments, **options)


GRAPHS = {
    "user_item.csv": (27, 45, (15, 12)),
    "konect_bip.txt": (27, 45, (15, 12)),
    "rect.mtx": (90, 78, (40, 50)),
    "triples.tsv": (24, 48, None),
    "neo4j_rel_id.csv": (24, 48, None),
    "r_write_table.txt": (23, 43, None),
    "labelled_pairs.csv": (24, 48, None),
    "float_ids.csv": (24, 48, None),
    "adjacency_matrix.csv": (24, 48, None),
    "adjacency_weighted.csv": (24, 48, None),
    "adjacency_list.txt": (24, 60, None),
    "ring.mtx.gz": (30, 48, None),
    "ring.gexf": (24, 48, None),
    "pajek.net": (24, 48, None),
    "ring.json": (24, 48, None),
    "named.graphml": (24, 48, None),
    "nested.graphml": (36, 79, None),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph_files(files, name):
    graph = EdgesDataModule(path=files / name).graph
    sides = None if graph.sides is None else ((~graph.sides).sum(), graph.sides.sum())
    assert (graph.num_nodes, len(graph.edges), sides) == GRAPHS[name]
    if name in ("ring.gexf", "pajek.net", "ring.json", "named.graphml", "triples.tsv"):
        assert all(node.startswith("stop") for node in graph.ids)


def test_a_run_counts_what_it_read_and_proposes_pairs_from_the_first_side_to_the_second(files, tmp_path):
    record, graph = links(tmp_path, files / "rect.mtx"), storage.load(tmp_path).known
    assert first_read(record) == [90, 78, 0]
    assert all(graph.sides[[graph.numbers[u], graph.numbers[v]]].tolist() == [0, 1] for u, v in proposals(record))


@pytest.mark.parametrize(
    ("name", "reading"),
    [
        *((name, {}) for name in ("user_item.csv", "neo4j_rel_id.csv", "labelled_pairs.csv", "float_ids.csv")),
        ("triples.tsv", {"sep": "\t", "header": None}),
        ("adjacency_matrix.csv", {"index_col": 0}),
        ("adjacency_weighted.csv", {}),
    ],
)
def test_the_same_from_python(files, name, reading):
    given, _ = read_object(pandas.read_csv(files / name, **reading), options=listing.EdgeOptions())
    graph = EdgesDataModule(path=files / name).graph
    assert given.graph.node_ids == graph.node_ids
    np.testing.assert_array_equal(given.graph.edges, graph.edges)
    np.testing.assert_array_equal(given.graph.sides, graph.sides)


def test_python_and_the_shell_propose_the_same_links(files, tmp_path):
    name = "user_item.csv"
    predictor = quietly(LinkPredictor(RULE).fit, pandas.read_csv(files / name))
    listed = predictor.shortlist()
    assert list(zip(*(listed[end].astype(str) for end in ("source", "target")), strict=True)) == proposals(
        links(tmp_path, files / name)
    )
    np.testing.assert_allclose(predictor.predict_proba(listed[["source", "target"]]), listed.probability)


def test_two_kinds_are_told_apart_in_a_file_of_pairs(files, tmp_path):
    record = links(tmp_path / "run", files / "user_item.csv")
    (tmp_path / "pairs.csv").write_text("item_id,user_id\n2,1\n1,2\n3,3\n")
    rows = predict(record.folder, tmp_path / "pairs.csv", tmp_path / "out.csv")
    assert [(row["source"], row["target"], row["already_linked"]) for row in rows] == [
        ("1", "2", "True"),
        ("2", "1", "False"),
        ("3", "3", "True"),
    ]
    assert storage.load(record.folder).predict_proba([(1, 2), (2, 1)]).round().tolist() == [1, 0]
    assert record.findings["heuristic"]["name"] in ("three_step_paths", "degree_product", "ease", "low_rank")


def test_known_non_links_are_never_proposed(files, tmp_path):
    record, rows = links(tmp_path / "run", files / "labelled_pairs.csv"), rows_of(files / "labelled_pairs.csv")
    assert len(proposals(record)) == 24 * 23 / 2 - len(rows)
    assert not pair_set(proposals(record)) & pair_set([(row["source"], row["target"]) for row in rows])
    scored = predict(record.folder, files / "labelled_pairs.csv", tmp_path / "out.csv")
    assert [round(float(row["probability"]), 3) for row in scored] == [int(row["label"]) for row in rows]


def test_slips_in_letter_case_are_one_node_in_training_and_in_a_saved_model(files, tmp_path):
    rows = pandas.read_csv(files / "node_case.csv")
    predictor = quietly(LinkPredictor(RULE, size=10).fit, rows)
    assert pair_set(predictor.graph_.ids[predictor.graph_.edges]) == pair_set(rows.map(str.upper))
    assert predictor.predict_proba(rows).all()
    predictor.save(tmp_path / "model")
    assert {
        row["already_linked"] for row in predict(tmp_path / "model", files / "node_case.csv", tmp_path / "o.csv")
    } == {"True"}


def test_a_model_takes_names_and_ids(files, tmp_path):
    record = links(tmp_path / "run", files / "named.graphml")
    (tmp_path / "ids.csv").write_text("n0,n3\n")
    by_name, by_id = (
        predict(record.folder, path, tmp_path / "out.csv") for path in (files / "named_pairs.csv", tmp_path / "ids.csv")
    )
    assert by_name == by_id
    assert by_id[0]["target"] == "stopD"


def test_what_a_graph_file_declares_is_honoured(files):
    def attribute(name):
        read = graph_files.read_graph(files / name, listing.EdgeOptions())
        return dict(zip(read.ids, map(float, *read.attributes.values()), strict=True))

    assert [attribute("default.graphml")[node] for node in ("n0", "n1")] == [100, 0]
    assert attribute("exponent.gml")["0"] == 1e-5
    assert "Łódź" in EdgesDataModule(path=files / "latin.graphml").graph.ids


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("bipartite/disgenet_pairs.csv.gz", (57_090, 9412, 10_361)),
        ("bipartite/e_admat_dgc.txt", (2926, 664, 445)),
        ("temporal/ml_enron.csv.gz", (2097,)),
    ],
)
def test_real_files_need_no_option(data_dir, name, size):
    graph = EdgesDataModule(path=data_dir / name).graph
    assert (len(graph.edges), *(() if graph.sides is None else np.bincount(graph.sides))) == size


SPECIES = ["dataset.candidates=species", "dataset.id=clip"]
TABLES = {
    "birds.zip": ((230, 7, 5), SPECIES),
    "label_studio.csv": ((60, 2, 3), ["dataset.candidates=tree"]),
    "space_sets.csv": ((60, 2, 3), ["dataset.candidates=tree", "dataset.candidate_separator=space"]),
    "multihot.csv": ((230, 7, 5), SPECIES),
    "float_classes.csv": ((230, 7, 5), SPECIES),
    "annotators.csv": ((60, 2, 3), ["dataset.candidates=[ann1,ann2]"]),
    "votes_long.csv": ((60, 2, 3), ["dataset.candidates=tree"]),
    "survey_columns.csv": ((60, 2, 3), ["dataset.candidates=tree"]),
    "pandas_index.parquet": ((207, 7, 5), SPECIES),
    "hidden.xlsx": ((199, 7, 5), SPECIES),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_and_their_models(files, tmp_path, name):
    size, options = TABLES[name]
    assert tuple(first_read(labels(tmp_path / "run", files / name, *options, "dataset.folds=2"))) == size
    resolved, again = (
        rows_of(tmp_path / "run/resolved.csv"),
        predict(tmp_path / "run", files / name, tmp_path / "o.csv"),
    )
    assert name == "votes_long.csv" or [row["candidates"] for row in again] == [row["candidates"] for row in resolved]


@pytest.mark.parametrize("name", ["label_studio.csv", "space_sets.csv", "survey_columns.csv", "annotators.csv"])
def test_the_same_tables_from_python(files, name):
    X = pandas.read_csv(files / name)
    y = X.pop("tree") if "tree" in X else pandas.concat([X.pop("ann1"), X.pop("ann2")], axis=1)
    classifier = quietly(PartialLabelClassifier(PlKnn(), calibrate=False).fit, X, y)
    assert (classifier.classes_.tolist(), classifier.model_.features) == (["ash", "elm", "oak"], 2)


def test_times_structs_and_quoted_cells(files, tmp_path):
    features = TableDataModule(path=files / "epoch.csv", candidates="species").data.rows.features
    assert len(np.unique(features[:, -1])) == 230
    with pytest.raises(CandorError, match=r"train\.data, test\.data\. Which"):
        labels(tmp_path, files / "structs.mat")
    assert list(with_header(read_table(files / "quoted_hash.csv"))["note"]) == ["l1\n# he said", "b", "c"]
    (tmp_path / "long.csv").write_text(f'id,note\n1,"{"x, " * 70_000}y"\n2,b\n')
    assert len(with_header(read_table(tmp_path / "long.csv"))["note"].iloc[0]) == 210_001


@pytest.mark.parametrize(
    "method", [["method=pl_knn"], ["method=dnpl_plus", "trainer.max_epochs=1", "method.members=1"]]
)
def test_a_huge_column_gives_the_result_of_the_same_scaled_down(files, tmp_path, method):
    huge, plain = (
        labels(tmp_path / path.stem, path, *SPECIES, *method, "dataset.folds=2").predictions()["probability"]
        for path in (files / "huge.csv", BIRDS)
    )
    np.testing.assert_allclose(huge, plain, atol=1e-3)


def test_predicting_says_when_all_classes_are_allowed_and_writes_no_false_workbook(tmp_path, capsys):
    record = labels(tmp_path / "run", BIRDS, *SPECIES)
    pandas.read_csv(BIRDS).drop(columns="species").to_csv(tmp_path / "new.csv", index=False)
    predict(record.folder, tmp_path / "new.csv", tmp_path / "out.csv")
    assert "no column species, so all classes were allowed" in capsys.readouterr().err
    with pytest.raises(CandorError, match="would pass for a spreadsheet"):
        predict(record.folder, tmp_path / "new.csv", tmp_path / "p.xlsx")
    assert not (tmp_path / "p.xlsx").exists()


def test_with_nothing_to_learn_the_first_line_says_so(files, tmp_path):
    graph = run_report(links(tmp_path / "graph", files / "random_graph.csv"))
    assert re.match(r"The model did no better than chance.*guessing gives 50%", " ".join(graph.opening))
    assert "better than the best heuristic" not in graph.html()
    for name, first in {
        "random_sets.csv": r"The model did no better than chance.* does so for \d+%",
        "duplicated_rows.csv": "The model did no better than chance",
        "full_sets.csv": "No class can be told from another",
    }.items():
        assert re.match(first, " ".join(run_report(labels(tmp_path / name, files / name, *SPECIES)).opening))
    with pytest.warns(CandorWarning, match="no better than chance"):
        LinkPredictor(RULE).fit(pandas.read_csv(files / "random_graph.csv"))
    X = pandas.read_csv(files / "duplicated_rows.csv")
    with pytest.warns(CandorWarning) as raised:
        PartialLabelClassifier(PlKnn(), folds=3).fit(X.drop(columns="species"), X.species)
    assert any("no better than chance" in str(warning.message) for warning in raised)


def test_a_report_says_what_to_do_and_counts_apart_the_rows_that_needed_a_choice(tmp_path):
    opening = run_report(links(tmp_path / "graph", ROOT / "docs/examples/interactions.csv")).opening
    assert re.fullmatch(r"Check the pairs in links\.csv from the top: [^.]* random pairs\.", opening.next_step)
    record = labels(tmp_path / "table", BIRDS, *SPECIES, f"dataset.checked='{BIRDS.with_name('checked_birds.csv')}'")
    truth = {row["id"]: row["label"] for row in rows_of(BIRDS.with_name("checked_birds.csv"))}
    rows = [row for row in rows_of(record.folder / "resolved.csv") if row["id"] in truth and "|" in row["candidates"]]
    stored, species = record.predictions(), np.array(sorted(set(truth.values())))
    guesses = species[stored["resolved_probability"][np.argsort(stored["row"])].argmax(axis=1)]
    right = np.mean([guesses[int(row["id"]) - 1] == truth[row["id"]] for row in rows])
    chance = np.mean([1 / len(row["candidates"].split("|")) for row in rows])
    measure = next(run_report(record).parts(list))[1]
    assert re.match(f"Right where .* choose: {right:.0%}.* the {len(rows)} of .* gives {chance:.0%}", measure.line)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nested40.csv", "nests lists"),
        ("sparse_wide.mat", "over the limit"),
        ("stray_Z1048576.xlsx", "column Z and row 1,048,576"),
        ("damaged.csv.gz", "undamaged copy"),
    ],
)
def test_limits_and_damage(files, tmp_path, name, message):
    with pytest.raises(CandorError, match=message):
        labels(tmp_path, files / name, *["dataset.candidates=species"] * ("mat" not in name))


def test_limits_are_checked_before_the_work(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["x" * 30_000])
    book.save(tmp_path / "bomb.xlsx")
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10_000))
    monkeypatch.setattr(user_file, "MOST_BYTES", 20_000)
    for name in ("bomb.xlsx", "bomb.csv.gz"):
        with pytest.raises(CandorError, match="unpacks to more than the limit"):
            read_table(tmp_path / name)
    (tmp_path / "edges.csv").write_text("1,2\n" * 5000)
    for module in (listing, graph_files):
        monkeypatch.setattr(module, "MOST_EDGES", 100)
    monkeypatch.delattr(user_file.UserFile, "text")
    with pytest.raises(CandorError, match="5,000 edges, and the limits"):
        EdgesDataModule(path=tmp_path / "edges.csv").load()


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("nodes", "id,size\nP000,1\nP001,2,3\nP002,4\n"),
        ("exclude", "P000 P001\nP002 P003\nNew York P004\n"),
        ("exclude", "P000\nP001\n"),
    ],
)
def test_a_message_about_a_further_file_names_no_option_of_the_first(tmp_path, option, content):
    (tmp_path / "more.csv").write_text(content)
    with pytest.raises(CandorError, match=r"more.csv") as raised:
        links(tmp_path / "run", ROOT / "docs/examples/interactions.csv", f"dataset.{option}='{tmp_path / 'more.csv'}'")
    assert "dataset." not in str(raised.value)


def test_runs_started_together_get_their_own_folders_and_print_no_escape_codes(tmp_path):
    (tmp_path / "t.csv").write_text(BIRDS.read_text().replace("wren", "\x1b]0;wren\x07").replace("notes", "\x1b[2Jn"))
    job = ["dataset=table", "dataset.path=t.csv", *SPECIES, "method=majority", "wandb.mode=disabled", "workers=1"]
    same_second = "hydra.run.dir=\"${fresh:'outputs/noon'}\""
    outputs = [
        process.communicate()[0] for process in [start("train.py", *job, same_second, cwd=tmp_path) for _ in "ab"]
    ]
    assert sorted(path.parent.name for path in tmp_path.glob("outputs/*/result.json")) == ["noon", "noon_2"], outputs
    assert "\\x1b[2Jn" in outputs[0]
    assert "\x1b" not in outputs[0]
