"""The channels of any recording against time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from interturn.core.data.recording import ROLES, Channel, Recording, unit_of
from interturn.core.types import FloatArray
from interturn.dsp.frequency import dominant_frequency_hz
from interturn.report.style import SERIES, label, new_figure, styled, time_axis

MOST_POINTS = 1200
MOST_OTHER_CHANNELS = 6
MOST_CYCLES_DRAWN = 16
CLOSE_UP_CYCLES = 3
OUTLINE_FILL = "#e9ecef"
_QUANTITIES = {"A": "Current", "V": "Voltage", "rad": "Angle"}


@styled
def plot_waveforms(recording: Recording, *, start_s: float = 0.0) -> Figure:
    """Draw currents, voltages and any other channels. A long recording gets its outline and a close-up of its middle.

    `start_s` is the time of the first sample.
    """
    figure = new_figure(height_in=0.75 + 1.05 * len(_rows(recording)))
    if recording.log:
        _draw_log(figure, recording, recording.log.readings.time_s)
    else:
        draw_waveforms(figure, recording, start_s=start_s)
    return figure


@styled
def draw_waveforms(figure: FigureBase, recording: Recording, *, start_s: float = 0.0, narrow: bool = False) -> None:
    """Draw into a given figure. A `narrow` one has no room for a close-up, or for a legend at its side."""
    rows = _rows(recording)
    frequency_hz = dominant_frequency_hz(
        [channel.values for channel in next(iter(rows.values()))], recording.sample_rate_hz
    )
    period = recording.sample_rate_hz / frequency_hz if frequency_hz else recording.samples
    close_up = max(round(CLOSE_UP_CYCLES * period), 30)
    views = [slice(0, recording.samples)]
    if recording.samples > 3 * close_up and not narrow:
        middle = recording.samples // 2
        views.append(slice(middle, middle + close_up))

    grid = figure.subplots(len(rows), len(views), squeeze=False, sharex="col", sharey="row")
    for row, (quantity, channels) in zip(grid, rows.items(), strict=True):
        for axes, view in zip(row, views, strict=True):
            _draw(axes, channels, view, period, start_s, recording.sample_rate_hz)
        row[0].set_ylabel(quantity)
        names = [label(channel.name, 16) for channel in channels]
        if narrow:
            names = [label(channel.name, 8) for channel in channels]
            tight = {"borderpad": 0, "borderaxespad": 0.1, "columnspacing": 1, "handlelength": 1}
            row[-1].legend(row[-1].lines, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, **tight)
            row[-1].locator_params(axis="x", nbins=4)
        else:
            row[-1].legend(row[-1].lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
    figure.align_ylabels()
    for axes in grid[-1]:
        axes.set_xlabel("Time (s)")
    if len(views) > 1:
        grid[0, 1].set_title("Close-up")
        grid[0, 1].locator_params(axis="x", nbins=5)


def _draw_log(figure: Figure, recording: Recording, time_s: FloatArray) -> None:
    """Draw a meter's readings at their own times."""
    rows = _rows(recording)
    panels = figure.subplots(len(rows), 1, squeeze=False, sharex=True)[:, 0]
    since_s = time_s - time_s[:1]
    origin, unit_s = time_axis(panels[-1], float(since_s.max(initial=0)), recording.start_time)
    for axes, (quantity, channels) in zip(panels, rows.items(), strict=True):
        for channel in channels:
            axes.plot(origin + since_s / unit_s, channel.values, linewidth=0.8, rasterized=since_s.size > MOST_POINTS)
        names = [label(channel.name, 16) for channel in channels]
        axes.legend(axes.lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)
        axes.set_ylabel(quantity)
        axes.margins(x=0)


def _rows(recording: Recording) -> dict[str, list[Channel]]:
    """Group channels by the axis that they share, keyed by its label."""
    by_role = {channel.role: channel for channel in recording.channels}
    others = [channel for channel in recording.channels if channel.role is None][:MOST_OTHER_CHANNELS]
    rows: dict[str, list[Channel]] = {}
    for channel in [by_role[role] for role in ROLES if role in by_role] + others:
        quantity = _QUANTITIES[unit_of(channel.role)] if channel.role else "Other"
        rows.setdefault(f"{quantity} ({label(channel.unit, 10)})" if channel.unit else quantity, []).append(channel)
    return rows


def _draw(axes: Axes, channels: list[Channel], view: slice, period: float, start_s: float, rate_hz: float) -> None:
    for index, channel in enumerate(channels):
        colour = SERIES[ROLES.index(channel.role) % 3 if channel.role else index]
        values = channel.values[view]
        outlined = values.size > max(MOST_CYCLES_DRAWN * period, 200)
        if not outlined and values.size <= MOST_POINTS:
            time_s = start_s + (view.start + np.arange(values.size)) / rate_hz
            axes.plot(time_s, values, color=colour, marker="." if values.size < 30 else "", linewidth=0.9)
            continue
        # Each block keeps its least and greatest value, so no peak is lost. An outline's blocks hold whole cycles.
        block = max(math.ceil(4 * values.size / MOST_POINTS), math.ceil(1.1 * period) if outlined else 1)
        first = np.linspace(0, values.size, values.size // block, endpoint=False).astype(np.int64)
        low, high = np.fmin.reduceat(values, first), np.fmax.reduceat(values, first)
        time_s = start_s + (view.start + first + block / 2) / rate_hz
        axes.fill_between(time_s, low, high, color=OUTLINE_FILL if outlined else colour, linewidth=0)
        axes.plot(np.r_[time_s, np.nan, time_s], np.r_[low, np.nan, high], color=colour, linewidth=0.8)
    axes.margins(x=0)
