"""One look for every plot, and the ways a figure leaves: into a page or a file.

Figures are made with matplotlib's object API and never through pyplot, so threads may draw.
"""

import base64
import io
import threading
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from markupsafe import Markup
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from interturn.core.errors import InputError
from interturn.core.findings.results import Verdict
from interturn.core.support.files import PathLike, atomic_path
from interturn.report.text import LONG_RECORD_S, printable

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

INK = "#1c2530"
MUTED = "#5f6b78"
RULE = "#d5dae0"
# From Okabe and Ito's palette, which colour-blind readers can tell apart. The first three are phases A, B and C.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
VERDICT_COLOURS: dict[Verdict, str] = {
    "healthy": "#1b7a43",
    "suspect": "#a86400",
    "fault": "#b42318",
    "inconclusive": "#5f6b78",
}
PAGE_WIDTH_IN = 7.4
COLUMN_IN = (3.6, 3.0)
"""A plot of this size fills a phone's width or half a sheet's, and its text is legible on both."""
IMAGE_SUFFIXES = (".png", ".svg", ".pdf")

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e9ecef",
    "grid.linewidth": 0.6,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "interturn",  # The same figure gives the same bytes.
}
_DRAWING = threading.RLock()


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a drawing function in the house style. matplotlib's settings are global, so threads take turns."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _DRAWING, rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show it, which otherwise shows only the figures of pyplot."""
        return _drawn(self, "png")


def new_figure(width_in: float = PAGE_WIDTH_IN, height_in: float = 2.6) -> Figure:
    """An empty figure. Call it from a `styled` function."""
    return _Figure(figsize=(width_in, height_in), layout="constrained")


def time_axis(axes: Axes, duration_s: float, start: datetime | None) -> tuple[float, float]:
    """Mark an axis in seconds, hours or dates. Return where the record starts on it, and its unit in seconds."""
    if duration_s <= LONG_RECORD_S or start is None:
        name, unit_s = ("s", 1) if duration_s <= LONG_RECORD_S else ("h", 3600)
        axes.set_xlabel(f"Time ({name})")
        return 0.0, unit_s
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    return float(dates.date2num(start.replace(tzinfo=None))), 86_400  # type: ignore[no-untyped-call]


def label(text: str, limit: int = 60) -> str:
    """Make a user's text safe to draw: short, printable, and never read as mathematics."""
    shown = printable(text)
    return (shown if len(shown) <= limit else f"…{shown[1 - limit :]}").replace("$", r"\$")


@styled
def _drawn(figure: Figure, kind: str) -> bytes:
    drawing = io.BytesIO()
    figure.savefig(drawing, format=kind, dpi=150, metadata={"Date": None, "Creator": None} if kind == "svg" else None)
    return drawing.getvalue()


def figure_html(figure: Figure, description: str) -> Markup:
    """Return an <img> that holds the figure, with `description` for those who cannot see it."""
    data = base64.b64encode(_drawn(figure, "svg")).decode()
    return Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)


def check_image_path(path: PathLike) -> None:
    """Refuse a name that `save_figure` could not write, which a long job will want to know first."""
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"Cannot draw into {path}. End its name with one of {', '.join(IMAGE_SUFFIXES)}.")


@styled
def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure as PNG, SVG or PDF, by the path's extension."""
    check_image_path(path)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=150)
