"""What a sound motor under current control shows, across all the operating points of one record.

Whatever is wrong with the reference is wrong at all of them together, so its errors are drifts that they share.
"""

import math

import numpy as np

from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, FloatArray
from interturn.features.machines import machine_kind
from interturn.features.prior import prior_impedance_ohm, scale_current_a
from interturn.features.residual import explain, regressors, times_outside
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.evidence import Evidence, Setting, Visit
from interturn.methods.sequence.reference import Expected, floor_a, from_baseline
from interturn.methods.sequence.sensors import Signature, fresh_sensors, sensors_part

_UNFITTED_IN_RANGE = 0.4  # of what is unfitted at a frequency e times beyond the baseline's


def rated_phase_v(point: OperatingPoint, motor: Motor | None) -> float:
    """Return the rated voltage to neutral, or a guess that is the same at every speed below base speed."""
    if motor:
        return motor.rated_voltage_v / math.sqrt(3)
    return (point.v1_v or 0) / speed_pu(point, None)


def speed_pu(point: OperatingPoint, motor: Motor | None) -> float:
    return point.frequency_hz / (motor.rated_frequency_hz if motor else assume.USUAL_DRIVE_HZ)


def resistive_share(admittance_s: complex) -> complex:
    """Return R/Z2, which grows as the speed falls."""
    return (1 / admittance_s).real * admittance_s


def built_in_spreads(point: OperatingPoint, motor: Motor | None) -> FloatArray:
    """Return the RMS coefficient of each of a drive's `regressors`, among sound motors.

    Y2 has none. In a closed loop a fit of I2 to V2 would learn the controller, which explains any short away.
    """
    rated_v, impedance_ohm = rated_phase_v(point, motor), prior_impedance_ohm(point, motor)
    rated_ohm = impedance_ohm.imag / speed_pu(point, motor)
    turns = assume.DRIVE_BUILT_IN_OF_RATED * scale_current_a(point, motor) * rated_ohm / rated_v
    skew_s = assume.CLAMP_SKEW_S / math.sqrt(3)
    if point.drive == "trace":
        return np.array([0, assume.DRIVE_BUILT_IN_OF_I1, turns, skew_s, assume.UNEQUAL_LEGS * rated_v])
    probes = math.hypot(turns, assume.PROBE_GAIN / math.sqrt(3))
    return np.array([0, assume.DRIVE_BUILT_IN_OF_I1, probes, skew_s, assume.PROBE_SKEW_S / math.sqrt(3)])


def answered_a(evidence: Evidence) -> complex:
    """Return the I2 that the motor draws in answer to V2. It cancels in the residual only as well as Y2 is known."""
    return min(evidence.point.i2_a, evidence.expected.parts.supply_a, key=abs)


def amplified_a(evidence: Evidence) -> float:
    """Return how much of a short an error of Y2 could hide.

    A loop that rings at twice the supply frequency, as a sensorless observer may, makes a short's I2 and V2 both
    several times its residual. What a sound motor's own asymmetry makes of them is allowed for already.
    """
    excess_a = abs(answered_a(evidence)) - assume.USUAL_ANSWER_OF_RATED * evidence.scale_a
    return 2 * evidence.expected.admittance_error * max(excess_a, 0.0)


def every_way(sizes_a: ComplexArray, part: int = 0) -> list[Signature]:
    """Return the drifts of errors of these RMS sizes and of unknown angles, in one part of the evidence."""
    drifts = np.zeros((sizes_a.size, 2, 4), np.complex128)
    drifts[:, :, part] = np.outer(sizes_a, [1, 1j]) / math.sqrt(2)
    return [(i2, i0, v0, i1) for i2, i0, v0, i1 in drifts.reshape(-1, 4).tolist()]


def of_drive(point: OperatingPoint, setting: Setting) -> Evidence:
    """Compare one point of a drive's record with the baseline or, if there is none, with the nameplate."""
    motor, baseline, v1_v = setting.motor, setting.baseline and setting.baseline.facing(point), point.v1_v or 0.0
    parts = explain(point, motor, baseline)
    terms = np.array(regressors(point, 1 / parts.admittance_s, scale_current_a(point, motor)))
    admittance_error, per_v = machine_kind(motor).admittance_error, abs(parts.admittance_s)
    usual_a = (terms * built_in_spreads(point, motor))[1:]
    # A baseline has no term for unequal resistances or iron losses. They are small, and the others take up most.
    resistances_a = assume.UNEQUAL_RESISTANCES * point.i1_a * resistive_share(parts.admittance_s)
    losses_a = assume.UNEQUAL_LOSSES * scale_current_a(point, motor) * v1_v / rated_phase_v(point, motor)
    if baseline is None:
        expected = Expected("nameplate", parts, 0.0, admittance_error)
        shared_a = np.append(usual_a, [resistances_a, losses_a])
        own_a = assume.UNFITTED_SHARE * float(np.linalg.norm(shared_a))
    else:
        expected = from_baseline(point, motor, baseline)._replace(admittance_error=admittance_error)
        root = np.linalg.cholesky(np.array(baseline.covariance)[1:, 1:])
        day_a = floor_a(baseline.scale_current_a, baseline.recordings, voltages=True)
        drifted_a = [day_a, *(assume.DAY_TO_DAY_SHARE * np.append(usual_a, [resistances_a, losses_a]))]
        shared_a = np.append(terms[1:] @ root, drifted_a)
        unseen = math.log(times_outside(point.frequency_hz, baseline.frequency_range_hz))
        unfitted = assume.UNFITTED_SHARE * math.hypot(unseen, _UNFITTED_IN_RANGE)
        own_a = math.hypot(baseline.scatter_a, day_a / 2, unfitted * abs(parts.built_in_a))

    zero_a = 0j if point.i0_a is None else point.i0_a - expected.zero_ratio * point.i1_a
    zero_v = 0j if point.v0_v is None else per_v * (point.v0_v - expected.zero_voltage_ratio * v1_v)
    fresh = setting.refitted and baseline is not None
    tolerated = 0.0 if fresh else min(abs(zero_a / point.i1_a), assume.TOLERATED_ZERO_SEQUENCE[expected.reference])
    zero_error_a = math.hypot(expected.zero_error, tolerated) * point.i1_a
    zero_error_v = expected.zero_voltage_error * v1_v * per_v
    drifts = [
        *every_way(np.append(shared_a, assume.I2_PER_I0 * tolerated * point.i1_a)),
        *every_way(np.array([zero_error_a]), 1),
        *every_way(np.array([zero_error_v]), 2),
        *(fresh_sensors(point, parts.admittance_s) if fresh else []),
    ]
    noise = (
        math.hypot(point.noise_a, own_a),
        math.hypot(point.noise_a, assume.UNFITTED_ZERO_SHARE * abs(zero_error_a)),
        math.hypot(point.noise_a, assume.UNFITTED_ZERO_SHARE * zero_error_v),
        0.0,
    )
    measured = (True, point.i0_a is not None, point.v0_v is not None, False)
    visit = None
    if fresh:
        ratios = zero_a / point.i1_a if measured[1] else None, zero_v / (per_v * v1_v) if measured[2] else None
        sensors_a, left_a = sensors_part(point, parts.admittance_s, *ratios)
        visit = Visit(sensors_a, math.hypot(left_a, noise[0], float(np.linalg.norm(shared_a))))
    moved = (parts.residual_a, zero_a, zero_v, 0j)
    return Evidence(moved, measured, noise, drifts, expected, point, setting, visit=visit)
