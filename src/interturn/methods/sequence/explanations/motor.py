"""The motor's own faults: a short, a bad joint and an open line."""

import cmath
import math
from functools import lru_cache

import numpy as np

from interturn.core.circuit import stator_impedance_ohm
from interturn.core.machine.motor import Motor
from interturn.core.types import WINDINGS, ComplexArray, Connection, FloatArray, Phase
from interturn.features.machines import MachineKind, machine_kind
from interturn.features.prior import expected_lag_rad, is_oriented
from interturn.methods.sequence import assumptions as assume
from interturn.methods.sequence.drives import rated_phase_v
from interturn.methods.sequence.evidence import Evidence, admittances
from interturn.methods.sequence.explanations.drive import short_on_a_drive
from interturn.methods.sequence.explanations.shape import (
    ANY_SIZE_SHARE,
    Explanation,
    Prediction,
    any_direction,
    reach_a,
)
from interturn.methods.sequence.geometry import LINES, TURNS, WINDING_DEG, axis, degrees, line_currents_a
from interturn.methods.sequence.scoring import Cloud, Rays

COIL_EDGE_DEG = 25.0
"""How far from a middle coil's an outer coil's short lies."""
_LAG_STEP_DEG = 18
# How often a short's loop lags by 0°, 18° and so on. Most have some contact resistance.
_LAG_SHARES = np.array([0.3, 0.28, 0.18, 0.14, 0.1])
# Without voltages, angles are from I1. These are the shares of its lag in the same steps, by nameplate or none.
_KNOWN_LAG_SHARES, _UNKNOWN_LAG_SHARES, _UNKNOWN_LAG_DEG = [0.2, 0.6, 0.2], [0.25] * 4, 68.0
_UNSUSPECTED_GENERATOR, _UNKNOWN_WAY = 0.5, 0.2
_FAN = np.linspace(-2.25, 2.25, 7)
_FAN_SHARES = np.tile(np.exp(-(_FAN**2) / 2) / np.exp(-(_FAN**2) / 2).sum() / 3, 3)
_BRIEFLY_OPEN = 0.003
_OPEN_LINE_ERROR = 0.02  # of I1


@lru_cache(maxsize=4096)
def bolted_lag_deg(motor: Motor | None) -> float:
    """Return how far the current of a bolted short lags, which is the most that any short's does."""
    return degrees(stator_impedance_ohm(motor)) if motor else 70.0


@lru_cache(maxsize=256)
def _short_directions(
    kind: MachineKind, connection: Connection | None, lags: int, i1_lag_shares: tuple[float, ...], *, step: bool
) -> tuple[ComplexArray, FloatArray]:
    """A short adds the same current to I1 and, turned by its winding's angle and its coil's, to I2."""
    # Lags past a bolted short's stay possible, since the nameplate only estimates that.
    lag_shares = np.convolve(_LAG_SHARES * np.where(np.arange(_LAG_SHARES.size) < lags, 1, 0.1), i1_lag_shares)
    lag_deg = _LAG_STEP_DEG * (np.arange(lag_shares.size) - (len(i1_lag_shares) - 1) / 2)
    coil_deg = np.arange(-60, 61, 6 if step else 3)  # about twice the signature's own error
    # An unknown connection may be a delta, whose windings lie between the star's.
    coil_shares = np.exp(-((coil_deg / kind.coil_spread_deg) ** 2) / 2) + (0.01 if connection else 0.15)
    shares = np.outer(lag_shares, coil_shares).ravel()
    i2_deg, i1_deg = (coil_deg - lag_deg[:, None]).ravel(), -lag_deg.repeat(coil_deg.size)
    if not step:
        i2_deg, which = np.unique(i2_deg, return_inverse=True)
        i1_deg, shares = np.zeros(i2_deg.size), np.bincount(which, shares).astype(np.float64)
    signs = np.array([1, -1] if kind.may_face_outwards else [1])
    directions = np.zeros((3, signs.size, i2_deg.size, 4), np.complex128)
    for block, winding in zip(directions, WINDINGS[connection or "star"], strict=True):
        block[..., 0] = signs[:, None] * np.exp(1j * np.radians(WINDING_DEG[winding] + i2_deg))
        block[..., 3] = signs[:, None] * np.exp(1j * np.radians(i1_deg))
    shares = np.tile(shares, 3 * signs.size)
    return directions.reshape(-1, 4), shares / shares.sum()


