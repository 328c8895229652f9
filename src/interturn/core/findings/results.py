"""What a diagnosis returns. `Diagnosis` has one JSON form, for the command, HTTP and storage."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from pydantic import Field, InstanceOf, JsonValue
from pydantic.json_schema import SkipJsonSchema

from interturn.core.data.recording import Recording
from interturn.core.display import as_figure, as_html
from interturn.core.findings.checks import Checks, RotorSpectrum
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, ComplexArray, FloatArray, Frozen, Phase, Phasor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Verdict = Literal["healthy", "suspect", "fault", "inconclusive"]
Cause = Literal["inter_turn", "connection", "supply", "sensor", "open_phase", "unknown"]
Reference = Literal["nameplate", "record", "baseline"]
Condition = Literal["running", "stopped", "unsteady", "too_short", "not_a_waveform", "sensor_fault", "unusable"]


class Severity(Frozen):
    """How large an asymmetry is. Currents are RMS; intervals are about 90%."""

    residual_a: float
    """The unexplained I2."""
    residual_interval_a: tuple[float, float]
    ampere_turns_pct: float | None = None
    """300 × `residual_a` / rated line current. None without a rated current."""
    ampere_turns_interval_pct: tuple[float, float] | None = None
    loop_watts: float | None = None
    """Heat in the shorted loop and its fault resistance, if it is a short."""
    fewest_turns: int | None = None
    """The turns that a bolted short would need. A short through resistance has more."""


class Residual(Frozen):
    """The part of I2 that a reference does not explain, whether or not it is large enough to flag."""

    value_a: Phasor
    threshold_a: float
    """The magnitude above which it is flagged."""
    reference: Reference
    sectors_deg: dict[Phase, tuple[float, float]] = {}
    """Where a short on each winding would lie, anticlockwise from the first angle to the second."""
    in_range: bool = True
    """False when a baseline was asked about conditions that it never saw."""


class Event(Frozen):
    """A stretch of the recording with added asymmetry. Times count from the first sample."""

    start_s: float
    end_s: float
    from_start: bool = False
    """Already present when the judged part of the recording began."""
    to_end: bool = False
    cause: Cause
    phase: Phase | None = None
    residual_a: float
    angle_deg: float


class Odds(Frozen):
    """How likely one explanation of the evidence is."""

    name: str
    words: str
    probability: float


class Finding(Frozen):
    """One method's result and evidence, or why it abstains."""

    method: str
    summary: str
    """One sentence: what it found, or why it abstains."""
    abstained: bool = False
    verdict: Verdict | None = None
    """None if it abstains, or if its target does not say whether the winding is sound."""
    cause: Cause | None = None
    phase: Phase | None = None
    target: str | None = None
    prediction: str | float | None = None
    interval: tuple[float, float] | None = None
    probabilities: dict[str, float] | None = None
    evidence: dict[str, JsonValue] = {}
    features: dict[str, float] = {}
    """What later records of this motor need as their history."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """The recording frame by frame."""

    time_s: FloatArray
    frequency_hz: FloatArray
    current_a: FloatArray
    """RMS of the fundamental: I1, or the one current."""
    residual_a: ComplexArray
    """NaN where it was not judged."""
    steady: BoolArray


@dataclass(frozen=True, eq=False)
class Exhibits:
    """What a report draws. Too large for JSON."""

    excerpt: Recording
    """The judged stretch, at most some seconds of it, with the hook-up corrected; or the start, if none was judged."""
    excerpt_start_s: float = 0.0
    timeline: Timeline | None = None
    motor: Motor | None = None
    rotor_spectrum: RotorSpectrum | None = None
    start_time: datetime | None = None
    """Of the whole recording."""


class Diagnosis(Frozen):
    """The verdict on one recording."""

    source: str
    verdict: Verdict
    headline: str
    """The verdict in one line. For `healthy` it states the detection limit."""
    cause: Cause | None = None
    phase: Phase | None = None
    severity: Severity | None = None
    events: tuple[Event, ...] = ()
    detection_limit_a: float | None = None
    """The change of I2, RMS, above which a short is flagged whatever its angle."""
    detection_limit_pct: float | None = None
    """The same as `ampere_turns_pct`."""
    bolted_turn_pct: float | None = None
    """What one bolted turn would read as, in `ampere_turns_pct`. The turns are estimated if they are not stated."""
    confidence: Literal["high", "medium", "low"] | None = None
    reason: str
    next_step: str
    parameter: str | None = None
    """The Python argument that the next step asks for, if it asks for one."""
    condition: Condition = "running"
    point: OperatingPoint | None = None
    """The stretch that the verdict rests on."""
    residual: Residual | None = None
    explanations: tuple[Odds, ...] = ()
    """Those with a probability of 1% or more, the likeliest first."""
    measurement: Measurement | None = None
    """All that the record shows of the stator, from which it can be judged again."""
    checks: Checks = {}
    """What was found beside the stator."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """What was assumed or corrected."""
    exhibits: SkipJsonSchema[InstanceOf[Exhibits] | None] = Field(default=None, exclude=True, repr=False)

    def plot(self) -> "Figure":
        """Return a matplotlib figure with the plots of the report."""
        return as_figure("diagnosis", self)

    def _repr_html_(self) -> str:
        return as_html("diagnosis", self)
