"""What moved from a reference, and how far a sound motor could have moved it."""

import cmath
import math
from typing import NamedTuple

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Change, Likeness
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import Connection
from interturn.features.machines import machine_kind
from interturn.features.prior import possible_admittances, scale_current_a
from interturn.features.residual import Parts, misfit, warming_a
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.reference import (
    Expected,
    answered_a,
    from_baseline,
    from_nameplate,
    prior_admittance_error,
)
from interturn.methods.sequence.sensors import Signature, fresh_sensors, sensors_part

Spread = tuple[float, float, float, float]
"""RMS amperes for each part of a `Signature`, alike in every direction."""
_RULED_OUT = 2.5  # the logarithm of the odds against a reading
_SAG_ERROR = 0.08  # of Y2·V2, while the motor's flux is still settling


class Setting(NamedTuple):
    """What is known of a record beside its phasors."""

    motor: Motor | None
    baseline: Baseline | None
    connection: Connection | None
    refitted: bool = False
    instrument: Likeness = "unknown"
    """Whether it is the baseline's."""


class Visit(NamedTuple):
    """What sensors that went on afresh did to a residual, as far as I0 and V0 show it."""

    sensors_a: complex
    error_a: float
    """The RMS error of the residual once that is taken out."""


class Evidence(NamedTuple):
    """One steady state against a reference, or one change against the rest of its record."""

    moved: Signature
    measured: tuple[bool, bool, bool, bool]
    noise: Spread
    drifts: list[Signature]
    """Errors that lie along one direction, as one standard deviation each."""
    expected: Expected
    point: OperatingPoint
    setting: Setting
    change: Change | None = None
    coincidence: float = 1.0
    """The odds that the clamps moved as well, if a fault in the motor needs that to explain I0."""
    visit: Visit | None = None

    @property
    def residual_a(self) -> complex:
        return self.moved[0] - (self.visit.sensors_a if self.visit else 0)

    @property
    def scale_a(self) -> float:
        """The rated current, or an estimate of it."""
        return scale_current_a(self.undisturbed, self.setting.motor)

    @property
    def swing(self) -> float:
        """How far a change of I1 strays from any signature, over the residual."""
        return machine_kind(self.setting.motor).swing

    @property
    def undisturbed(self) -> OperatingPoint:
        return self.change.before if self.change else self.point

    def thresholds_a(self) -> tuple[float, float]:
        """Return the residual that a sound motor stays within: in this residual's direction, and in the widest."""
        if self.visit:
            return (assume.VISIT_SIGMAS * self.visit.error_a,) * 2
        round_part = self.noise[0] ** 2 + sum(abs(drift[0]) ** 2 for drift in self.drifts)
        stretch = sum((drift[0] ** 2 for drift in self.drifts), 0j)
        turn = (self.residual_a / abs(self.residual_a)) ** 2 if self.residual_a else 1
        along = (round_part**2 - abs(stretch) ** 2) / (round_part - (stretch / turn).real)
        return assume.SIGMAS * math.sqrt(along), assume.SIGMAS * math.sqrt(round_part + abs(stretch))


def noise_a(point: OperatingPoint, admittance_s: complex) -> float:
    """Return the standard error of I2 − Y2·V2."""
    return math.hypot(point.noise_a, abs(admittance_s) * point.noise_v)


def of_state(point: OperatingPoint, expected: Expected, setting: Setting) -> Evidence:
    """Compare a steady state with the nameplate or a baseline."""
    parts, size_a = expected.parts, abs(point.i1_a)
    admittance_s, v1_v = abs(parts.admittance_s), point.v1_v or 0.0
    zero_a = 0j if point.i0_a is None else point.i0_a - expected.zero_ratio * point.i1_a
    zero_v = 0j if point.v0_v is None else point.v0_v - expected.zero_voltage_ratio * v1_v
    tolerated_a = min(abs(zero_a), assume.TOLERATED_ZERO_SEQUENCE[expected.reference] * size_a)
    drifts: list[Signature] = []
    if expected.reference == "baseline":
        drifts.append((warming_a(parts, assume.WARMING_K), 0j, 0j, 0j))
        if setting.refitted:
            drifts += fresh_sensors(point, parts.admittance_s)
            tolerated_a = 0.0
    noise = (
        math.hypot(expected.error_a, noise_a(point, parts.admittance_s), assume.I2_PER_I0 * tolerated_a),
        math.hypot(expected.zero_error * size_a, point.noise_a, tolerated_a),
        admittance_s * math.hypot(expected.zero_voltage_error * v1_v, point.noise_v),
        0.0,
    )
    moved = (parts.residual_a, zero_a, admittance_s * zero_v, 0j)
    measured = (True, point.i0_a is not None, point.v0_v is not None, False)
    coincidence = 1.0
    if expected.reference == "baseline" and tolerated_a:
        usual_a = math.hypot(expected.zero_error * size_a, point.noise_a, 0.1 * abs(parts.residual_a))
        coincidence = max(
            assume.DISTURBED_ODDS["baseline"], min(1.0, 2 * math.exp(-((tolerated_a / usual_a) ** 2) / 2))
        )
    visit = None
    if setting.refitted and expected.reference == "baseline" and v1_v:
        zero_ratios = (
            None if point.i0_a is None else zero_a / point.i1_a,
            None if point.v0_v is None else zero_v / v1_v,
        )
        sensors_a, left_a = sensors_part(point, parts.admittance_s, *zero_ratios)
        visit = Visit(sensors_a, math.hypot(left_a, noise[0], abs(warming_a(parts, assume.WARMING_K))))
    return Evidence(moved, measured, noise, drifts, expected, point, setting, coincidence=coincidence, visit=visit)


