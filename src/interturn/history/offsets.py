"""What a history knows to be in a record's residual, and is not the winding's: a wrong probe, or a disturbed supply.

The record keeps its own verdict. The winding is followed on the same decision, with that part taken out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.types import Phasor
from interturn.features.residual import Parts, explain, warming_a
from interturn.history.entries import Step, judge
from interturn.history.levels import LARGE_PCT, NEAR_UNBALANCE, alarm_level_a, unseen_unbalance
from interturn.history.rules import Rules
from interturn.methods.sequence.assumptions import SIGNATURE_ERROR, UNUSUAL_WARMING_K, WARMING_K
from interturn.methods.sequence.geometry import TURNS

PROBE_MOVES = 0.3
"""A probe's error is still the same one while V0 lies within this share of it."""
PROBE_GONE_PCT = 1.0
STEADY_UNBALANCE = 0.005
_WEIGHT = 0.2
_WARMING_ERROR = 0.15  # of its size, since its direction rests on the angle of Y2
_WITHOUT_PROBE = "These figures leave out the error of a voltage probe, which has an alarm of its own."
_WITHOUT_EVENT = "It changed while a disturbance of the supply held steady. These figures leave that disturbance out."


def is_comparable(step: Step, rules: Rules) -> bool:
    """Whether it was judged by a baseline with voltages, through the same sensors as the records before it."""
    if step.decision is None or step.residual is None or step.overruled_by or rules.motor.hits == 1:
        return False
    point = step.decision.point
    return (
        step.residual.reference == "baseline" and point.v1_v is not None and not (point.drive or step.decision.refitted)
    )


def _judge_as(step: Step, measurement: Measurement, why: str) -> Step:
    other = judge(replace(step.entry, measurement=measurement), step.motor, step.baseline, step.version)
    other.sensor_needs, other.left_out = step.sensor_needs, (*step.left_out, why)
    return other


def _zero_shift(point: OperatingPoint, step: Step) -> complex | None:
    """Return how far V0/V1 lies from the baseline's."""
    usual = step.baseline.zero_voltage_ratio if step.baseline else None
    return None if usual is None or point.v0_v is None or not point.v1_v else point.v0_v / point.v1_v - usual


@dataclass(frozen=True)
class ProbeError:
    """One of three probes reads wrongly, which adds as much to V2 as to V0. A short adds nothing to V0."""

    zero_shift: Phasor
    turn: int
    """The power of the operator a that leads from its V0 to its V2. Each probe has its own."""

    @classmethod
    def found_in(cls, step: Step, turns: Sequence[int] = (0, 1, 2)) -> "ProbeError | None":
        """Return the error that V0 shows, if it accounts for the record's whole residual."""
        assert step.decision is not None
        shift = _zero_shift(step.decision.point, step) if step.points_to_sensor else None
        if shift is None:
            return None
        residual, errors = step.decision.residual, [cls(shift, turn) for turn in turns]
        left_a = {error: abs(residual.value_a - error.residual_a(step)) for error in errors}
        best = min(errors, key=left_a.__getitem__)
        allowed_a = math.hypot(residual.threshold_a, SIGNATURE_ERROR["baseline"] * abs(residual.value_a))
        return best if left_a[best] <= min(allowed_a, abs(residual.value_a) / 2) else None

    def residual_a(self, step: Step) -> complex:
        assert step.decision is not None
        point = step.decision.point
        admittance_s = explain(point, step.motor, step.baseline).admittance_s
        return -admittance_s * self.zero_shift * TURNS[self.turn] * (point.v1_v or 0)

    def is_in(self, point: OperatingPoint, step: Step) -> bool:
        shift = _zero_shift(point, step)
        return shift is not None and abs(shift - self.zero_shift) <= PROBE_MOVES * abs(self.zero_shift)

    def after(self, step: Step) -> "ProbeError | None":
        """Follow it as it drifts, but not the supply's own V0. Return None once the probe reads rightly again."""
        assert step.decision is not None
        point = step.decision.point
        if self.is_in(point, step):
            shift = (ProbeError.found_in(step, [self.turn]) or self).zero_shift
            error = replace(self, zero_shift=self.zero_shift + _WEIGHT * (shift - self.zero_shift))
            return error if step.pct_per_a * abs(error.residual_a(step)) >= PROBE_GONE_PCT else None
        gone = abs(_zero_shift(point, step) or 0) <= PROBE_MOVES * abs(self.zero_shift)
        return None if gone else ProbeError.found_in(step) or self

    def remove(self, measurement: Measurement, step: Step) -> Measurement:
        """Return what a sound probe would have measured. Within a record, a change is free of the error anyway."""

        def corrected(point: OperatingPoint) -> OperatingPoint:
            if point.v0_v is None or point.v2_v is None or not self.is_in(point, step):
                return point
            zero_v = self.zero_shift * (point.v1_v or 0)
            noise_v = math.hypot(point.noise_v, SIGNATURE_ERROR["baseline"] * abs(zero_v))
            voltages = {"v0_v": point.v0_v - zero_v, "v2_v": point.v2_v - zero_v * TURNS[self.turn]}
            return point.model_copy(update=voltages | {"noise_v": noise_v})

        return measurement.model_copy(update={"points": tuple(map(corrected, measurement.points))})

    def judge_without(self, step: Step) -> Step:
        assert step.entry.measurement is not None
        return _judge_as(step, self.remove(step.entry.measurement, step), _WITHOUT_PROBE)


