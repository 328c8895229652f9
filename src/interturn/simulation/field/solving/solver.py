"""The field and the circuits, stepped through time together."""

import math

import numpy as np
from scipy import sparse

from interturn.core.errors import InterturnError
from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation.field.meshing.winding import Loops
from interturn.simulation.field.solving.differences import History, rate_per_s
from interturn.simulation.field.solving.iron import AIR_RELUCTIVITY
from interturn.simulation.field.solving.linear import Pattern, solve_once
from interturn.simulation.field.solving.problem import Problem, ring_incidence
from interturn.simulation.field.solving.saturation import Saturation

TOLERANCE = 1e-3
MOST_ITERATIONS = 40
_STARTING_RELUCTIVITY = AIR_RELUCTIVITY / 1000
_STARTING_PASSES = 8
_FIXED, _LOOPS, _BAND, _IRON = range(4)


class ConvergenceError(InterturnError):
    """The field could not be solved."""


class FieldModel:
    """Backward differences in time, and Newton's method for the iron.

    The unknowns are those of the `Problem`, then the stator's loop currents. The rotor's slots are renumbered each time
    it has turned by one, so the band is only ever joined in a few ways, and each is ordered for factorisation once.
    A step replaces the state and never alters it, so `copy.copy` forks a run.
    """

    def __init__(self, problem: Problem, step_s: float, loop_count: int) -> None:
        self.problem, machine = problem, problem.machine
        self._step_s, self._rate = step_s, rate_per_s(step_s)
        self._iron = Saturation(problem, machine.curve) if machine.curve else None
        self._eddy = problem.eddy()
        fixed = self._fixed_matrix(np.nan_to_num(machine.reluctivity), self._rate)
        rings = sparse.diags_array((np.arange(problem.size) >= problem.nodes + problem.bars).astype(float))
        self._memory = (self._rate * self._eddy + rings @ self._cage_matrix(math.inf)).tocsr()
        self._fixed = sparse.triu(fixed, format="coo")
        self._in_coils = np.flatnonzero(np.diff(problem.sides.indptr))
        self._sides = problem.sides[self._in_coils]
        self._size = problem.size + loop_count
        self._patterns: dict[int, Pattern] = {}
        self._pitches = 0
        self.angle_rad = 0.0
        """Of the rotor as it is now numbered: less than one slot pitch."""
        self._history = History(np.zeros((3, self._size)))
        self.rates = np.zeros(self._size)
        """The state's derivative in time."""
        self.iterations = 0

    @property
    def state(self) -> FloatArray:
        return np.asarray(self._history.states[0])

    def start(self, loops: Loops, voltages_v: ComplexArray, speed_rad_s: float, slip: float) -> None:
        """Begin near the steady state of these peak line voltages, with the rotor at angle 0."""
        problem = self.problem
        rotor_rate, stator_rate = 1j * speed_rad_s * (slip or 1e-9), 1j * speed_rad_s
        reluctivity = np.nan_to_num(problem.machine.reluctivity, nan=_STARTING_RELUCTIVITY)
        coupling = np.pad(-(problem.sides @ loops.turns), ((0, 2 * problem.bars), (0, 0)))
        own = -(loops.inductance_h + loops.resistance_ohm / stator_rate) / problem.machine.length_m
        drive = -loops.lines.T @ voltages_v / (stator_rate * problem.machine.length_m)
        for _ in range(_STARTING_PASSES if self._iron else 1):
            inner = self._fixed_matrix(reluctivity, rotor_rate) + self._padded(problem.band_stiffness(0))
            matrix = sparse.block_array([[inner, coupling], [coupling.T, own]])
            phasors = solve_once(matrix, np.append(np.zeros(problem.size), drive))
            if self._iron:
                iron = self._iron.elements
                reluctivity[iron] = self._iron.steady_reluctivity(phasors[: problem.nodes], reluctivity[iron])
        rates = np.full(self._size, rotor_rate)
        rates[problem.number[problem.machine.mesh.rotor_band[-1]] + 1 : problem.nodes] = stator_rate
        rates[problem.size :] = stator_rate
        self._history = History.steady(phasors, rates, self._step_s)
        self._pitches = 0

    def step(self, loops: Loops, voltages_v: FloatArray, angle_rad: float) -> tuple[FloatArray, float]:
        """Advance to these line voltages and this rotor angle. Return the loop currents and the torque."""
        problem, length_m = self.problem, self.problem.machine.length_m
        shift, part = self._turn_to(angle_rad)
        pattern = self._pattern(shift)
        past = self._history.past
        coupling = self._sides @ loops.turns
        own = (loops.inductance_h + loops.resistance_ohm / self._rate) / length_m
        values = (
            pattern.gather(_FIXED, self._fixed.data)
            + pattern.gather(_LOOPS, -np.vstack([coupling, np.triu(own)]).ravel())
            + pattern.gather(_BAND, problem.band.values(part))
        )
        linked = loops.inductance_h @ past[problem.size :] + loops.lines.T @ voltages_v / self._rate
        sources = np.append(self._memory @ past[: problem.size], -past[self._in_coils] @ coupling - linked / length_m)
        state = self._iterate(self._iron, pattern, values, sources) if self._iron else pattern.solve(values, sources)
        self._history, self.rates = self._history.then(state), self._rate * (state - past)
        return state[problem.size :], length_m * problem.band.torque_nm_per_m(state, shift, part)

    def iron_state(self) -> tuple[FloatArray, FloatArray]:
        """Return the flux density and the reluctivity in each element that saturates."""
        if self._iron is None:
            return np.empty(0), np.empty(0)
        tangent = self._iron.tangent(self._iron.gradient(self.state[: self.problem.nodes]))
        return tangent.b_t, tangent.secant

    def _iterate(self, iron: Saturation, pattern: Pattern, values: FloatArray, sources: FloatArray) -> FloatArray:
        nodes = self.problem.nodes
        tangent = iron.tangent(iron.gradient(self.state[:nodes]))
        gradient = iron.gradient(2 * self.state[:nodes] - self._history.states[1, :nodes])
        field = tangent.field(gradient)
        for _ in range(MOST_ITERATIONS):
            self.iterations += 1
            tangent = iron.tangent(gradient, field)
            total = sources.copy()
            total[:nodes] += iron.sources(tangent)
            state = pattern.solve(values + pattern.gather(_IRON, iron.values(tangent)), total)
            gradient = iron.gradient(state[:nodes])
            field = tangent.field(gradient)
            if iron.error(gradient, field) < TOLERANCE:
                return state
        raise ConvergenceError(
            f"The field did not converge in {MOST_ITERATIONS} iterations. Check that geometry.iron is a smooth curve, "
            "and that the voltage suits the turns and dimensions."
        )

    def _turn_to(self, angle_rad: float) -> tuple[int, float]:
        nodes, part = divmod(angle_rad / self.problem.band.node_rad, 1)
        pitches, shift = divmod(int(nodes), self.problem.pitch_nodes)
        if pitches != self._pitches:
            order = np.append(self.problem.renumbering(pitches - self._pitches), range(self.problem.size, self._size))
            self._history, self._pitches = self._history.renumbered(order), pitches
        self.angle_rad = (shift + part) * self.problem.band.node_rad
        return shift, part

    def _pattern(self, shift: int) -> Pattern:
        if shift not in self._patterns:
            loops = np.arange(self.problem.size, self._size)
            columns, rows = np.meshgrid(loops, np.append(self._in_coils, loops))
            groups = [self._fixed.coords, (rows.ravel(), columns.ravel()), self.problem.band.entries(shift)]
            self._patterns[shift] = Pattern(self._size, groups + ([self._iron.entries] if self._iron else []))
        return self._patterns[shift]

    def _fixed_matrix(self, reluctivity: FloatArray, rate: complex) -> sparse.csr_array:
        """Return all but the band and the stator's loops, where a time derivative is a product with `rate`."""
        return self._padded(self.problem.stiffness(reluctivity)) + rate * self._eddy + self._cage_matrix(rate)

    def _cage_matrix(self, rate: complex) -> sparse.csr_array:
        """Return the end rings' equations, and their currents in the bars' equations."""
        problem, machine = self.problem, self.problem.machine
        resistance_ohm, inductance_h = machine.end_ring or (0, 0)
        incidence = ring_incidence(problem.bars)
        own = (inductance_h + resistance_ohm / rate) / machine.length_m * np.eye(problem.bars)
        cage = sparse.csr_array(-np.block([[0 * incidence, incidence], [incidence.T, own]]))
        return sparse.block_diag([sparse.csr_array((problem.nodes, problem.nodes)), cage], format="csr")

    def _padded(self, field: sparse.csr_array) -> sparse.csr_array:
        return sparse.block_diag([field, sparse.csr_array((2 * self.problem.bars,) * 2)], format="csr")