def _i1_lag(evidence: Evidence) -> tuple[float, tuple[float, ...]]:
    """Return how far the angles' reference lags V1, in degrees, and how surely."""
    point, motor = evidence.undisturbed, evidence.setting.motor
    if point.v1_v is not None:
        return 0.0, (1.0,)
    if motor is None or abs(point.i1_a) - abs(point.i2_a) > 1.25 * motor.rated_current_a:
        return _UNKNOWN_LAG_DEG, tuple(_UNKNOWN_LAG_SHARES)
    # Part of a short's own current is in I1, and makes the load look higher.
    sound_a = max(abs(point.i1_a) - 0.5 * abs(point.i2_a), 1e-9)
    return math.degrees(expected_lag_rad(sound_a, motor)), tuple(_KNOWN_LAG_SHARES)


def _has_sectors(evidence: Evidence) -> bool:
    motor, baseline = evidence.setting.motor, evidence.setting.baseline
    if motor and motor.machine == "synchronous":
        # Which way its clamps face shows only in how I1 jumps.
        if evidence.point.v1_v is None or evidence.change is None:
            return False
        # While that leaves the sign of Y2·V2 open, the residual's angle is sure only if Y2·V2 is small.
        is_open = len(admittances(evidence.change.before, evidence.setting)[0]) > 1
        return not is_open or abs(evidence.expected.parts.supply_a) < 0.3 * abs(evidence.residual_a)
    return is_oriented(evidence.undisturbed, motor) and (baseline is None or baseline.motoring)


def sectors_deg(evidence: Evidence) -> dict[Phase, tuple[float, float]]:
    """Return where a short on each winding would lie, for a plot. Empty if the hook-up leaves that open."""
    motor = evidence.setting.motor
    if not _has_sectors(evidence) or machine_kind(motor).may_face_outwards:
        return {}
    lead_deg, most_deg = _i1_lag(evidence)[0], max(80.0, bolted_lag_deg(motor) + 10)
    return {
        winding: (WINDING_DEG[winding] + lead_deg - most_deg, WINDING_DEG[winding] + lead_deg + COIL_EDGE_DEG)
        for winding in WINDINGS[evidence.setting.connection or "star"]
    }


def _short(evidence: Evidence) -> Prediction:
    if evidence.point.drive:
        return [short_on_a_drive(evidence)]
    motor, connection, point = evidence.setting.motor, evidence.setting.connection, evidence.point
    size_a = reach_a(evidence)
    # A generator's short also moves its star point, and its rotor swings after it.
    spread = (0.0, 0.0, abs(evidence.moved[2]), max(size_a, abs(evidence.moved[3])))
    anywhere = Cloud(ANY_SIZE_SHARE, spread=spread if evidence.change else (0.0,) * 4, drifts=any_direction(size_a))
    if not _has_sectors(evidence):
        return [anywhere]
    lead_deg, lead_shares = _i1_lag(evidence)
    lags = math.ceil((bolted_lag_deg(motor) + 15) / _LAG_STEP_DEG)
    step = evidence.change is not None
    directions, shares = _short_directions(machine_kind(motor), connection, lags, lead_shares, step=step)
    # A short's current follows the voltage.
    level = math.sqrt(3) * point.v1_v / motor.rated_voltage_v if point.v1_v and motor else 1.0
    low, high = assume.SHORT_OF_RATED
    rays = Rays(
        directions * cmath.rect(level, math.radians(lead_deg)),
        shares,
        (low * evidence.scale_a, high * evidence.scale_a),
        WINDINGS[connection or "star"],
    )
    if step and point.v1_v and (motor is None or machine_kind(motor).may_face_outwards):
        # A generator whose clamps face outwards has a motor's power factor, until its I1 falls at the onset.
        return [rays, anywhere._replace(share=(_UNKNOWN_WAY if motor else _UNSUSPECTED_GENERATOR) * anywhere.share)]
    return [rays]