@dataclass(frozen=True)
class _Disturbed:
    """A record of a supply event."""

    v2_v: Phasor
    v0_v: Phasor
    residual_a: Phasor
    current_a: float
    confirmed: bool = False
    """Whether the record before it agreed. One alone may be wild."""


@dataclass
class SupplyWatch:
    """A disturbed supply raises the alarm level. But while it holds steady, it cannot make the residual move."""

    usual_a: Phasor = 0j
    """The running mean of the residual on the supplies that were learnt."""
    last: _Disturbed | None = None
    """The event's newest record before any move. A step is seen against it."""
    first: _Disturbed | None = None
    """Its first record that was confirmed. A growth is seen against it."""

    def forget_event(self) -> None:
        self.first = self.last = None

    def take(self, step: Step, rules: Rules, supplies_v: Sequence[complex]) -> Step:
        """Return the step or, if its residual has moved within an event, what it would be on a usual supply."""
        if not (step.decision and is_comparable(step, rules)):
            self.forget_event()
            return step
        point, residual_a = step.decision.point, step.decision.residual.value_a
        if point.v2_v is None or unseen_unbalance(point, supplies_v) <= NEAR_UNBALANCE:
            self.usual_a += _WEIGHT * (residual_a - self.usual_a)
            self.forget_event()
            return step
        now = _Disturbed(point.v2_v, point.v0_v or 0j, residual_a, abs(point.i1_a))
        first, last = (
            each if each and unseen_unbalance(point, [each.v2_v]) <= STEADY_UNBALANCE else None
            for each in (self.first, self.last)
        )
        parts, jump_pct = explain(point, step.motor, step.baseline), math.inf
        if last:
            # The winding's temperature follows the square of the current.
            heating = abs(now.current_a**2 - last.current_a**2) * (step.pct_per_a / 300) ** 2
            jump_pct = step.pct_per_a * _moved_a(now, last, parts, WARMING_K + UNUSUAL_WARMING_K * heating)
            trusted = last.confirmed or (step.points_to_motor and jump_pct >= LARGE_PCT)
            if trusted and (own := self._on_usual_supply(step, last, jump_pct, rules, supplies_v)):
                return own
        if first:
            growth_pct = step.pct_per_a * _moved_a(now, first, parts, WARMING_K + UNUSUAL_WARMING_K)
            if own := self._on_usual_supply(step, first, growth_pct, rules, supplies_v):
                return own
        self.last = replace(now, confirmed=jump_pct < rules.suspect_margin.with_voltages_pct)
        self.first = first or (self.last if self.last.confirmed else self.first)
        return step

    def _on_usual_supply(
        self, step: Step, before: _Disturbed, moved_pct: float, rules: Rules, supplies_v: Sequence[complex]
    ) -> Step | None:
        """Judge it without the event as that was `before`, if the move alone reaches the alarm level."""
        assert step.decision is not None and step.entry.measurement is not None
        if moved_pct < (rules.warning_pct or rules.alarm_margin.with_voltages_pct):
            return None
        point, extra_v = step.decision.point, min((before.v2_v - usual_v for usual_v in supplies_v), key=abs)
        extra_a = explain(point, step.motor, step.baseline).admittance_s * extra_v + before.residual_a - self.usual_a
        usual = point.model_copy(update={"i2_a": point.i2_a - extra_a, "v2_v": (point.v2_v or 0) - extra_v})
        own = _judge_as(step, step.entry.measurement.model_copy(update={"points": (usual,)}), _WITHOUT_EVENT)
        return (
            own if own.points_to_motor and moved_pct >= own.pct_per_a * alarm_level_a(own, supplies_v, rules) else None
        )


def _moved_a(now: _Disturbed, before: _Disturbed, parts: Parts, kelvin: float) -> float:
    """Return how far the residual has moved, beyond what a probe and this much warming or cooling explain."""
    moved_a, reach_a = now.residual_a - before.residual_a, warming_a(parts, kelvin)
    warmed_a = reach_a * max(-1.0, min(1.0, (moved_a / reach_a).real)) if reach_a else 0j
    probe_a = abs(parts.admittance_s * (now.v0_v - before.v0_v))
    return abs(moved_a - warmed_a) - _WARMING_ERROR * abs(warmed_a) - probe_a
