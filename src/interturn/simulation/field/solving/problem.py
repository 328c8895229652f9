"""The matrices of the field equation and the cage that stay the same from step to step."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from interturn.core.errors import require
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray, IntArray
from interturn.simulation.field.meshing.band import Band
from interturn.simulation.field.meshing.mesh import Mesh, Region
from interturn.simulation.field.meshing.section import geometry_of, mesh_motor
from interturn.simulation.field.solving.iron import AIR_RELUCTIVITY, Curve


@dataclass(frozen=True, eq=False)
class Machine:
    """A mesh with its materials. Arrays have one value for each element."""

    mesh: Mesh
    length_m: float
    reluctivity: FloatArray
    """In m/H; NaN where `curve` holds instead."""
    conductivity_s_per_m: FloatArray
    curve: Curve | None = None
    layers: int = 1
    end_ring: tuple[float, float] | None = None
    """Ohms and henries between neighbouring bars. Without rings, whatever conducts is shorted at both ends."""

    @classmethod
    def of(cls, motor: Motor, cage_warming: float = 1.0) -> Self:
        """`cage_warming` multiplies the cage's resistances."""
        geometry, mesh = geometry_of(motor), mesh_motor(motor)
        cage = geometry.cage
        return cls(
            mesh,
            geometry.length_mm / 1000,
            np.where(np.isin(mesh.region, (Region.STATOR_IRON, Region.ROTOR_IRON)), np.nan, AIR_RELUCTIVITY),
            (mesh.region == Region.BAR) * cage.conductivity_ms_per_m * 1e6 / cage_warming,
            Curve(geometry.iron),
            geometry.winding.layers,
            (cage.ring_resistance_uohm * 1e-6 * cage_warming, cage.ring_inductance_nh * 1e-9),
        )


def slot_slice(mesh: Mesh, start: float, end: float) -> FloatArray:
    """Return how much of each element lies between two shares of its stator slot's area, counted from the air gap."""
    coil = np.flatnonzero(mesh.region == Region.COIL)
    radii_m = np.abs(mesh.points_m[mesh.triangles[:, coil]])
    # A layer's elements share their inner radius. The offset keeps round dimensions clear of rounding's ties.
    _, layer = np.unique(np.rint(radii_m.min(axis=0) * 1e9 + 0.123), return_inverse=True)
    areas = np.bincount(layer, mesh.areas_m2[coil])
    edges = np.append(0, np.cumsum(areas)) / areas.sum()
    shares = np.zeros(mesh.region.size)
    shares[coil] = (np.diff(np.clip(edges, start, end)) / np.diff(edges))[layer]
    return shares


def ring_incidence(bars: int) -> FloatArray:
    """Return the current in each bar for one ampere in each segment of the end rings."""
    return np.eye(bars) - np.roll(np.eye(bars), 1, axis=0)


