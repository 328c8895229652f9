"""Measure a motor under current control, by following its electrical angle instead of time."""

from interturn.core.data.recording import CURRENTS, LINE_VOLTAGES, PHASE_VOLTAGES, Recording
from interturn.core.machine.motor import Motor


def is_on_a_drive(recording: Recording, motor: Motor | None) -> bool:
    """Whether the current is known to be controlled, and the recording has what it takes to see past that."""
    counts = [sum(role in recording.signals for role in roles) for roles in (CURRENTS, PHASE_VOLTAGES, LINE_VOLTAGES)]
    if recording.kind == "cycle" or counts[0] < 2 or max(counts[1:]) < 2:
        return False
    stated = motor is not None and (motor.supply == "vector" or (motor.supply is None and motor.machine == "pm"))
    return stated or recording.commanded_voltages
