import math

import pytest
from omegaconf import OmegaConf
from scipy import stats

from candor.errors import CandorError
from candor.runner.grid.experiment import Experiment
from candor.runner.grid.search import Search
from candor.runner.objective import ready_for_a_sweeper
from support import settings

SPACE = [
    "method.lr=tag(log,interval(1e-4,1e-1))",
    "method.dropout=interval(0,0.5)",
    "method.layers=int(interval(1,3))",
    "method.hidden=choice([8],[16,8])",
]


def cells(*overrides, **search):
    return list(Experiment(name="test").cells(overrides, Search(**search)))


def test_draws_follow_their_distributions():
    rates, dropouts, layers, hidden = zip(
        *([o.partition("=")[2] for o in cell] for cell in cells(*SPACE, trials=500)), strict=True
    )
    assert stats.kstest([math.log10(float(rate)) for rate in rates], "uniform", (-4, 3)).pvalue > 0.01
    assert stats.kstest(list(map(float, dropouts)), "uniform", (0, 0.5)).pvalue > 0.01
    assert stats.chisquare([layers.count(value) for value in "123"]).pvalue > 0.01
    assert set(hidden) == {"[8]", "[16,8]"}


def test_more_trials_begin_with_the_same_ones_and_another_seed_does_not():
    five = cells(*SPACE, trials=5)
    assert cells(*SPACE, trials=8)[:5] == five
    assert not any(cell in five for cell in cells(*SPACE, trials=5, seed=1))


def test_every_data_set_and_seed_gets_the_same_trials_and_none_comes_twice():
    drawn = cells("dataset=choice(a,b)", "seed=0,1", "method.width=choice(1,2,3)", trials=20)
    assert sorted(drawn) == [
        [f"dataset={d}", f"seed={s}", f"method.width={w}"] for d in "ab" for s in "01" for w in "123"
    ]


@pytest.mark.parametrize(
    ("override", "trials", "message"),
    [
        ("method.lr=interval(0,1)", None, r"Add search\.trials"),
        ("method.lr=0.1,0.2", 3, "nothing to draw from"),
        ("method.lr=tag(log,interval(0,1))", 3, "start above 0"),
        ("+metrics.top.k=1,2", None, "is no axis"),
        ("dataset.generator.q=interval(0,1)", 3, "Validation cannot choose"),
    ],
)
def test_a_faulty_search_is_explained(override, trials, message):
    with pytest.raises(CandorError, match=message):
        cells(override, trials=trials)


def test_a_sweeper_may_not_search_for_the_worst_setting():
    sweeper = OmegaConf.create({"_target_": "OptunaSweeper", "direction": "minimize"})
    ready_for_a_sweeper(settings("optimized_metric=val/cc_risk"), sweeper)
    with pytest.raises(CandorError, match=r"hydra\.sweeper\.direction=maximize"):
        ready_for_a_sweeper(settings(), sweeper)


def test_a_key_can_be_dropped_and_added_again():
    replaced = ["~method.network", "+method.network={width:1}"]
    assert cells("method.network=a", *replaced) == [replaced]
    assert cells(*replaced, "method.network=a") == [["method.network=a"]]
