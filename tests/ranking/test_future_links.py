"""Event logs: what is read of their times, what a forecast may know, and what it promises."""

from datetime import timedelta

import numpy as np
import pandas
import pytest

from candor import storage
from candor.baselines.links.recent import Recent
from candor.baselines.links.stack import HeuristicStack
from candor.datamodules.links.edges import EdgesDataModule
from candor.errors import CandorError, is_warning
from candor.estimators import LinkPredictor
from candor.graphs.graph import Graph
from candor.graphs.history import History
from candor.graphs.windows import earlier_windows
from candor.ranking.backtests import Spread, Trial, odds_curve, past_promises
from candor.ranking.cutoffs import Forecaster, Odds
from candor.reporting.grid_report import write_report
from candor.reporting.results import ReportOptions
from candor.reporting.table import Table
from support import ROOT, predict, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

MESSAGES = ROOT / "docs/examples/messages.csv"
LOG = pandas.read_csv(MESSAGES, parse_dates=["sent"])
JOB = ["dataset=edges", f"dataset.path={MESSAGES}", "dataset.time=sent", "dataset.horizon=14d", "shortlist.size=100"]
BY_HEURISTIC = [*JOB, "method=recent_neighbours", "shortlist.backtests=1"]


def fitted(log, method=None, **options):
    predictor = LinkPredictor(method or Recent(score="neighbours"), size=100, backtests=1, best_rule=False)
    return predictor.fit(log, time="sent", horizon=timedelta(days=14), **options)


def read(tmp_path, log, **options):
    log.to_csv(tmp_path / "log.csv", index=False)
    data = EdgesDataModule(path=tmp_path / "log.csv", **options)
    return data.graph, data.notices


def test_decayed_counts_and_windows_by_hand():
    pairs, times = np.array([[0, 1], [1, 0], [1, 2], [0, 2], [2, 3]]), np.array([0.0, 10, 10, 20, 20])
    graph = Graph.from_pairs([], num_nodes=4).with_history(History.of(pairs, times, horizon=10))
    # Node 0 has 1/4 + 1/2 + 1, node 1 has 1/4 + 1/2 + 1/2 and node 3 has 1. A repeat scores its own events.
    scores = Recent(score="activity").values(graph, np.array([[0, 3], [1, 3], [0, 1]]))
    np.testing.assert_allclose(scores, [1.75, 1.25, 0.75])
    latest, first = earlier_windows(graph)
    assert (latest.new.tolist(), latest.is_foreseeable.tolist()) == ([[0, 2]], [True, False])
    assert (first.new.tolist(), first.repeats.tolist()) == ([], [[0, 1]])


def trial(found, chance=0.1):
    logits = np.full(100, np.log(chance / (1 - chance)))
    came = np.arange(100) * found % 100 < found  # evenly spaced
    return Trial(logits=logits, is_listed=np.ones(100, bool), unretrieved=0, came=came, came_unretrieved=0)


def test_a_promise_lies_between_the_models_odds_and_the_last_count():
    now = trial(0)
    assert odds_curve(now, [], are_log_odds=True)(now.logits).sum() == pytest.approx(10)
    assert odds_curve(now, [trial(40)], are_log_odds=True)(now.logits).sum() == pytest.approx(20, abs=0.1)
    assert odds_curve(now, [trial(40)], are_log_odds=False)(now.logits).sum() == pytest.approx(40, abs=0.5)


def test_the_interval_widens_with_the_drift_and_holds_under_it():
    steady, drifting = (Spread.of([50] * 8, found).promise(50, 1000) for found in ([50] * 8, [20, 120] * 4))
    assert drifting["at_least"] < steady["at_least"] < 50 < steady["at_most"] < drifting["at_most"]
    rng, rows = np.random.default_rng(0), []
    for _ in range(40):
        counts = rng.poisson(20 * np.exp(np.cumsum(rng.normal(0, 0.3, 8)))).clip(max=100)
        rows += past_promises([trial(count, 0.2) for count in counts[::-1]], are_log_odds=True)[0]
    assert 0.92 < np.mean([row["found"] >= row["at_least"] for row in rows]) < 1


