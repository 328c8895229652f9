"""The equivalent circuits of cage and PM motors, and their one estimate from a nameplate.

The typical values are rules of thumb. tests/core/test_circuit.py holds them against published circuits.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveFloat

from interturn.core.types import ComplexArray, FloatArray, Frozen

if TYPE_CHECKING:
    from interturn.core.machine.motor import Motor

REFERENCE_TEMPERATURE_C = 75.0
_HIGHEST_POWER_FACTOR = 0.95
_MAGNET_REACTANCE_PU = 0.35  # real machines have 0.15 to 0.8, and a nameplate does not tell which
_MAGNET_LEAKAGE_SHARE = 0.3
_LOWEST_SLIP = 0.002  # a nameplate may round the speed up to the synchronous one


class Circuit(Frozen):
    """Values per winding at rated frequency and 75 °C, referred to the stator. Any that is left out is estimated."""

    stator_resistance_ohm: PositiveFloat | None = None
    stator_leakage_ohm: PositiveFloat | None = None
    rotor_resistance_ohm: PositiveFloat | None = None
    rotor_leakage_ohm: PositiveFloat | None = None
    magnetising_ohm: PositiveFloat | None = None


@dataclass(frozen=True)
class FullCircuit:
    """A `Circuit` with every value known. `frequency_pu` is always the supply frequency over the rated one."""

    stator_resistance_ohm: float
    stator_leakage_ohm: float
    rotor_resistance_ohm: float
    rotor_leakage_ohm: float
    magnetising_ohm: float

    def at(self, temperature_c: float) -> Self:
        """Return the circuit with its copper winding and aluminium cage at another temperature."""
        copper = (235 + temperature_c) / (235 + REFERENCE_TEMPERATURE_C)
        aluminium = (225 + temperature_c) / (225 + REFERENCE_TEMPERATURE_C)
        return replace(
            self,
            stator_resistance_ohm=self.stator_resistance_ohm * copper,
            rotor_resistance_ohm=self.rotor_resistance_ohm * aluminium,
        )

    def stator_ohm(self, frequency_pu: ArrayLike = 1.0) -> ComplexArray:
        """Return the stator's resistance and leakage reactance."""
        return np.asarray(self.stator_resistance_ohm + 1j * self.stator_leakage_ohm * np.asarray(frequency_pu))

    def impedance_ohm(self, slip: ArrayLike, frequency_pu: ArrayLike = 1.0) -> ComplexArray:
        """Return the impedance of one winding. A slip of 2 − s gives the negative-sequence impedance."""
        slip, frequency_pu = np.asarray(slip), np.asarray(frequency_pu)
        rotor = slip / (self.rotor_resistance_ohm + 1j * slip * frequency_pu * self.rotor_leakage_ohm)
        return np.asarray(self.stator_ohm(frequency_pu) + 1 / (rotor - 1j / (frequency_pu * self.magnetising_ohm)))

    def slip(
        self, air_gap_power_w: ArrayLike, winding_voltage_v: ArrayLike, frequency_pu: ArrayLike = 1.0
    ) -> FloatArray:
        """Return the slip at which this power crosses the air gap, or NaN beyond the breakdown torque."""
        frequency_pu = np.asarray(frequency_pu)
        stator = self.stator_ohm(frequency_pu)
        divider = 1 / (1 + stator / (1j * self.magnetising_ohm * frequency_pu))
        source = stator * divider + 1j * self.rotor_leakage_ohm * frequency_pu
        # With the rotor branch as a conductance g = s/Rr, the power is 3·|V|²·g / |1 + g·source|².
        drawn = np.asarray(air_gap_power_w) / (3 * np.abs(np.asarray(winding_voltage_v) * divider) ** 2)
        middle = 1 - 2 * drawn * source.real
        with np.errstate(invalid="ignore"):
            root = np.sqrt(middle**2 - 4 * (drawn * np.abs(source)) ** 2)
        return np.where(middle > 0, self.rotor_resistance_ohm * 2 * drawn / (np.abs(middle) + root), np.nan)


@dataclass(frozen=True)
class MagnetCircuit:
    """A PM machine as its equivalent star, at 75 °C."""

    resistance_ohm: float
    leakage_h: float
    ld_h: float
    lq_h: float
    flux_vs: float
    """The magnets' peak flux linkage."""


def drag_torque_nm(motor: "Motor") -> float:
    """Return the torque that stands for iron, friction and windage losses: 5% of rated at 3 kW, 1.6% at 1 MW."""
    return float(0.062 * motor.rated_power_kw**-0.2 * motor.rated_torque_nm)


def air_gap_power_w(motor: "Motor", load: ArrayLike, frequency_hz: ArrayLike) -> FloatArray:
    """Return the power that crosses the air gap when the shaft gives `load` times the rated torque."""
    torque_nm = np.asarray(load) * motor.rated_torque_nm + drag_torque_nm(motor)
    return np.asarray(torque_nm * math.tau * np.asarray(frequency_hz) / motor.pole_pairs)


def _resistance_pu(power_kw: float) -> float:
    return float(0.002 + 0.07 * power_kw**-0.36)


def _leakage_pu(power_kw: float) -> float:
    return 0.145 + 0.015 / max(power_kw, 0.2)


