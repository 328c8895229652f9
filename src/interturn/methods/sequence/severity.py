"""How bad a flagged residual is."""

import math
from functools import lru_cache

from interturn.core.circuit import estimate_turns, stator_impedance_ohm
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Severity
from interturn.core.machine.motor import Motor
from interturn.features.prior import at_frequency
from interturn.methods.sequence.decision import Decision
from interturn.methods.sequence.explanations.motor import COIL_EDGE_DEG
from interturn.methods.sequence.geometry import degrees

# A field solution agrees with the closed form for ΔI2 to within this share.
_MODEL_ERROR = 0.14
_stator_ohm = lru_cache(maxsize=4096)(stator_impedance_ohm)


def ampere_turns_pct(change_a: float, motor: Motor) -> float:
    """Return 100·μ·If over the rated winding current, from the RMS change of I2. It holds for star and delta."""
    return 300 * change_a / motor.rated_current_a


def bolted_turn_pct(motor: Motor, point: OperatingPoint | None = None) -> float:
    """Return the `ampere_turns_pct` of one bolted turn, at a point or at rated voltage. Unknown turns are estimated."""
    fraction = 1 / estimate_turns(motor)
    return 100 * fraction * _bolted_pu(motor, point) / (1 - _own_share(motor) * fraction)


def _bolted_pu(motor: Motor, point: OperatingPoint | None) -> float:
    """Return the current in a few bolted turns, which only the winding's own impedance limits, over the rated one."""
    speed = point.frequency_hz / motor.rated_frequency_hz if point else 1.0
    supply = point.v1_v * math.sqrt(3) / motor.rated_voltage_v if point and point.v1_v else min(1.0, speed)
    return supply * motor.winding_voltage_v / abs(at_frequency(_stator_ohm(motor), speed)) / motor.winding_current_a


def _own_share(motor: Motor) -> float:
    return 2 / 3 if motor.assumed_connection == "star" else 1.0


def measure_severity(decision: Decision, motor: Motor | None) -> Severity:
    """Size the residual, in as many of the measures as the inputs allow."""
    size_a = decision.size_a
    error_a = math.hypot(decision.error_a, _MODEL_ERROR * size_a)
    low_a, high_a = max(0.0, size_a - decision.error_a), size_a + decision.error_a
    may_be_short = decision.cause in ("inter_turn", "unknown")
    return Severity(
        residual_a=size_a,
        residual_interval_a=(low_a, high_a),
        ampere_turns_pct=ampere_turns_pct(size_a, motor) if motor else None,
        ampere_turns_interval_pct=motor
        and (ampere_turns_pct(max(0.0, size_a - error_a), motor), ampere_turns_pct(size_a + error_a, motor)),
        loop_watts=_loop_watts(decision) if may_be_short else None,
        fewest_turns=_fewest_turns(decision, motor) if may_be_short and motor else None,
    )


def _loop_watts(decision: Decision) -> float | None:
    """Return the power that the short draws, 3·V1·ΔI1·cos θ, where the residual's angle gives θ."""
    residual, voltage_v = decision.residual, decision.point.v1_v
    if voltage_v is None or decision.point.voltage_is_assumed or decision.phase not in residual.sectors_deg:
        return None
    lag_deg = (residual.sectors_deg[decision.phase][1] - COIL_EDGE_DEG - degrees(residual.value_a) + 180) % 360 - 180
    return 3 * voltage_v * decision.size_a * math.cos(math.radians(min(85.0, max(0.0, lag_deg))))


def _fewest_turns(decision: Decision, motor: Motor) -> int | None:
    """Return the turns of a bolted short of this size."""
    if motor.turns_per_phase is None:
        return None
    ratio = ampere_turns_pct(decision.size_a, motor) / 100 / _bolted_pu(motor, decision.point)
    return max(1, math.floor(ratio / (1 + ratio * _own_share(motor)) * motor.turns_per_phase))
