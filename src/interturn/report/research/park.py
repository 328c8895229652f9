"""Plots of the Cubist paper: Park's ellipse, predicted against true, and the distribution of errors."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.support.quantities import amperes
from interturn.core.types import FloatArray
from interturn.dsp.clarke import clarke, fit_ellipse
from interturn.dsp.cycles import averaged_cycles
from interturn.report.style import INK, MUTED, SERIES, label, new_figure, styled

DRAWN_POINTS = 120
DRAWN_BLOCKS = 10


@styled
def draw_ellipse(figure: FigureBase, recording: Recording, frequency_hz: float) -> None:
    """Draw Park's vector of three currents' averaged cycles, with its principal axes and a circle of equal area."""
    currents = np.array([recording.signals[role] for role in CURRENTS])
    cycles = averaged_cycles(currents, recording.sample_rate_hz, frequency_hz, most=DRAWN_BLOCKS, points=DRAWN_POINTS)
    ellipse = fit_ellipse(clarke(cycles.reshape(3, -1)))
    axes = figure.add_subplot(aspect="equal")
    circle = math.sqrt(ellipse.major * ellipse.minor) * np.exp(2j * np.pi * np.linspace(0, 1, DRAWN_POINTS))
    axes.plot(circle.real, circle.imag, "--", color=MUTED, linewidth=0.8, label="Circle")
    for block in range(cycles.shape[1]):
        vector = clarke(cycles[:, block, np.arange(DRAWN_POINTS + 1) % DRAWN_POINTS])
        name = "" if block else f"Eccentricity {ellipse.eccentricity:.3f}"
        axes.plot(*(vector - np.array(ellipse.centre)[:, None]), color=INK, linewidth=0.7, label=name)
    for name, length, angle, colour in (
        ("Major", ellipse.major, ellipse.angle_rad, SERIES[5]),
        ("Minor", ellipse.minor, ellipse.angle_rad + np.pi / 2, SERIES[4]),
    ):
        ends = np.outer([math.cos(angle), math.sin(angle)], [0, length])
        axes.plot(*ends, color=colour, linewidth=1.6, marker="o", markersize=3, label=f"{name} {amperes(length)}")
    # Square, so that the line that an open phase draws does not collapse the panel.
    reach = 1.1 * np.abs(axes.dataLim.extents).max() or 1.0
    axes.set(xlabel="d (A)", ylabel="q (A)", xlim=(-reach, reach), ylim=(-reach, reach))
    figure.legend(loc="outside lower center", ncols=2, borderpad=0, columnspacing=1)


@styled
def plot_predictions(
    truth: FloatArray, predicted: Mapping[str, FloatArray], target: str, bounds: FloatArray | None = None
) -> Figure:
    """Draw a panel of predicted against true values for each learner. Points outside their `bounds` are marked."""
    figure = new_figure(min(3.6 * len(predicted), 7.4), 3.4 if len(predicted) < 3 else 2.7)
    panels = figure.subplots(1, len(predicted), sharex=True, sharey=True, squeeze=False)[0]
    missed = np.zeros(len(truth), dtype=bool) if bounds is None else (truth < bounds[:, 0]) | (truth > bounds[:, 1])
    for axes, (name, values) in zip(panels, predicted.items(), strict=True):
        axes.plot(*[[truth.min(), truth.max()]] * 2, color=MUTED, linewidth=0.8)
        _dots(axes, truth[~missed], values[~missed], SERIES[0])
        if missed.any():
            _dots(axes, truth[missed], values[missed], SERIES[5], "Outside its 90% interval")
            axes.legend(loc="upper left", handletextpad=0)
        axes.set(title=label(name), xlabel=f"True {label(target, 30)}")
    panels[0].set_ylabel("Predicted")
    return figure


def _dots(axes: Axes, x: FloatArray, y: FloatArray, colour: str, name: str = "") -> None:
    axes.scatter(x, y, s=12, color=colour, alpha=0.5, linewidths=0, rasterized=True, label=name)


@styled
def plot_errors(errors: Mapping[str, FloatArray], target: str) -> Figure:
    """Draw each learner's errors: a box for the middle half, whiskers for 90%, and every error beyond them."""
    figure = new_figure(height_in=0.9 + 0.45 * len(errors))
    axes = figure.add_subplot()
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.boxplot(
        list(errors.values()),
        tick_labels=[label(name) for name in errors],
        orientation="horizontal",
        whis=(5, 95),
        widths=0.5,
        medianprops={"color": SERIES[0], "linewidth": 1.6},
        flierprops={"marker": ".", "markersize": 4, "markeredgewidth": 0, "markerfacecolor": SERIES[5]},
    )
    axes.invert_yaxis()
    axes.set_xlabel(f"Predicted less true {label(target, 40)}")
    return figure
