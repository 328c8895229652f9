"""The printable report on one recording or many."""

from collections.abc import Iterable

from markupsafe import Markup

from interturn.core.findings.results import Diagnosis
from interturn.core.support.files import PathLike, check_output, is_report, write_text
from interturn.report.details import Details
from interturn.report.overview import urgency
from interturn.report.page import render_page
from interturn.report.plotting.panels import panels
from interturn.report.research.eewt import finding_figures
from interturn.report.style import figure_html

# Plots take about a second and a quarter of a megabyte for each recording.
MOST_ILLUSTRATED = 40


def write_report(
    diagnoses: Diagnosis | Iterable[Diagnosis],
    path: PathLike,
    *,
    details: Details | None = None,
    preface: str = "",
    force: bool = False,
) -> None:
    """Write `render_report` to a file. One that is no report is replaced only with `force`."""
    check_output(path, is_report, force=force, kind="a report")
    write_text(path, render_report(diagnoses, details=details, preface=preface))


def render_report(
    diagnoses: Diagnosis | Iterable[Diagnosis], *, details: Details | None = None, preface: str = ""
) -> str:
    """Return one self-contained HTML page. Several diagnoses get an overview, and are ordered worst first.

    `preface` is plain text to stand under the title.
    """
    ordered = sorted([diagnoses] if isinstance(diagnoses, Diagnosis) else diagnoses, key=urgency)
    sections = [
        (diagnosis, render_section(diagnosis, plots=place < MOST_ILLUSTRATED))
        for place, diagnosis in enumerate(ordered)
    ]
    return render_page(
        "report.html",
        sections=sections,
        details=details or Details(),
        preface=preface,
        most_illustrated=MOST_ILLUSTRATED,
    )


def render_section(diagnosis: Diagnosis, *, plots: bool = True) -> Markup:
    """Return all that a report says of one diagnosis below its heading, for a page that extends `base.html`."""
    excerpt = diagnosis.exhibits.excerpt if diagnosis.exhibits else None
    drawn = [(panel, figure_html(panel.figure(), panel.title)) for panel in panels(diagnosis) if plots]
    of_models = {
        caption: figure_html(figure, caption)
        for finding in (diagnosis.findings if plots else ())
        for caption, figure in finding_figures(finding, excerpt).items()
    }
    return Markup(render_page("diagnosis.html", diagnosis=diagnosis, drawn=drawn, of_models=of_models))
