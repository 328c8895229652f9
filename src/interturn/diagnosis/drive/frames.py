"""A drive's sequence components, cycle by cycle, as they were at the motor."""

import math
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.types import BoolArray, ComplexArray, FloatArray, IntArray
from interturn.diagnosis.drive.cycles import Cycles
from interturn.diagnosis.hookup.repair import Hookup
from interturn.dsp.phasors import TO_SEQUENCES
from interturn.methods.sequence.assumptions import DEAD_TIME

_DELAY_STEPS = 1.5  # A controller computes for one period, and its voltage then holds for another.
_USUAL_CONTROL_HZ = 8000.0  # A slower trace has most likely skipped steps.
_RIPPLE_PU = 0.05  # of rated current, within which the loss fades


class Frames(NamedTuple):
    """RMS phasors with angles from V1, as in an `OperatingPoint`. A zero sequence that is unknown is zero."""

    time_s: FloatArray
    frequency_hz: FloatArray
    backwards: BoolArray
    i0_a: ComplexArray
    i1_a: ComplexArray
    i2_a: ComplexArray
    v1_v: FloatArray
    v2_v: ComplexArray
    v0_v: ComplexArray

    def where(self, chosen: BoolArray | IntArray) -> "Frames":
        return Frames._make(values[chosen] for values in self)

    def residual_a(self, impedance_ohm: ComplexArray) -> ComplexArray:
        return np.asarray(self.i2_a - self.v2_v / impedance_ohm)


def frames_of(cycles: Cycles, hookup: Hookup) -> Frames:
    """Take the channels to sequences. In a frame that turns backwards, B and C are exchanged."""
    assert hookup.voltages is not None
    zero_a, *currents_a = TO_SEQUENCES @ hookup.currents @ cycles.phasors
    voltages_v = TO_SEQUENCES[1:] @ hookup.voltages @ cycles.phasors
    backwards = np.abs(voltages_v[1]) > np.abs(voltages_v[0])
    i1_a, i2_a = np.where(backwards, currents_a[::-1], currents_a)
    v1_v, v2_v = np.where(backwards, voltages_v[::-1], voltages_v)
    row = np.zeros(len(cycles.phasors)) if hookup.voltage_sum is None else hookup.voltage_sum
    zero_v = np.where(backwards, row.conj() @ cycles.phasors, row @ cycles.phasors)
    turn = np.exp(-1j * np.angle(v1_v))
    currents = zero_a * turn, i1_a * turn, i2_a * turn
    return Frames(cycles.time_s, cycles.frequency_hz, backwards, *currents, np.abs(v1_v), v2_v * turn, zero_v * turn)


def as_applied(frames: Frames, trace: Recording, rated_v: float, rated_a: float) -> Frames:
    """Turn the voltages that a controller asked for into those that the motor is likely to have got.

    A drive turns its voltage ahead to make up for its delay. Values logged in the rotating frame come before that
    turn, which is right for V1 but doubles the delay of V2. Phase values come after it.
    """
    delay_s = _DELAY_STEPS / max(trace.sample_rate_hz, _USUAL_CONTROL_HZ)
    late = np.exp(-1j * math.tau * frames.frequency_hz * delay_s)
    v1_v, v2_v = (
        (frames.v1_v + 0j, frames.v2_v * late**2) if "vd" in trace.trace else (frames.v1_v * late, frames.v2_v * late)
    )
    # Dead time takes a fixed voltage along the current. Only the half of I2 that turns the current moves that voltage.
    lost_ohm = _dead_time_ohm(frames.i1_a, rated_v, rated_a)
    v1_v, v2_v = v1_v - lost_ohm * frames.i1_a, v2_v - lost_ohm / 2 * frames.i2_a
    turn = np.exp(-1j * np.angle(v1_v))
    currents = {name: getattr(frames, name) * turn for name in ("i0_a", "i1_a", "i2_a")}
    return frames._replace(**currents, v1_v=np.abs(v1_v), v2_v=v2_v * turn)


def _dead_time_ohm(i1_a: ComplexArray, rated_v: float, rated_a: float) -> FloatArray:
    """Return the resistance that a usual dead time adds to the positive sequence."""
    return np.asarray(DEAD_TIME * rated_v / np.hypot(np.abs(i1_a), _RIPPLE_PU * rated_a))
