"""How a short and a built-in asymmetry tie into the three lines. Shared by the time and phasor models."""

import cmath
import math

import numpy as np

from interturn.core.circuit import negative_impedance_ohm
from interturn.core.machine.motor import Motor
from interturn.core.types import Connection, FloatArray
from interturn.simulation.scenario import Asymmetry


def star_scale(connection: Connection) -> float:
    """Return the factor from a winding's impedance to that of the equivalent star."""
    return 1.0 if connection == "star" else 1 / 3


def winding_terminals(winding: int, connection: Connection) -> FloatArray:
    """Return the weights of the three phase voltages in the voltage across a winding."""
    lines = np.eye(3)
    return np.asarray(lines[winding] - (lines[(winding + 1) % 3] if connection == "delta" else 0))


def couplings(motor: Motor, asymmetry: Asymmetry) -> tuple[complex, complex]:
    """Return the reactance (of the equivalent star, at rated frequency) and the turns ratio that link I1 into I2."""
    if not (asymmetry.leakage_pct or asymmetry.turns_pct):
        return 0j, 0j
    negative_ohm = negative_impedance_ohm(motor, motor.rated_frequency_hz)
    share = cmath.rect(asymmetry.leakage_pct / 100, math.radians(asymmetry.leakage_deg))
    fixed_a = cmath.rect(asymmetry.turns_pct / 100 * motor.rated_current_a, math.radians(asymmetry.turns_deg))
    return 1j * share * negative_ohm, fixed_a * negative_ohm * math.sqrt(3) / motor.rated_voltage_v
