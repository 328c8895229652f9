"""Records of the 3 kW motor for tests, from its steady state."""

from datetime import UTC, datetime, timedelta

import numpy as np

from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import load_motor
from interturn.fleet import plant
from interturn.fleet.types import Asset, Submission
from interturn.simulation import steady_state

MOTOR = load_motor("celma-3kw")
START = datetime(2024, 5, 6, 7, 0, tzinfo=UTC)
_POSITIVE = np.exp(-2j * np.pi / 3 * np.arange(3))
_FRACTION = 0.1


def minute(number):
    return START + timedelta(minutes=number)


def point(short_pct=0.0, load=0.8, seed=0, voltages=True, *, phase="A", unbalance_pct=0.3, joint_ohm=0.0):
    """Return an operating point with a little noise. The short's size is right to within 5%."""
    resistance_ohm = (
        100 * _FRACTION**2 * MOTOR.winding_voltage_v / (short_pct * MOTOR.winding_current_a) if short_pct else 1
    )
    state = steady_state(
        MOTOR,
        load=load,
        unbalance=unbalance_pct / 100,
        phase=phase,
        fraction=_FRACTION * bool(short_pct),
        resistance_ohm=resistance_ohm - 0.2,
        joint_ohm=joint_ohm,
    )
    i1, i2 = (
        complex(state.i1_a),
        complex(state.i2_a) + 0.001 * complex(*np.random.default_rng(seed + 1000).normal(size=2)),
    )
    if voltages:
        return OperatingPoint(
            frequency_hz=50, i1_a=i1, i2_a=i2, i0_a=0j, v1_v=float(state.v1_v), v2_v=complex(state.v2_v), v0_v=0j
        )
    return OperatingPoint(frequency_hz=50, i1_a=complex(abs(i1)), i2_a=i2 * abs(i1) / i1, i0_a=0j)


def cycle_csv(short_pct=0.0, load=0.8, seed=0, voltages=True, *, gains=(1, 1, 1), **conditions):
    """Return an averaged cycle. `gains` are those of the clamps; all zero is a stopped motor."""
    at = point(short_pct, load, seed, voltages, **conditions)
    currents = (at.i1_a * _POSITIVE + at.i2_a * _POSITIVE.conj()) * np.array(gains)
    return plant.cycle_csv(50, currents, at.v1_v * _POSITIVE + at.v2_v * _POSITIVE.conj() if voltages else None)


def asset(name, **details):
    return Asset(name=name, motor=MOTOR, kind="cycle", **details)


def submissions(name, minutes, **conditions):
    """Return one record for each of these minutes after `START`."""
    return [Submission(name, cycle_csv(seed=number, **conditions), minute(number)) for number in minutes]