@lru_cache(maxsize=256)
def estimate_circuit(motor: "Motor") -> FullCircuit:
    """Complete the motor's circuit so that it draws rated current at rated slip under rated load.

    A nameplate fixes two of the five values. Stator resistance and total leakage are typical ones for the motor's size.
    """
    given = motor.circuit or Circuit()
    base_ohm = motor.winding_voltage_v / motor.winding_current_a
    power_w = float(air_gap_power_w(motor, 1.0, motor.rated_frequency_hz))
    power_pu = power_w / motor.rated_apparent_power_va
    resistance = given.stator_resistance_ohm or base_ohm * _resistance_pu(motor.rated_power_kw)
    leakage = base_ohm * _leakage_pu(motor.rated_power_kw)
    stator_leakage = given.stator_leakage_ohm or max(leakage - (given.rotor_leakage_ohm or 0.6 * leakage), leakage / 4)
    rotor_leakage = given.rotor_leakage_ohm or max(leakage - stator_leakage, leakage / 4)

    # What the leakages leave of the rated reactive current magnetises the iron.
    power_factor = min(power_pu + resistance / base_ohm, _HIGHEST_POWER_FACTOR)
    terminals = base_ohm * complex(power_factor, math.sqrt(1 - power_factor**2))
    air_gap = 1 / (terminals - complex(resistance, stator_leakage))
    rotor_susceptance = (1 - math.sqrt(max(1 - (2 * air_gap.real * rotor_leakage) ** 2, 0))) / (2 * rotor_leakage)
    magnetising = given.magnetising_ohm or 1 / max(-air_gap.imag - rotor_susceptance, 0.1 / base_ohm)

    # Slip is proportional to rotor resistance, so one trial with 1 Ω settles it.
    trial = FullCircuit(resistance, stator_leakage, 1.0, rotor_leakage, magnetising)
    slip_per_ohm = float(np.nan_to_num(trial.slip(power_w, motor.winding_voltage_v), nan=1 / base_ohm))
    rotor_resistance = given.rotor_resistance_ohm or max(motor.rated_slip, _LOWEST_SLIP) / slip_per_ohm
    return replace(trial, rotor_resistance_ohm=rotor_resistance)


def estimate_magnets(motor: "Motor") -> MagnetCircuit:
    """Complete a PM motor's circuit. The back-EMF is the one at which rated current gives rated torque."""
    given, rated_rad_s = motor.circuit or Circuit(), math.tau * motor.rated_frequency_hz
    to_star = 1.0 if motor.assumed_connection == "star" else 1 / 3
    stated_mh = motor.ld_mh or motor.lq_mh
    typical_h = stated_mh / 1000 if stated_mh else _MAGNET_REACTANCE_PU * motor.base_impedance_ohm / rated_rad_s
    power_w = float(air_gap_power_w(motor, 1.0, motor.rated_frequency_hz))
    emf_v = motor.back_emf_v or power_w / (math.sqrt(3) * motor.rated_current_a)
    return MagnetCircuit(
        resistance_ohm=to_star * (given.stator_resistance_ohm or 0)
        or motor.base_impedance_ohm * _resistance_pu(motor.rated_power_kw),
        leakage_h=to_star * (given.stator_leakage_ohm or 0) / rated_rad_s or _MAGNET_LEAKAGE_SHARE * typical_h,
        ld_h=typical_h,
        lq_h=motor.lq_mh / 1000 if motor.lq_mh else typical_h,
        flux_vs=math.sqrt(2 / 3) * emf_v / rated_rad_s,
    )


def stator_impedance_ohm(motor: "Motor") -> complex:
    """Return Rs + j·Xls of one winding, at rated frequency."""
    if motor.machine != "pm":
        return complex(estimate_circuit(motor).stator_ohm())
    magnets = estimate_magnets(motor)
    star_ohm = complex(magnets.resistance_ohm, math.tau * motor.rated_frequency_hz * magnets.leakage_h)
    return star_ohm if motor.assumed_connection == "star" else 3 * star_ohm


def negative_impedance_ohm(motor: "Motor", frequency_hz: float) -> complex:
    """Return Z2 of the equivalent star, with the rotor turning at about the speed of the field."""
    if motor.machine == "pm":
        magnets = estimate_magnets(motor)
        return complex(magnets.resistance_ohm, math.pi * frequency_hz * (magnets.ld_h + magnets.lq_h))
    winding_ohm = complex(estimate_circuit(motor).impedance_ohm(2.0, frequency_hz / motor.rated_frequency_hz))
    return winding_ohm if motor.assumed_connection == "star" else winding_ohm / 3


def typical_negative_impedance_pu(power_kw: float, frequency_pu: float = 1.0) -> complex:
    """Return a cage motor's Z2 over its rated impedance, knowing only its size. The cage adds about a third to Rs."""
    return complex(1.35 * _resistance_pu(power_kw), _leakage_pu(power_kw) * frequency_pu)


def estimate_turns(motor: "Motor") -> int:
    """Return the turns per phase: the stated ones, or a guess from the volts per turn typical of the motor's size."""
    volts_per_turn = 0.65 * math.sqrt(motor.rated_power_kw)
    return motor.turns_per_phase or max(round(motor.winding_voltage_v / volts_per_turn), 8)
