"""A scenario played on a model of the machine: supply, short and shaft, step by step."""

import copy
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from interturn.core.circuit import estimate_circuit
from interturn.core.errors import InputError
from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation import shaft
from interturn.simulation.engine import Setup
from interturn.simulation.field.meshing.section import geometry_of
from interturn.simulation.field.meshing.winding import Coils, Loops

_STEPS_PER_CYCLE = 100
_STEPS_PER_BAR = 7
_STEPS_PER_HARMONIC = 8
_STEPS_PER_PULSE = 10
_FINEST_PER_CYCLE = 400
_TIME_CONSTANTS = 8
_RUN_IN_CYCLES = (5, 100)
_HELD_SHARE = 0.3
_OPEN_OHM = 1e7
_STEEL_KG_PER_M3 = 7700


class Model(Protocol):
    """The machine's electromagnetics. A shallow copy must be able to go its own way."""

    def start(self, loops: Loops, voltages_v: ComplexArray, speed_rad_s: float, slip: float) -> None:
        """Begin near the steady state of these peak line voltages of this angular frequency, with the rotor at 0."""

    def step(self, loops: Loops, voltages_v: FloatArray, angle_rad: float) -> tuple[FloatArray, float]:
        """Advance to these line voltages and this rotor angle. Return the loop currents and the torque."""


Kind = TypeVar("Kind", bound=Model)


def step_s(setup: Setup) -> float:
    """Choose a time step that resolves the slots and the supply. Up to a limit, every sample falls on a step."""
    motor, supply, cycle_hz = setup.motor, setup.scenario.supply, setup.source.highest_hz
    turns_per_cycle = max(1 / motor.pole_pairs, (setup.scenario.speed_rpm or 0) / 60 / cycle_hz)
    per_cycle = max(
        _STEPS_PER_CYCLE,
        _STEPS_PER_BAR * geometry_of(motor).rotor.slots * turns_per_cycle,
        _STEPS_PER_HARMONIC * max(supply.harmonics_pct, default=0),
    )
    # A supply that is a little fast must not double the work.
    needed_hz = max(0.97 * per_cycle * cycle_hz, _STEPS_PER_PULSE * supply.drive.carrier_hz if supply.drive else 0)
    rate_hz = min(setup.scenario.sample_rate_hz, max(_FINEST_PER_CYCLE * cycle_hz, needed_hz))
    return 1 / (rate_hz * math.ceil(needed_hz / rate_hz))


def run_in_steps(setup: Setup) -> int:
    """Return how many steps before the record let the transients die away."""
    circuit = setup.circuit
    leakage_h = (circuit.stator_leakage_ohm + circuit.rotor_leakage_ohm) / (math.tau * setup.motor.rated_frequency_hz)
    slowest_s = leakage_h / min(circuit.stator_resistance_ohm, circuit.rotor_resistance_ohm)
    cycle_s = 1 / float(setup.source.frequency_hz(0.0))
    cycles = float(np.clip(_TIME_CONSTANTS * slowest_s / cycle_s, *_RUN_IN_CYCLES))
    return round(cycles * cycle_s / step_s(setup))


def cage_warming(setup: Setup) -> float:
    """Return the cage's resistance over that at the reference temperature."""
    return setup.circuit.rotor_resistance_ohm / estimate_circuit(setup.motor).rotor_resistance_ohm


def coils_of(setup: Setup) -> Coils:
    fault, short = setup.scenario.fault, setup.short
    place = (short.winding, fault.coil) if short and fault else (0, None)
    return Coils(setup.motor, setup.circuit.stator_resistance_ohm, *place)


