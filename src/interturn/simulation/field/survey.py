"""A settled field solution looked at closely: where the power goes, and what the pictures show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interturn.core.types import ComplexArray, FloatArray, IntArray
from interturn.simulation.engine import Progress
from interturn.simulation.field.meshing.band import band_triangles
from interturn.simulation.field.meshing.mesh import Mesh, Region
from interturn.simulation.field.meshing.section import geometry_of
from interturn.simulation.field.run import Run, coils_of
from interturn.simulation.field.solving.problem import Problem, slot_slice
from interturn.simulation.field.solving.solver import FieldModel

_COPPER_S_PER_M = 47.7e6  # at 75 °C


class Balance(NamedTuple):
    """Means over whole cycles. `current_a` is the RMS of the three lines."""

    current_a: float
    loop_current_a: float
    torque_nm: float
    speed_rpm: float
    input_w: float
    winding_w: float
    contact_w: float
    bars_w: float
    rings_w: float
    shaft_w: float

    @property
    def unaccounted_w(self) -> float:
        """What the losses and the shaft leave of the input. It would be 0 in an exact solution."""
        return self.input_w - self.winding_w - self.contact_w - self.bars_w - self.rings_w - self.shaft_w


@dataclass(frozen=True, eq=False)
class Survey:
    """The field at the last instant, and the heat averaged over the cycles before it."""

    balance: Balance
    mesh: Mesh
    points_m: ComplexArray
    band: IntArray
    """The triangles of the moving band."""
    potential_wb_per_m: FloatArray
    flux_density_t: FloatArray
    loss_w_per_m3: FloatArray
    shorted: FloatArray
    """How much of each element the shorted turns fill, if they lie on the air gap's side of their coil."""
    shorted_loss_w_per_m3: float


def survey(run: Run[FieldModel], cycles: int = 2, progress: Progress | None = None) -> Survey:
    """Take a run of a steady scenario to time 0, and watch it for some cycles more."""
    first, last = run.steps, round(cycles / (float(run.setup.source.frequency_hz(0.0)) * run.step_s))
    watch = _Watch(run)

    def after_step() -> None:
        if run.steps > 0:
            watch.add()
        if progress:
            progress(run.steps - first, last - first)

    rows = run.advance(last - first, after_step)[:, -last:]
    model, problem = run.model, run.model.problem
    mesh, potential = problem.machine.mesh, problem.on_nodes(model.state)
    loss, shorted, shorted_loss = _coil_losses(run, watch.squares_a2 / last)
    return Survey(
        _balance(run, rows, watch.powers_w / last),
        mesh,
        mesh.turned_m(model.angle_rad),
        band_triangles(mesh.rotor_band, mesh.stator_band, int(model.angle_rad / problem.band.node_rad)),
        potential,
        np.hypot(*np.einsum("cde,ce->de", problem.gradients, potential[mesh.triangles])),
        loss + watch.bar_loss_w_per_m3 / last,
        shorted,
        shorted_loss,
    )


def eddy_loss_w_per_m3(problem: Problem, rates: FloatArray) -> FloatArray:
    """Return the mean of σ·E² over each element, from the derivative of a `FieldModel`'s state."""
    machine = problem.machine
    field = -problem.on_nodes(rates)[machine.mesh.triangles]
    if problem.bars:
        field += rates[problem.nodes + machine.mesh.slot % problem.bars]
    return np.asarray(machine.conductivity_s_per_m * ((field**2).sum(axis=0) + field.sum(axis=0) ** 2) / 12)


class _Watch:
    """Sums over the steps that it is shown."""

    def __init__(self, run: Run[FieldModel]) -> None:
        self._run, self._coils = run, coils_of(run.setup)
        self.powers_w = np.zeros(3)
        """In the stator's loops, the bars and the rings."""
        self.squares_a2 = np.zeros(4)
        """Of the current in each winding, and in the shorted turns."""
        self.bar_loss_w_per_m3 = np.zeros(run.model.problem.areas_m2.size)

    def add(self) -> None:
        model, problem = self._run.model, self._run.model.problem
        loops_a, rings_a = model.state[problem.size :], model.state[problem.nodes + problem.bars : problem.size]
        windings_a = self._coils.winding_currents_a(loops_a)
        density = eddy_loss_w_per_m3(problem, model.rates)
        self.bar_loss_w_per_m3 += density
        self.squares_a2 += np.append(windings_a, windings_a[self._coils.winding] - loops_a[-1]) ** 2
        self.powers_w += (
            loops_a @ self._run.loops.resistance_ohm @ loops_a,
            density @ problem.areas_m2 * problem.machine.length_m,
            rings_a @ rings_a * (problem.machine.end_ring or (0, 0))[0],
        )


def _balance(run: Run[FieldModel], rows: FloatArray, powers_w: FloatArray) -> Balance:
    currents_a, (loop_a, torque_nm, speed_rpm) = rows[:3], rows[3:]
    voltages_v = run.setup.source.voltages_v(np.arange(1, rows.shape[1] + 1) * run.step_s, run.step_s)
    contact_w = np.mean(loop_a**2) * (run.setup.short.resistances_ohm[0] if run.setup.short else 0)
    means = (
        np.sqrt(np.mean(currents_a**2)),
        np.sqrt(np.mean(loop_a**2)),
        torque_nm.mean(),
        speed_rpm.mean(),
        (voltages_v * currents_a).sum(axis=0).mean(),
        powers_w[0] - contact_w,
        contact_w,
        *powers_w[1:],
        np.mean(torque_nm * speed_rpm) * np.pi / 30,
    )
    return Balance(*map(float, means))


def _coil_losses(run: Run[FieldModel], squares_a2: FloatArray) -> tuple[FloatArray, FloatArray, float]:
    """Return each element's heat per volume of slot, the share of it that is shorted, and the heat in that share."""
    setup, machine, coils = run.setup, run.model.problem.machine, coils_of(run.setup)
    mesh, layers = machine.mesh, machine.layers
    side_m2 = mesh.areas_m2[mesh.region == Region.COIL].sum() / (mesh.stator_slots * layers)
    copper_s_per_m = _COPPER_S_PER_M * (235 + 75) / (235 + setup.scenario.temperature_c)
    per_a2 = (coils.turns.max() / side_m2) ** 2 / (copper_s_per_m * geometry_of(setup.motor).winding.fill_factor)
    fills = coils.turns != 0
    shares = coils.shorted_shares(setup.short.fractions[0] if setup.short else 0) @ fills[coils.winding]
    loss, shorted = np.zeros((2, mesh.region.size))
    for side, square_a2 in enumerate(squares_a2[:3] @ fills.any(axis=1)):
        layer, slot = divmod(side, mesh.stator_slots)
        whole, part = (
            slot_slice(mesh, layer / layers, (layer + share) / layers) * (mesh.slot == slot)
            for share in (1, shares[side])
        )
        loss += per_a2 * ((whole - part) * square_a2 + part * squares_a2[3])
        shorted += part
    return loss, shorted, float(per_a2 * squares_a2[3])