def _joint(evidence: Evidence) -> Prediction:
    """A resistance R in line A takes R·Ia/3 from V2 at the winding, and so gives ΔI2 = −R·Ia·Y2/3."""
    point, expected = evidence.point, evidence.expected
    if point.v1_v is None:
        return []  # It then looks like the supply.
    # The size is the drop at rated current. On a drive it must mean the same resistance at every speed.
    voltage_v = rated_phase_v(point, evidence.setting.motor) if point.drive else point.v1_v
    per_drop = -expected.parts.admittance_s * voltage_v / evidence.scale_a / 3
    fan = np.exp(1j * max(0.03, expected.admittance_error / math.sqrt(2)) * _FAN)
    directions = np.zeros((3 * _FAN.size, 4), np.complex128)
    lines = [per_drop * current_a / turn for current_a, turn in zip(line_currents_a(point), TURNS, strict=True)]
    directions[:, 0] = np.outer(lines, fan).ravel()
    return [Rays(directions, _FAN_SHARES, assume.JOINT_DROP, LINES if _has_sectors(evidence) else ())]


def _open_line(evidence: Evidence) -> Prediction:
    point = evidence.point
    currents_a = line_currents_a(point)
    # With two clamps, a zero on either may as well be a dead clamp.
    line = axis(point.derived_line, point)
    if line is None:
        line = min(range(3), key=lambda line: abs(currents_a[line]))
    mean = (evidence.residual_a - currents_a[line] / TURNS[line], 0j, 0j, 0j)
    size_a = abs(point.i1_a)
    spread = (_OPEN_LINE_ERROR * size_a, 0.0, abs(evidence.moved[2]), abs(evidence.moved[3]))
    # For a few cycles, a sag or an opening breaker is far likelier to take one line's current away.
    change = evidence.change
    share = (
        _BRIEFLY_OPEN
        if change and change.brief and (not change.to_end or change.cycles < assume.SLOWEST_POLE_CYCLES)
        else 1.0
    )
    return [Cloud(share, mean=mean, spread=spread, phase=LINES[line])]


_OFFLINE = "a winding-resistance and surge test"
SHORT = Explanation(
    "short",
    _short,
    "inter_turn",
    "a short{on}",
    f"If the asymmetry stays with the motor, stop it for {_OFFLINE}.",
    in_motor=True,
    headline="Inter-turn short{on}",
    remedy="Stop the motor as soon as the process allows, since shorted turns heat their neighbours and can fail to "
    f"earth within minutes or weeks. Confirm with {_OFFLINE}, and plan a rewind or a replacement.",
)
JOINT = Explanation(
    "joint",
    _joint,
    "connection",
    "a bad connection",
    "Isolate the motor, inspect its terminals and compare the three resistances. A bad connection's asymmetry grows "
    "with the load, and a short's does not.",
    in_motor=True,
    headline="Bad connection in line {line}",
    remedy="Isolate the motor, then inspect and tighten every connection of line {line} between the voltage probes and "
    "the winding. A thermal image under load will show the hot joint.",
)
OPEN_LINE = Explanation(
    "open_line",
    _open_line,
    "open_phase",
    "an open phase",
    "Measure all three line currents with a clamp meter now: a motor on two phases overheats in minutes.",
    in_motor=True,
    headline="Open phase: line {line} carries no current",
    remedy="Stop the motor now: on two phases it overheats in minutes. Check the fuse, contactor, cable and terminals "
    "of line {line}.",
)
