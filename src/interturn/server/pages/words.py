"""What the pages call things. No key of the code or the API is shown as it is."""

import re
from datetime import UTC, datetime

from interturn.core.data.recording import Kind
from interturn.core.types import Connection
from interturn.fleet.tokens import Scope
from interturn.fleet.types import Found, State

STATES: dict[State, str] = {
    "alarm": "Alarm",
    "suspect": "Suspect",
    "sensor_fault": "Sensor fault",
    "inconclusive": "Inconclusive",
    "stale": "Silent",
    "learning": "Learning",
    "healthy": "Healthy",
    "stopped": "Stopped",
}
STATUSES = {"open": "Unacknowledged", "acknowledged": "Acknowledged", "shelved": "Shelved", "closed": "Closed"}
FOUND: dict[Found, str] = {
    "short": "A shorted winding",
    "joint": "A bad joint",
    "sensor": "A sensor fault",
    "supply": "A supply fault",
    "nothing": "Nothing wrong",
    "other": "Something else",
}
RESTARTS = {"rewind": "Rewound", "renew": "New sensors", "accept": "Accepted as sound"}
GRADES = {"ok": "OK", "watch": "Watch", "act": "Act", "not_assessed": "Not assessed"}
SCOPES: dict[Scope, str] = {"admin": "Administrator", "operator": "Operator", "read": "Viewer", "ingest": "Logger"}
RATINGS = {
    "rated_power_kw": "Power (kW)",
    "rated_voltage_v": "Line voltage (V)",
    "rated_current_a": "Current (A)",
    "rated_frequency_hz": "Frequency (Hz)",
    "rated_speed_rpm": "Speed (rpm)",
}
OPTIONAL_ON_PLATE = ("service_factor", "connection", "machine", "supply")
CONNECTIONS: dict[Connection, str] = {"star": "Star", "delta": "Delta"}
MACHINES = {"cage": "Cage induction", "pm": "Permanent magnet", "synchronous": "Wound-field synchronous"}
SUPPLIES = {"mains": "Mains", "vf": "V/f drive", "vector": "Vector drive"}
KINDS: dict[Kind, str] = {"waveform": "A waveform or a meter's log", "cycle": "One averaged cycle"}
ROLES = {
    **{f"i{line}": f"Current {line.upper()}" for line in "abc"},
    **{f"v{line}": f"Voltage {line.upper()} to N" for line in "abc"},
    **{f"v{one}{other}": f"Voltage {one.upper()} to {other.upper()}" for one, other in ("ab", "bc", "ca")},
    **{f"i{axis}": f"Drive's {axis} current" for axis in "dq"},
    **{f"v{axis}": f"Drive's {axis} voltage" for axis in "dq"},
    "theta": "Drive's angle",
}
FIELDS = RATINGS | {
    "rate_hz": "Sample rate (Hz)",
    "warning_pct": "Warning level (%)",
    "critical_pct": "Critical level (%)",
    "service_factor": "Service factor",
    "turns_per_phase": "Turns per phase",
    "stale_minutes": "Silent after (minutes)",
    "waveform_hours": "Keep waveforms for (hours)",
    "time_zone": "Time zone",
    "channels": "Roles of the columns",
    "scale": "Ratios",
    "limit_pct": "Limit (%)",
    "kind": "Kind of record",
    "filename": "File name",
    "media_type": "Type of file",
    "modified": "File last changed",
}
# A key with an underscore can be nothing else. One such as "scale" is a key only where a message says to correct it.
_KEYS = re.compile(r"(?:query\.)?\b([a-z]+(?:_[a-z]+)+\b|(?<=Correct )[a-z]+(?=:))")


def with_labels(message: str) -> str:
    """Call each field that a message names by its label on the forms."""
    return _KEYS.sub(lambda key: FIELDS.get(key[1], key[0]), message)


def as_words(key: str) -> str:
    """Turn `too_short` into "Too short"."""
    return FIELDS.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(hours: float) -> str:
    """Say a shelving's length in the largest unit that divides it."""
    for noun, unit_hours in (("week", 168), ("day", 24), ("hour", 1)):
        if hours % unit_hours == 0:
            return counted(round(hours / unit_hours), noun)
    return f"{hours:g} hours"


def zone_name(time: datetime) -> str:
    """Return a zone's short name. Many have only an offset, which alone would read as a part of the time."""
    return re.sub(r"^(?=[+-])", "UTC", f"{time:%Z}")


def ago(time: datetime) -> str:
    """Say roughly how long ago something was, or how far ahead a wrong clock has put it."""
    age_s = (datetime.now(UTC) - time).total_seconds()
    for unit, unit_s, least in (("days", 86400, 2), ("h", 3600, 2), ("min", 60, 1)):
        if abs(age_s) >= least * unit_s:
            return f"{abs(age_s) // unit_s:,.0f} {unit} {'ago' if age_s > 0 else 'ahead'}"
    return "just now"


def exact(value: float | str | None) -> str:
    """Write a value so that it reads back the same, and saving an untouched form changes nothing."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else value or ""


def percent(value: float | None, decimals: int = 1) -> str:
    return "–" if value is None else f"{value:,.{decimals}f}%"
