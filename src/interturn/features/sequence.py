"""The sequence method's physical quantities, as feature columns."""

import math

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.features.residual import explain, misfit


def sequence_features(
    point: OperatingPoint, motor: Motor | None, baseline: Baseline | None, *, voltages: bool
) -> dict[str, float]:
    """Return RMS phasors, per unit (`_pu`) with a nameplate and otherwise in amperes, volts and siemens.

    With `voltages` their angles are from V1. Without, they are from I1, even if the point has voltages.
    `baseline` is 1 where a baseline gave the residual, and 0 where only the nameplate or a typical motor did.
    """
    parts = explain(point, motor, baseline)
    base_a, base_v = (motor.rated_current_a, motor.rated_voltage_v / math.sqrt(3)) if motor else (1.0, 1.0)
    amperes, volts, siemens = ("pu",) * 3 if motor else ("a", "v", "s")
    turn = 1 if voltages else abs(point.i1_a) / point.i1_a
    currents = {"i1": point.i1_a, "i2": point.i2_a, "residual": parts.residual_a}
    phasors = {(name, amperes): value * turn / base_a for name, value in currents.items()}
    features = {"baseline": float(baseline is not None and not misfit(point, motor, baseline))}
    if voltages and point.v1_v and point.v2_v is not None:
        phasors |= {("v2", volts): point.v2_v / base_v, ("y2", siemens): parts.admittance_s * base_v / base_a}
        features[f"v1_{volts}"] = point.v1_v / base_v
    for (name, unit), value in phasors.items():
        features |= {f"{name}_re_{unit}": value.real, f"{name}_im_{unit}": value.imag}
    return features