def test_changing_the_future_changes_no_forecast_and_no_backtest():
    past, future = LOG[LOG.sent < "2024-04-01"], LOG[LOG.sent >= "2024-04-01"]
    other = future.assign(to=future.to.to_numpy()[::-1]).replace("U001", "a stranger")
    method = HeuristicStack(trees=5, rounds=2)
    first, second = (fitted(pandas.concat([later, past]), method, until="2024-03-31") for later in (future, other))
    for ask in (LinkPredictor.shortlist, LinkPredictor.repeats):
        pandas.testing.assert_frame_equal(ask(first), ask(second))
    (ours, theirs) = (one.notes_["forecast"]["new"] for one in (first, second))
    assert ours["backtests"] == theirs["backtests"]
    assert ours["found"] > theirs["found"]
    # Without the stranger, who moves the nodes' numbers, the log alone can stand for the backtest of a later date.
    later = fitted(LOG, method, until="2024-04-14").notes_["forecast"]["new"]["backtests"][-1]
    assert later["found"] == pytest.approx(ours["found"], abs=3)


def test_a_forecaster_that_trails_a_heuristic_is_blended_with_it_and_not_replaced(tmp_path):
    class Flat:
        def fit(self, graph, validation, context):
            raise AssertionError

        def fit_forecast(self, graph, context):
            return Forecaster(new=Odds(level=-4.0), repeats=Odds(level=-1.0))

    predictor = LinkPredictor(Flat(), size=100, backtests=2).fit(LOG, time="sent", horizon="14d", until="2024-05-31")
    summary = predictor.notes_["forecast"]
    assert "blend of the two" in predictor.statement_
    assert not summary["rule"]["makes_the_list"]
    assert summary["new"]["found"] > 2 * np.mean([row["method_found"] for row in summary["new"]["backtests"]]) + 2
    predictor.save(tmp_path / "model")
    links = predictor.shortlist()
    np.testing.assert_allclose(LinkPredictor.load(tmp_path / "model").top_links(None, top=5).score, links.score[:5])
    assert set(predictor.repeats().score) == {-1.0}


def test_a_cutoff_sees_only_its_past():
    graph = EdgesDataModule(path=MESSAGES, time="sent", horizon="14d").graph
    history, seen = graph.history, []

    class Spy:
        def fit(self, graph, validation, context):
            raise AssertionError

        def fit_forecast(self, graph, context):
            seen.append(graph)
            return Recent(score="activity")

    LinkPredictor(Spy(), size=10, backtests=2).fit(LOG, time="sent", horizon="14d")
    assert {(history.now - past.history.now) / history.horizon for past in seen} == {0, 1, 2, 3}
    for past in seen:
        known = LOG[LOG.sent <= pandas.to_datetime(past.history.now, unit="s")]
        assert len(past.history.times) == len(known)
        assert len(past.edges) == len(set(map(frozenset, known[["from", "to"]].values)))


def test_new_pairs_and_repeats_are_listed_and_counted_apart(tmp_path):
    record = run(tmp_path / "jobs/one", *BY_HEURISTIC, "dataset.until=2024-05-31", "dataset.directed=true")
    past, next_two_weeks = (
        set(map(tuple, events[["from", "to"]].values))
        for events in (LOG[LOG.sent < "2024-06-01"], LOG[LOG.sent.between("2024-06-01", "2024-06-15")])
    )
    for name, kind in (("links.csv", "new"), ("repeats.csv", "repeats")):
        rows, summary = rows_of(record.folder / name), record.notes[0]["forecast"][kind]
        pairs = [(row["source"], row["target"]) for row in rows]
        assert {pair in past for pair in pairs} == {kind == "repeats"}
        assert [row["came"] == "True" for row in rows] == [pair in next_two_weeks for pair in pairs]
        assert summary["at_least"] <= summary["found"] == len(next_two_weeks & set(pairs)) <= summary["at_most"]
        assert sum(float(row["probability"]) for row in rows) == pytest.approx(summary["promised"], abs=0.1)
    tables = {table.name: table for table in write_report(tmp_path, ReportOptions()).parts(Table)}
    assert [row[3] for row in tables["forecast"].rows] == ["backtests", "after the end"] * 2


