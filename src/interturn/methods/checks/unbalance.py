"""The supply's unbalance, and the share of its rating that the motor may carry under it."""

from collections.abc import Sequence

import numpy as np

from interturn.core.findings.checks import Check
from interturn.features.machines import may_control_current
from interturn.features.prior import prior_impedance_ohm, scale_current_a
from interturn.methods.checks.running import RECORD_VOLTAGES, CheckMethod, Figures, Running, grade, graded

WATCH_PCT = 1.0
ACT_PCT = 3.0
# NEMA MG 1's derating curve. It advises against running beyond its end.
_DERATING = ((1.0, 2.0, 3.0, 4.0, 5.0), (100.0, 95.0, 88.0, 82.0, 75.0))
# A motor's current unbalance is up to this many times its voltage's (NEMA MG 1).
_CURRENT_RATIO = 10
# No motor draws so small a share of the negative-sequence current that its nameplate suggests.
_LEAST_RESPONSE = 0.25
_LIMITS = (
    f"Watch above {WATCH_PCT:g}% of voltage unbalance, where derating begins (NEMA MG 1, IEC 60034-1). "
    f"Act above {ACT_PCT:g}%, the most that a supply should have (ANSI C84.1). The derating is NEMA MG 1's."
)
_CURRENT_LIMITS = (
    f"Without voltages: watch when the negative-sequence current passes {_CURRENT_RATIO * WATCH_PCT:g}% of rated, and "
    f"act at {_CURRENT_RATIO * ACT_PCT:g}%. Voltage unbalances of {WATCH_PCT:g}% and {ACT_PCT:g}% draw at most that "
    "(NEMA MG 1)."
)
_FIND_IT = "Look upstream for uneven single-phase loads, a blown capacitor fuse or a poor contact."
_LABELS = {
    "voltage_unbalance_pct": ("Voltage unbalance, V2/V1", "%"),
    "nema_unbalance_pct": ("Voltage unbalance, NEMA", "%"),
    "current_unbalance_pct": ("Current unbalance, I2/I1", "%"),
    "derating_pct": ("Load allowed, of rated", "%"),
}


def assess(running: Running) -> Check:
    """Grade the voltages' unbalance, or failing that the currents'."""
    point = running.point
    figures: dict[str, float | None] = dict.fromkeys(_LABELS)
    if point is None:
        return graded("not_assessed", "One current cannot show it", figures, "Record all three phases.")
    figures["current_unbalance_pct"] = current_pct = 100 * abs(point.i2_a / point.i1_a)
    if running.current_controlled or (running.on_drive and may_control_current(running.motor, running.frequency_hz)):
        return graded("not_assessed", "A drive may unbalance the voltages on purpose, to balance the currents", figures)
    if point.v1_v is None or point.v2_v is None:
        return _from_currents(running, current_pct, figures)

    figures["voltage_unbalance_pct"] = voltage_pct = 100 * abs(point.v2_v) / point.v1_v
    figures["nema_unbalance_pct"] = _largest_deviation_pct(running.voltages_v)
    found = f"{voltage_pct:.1f}% in the voltages, {current_pct:.1f}% in the currents"
    status = grade(round(voltage_pct, 1), WATCH_PCT, ACT_PCT)
    if status == "ok":
        return graded(status, found, figures | {"derating_pct": 100.0}, limits=_LIMITS)
    drawn_a = abs(point.v2_v / prior_impedance_ohm(point, running.motor))
    if abs(point.i2_a) < _LEAST_RESPONSE * drawn_a or abs(point.v2_v) < 2 * point.noise_v:
        next_step = "Move each voltage probe on to the next phase, and record again."
        return graded("not_assessed", f"{found}, so a voltage probe may read wrongly", figures, next_step)
    if voltage_pct > _DERATING[0][-1]:
        next_step = f"Do not run the motor on this supply: the unbalance overheats it. {_FIND_IT}"
    else:
        figures["derating_pct"] = derating_pct = float(np.interp(voltage_pct, *_DERATING))
        next_step = f"Keep the load under {derating_pct:.0f}% of rated until the supply is balanced. {_FIND_IT}"
    return graded(status, f"Unbalanced supply: {found}", figures, next_step, _LIMITS)


def _from_currents(running: Running, current_pct: float, figures: Figures) -> Check:
    """I2 is held against the rated current, as its share of I1 swells at light load."""
    assert running.point is not None
    of_rated_pct = 100 * abs(running.point.i2_a) / scale_current_a(running.point, running.motor)
    status = grade(of_rated_pct / _CURRENT_RATIO, WATCH_PCT, ACT_PCT)
    found = f"{current_pct:.1f}% in the currents, with no voltages measured"
    if status == "ok":
        return graded(status, found, figures, limits=_CURRENT_LIMITS)
    if running.motor is None:
        return graded("not_assessed", found, figures, RECORD_VOLTAGES)
    next_step = "Measure the three voltages, to tell whether the supply or the motor unbalances the currents."
    return graded(status, f"Unbalance: {found}", figures, next_step, _CURRENT_LIMITS)


def _largest_deviation_pct(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    return 100 * max(abs(value - mean) for value in values) / mean


METHOD = CheckMethod("Unbalance", assess, "voltage_unbalance_pct", _LABELS, of_supply=True)
