"""What goes into a fleet and what its queries return. All times are UTC."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Generic, Literal, NamedTuple, Self, TypeVar

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from interturn.core.data.recording import Kind
from interturn.core.errors import InputError, InterturnError
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Cause, Condition, Verdict
from interturn.core.machine.motor import Motor
from interturn.core.types import Frozen, Phase, Phasor
from interturn.history.forecast import Extrapolation as Extrapolation

State = Literal["alarm", "suspect", "sensor_fault", "inconclusive", "stale", "learning", "healthy", "stopped"]
"""In order of urgency."""
AlarmKind = Literal["motor", "sensor", "supply", "check"]
"""`check` is for a check of the motor itself, such as its rotor. Those of its supply are `supply`."""
Level = Literal["warning", "critical"]
Status = Literal["open", "acknowledged", "shelved", "closed"]
Found = Literal["short", "joint", "sensor", "supply", "nothing", "other"]
PersonsAction = Literal["acknowledged", "shelved", "unshelved", "closed", "reopened"]
Item = TypeVar("Item")
LARGEST_ID = 2**63 - 1


class NotFoundError(InputError):
    """No such motor, alarm, record or token."""


class ConflictError(InputError):
    """It exists already, or is past the point where this can be done."""


class StorageError(InterturnError):
    """The database is full, busy or out of reach. Nothing was changed, and the same call may work later."""


class DiskFullError(StorageError):
    """There is no room for more."""


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in text):
        raise ValueError("must be one line without control characters")
    return text.strip()


def _name(text: str) -> str:
    # "." and ".." cannot be written as a part of a URL or as a folder.
    if not text.strip(". "):
        raise ValueError("must have something other than dots and spaces")
    return _one_line(text)


def printable(text: str, limit: int = 2000) -> str:
    """Return text that any database can hold and that cannot drive a terminal."""
    return "".join(c if c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cs") else "�" for c in text[:limit])


Name = Annotated[str, Field(max_length=200), AfterValidator(_name)]
Label = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Note = Annotated[str, Field(max_length=2000), AfterValidator(lambda text: printable(text.replace("\r\n", "\n")))]


class Asset(Frozen):
    """A motor as registered. `kind`, `rate_hz`, `channels` and `scale` apply to records that state none."""

    name: Name
    motor: Motor
    bus: Label = ""
    note: Note = ""
    kind: Kind = "waveform"
    rate_hz: PositiveFloat | None = None
    channels: Label | None = None
    scale: Label | None = None
    columns: Annotated[dict[Name, Note], Field(max_length=100)] = {}
    """Whatever else the asset list says, such as an area or a CMMS tag. It travels with the motor's alarms."""
    warning_pct: PositiveFloat | None = None
    """The smallest `ampere_turns_pct` that raises an alarm, in place of the default."""
    critical_pct: PositiveFloat | None = None
    """The `ampere_turns_pct` from which an alarm is critical, in place of the default."""

    @model_validator(mode="after")
    def _levels_in_order(self) -> Self:
        if self.warning_pct and self.critical_pct and self.warning_pct > self.critical_pct:
            raise ValueError("the warning level must not be above the critical level")
        return self


@dataclass(frozen=True)
class Submission:
    """One file from a logger. Without `time`, its time is that in the file, in its name, or of its arrival."""

    motor: str
    data: bytes
    time: datetime | str | None = None
    filename: str = ""
    media_type: str | None = None
    kind: Kind | None = None
    rate_hz: float | None = None
    channels: str | None = None
    modified: datetime | None = None
    """Stands in for the time of arrival, for a file that has lain on a disk."""
    scale: str | None = None
    backfill: bool = False
    """Says that a time far before the motor's history is meant, and is no fault of the logger's clock."""


class Receipt(Frozen):
    """What became of a submission. `rejected`, `conflict` and `unknown_motor` are in quarantine, for `reason`.

    `refused` is kept nowhere, because the quarantine is full. A record that is stored as inconclusive, or with a
    clock fault, has a `reason` too.
    """

    status: Literal["stored", "duplicate", "rejected", "conflict", "unknown_motor", "refused"]
    motor: str
    time: datetime | None = None
    verdict: Verdict | None = None
    reason: str = ""
    parameter: str | None = None
    """The field of the submission that would put it right."""
    example: str | None = None
    """A value for that field."""
    clock_fault: bool = False
    """True if it is stored, but left out of the motor's history because its time cannot be right."""
    readings: int | None = None
    """For a meter's log, how many of its readings were new."""

    @property
    def accepted(self) -> bool:
        return self.status in ("stored", "duplicate")


class ReadingsReceipt(Frozen):
    """What became of a batch of a meter's readings. The first three counts add up to those that were sent."""

    status: Literal["stored", "unknown_motor", "rejected"]
    """Of the last two, nothing is kept."""
    motor: str
    stored: int = 0
    duplicates: int = 0
    conflicts: int = 0
    """Readings for a time that has other values stored, which stand."""
    misdated: int = 0
    """Those of the stored that are left out of the motor's history because their time cannot be right."""
    verdict: Verdict | None = None
    """That of the motor's newest record, which is the mean of five readings."""
    reason: str = ""


