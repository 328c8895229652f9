"""The mean phasors of each spell of readings, and how far they can be trusted."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from interturn.core.data.readings import Readings
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, ComplexArray, FloatArray, IntArray
from interturn.dsp.magnitudes import sequence_of_line_voltages, sequence_of_sizes
from interturn.dsp.resolution import rounding_error
from interturn.features.prior import expected_lag_rad, prior_impedance_ohm

_USUAL_HZ = 50.0
_USUAL_LAG_RAD = 0.65
# How far the angle of I1 may stray with the load when no power factor is reported, with a nameplate and without.
_LAG_ERROR_RAD = 0.04, 0.1
_ADMITTANCE_ERROR = 0.4
_RAMP_SHARE = 0.1
"""Columns read in turn during a steady ramp are all off alike, by about this share of one reading's change."""


class Means(NamedTuple):
    """One row for each spell. What depends on the rotation has a column for A-B-C and one for A-C-B."""

    frequency_hz: FloatArray
    i1_a: ComplexArray
    i2_a: ComplexArray
    v1_v: FloatArray
    """NaN without voltages."""
    v2_v: ComplexArray
    admittance_s: ComplexArray
    """The prior for Y2."""
    rounding_a: FloatArray
    noise_v: FloatArray
    scatter_a: FloatArray
    """The standard error of the residual that the readings' own spread shows, beyond their rounding."""
    doubt_a: FloatArray
    """Errors that the spread cannot show: of a ramp, and of an estimated power factor."""
    has_power_factor: BoolArray
    skew_v: FloatArray
    """The most that V2 could be out by if the voltages are read in turn while their level moves."""


def spell_means(readings: Readings, rows: IntArray, motor: Motor | None, least_step_v: float = 0.0) -> Means:
    """Average the readings of each spell. `rows` has a line of indexes for each, filled up with −1.

    A spell in which most readings have voltages uses only those, and any other uses the currents alone.
    """
    present = rows >= 0
    has_voltages = present & np.isfinite(readings.voltages_v[rows].sum(axis=2))
    with_voltages = 2 * has_voltages.sum(axis=1) > present.sum(axis=1)
    has_voltages &= with_voltages[:, None]
    used = np.where(with_voltages[:, None], has_voltages, present)
    count = used.sum(axis=1)
    weights = used / count[:, None]
    currents_a = np.where(used[..., None], readings.currents_a[rows], np.nan)
    voltages_v = np.where(has_voltages[..., None], readings.voltages_v[rows], np.nan)

    size_a, current_share = (np.where(used, part, 0) for part in sequence_of_sizes(currents_a))
    v1_v, voltage_share = (np.where(has_voltages, part, 0) for part in sequence_of_line_voltages(voltages_v))
    power_factor = np.abs(readings.power_factor[rows])
    reported = (power_factor > 0) & (power_factor <= 1)
    lag_rad = np.where(reported, np.arccos(np.where(reported, power_factor, 1)), _estimated_lag_rad(size_a, motor))
    i1_a = size_a * np.exp(-1j * lag_rad * has_voltages)
    i2_a = i1_a * np.array([current_share, current_share.conj()])
    v2_v = v1_v * np.array([voltage_share, voltage_share.conj()])
    mean_i1_a, mean_i2_a, mean_v1_v, mean_v2_v = ((part * weights).sum(axis=-1) for part in (i1_a, i2_a, v1_v, v2_v))

    frequency_hz = _frequency_hz(readings.frequency_hz[rows], used, mean_v1_v, motor)
    admittance_s = _admittance_s(frequency_hz, mean_i1_a, mean_v1_v, with_voltages, motor)
    single_a, rounding_a = rounding_error(currents_a)
    single_v, noise_v = (error * with_voltages / np.sqrt(3) for error in rounding_error(voltages_v, least_step_v))
    supply_a = admittance_s[:, None] * (v2_v - mean_v2_v[..., None]) * used
    spread = _spread((i2_a - mean_i2_a[..., None]) * used - supply_a, supply_a, count)
    scatter_a = np.sqrt(np.maximum(0, spread - single_a**2 - np.abs(admittance_s * single_v) ** 2) / count)

    guessed = (weights * ~reported).sum(axis=1) * _LAG_ERROR_RAD[motor is None]
    spread_a, level_a = np.sqrt(spread.min(axis=0)), np.abs(admittance_s[:, None]) * v1_v
    ramp_a = np.hypot(_ramp_error_a(size_a, used, spread_a), _ramp_error_a(level_a, used, spread_a))
    doubt_a = np.hypot(ramp_a, guessed * np.abs(admittance_s * mean_v2_v[0]))
    mean_v1_v = np.where(with_voltages, mean_v1_v, np.nan)
    return Means(
        frequency_hz,
        mean_i1_a,
        mean_i2_a.T,
        mean_v1_v,
        mean_v2_v.T,
        admittance_s,
        rounding_a,
        noise_v,
        scatter_a.T,
        doubt_a,
        guessed == 0,
        np.sqrt(((v1_v - mean_v1_v[:, None]) ** 2 * weights).sum(axis=1)) / count,
    )


