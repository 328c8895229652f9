"""What goes into a history, and what it says of each record."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.checks import Check
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.results import Cause, Condition, Diagnosis, Residual, Verdict
from interturn.core.machine.motor import Motor
from interturn.core.types import Phase
from interturn.diagnosis import diagnose_measurement
from interturn.features.prior import scale_current_a
from interturn.methods.sequence import Decision, ampere_turns_pct, decide

Action = Literal["close", "rewind", "renew", "accept"]
STOPPED = Diagnosis(
    source="",
    verdict="inconclusive",
    condition="stopped",
    headline="The motor is not running",
    reason="It draws no current.",
    next_step="If it was running, check the clamps and their ratio.",
)
_GRAVITY: dict[Verdict, int] = {"inconclusive": 0, "healthy": 1, "suspect": 2, "fault": 3}


@dataclass(frozen=True, slots=True)
class Entry:
    """One record before any baseline is applied. With neither a measurement nor a diagnosis, the motor was stopped."""

    time: datetime
    measurement: Measurement | None = None
    diagnosis: Diagnosis | None = None
    """What was found by other means, such as why nothing could be measured. It stands where it is the graver."""
    checks: Mapping[str, Check] = field(default_factory=dict)
    fingerprint: int | None = None
    """Equal for records with the same samples."""

    @property
    def doubt(self) -> Diagnosis | None:
        """Why its measurement may not be a motor's. That hides no finding, but it is never `healthy`."""
        found = self.diagnosis
        return found if self.measurement and found and found.condition == "unusable" else None

    @classmethod
    def of(cls, time: datetime, diagnosis: Diagnosis, fingerprint: int | None = None) -> Self:
        """Take what a history needs from a diagnosis, whatever baseline that was made with."""
        if diagnosis.measurement or diagnosis.condition == "stopped":
            return cls(time, diagnosis.measurement, None, diagnosis.checks, fingerprint)
        refusal = diagnosis.model_copy(update={"exhibits": None, "findings": (), "checks": {}, "source": ""})
        return cls(time, None, refusal, diagnosis.checks, fingerprint)


@dataclass(frozen=True)
class Mark:
    """Something that a person did, at its place among the records.

    `rewind` and `renew` learn a new baseline unless the old fault is still there, and `accept` learns it regardless.
    """

    time: datetime
    action: Action
    topic: str = "motor"
    """Of the alarm that was closed."""


@dataclass(slots=True)
class Step:
    """A record's one verdict and size."""

    entry: Entry
    motor: Motor | None
    baseline: Baseline | None
    """The one that judged it."""
    version: int | None = None
    """That baseline's number, which is negative for a draft."""
    decision: Decision | None = None
    overruled_by: Diagnosis | None = None
    """The diagnosis by other means, if the verdict is that one's."""
    verdict: Verdict = "inconclusive"
    cause: Cause | None = None
    phase: Phase | None = None
    residual: Residual | None = None
    limit_a: float | None = None
    pct_per_a: float = 0.0
    """From amperes of I2 to `ampere_turns_pct`. Without a nameplate it rests on an estimate of the rated current."""
    learnt: bool = False
    """Whether it was taken for a baseline."""
    sensor_needs: float = 0.5
    """The probability from which it is put down to a sensor that a third channel checks. The history sets it."""
    left_out: tuple[str, ...] = ()
    """In words, what was taken out of the record before it was judged. Nothing is, for its own verdict."""
    _worded: Diagnosis | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def time(self) -> datetime:
        return self.entry.time

    @property
    def size_pct(self) -> float | None:
        return self.pct_per_a * abs(self.residual.value_a) if self.residual and self.motor else None

    @property
    def limit_pct(self) -> float | None:
        return self.pct_per_a * self.limit_a if self.limit_a is not None and self.motor else None

    @property
    def condition(self) -> Condition:
        return self.diagnosis().condition if self.verdict == "inconclusive" else "running"

    @property
    def flagged(self) -> bool:
        return self.verdict in ("suspect", "fault")

    @property
    def points_to_sensor(self) -> bool:
        """Whether it is flagged for a sensor. One that no third channel can check never rules out a short."""
        decision = self.decision
        if not self.flagged or decision is None or self.overruled_by:
            return self.flagged and self.cause == "sensor"
        checked = {"clamp": decision.point.i0_a is not None, "probe": decision.point.v0_v is not None}
        shown = sum(decision.probabilities.get(name, 0.0) for name in checked if checked[name])
        settled = self.cause == "sensor" and not decision.could_be_short
        return settled or (self.verdict == "suspect" and shown >= self.sensor_needs)

    @property
    def points_to_motor(self) -> bool:
        """Whether it is flagged for something that a fault of the motor could explain."""
        if not self.flagged or self.points_to_sensor:
            return False
        return self.cause != "supply" or (self.decision is not None and self.decision.could_be_short)

    def diagnosis(self, source: str = "") -> Diagnosis:
        """Put it into words."""
        measurement = self.entry.measurement
        if measurement and not (self.overruled_by or self._worded):
            self._worded = diagnose_measurement(measurement, motor=self.motor, baseline=self.baseline)
        found = self.overruled_by or self._worded or STOPPED
        return found.model_copy(update={"source": source}) if source else found

    def heed_doubt(self) -> None:
        if self.verdict == "healthy" and self.entry.doubt:
            self.overruled_by, self.verdict, self.limit_a = self.entry.doubt, "inconclusive", None

    def add_opinion(self, other: Diagnosis) -> None:
        """Let a diagnosis by other means stand, if it is graver than the verdict so far, or alone saw an event."""
        found = self.overruled_by or self.decision
        weight = _GRAVITY[other.verdict], bool(other.events)
        if found is None or weight > (_GRAVITY[self.verdict], bool(found.events)):
            self.overruled_by, self.verdict, self.cause, self.phase = other, other.verdict, other.cause, other.phase
            self.residual, self.limit_a = other.residual, other.detection_limit_a


def judge(entry: Entry, motor: Motor | None, baseline: Baseline | None, version: int | None = None) -> Step:
    """Apply the one decision to an entry."""
    step = Step(entry, motor, baseline, version, pct_per_a=ampere_turns_pct(1.0, motor) if motor else 0.0)
    if entry.measurement:
        decision = step.decision = decide(entry.measurement, motor, baseline)
        step.verdict, step.cause, step.phase = decision.verdict, decision.cause, decision.phase
        if decision.verdict != "inconclusive":
            step.residual, step.limit_a = decision.residual, decision.limit_a
        if motor is None:
            step.pct_per_a = 300 / (baseline.scale_current_a if baseline else scale_current_a(decision.point, None))
    if entry.diagnosis:
        step.add_opinion(entry.diagnosis)
        step.heed_doubt()
    return step
