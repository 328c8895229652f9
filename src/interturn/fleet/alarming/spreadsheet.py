"""Alarms as CSV that a spreadsheet opens as it is meant."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from interturn.fleet.types import Alarm
from interturn.io.lists.rows import defuse

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads UTF-8 in the machine's own code page."""
_FIELDS = (
    *("id", "motor", "bus", "level", "status", "cause", "phase", "ampere_turns_pct", "peak_ampere_turns_pct"),
    *("onset", "raised", "cleared", "shelved_until", "headline", "action", "evidence"),
    *("kind", "topic", "closed", "found", "work_order"),
)
_PLAIN_COUNT = re.compile(r"[1-9]\d{0,10}")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_CONVERTED = re.compile(rf"\d[\d.,:/ -]*|\d+e[+-]?\d+|{_MONTH}[ -]?\d{{1,4}}|\d{{1,2}}[ -]?{_MONTH}", re.IGNORECASE)
"""Tags such as 007, 12-3 and 4E5, which a spreadsheet would turn into a number or a date."""


def alarms_csv(alarms: Sequence[Alarm], zone: tzinfo) -> str:
    """Return a row for each alarm, with people's notes and its motor's further columns."""
    further = list(dict.fromkeys(name for alarm in alarms for name in alarm.columns))
    own = [*_FIELDS, "notes", "time_zone"]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*own, *(defuse(f"asset_{name}" if name in own else name) for name in further)])
    for alarm in alarms:
        values = dict(alarm) | {"motor": ", ".join(alarm.motors)}
        cells = [*(values[name] for name in _FIELDS), _notes(alarm, zone), str(zone), *map(alarm.columns.get, further)]
        writer.writerow([_cell(value, zone) for value in cells])
    return BYTE_ORDER_MARK + text.getvalue()


def _notes(alarm: Alarm, zone: tzinfo) -> str:
    return " | ".join(
        f"{entry.time.astimezone(zone):%Y-%m-%d %H:%M} {entry.action}{f' by {entry.by}' * bool(entry.by)}: {entry.note}"
        for entry in alarm.log
        if entry.note
    )


def _cell(value: object, zone: tzinfo) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, str):
        return f'="{value}"' if _CONVERTED.fullmatch(value) and not _PLAIN_COUNT.fullmatch(value) else defuse(value)
    return round(value, 2) if isinstance(value, float) else value
