"""How a recording and a diagnosis show and plot themselves in a notebook."""

import math

import numpy as np
from matplotlib.figure import Figure

from interturn.core.data.recording import Channel, Recording
from interturn.core.errors import InputError
from interturn.core.findings.results import Diagnosis
from interturn.report.page import render_page
from interturn.report.plotting.panels import panels
from interturn.report.plotting.waveforms import plot_waveforms
from interturn.report.style import COLUMN_IN, VERDICT_COLOURS, figure_html, new_figure, styled

MOST_CHANNELS = 30
_SHOWN_PANELS = ("timeline", "residual", "rotor")


def recording_html(recording: Recording) -> str:
    """Return the channels as a table, and their plot."""
    rows = [(channel, *_sizes(channel)) for channel in recording.channels[:MOST_CHANNELS]]
    plot = figure_html(plot_recording(recording), "The channels against time")
    return render_page("notebook/recording.html", recording=recording, rows=rows, plot=plot)


def diagnosis_html(diagnosis: Diagnosis) -> str:
    """Return every part's grade, the next step and the main plots, in styles that touch nothing else on the page."""
    plots = [figure_html(panel.figure(), panel.title) for panel in panels(diagnosis) if panel.name in _SHOWN_PANELS]
    return render_page("notebook/diagnosis.html", diagnosis=diagnosis, plots=plots, colours=VERDICT_COLOURS)


def plot_recording(recording: Recording) -> Figure:
    """Draw the channels against time."""
    return plot_waveforms(recording)


@styled
def plot_diagnosis(diagnosis: Diagnosis) -> Figure:
    """Draw all the plots of the diagnosis's report in one figure."""
    found = list(panels(diagnosis))
    if not found:
        raise InputError("This diagnosis holds nothing to plot. Diagnose the recording again to get its samples.")
    columns = min(2, len(found))
    rows = math.ceil(len(found) / columns)
    figure = new_figure(columns * (COLUMN_IN[0] + 0.3), rows * (COLUMN_IN[1] + 0.3))
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[1, 11] * rows)
    for place, panel in enumerate(found):
        row, column = divmod(place, columns)
        # A title within the panel would lie under its legend.
        figure.add_subfigure(grid[2 * row, column]).text(0.5, 0.2, panel.title, ha="center", weight="bold")
        panel.draw(figure.add_subfigure(grid[2 * row + 1, column]))
    return figure


def _sizes(channel: Channel) -> tuple[float, int]:
    """Return the RMS value, and the count of missing samples."""
    present = channel.values[np.isfinite(channel.values)]
    rms = float(np.linalg.norm(present)) / math.sqrt(present.size) if present.size else math.nan
    return rms, channel.values.size - present.size
