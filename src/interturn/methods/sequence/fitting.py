"""Fit a baseline to the measurements of a sound motor."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, FloatArray
from interturn.features.machines import as_driven, may_control_current
from interturn.features.prior import at_frequency, is_oriented, prior_impedance_ohm, scale_current_a
from interturn.features.residual import explain, regressors, warming_a
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.drives import built_in_spreads
from interturn.methods.sequence.evidence import noise_a
from interturn.methods.sequence.reference import floor_a, prior_admittance_error
from interturn.methods.sequence.sensors import sensors_part

# Prior RMS of the coefficients on I1 and on V1/Z: the built-in asymmetry, and the voltage probes' errors.
_BUILT_IN_SD = 0.02
_PROBES_SD = 0.004
_DRIVE_MARGIN, _PINNED_SD = 1.5, 1e-12
_LEAST_CURRENT_FOR_I0 = 0.1  # of the highest. An idling PM motor's I0/I1 is noise.
_OPEN_HOOKUP_SD = 1.5
# The advised baseline has six recordings. Their fit errs by at most about this many times one recording's error.
_ADVISED_RECORDINGS, _ADVISED_FIT_ERROR = 6, 0.8
_ADVISED_ADMITTANCE_ERROR = 0.06  # A supply that varies little teaches Y2 little.


def fit_baseline(measurements: Sequence[Measurement], *, motor: Motor | None = None) -> Baseline:
    """Fit by Bayesian least squares, so that whatever the records leave open keeps its prior and widens the limit."""
    if not measurements:
        raise InputError("A baseline needs at least one recording.")
    drive = measurements[0].points[0].drive
    if any(each.points[0].drive != drive for each in measurements):
        raise InputError("These recordings mix a drive's trace with other signals. Learn a baseline from one kind.")
    if not drive:
        return _fit([(each.points[0], each) for each in measurements], motor)
    ways: dict[bool, list[tuple[OperatingPoint, Measurement]]] = {}
    for each in measurements:
        for point in each.points:
            ways.setdefault(point.reversed_rotation, []).append((point, each))
    main, *other = (_fit(taught, as_driven(motor)) for taught in ways.values())
    return main.model_copy(update={"other_rotation": other[0]}) if other else main


def _fit(taught: Sequence[tuple[OperatingPoint, Measurement]], motor: Motor | None) -> Baseline:
    """Fit points, each of which comes with the record that it is from."""
    measurements, drive = list({id(each): each for _, each in taught}.values()), taught[0][0].drive
    cleaned = (_without_fresh_sensors(point, each.refitted, motor) for point, each in taught)
    points, sensor_errors_a = zip(*cleaned, strict=True)
    if len({point.v1_v is None for point in points}) > 1:
        raise InputError("Some of these recordings have voltages and some do not. Learn a baseline from one kind.")
    if len({point.reversed_rotation for point in points}) > 1:
        raise InputError("These recordings differ in rotation. Check the hook-up, or learn a baseline for each.")
    voltages = [point.v1_v for point in points if point.v1_v]
    frequencies = [point.frequency_hz for point in points]
    currents = [abs(point.i1_a) for point in points]
    scale_a = float(np.median([scale_current_a(point, motor) for point in points]))

    fastest = max(points, key=lambda point: point.frequency_hz)
    impedance = prior_impedance_ohm(fastest, motor) if voltages else None
    if found := [at_frequency(p.z2_ohm, fastest.frequency_hz / p.frequency_hz) for p in points if p.z2_ohm]:
        impedance = sorted(found, key=abs)[len(found) // 2]
    impedances = [impedance and at_frequency(impedance, hz / fastest.frequency_hz) for hz in frequencies]
    terms = np.array([regressors(point, z, scale_a) for point, z in zip(points, impedances, strict=True)])
    observed = np.array([point.i2_a for point in points])

    known = np.square([_own_error_a(point, motor) for point in points]) + np.square(sensor_errors_a)
    least_a = 0.5 * scale_a * (assume.DAY_TO_DAY_OF_RATED if voltages else assume.SUPPLY_WANDER_OF_RATED)
    oriented = all(is_oriented(point, motor) for point in points)
    prior_mean = np.array([1.0 if oriented and voltages else 0.0, 0, 0], dtype=np.complex128)
    y2_sd = 1.2 * prior_admittance_error(fastest, motor) if oriented else _OPEN_HOOKUP_SD
    prior_sd = np.array([y2_sd, _BUILT_IN_SD, _PROBES_SD if voltages else _BUILT_IN_SD])
    if drive:
        prior_mean = np.append(prior_mean, [0, 0])
        prior_sd = np.maximum(_DRIVE_MARGIN * built_in_spreads(fastest, motor), _PINNED_SD)
    elif oriented and voltages and may_control_current(motor, fastest.frequency_hz):
        # Behind an unstated current controller, I2 against V2 is the controller's response, so Y2 keeps its prior.
        observed, terms[:, 0] = observed - terms[:, 0], 0
    coefficients, covariance, scatter_a = _solve(terms, observed, known, least_a, prior_mean, prior_sd)

    loaded = [point for point in points if abs(point.i1_a) >= _LEAST_CURRENT_FOR_I0 * max(currents)]
    with_i0 = [point.i0_a / point.i1_a for point in loaded if point.i0_a is not None]
    with_v0 = [point.v0_v / point.v1_v for point in points if point.v0_v is not None and point.v1_v]
    return Baseline(
        recordings=len(measurements),
        motor=motor and motor.model_copy(update={"geometry": None}),
        reversed_rotation=points[0].reversed_rotation,
        motoring=oriented,
        drive=drive,
        scale_current_a=scale_a,
        impedance_ohm=impedance,
        coefficients=coefficients.tolist(),
        covariance=covariance.tolist(),
        scatter_a=scatter_a,
        zero_sequence_ratio=sum(with_i0) / len(with_i0) if with_i0 else None,
        zero_sequence_scatter=float(np.std(with_i0, ddof=1)) if len(with_i0) > 1 else 0.0,
        zero_voltage_ratio=sum(with_v0) / len(with_v0) if with_v0 else None,
        zero_voltage_scatter=float(np.std(with_v0, ddof=1)) if len(with_v0) > 1 else 0.0,
        instrument=Counter(each.instrument for each in reversed(measurements)).most_common(1)[0][0],
        current_range_a=(min(currents), max(currents)),
        frequency_range_hz=(min(frequencies), max(frequencies)),
        voltage_range_v=(min(voltages), max(voltages)) if voltages else None,
        voltage_is_assumed=any(point.voltage_is_assumed for point in points),
    )


def promised_limit_a(point: OperatingPoint, motor: Motor | None) -> float:
    """Return a limit that a baseline with voltages keeps at this point, if it has six recordings across the loads."""
    scale_a = scale_current_a(point, motor)
    if point.v1_v:
        parts = explain(point, motor, None)
        supply_a, own_a = abs(parts.supply_a), noise_a(point, parts.admittance_s)
        warmed_a = abs(warming_a(parts, assume.WARMING_K))
        own_a = math.hypot(own_a, assume.VOLTAGE_LEVEL * supply_a * point.voltage_is_assumed)
    else:
        # All of I2 may be the supply's, and voltages bring about as much noise again.
        supply_a, own_a, warmed_a = abs(point.i2_a) + assume.BUILT_IN_OF_RATED * scale_a, 2 * point.noise_a, 0.0
        warmed_a = _ADVISED_ADMITTANCE_ERROR * supply_a
    day_a = math.hypot(floor_a(scale_a, _ADVISED_RECORDINGS, voltages=True), own_a)
    error_a = math.hypot(
        day_a, _ADVISED_FIT_ERROR * day_a, _ADVISED_ADMITTANCE_ERROR * supply_a, math.sqrt(2) * warmed_a
    )
    # The residual of the day adds to the threshold.
    return (assume.SIGMAS + 1.8) * error_a


def _own_error_a(point: OperatingPoint, motor: Motor | None) -> float:
    """Return the RMS error of one recording that is known beforehand: its noise, and the winding's temperature."""
    parts = explain(point, motor, None)
    return math.hypot(noise_a(point, parts.admittance_s), abs(warming_a(parts, math.sqrt(2) * assume.WARMING_K)))


