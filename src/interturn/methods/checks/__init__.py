"""The checks beside the stator's verdict. A new one is a file with a `METHOD`, and its name in `CHECKS`."""

from typing import NamedTuple

from interturn.core.findings.checks import Check, Checks, RotorSpectrum
from interturn.core.findings.method import Observation
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.methods.checks import distortion, load, rotor, unbalance, voltage
from interturn.methods.checks.priority import attention, leading_step
from interturn.methods.checks.running import CheckMethod, Running

__all__ = ["CHECKS", "CheckMethod", "Checked", "attention", "check_point", "leading_step", "run_checks", "unassessed"]

CHECKS: dict[str, CheckMethod] = {
    "load": load.METHOD,
    "voltage": voltage.METHOD,
    "rotor": rotor.METHOD,
    "unbalance": unbalance.METHOD,
    "distortion": distortion.METHOD,
}
"""Of two checks with the same status, the earlier is the more urgent."""


class Checked(NamedTuple):
    checks: Checks
    rotor_spectrum: RotorSpectrum | None


def run_checks(observation: Observation) -> Checked:
    """Grade the load, the voltage, the rotor, the unbalance and the distortion of a steady stretch."""
    running = Running.from_observation(observation)
    checks = _assess(running)
    return Checked(checks, rotor.spectrum(running, checks["rotor"]))


def check_point(point: OperatingPoint, motor: Motor | None, *, angle_known: bool = True) -> Checks:
    """Grade what needs no waveform. `angle_known` is False for a meter's readings that lack the power factor."""
    return _assess(Running.from_point(point, motor, angle_known=angle_known))


def unassessed(why: str) -> Checks:
    """Return the checks of a record that none of them could use."""
    summary = why.removesuffix(".")
    return {
        name: Check(status="not_assessed", summary=summary, **dict.fromkeys(method.labels))
        for name, method in CHECKS.items()
    }


def _assess(running: Running) -> Checks:
    return {name: method.assess(running) for name, method in CHECKS.items()}
