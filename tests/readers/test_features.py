from pathlib import Path

import pytest

from candor.errors import CandorError
from candor.readers.sheets.sheet import Sheet
from candor.tabular.encodings import FeatureEncoding


def sheet(*cells):
    return Sheet(path=Path("t.csv"), columns={"x": cells}, lines=list(range(2, len(cells) + 2)), remarks=[])


def test_a_columns_one_unit_is_dropped_and_any_other_refused():
    encoding = FeatureEncoding.fit(sheet("5 kg", "7,5kg", "n/a", "1 kg"), ["x"])
    assert encoding(sheet("2,5 kg", "3", "")).tolist() == [[2.5, 0], [3, 0], [5, 1]]
    with pytest.raises(CandorError, match="line 2"):
        encoding(sheet("500 g"))


def test_mixed_units_stay_categories_and_a_stray_full_stop_makes_no_new_one():
    [column] = FeatureEncoding.fit(sheet("1st", "2nd", "2nd.", "1st"), ["x"]).columns
    assert column.levels == ["1st", "2nd"]