class Problem:
    """A `Machine` in first-order finite elements of the vector potential, for one metre of its length.

    The unknowns are the potentials off the boundary, then each bar's voltage per metre integrated over time, then the
    currents in the end rings. Written so, field and circuits make one symmetric system.
    """

    def __init__(self, machine: Machine) -> None:
        skfem = require("skfem", extra="field")
        self.machine, mesh = machine, machine.mesh
        points = np.array([mesh.points_m.real, mesh.points_m.imag])
        triangles = skfem.MeshTri(points, np.ascontiguousarray(mesh.triangles), sort_t=False)
        self._basis = skfem.Basis(triangles, skfem.ElementTriP1())
        self._laplace = skfem.BilinearForm(lambda u, v, w: w.scale * (u.grad * v.grad).sum(axis=0))
        self._mass = skfem.BilinearForm(lambda u, v, w: w.scale * u * v)

        self.free = self._basis.complement_dofs(mesh.boundary)
        self.nodes = self.free.size
        self.bars = mesh.rotor_slots if machine.end_ring else 0
        self.size = self.nodes + 2 * self.bars
        self.number = np.full(mesh.points_m.size, -1)
        """The unknown of each node; −1 on the boundary."""
        self.number[self.free] = np.arange(self.nodes)
        self.areas_m2 = mesh.areas_m2
        self.gradients = np.array([shape[0].grad[..., 0] for shape in self._basis.basis])
        """Of the shape functions: (corner, x or y, element)."""

        radii_m = np.abs(mesh.points_m[[mesh.rotor_band[0], mesh.stator_band[0]]])
        self.band = Band(self.number[mesh.rotor_band], self.number[mesh.stator_band], *map(float, radii_m))
        self.pitch_rad = math.tau / mesh.rotor_slots
        self.pitch_nodes = mesh.rotor_band.size // mesh.rotor_slots
        shares = np.linspace(0, 1, machine.layers + 1)
        layers = [slot_slice(mesh, *shares[layer : layer + 2]) for layer in range(machine.layers)]
        self.sides = sparse.hstack([self.spread(layer, layer, mesh.stator_slots) for layer in layers]).tocsr()
        """The sources of one ampere-turn in each coil side: (nodes, sides)."""

    def on_nodes(self, unknowns: FloatArray) -> FloatArray:
        """Return the potential at every node of the mesh."""
        return np.where(self.number < 0, 0.0, unknowns[self.number])

    def stiffness(self, reluctivity: FloatArray) -> sparse.csr_array:
        return sparse.csr_array(self._laplace.assemble(self._basis, scale=reluctivity[:, None]))[self.free][
            :, self.free
        ]

    def band_stiffness(self, shift: int) -> sparse.csr_array:
        upper = sparse.csr_array((self.band.values(0.0), self.band.entries(shift)), shape=(self.nodes, self.nodes))
        return upper + sparse.triu(upper, 1).T

    def spread(self, density: FloatArray, within: FloatArray, slots: int) -> sparse.csr_array:
        """Return the sources, (nodes, slots), of a current `density` over the area that `within` marks in each slot."""
        mesh = self.machine.mesh
        inside = np.flatnonzero(within)
        weights = (density * self.areas_m2)[inside] * slots / (3 * within @ self.areas_m2)
        places = mesh.triangles[:, inside].ravel(), np.tile(mesh.slot[inside], 3)
        return sparse.csr_array((np.tile(weights, 3), places), shape=(mesh.points_m.size, slots))[self.free]

    def eddy(self) -> sparse.csr_array:
        """Return the matrix whose quadratic form in the unknowns' rates is the heat in the conductors, per metre."""
        conductivity = self.machine.conductivity_s_per_m
        mass = sparse.csr_array(self._mass.assemble(self._basis, scale=conductivity[:, None]))[self.free][:, self.free]
        if not self.bars:
            return mass
        in_bar = (conductivity > 0).astype(float)
        conductance = conductivity @ self.areas_m2 / self.bars
        coupling = -conductance * self.spread(in_bar, in_bar, self.bars)
        blocks = sparse.block_array([[mass, coupling], [coupling.T, conductance * sparse.eye_array(self.bars)]])
        return sparse.block_diag([blocks, sparse.csr_array((self.bars, self.bars))], format="csr")

    def gradient(self, elements: IntArray) -> sparse.csr_array:
        """Return the map from the potentials to their gradient in these elements: x and y of each in turn."""
        mesh = self.machine.mesh
        rows, columns = np.broadcast_arrays(
            np.arange(2 * elements.size).reshape(-1, 2).T, mesh.triangles[:, None, elements]
        )
        entries = self.gradients[..., elements].ravel(), (rows.ravel(), columns.ravel())
        return sparse.csr_array(entries, shape=(2 * elements.size, mesh.points_m.size))[:, self.free]

    def renumbering(self, pitches: int) -> IntArray:
        """Return where each unknown comes from when the rotor's slots are renumbered after turning `pitches` slots."""
        mesh = self.machine.mesh
        first, last = self.number[mesh.rotor_band[[0, -1]]]
        order = np.arange(self.size)
        cage = self.nodes + self.bars
        for start, end in ((0, first), (first, last + 1), (self.nodes, cage), (cage, self.size)):
            order[start:end] = np.roll(order[start:end], pitches * (end - start) // mesh.rotor_slots)
        return order