def _without_fresh_sensors(point: OperatingPoint, refitted: bool, motor: Motor | None) -> tuple[OperatingPoint, float]:
    """Take out what sensors that will not be there next time added, and return the RMS error that they leave."""
    if not refitted:
        return point, 0.0
    zero_ratio = None if point.i0_a is None else point.i0_a / point.i1_a
    zero_voltage_ratio = point.v0_v / point.v1_v if point.v0_v is not None and point.v1_v else None
    part_a, error_a = sensors_part(point, explain(point, motor, None).admittance_s, zero_ratio, zero_voltage_ratio)
    zeros = {name: 0j for name in ("i0_a", "v0_v") if getattr(point, name) is not None}
    return point.model_copy(update={"i2_a": point.i2_a - part_a, **zeros}), error_a


def _solve(
    terms: ComplexArray,
    observed: ComplexArray,
    known_variance: FloatArray,
    least_scatter_a: float,
    prior_mean: ComplexArray,
    prior_sd: FloatArray,
) -> tuple[ComplexArray, ComplexArray, float]:
    """Return the coefficients, their covariance and the scatter, raising the scatter until the points agree."""
    scatter_a = 0.0
    for _ in range(40):
        weights = 1 / (known_variance + max(scatter_a, least_scatter_a) ** 2)
        weighted = terms.conj().T * weights
        covariance = np.linalg.inv(weighted @ terms + np.diag(prior_sd**-2.0)).astype(np.complex128)
        coefficients = prior_mean + covariance @ (weighted @ (observed - terms @ prior_mean))
        freedom = len(observed) - np.trace(covariance @ weighted @ terms).real
        misfit = weights @ np.abs(observed - terms @ coefficients) ** 2 / max(freedom, 1.0)
        if misfit < 1.05:
            break
        scatter_a = max(scatter_a, least_scatter_a) * min(2.0, math.sqrt(misfit))
    return coefficients, covariance, scatter_a
