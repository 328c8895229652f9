from datetime import UTC, datetime

import pytest

from interturn.core.errors import InputError
from interturn.core.support.times import parse_time, parse_times, time_in_name


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-31T14:30:00Z",
        "2024-03-31 16:30+02:00",
        " 2024/3/31 14:30 ",
        "20240331T143000",
        "31.03.2024 14:30:00,000",
        "31/03/24 14:30",
        "3/31/2024 2:30 PM",
        "31-Mar-2024 14:30:00 UTC",
        "March 31st, 2024 at 2:30 p.m.",
        "Sun, 31 Mar 2024 09:30:00 -0500",
        "1711895400",
        "45382.6041666667",
        "1711895400000",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_time(text) == datetime(2024, 3, 31, 14, 30, tzinfo=UTC)


def test_an_ambiguous_date_is_refused():
    with pytest.raises(InputError, match="day or the month first"):
        parse_time("01/02/2024")


def test_one_clear_date_settles_a_column():
    assert [moment.month for moment in parse_times(["01/02/2024", "13/02/2024"])] == [2, 2]
    assert [moment.month for moment in parse_times(["01/02/2024", "01/13/2024"])] == [1, 1]


@pytest.mark.parametrize(
    "text", ["", "soon", "14:30", "2024-02-30", "31 Foo 2024", "2024-03-31 25:00", "0001-01-01T00:00+05:00"]
)
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="not a date and time"):
        parse_time(text)


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("2026-01-15.csv", "2026-01-15T00:00:00"),
        ("pump_20260115_1430.csv", "2026-01-15T14:30:00"),
        ("2026-01-15_0099.csv", "2026-01-15T00:00:00"),
        ("sn20191104 2026-01-15T14-30-05.csv", "2026-01-15T14:30:05"),
        ("20261345.csv", None),
    ],
)
def test_the_time_in_a_name(name, moment):
    found = time_in_name(name)
    assert (found and found.isoformat()[:19]) == moment
