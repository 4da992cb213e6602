import pytest

from candor.errors import CandorError
from candor.readers.formats import read_table
from candor.readers.headers import with_header
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.feature_roles import feature_role


@pytest.fixture
def table(tmp_path):
    def read(*lines):
        (tmp_path / "t.csv").write_text("\n".join(lines))
        return with_header(read_table(tmp_path / "t.csv", separator=";"))

    return read


def fitted(frame):
    return FeatureEncoding.fit(frame, [feature_role(frame[name]) for name in frame])


def test_a_columns_one_unit_is_dropped_and_any_other_refused(table):
    encoding = fitted(table("x", "5 kg", "7,5kg", "n/a", "1 kg"))
    assert encoding(table("x;id", "2,5 kg;a", "3;b", ";c")).tolist() == [[2.5, 0], [3, 0], [5, 1]]
    with pytest.raises(CandorError, match="line 2"):
        encoding(table("x", "500 g"))


def test_mixed_units_stay_categories_and_a_stray_full_stop_makes_no_new_one(table):
    [column] = fitted(table("x", "1st", "2nd", "2nd.", "1st")).columns
    assert column.levels == ["1st", "2nd"]


@pytest.mark.parametrize("copies", [1, 600])
def test_a_later_file_is_read_with_the_training_files_decimals(table, copies):
    encoding = fitted(old := table("a;b", *["1,5;1.230", "2;2.000"] * copies))
    assert encoding(old)[-2:].tolist() == [[1.5, 1230], [2, 2000]]
    assert encoding(table("a;b", "2;1.234")).tolist() == [[2, 1234]]
