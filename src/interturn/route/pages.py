"""A route's pages: the site's summary, one for each motor, and all of them as one to print."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from markupsafe import Markup

from interturn.core.findings.checks import Status
from interturn.core.support.files import starts_like
from interturn.report.details import Details
from interturn.report.html import render_section
from interturn.report.overview import STATOR, TONES
from interturn.report.page import render_page
from interturn.report.style import figure_html
from interturn.report.table import result_row
from interturn.route.plan import Visit
from interturn.route.standing import FIGURES, readings
from interturn.route.tables import MotorResult
from interturn.route.trends import plot_trend
from interturn.route.visits import JudgedVisit

INDEX, FULL_REPORT, MOTORS = "index.html", "full-report.html", "motors"
GRADES: dict[Status, str] = {"act": "Act", "watch": "Watch", "not_assessed": "Not assessed", "ok": "OK"}
is_route_page = starts_like(rb"<!doctype html>.*<title>[^<]*Motor condition (survey|history)")
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")


class Chapter(NamedTuple):
    """What is said of one motor, as parts of a page."""

    history: Markup
    test: Markup


def page_names(motor_ids: Iterable[str]) -> list[str]:
    """Give each motor a file name that any system can hold, and that no other has in any letter case."""
    names, taken = [], set()
    for motor_id in motor_ids:
        stem = "-".join(re.findall(r"[A-Za-z0-9]+", motor_id))[:60] or "motor"
        name, count = f"{stem}-motor" if _DEVICES.fullmatch(stem) else stem, 1
        while name.lower() in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name.lower())
        names.append(f"{MOTORS}/{name}.html")
    return names


def _title(motor: MotorResult) -> str:
    return ": ".join(filter(None, [motor.plan.motor_id, motor.plan.description]))


def motor_chapter(motor: MotorResult, reported: JudgedVisit | None, details: Details) -> Chapter:
    """Return a motor's standing, trends and visits, and the report on its newest visit that could be read."""
    visits = [judged.visit for judged in motor.visits]
    followed = sorted(readings(motor.visits).items(), key=lambda pair: not pair[1] or pair[1][-1].part.status == "ok")
    trends = [
        (own[-1].figure, figure_html(plot_trend(subject, own, visits), f"{subject}, visit by visit"))
        for subject, own in followed
        if len(visits) > 1 and any(reading.value is not None for reading in own)
    ]
    history = _render(
        "chapter.html",
        motor=motor,
        title=_title(motor),
        details=replace(details, comments=""),
        trends=trends,
        reported=reported,
        row_of=result_row,
        stator=FIGURES[STATOR],
    )
    if reported is None:
        return Chapter(Markup(history), Markup())
    diagnosis = reported.diagnosis
    if reported.visit is visits[-1]:  # One page gives one instruction, and the history knows more than one test.
        diagnosis = diagnosis.model_copy(update={"next_step": motor.standing.action})
    test = _render("test.html", motor=motor, visit=reported.visit, report=render_section(diagnosis))
    return Chapter(Markup(history), Markup(test))


def motor_page(motor: MotorResult, chapter: Chapter) -> str:
    return _render("motor.html", title=_title(motor), chapter=chapter)


def site_page(motors: Sequence[MotorResult], details: Details, chapters: dict[str, Chapter] | None = None) -> str:
    """Return the summary, followed by the `chapters` that are given, by their motors' pages."""
    counts = Counter(motor.standing.attention for motor in motors)
    current = [motor.visits[-1].visit for motor in motors if motor.visits and not motor.plan.missed]
    return _render(
        "site.html",
        motors=motors,
        details=details,
        counts={status: counts[status] for status in GRADES},
        dates=_dates(current),
        chapters=chapters,
    )


def _dates(visits: Sequence[Visit]) -> str:
    ordered = sorted((visit for visit in visits if not visit.number), key=lambda visit: visit.time)
    return " to ".join(dict.fromkeys(visit.label for visit in ordered[:1] + ordered[-1:]))


def _render(template: str, **values: object) -> str:
    return render_page(f"route/{template}", grades=GRADES, tones=TONES, **values)