def _spread(residual_a: ComplexArray, supply_a: ComplexArray, count: IntArray) -> FloatArray:
    """Return the variance of one reading's residual, leaving out what an error in the prior for Y2 could explain."""
    slope = (residual_a * supply_a.conj()).sum(axis=-1) / ((np.abs(supply_a) ** 2).sum(axis=-1) + 1e-30)
    slope *= (count > 2) * _ADMITTANCE_ERROR / np.maximum(np.abs(slope), _ADMITTANCE_ERROR)
    freedom = np.maximum(1, count - 1 - (slope != 0))
    spread: FloatArray = (np.abs(residual_a - slope[..., None] * supply_a) ** 2).sum(axis=-1) / freedom
    return spread


def _ramp_error_a(sizes_a: FloatArray, used: BoolArray, spread_a: FloatArray) -> FloatArray:
    """Return the error that columns read in turn would share, in a spell whose readings all move one way.

    Unless the ramp is perfectly even, such columns would also have spread the residual, which bounds the error.
    """
    changes_a = np.where(used[:, 1:] & used[:, :-1], sizes_a[:, 1:] - sizes_a[:, :-1], np.nan)
    least_a, most_a = np.fmin.reduce(changes_a, axis=1), np.fmax.reduce(changes_a, axis=1)
    share = np.fmin(_RAMP_SHARE, 2 * spread_a / (most_a - least_a + 1e-30))
    error_a: FloatArray = share * np.fmax(0, np.fmax(least_a, -most_a))
    return error_a


def _estimated_lag_rad(current_a: FloatArray, motor: Motor | None) -> FloatArray | float:
    return np.interp(current_a, *_lag_curve(motor)) if motor else _USUAL_LAG_RAD


@lru_cache(maxsize=4096)
def _lag_curve(motor: Motor) -> tuple[FloatArray, FloatArray]:
    currents_a = motor.rated_current_a * np.linspace(0.1, 1.5, 29)
    return currents_a, np.array([expected_lag_rad(current_a, motor) for current_a in currents_a.tolist()])


def _frequency_hz(reported_hz: FloatArray, used: BoolArray, v1_v: FloatArray, motor: Motor | None) -> FloatArray:
    """Return the reported frequency, or else the rated one, which behind a drive falls with the voltage."""
    assumed_hz = np.full(len(used), motor.rated_frequency_hz if motor else _USUAL_HZ)
    if motor and motor.supply in ("vf", "vector"):
        assumed_hz *= np.where(v1_v > 0, np.sqrt(3) * v1_v / motor.rated_voltage_v, 1)
    known = used & (reported_hz > 1)
    total_hz = np.where(known, reported_hz, 0).sum(axis=1)
    return np.where(total_hz > 0, total_hz / np.maximum(1, known.sum(axis=1)), assumed_hz)


def _admittance_s(
    frequency_hz: FloatArray, i1_a: ComplexArray, v1_v: FloatArray, with_voltages: BoolArray, motor: Motor | None
) -> ComplexArray:
    """Return the prior for Y2, which is 0 without voltages. Without a nameplate the heaviest spell stands for one."""
    if not with_voltages.any():
        return np.zeros_like(i1_a)
    place = np.argmax(np.abs(i1_a) * with_voltages)
    point = OperatingPoint(
        frequency_hz=frequency_hz[place], i1_a=complex(i1_a[place]), i2_a=0j, v1_v=v1_v[place], v2_v=0j
    )
    impedance_ohm = prior_impedance_ohm(point, motor)
    reactance_ohm = impedance_ohm.imag * frequency_hz / point.frequency_hz
    return np.asarray(with_voltages / (impedance_ohm.real + 1j * reactance_ohm), dtype=np.complex128)
