"""A `Fault` worked out for one motor: which winding, how much of it, through what, and when."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from interturn.core.circuit import estimate_turns
from interturn.core.errors import InputError
from interturn.core.machine.fault import MOST_OHM, Fault
from interturn.core.machine.motor import Motor
from interturn.core.types import WINDINGS, Connection, FloatArray, Phase
from interturn.simulation.scenario import Scenario


@dataclass(frozen=True)
class Short:
    """The course of a short through a record. Each pair holds the values at `start_s` and at `end_s`."""

    winding: int
    """0, 1 or 2, indexing `Motor.windings`."""
    fractions: tuple[float, float]
    resistances_ohm: tuple[float, float]
    start_s: float
    end_s: float
    """The record's duration if the short lasts."""

    def active(self, times_s: ArrayLike) -> FloatArray:
        """Return 1 while the contact is closed and 0 otherwise. A short from time 0 was there before it too."""
        times_s = np.maximum(times_s, 0)
        return np.asarray((times_s >= self.start_s) & (times_s < self.end_s), dtype=np.float64)

    def fraction(self, times_s: ArrayLike) -> FloatArray:
        return np.asarray(np.interp(np.asarray(times_s, dtype=float), (self.start_s, self.end_s), self.fractions))

    def resistance_ohm(self, times_s: ArrayLike) -> FloatArray:
        return np.asarray(np.interp(np.asarray(times_s, dtype=float), (self.start_s, self.end_s), self.resistances_ohm))


def loop_share(fraction: ArrayLike, connection: Connection) -> FloatArray:
    """Return the share of a winding's resistance and leakage that limits the loop current.

    A star's loop sees a little more than a delta's, because the short moves the star point.
    """
    fraction = np.asarray(fraction)
    return np.asarray(fraction * (1 - fraction * (2 / 3 if connection == "star" else 1)))


def winding_index(motor: Motor, phase: Phase) -> int:
    """Return the place of `phase` in the motor's windings. In a delta, A, B and C stand for AB, BC and CA."""
    names = WINDINGS["star"] if phase in WINDINGS["star"] else motor.windings
    if phase not in names:
        raise InputError(f"A star-connected motor has no winding {phase}. Give phase A, B or C.")
    return names.index(phase)


def plan_short(motor: Motor, scenario: Scenario, winding_v: float, stator_ohm: complex) -> Short | None:
    """Turn the scenario's fault into fractions and ohms, given a winding's RMS voltage and its Rs + j·Xls."""
    fault = scenario.fault
    if fault is None:
        return None
    fraction = fault.fraction or _fraction(motor, fault.turns)
    resistance = _resistance_ohm(motor, fault, fraction, winding_v, stator_ohm)
    return Short(
        winding_index(motor, fault.phase),
        (fraction, fault.final_fraction or _fraction(motor, fault.final_turns) or fraction),
        (resistance, resistance if fault.final_resistance_ohm is None else fault.final_resistance_ohm),
        fault.start_s,
        min(fault.end_s or math.inf, scenario.duration_s),
    )


def _fraction(motor: Motor, turns: int | None) -> float:
    total = estimate_turns(motor)
    if turns and turns >= total:
        known = "" if motor.turns_per_phase else " (a guess: the motor file has no turns_per_phase)"
        raise InputError(f"A winding of this motor has {total} turns{known}. Short fewer than that.")
    return (turns or 0) / total


def _resistance_ohm(motor: Motor, fault: Fault, fraction: float, winding_v: float, stator_ohm: complex) -> float:
    """Return the stated resistance, or the one that lets the wanted current flow on a balanced supply."""
    wanted_a = fault.loop_current_a or (fault.ampere_turns_pct or 0) / 100 * motor.winding_current_a / fraction
    if not wanted_a:
        return fault.resistance_ohm or 0.0
    emf_v = fraction * winding_v
    own = complex(loop_share(fraction, motor.assumed_connection) * stator_ohm)
    bolted_a = emf_v / abs(own)
    if wanted_a > bolted_a:
        raise InputError(
            f"Even bolted, this short carries only {bolted_a:.3g} A (ampere_turns_pct "
            f"{100 * fraction * bolted_a / motor.winding_current_a:.3g}). Ask for less, or short more turns."
        )
    return min(max(math.sqrt((emf_v / wanted_a) ** 2 - own.imag**2) - own.real, 0.0), MOST_OHM)
