"""The part of I2 that a sound motor would not show."""

import math
from operator import mul
from typing import NamedTuple

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.features.prior import at_frequency, is_cage_motor, possible_admittances

Regressors = tuple[complex, ...]
_RIPPLE_SHARE = 0.05  # of rated current. Within it the current changes sign in each pulse, and dead time fades.
_SOURCES = {
    None: "for a motor without current control",
    "terminals": "at a drive's terminals",
    "trace": "from a drive's own trace",
}
_RESISTANCE_PER_K = 1 / 310  # copper, at 75 °C


class Parts(NamedTuple):
    """I2 split into its parts, in RMS amperes."""

    admittance_s: complex
    """Y2. Zero without voltages."""
    supply_a: complex
    """Y2·V2."""
    built_in_a: complex
    """The motor's and the sensors' own asymmetry. Zero without a baseline."""
    residual_a: complex


def regressors(point: OperatingPoint, impedance_ohm: complex | None, scale_current_a: float) -> Regressors:
    """Return what a baseline's coefficients multiply. `impedance_ohm` is at the point's frequency."""
    if impedance_ohm is None or point.v1_v is None or point.v2_v is None:
        return 0j, point.i1_a, complex(scale_current_a)
    terms = point.v2_v / impedance_ohm, point.i1_a, point.v1_v / impedance_ohm
    if point.drive is None:
        return terms
    # Over a range of speeds the sensors' skews show too, and in a trace the legs' unequal dead times.
    per_s = 2j * math.pi * point.frequency_hz
    last = dead_time_direction(point, scale_current_a) / impedance_ohm if point.drive == "trace" else per_s * terms[2]
    return *terms, per_s * point.i1_a, last


def dead_time_direction(point: OperatingPoint, scale_current_a: float) -> complex:
    """Return the phasor of the voltage that dead time takes, per volt. It follows the current's angle, not its size."""
    return point.i1_a / math.hypot(abs(point.i1_a), _RIPPLE_SHARE * scale_current_a)


def baseline_impedance_ohm(point: OperatingPoint, baseline: Baseline) -> complex | None:
    """Return the baseline's prior for Z2 at the point's frequency."""
    if baseline.impedance_ohm is None:
        return None
    return at_frequency(baseline.impedance_ohm, point.frequency_hz / baseline.frequency_range_hz[1])


def misfit(point: OperatingPoint, motor: Motor | None, baseline: Baseline) -> str | None:
    """Say why the baseline cannot be applied to this point at all, if it cannot."""
    if motor and baseline.motor:
        ratios = (
            motor.rated_current_a / baseline.motor.rated_current_a,
            motor.rated_voltage_v / baseline.motor.rated_voltage_v,
        )
        if any(abs(ratio - 1) > 0.05 for ratio in ratios):
            return "it was learnt for a motor with another nameplate"
    if baseline.has_voltages != (point.v1_v is not None):
        return f"it was learnt {'with' if baseline.has_voltages else 'without'} voltages, unlike this recording"
    if baseline.drive != point.drive:
        return f"it was learnt {_SOURCES[baseline.drive]}, unlike this recording"
    if baseline.facing(point).reversed_rotation != point.reversed_rotation:
        return "it was learnt with the other rotation"
    if point.drive:
        return None  # Its terms follow the speed and the torque, and their errors grow away from what was learnt.
    if baseline.motoring and not is_cage_motor(point, motor):
        return "it was learnt while motoring, and this power factor is not a motor's"
    if times_outside(abs(point.i1_a), baseline.current_range_a) > 5:
        return "it was learnt at currents of another size"
    if times_outside(point.frequency_hz, baseline.frequency_range_hz) > 1.15:
        return "it was learnt at other frequencies"
    if point.v1_v and baseline.voltage_range_v and times_outside(point.v1_v, baseline.voltage_range_v) > 1.3:
        return "it was learnt at other voltages"
    return None


def times_outside(value: float, limits: tuple[float, float]) -> float:
    """Return the factor by which a value lies outside a range: 1 inside it."""
    return max(1.0, value / limits[1], limits[0] / value) if value > 0 else math.inf


def explain(point: OperatingPoint, motor: Motor | None, baseline: Baseline | None) -> Parts:
    """Split I2 by the baseline if it applies, and otherwise by the nameplate prior."""
    if baseline is None or misfit(point, motor, baseline):
        v2_v = point.v2_v or 0j
        admittance = min(possible_admittances(point, motor), key=lambda y2: abs(point.i2_a - y2 * v2_v))
        return Parts(admittance, admittance * v2_v, 0j, point.i2_a - admittance * v2_v)
    baseline = baseline.facing(point)
    impedance = baseline_impedance_ohm(point, baseline)
    terms, c0 = regressors(point, impedance, baseline.scale_current_a), baseline.coefficients[0]
    supply, *own = map(mul, baseline.coefficients, terms)
    built_in = sum(own)
    return Parts(c0 / impedance if impedance else 0j, supply, built_in, point.i2_a - supply - built_in)


def fit_error_a(point: OperatingPoint, baseline: Baseline) -> float:
    """Return the standard error of the baseline's prediction, which grows away from what it saw."""
    baseline = baseline.facing(point)
    terms = regressors(point, baseline_impedance_ohm(point, baseline), baseline.scale_current_a)
    conjugates = [term.conjugate() for term in terms]
    rows = zip(terms, baseline.covariance, strict=True)
    return math.sqrt(max(0.0, sum((term * sum(map(mul, row, conjugates))).real for term, row in rows)))


def warming_a(parts: Parts, kelvin: float = 45.0) -> complex:
    """Return how far Y2·V2 moves when the windings warm by this much, and so raise the resistance in Z2."""
    admittance = parts.admittance_s
    return -kelvin * _RESISTANCE_PER_K * (1 / admittance).real * admittance * parts.supply_a if admittance else 0j


def unexplained_i2(point: OperatingPoint, motor: Motor | None, baseline: Baseline | None) -> complex:
    """Return the residual, in RMS amperes."""
    return explain(point, motor, baseline).residual_a
