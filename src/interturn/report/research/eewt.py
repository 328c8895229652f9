"""Plots of the first paper's method: the segmented spectrum, the modes, and the features in parallel coordinates."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import cast

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.findings.results import Finding
from interturn.core.types import FloatArray
from interturn.dsp.ewt import Decomposition, eewt
from interturn.methods.models.eewt_trees import EewtExtractor
from interturn.report.style import INK, MUTED, PAGE_WIDTH_IN, SERIES, label, new_figure, styled

Profiles = Mapping[str, ArrayLike]
"""For each class, `(features, 3)`: the 10%, 50% and 90% points of each feature."""

_DECADES = 7


@styled
def plot_segmentation(parts: Decomposition) -> Figure:
    """Draw one signal's spectrum with its envelope, the chosen flat tops and the boundaries."""
    figure = new_figure()
    axes = figure.subplots()
    to_rms = np.sqrt(2) / parts.modes.shape[-1]
    floor = max(parts.spectrum.max() * 10.0**-_DECADES, 1e-30)
    spectrum, envelope = (np.maximum(values, floor) * to_rms for values in (parts.spectrum, parts.envelope))
    axes.semilogy(parts.frequencies_hz, spectrum, color=MUTED, linewidth=0.6, label="Spectrum")
    axes.semilogy(parts.frequencies_hz, envelope, color=SERIES[0], label="Envelope")
    tops = np.interp(parts.peaks_hz, parts.frequencies_hz, envelope)
    axes.plot(parts.peaks_hz, tops, "o", color=SERIES[1], markersize=4, label="Chosen flat tops")
    lines = axes.get_xaxis_transform()
    axes.vlines(parts.boundaries_hz, 0, 1, transform=lines, color=SERIES[5], linestyle="--", label="Boundaries")
    shown_hz = 1.4 * np.nanmax([*parts.peaks_hz, *parts.boundaries_hz, parts.frequencies_hz[1]])
    axes.set(xlabel="Frequency (Hz)", ylabel="RMS current (A)", xlim=(0, min(shown_hz, parts.frequencies_hz[-1])))
    figure.legend(loc="outside upper right", ncols=4)
    return figure


@styled
def plot_modes(parts: Decomposition, sample_rate_hz: float) -> Figure:
    """Draw one signal's modes, each on its own scale."""
    figure = new_figure(height_in=0.6 + 0.62 * len(parts.modes))
    rows = figure.subplots(len(parts.modes), sharex=True, squeeze=False)[:, 0]
    time_s = np.arange(parts.modes.shape[-1]) / sample_rate_hz
    edges_hz = [0, *parts.boundaries_hz, sample_rate_hz / 2]
    for index, (axes, mode) in enumerate(zip(rows, parts.modes, strict=True)):
        axes.plot(time_s, mode, color=SERIES[0], linewidth=0.6, rasterized=True)
        band = f"Mode {index + 1}\n{edges_hz[index]:.0f} to {edges_hz[index + 1]:.0f} Hz"
        axes.text(1.01, 0.5, band, transform=axes.transAxes, va="center", color=MUTED)
        axes.set(ylabel="A", xlim=(0, time_s[-1]))
    rows[-1].set_xlabel("Time (s)")
    return figure


@styled
def plot_parallel(names: Sequence[str], profiles: Profiles, own: ArrayLike | None = None) -> Figure:
    """Draw each class's median and 10 to 90% band of every feature, and over them one recording's `own` features."""
    bands = np.array([np.asarray(profile, dtype=np.float64) for profile in profiles.values()])
    low, span = bands.min(axis=(0, 2)), np.ptp(bands, axis=(0, 2))
    span[span == 0] = 1
    figure = new_figure(max(PAGE_WIDTH_IN, 0.17 * len(names)), 3.2)
    axes, x = figure.subplots(), np.arange(len(names))
    colours = SERIES if len(bands) <= len(SERIES) else colormaps["turbo"](np.linspace(0, 1, len(bands)))
    for name, band, colour in zip(profiles, bands, colours, strict=False):
        lower, median, upper = (band.T - low) / span
        axes.fill_between(x, lower, upper, color=colour, alpha=0.4 / len(bands), linewidth=0)
        axes.plot(x, median, color=colour, label=f" {label(name, 24)}")  # matplotlib hides a leading underscore.
    if own is not None:
        scaled = np.clip((np.asarray(own) - low) / span, -0.3, 1.3)
        axes.plot(x, scaled, "o-", color=INK, markersize=3, label=" This recording")
    axes.set_xticks(x, [label(name).replace("_hz", "").replace("_", " ") for name in names], rotation=60, ha="right")
    axes.set(ylabel="Share of the training range", xlim=(-0.3, len(names) - 0.7))
    figure.legend(loc="outside upper right", ncols=min(len(bands) + 1, 7))
    return figure


def window_figures(extractor: EewtExtractor, recording: Recording) -> dict[str, Figure]:
    """Draw the decomposition of the first current's first window, as `spectrum` and `modes`."""
    windows, rate_hz = extractor.windows(recording)
    current: FloatArray = windows[0, 0]
    parts = eewt(current, rate_hz, extractor.modes)
    return {"spectrum": plot_segmentation(parts), "modes": plot_modes(parts, rate_hz)}


def finding_figures(finding: Finding, excerpt: Recording | None) -> dict[str, Figure]:
    """Return the plots behind an eewt-trees finding, by caption. Any other finding has none."""
    if "eewt" not in finding.evidence:
        return {}
    figures = {}
    if excerpt is not None:
        with suppress(InputError):  # The excerpt may be shorter than the model's window.
            drawn = window_figures(EewtExtractor.model_validate(finding.evidence["eewt"]), excerpt)
            figures["How EEWT divided the spectrum of the first current's first window"] = drawn["spectrum"]
            figures["The modes of that window, which sum to it"] = drawn["modes"]
    profiles = cast("Profiles", finding.evidence.get("profiles"))
    if profiles:
        caption = "This recording's mean features, over each class's median and 10 to 90% band in training"
        figures[caption] = plot_parallel(list(finding.features), profiles, list(finding.features.values()))
    return figures
