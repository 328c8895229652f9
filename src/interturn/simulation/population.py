"""Plausible random motors, whose true circuits scatter around what a nameplate suggests."""

import math
from dataclasses import asdict

import numpy as np

from interturn.core.circuit import Circuit, air_gap_power_w, estimate_circuit, estimate_magnets, estimate_turns
from interturn.core.machine.motor import Motor
from interturn.core.types import Connection
from interturn.simulation.scenario import Vector

# Standard deviations of the logarithm. They are judgements, not fitted to a catalogue.
_SCATTER = {
    "stator_resistance_ohm": 0.2,
    "leakage": 0.12,
    "stator_leakage_ohm": 0.15,
    "rotor_resistance_ohm": 0.08,
    "magnetising_ohm": 0.06,
}


def random_motor(
    seed: int | np.random.Generator,
    *,
    power_kw: tuple[float, float] = (0.37, 2000.0),
    connection: Connection | None = None,
) -> Motor:
    """Draw a motor with its true circuit. Its power is spread evenly over the logarithm of the range.

    Give the diagnosis `nameplate(motor)`, which is all that a user would know.
    """
    random = np.random.default_rng(seed)
    rating_kw = float(f"{math.exp(random.uniform(*np.log(power_kw))):.3g}")
    frequency_hz = float(random.choice([50, 60]))
    low, high = ((400, 400, 690), (3300, 6600)) if frequency_hz == 50 else ((460, 460, 575), (2300, 4160))
    voltage_v = float(random.choice(high if rating_kw > 400 else low))
    pole_pairs = int(random.choice([1, 2, 3, 4], p=[0.25, 0.5, 0.17, 0.08]))
    slip = (0.003 + 0.05 * rating_kw**-0.38) * _scatter(random, 0.15)
    drawn: Connection = "star" if random.random() < 0.5 else "delta"
    motor = Motor(
        name=f"{rating_kw:g}kw-{voltage_v:g}v-{2 * pole_pairs}p-{connection or drawn}",
        rated_power_kw=rating_kw,
        rated_voltage_v=voltage_v,
        rated_current_a=1000 * rating_kw / voltage_v,  # replaced below
        rated_frequency_hz=frequency_hz,
        rated_speed_rpm=round(60 * frequency_hz / pole_pairs * (1 - slip)),
        connection=connection or drawn,
    )
    power_factor = 0.89 - 0.11 * rating_kw**-0.3 - 0.025 * (pole_pairs - 2) + random.uniform(-0.02, 0.02)
    motor = motor.model_copy(update={"rated_current_a": _rated_current_a(motor, power_factor)})
    turns = max(round(estimate_turns(motor) * _scatter(random, 0.15)), 8)
    return motor.model_copy(update={"turns_per_phase": turns, "circuit": _true_circuit(motor, random)})


def random_pm_motor(
    seed: int | np.random.Generator, *, power_kw: tuple[float, float] = (1.0, 200.0), salient: bool | None = None
) -> Motor:
    """Draw a star-connected PM motor with its true circuit. Half have buried magnets, and so Lq above Ld."""
    random = np.random.default_rng(seed)
    rating_kw = float(f"{math.exp(random.uniform(*np.log(power_kw))):.3g}")
    pole_pairs, speed_rpm = int(random.choice([2, 3, 4])), float(random.choice([1500, 2000, 3000]))
    frequency_hz, buried = pole_pairs * speed_rpm / 60, random.random() < 0.5 if salient is None else salient
    voltage_v = float(random.choice([230, 320, 400]))
    motor = Motor(
        name=f"{rating_kw:g}kw-{2 * pole_pairs}p-{'ipm' if buried else 'spm'}",
        rated_power_kw=rating_kw,
        rated_voltage_v=voltage_v,
        rated_current_a=1000 * rating_kw / voltage_v,  # replaced below
        rated_frequency_hz=frequency_hz,
        rated_speed_rpm=speed_rpm,
        connection="star",
        machine="pm",
        supply="vector",
    )
    # In per unit, at rated current: choose the current's angle for the most torque, then the EMF that fits the voltage.
    xd = math.exp(random.uniform(math.log(0.15), math.log(0.45 if buried else 0.55)))
    xq = min(xd * random.uniform(1.5, 3), 0.85) if buried else xd
    resistance = 0.8 * estimate_magnets(motor).resistance_ohm / motor.base_impedance_ohm * _scatter(random, 0.25)
    emf, needed = 1.0, random.uniform(0.9, 1)  # a nameplate leaves the drive some voltage in hand
    for _ in range(20):
        d = -2 * (xq - xd) / (emf + math.sqrt(emf**2 + 8 * (xq - xd) ** 2))
        q = math.sqrt(1 - d**2)
        emf = math.sqrt(needed**2 - (resistance * d - xq * q) ** 2) - resistance * q - xd * d
    apparent_va = float(air_gap_power_w(motor, 1.0, frequency_hz)) / ((emf + (xd - xq) * d) * q)
    motor = motor.model_copy(update={"rated_current_a": float(f"{apparent_va / (math.sqrt(3) * voltage_v):.3g}")})
    base_ohm = motor.base_impedance_ohm
    base_mh = 1000 * base_ohm / (math.tau * frequency_hz)
    leakage_ohm = base_ohm * xd * random.uniform(0.2, 0.5)
    return motor.model_copy(
        update={
            "ld_mh": xd * base_mh,
            "lq_mh": xq * base_mh,
            "back_emf_v": emf * voltage_v,
            "circuit": Circuit(stator_resistance_ohm=resistance * base_ohm, stator_leakage_ohm=leakage_ohm),
            "turns_per_phase": max(round(estimate_turns(motor) * _scatter(random, 0.15)), 8),
        }
    )


