"""The stator winding: where its coils lie, and the loops that they form with the supply and the short."""

from dataclasses import dataclass

import numpy as np

from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation.field.meshing.section import geometry_of

# The current in each winding, and in each line, for one ampere in each loop.
_WINDINGS = {"star": np.array([[1.0, 0], [0, 1], [-1, -1]]), "delta": np.eye(3)}
_LINES = {"star": _WINDINGS["star"], "delta": np.eye(3) - np.roll(np.eye(3), 1, axis=0)}


@dataclass(frozen=True, eq=False)
class Loops:
    """The stator's independent currents. The last one flows through the fault resistance."""

    turns: FloatArray
    """Signed turns of each loop in each coil side, shape (sides, loops)."""
    resistance_ohm: FloatArray
    inductance_h: FloatArray
    """What the cross-section leaves out, which is the end winding."""
    lines: FloatArray
    """Shape (3, loops): it turns loop currents into line currents, and its transpose gives the loops' voltages."""


class Coils:
    """A lap winding. Coil sides are numbered by slot, the layer at the air gap first."""

    def __init__(self, motor: Motor, resistance_ohm: float, winding: int = 0, coil: int | None = None) -> None:
        """A short will be in `winding`, from `coil` (counted from 1) on; by default, in the middle of a belt."""
        geometry = geometry_of(motor)
        self.turns = _lay_coils(motor)
        """Shape (3, coils, sides)."""
        count = self.turns.shape[1]
        if coil is not None and coil > count:
            raise InputError(f"A winding of this motor has {count} coils. Give a coil from 1 to {count}.")
        self.winding = winding
        self._first = (geometry.stator.slots // (6 * motor.pole_pairs) - 1) // 2 if coil is None else coil - 1
        self._connection = motor.assumed_connection
        self._resistance_ohm = resistance_ohm
        self._inductance_h = geometry.winding.end_inductance_mh / 1000

    def shorted_shares(self, fraction: float) -> FloatArray:
        """Return how much of each coil is shorted. What one coil cannot hold spills into the next."""
        count = self.turns.shape[1]
        return np.asarray(np.roll(np.clip(fraction * count - np.arange(count), 0, 1), self._first))

    def winding_currents_a(self, loop_currents_a: FloatArray) -> FloatArray:
        return np.asarray(_WINDINGS[self._connection] @ loop_currents_a[:-1])

    def loops(self, fraction: float = 0.0, fault_ohm: float = 0.0, line_ohm: FloatArray | None = None) -> Loops:
        """Return the loops with `fraction` of the winding shorted, and `line_ohm` in series with the three lines."""
        shares = self.shorted_shares(fraction)
        turns = np.column_stack([*self.turns.sum(axis=1), -shares @ self.turns[self.winding]])
        # Rows and columns are the three windings and the fault, whose current the shorted turns carry backwards.
        shared = np.diag([1.0, 1, 1, 0])
        shared[3, self.winding] = shared[self.winding, 3] = -fraction
        fault = np.diag([0.0, 0, 0, 1])
        # Without a short the last loop is coupled to nothing, and any resistance keeps its current at zero.
        own_ohm = fraction * self._resistance_ohm + fault_ohm if fraction else 1.0
        resistance = self._resistance_ohm * shared + own_ohm * fault
        inductance = self._inductance_h * (shared + np.mean(shares**2) * fault)

        branches = np.pad(_WINDINGS[self._connection], ((0, 1), (0, 1)))
        branches[-1, -1] = 1
        lines = np.pad(_LINES[self._connection], ((0, 0), (0, 1)))
        outside = 0 if line_ohm is None else lines.T * line_ohm @ lines
        return Loops(
            turns @ branches, branches.T @ resistance @ branches + outside, branches.T @ inductance @ branches, lines
        )


def _lay_coils(motor: Motor) -> FloatArray:
    geometry = geometry_of(motor)
    slots, layers, poles = geometry.stator.slots, geometry.winding.layers, 2 * motor.pole_pairs
    belt, odd = divmod(slots, 3 * poles)
    if odd:
        raise InputError(
            f"geometry.stator.slots: {slots} slots do not divide among 3 phases and {poles} poles. "
            f"Give a multiple of {3 * poles}, or check rated_speed_rpm."
        )
    pitch = geometry.winding.coil_pitch_slots or 3 * belt
    if pitch != 3 * belt and (layers == 1 or not 1.5 * belt <= pitch <= 4.5 * belt):
        raise InputError(
            f"geometry.winding.coil_pitch_slots: {pitch} does not fit a pole pitch of {3 * belt} slots. "
            "Leave it out with one layer, and keep it within half a pole pitch of that with two."
        )
    # One layer has a group of coils under every second pole; two layers have one under each, in alternate senses.
    groups = np.arange(0, poles, 3 - layers)
    go = (3 * belt * groups[:, None] + np.arange(belt)).ravel()
    each = np.repeat((-1.0) ** groups, belt) * (motor.turns_per_phase or 0) / go.size
    turns = np.zeros((3, go.size, layers * slots))
    for winding in range(3):
        first = go + 2 * belt * winding
        turns[winding, np.arange(go.size), first % slots] = each
        turns[winding, np.arange(go.size), (first + pitch) % slots + (layers - 1) * slots] = -each
    return turns
