"""What a sound motor would show at an operating point, and how surely."""

import math
from typing import NamedTuple

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Reference
from interturn.core.machine.motor import Motor
from interturn.features.machines import SYNCHRONOUS, machine_kind
from interturn.features.prior import is_motoring, is_oriented, scale_current_a
from interturn.features.residual import Parts, explain, fit_error_a, times_outside
from interturn.methods.sequence import assumptions as assume

_OPEN_HOOKUP_ERROR = 0.31  # of Y2, where the currents may be at any angle to the voltages
_PROBES_UNBALANCE = assume.PROBE_GAIN / math.sqrt(3)
_LOAD_MARGIN, _FREQUENCY_MARGIN, _VOLTAGE_MARGIN = 0.1, 1.04, 1.08


class Expected(NamedTuple):
    """A reference at one operating point. Errors are RMS, and leave out the record's own noise."""

    reference: Reference
    parts: Parts
    error_a: float
    admittance_error: float
    """The relative error of Y2."""
    zero_ratio: complex = 0j
    """I0/I1."""
    zero_error: float = assume.CLAMP_GAIN
    zero_voltage_ratio: complex = 0j
    """V0/V1."""
    zero_voltage_error: float = _PROBES_UNBALANCE
    in_range: bool = True


def prior_admittance_error(point: OperatingPoint, motor: Motor | None) -> float:
    """Return the relative error of Y2 without a baseline."""
    if not is_oriented(point, motor) and not is_motoring(-point.i1_a.conjugate()):
        return _OPEN_HOOKUP_ERROR
    if point.voltage_is_assumed:  # Their size no longer vouches that they are not line voltages under phase names.
        return _OPEN_HOOKUP_ERROR
    return machine_kind(motor).admittance_error if motor else assume.UNKNOWN_MOTOR_ADMITTANCE_ERROR


def answered_a(supply_a: complex, i2_a: complex, built_in_a: float) -> float:
    """Return the part of Y2·V2 that an error of Y2 applies to.

    A sound motor answers V2 with I2. Under current control a short makes V2 with no I2, and that is no cause for doubt.
    """
    return min(abs(supply_a), 1.5 * (abs(i2_a) + built_in_a))


def from_nameplate(point: OperatingPoint, motor: Motor | None) -> Expected:
    """Expect what sound motors of this kind show through ordinary sensors."""
    parts = explain(point, motor, None)
    kind = machine_kind(motor) if is_oriented(point, motor) else SYNCHRONOUS
    built_in_a = kind.built_in * max(
        assume.BUILT_IN_OF_I1 * abs(point.i1_a), assume.BUILT_IN_OF_RATED * scale_current_a(point, motor)
    )
    probes_a = _PROBES_UNBALANCE * (point.v1_v or 0) * abs(parts.admittance_s)
    admittance_error = prior_admittance_error(point, motor)
    supply_a = admittance_error * answered_a(parts.supply_a, point.i2_a, built_in_a)
    return Expected("nameplate", parts, math.hypot(built_in_a, probes_a, supply_a), admittance_error)


def floor_a(scale_a: float, recordings: int, *, voltages: bool) -> float:
    """Return the least RMS error that a baseline may claim. A few recordings say little about other days."""
    if not voltages:
        return assume.SUPPLY_WANDER_OF_RATED * scale_a
    return assume.DAY_TO_DAY_OF_RATED * scale_a * math.sqrt(1 + 8 / recordings**2)


def from_baseline(point: OperatingPoint, motor: Motor | None, baseline: Baseline) -> Expected:
    """Expect what this motor showed, less surely the further the point is from what was learnt."""
    baseline = baseline.facing(point)
    parts = explain(point, motor, baseline)
    errors_a = [
        floor_a(baseline.scale_current_a, baseline.recordings, voltages=baseline.has_voltages),
        baseline.scatter_a,
        fit_error_a(point, baseline),
        assume.BUILT_IN_DRIFT * abs(parts.built_in_a),
        assume.ADMITTANCE_DRIFT * abs(parts.supply_a),
    ]
    expected = Expected("baseline", parts, 0.0, 0.0)
    if point.voltage_is_assumed or baseline.voltage_is_assumed:
        errors_a += [assume.VOLTAGE_LEVEL * abs(part_a) for part_a in (parts.supply_a, parts.built_in_a)]
    # With more or fewer sensors than were learnt, their errors fall otherwise.
    if (point.i0_a is None) != (baseline.zero_sequence_ratio is None):
        errors_a.append(0.7 * assume.CLAMP_GAIN * abs(point.i1_a))
    if (point.v0_v is None) != (baseline.zero_voltage_ratio is None):
        errors_a.append(1.5 * _PROBES_UNBALANCE * (point.v1_v or 0) * abs(parts.admittance_s))
    if baseline.zero_sequence_ratio is not None:
        zero_error = math.hypot(assume.STEADY_ZERO_SEQUENCE, baseline.zero_sequence_scatter)
        expected = expected._replace(zero_ratio=baseline.zero_sequence_ratio, zero_error=zero_error)
    if baseline.zero_voltage_ratio is not None:
        zero_error = math.hypot(assume.STEADY_ZERO_VOLTAGE, baseline.zero_voltage_scatter)
        expected = expected._replace(zero_voltage_ratio=baseline.zero_voltage_ratio, zero_voltage_error=zero_error)
    learnt_error = math.sqrt(abs(baseline.covariance[0][0])) / (abs(baseline.coefficients[0]) or 1)
    return expected._replace(
        error_a=math.hypot(*errors_a),
        admittance_error=math.hypot(learnt_error, 3 * assume.ADMITTANCE_DRIFT),
        in_range=_in_range(point, baseline, abs(parts.residual_a)),
    )


def _in_range(point: OperatingPoint, baseline: Baseline, residual_a: float) -> bool:
    low_a, high_a = baseline.current_range_a
    margin_a = _LOAD_MARGIN * baseline.scale_current_a
    voltages = baseline.voltage_range_v
    # A short raises I1 by its own size, which is no change of load.
    return (
        low_a - margin_a <= abs(point.i1_a) <= high_a + margin_a + residual_a
        and times_outside(point.frequency_hz, baseline.frequency_range_hz) < _FREQUENCY_MARGIN
        and not (point.v1_v and voltages and times_outside(point.v1_v, voltages) > _VOLTAGE_MARGIN)
    )
