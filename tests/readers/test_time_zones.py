"""Times with a zone are the moments that they name."""

import pandas
import pytest

from candor.baselines.links.recent import Recent
from candor.datamodules.links.edges import EdgesDataModule
from candor.errors import CandorError, CandorWarning
from candor.estimators import LinkPredictor
from candor.tabular.encodings import FeatureEncoding, TimeColumn
from candor.tabular.feature_roles import feature_role
from candor.tabular.frames import from_python
from candor.tabular.times import parse_times
from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

NOON = pandas.Timestamp("2024-05-01 12:00", tz="UTC").timestamp()
LOG = pandas.read_csv(ROOT / "docs/examples/messages.csv", parse_dates=["sent"])


def written(log, zone):
    return log.assign(sent=log.sent.dt.strftime(f"%Y-%m-%d %H:%M:%S {zone}"))


@pytest.mark.parametrize(
    ("text", "ahead"),
    [
        ("2024-05-01 12:00 UTC+2", 2),
        ("2024-05-01 12:00 utc +2", 2),
        ("2024-05-01T12:00:00UTC+02:00", 2),
        ("2024-05-01 12:00 GMT-5", -5),
        ("2024-05-01 12:00 UTC−3", -3),
        ("2024-05-01 12:00 UTC+5:30", 5.5),
        ("2024-05-01 12:00 (UTC-03:30)", -3.5),
        ("2024-05-01 12:00:00 +0200 CEST", 2),
        ("2024-05-01T12:00+02:00[Europe/Paris]", 2),
        ("Wed May 01 2024 12:00:00 GMT+0200 (Central European Summer Time)", 2),
        ("Wed May 01 12:00:00 GMT+02:00 2024", 2),
        ("May 1, 2024 at 12:00 PM GMT+10", 10),
        ("01.05.2024 12:00 GMT+1", 1),
    ],
)
def test_an_offset_says_how_far_a_zone_is_ahead_of_utc(text, ahead):
    assert parse_times([text, "2024-05-01 12:00 UTC"], "day_first").tolist() == [NOON - 3600 * ahead, NOON]


@pytest.mark.parametrize("zone", ["CST", "CET+1"])
def test_an_abbreviated_zone_is_refused(tmp_path, zone):
    written(LOG[:50], zone).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(CandorError, match="abbreviates its time zone"):
        EdgesDataModule(path=tmp_path / "log.csv", time="sent").load()


@pytest.mark.parametrize("name", ["utc_plus_2.csv", "js_dates.csv"])
def test_a_log_ends_when_it_says(user_files, name):
    history = EdgesDataModule(path=user_files / "exports" / name, time="time", horizon="4h").graph.history
    assert history.moment(history.now) == "2024-05-02 23:50"


def test_a_date_feature_is_read_as_its_model_read_it():
    frame = from_python(pandas.DataFrame({"seen": ["2024-05-01 12:00 UTC", "2024-05-01 18:00 UTC+3"]}), "X")
    assert FeatureEncoding.fit(frame, [feature_role(frame["seen"])])(frame).ravel().tolist() == [0, 3 / 24]
    saved_earlier = TimeColumn(name="seen", fill=NOON, marks_missing=False, origin=NOON, scale=86_400)
    assert FeatureEncoding(columns=[saved_earlier])(frame).ravel().tolist() == [0, 9 / 24]


def test_added_events_are_read_as_the_models_log_was(tmp_path):
    predictor = LinkPredictor(Recent(score="activity"), size=10, backtests=1)
    predictor.fit(LOG[:1500], time="sent", horizon="14d").save(tmp_path)
    more, last = written(LOG[1500:1600], "UTC+2"), LOG.sent[1599].timestamp()
    assert LinkPredictor.load(tmp_path).add(more).graph_.history.now == last - 7200

    # This model was saved when the sign was reversed, so the events that it holds may be shifted in that way.
    earlier = LinkPredictor.load(ROOT / "tests/stored/format3/forecast")
    with pytest.warns(CandorWarning, match="Train it again"):
        earlier.add(pandas.DataFrame({"source": [0], "target": [3], "day": ["2024-05-01 12:00 UTC+2"]}))
    assert earlier.graph_.history.now == NOON + 7200
