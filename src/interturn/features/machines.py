"""One small type for each kind of machine: what it lets us expect, and how far that can be trusted."""

import math
from dataclasses import dataclass

from interturn.core.machine.motor import Motor

_MAINS_HZ = (50.0, 60.0)
_MAINS_TOLERANCE = 0.012  # EN 50160 allows 1%, and a logger's clock adds a little.
_LEAST_SLIP = 0.001


@dataclass(frozen=True)
class MachineKind:
    """Errors and spreads are RMS."""

    has_cage_power_factor: bool
    """Whether its current always lags as a cage motor's does, which then checks the hook-up."""
    admittance_error: float
    """The relative error of Y2 from the nameplate."""
    built_in: float
    """Its own asymmetry, over a cage motor's."""
    coil_spread_deg: float
    """How far the shorted coil's place in its winding turns the short's I2."""
    swing: float
    """How far the change of I1 at a short's onset strays from the closed form, over that of I2."""
    may_face_outwards: bool
    """Whether the clamps may count the current that leaves it, as a generator's do."""


CAGE = MachineKind(True, 0.18, 1.0, 13.0, 0.35, False)
# A nameplate says little of the inductances, unless it states them.
PM = MachineKind(False, 0.3, 1.0, 13.0, 0.35, False)
# Sound ones read up to 7% I2/I1. A short in one parallel branch lies further off its winding's axis, and the rotor
# swings after it.
SYNCHRONOUS = MachineKind(False, 0.3, 1.5, 25.0, 0.8, True)


def machine_kind(motor: Motor | None) -> MachineKind:
    """Return the stated kind. A nameplate that states none is a cage motor's, unless it has no slip."""
    if motor is None:
        return CAGE
    if motor.machine is None:
        return SYNCHRONOUS if motor.rated_slip < _LEAST_SLIP else CAGE
    return {"cage": CAGE, "pm": PM, "synchronous": SYNCHRONOUS}[motor.machine]


def may_control_current(motor: Motor | None, frequency_hz: float) -> bool:
    """Whether a drive may be holding the currents balanced. Unless the supply is stated, the frequency tells."""
    if motor and motor.supply:
        return motor.supply == "vector"
    if motor and motor.machine == "pm":
        return True
    mains_hz = (motor.rated_frequency_hz,) if motor else _MAINS_HZ
    return not any(math.isclose(frequency_hz, hz, rel_tol=_MAINS_TOLERANCE) for hz in mains_hz)


def as_driven(motor: Motor | None) -> Motor | None:
    """Return the nameplate of a motor that is known to be under current control. With no slip, it has magnets."""
    if motor is None or (motor.supply == "vector" and motor.machine):
        return motor
    machine = motor.machine or ("pm" if motor.rated_slip < _LEAST_SLIP else "cage")
    return motor.model_copy(update={"machine": machine, "supply": "vector"})