def test_added_events_move_the_forecast(tmp_path):
    early, whole = (
        run(tmp_path / n, *BY_HEURISTIC, *more).folder for n, more in (("a", ["dataset.until=2024-06-10"]), ("b", []))
    )
    LOG[LOG.sent > "2024-06-01"].to_csv(tmp_path / "more.csv", index=False)
    rows = predict(early, None, tmp_path / "out.csv", edges=str(tmp_path / "more.csv"), top=20)
    np.testing.assert_allclose(
        *([float(r["score"]) for r in table[:20]] for table in (rows, rows_of(whole / "links.csv")))
    )
    assert 0 < storage.load(whole).predict_proba([LOG.iloc[-1, :2].tolist()])[0] < 1
    LOG[["from", "to"]].to_csv(tmp_path / "more.csv", index=False)
    with pytest.raises(CandorError, match="needs its time"):
        predict(early, None, tmp_path / "out.csv", edges=str(tmp_path / "more.csv"), top=20)


@pytest.mark.parametrize("method", ["eduq_plus", "vanilla"])
def test_each_source_of_two_sides_gets_its_own_forecast(tmp_path, method):
    LOG.assign(to="item " + LOG.to).to_csv(tmp_path / "bought.csv", index=False)
    options = ["shortlist.per_node=source", "shortlist.size=3", "shortlist.backtests=1", "trainer.max_epochs=1"]
    options += ["method.ranker.trees=2"] * (method == "eduq_plus")
    record = run(tmp_path / "run", *JOB, f"dataset.path={tmp_path}/bought.csv", f"method={method}", *options)
    rows = rows_of(record.folder / "links.csv")
    assert sorted(row["source"] for row in rows) == sorted(list(set(LOG["from"])) * 3)
    assert all(row["target"].startswith("item") for row in rows)


SECONDS = (LOG.sent - pandas.Timestamp(0)).dt.total_seconds().astype(int)


@pytest.mark.parametrize(
    ("times", "horizon"),
    [
        (LOG.sent.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), "2weeks"),
        (LOG.sent.dt.strftime("%d/%m/%Y %H:%M"), "14d"),
        (SECONDS, "336h"),
        (SECONDS * 1000, "14d"),
        ((SECONDS - SECONDS.min()) / 86_400, 14),
    ],
    ids=["iso", "day first", "unix", "milliseconds", "days"],
)
def test_times_in_any_form_and_order_give_the_same_history(tmp_path, times, horizon):
    log = LOG.assign(sent=times).sample(frac=1, random_state=0)[["sent", "from", "to"]]
    graph, _ = read(tmp_path, log, time="sent", horizon=horizon)
    np.testing.assert_allclose(graph.history.ages, (SECONDS.max() - SECONDS) / (14 * 86_400), atol=1e-6)
    assert sorted(graph.ids[graph.history.pairs[-1]]) == sorted(LOG.iloc[-1, :2])


@pytest.mark.parametrize(("times", "chosen"), [(LOG.sent, "7 days"), (1990 + LOG.index // 150, "1 year")])
def test_a_horizon_is_chosen_and_named(tmp_path, times, chosen):
    _, remarks = read(tmp_path, LOG.assign(sent=times), time=3)
    assert f"Chose a horizon of {chosen}; dataset.horizon sets another." in remarks


def test_a_log_without_rows_is_refused(tmp_path):
    with pytest.raises(CandorError, match="has no events"):
        read(tmp_path, LOG[:0], time="sent")


def test_times_that_are_not_asked_for_draw_a_warning(tmp_path):
    for time, count in ((None, 1), (False, 0)):
        warnings = [notice for notice in read(tmp_path, LOG, time=time)[1] if is_warning(notice)]
        assert sum("not a forecast" in text and "dataset.time=sent" in text for text in warnings) == count


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["dataset.horizon=100d"], "too little history for a horizon of 100 days"),
        (["dataset.horizon=soon"], "is no length of time"),
        (["dataset.until=2020-01-01"], "The log begins at 2024-01-01"),
        (["dataset.time=null"], "needs timestamped edges"),
        (["dataset.time=to"], "time"),
    ],
)
def test_what_cannot_be_forecast_is_said(tmp_path, overrides, message):
    with pytest.raises(CandorError, match=message):
        run(tmp_path, *JOB, *overrides)


def test_the_unit_of_plain_times_is_not_guessed(tmp_path):
    log = LOG.assign(sent=SECONDS - SECONDS.min())
    with pytest.raises(CandorError, match=r"if they are seconds, set dataset\.horizon=1209600\."):
        read(tmp_path, log, time="sent", horizon="14d")
    assert read(tmp_path, log, time="sent", horizon=1209600)[0].history.horizon == 14 * 86_400
