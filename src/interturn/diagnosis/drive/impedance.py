"""The negative-sequence impedance of a motor on a drive. A sound record has no V2 to show it."""

import math

import numpy as np

from interturn.core.machine.motor import Motor
from interturn.diagnosis.drive.frames import Frames

_REACTANCES_PU = np.geomspace(0.08, 1.2, 60)
_NAMEPLATE_SPREAD = 0.55  # of the logarithm: PM machines have 0.15 to 0.8 of the rated impedance
_MODEL_SPREAD = 0.25  # of the logarithm: with buried magnets the reactive power tells of Ld more than of Lq
_OTHER_CONTROL_SHARE = 0.1  # of drives, which hold some d current for reasons of their own
_SKEW_S = 80e-6  # RMS, between voltages and currents: a filter's, or what is left of a controller's delay
_SKEW_RAD = 0.02
_WEAKENED_ABOVE = 1.03  # of rated frequency
_LEAST_CURRENT_PU = 0.15


def magnet_reactance_ohm(frames: Frames, motor: Motor, nameplate_ohm: float) -> float | None:
    """Estimate a PM machine's reactance at rated frequency from its reactive power. None if it is never loaded.

    Below base speed a drive keeps the current in line with the back-EMF, so all the reactive power is the winding's.
    A skew between voltages and currents adds a part that follows the active power, and braking tells the two apart.
    """
    speed, base_ohm = frames.frequency_hz / motor.rated_frequency_hz, motor.base_impedance_ohm
    current_pu = frames.i1_a / motor.rated_current_a
    used = (speed < _WEAKENED_ABOVE) & (np.abs(current_pu) > _LEAST_CURRENT_PU)
    if not used.any():
        return None
    speed, current_pu = speed[used], current_pu[used]
    power_pu = frames.v1_v[used] / (base_ohm * motor.rated_current_a) * current_pu.conj()
    stored = speed * np.abs(current_pu) ** 2
    skewed = power_pu.real * np.hypot(math.tau * motor.rated_frequency_hz * speed * _SKEW_S, _SKEW_RAD)
    # The least-squares reactance, and how far one standard deviation of skew would move it.
    found_pu, error_pu = np.array([power_pu.imag, skewed]) @ stored / (stored @ stored)
    spread_pu = np.hypot(error_pu, _MODEL_SPREAD * _REACTANCES_PU)
    fits = np.exp(-(((_REACTANCES_PU - found_pu) / spread_pu) ** 2) / 2) / (math.sqrt(math.tau) * spread_pu)
    prior = np.exp(-((np.log(_REACTANCES_PU * base_ohm / nameplate_ohm) / _NAMEPLATE_SPREAD) ** 2) / 2)
    belief = prior * (fits + _OTHER_CONTROL_SHARE)
    return float(base_ohm * np.exp(belief @ np.log(_REACTANCES_PU) / belief.sum()))
