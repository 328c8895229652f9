"""The rotor's speed. It follows the steady torque balance, so the electrical model stays linear."""

import math

import numpy as np

from interturn.core.circuit import air_gap_power_w
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation.engine import Setup
from interturn.simulation.scenario import Scenario


def load(scenario: Scenario, times_s: FloatArray) -> FloatArray:
    """Return the shaft torque as a fraction of rated."""
    first, change = scenario.load, scenario.load_change
    if change is None:
        return np.full(times_s.shape, first)
    last = first if change.final_load is None else change.final_load
    course = np.interp(times_s, (change.start_s, change.start_s + change.ramp_s), (first, last))
    return np.asarray(course + change.swing * np.sin(math.tau * change.swing_hz * times_s))


def slip(setup: Setup, times_s: FloatArray) -> FloatArray:
    """Return the slip of the sound motor on the supply's positive sequence."""
    motor, frequency_hz = setup.motor, setup.source.frequency_hz(times_s)
    if setup.scenario.speed_rpm is not None:
        return 1 - setup.scenario.speed_rpm * motor.pole_pairs / (60 * frequency_hz)
    running = setup.circuit.slip(
        air_gap_power_w(motor, load(setup.scenario, times_s), frequency_hz),
        motor.winding_voltage_v * setup.source.level_pu(times_s),
        frequency_hz / motor.rated_frequency_hz,
    )
    check_running(running)
    return running + (1 - running) * _run_up(setup, times_s)


def inertia_kg_m2(motor: Motor, scenario: Scenario) -> float:
    """Return the inertia of the motor and its load. By default it is about twice that of a standard motor."""
    inertia_s = scenario.inertia_s or 0.045 * motor.rated_power_kw**0.35
    return float(2 * inertia_s * 1000 * motor.rated_power_kw / (motor.rated_speed_rpm * math.pi / 30) ** 2)


def check_running(slips: FloatArray) -> None:
    """Refuse a load for which `FullCircuit.slip` found no balance."""
    if np.isnan(slips).any():
        raise InputError("This load is beyond the motor's breakdown torque on this supply. Give a smaller load.")


def _run_up(setup: Setup, times_s: FloatArray) -> FloatArray | float:
    """Return the share of the run-up still to come, for an inertia driven along Kloss's torque curve."""
    start, circuit = setup.scenario.start, setup.circuit
    if start is None:
        return 0.0
    breakdown = circuit.rotor_resistance_ohm / (circuit.stator_leakage_ohm + circuit.rotor_leakage_ohm)

    def elapsed(left: FloatArray) -> FloatArray:
        return np.asarray((1 - left**2) / (2 * breakdown) - breakdown * np.log(left))

    left = np.concatenate([np.linspace(1, 0.1, 200, endpoint=False), np.geomspace(0.1, 1e-7, 400)])
    reached_s = start.at_s + start.run_up_s * elapsed(left) / elapsed(np.array(0.01))
    return np.asarray(np.interp(times_s, reached_s, left))
