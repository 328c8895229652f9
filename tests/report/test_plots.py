import cmath

import numpy as np
import pytest

from interturn import Channel, Recording
from interturn.core.errors import InputError
from interturn.core.findings.results import Residual
from interturn.report.plotting.plots import current_spectrum, draw_residual, unbroken_currents
from interturn.report.plotting.waveforms import plot_waveforms
from interturn.report.style import new_figure, save_figure


def currents(samples, *, unbalance=0.0, direction=1):
    angle = 2 * np.pi * 50 * np.arange(samples) / 1000
    shifts = direction * 2 * np.pi / 3 * np.arange(3)
    waves = [np.cos(angle - shift) + unbalance * np.cos(angle + shift) for shift in shifts]
    return dict(zip(("ia", "ib", "ic"), waves, strict=True))


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("samples", "kind"), [(1000, "waveform"), (20, "cycle")])
def test_one_percent_of_i2_stands_at_minus_40_db_against_the_rotation(direction, samples, kind):
    recording = Recording.from_arrays(currents(samples, unbalance=0.01, direction=direction), 1000, kind=kind)
    frequency_hz, level_db = current_spectrum(recording)
    assert np.interp([50, -50], frequency_hz, level_db) == pytest.approx([0, -40], abs=0.01)


def test_the_longest_stretch_without_a_gap_is_chosen():
    waves = currents(1000)
    waves["ia"][100] = waves["ic"][700] = np.nan
    whole = unbroken_currents(Recording.from_arrays(waves | {"va": np.full(1000, np.nan)}, 1000))
    assert whole.roles == ("ia", "ib", "ic")
    assert np.array_equal(whole.signals["ib"], waves["ib"][101:700])


def test_the_residual_and_a_sector_across_180_degrees_lie_where_they_should():
    residual = Residual(
        value_a=cmath.rect(0.3, 1), threshold_a=0.1, reference="record", sectors_deg={"BC": (150, -170)}
    )
    figure = new_figure()
    draw_residual(figure, residual, "red")
    (axes,) = figure.axes
    assert axes.lines[-1].get_xydata()[-1] == pytest.approx([1, 0.3])
    assert np.degrees(axes.texts[0].get_position()[0]) == pytest.approx(170)


def test_a_long_recording_is_outlined_in_few_points_and_keeps_its_spike():
    waves = currents(1_000_000)
    waves["ia"][123_457] = 9
    outline, close_up = plot_waveforms(Recording.from_arrays(waves, 1000)).axes
    assert outline.lines[0].get_ydata().size < 1000
    assert np.nanmax(outline.lines[0].get_ydata()) == 9
    assert np.ptp(close_up.lines[0].get_xdata()) == pytest.approx(0.06, abs=0.002)


@pytest.mark.parametrize("samples", [0, 1, 5000])
@pytest.mark.filterwarnings("error")
def test_channels_without_roles_are_drawn_by_unit(samples, tmp_path):
    channels = (Channel("_$x^$", np.ones(samples), "V"), Channel("Speed", np.full(samples, np.inf), "rpm"))
    figure = plot_waveforms(Recording(channels, 1000))
    save_figure(figure, tmp_path / "plot.svg")
    assert [axes.get_ylabel() for axes in figure.axes] == ["Other (V)", "Other (rpm)"]
    assert "_$x^$" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(InputError, match=r"\.png"):
        save_figure(figure, tmp_path / "plot.csv")
