"""The machine as coupled circuits, whose inductances are read from a table."""

import math

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import block_diag
from scipy.linalg.lapack import dposv

from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation.field.inductances.tables import SHAPES
from interturn.simulation.field.meshing.mesh import Region
from interturn.simulation.field.meshing.winding import Loops
from interturn.simulation.field.solving.differences import History, rate_per_s
from interturn.simulation.field.solving.problem import Machine, ring_incidence
from interturn.simulation.field.solving.solver import ConvergenceError


class TableModel:
    """Steps the circuits' flux linkages as `FieldModel` steps the field, and renumbers the bars in the same way.

    The unknowns are the stator's loop currents, then the currents of the table's rotor circuits.
    """

    def __init__(self, machine: Machine, table_h: FloatArray, step_s: float, loop_count: int) -> None:
        mesh, bars = machine.mesh, machine.mesh.rotor_slots
        self._step_s, self._rate = step_s, rate_per_s(step_s)
        self._loop_count, self._bars = loop_count, bars
        self._sides = table_h.shape[1] - SHAPES * bars
        self._intervals = len(table_h) - 1
        self._interval_rad = math.tau / bars / self._intervals
        ring_ohm, ring_h = machine.end_ring or (0.0, 0.0)
        self._cubics = CubicSpline(np.arange(len(table_h)), table_h).c.swapaxes(0, 1).copy()
        meshes = np.arange(self._sides, self._sides + bars)
        self._cubics[:, 3, meshes, meshes] += ring_h
        bar_ohm = (
            machine.length_m * bars / ((machine.conductivity_s_per_m * mesh.areas_m2)[mesh.region == Region.BAR]).sum()
        )
        incidence = ring_incidence(bars)
        self._cage_ohm = block_diag(
            bar_ohm * incidence.T @ incidence + ring_ohm * np.eye(bars), bar_ohm * np.eye((SHAPES - 1) * bars)
        )
        self._pitches = 0
        # The flux linkage of each of the table's circuits, and then the loop currents.
        self._history = History(np.zeros((3, table_h.shape[1] + loop_count)))

    def start(self, loops: Loops, voltages_v: ComplexArray, speed_rad_s: float, slip: float) -> None:
        """Begin near the steady state of these peak line voltages, with the rotor at angle 0."""
        self._connect(loops)
        count, linking_h = self._loop_count, self._cubics[0, 3] @ self._turns
        rotor_rate, stator_rate = 1j * speed_rad_s * (slip or 1e-9), 1j * speed_rad_s
        own = block_diag(loops.inductance_h + loops.resistance_ohm / stator_rate, self._cage_ohm / rotor_rate)
        drive = np.append(loops.lines.T @ voltages_v / stator_rate, np.zeros(len(self._cage_ohm)))
        currents_a = np.linalg.solve(self._turns.T @ linking_h + own, drive)
        phasors = np.append(linking_h @ currents_a, currents_a[:count])
        rates = np.repeat([stator_rate, rotor_rate, stator_rate], [self._sides, len(self._cage_ohm), count])
        self._history = History.steady(phasors, rates, self._step_s)

    def step(self, loops: Loops, voltages_v: FloatArray, angle_rad: float) -> tuple[FloatArray, float]:
        """Advance to these line voltages and this rotor angle. Return the loop currents and the torque."""
        if loops is not self._loops:
            self._connect(loops)
        interval, part = self._turn_to(angle_rad)
        system, linking_h = self._projected.get(interval) or self._project(interval)
        count, size = self._loop_count, self._turns.shape[1]
        powers = np.array([[part**3, part**2, part, 1], [3 * part**2, 2 * part, 1, 0]])
        past = self._history.past
        sources = past[:-count] @ self._turns
        sources[:count] += loops.inductance_h @ past[-count:] + voltages_v @ loops.lines / self._rate
        # The transpose of a symmetric matrix is itself, in the order that LAPACK takes without a copy.
        _, currents_a, failed = dposv((powers[0] @ system).reshape(size, size).T, sources, lower=1, overwrite_a=1)
        if failed:
            raise ConvergenceError("The inductance table is too coarse to solve. Raise geometry.mesh_fineness.")
        linkages, slopes = powers @ (linking_h @ currents_a).reshape(4, -1)
        self._history = self._history.then(np.concatenate([linkages, currents_a[:count]]))
        return currents_a[:count], float(slopes @ self._turns @ currents_a) / (2 * self._interval_rad)

    def _connect(self, loops: Loops) -> None:
        self._loops = loops
        self._turns = block_diag(loops.turns, np.eye(len(self._cage_ohm)))
        self._own_h = block_diag(loops.inductance_h + loops.resistance_ohm / self._rate, self._cage_ohm / self._rate)
        self._projected: dict[int, tuple[FloatArray, FloatArray]] = {}

    def _project(self, interval: int) -> tuple[FloatArray, FloatArray]:
        """Return one interval's cubics for the system's matrix, and for the linkages that the unknowns cause."""
        linking_h = self._cubics[interval] @ self._turns
        system = self._turns.T @ linking_h
        system[3] += self._own_h
        self._projected[interval] = system.reshape(4, -1), linking_h.reshape(-1, self._turns.shape[1])
        return self._projected[interval]

    def _turn_to(self, angle_rad: float) -> tuple[int, float]:
        intervals, part = divmod(angle_rad / self._interval_rad, 1)
        pitches, interval = divmod(int(intervals), self._intervals)
        if pitches != self._pitches:
            order = np.arange(self._history.states.shape[1])
            rotor = order[self._sides : -self._loop_count].reshape(SHAPES, self._bars)
            rotor[:] = np.roll(rotor, pitches - self._pitches, axis=1)
            self._history, self._pitches = self._history.renumbered(order), pitches
        return interval, part
