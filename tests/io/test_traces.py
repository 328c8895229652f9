import numpy as np
import pandas as pd
import polars as pl
import pytest

from interturn import Recording
from interturn.core.errors import InputError
from interturn.io import read, write
from interturn.io.profile import parse_scale

TIME_S = np.arange(400) / 4000


def trace(time_s=TIME_S, angle="theta", turn=2 * np.pi):
    ones = np.ones_like(time_s)
    columns = {"time": time_s, "Id": 3 * ones, "Iq": 4 * ones, "Vd": 0 * ones, "Vq": 100 * ones}
    return pl.DataFrame(columns | {angle: 50 * time_s % 1 * turn})


def assert_phases(recording):
    angle = 2 * np.pi * 50 * np.arange(recording.samples) / recording.sample_rate_hz
    np.testing.assert_allclose(recording.signals["ia"], 3 * np.cos(angle) - 4 * np.sin(angle), atol=1e-4)
    np.testing.assert_allclose(recording.signals["vb"], -100 * np.sin(angle - 2 * np.pi / 3), atol=2e-3)
    assert recording.commanded_voltages


@pytest.mark.parametrize(
    ("angle", "turn"),
    [("theta", 2 * np.pi), ("theta (deg)", 360), ("theta_deg", 360), ("theta", 360), ("angle [pu]", 1)],
)
def test_a_trace_gives_the_phases(angle, turn):
    assert_phases(read(trace(angle=angle, turn=turn)))


@pytest.mark.parametrize(
    ("heading", "factor"),
    [
        ("{} ({}rms)", 0.5**0.5),
        ("{} [k{} RMS]", 0.001 * 0.5**0.5),
        ("{}_rms", 0.5**0.5),
        ("{}_rms ({})", 0.5**0.5),
        ("{} ({}pk)", 1),
        ("{} [{} peak]", 1),
    ],
)
def test_a_trace_is_read_as_rms_or_peak_as_its_headings_say(heading, factor):
    units = {"Id": "A", "Iq": "A", "Vd": "V", "Vq": "V"}
    scaled = [(factor * pl.col(name)).alias(heading.format(name, unit)) for name, unit in units.items()]
    recording = read(trace().select("time", *scaled, "theta"))
    assert_phases(recording)
    assert not any("may be wrong" in note for note in recording.notes)


def test_a_ratio_takes_the_place_of_the_factor_from_rms():
    in_rms = trace().with_columns(pl.col("Id", "Iq") / 2**0.5).rename({"Id": "Id (Arms)", "Iq": "Iq (Arms)"})
    assert_phases(read(in_rms, scale="i=1.4142136"))


def test_an_angle_in_counts_needs_its_ratio():
    with pytest.raises(InputError, match="in counts") as asked:
        read(trace(turn=65536))
    assert_phases(read(trace(turn=65536), scale=asked.value.example))


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
def test_an_angle_is_not_interpolated_across_its_jump(turn):
    assert_phases(read(trace(TIME_S + np.r_[0, np.random.default_rng(0).uniform(-4e-5, 4e-5, 399)], turn=turn)))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_trace_is_written_as_a_trace(name, tmp_path):
    write(read(trace()), tmp_path / name)
    assert_phases(read(tmp_path / name))


def test_half_a_trace_is_refused():
    with pytest.raises(InputError, match="also needs theta"):
        read(trace(), channels="id=Id,iq=Iq")


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(TIME_S),
        pd.Index(TIME_S * 1000, name="time_ms"),
        pd.to_timedelta(TIME_S, "s"),
        pd.date_range("2026-01-15 01:00", periods=400, freq="250us", tz="Europe/Paris"),
    ],
)
def test_a_pandas_frame_takes_its_time_from_the_index(index):
    recording = read(pd.DataFrame({"Ia (mA)": np.arange(400.0) % 7, "note": "x"}, index=index))
    assert recording.sample_rate_hz == pytest.approx(4000)
    np.testing.assert_allclose(recording.signals["ia"], np.arange(400) % 7 / 1000)
    if isinstance(index, pd.DatetimeIndex):
        assert recording.start_time.isoformat() == "2026-01-15T00:00:00+00:00"


def test_arrays_take_roles_in_any_letter_case():
    recording = Recording.from_arrays({"Ia": [1, 2], "I_B": [3, 4], "VAB": [5, 6]}, 100)
    assert [(channel.role, channel.unit) for channel in recording.channels] == [("ia", "A"), ("ib", "A"), ("vab", "V")]


@pytest.mark.parametrize(
    ("text", "ratios"),
    [
        ("i=150/5,v=6600/110", {"i": 30, "v": 60}),
        ("I = 150:5; V = 6.6kV/110V", {"i": 30, "v": 60}),
        ("150 A / 5 A", {"i": 30}),
        ("i=2,5,ib=-150/5", {"i": 2.5, "ib": -30}),
        ("i=100 A/V", {"i": 100}),
        ("i=10mV/A", {"i": 100}),
    ],
)
def test_ratios_as_they_are_written(text, ratios):
    assert parse_scale(text) == pytest.approx(ratios)


@pytest.mark.parametrize("text", ["i=150/0", "i=1/2/3", "i=/5", "i=5/", "v=6,600/110", "i=5 kg", "i=nan"])
def test_what_is_no_ratio_is_refused(text):
    with pytest.raises(InputError) as refused:
        parse_scale(text)
    assert refused.value.parameter == "scale"
