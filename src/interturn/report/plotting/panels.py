"""The plots that a diagnosis has the evidence for."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure, FigureBase

from interturn.core.findings.results import Diagnosis, Exhibits
from interturn.report.plotting import plots
from interturn.report.plotting.waveforms import draw_waveforms
from interturn.report.research.park import draw_ellipse
from interturn.report.style import COLUMN_IN, VERDICT_COLOURS, new_figure, styled

CYCLES_SHOWN = 3
_FEWEST_ELLIPSE_CYCLES = 3


class Panel(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[FigureBase], None]

    @styled
    def figure(self) -> Figure:
        """Draw it alone, one column wide."""
        figure = new_figure(*COLUMN_IN)
        self.draw(figure)
        return figure


def panels(diagnosis: Diagnosis) -> Iterator[Panel]:
    """Yield the plots in the order of a report. A diagnosis read back from JSON has only the polar one."""
    exhibits, residual = diagnosis.exhibits, diagnosis.residual
    if exhibits and (timeline := exhibits.timeline) and timeline.time_s.size > 1:
        draw = partial(plots.draw_timeline, timeline=timeline, diagnosis=diagnosis)
        caption = "The whole record. Starts, stops and ramps are left out."
        if diagnosis.point and diagnosis.point.drive:
            caption = "The whole record. Every cycle above a quarter of the highest voltage is judged."
        yield Panel("timeline", "Trend" if exhibits.excerpt.log else "Timeline", caption, draw)
    if residual and diagnosis.cause != "open_phase":  # Whose angle would seem to blame a winding.
        caption = "Inside the dashed circle is normal."
        caption += " A short pushes the point into its own winding's sector." if residual.sectors_deg else ""
        colour = VERDICT_COLOURS[diagnosis.verdict]
        draw = partial(plots.draw_residual, residual=residual, colour=colour, events=diagnosis.events)
        yield Panel("residual", "Where the unexplained I2 lies", caption, draw)
    if exhibits and exhibits.rotor_spectrum:
        caption = "The current close to the supply's frequency. A broken bar raises a line in each grey band."
        draw = partial(plots.draw_rotor_spectrum, spectrum=exhibits.rotor_spectrum)
        yield Panel("rotor", "Rotor spectrum", caption, draw)
    if exhibits and exhibits.excerpt.samples and not exhibits.excerpt.log:
        yield from _of_the_samples(diagnosis, exhibits)


def _of_the_samples(diagnosis: Diagnosis, exhibits: Exhibits) -> Iterator[Panel]:
    excerpt, point, running = exhibits.excerpt, diagnosis.point, diagnosis.condition == "running"
    # A steady stretch has no outline worth showing, so a few of its cycles get the whole width.
    known_hz = _excerpt_hz(diagnosis)
    shown_s = CYCLES_SHOWN / known_hz if known_hz else excerpt.duration_s
    skipped_s = max(0.0, (excerpt.duration_s - shown_s) / 2)
    cycles = excerpt if excerpt.kind == "cycle" else excerpt.between(skipped_s, skipped_s + shown_s)
    caption = "From the stretch that was judged, after any correction of the hook-up."
    draw = partial(draw_waveforms, recording=cycles, start_s=exhibits.excerpt_start_s + skipped_s, narrow=True)
    yield Panel("waveforms", "Waveforms", caption if running else "As recorded, or the first seconds of it.", draw)

    currents = plots.unbroken_currents(excerpt)
    if currents is None:
        return
    if spectrum := plots.current_spectrum(currents):
        caption = "Levels are relative to the strongest line."
        if point:
            caption = "Negative frequencies turn against the motor. A short raises the line marked I2."
        if point and point.drive:
            caption = "The drive holds I2 down, so a short shows mostly in the voltages."
        frequency_hz, level_db = spectrum
        discrete = currents.kind == "cycle"
        draw = partial(
            plots.draw_spectrum, frequency_hz=frequency_hz, level_db=level_db, discrete=discrete, running=running
        )
        yield Panel("spectrum", "Spectrum of the current", caption, draw)
    if not (point and known_hz and len(currents.channels) == 3):
        return
    if currents.kind == "cycle" or currents.duration_s * known_hz >= _FEWEST_ELLIPSE_CYCLES:  # Gaps may leave less.
        caption = "Balanced currents draw a circle. Unbalance stretches it, and harmonics give it corners."
        yield Panel("park", "Park's vector", caption, partial(draw_ellipse, recording=currents, frequency_hz=known_hz))


def _excerpt_hz(diagnosis: Diagnosis) -> float | None:
    """The checks saw just the excerpt, whereas a drive's point may be the mean of several speeds."""
    check = diagnosis.checks.get("voltage")
    measured_hz = check.figures.get("frequency_hz") if check else None
    return measured_hz or (diagnosis.point.frequency_hz if diagnosis.point else None)
