"""The sizes at which a flagged record counts, and at which it is critical."""

import cmath
import math
from collections.abc import Sequence

from interturn.core.findings.point import OperatingPoint
from interturn.features.residual import explain
from interturn.history.entries import Step
from interturn.history.rules import Margin, Rules
from interturn.methods.sequence import bolted_turn_pct

CLEAR_SHARE = 0.7
"""A record is calm below this share of the level that raises."""
CRITICAL_PCT = 15.0
LARGE_PCT, HUGE_PCT = 12.0, 40.0
ADMITTANCE_ERROR = 0.15
"""How far Y2 may be out. It was learnt from the supply's small wander, with the temperature wandering too."""
NEAR_UNBALANCE, FAR_ADMITTANCE_ERROR = 0.01, 0.35
"""Past this distance from what was learnt, a slope that followed the day's warmth instead of V2 shows in full."""
SAME_WAY_DEG = 30.0
SENSOR_LEADS, SENSOR_FITS, SENSOR_POSSIBLE = 2 / 3, 0.1, 0.02


def level_a(step: Step, supplies_v: Sequence[complex], margin: Margin) -> float:
    """Return the residual that a sound motor does not keep up. `supplies_v` are the values of V2 that were learnt."""
    residual = step.residual
    if step.decision is None or residual is None:
        return 0.0
    point = step.decision.point
    if residual.reference == "record" or margin == Margin():
        return 0.0
    if residual.reference == "nameplate":
        if step.verdict == "fault":
            return 0.0
        # Without voltages, a standing unbalance that the baseline has learnt may be more than the nameplate allows.
        learnt_a = abs(explain(point, step.motor, step.baseline).built_in_a) if point.v2_v is None else 0.0
        return residual.threshold_a * margin.without_baseline + learnt_a
    if point.v2_v is None:
        return math.hypot(residual.threshold_a, margin.without_voltages_pct / step.pct_per_a)
    supply_a = ADMITTANCE_ERROR * unseen_supply_a(step, supplies_v)
    if supply_a and (far := unseen_unbalance(point, supplies_v)) > NEAR_UNBALANCE:
        supply_a *= 1 + (FAR_ADMITTANCE_ERROR / ADMITTANCE_ERROR - 1) * (1 - NEAR_UNBALANCE / far)
    return math.hypot(residual.threshold_a, margin.with_voltages_pct / step.pct_per_a, supply_a)


def unseen_unbalance(point: OperatingPoint, supplies_v: Sequence[complex]) -> float:
    """Return how far V2 lies from any that was learnt, as a share of V1. A drive's V2 is not the supply's."""
    if point.v2_v is None or point.v1_v is None or point.drive:
        return 0.0
    return min((abs(point.v2_v - learnt_v) for learnt_v in supplies_v), default=0.0) / point.v1_v


def unseen_supply_a(step: Step, supplies_v: Sequence[complex]) -> float:
    """Return the I2 that is driven by as much of the supply's unbalance as the baseline has never seen."""
    point = step.decision.point if step.decision else None
    if point is None or point.v1_v is None:
        return 0.0
    unseen_v = unseen_unbalance(point, supplies_v) * point.v1_v
    return unseen_v * abs(explain(point, step.motor, step.baseline).admittance_s)


def sensor_needs(step: Step, supplies_v: Sequence[complex], rules: Rules, blamed_a: complex | None) -> float:
    """Return how likely a checked sensor must be. `blamed_a` is the residual of a sensor's fault that has an alarm.

    Such a sensor is unlikely unless the sum of its three channels has moved to match. That may be chance in one
    record, but not in record after record. And a known fault accounts for what it has been giving, not for a jump.
    """
    if rules.motor.hits == 1:
        return SENSOR_LEADS
    if blamed_a is None or step.residual is None:
        return SENSOR_FITS
    jumped = abs(step.residual.value_a - blamed_a) > alarm_level_a(step, supplies_v, rules)
    return SENSOR_LEADS if jumped else SENSOR_POSSIBLE


def alarm_level_a(step: Step, supplies_v: Sequence[complex], rules: Rules) -> float:
    """Return the residual from which a flagged record counts towards an alarm."""
    if rules.warning_pct and step.pct_per_a:
        return rules.warning_pct / step.pct_per_a
    return level_a(step, supplies_v, rules.alarm_margin)


def exceeds(step: Step, least_a: float) -> bool:
    """Whether a record is flagged by this much. An open line, or what a model found, is not a matter of size."""
    by_other_means = step.overruled_by is not None and step.overruled_by.verdict in ("suspect", "fault")
    sized = step.residual is not None and not by_other_means and step.cause != "open_phase"
    return step.flagged and not (sized and step.residual and abs(step.residual.value_a) < least_a)


def critical_pct(step: Step, rules: Rules, *, short: bool) -> float:
    if rules.critical_pct:
        return rules.critical_pct
    return min(CRITICAL_PCT, bolted_turn_pct(step.motor)) if short and step.motor else CRITICAL_PCT


def same_way(first_a: complex, second_a: complex) -> bool:
    turn = first_a * second_a.conjugate()
    return bool(turn) and abs(cmath.phase(turn)) < math.radians(SAME_WAY_DEG)
