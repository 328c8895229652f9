"""What an engine is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from interturn.core.circuit import FullCircuit, estimate_circuit
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation.scenario import Scenario
from interturn.simulation.short import Short, plan_short
from interturn.simulation.supply import Source

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Setup:
    """A scenario worked out for one motor."""

    motor: Motor
    scenario: Scenario
    circuit: FullCircuit
    """At the scenario's temperature, and with the mean resistance of a cage that has broken bars."""
    source: Source
    short: Short | None

    @classmethod
    def of(cls, motor: Motor, scenario: Scenario) -> Self:
        circuit = estimate_circuit(motor).at(scenario.temperature_c)
        working = 1 - scenario.rotor.lost_share
        circuit = replace(circuit, rotor_resistance_ohm=circuit.rotor_resistance_ohm / working)
        source = Source(motor, scenario)
        start_s = scenario.fault.start_s if scenario.fault else 0.0
        stator_ohm = complex(circuit.stator_ohm(source.frequency_hz(start_s) / motor.rated_frequency_hz))
        short = plan_short(motor, scenario, motor.winding_voltage_v * float(source.level_pu(start_s)), stator_ohm)
        return cls(motor, scenario, circuit, source, short)

    @property
    def times_s(self) -> FloatArray:
        """The times of the recording's samples."""
        return np.arange(self.scenario.samples) / self.scenario.sample_rate_hz


@dataclass(frozen=True, eq=False)
class Waveforms:
    """What perfect sensors would see at `Setup.times_s`."""

    currents_a: FloatArray
    """Line currents into the motor, shape (3, samples)."""
    voltages_v: FloatArray
    """Line to the supply's neutral, shape (3, samples)."""
    loop_current_a: FloatArray
    """Through the fault resistance; zeros without a short."""
    torque_nm: FloatArray | None = None
    """In the air gap, positive when motoring."""
    speed_rpm: FloatArray | None = None
    notes: tuple[str, ...] = ()
    """What the engine assumed or left out."""


Engine = Callable[[Setup, Progress | None], Waveforms]
