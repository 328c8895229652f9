"""Cage and PM machines as one model, and the operating points at which a drive holds them."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from interturn.core.circuit import REFERENCE_TEMPERATURE_C, estimate_circuit, estimate_magnets
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation.network import star_scale

MOST_CURRENT_PU = 2.5
_MAGNET_LOSS_PER_C = 0.001  # neodymium-iron-boron
_LEAST_FLUX = 0.15


@dataclass(frozen=True)
class Machine:
    """The equivalent star, in peak values: stator flux = rotor flux + Ld·id + j·Lq·iq.

    A cage's rotor flux follows the current through its resistance (the inverse-Γ circuit). A magnet's stands still.
    """

    pole_pairs: int
    rated_peak_a: float
    resistance_ohm: float
    leakage_h: float
    ld_h: float
    lq_h: float
    flux_vs: float
    """Of the rotor, when it is not weakened."""
    rotor_ohm: float = 0.0
    magnetising_h: float = math.inf

    @classmethod
    def of(cls, motor: Motor, temperature_c: float = REFERENCE_TEMPERATURE_C) -> Self:
        peak_a, rated_rad_s = math.sqrt(2) * motor.rated_current_a, math.tau * motor.rated_frequency_hz
        if motor.machine == "pm":
            magnets = estimate_magnets(motor)
            resistance_ohm = magnets.resistance_ohm * (235 + temperature_c) / (235 + REFERENCE_TEMPERATURE_C)
            flux_vs = magnets.flux_vs * (1 - _MAGNET_LOSS_PER_C * (temperature_c - REFERENCE_TEMPERATURE_C))
            return cls(motor.pole_pairs, peak_a, resistance_ohm, magnets.leakage_h, magnets.ld_h, magnets.lq_h, flux_vs)
        circuit, scale = estimate_circuit(motor).at(temperature_c), star_scale(motor.assumed_connection)
        henry = scale / rated_rad_s
        share = circuit.magnetising_ohm / (circuit.magnetising_ohm + circuit.rotor_leakage_ohm)
        transient_h = henry * (circuit.stator_leakage_ohm + share * circuit.rotor_leakage_ohm)
        resistance_ohm, voltage_v = scale * circuit.stator_resistance_ohm, math.sqrt(2 / 3) * motor.rated_voltage_v
        rated_a = voltage_v / complex(scale * circuit.impedance_ohm(motor.rated_slip))
        return cls(
            motor.pole_pairs,
            peak_a,
            resistance_ohm,
            leakage_h=henry * circuit.stator_leakage_ohm,
            ld_h=transient_h,
            lq_h=transient_h,
            flux_vs=abs(voltage_v - complex(resistance_ohm, rated_rad_s * transient_h) * rated_a) / rated_rad_s,
            rotor_ohm=scale * share**2 * circuit.rotor_resistance_ohm,
            magnetising_h=henry * share * circuit.magnetising_ohm,
        )

    @property
    def magnetising_a(self) -> float:
        """The d current that makes a cage's flux. Zero with magnets."""
        return self.flux_vs / self.magnetising_h

    @property
    def most_weakening_a(self) -> float:
        """How far the drive may lower the d current to keep the voltage within reach."""
        cancelling_a = self.magnetising_a or self.flux_vs / self.ld_h
        return min((1 - _LEAST_FLUX) * cancelling_a, 1.5 * self.rated_peak_a)


class Steady(NamedTuple):
    """Operating points, in axes that turn with the rotor's flux."""

    current_a: ComplexArray
    voltage_v: ComplexArray
    flux_vs: FloatArray
    weakening_a: FloatArray
    supply_rad_s: FloatArray
    speed_rad_s: FloatArray


def steady_points(machine: Machine, speed_rad_s: FloatArray, torque_nm: FloatArray, most_v: float) -> Steady:
    """Return the points of least current, with the field weakened just enough to stay within `most_v`."""
    weakening_a = np.linspace(0, machine.most_weakening_a, 150) * np.ones((speed_rad_s.size, 1))
    saliency_h, q_a = machine.lq_h - machine.ld_h, np.zeros_like(weakening_a)
    for _ in range(12 if saliency_h else 1):
        reluctance_a = 2 * saliency_h * q_a**2 / (machine.flux_vs + np.hypot(machine.flux_vs, 2 * saliency_h * q_a))
        d_a = machine.magnetising_a - reluctance_a - weakening_a
        flux_vs = machine.magnetising_h * d_a if machine.rotor_ohm else np.full_like(d_a, machine.flux_vs)
        q_a = torque_nm[:, None] / (1.5 * machine.pole_pairs * (flux_vs - saliency_h * d_a))
    current_a, supply_rad_s = d_a + 1j * q_a, speed_rad_s[:, None] + machine.rotor_ohm * q_a / flux_vs
    stator_vs = flux_vs + machine.ld_h * d_a + 1j * machine.lq_h * q_a
    voltage_v = machine.resistance_ohm * current_a + 1j * supply_rad_s * stator_vs
    reached = (np.abs(voltage_v) <= most_v) & (np.abs(current_a) <= MOST_CURRENT_PU * machine.rated_peak_a)
    if not reached.any(axis=1).all():
        raise InputError("The drive cannot give this torque at this speed. Give a smaller load or speed.")
    chosen = np.arange(speed_rad_s.size), reached.argmax(axis=1)
    return Steady(
        current_a[chosen], voltage_v[chosen], flux_vs[chosen], weakening_a[chosen], supply_rad_s[chosen], speed_rad_s
    )
