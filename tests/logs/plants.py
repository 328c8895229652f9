"""Simulated logs of motors, feeders and drives, for the tests and the benchmarks."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

import interturn
from interturn.core.data.readings import Readings
from interturn.core.machine.motor import Motor
from interturn.dsp.magnitudes import sequence_of_line_voltages, sequence_of_sizes, sizes_of_sequence
from interturn.simulation import Asymmetry, nameplate, random_motor
from interturn.simulation.meter import Duty, GrowingShort, Meter, simulate_log, to_digits


@dataclass(frozen=True)
class Case:
    motor: Motor
    """The nameplate alone."""
    readings: Readings
    short: GrowingShort | None


def draw(seed, count, *, size_pct=0.0, onset=0, meter=None, power_kw=(2.2, 2000), short=None, **duty):
    """Draw a motor, its duty and its supply. Star and delta, and both rotations, take turns with the seed."""
    random = np.random.default_rng([seed, 13])
    motor = random_motor(random, power_kw=power_kw, connection=("star", "delta")[seed % 2])
    drawn = {
        "load": random.uniform(0.4, 0.95),
        "load_swing": random.uniform(0.01, 0.2),
        "load_jitter": random.uniform(0.002, 0.03),
        "stops_per_day": random.choice([0, 0.5, 3]),
        "unbalance_pct": random.uniform(0, 1.5),
        "unbalance_swing_pct": random.uniform(0.05, 0.4),
        "rotation": ("ABC", "ACB")[seed // 2 % 2],
    }
    asymmetry = Asymmetry(
        leakage_pct=random.uniform(0, 2),
        leakage_deg=random.uniform(0, 360),
        turns_pct=random.uniform(0, 1.5),
        turns_deg=random.uniform(0, 360),
    )
    meter = meter or Meter()
    fault = {"phase": motor.windings[random.integers(3)], "turns_over_bolted": np.exp(random.uniform(0, 2.3))}
    fault |= {"ampere_turns_pct": size_pct, "start_s": onset * meter.interval_s} | (short or {})
    planted = GrowingShort(**fault) if size_pct else None
    readings = simulate_log(
        motor, count, meter=meter, duty=Duty(**drawn | duty), short=planted, asymmetry=asymmetry, seed=seed
    )
    return Case(nameplate(motor), readings, planted)


def frame(readings):
    columns = [*readings.currents_a.T, *readings.voltages_v.T, readings.power_factor]
    named = dict(zip(["Ia", "Ib", "Ic", "Vab", "Vbc", "Vca", "pf"], columns, strict=True))
    time = pl.Series("time", (readings.time_s * 1000).astype(np.int64)).cast(pl.Datetime("ms"))
    return pl.DataFrame({"time": time} | {name: values for name, values in named.items() if np.isfinite(values).any()})


def diagnose(case, **options):
    return interturn.diagnose(interturn.read(frame(case.readings)), **{"motor": case.motor} | options)


def feeder(case, seed, motor_share=0.3):
    """Make the motor a part of a board's load, whose rest is heaters on two lines, switching every hour or so."""
    random, readings = np.random.default_rng([seed, 14]), case.readings
    size_a, share = sequence_of_sizes(readings.currents_a)
    unbalance = sequence_of_line_voltages(readings.voltages_v)[1]
    i1_a = motor_share * np.nan_to_num(size_a) * np.exp(-1j * np.arccos(readings.power_factor))
    i2_a = i1_a * np.nan_to_num(share)
    each_a = (1 - motor_share) * np.median(size_a) / 6
    for heater in range(12):
        on = (np.cumsum(random.random(len(readings)) < 1 / 300) + heater // 6) % 2
        turn = np.exp(1j * np.pi / 3 * (1 + 2 * heater))
        drawn_a = each_a * on * np.exp(-0.5j)
        i1_a, i2_a = i1_a + drawn_a, i2_a + drawn_a * (turn + unbalance)
    return _with_currents(case, i1_a, i2_a)


def drive_input(case, seed, *, grows_with_load=True):
    """Put a diode rectifier with a choke in the motor's place. It answers V2 strongly, and nearly in phase."""
    random, readings = np.random.default_rng([seed, 15]), case.readings
    i1_a = 0.85 * np.nan_to_num(sequence_of_sizes(readings.currents_a)[0]) * np.exp(-1j * random.uniform(0.1, 0.27))
    unbalance = sequence_of_line_voltages(readings.voltages_v)[1]
    admittance = random.uniform(3, 12) * np.exp(-1j * random.uniform(0, 0.5))
    size_a = np.abs(i1_a) if grows_with_load else np.abs(i1_a).mean()
    return _with_currents(case, i1_a, size_a * admittance * unbalance)


def without_power_factor(case):
    return replace(case, readings=replace(case.readings, power_factor=case.readings.power_factor * np.nan))


def _with_currents(case, i1_a, i2_a):
    currents_a, power_factor = to_digits(sizes_of_sequence(i1_a, i2_a), 4), np.cos(np.angle(i1_a)).round(2)
    return replace(case, readings=replace(case.readings, currents_a=currents_a, power_factor=power_factor))