class Page(Frozen, Generic[Item]):
    """Some of `total` matches."""

    items: list[Item]
    total: int


class MotorStatus(Frozen):
    """A motor's line in the fleet. The readings are those of its newest record."""

    name: str
    bus: str
    note: str
    state: State
    summary: str
    """Why it is in this state, in one line."""
    stale: bool
    """True when its logger is silent, also where an alarm keeps `state` from saying so."""
    records: int
    last_time: datetime | None
    last_received: datetime | None
    learning_progress: float
    """From 0 to 1."""
    baseline_version: int | None
    faulty_from_start: bool
    verdict: Verdict | None
    cause: Cause | None
    phase: Phase | None
    ampere_turns_pct: float | None
    detection_limit_pct: float | None
    current_pct: float | None
    """I1 as a share of the rated current."""
    open_alarms: int
    """Those not yet closed."""
    alarm_id: int | None
    """The most urgent of them, which the next fields describe."""
    alarm_kind: AlarmKind | None
    alarm_level: Level | None
    alarm_status: Status | None
    alarm_raised: datetime | None
    alarm_cleared: datetime | None
    stopped: bool
    """Like `stale`, also where an alarm keeps `state` from saying so."""
    metered: bool
    """Whether it has a meter's readings."""
    columns: dict[str, str]


class BaselineVersion(Frozen):
    """One baseline of a motor. It judges the records after `time`."""

    version: int
    time: datetime
    origin: Literal["commissioned", "rewound", "renewed", "extended"]
    records: int
    lowest_current_pct: float
    highest_current_pct: float


class Rewind(Frozen):
    """A person's word that a new baseline is to be learnt from `time` on."""

    time: datetime
    action: Literal["rewind", "renew", "accept"]
    entered: datetime | None
    by: str
    undone: datetime | None
    undone_by: str
    can_undo: bool


class MotorDetail(MotorStatus):
    """A motor's status with what is registered of it."""

    asset: Asset
    model: str | None
    baselines: list[BaselineVersion]
    rewinds: list[Rewind]


class Record(Frozen):
    """One stored record with its verdict."""

    time: datetime
    verdict: Verdict
    condition: Condition
    cause: Cause | None
    phase: Phase | None
    residual_a: Phasor | None
    threshold_a: float | None
    ampere_turns_pct: float | None
    detection_limit_pct: float | None
    baseline_version: int | None
    prediction: str | float | None
    """That of the attached model."""
    point: OperatingPoint | None
    checks: dict[str, float | None]
    """The main figure of each check that was assessed."""
    clock_fault: bool
    metered: bool
    """Whether it is the mean of a meter's readings, which has no waveform."""


class Neighbours(NamedTuple):
    """The times of a record and of those on either side."""

    previous: datetime | None
    this: datetime | None
    next: datetime | None


class LogEntry(Frozen):
    """What a person, or the fleet itself, did to an alarm."""

    time: datetime
    action: PersonsAction | Literal["escalated", "withdrawn", "restored"]
    by: str
    note: str
    hours: float | None = None
    """Of a shelving."""
    work_order: str = ""


class Alarm(Frozen):
    """Something to act on. A supply event on a bus has no `motor`, and lists those that saw it in `motors`."""

    id: int
    motor: str | None
    bus: str
    motors: list[str]
    kind: AlarmKind
    topic: str
    """What is followed: the same as `kind`, or `clock`, `frozen`, or the name of a check."""
    cause: Cause
    phase: Phase | None
    level: Level
    status: Status
    headline: str
    evidence: str
    action: str
    from_start: bool
    ampere_turns_pct: float | None
    """That of the newest record."""
    peak_ampere_turns_pct: float | None
    onset: datetime
    """The time of the first record that showed it. Like `raised` and `cleared`, it is on the logger's clock."""
    raised: datetime
    cleared: datetime | None
    """When the signature went away, if it has."""
    acknowledged: datetime | None
    shelved_until: datetime | None
    closed: datetime | None
    found: Found | None
    work_order: str
    withdrawn: bool
    """True if it is closed because later records did not bear it out."""
    columns: dict[str, str]
    """The motor's further columns. For a bus, those on which its motors agree."""
    log: list[LogEntry]


class TrendPoint(Frozen):
    """The judged records in a stretch of time. `time` and `ampere_turns_pct` are those of the largest."""

    time: datetime
    ampere_turns_pct: float
    records: int
    lowest_pct: float
    mean_pct: float
    """The size of their mean residual, `residual_a`."""
    residual_a: Phasor
    detection_limit_pct: float
    current_pct: float
    checks: dict[str, float] = {}
    """The mean of each check's main figure."""


class Trend(Frozen):
    """Severity over time."""

    points: list[TrendPoint]
    limit_pct: float
    extrapolation: Extrapolation | None
    summary: str
    """The extrapolation in words, or why there is none."""


class Overview(Frozen):
    """Counts for the top of a page and for metrics."""

    label: str
    """Empty, or a warning to show on every page, such as that the plant is simulated."""
    time_zone: str
    motors: int
    records: int
    states: dict[State, int]
    open_alarms: int
    quarantined: int
    outbox: int
    buses: list[str]
