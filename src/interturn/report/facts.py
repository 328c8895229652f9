"""The labelled values that a report lists."""

import re
from datetime import date, datetime
from pathlib import PurePath

from interturn.core.findings.checks import Check
from interturn.core.findings.results import Diagnosis, Finding, Reference
from interturn.core.support.quantities import ampere_range, amperes, number
from interturn.core.support.times import time_in_name
from interturn.methods.checks import CHECKS
from interturn.report.details import Details
from interturn.report.text import CAUSES, describe_moment, printable, start_time

_OF_A_PHASE = re.compile(r"(.*), ([ABC]{1,2})")
REFERENCES: dict[Reference, str] = {
    "nameplate": "sound motors in general",
    "record": "the rest of this recording",
    "baseline": "this motor's baseline",
}


def tiles(diagnosis: Diagnosis) -> list[tuple[str, str, str]]:
    """The figures to take in at a glance, each as a title, a value and a line of small print."""
    found: list[tuple[str, str, str]] = []
    if diagnosis.phase:
        found.append(("Phase", diagnosis.phase, CAUSES[diagnosis.cause] if diagnosis.cause else ""))
    elif diagnosis.cause:
        found.append(("Cause", CAUSES[diagnosis.cause].capitalize(), ""))
    if severity := diagnosis.severity:
        if severity.ampere_turns_pct is not None:
            interval = " to ".join(f"{limit:.1f}%" for limit in severity.ampere_turns_interval_pct or ())
            found.append(("Ampere-turns", f"{severity.ampere_turns_pct:.1f}%", interval))
        found.append(("Unexplained I2", amperes(severity.residual_a), ampere_range(*severity.residual_interval_a)))
    elif residual := diagnosis.residual:
        found.append(("Unexplained I2", amperes(abs(residual.value_a)), f"{amperes(residual.threshold_a)} is allowed"))
    if diagnosis.events:
        first = diagnosis.events[0]
        onset = "The start" if first.from_start else describe_moment(first.start_s, diagnosis)
        until = "to the end" if first.to_end else f"until {describe_moment(first.end_s, diagnosis)}"
        count = len(diagnosis.events)
        found.append(("Present from", onset, until if count == 1 else f"first of {count} events"))
    if diagnosis.detection_limit_a is not None:
        share = diagnosis.detection_limit_pct
        small_print = "of I2" if share is None else f"{share:.1f}% ampere-turns"
        found.append(("Detection limit", amperes(diagnosis.detection_limit_a), small_print))
    if diagnosis.confidence:
        found.append(("Confidence", diagnosis.confidence.capitalize(), ""))
    return found


def motor_name(diagnosis: Diagnosis, details: Details) -> str:
    """What heads the report."""
    motor = diagnosis.exhibits.motor if diagnosis.exhibits else None
    unnamed = f"{motor.rated_power_kw:g} kW motor" if motor else "Unnamed motor"
    return printable(details.motor or (motor.name if motor else "")) or unnamed


def date_of_test(diagnosis: Diagnosis, details: Details) -> str | None:
    """The date that was given, or else the one in the file, or else the one in its name."""
    stated: date | None = details.tested or start_time(diagnosis)
    day = stated or time_in_name(file_name(diagnosis))
    if day is None:
        return None
    clock = f", {day:%H:%M}" if isinstance(stated, datetime) and (stated.hour or stated.minute) else ""
    return f"{day.day} {day:%B %Y}{clock}"


def file_name(diagnosis: Diagnosis) -> str:
    """The recording's name without its folder, which is no concern of a customer's."""
    return printable(PurePath(diagnosis.source).name)


def rating(diagnosis: Diagnosis) -> str | None:
    """The nameplate in one line."""
    motor = diagnosis.exhibits.motor if diagnosis.exhibits else None
    if motor is None:
        return None
    return (
        f"{motor.rated_power_kw:.4g} kW, {motor.rated_voltage_v:g} V, {motor.rated_current_a:g} A, "
        f"{motor.rated_frequency_hz:g} Hz, {motor.rated_speed_rpm:g} rpm"
    ) + (f", {motor.connection}" if motor.connection else "")


def check_figures(name: str, check: Check) -> list[tuple[str, str]]:
    """A check's figures in words. Those of the three phases share a row."""
    labels = CHECKS[name].labels if name in CHECKS else {}
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for figure, value in check.figures.items():
        if value is not None:
            words, unit = labels.get(figure, (figure, ""))
            words, phase = found.groups() if (found := _OF_A_PHASE.fullmatch(words)) else (words, "")
            rows.setdefault((words, unit), {})[phase] = _figure(value, unit)
    return [
        (
            f"{words}, {' / '.join(values)}".removesuffix(", "),
            " / ".join(values.values()) + f" {unit}".replace(" %", "%"),
        )
        for (words, unit), values in rows.items()
    ]


def _figure(value: float, unit: str) -> str:
    decimals = {"%": 1, "dB": 1, "rpm": 1, "Hz": 2, "": 2}.get(unit)
    if not unit and value > 1 and value.is_integer():  # A count.
        decimals = 0
    return (number(value, 4 if unit == "V" else 3) if decimals is None else f"{value:.{decimals}f}").replace("-", "−")


def measurements(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    """The operating point that the verdict rests on. Currents are RMS."""
    point = diagnosis.point
    if point is None:
        return []
    load_a = abs(point.i1_a)

    def with_share(value_a: complex) -> str:
        return amperes(abs(value_a)) + (f", {abs(value_a) / load_a:.1%} of I1" if load_a else "")

    rows = [
        ("Rotation", "A-C-B" if point.reversed_rotation else "A-B-C"),
        ("Load current, I1", amperes(load_a)),
        ("Negative sequence, I2", with_share(point.i2_a)),
    ]
    if point.derived_line:
        rows.append((f"Current in line {point.derived_line}", "derived from the other two"))
    if point.i0_a is not None:
        rows.append(("Zero sequence, I0", with_share(point.i0_a)))
    if diagnosis.residual:
        caveat = "" if diagnosis.residual.in_range else ", outside the conditions that it learnt"
        rows.append(("Judged against", REFERENCES[diagnosis.residual.reference] + caveat))
    if diagnosis.exhibits and not diagnosis.exhibits.excerpt.log:
        excerpt = diagnosis.exhibits.excerpt
        rows.append(
            ("Sampling", "one averaged cycle" if excerpt.kind == "cycle" else f"{excerpt.sample_rate_hz:,.0f} Hz")
        )
    return rows


def workings(finding: Finding) -> list[str]:
    """What lies behind a model's answer: its likeliest classes, and the rules that applied."""
    chances = sorted((finding.probabilities or {}).items(), key=lambda item: -item[1])[:4]
    likeliest = ", ".join(f"{name} ({chance:.0%})" for name, chance in chances if chance >= 0.005)
    lines = [f"Likeliest: {likeliest}"] if likeliest else []
    rules = finding.evidence.get("first_committee")
    return lines + ([str(rule) for rule in rules] if isinstance(rules, list) else [])
