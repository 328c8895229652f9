"""From the explanations' probabilities to a verdict on one piece of evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Change
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Cause, Event, Residual, Verdict
from interturn.core.types import Phase
from interturn.features.prior import possible_admittances
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.drives import amplified_a
from interturn.methods.sequence.evidence import Evidence
from interturn.methods.sequence.explanations import EXPLANATIONS
from interturn.methods.sequence.explanations.motor import sectors_deg
from interturn.methods.sequence.geometry import as_labelled
from interturn.methods.sequence.weighing import Weights

Withheld = Literal["dead_clamp", "clipped", "current_control", "no_ratio", "too_coarse"]
"""Why a record that shows no fault still cannot vouch for the motor."""
_NEAR_THE_THRESHOLD = 1.35
_INTERVAL_SHARE = 0.6  # of the threshold, for about 90%


@dataclass(frozen=True)
class Decision:
    """What a record, or a run of records, shows. Currents are RMS."""

    verdict: Verdict
    cause: Cause | None
    phase: Phase | None
    weights: Weights = field(compare=False, repr=False)
    point: OperatingPoint
    residual: Residual
    limit_a: float
    """The I2 of the largest short that could be hiding."""
    error_a: float
    """How far the residual may lie from a fault's own I2, at about 90%."""
    unseen_supply_a: float = 0.0
    """Without voltages, the part of the limit that allows for the supply's unbalance."""
    change: Change | None = None
    """The step or burst that the verdict rests on, if it rests on one."""
    events: tuple[Event, ...] = ()
    withheld: Withheld | None = None
    notes: tuple[str, ...] = ()
    baseline: Baseline | None = field(default=None, repr=False)
    """The one that was at hand for this evidence."""
    refitted: bool = False

    @property
    def probabilities(self) -> dict[str, float]:
        """By the explanation's name, the likeliest first."""
        return self.weights.probabilities

    @property
    def size_a(self) -> float:
        return abs(self.residual.value_a)

    @property
    def excess(self) -> float:
        """The residual as a multiple of its threshold."""
        return self.size_a / self.residual.threshold_a

    @property
    def flagged(self) -> bool:
        return self.verdict in ("suspect", "fault")

    @property
    def rivals(self) -> tuple[str, ...]:
        """What could explain the evidence apart from a short or a sound motor, the likeliest first."""
        likely = (name for name, probability in self.probabilities.items() if probability >= assume.RIVAL)
        return tuple(name for name in likely if name not in ("sound", "short"))

    @property
    def could_be_short(self) -> bool:
        # A drive's points may show together what the main one alone does not.
        large = self.excess > 1 or (self.point.drive is not None and self.weights.leader == "short")
        return self.flagged and large and self.probabilities["short"] >= assume.RIVAL

    @property
    def learnable(self) -> bool:
        """Whether a baseline may learn from it: it is healthy, or only just past what unknown motors are allowed."""
        if self.events or self.withheld in ("dead_clamp", "clipped", "no_ratio"):
            return False
        room_a = _NEAR_THE_THRESHOLD * self.residual.threshold_a + self.unseen_supply_a
        return not self.flagged or (
            self.verdict == "suspect" and self.residual.reference == "nameplate" and self.size_a < room_a
        )

    def withhold(self, why: Withheld) -> "Decision":
        return replace(self, verdict="inconclusive", cause=None, phase=None, withheld=why)


def conclude(run: Sequence[Evidence]) -> Decision:
    """Decide on evidence that shares one cause. The residual and the limit are those of the last."""
    weights = Weights(run)
    evidence, leader = run[-1], weights.leader
    threshold_a, widest_a = evidence.thresholds_a()
    size_a, unseen_a = abs(evidence.residual_a), unseen_supply_a(evidence)
    residual = Residual(
        value_a=evidence.residual_a,
        threshold_a=threshold_a,
        reference=evidence.expected.reference,
        sectors_deg={as_labelled(name, evidence.point): sector for name, sector in sectors_deg(evidence).items()},
        in_range=evidence.expected.in_range,
    )
    verdict: Verdict
    cause = phase = None
    # Across a step, "sound" includes the supply's everyday wander. Elsewhere the threshold keeps the stated limit true.
    if leader == "sound" and (size_a <= threshold_a or evidence.change):
        verdict, limit_a = "healthy", _largest_reading_a(evidence) + widest_a + unseen_a
    else:
        probabilities = weights.probabilities
        in_motor = sum(probability for name, probability in probabilities.items() if EXPLANATIONS[name].in_motor)
        verdict, limit_a = "fault" if in_motor >= assume.FAULT else "suspect", widest_a + unseen_a
        cause = _cause(probabilities, verdict)
        phase = weights.phases.get(leader if cause in ("connection", "open_phase") else "short")
        # Just past the nameplate's threshold, the motor's own build sets the angle as much as any short does.
        own_build = residual.reference == "nameplate" and size_a < _NEAR_THE_THRESHOLD * threshold_a
        if verdict == "suspect" and (probabilities["short"] < assume.RIVAL or own_build):
            phase = None
    # Under current control the residual is mostly Y2·V2, and no sound record teaches Y2.
    scale_error = 2 * evidence.expected.admittance_error if evidence.point.drive else 0.0
    interval_a = _INTERVAL_SHARE * (assume.SIGMAS * evidence.visit.error_a if evidence.visit else widest_a)
    error_a = math.hypot(interval_a, scale_error * size_a)
    return Decision(
        verdict,
        cause,
        phase,
        weights,
        evidence.point,
        residual,
        limit_a,
        error_a,
        unseen_a,
        evidence.change,
        baseline=evidence.setting.baseline,
        refitted=evidence.setting.refitted,
    )


def _cause(probabilities: dict[str, float], verdict: Verdict) -> Cause:
    """Name the cause that leads clearly. The motor's own are named only once a fault is certain."""
    leader = EXPLANATIONS[next(iter(probabilities))]
    if leader.in_motor:
        return leader.cause if verdict == "fault" and probabilities[leader.name] >= assume.NAMED else "unknown"
    together = sum(share for name, share in probabilities.items() if EXPLANATIONS[name].cause == leader.cause)
    return leader.cause if together >= assume.NAMED and probabilities["short"] < assume.RIVAL else "unknown"


def unseen_supply_a(evidence: Evidence) -> float:
    """Return how much of a short the assumed unbalance of the supply could cancel, where no voltages show it."""
    if evidence.point.v1_v is not None or evidence.change:
        return 0.0
    rated_a = evidence.scale_a / (1 if evidence.setting.motor else assume.IDLE_SHARE)
    return assume.ASSUMED_UNBALANCE * assume.I2_PER_UNBALANCE * rated_a


def _largest_reading_a(evidence: Evidence) -> float:
    """Return the residual, which a short may have to cancel first. Where the hook-up is open, return its largest."""
    point = evidence.point
    if point.drive:
        return abs(evidence.residual_a) + amplified_a(evidence)
    if evidence.expected.reference != "nameplate" or not point.v2_v:
        return abs(evidence.residual_a)
    return max(abs(point.i2_a - y2 * point.v2_v) for y2 in possible_admittances(point, evidence.setting.motor))
