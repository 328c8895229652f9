"""The state equations of a cage motor with a shorted loop, in stationary αβ axes.

The five states are the stator's ampere-turn current (α, β), the rotor flux (α, β) and the loop current. In those
terms the machine is the sound one, and the lines carry the loop's ampere-turns on top.
See docs/reference/simulation-models.md.
"""

import math

import numpy as np

from interturn.core.types import FloatArray
from interturn.simulation.engine import Setup
from interturn.simulation.network import couplings, star_scale, winding_terminals
from interturn.simulation.shaft import slip
from interturn.simulation.short import loop_share

TO_PHASES = np.array([[1, 0], [-0.5, math.sqrt(3) / 2], [-0.5, -math.sqrt(3) / 2]])
TO_AXES = 2 / 3 * TO_PHASES.T
_IDENTITY = np.eye(2)
_QUARTER_TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
_OPEN_PU = 1e6


def _mirror(coupling: complex) -> FloatArray:
    """Return the αβ matrix that turns a positive-sequence phasor into `coupling` times it, in negative sequence."""
    return np.array([[coupling.real, -coupling.imag], [-coupling.imag, -coupling.real]])


class Machine:
    """One setup's matrices. A delta motor is held as its equivalent star, with the loop across two lines."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        motor, circuit = setup.motor, setup.circuit
        self._rated_rad_s = math.tau * motor.rated_frequency_hz
        scale = star_scale(motor.assumed_connection)
        henry = scale / self._rated_rad_s
        rotor_ohm = circuit.magnetising_ohm + circuit.rotor_leakage_ohm
        self._rotor_share = circuit.magnetising_ohm / rotor_ohm
        self._rotor_rate = circuit.rotor_resistance_ohm / rotor_ohm * self._rated_rad_s
        self._magnetising_h = circuit.magnetising_ohm * henry
        self._resistance = scale * (circuit.stator_resistance_ohm + self._rotor_share**2 * circuit.rotor_resistance_ohm)

        leakage_ohm, turns = couplings(motor, setup.scenario.asymmetry)
        transient_h = henry * (circuit.stator_leakage_ohm + self._rotor_share * circuit.rotor_leakage_ohm)
        self._per_henry = np.linalg.inv(transient_h * _IDENTITY + _mirror(leakage_ohm) / self._rated_rad_s)
        self._turns = _IDENTITY + _mirror(turns)

        terminals = winding_terminals(setup.short.winding if setup.short else 0, motor.assumed_connection)
        self._across_winding = terminals @ TO_PHASES
        self._into_lines = TO_AXES @ terminals

    def speed_rad_s(self, times_s: FloatArray) -> FloatArray:
        """Return the rotor's electrical speed, positive in its own direction of rotation."""
        return math.tau * self._setup.source.frequency_hz(times_s) * (1 - slip(self._setup, times_s))

    def conditions(self, times_s: FloatArray) -> FloatArray:
        """Return a row per time of all that varies: speed, shorted fraction, fault resistance and joint resistance."""
        motor, short, joint = self._setup.motor, self._setup.short, self._setup.scenario.joint
        rows = np.zeros((len(times_s), 4))
        speed = self._setup.source.direction * self.speed_rad_s(times_s)
        # Rounding, to a millionth of the rated speed, lets a slow drift reuse its matrices.
        grain = 1e-6 * self._rated_rad_s
        rows[:, 0] = speed[0] + grain * np.round((speed - speed[0]) / grain)
        if short:
            rows[:, 1:3] = (short.active(times_s) * [short.fraction(times_s), short.resistance_ohm(times_s)]).T
        if joint:
            ohm = _OPEN_PU * motor.rated_voltage_v / motor.rated_current_a if joint.open else joint.resistance_ohm
            rows[:, 3] = ohm * (times_s >= joint.start_s)
        return rows

    def matrices(self, conditions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return A and B for each row of `conditions`. The input is the supply's αβ voltage."""
        speed, fraction, fault_ohm, joint_ohm = conditions.T[:, :, None, None]
        circuit, joint = self._setup.circuit, self._setup.scenario.joint
        rotor = speed * _QUARTER_TURN - self._rotor_rate * _IDENTITY
        # Without a short the loop is given a whole winding's impedance and no drive, so that it carries nothing.
        share = np.where(fraction > 0, loop_share(fraction, self._setup.motor.assumed_connection), 1)
        loop_h = share * circuit.stator_leakage_ohm / self._rated_rad_s

        a, b = np.zeros((len(conditions), 5, 5)), np.zeros((len(conditions), 5, 2))
        a[:, :2, :2] = -self._per_henry * self._resistance
        a[:, :2, 2:4] = -self._rotor_share * self._per_henry @ rotor
        a[:, 2:4, :2] = self._rotor_rate * self._magnetising_h * _IDENTITY
        a[:, 2:4, 2:4] = rotor
        a[:, 4:, 4:] = -(fault_ohm + share * circuit.stator_resistance_ohm) / loop_h
        b[:, :2] = self._per_henry @ self._turns
        b[:, 4:] = fraction * self._across_winding / loop_h
        if joint:
            line = "ABC".index(joint.line)
            to_lines = np.zeros((len(conditions), 2, 5))
            to_lines[:, :, :2], to_lines[:, :, 4:] = self._turns, fraction * self._into_lines[:, None]
            a -= joint_ohm * b @ np.outer(TO_AXES[:, line], TO_PHASES[line]) @ to_lines
        return a, b

    def line_currents_a(self, states: FloatArray, fraction: FloatArray) -> FloatArray:
        """Return the three line currents, shape (3, steps), for states of shape (steps, 5)."""
        axes = self._turns @ states[:, :2].T + np.outer(self._into_lines, fraction * states[:, 4])
        return np.asarray(TO_PHASES @ axes)

    def torque_nm(self, states: FloatArray) -> FloatArray:
        cross = states[:, 2] * states[:, 1] - states[:, 3] * states[:, 0]
        return np.asarray(1.5 * self._setup.motor.pole_pairs * self._rotor_share * self._setup.source.direction * cross)
