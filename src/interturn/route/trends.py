"""A small plot of each part's figure, visit by visit. Each is narrow enough to be read on a phone."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from interturn.core.findings.checks import Status
from interturn.report.overview import STATOR, TONES
from interturn.report.style import MUTED, VERDICT_COLOURS, new_figure, styled
from interturn.route.plan import Visit
from interturn.route.standing import Reading

# Shapes as well as colours, for a page that is printed in grey.
_MARKERS: dict[Status, str] = {"ok": "o", "watch": "^", "act": "s"}
_MOST_TICKS = 4
_LEAST_SPANS = {"Rotor": (-65.0, -35.0), "Load": (0.0, 110.0), "Voltage": (90.0, 110.0)}
"""An axis covers at least this, so that a sound motor's scatter does not look like a trend."""
_LEAST_SPAN = (0.0, 3.0)


@styled
def plot_trend(subject: str, readings: Sequence[Reading], visits: Sequence[Visit]) -> Figure:
    """Draw the readings that have a figure, on an axis that spans all the motor's visits."""
    figure = new_figure(2.9, 1.65)
    figure.set_layout_engine("none")  # Fixed margins line the plots up, and halve the time to draw them.
    axes = figure.add_axes((0.13, 0.23, 0.69, 0.72))
    places = {visit.time: visit.number or (visit.time - visits[0].time) / timedelta(days=1) for visit in visits}
    points = [(places[each.visit.time], each.value, each) for each in readings if each.value is not None]
    axes.plot([x for x, _, _ in points], [y for _, y, _ in points], color=MUTED, linewidth=0.8)
    for x, y, reading in points:
        status = reading.part.status
        axes.plot(x, y, _MARKERS[status], color=VERDICT_COLOURS[TONES[status]], markersize=6, clip_on=False)
    if subject == STATOR and (limits := [(x, each.limit) for x, _, each in points if each.limit is not None]):
        axes.plot(*zip(*limits, strict=True), "_--", color=MUTED, linewidth=0.8, markersize=8)
    for visit in visits[1:]:
        if visit.rewound:
            axes.axvline(places[visit.time], color=MUTED, linestyle=":")
    x, y, newest = points[-1]
    axes.annotate(newest.figure.written(y), (x, y), (6, 0), textcoords="offset points", va="center", weight="bold")

    first, last = min(places.values()), max(places.values())
    axes.set_xlim(first - 0.08 * (last - first), last + 0.08 * (last - first))
    ticked = _spread(visits, places, gap=(last - first) / _MOST_TICKS)
    axes.set_xticks([places[visit.time] for visit in ticked], [_tick(visit, last - first) for visit in ticked])
    low, high = _LEAST_SPANS.get(subject, (0.0, 0.0) if subject == STATOR else _LEAST_SPAN)
    drawn_low, drawn_high = axes.get_ylim()
    axes.set_ylim(min(low, drawn_low) if low else 0, max(high, drawn_high + 0.05 * (drawn_high - drawn_low)))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(False, axis="x")
    return figure


def _spread(visits: Sequence[Visit], places: Mapping[datetime, float], gap: float) -> list[Visit]:
    """Choose visits whose labels do not touch, from the newest back."""
    chosen = [visits[-1]]
    for visit in reversed(visits):
        if places[chosen[-1].time] - places[visit.time] >= gap:
            chosen.append(visit)
    return chosen


def _tick(visit: Visit, span_days: float) -> str:
    if visit.number:
        return f"Visit {visit.number}"
    return (
        f"{visit.time:%b}\n{visit.time:%Y}" if span_days > 120 else f"{visit.time.day} {visit.time:%b}\n{visit.time:%Y}"
    )