class Run(Generic[Kind]):
    """A model at one moment, which starts `run_in` steps before time 0. Speeds are in the direction of the field."""

    def __init__(self, setup: Setup, make_model: Callable[[float, int], Kind], run_in: int) -> None:
        """`make_model` is given the time step and the number of loops."""
        self.setup, self.step_s, self._loops_for = setup, step_s(setup), _remembering(coils_of(setup))
        self.steps = -run_in
        self._released = round(-run_in * (1 - _HELD_SHARE))
        first_s = np.array([self.steps * self.step_s])
        self.loops = next(self._circuits(first_s))
        self.model = make_model(self.step_s, self.loops.turns.shape[1])
        field_rad_s = math.tau * float(setup.source.frequency_hz(first_s[0]))
        slip = float(shaft.slip(setup, first_s)[0])
        self.model.start(self.loops, setup.source.harmonics(first_s)[1][:, 0], field_rad_s, slip)
        self._speed_rad_s = field_rad_s * (1 - slip) / setup.motor.pole_pairs
        self._angle_rad = 0.0

    def fork(self, setup: Setup) -> Self:
        """Return a copy that goes on from here under another fault or load, with the same time step."""
        other = copy.copy(self)
        other.setup, other.model, other._loops_for = setup, copy.copy(self.model), _remembering(coils_of(setup))
        return other

    def advance(self, steps: int, after_step: Callable[[], None] | None = None) -> FloatArray:
        """Step on. Return rows of the three line currents, the loop current, the torque, and the speed in rpm."""
        setup, direction = self.setup, self.setup.source.direction
        times_s = np.asarray((self.steps + 1 + np.arange(steps)) * self.step_s, dtype=np.float64)
        voltages_v = setup.source.voltages_v(times_s, self.step_s).T
        load_nm = shaft.load(setup.scenario, times_s) * setup.motor.rated_torque_nm
        give = self.step_s / _inertia_kg_m2(setup) if setup.scenario.speed_rpm is None else 0.0
        rows = np.empty((steps, 6))
        for row, loops, voltages, load in zip(rows, self._circuits(times_s), voltages_v, load_nm, strict=True):
            self._angle_rad += direction * self._speed_rad_s * self.step_s
            currents_a, torque_nm = self.model.step(loops, voltages, self._angle_rad)
            self.steps, self.loops = self.steps + 1, loops
            # The first transients would only shake the shaft, and lengthen the run-in.
            if self.steps > self._released:
                self._speed_rad_s += give * (direction * torque_nm - load)
            row[:3] = loops.lines @ currents_a
            row[3:] = currents_a[-1], direction * torque_nm, self._speed_rad_s * 30 / math.pi
            if after_step:
                after_step()
        if give:
            _check_speed(setup, times_s, rows[:, 5])
        return rows.T

    def _circuits(self, times_s: FloatArray) -> Iterator[Loops]:
        """Yield the stator's loops at each time."""
        short, joint = self.setup.short, self.setup.scenario.joint
        times_s = np.clip(times_s, 0, self.setup.scenario.duration_s * (1 - 1e-12))
        conditions = np.zeros((5, times_s.size))
        if short:
            conditions[:2] = short.active(times_s) * [short.fraction(times_s), short.resistance_ohm(times_s)]
        if joint:
            ohm = _OPEN_OHM if joint.open else joint.resistance_ohm
            conditions[2 + "ABC".index(joint.line)] = ohm * (times_s >= joint.start_s)
        return (self._loops_for(*condition) for condition in conditions.T)


def _remembering(coils: Coils) -> Callable[..., Loops]:
    """Return the same object for as long as nothing changes, so that a model can keep what it derives from it."""

    @lru_cache(maxsize=1)
    def loops(fraction: float, fault_ohm: float, *line_ohm: float) -> Loops:
        return coils.loops(fraction, fault_ohm, np.array(line_ohm))

    return loops


def _inertia_kg_m2(setup: Setup) -> float:
    geometry = geometry_of(setup.motor)
    rotor = math.pi / 2 * _STEEL_KG_PER_M3 * (geometry.rotor_radius_mm / 1000) ** 4 * geometry.length_mm / 1000
    return geometry.inertia_kg_m2 or 2 * rotor


def _check_speed(setup: Setup, times_s: FloatArray, speeds_rpm: FloatArray) -> None:
    field_rpm = 60 * setup.source.frequency_hz(times_s) / setup.motor.pole_pairs
    rated_rpm = 60 * setup.motor.rated_frequency_hz / setup.motor.pole_pairs
    if not np.all(np.abs(speeds_rpm - field_rpm) < 0.4 * np.maximum(field_rpm, rated_rpm)):
        raise InputError(
            "The motor of this geometry stalls or runs away under this load. Give a smaller load, or impose the speed."
        )