def random_drive(seed: int | np.random.Generator) -> Vector:
    """Draw an imperfect vector drive, with a current loop of 100 Hz to 1 kHz."""
    random = np.random.default_rng(seed)
    bandwidth_hz = 100 * 10 ** random.random()
    carriers_hz = [hertz for hertz in (5000.0, 8000.0, 10_000.0, 12_000.0) if hertz >= 12 * bandwidth_hz]
    return Vector(
        carrier_hz=random.choice(carriers_hz[:2]),
        bandwidth_hz=bandwidth_hz,
        speed_bandwidth_hz=random.uniform(2, 8),
        delay_compensated=bool(random.random() < 0.75),
        dead_time_us=tuple(random.uniform(0.5, 3) * random.normal(1, 0.03, 3)),
        sensors=2 if random.random() < 0.6 else 3,
        sensor_gain=tuple(random.normal(1, 0.007, 3)),
        sensor_offset_pct=tuple(random.normal(0, 0.5, 3)),
        sensor_noise_pct=random.uniform(0.1, 0.6),
    )


def random_cycle(seed: int | np.random.Generator, duration_s: float = 60.0) -> tuple[tuple[float, float, float], ...]:
    """Draw a `Vector.cycle` that is never steady. It stops, reverses, brakes, and goes up to 1.4 times rated speed."""
    random = np.random.default_rng(seed)
    rows = [(0.0, 0.0, 0.0)]
    while rows[-1][0] < duration_s:
        time_s, before, _ = rows[-1]
        speed = before
        while abs(speed - before) < 0.2:
            speed = float(random.choice([random.uniform(0.2, 1.4), 0, random.uniform(-0.6, -0.2)], p=[0.8, 0.1, 0.1]))
        load = math.copysign(random.uniform(0.1, 1), speed - before) / max(abs(speed), 1) ** 2
        rows.append((time_s + abs(speed - before) * random.uniform(2, 5), speed, load))
    return tuple(rows)


def nameplate(motor: Motor) -> Motor:
    """Return the motor without its circuit, inductances, back-EMF, turns and geometry."""
    unknown = ("circuit", "turns_per_phase", "geometry", "ld_mh", "lq_mh", "back_emf_v")
    return motor.model_copy(update=dict.fromkeys(unknown) | {"guessed": ()})


def _scatter(random: np.random.Generator, deviation: float) -> float:
    return math.exp(deviation * float(np.clip(random.normal(), -2.5, 2.5)))


def _rated_current_a(motor: Motor, power_factor: float) -> float:
    copper_pu = estimate_circuit(motor).stator_resistance_ohm * motor.winding_current_a / motor.winding_voltage_v
    apparent_va = float(air_gap_power_w(motor, 1.0, motor.rated_frequency_hz)) / (power_factor - copper_pu)
    return float(f"{apparent_va / (math.sqrt(3) * motor.rated_voltage_v):.3g}")


def _true_circuit(motor: Motor, random: np.random.Generator) -> Circuit:
    factors = {name: _scatter(random, deviation) for name, deviation in _SCATTER.items()}
    factors["rotor_leakage_ohm"] = factors.pop("leakage")
    factors["stator_leakage_ohm"] *= factors["rotor_leakage_ohm"]
    return Circuit(**{name: value * factors[name] for name, value in asdict(estimate_circuit(motor)).items()})