def of_change(change: Change, setting: Setting) -> Evidence:
    """Compare a spell with the rest of its record. Whatever is constant cancels: the motor's build and the sensors."""
    before, during = change.before, change.during
    # Without voltages each state's angles are from its own I1, which has turned.
    turn_rad = 0.0 if before.v1_v else cmath.phase(abs(before.i1_a) + change.i1_jump_a)
    turn = cmath.rect(1, turn_rad)
    change_a = during.i2_a * turn - before.i2_a
    change_v = (during.v2_v or 0) - (before.v2_v or 0)
    readings_s, admittance_error = admittances(before, setting)
    admittance_s = min(readings_s, key=lambda y2: abs(change_a - y2 * change_v))
    parts = Parts(admittance_s, admittance_s * change_v, 0j, change_a - admittance_s * change_v)

    load_a, size_a = abs(during.i1_a - before.i1_a), abs(before.i1_a)
    zero_ratio = (before.i0_a or 0) / before.i1_a
    zero_a = ((during.i0_a or 0) - zero_ratio * during.i1_a) * turn
    clipped_a = assume.CLIPPED_ZERO_SEQUENCE * abs(change_a)
    error_a = math.hypot(
        change.wander_a,
        noise_a(before, admittance_s),
        # A brief spell's frames differ by its edges, which is no noise. They are fewer than the rest, though.
        2 * abs(admittance_s) * before.noise_v if change.brief else noise_a(during, admittance_s),
        math.hypot(admittance_error, _SAG_ERROR) * answered_a(parts.supply_a, change_a, change.wander_a),
        # The motor's and the clamps' own I2 follow I1 in size, and the supply's does not follow it in angle.
        (assume.BUILT_IN_OF_I1 + abs(zero_ratio) / 3) * load_a,
        0.4 * abs(before.i2_a) * min(1.0, abs(turn_rad) + change.turn_error_a / size_a),
    )
    moved = (
        parts.residual_a,
        zero_a,
        abs(admittance_s) * ((during.v0_v or 0) - (before.v0_v or 0)),
        change.i1_jump_a,
    )
    noise = (
        math.hypot(error_a, min(clipped_a, assume.I2_PER_I0 * abs(zero_a))),
        math.hypot(error_a, clipped_a),
        error_a,
        math.hypot(error_a, change.i1_jump_error_a),
    )
    across: Signature = (0j, 0j, 0j, 1j * change.turn_error_a)
    # A generator's short moves its star point, so there V0 says nothing of the probes.
    has_zero_v = None not in (before.v0_v, during.v0_v) and not machine_kind(setting.motor).may_face_outwards
    measured = (True, None not in (before.i0_a, during.i0_a), has_zero_v, True)
    expected = Expected("record", parts, error_a, admittance_error)
    return Evidence(moved, measured, noise, [across], expected, during, setting, change)


def admittances(before: OperatingPoint, setting: Setting) -> tuple[list[complex], float]:
    """Return Y2 under each reading of the hook-up that the rest of a record leaves open, and its relative error."""
    motor, baseline = setting.motor, setting.baseline
    error = prior_admittance_error(before, motor)
    if baseline and misfit(before, motor, baseline) is None:
        expected = from_baseline(before, motor, baseline)
        return [expected.parts.admittance_s], min(error, expected.admittance_error)
    readings_s = possible_admittances(before, motor)
    if len(readings_s) == 1:
        return readings_s, error
    error_a = from_nameplate(before, motor).error_a
    misfits = {y2: abs((before.i2_a - y2 * (before.v2_v or 0)) / error_a) ** 2 for y2 in readings_s}
    return [y2 for y2, own in misfits.items() if own < min(misfits.values()) + _RULED_OUT], error
