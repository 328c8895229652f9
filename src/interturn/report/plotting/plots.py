"""The evidence behind a verdict: its timeline, the residual's place, and the spectra, each drawn into a figure."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.findings.checks import RotorSpectrum
from interturn.core.findings.results import Diagnosis, Event, Residual, Timeline
from interturn.core.support.quantities import amperes
from interturn.core.types import BoolArray, ComplexArray, FloatArray, IntArray
from interturn.dsp.clarke import clarke
from interturn.methods.checks.rotor import ACT_DB, WATCH_DB
from interturn.report.style import INK, MUTED, SERIES, VERDICT_COLOURS, styled, time_axis
from interturn.report.text import start_time

HIGHEST_HARMONIC = 8
MAINS_HZ = 60
FLOOR_DB = -110
MOST_POINTS = 1500
FEWEST_SAMPLES = 8
_NOT_JUDGED = "#9aa4af"


@styled
def draw_timeline(figure: FigureBase, timeline: Timeline, diagnosis: Diagnosis) -> None:
    """Draw the residual, the load current and any change of frequency, shading events and what was not judged."""
    residual_a = np.abs(timeline.residual_a)
    known_hz = timeline.frequency_hz[np.isfinite(timeline.frequency_hz)]
    traces = {"Unexplained\nI2 (A)": residual_a} if np.isfinite(residual_a).any() else {}
    traces["Current\n(A)"] = timeline.current_a
    if known_hz.size and np.ptp(np.percentile(known_hz, [5, 95])) > 0.03 * np.median(known_hz):
        traces["Supply\n(Hz)"] = timeline.frequency_hz

    heights = [1.6, 1, 1][: len(traces)]
    panels = figure.subplots(len(traces), 1, sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    origin, unit_s = time_axis(panels[-1], float(timeline.time_s[-1]), start_time(diagnosis))
    time = origin + timeline.time_s / unit_s
    step = float(np.median(np.diff(time)))
    unsteady = [(time[first] - step / 2, time[stop - 1] + step / 2) for first, stop in _runs(~timeline.steady)]
    events = [(origin + event.start_s / unit_s, origin + event.end_s / unit_s) for event in diagnosis.events]
    for axes, (name, values) in zip(panels, traces.items(), strict=True):
        shown = _peaks(values)
        # No line is drawn across a gap in the record.
        gaps = 1 + np.flatnonzero(np.diff(time[shown]) > max(5 * step, 0.01 * float(np.ptp(time))))
        x, y = (np.insert(series[shown], gaps, np.nan) for series in (time, values))
        axes.plot(x, y, color=INK, marker="." if values.size < 20 else "", linewidth=0.9)
        if values is residual_a and diagnosis.residual:
            axes.axhline(diagnosis.residual.threshold_a, color=MUTED, linestyle="--", label="Threshold")
        _shade(axes, unsteady, _NOT_JUDGED, "Not judged")
        _shade(axes, events, VERDICT_COLOURS[diagnosis.verdict], "Event")
        axes.margins(x=0)
        axes.set(ylabel=name, ylim=(0, 1.15 * axes.get_ylim()[1]))
    handles, names = panels[0].get_legend_handles_labels()
    if handles:
        figure.legend(
            handles, names, loc="outside upper right", ncols=3, borderpad=0, handlelength=1.3, columnspacing=1
        )
    figure.align_ylabels()


def _shade(axes: Axes, spans: Sequence[tuple[float, float]], colour: str, name: str) -> None:
    if spans:
        bars = [(start, end - start) for start, end in spans]
        across = axes.get_xaxis_transform()
        axes.broken_barh(bars, (0, 1), transform=across, color=colour, alpha=0.16, linewidth=0, label=name)


def _runs(flags: BoolArray) -> IntArray:
    """The start and stop of each run of true values, shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _peaks(values: FloatArray) -> IntArray:
    """The indices to draw: all of a short trace, and the highest point of each block of a long one."""
    block = math.ceil(values.size / MOST_POINTS)
    padded = np.pad(np.nan_to_num(values, nan=-np.inf), (0, -values.size % block), constant_values=-np.inf)
    indices: IntArray = np.arange(0, values.size, block) + np.argmax(padded.reshape(-1, block), axis=1)
    return indices


@styled
def draw_residual(figure: FigureBase, residual: Residual, colour: str, events: Sequence[Event] = ()) -> None:
    """Draw the residual among the sectors where a short on each winding would put it, with the threshold's circle."""
    reach_a = 1.3 * max(abs(residual.value_a), 1.3 * residual.threshold_a, 1e-6, *(e.residual_a for e in events))
    axes = figure.add_subplot(projection="polar")
    for shade, (winding, (first_deg, last_deg)) in zip(SERIES, residual.sectors_deg.items(), strict=False):
        arc = np.radians(first_deg + np.linspace(0, (last_deg - first_deg) % 360, 41))
        axes.fill_between(arc, residual.threshold_a, reach_a, color=shade, alpha=0.17, linewidth=0)
        axes.text(arc[20], 0.89 * reach_a, winding, color=shade, size=12, weight="bold", ha="center", va="center")
    circle = np.linspace(0, 2 * np.pi, 121)
    threshold = f"Threshold, {amperes(residual.threshold_a)}"
    axes.plot(circle, np.full_like(circle, residual.threshold_a), "--", color=MUTED, label=threshold)
    if len(events) > 1:
        angles, sizes_a = [math.radians(e.angle_deg) for e in events], [e.residual_a for e in events]
        axes.plot(angles, sizes_a, "o", color=colour, fillstyle="none", markersize=5, label="Each event")
    size_a, angle = cmath.polar(residual.value_a)
    found = f"Found, {amperes(size_a)} at {round(math.degrees(angle))}°".replace("-", "−")
    axes.plot([angle, angle], [0, size_a], color=colour, linewidth=1.8, marker="o", markevery=[1], label=found)

    axes.set(ylim=(0, reach_a), yticklabels=[])
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.set_xticks(np.radians(np.arange(0, 360, 60)), ["0°", "60°", "120°", "180°", "−120°", "−60°"])
    axes.tick_params(pad=2)
    figure.legend(loc="outside lower center", borderpad=0)


