"""A scenario worked out for one motor on a vector drive."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from interturn.core.circuit import drag_torque_nm
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation import shaft
from interturn.simulation.network import star_scale
from interturn.simulation.scenario import Scenario, Vector
from interturn.simulation.short import Short, plan_short
from interturn.simulation.vector.machine import Machine, Steady, steady_points

VOLTAGE_MARGIN = 0.95
"""The share of the inverter's greatest voltage at which the field starts to be weakened."""
RUN_IN_S = 0.2
_MOST_STEPS = 5e6
_FEWEST_STEPS_PER_CYCLE = 12
_CREEPING_PU = 0.02


def is_vector_driven(motor: Motor, scenario: Scenario) -> bool:
    return scenario.vector is not None or motor.supply == "vector" or motor.machine == "pm"


@dataclass(frozen=True, eq=False)
class Plan:
    """Speeds are electrical, and forward is the direction of `Supply.rotation`."""

    motor: Motor
    scenario: Scenario
    drive: Vector
    machine: Machine
    """At the scenario's temperature. The controller knows only the machine at 75 °C."""
    link_v: float
    first: Steady
    """The operating point at which the record starts."""
    short: Short | None
    sized_at_s: float
    """When the voltage is highest during the short, which is where its size is stated."""

    @classmethod
    def of(cls, motor: Motor, scenario: Scenario) -> Self:
        drive, fault = scenario.vector or Vector(), scenario.fault
        _check(motor, scenario, drive)
        machine = Machine.of(motor, scenario.temperature_c)
        link_v = drive.link_v or 1.05 * math.sqrt(2) * motor.rated_voltage_v
        start_s, end_s = (fault.start_s, min(fault.end_s or math.inf, scenario.duration_s)) if fault else (0, 0)
        corners_s = [time_s for time_s, _, _ in drive.cycle] + [start_s, end_s]
        times_s = np.unique(np.clip([0, *corners_s, scenario.duration_s], 0, scenario.duration_s))
        points = steady_points(machine, *demands(motor, scenario, times_s), VOLTAGE_MARGIN * link_v / math.sqrt(3))
        if np.abs(points.supply_rad_s).max() * _FEWEST_STEPS_PER_CYCLE > math.tau * drive.carrier_hz:
            raise InputError("The drive switches too slowly for this speed. Raise vector.carrier_hz.")
        during = np.flatnonzero((times_s >= start_s) & (times_s <= end_s))
        peak = during[np.abs(points.voltage_v[during]).argmax()] if drive.cycle else during[0]
        scale = star_scale(motor.assumed_connection)
        stator_ohm = complex(machine.resistance_ohm, abs(points.supply_rad_s[peak]) * machine.leakage_h) / scale
        short = plan_short(motor, scenario, abs(points.voltage_v[peak]) / math.sqrt(2 * scale), stator_ohm)
        first = Steady._make(values[:1] for values in points)
        return cls(motor, scenario, drive, machine, link_v, first, short, float(times_s[peak]))


def demands(motor: Motor, scenario: Scenario, times_s: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the electrical speed asked for, in rad/s, and the torque that the load and the losses take."""
    drive = scenario.vector or Vector()
    if drive.cycle:
        corners_s, speeds, loads = np.array(drive.cycle).T
        speed, load = np.interp(times_s, corners_s, speeds), np.interp(times_s, corners_s, loads)
    else:
        asked = drive.speed if scenario.speed_rpm is None else scenario.speed_rpm / motor.rated_speed_rpm
        speed, load = np.full(times_s.shape, asked), shaft.load(scenario, times_s)
    torque_nm = load * motor.rated_torque_nm + drag_torque_nm(motor) * np.tanh(speed / _CREEPING_PU)
    return speed * motor.rated_speed_rpm * motor.pole_pairs * math.pi / 30, torque_nm


def _check(motor: Motor, scenario: Scenario, drive: Vector) -> None:
    """Refuse what would otherwise be left out in silence."""
    supply = scenario.supply.model_dump(exclude_defaults=True, exclude={"rotation", "angle_deg"})
    unused = [f"supply.{key}" for key in supply]
    unused += [f"rotor.{key}" for key in ("broken_bars", "shaft_lines_pct") if getattr(scenario.rotor, key)]
    unused += ["start"] * bool(scenario.start) + ["joint.open"] * bool(scenario.joint and scenario.joint.open)
    if unused:
        raise InputError(f"A motor on a vector drive cannot be simulated with {unused[0]}. Leave it out.")
    if scenario.joint and scenario.joint.resistance_ohm > motor.base_impedance_ohm / 2:
        raise InputError("A vector drive would trip on this joint. Give a smaller joint.resistance_ohm.")
    if scenario.duration_s * drive.carrier_hz > _MOST_STEPS:
        raise InputError(f"This needs over {_MOST_STEPS:,.0f} time steps. Give a shorter duration.")
