"""The steady state of the circuit model in phasors, for very many operating points at once."""

import math
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from interturn.core.circuit import REFERENCE_TEMPERATURE_C, air_gap_power_w, estimate_circuit
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, FloatArray, Phase
from interturn.simulation.network import couplings, star_scale, winding_terminals
from interturn.simulation.scenario import Asymmetry
from interturn.simulation.shaft import check_running
from interturn.simulation.short import loop_share, winding_index

# Phase values from the positive and the negative sequence.
_FROM_SEQUENCES = np.exp(2j * np.pi / 3 * np.outer(np.arange(3), [-1, 1]))


@dataclass(frozen=True, eq=False)
class SteadyState:
    """RMS phasors with angles from V1, line to neutral. All have the broadcast shape of the inputs."""

    i1_a: ComplexArray
    i2_a: ComplexArray
    v1_v: FloatArray
    v2_v: ComplexArray
    loop_current_a: ComplexArray
    ampere_turns_pct: FloatArray
    slip: FloatArray


def steady_state(
    motor: Motor,
    *,
    load: ArrayLike = 1.0,
    temperature_c: ArrayLike = REFERENCE_TEMPERATURE_C,
    frequency_hz: ArrayLike | None = None,
    level_pct: ArrayLike = 100.0,
    unbalance: ArrayLike = 0.0,
    phase: Phase = "A",
    fraction: ArrayLike = 0.0,
    resistance_ohm: ArrayLike = 0.0,
    joint_line: Literal["A", "B", "C"] = "A",
    joint_ohm: ArrayLike = 0.0,
    asymmetry: Asymmetry | None = None,
) -> SteadyState:
    """Solve the motor on an A-B-C supply. `unbalance` is the complex V2/V1; a `fraction` of 0 is a sound winding."""
    hertz = np.asarray(motor.rated_frequency_hz if frequency_hz is None else frequency_hz)
    frequency_pu, level, fraction = hertz / motor.rated_frequency_hz, np.asarray(level_pct) / 100, np.asarray(fraction)
    circuit = estimate_circuit(motor).at(cast(float, np.asarray(temperature_c)))  # its formulas broadcast
    slip = circuit.slip(air_gap_power_w(motor, load, hertz), level * motor.winding_voltage_v, frequency_pu)
    check_running(slip)

    own_ohm = loop_share(fraction, motor.assumed_connection) * circuit.stator_ohm(frequency_pu)
    loop_per_volt = fraction / np.where(fraction > 0, np.asarray(resistance_ohm) + own_ohm, 1)
    across = winding_terminals(winding_index(motor, phase), motor.assumed_connection) @ _FROM_SEQUENCES
    z1, z2 = (star_scale(motor.assumed_connection) * circuit.impedance_ohm(s, frequency_pu) for s in (slip, 2 - slip))
    leakage_ohm, turns = couplings(motor, asymmetry or Asymmetry())
    z12, z21 = 1j * frequency_pu * leakage_ohm.conjugate(), 1j * frequency_pu * leakage_ohm

    def currents(v1: ArrayLike, v2: ArrayLike) -> tuple[ComplexArray, ComplexArray, ComplexArray]:
        """Return I1, I2 and the loop current for these voltages at the windings."""
        v1, v2 = np.asarray(v1), np.asarray(v2)
        u1, u2 = v1 + turns.conjugate() * v2, v2 + turns * v1
        determinant = z1 * z2 - z12 * z21
        m1, m2 = (z2 * u1 - z12 * u2) / determinant, (z1 * u2 - z21 * u1) / determinant
        loop = loop_per_volt * (across[0] * v1 + across[1] * v2)
        added1, added2 = (weight.conjugate() * fraction * loop / 3 for weight in across)
        return m1 + turns.conjugate() * m2 + added1, m2 + turns * m1 + added2, loop

    v1 = level * motor.rated_voltage_v / math.sqrt(3)
    v2 = v1 * np.asarray(unbalance, dtype=complex)
    # By superposition: a volt lost in the joint's line changes that line's own current by `response`.
    line = _FROM_SEQUENCES["ABC".index(joint_line)]
    free, response = currents(v1, v2), currents(*line.conjugate() / 3)
    free_a, response_a = (line[0] * i1 + line[1] * i2 for i1, i2, _ in (free, response))
    drop_v = np.asarray(joint_ohm) * free_a / (1 + np.asarray(joint_ohm) * response_a)
    i1, i2, loop = (value - drop_v * per_volt for value, per_volt in zip(free, response, strict=True))
    ampere_turns_pct = 100 * fraction * np.abs(loop) / motor.winding_current_a
    return SteadyState(*np.broadcast_arrays(i1, i2, v1, v2, loop, ampere_turns_pct, slip))