def unbroken_currents(recording: Recording) -> Recording | None:
    """Return the currents over their longest stretch without a gap, or None if that is too short to draw."""
    channels = tuple(channel for channel in recording.channels if channel.role in CURRENTS)
    runs = _runs(np.isfinite(np.sum([channel.values for channel in channels], axis=0))) if channels else ()
    first, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    if stop - first < FEWEST_SAMPLES:
        return None
    return replace(recording, channels=channels).between(
        first / recording.sample_rate_hz, stop / recording.sample_rate_hz
    )


def current_spectrum(recording: Recording) -> tuple[FloatArray, FloatArray] | None:
    """Return frequencies in Hz and levels in dB of the strongest line, for `unbroken_currents`; None if they are flat.

    Three currents give both signs of frequency, with the motor's own rotation positive, so that I2 stands at −f.
    Otherwise the spectrum is the first current's.
    """
    currents = np.array(list(recording.signals.values()))
    signed = len(currents) == 3
    signal: ComplexArray = np.array([1, 1j]) @ clarke(currents) if signed else currents[0]
    window = 1.0 if recording.kind == "cycle" else np.hanning(signal.size)
    size = np.fft.fftshift(np.abs(np.fft.fft((signal - signal.mean()) * window)))
    if size.max() <= 1e-9 * np.abs(signal).sum():
        return None
    frequency_hz = np.fft.fftshift(np.fft.fftfreq(signal.size, 1 / recording.sample_rate_hz))
    level_db = 20 * np.log10(np.maximum(size / size.max(), 10 ** (FLOOR_DB / 20)))
    if not signed:
        return frequency_hz[frequency_hz >= 0], level_db[frequency_hz >= 0]
    return (frequency_hz, level_db) if frequency_hz[size.argmax()] > 0 else (-frequency_hz[::-1], level_db[::-1])


@styled
def draw_spectrum(
    figure: FigureBase, frequency_hz: FloatArray, level_db: FloatArray, *, discrete: bool, running: bool
) -> None:
    """Draw a `current_spectrum`: as stems if it is `discrete`, and with I1 and I2 marked if the motor was `running`."""
    axes = figure.add_subplot()
    supply_hz = frequency_hz[level_db.argmax()]
    near = np.abs(frequency_hz) <= HIGHEST_HARMONIC * (supply_hz if running else max(supply_hz, MAINS_HZ))
    frequency_hz, level_db = frequency_hz[near], level_db[near]
    bottom_db = max(FLOOR_DB, min(-60.0, float(np.percentile(level_db, 10))))
    if discrete:
        axes.vlines(frequency_hz, bottom_db, level_db, color=SERIES[0], linewidth=2)
    else:
        shown = _peaks(level_db)
        axes.plot(frequency_hz[shown], level_db[shown], linewidth=0.7)
    if running and frequency_hz[0] < 0:
        for name, line_hz in (("I1", supply_hz), ("I2", -supply_hz)):
            line_db = max(bottom_db, level_db[np.abs(frequency_hz - line_hz).argmin()])
            axes.plot(line_hz, line_db, "o", color=INK, markersize=3)
            axes.annotate(name, (line_hz, line_db), xytext=(0, 4), textcoords="offset points", ha="center")
    axes.margins(x=0.01)
    axes.set(xlabel="Frequency (Hz)", ylabel="Level (dB)", ylim=(bottom_db, 16))


@styled
def draw_rotor_spectrum(figure: FigureBase, spectrum: RotorSpectrum) -> None:
    """Draw the spectrum around the fundamental, with the grades' levels and the bands where a broken bar shows."""
    axes = figure.add_subplot()
    supply_hz, (near_hz, far_hz) = spectrum.supply_hz, spectrum.searched_hz
    bottom_db = max(FLOOR_DB, min(-70.0, float(np.percentile(spectrum.level_db, 10))))
    shown = _peaks(spectrum.level_db)
    axes.plot(supply_hz + spectrum.offset_hz[shown], spectrum.level_db[shown], linewidth=0.8)
    axes.vlines(supply_hz, bottom_db, 0, color=SERIES[0], linewidth=2)
    bands = [(supply_hz - far_hz, supply_hz - near_hz), (supply_hz + near_hz, supply_hz + far_hz)]
    _shade(axes, bands, _NOT_JUDGED, "Searched")
    for name, level_db, verdict, dashes in (("Watch", WATCH_DB, "suspect", ":"), ("Act", ACT_DB, "fault", "--")):
        axes.axhline(level_db, color=VERDICT_COLOURS[verdict], linestyle=dashes, label=name)  # type: ignore[index]
    if spectrum.sideband_hz:
        offsets_hz = spectrum.sideband_hz * np.array([-1, 1])
        levels_db = np.interp(offsets_hz, spectrum.offset_hz, spectrum.level_db)
        axes.plot(supply_hz + offsets_hz, levels_db, "o", color=INK, fillstyle="none")
    limits_hz = supply_hz + spectrum.offset_hz[[0, -1]]
    axes.set(xlabel="Frequency (Hz)", ylabel="Level (dB)", xlim=limits_hz, ylim=(bottom_db, 3))
    figure.legend(loc="outside upper right", ncols=3, borderpad=0, handlelength=1.5, columnspacing=1)
