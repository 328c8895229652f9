"""What a nameplate, or failing that the operating point, lets us expect of a sound motor."""

import cmath
import math
from functools import lru_cache

from interturn.core.circuit import negative_impedance_ohm, typical_negative_impedance_pu
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.features.machines import PM, machine_kind

MOTORING_LAG_DEG = (10.0, 95.0)
"""How far a cage motor's current can lag its voltage, with a margin for the sensors."""
_LOWEST_MAINS_HZ = 50.0
_KW_PER_VOLT_AMPERE = 0.0023  # three phases, at a usual power factor and efficiency


def rated_lag_rad(motor: Motor) -> float:
    """Return the power-factor angle at rated load, with an efficiency usual for the size."""
    efficiency = max(0.5, 1 - 0.2 * motor.rated_power_kw**-0.27)
    return math.acos(min(0.93, 1000 * motor.rated_power_kw / (efficiency * motor.rated_apparent_power_va)))


def idle_current_a(motor: Motor) -> float:
    """Return the magnetising current at rated flux. Leakage takes the rest of the rated reactive current."""
    return motor.rated_current_a * max(0.2, 1.1 * math.sin(rated_lag_rad(motor)) - 0.17)


def expected_lag_rad(current_a: float, motor: Motor) -> float:
    """Return the power-factor angle at which the motor draws this current at rated flux."""
    idle_a, rated_a = idle_current_a(motor), motor.rated_current_a
    growth = max(0.0, current_a**2 - idle_a**2) / (rated_a**2 - idle_a**2)
    reactive_a = idle_a + (rated_a * math.sin(rated_lag_rad(motor)) - idle_a) * growth
    return math.asin(min(0.99, reactive_a / current_a))


def is_motoring(i1_a: complex) -> bool:
    """Whether a cage motor could draw this current, with its angle taken from V1."""
    return MOTORING_LAG_DEG[0] <= -math.degrees(cmath.phase(i1_a)) <= MOTORING_LAG_DEG[1]


def is_cage_motor(point: OperatingPoint, motor: Motor | None) -> bool:
    """Whether nothing speaks against a cage machine that is motoring and rightly hooked up."""
    return machine_kind(motor).has_cage_power_factor and (point.v1_v is None or is_motoring(point.i1_a))


def scale_current_a(point: OperatingPoint, motor: Motor | None) -> float:
    """Return the rated current, or an estimate: a cage motor's reactive current is about half of it at any load."""
    if motor:
        return motor.rated_current_a
    reactive_a = -point.i1_a.imag if point.v1_v and is_motoring(point.i1_a) else 0.0
    return max(abs(point.i1_a), 2 * reactive_a)


def at_frequency(impedance_ohm: complex, ratio: float) -> complex:
    """Return an impedance at `ratio` times the frequency."""
    return complex(impedance_ohm.real, impedance_ohm.imag * ratio)


def prior_impedance_ohm(point: OperatingPoint, motor: Motor | None) -> complex:
    """Return Z2 of the equivalent star at the point's frequency. Without a nameplate the point needs voltages."""
    if point.z2_ohm:
        return point.z2_ohm
    if motor:
        return at_frequency(_rated_impedance_ohm(motor), point.frequency_hz / motor.rated_frequency_hz)
    assert point.v1_v is not None
    speed = min(1.0, point.frequency_hz / _LOWEST_MAINS_HZ)
    voltage_v, current_a = point.v1_v / speed, scale_current_a(point, None)
    return voltage_v / current_a * typical_negative_impedance_pu(_KW_PER_VOLT_AMPERE * voltage_v * current_a, speed)


@lru_cache(maxsize=4096)
def _rated_impedance_ohm(motor: Motor) -> complex:
    return negative_impedance_ohm(motor, motor.rated_frequency_hz)


def is_oriented(point: OperatingPoint, motor: Motor | None) -> bool:
    """Whether it is known which way the clamps face, and which voltage belongs to each."""
    return point.drive is not None or is_cage_motor(point, motor) or machine_kind(motor) is PM


def possible_admittances(point: OperatingPoint, motor: Motor | None) -> list[complex]:
    """Return Y2 as the recorded channels would show it, for each hook-up that the power factor leaves open."""
    if point.v1_v is None:
        return [0j]
    admittance = 1 / prior_impedance_ohm(point, motor)
    if is_oriented(point, motor):
        return [admittance]
    if motor and motor.machine == "synchronous":
        return [admittance, -admittance]
    # Shifted pairing and reversed clamps turn the currents by multiples of 60°. A generator can show any angle.
    turns = [cmath.rect(1, step * math.pi / 3) for step in range(6)]
    return [admittance * turn for step, turn in enumerate(turns) if step % 3 == 0 or is_motoring(point.i1_a * turn)]
