"""A diagnosis in a few plain lines, and the wording that the pages share."""

import textwrap
from datetime import datetime, timedelta

from interturn.core.findings.results import Cause, Diagnosis, Event, Finding, Severity
from interturn.core.support.quantities import ampere_range, amperes, number
from interturn.report import overview

WIDTH = 100
EVENTS_SHOWN = 3
# A record longer than this is told by the clock, and not in seconds.
LONG_RECORD_S = 600
CAUSES: dict[Cause, str] = {
    "inter_turn": "inter-turn short",
    "connection": "bad connection",
    "supply": "supply unbalance",
    "sensor": "sensor or hook-up",
    "open_phase": "open phase",
    "unknown": "cause not settled",
}


def printable(text: str) -> str:
    """Spell out control characters, so that a file or channel name cannot steer a terminal or forge a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def describe_severity(severity: Severity) -> list[str]:
    """Each measure of a fault's size that the inputs allowed."""
    parts = [f"{amperes(severity.residual_a)} of unexplained I2 ({ampere_range(*severity.residual_interval_a)})"]
    if severity.ampere_turns_pct is not None:
        interval = " to ".join(f"{limit:.1f}" for limit in severity.ampere_turns_interval_pct or ())
        parts.append(f"{severity.ampere_turns_pct:.1f}% of rated ampere-turns" + (f" ({interval})" if interval else ""))
    return parts + describe_short(severity)


def describe_short(severity: Severity) -> list[str]:
    """What a fault of this size means if it is a short, as far as the inputs allowed."""
    parts = []
    if severity.loop_watts is not None:
        parts.append(f"about {number(severity.loop_watts, 2)} W of heat in the shorted loop")
    if severity.fewest_turns is not None:
        turns = "1 turn" if severity.fewest_turns == 1 else f"{severity.fewest_turns} turns"
        parts.append(f"at least {turns} (more, unless the short is bolted)")
    return parts


def start_time(diagnosis: Diagnosis) -> datetime | None:
    """When the record began, if its file says."""
    exhibits = diagnosis.exhibits
    return (exhibits.start_time or exhibits.excerpt.start_time) if exhibits else None


def describe_moment(time_s: float, diagnosis: Diagnosis) -> str:
    """A time within the record: in seconds, or for a long record by the clock or in hours."""
    if max(time_s, *(event.end_s for event in diagnosis.events), 0) <= LONG_RECORD_S:
        return f"{time_s:.2f} s"
    start = start_time(diagnosis)
    return f"{start + timedelta(seconds=time_s):%Y-%m-%d %H:%M}" if start else f"{time_s / 3600:.2f} h"


def describe_span(event: Event, diagnosis: Diagnosis) -> str:
    """When one of a diagnosis's events was present."""
    start = "the start" if event.from_start else describe_moment(event.start_s, diagnosis)
    end = "the end" if event.to_end else describe_moment(event.end_s, diagnosis)
    return f"from {start} to {end}"


def grounds(diagnosis: Diagnosis) -> str:
    """The reason, less an opening that only repeats the headline above it."""
    return diagnosis.reason.removeprefix(f"{diagnosis.headline}. ")


def dissenters(diagnosis: Diagnosis) -> list[Finding]:
    """The findings whose verdict or phase is not the diagnosis's."""
    return [
        finding
        for finding in diagnosis.findings
        if finding.verdict not in (None, diagnosis.verdict)
        or (finding.phase and diagnosis.phase and finding.phase != diagnosis.phase)
    ]


def chance(probability: float) -> str:
    """A probability, which is never put as a certainty."""
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def summary(diagnosis: Diagnosis) -> str:
    """Return what most needs attention, the next step, and every part's grade as plain text, with no final newline."""
    lead = overview.lead(diagnosis)
    state, rows = diagnosis.verdict.upper(), [("Next step", lead.next_step)]
    if lead.subject != overview.STATOR:
        state = f"{lead.badge.upper()}, {lead.subject.lower()} (stator: {diagnosis.verdict})"
    unassessed: dict[str, list[str]] = {}
    for part in overview.parts(diagnosis):
        if part.subject == overview.STATOR:
            rows += [] if lead.subject == part.subject else [(part.subject, f"{part.badge}. {part.headline}")]
            rows += _stator_rows(diagnosis)
        elif part.status == "not_assessed":
            remedy = "" if part.next_step in lead.next_step else part.next_step
            why = "" if part.headline == diagnosis.headline else f"{part.headline}. {remedy}".strip()
            unassessed.setdefault(why, []).append(part.subject)
        elif part.subject != lead.subject:
            rows.append((part.subject, f"{part.badge}. {part.headline}"))
    rows += [("Not assessed", f"{', '.join(names)}. {why}".strip()) for why, names in unassessed.items()]
    rows += [("Note", note) for note in diagnosis.notes]

    lines = [f"{printable(diagnosis.source) or 'recording'}: {state}"]
    lines.append(f"  {printable(lead.headline)}")  # Never wrapped, so that a search finds it whole.
    for index, (title, text) in enumerate(rows):
        repeated = index > 0 and rows[index - 1][0] == title
        lines += _wrap("" if repeated else title, text)
    return "\n".join(lines)


def _stator_rows(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    rows = [("Why", grounds(diagnosis))]
    if diagnosis.severity:
        rows.append(("Size", "; ".join(describe_severity(diagnosis.severity))))
    if len(diagnosis.events) > 1:  # The headline tells of a single one.
        rows += [("When", _describe_event(event, diagnosis)) for event in diagnosis.events[:EVENTS_SHOWN]]
    if len(diagnosis.events) > EVENTS_SHOWN:
        rows.append(("When", f"and {len(diagnosis.events) - EVENTS_SHOWN} more, listed in the report"))
    if diagnosis.confidence:
        rows.append(("Confidence", diagnosis.confidence))
    if len(diagnosis.findings) > 1:
        rows += [("Method", f"{finding.method}: {finding.summary}") for finding in diagnosis.findings]
    return rows


def _describe_event(event: Event, diagnosis: Diagnosis) -> str:
    where = f", phase {event.phase}" if event.phase else ""
    return f"{describe_span(event, diagnosis)}: {amperes(event.residual_a)}, {CAUSES[event.cause]}{where}"


def _wrap(title: str, text: str) -> list[str]:
    margin = f"  {title:<14}"
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=margin, subsequent_indent=" " * len(margin), break_on_hyphens=False
    )
