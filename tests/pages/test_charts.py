import cmath
import math
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interturn import Recording
from interturn.core.findings.results import Residual
from interturn.fleet.types import Extrapolation, Trend, TrendPoint
from interturn.server.pages.charts.geometry import number_axis, time_axis
from interturn.server.pages.charts.record import polar_chart, waveform_charts
from interturn.server.pages.charts.trend import trend_charts
from tests.server.serving import START


def drawn(chart, style):
    """Read a mark's points back in the units of the axes."""
    [path] = [mark.path for mark in chart.marks if mark.style == style]
    x, y = np.array(re.findall(r"[ML]([-\d.e]+) ([-\d.e]+)", path), float).T / 100
    return chart.x.low + x * (chart.x.high - chart.x.low), chart.y.high - y * (chart.y.high - chart.y.low)


def point(day):
    size = {
        "ampere_turns_pct": 2 * day,
        "lowest_pct": day,
        "mean_pct": day,
        "detection_limit_pct": 1,
        "current_pct": 80,
    }
    return TrendPoint(time=START + timedelta(days=day), records=1, residual_a=0.01j * day, **size)


@given(st.lists(st.floats(-1e9, 1e9) | st.just(math.nan)))
def test_an_axis_holds_every_value_between_a_few_ticks(values):
    axis = number_axis("", values)
    assert all(-0.01 <= axis.percent(value) <= 100.01 for value in values if math.isfinite(value))
    assert 2 <= len(set(axis.ticks.values())) <= 7


def test_time_ticks_are_round_and_name_the_day_at_midnight():
    axis = time_axis(START.timestamp() - 10 * 3600, START.timestamp() + 13 * 3600, UTC)
    assert list(axis.ticks.values()) == ["18:00", "1 Mar", "06:00", "12:00"]


def test_time_ticks_follow_the_plants_clock_into_summer_time():
    midnight_s = datetime(2025, 3, 29, 23, tzinfo=UTC).timestamp()
    axis = time_axis(midnight_s, midnight_s + 22 * 3600, ZoneInfo("Europe/Berlin"))
    hours = {(time_s - midnight_s) / 3600: label for time_s, label in axis.ticks.items()}
    assert hours == {0: "30 Mar", 5: "06:00", 11: "12:00", 17: "18:00"}
    assert axis.title == "30 Mar 2025 (CEST)"


@pytest.mark.parametrize("limit_pct", [0.5, 30, 1000])
def test_the_limit_and_a_rewind_after_the_last_record_are_on_the_chart(limit_pct):
    trend = Trend(points=[point(0), point(1)], limit_pct=limit_pct, extrapolation=None, summary="")
    rewound = START + timedelta(days=1.5)
    severity = trend_charts(trend, UTC, rewound=[rewound]).severity
    assert limit_pct < severity.y.high and drawn(severity, "line limit")[1] == pytest.approx(limit_pct, rel=0.001)
    assert drawn(severity, "line rewound")[0] == pytest.approx(rewound.timestamp(), abs=30)


def test_a_trend_breaks_at_a_gap_and_its_wedge_ends_on_the_limit():
    day = [START + timedelta(days=days) for days in range(20)]
    ahead = Extrapolation(slope_pct_per_day=2, earliest=day[14], time=day[15], latest=day[17])
    trend = Trend(points=[point(at) for at in (0, 1, 2, 3, 11, 12)], limit_pct=30, extrapolation=ahead, summary="")
    severity = trend_charts(trend, UTC).severity
    assert [mark.path.count("M") for mark in severity.marks if mark.style == "line main"] == [2]
    times_s, heights = drawn(severity, "area fan")
    assert (times_s - START.timestamp()) / 86400 == pytest.approx([12, 14, 17, 17], abs=0.01)
    assert heights == pytest.approx([24, 30, 30, 30], abs=0.01)


def test_the_polar_plot_is_anticlockwise_and_in_milliamperes():
    residual = Residual(value_a=0.03 + 0.12j, threshold_a=0.02, reference="baseline", sectors_deg={"A": (290, 10)})
    chart, names = polar_chart([point(1)], residual)
    assert np.ravel(drawn(chart, "dots now")) == pytest.approx([30, 120], abs=0.1)
    assert np.hypot(*drawn(chart, "line threshold")) == pytest.approx(20, abs=0.1)
    assert math.degrees(cmath.phase(complex(*names["A"]))) == pytest.approx(-30, abs=3)


def test_a_long_recording_shows_three_cycles():
    recording = Recording.from_arrays({"ib": 7 * np.sin(2 * np.pi * 50 * np.arange(100_000) / 1e5)}, 1e5)
    [chart] = waveform_charts(recording, 50)
    times_ms, currents_a = drawn(chart, "line phase-1")
    assert len(times_ms) <= 600 and times_ms[-1] == pytest.approx(60, abs=0.2)
    assert currents_a == pytest.approx(7 * np.sin(2 * np.pi * times_ms / 20), abs=0.02)
