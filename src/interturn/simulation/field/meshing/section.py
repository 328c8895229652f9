"""The mesh of a motor's cross-section."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from interturn.core.errors import InputError
from interturn.core.machine.geometry import Corner, Geometry, Slots
from interturn.core.machine.motor import Motor
from interturn.simulation.field.meshing.mesh import Core, Mesh, Region, Ring, build_mesh

_BAND_NODES_PER_SLOT = 14
_GROWTH = 0.45  # how much longer edges get for each unit of depth under the surface
_LARGEST = 6.0  # the longest edge, over the band's
_LARGEST_MESH = 400_000


def geometry_of(motor: Motor) -> Geometry:
    """Return the motor's geometry, or say what to add to its file."""
    if motor.geometry is None or motor.turns_per_phase is None:
        missing = "[geometry]" if motor.geometry is None else "turns_per_phase"
        raise InputError(
            f"The field model needs {missing}, which {motor.name or 'this motor'} lacks. Add it to the motor file "
            "(see docs/reference/field-model.md), or use the motor celma-3kw."
        )
    return motor.geometry


def mesh_motor(motor: Motor) -> Mesh:
    """Mesh the whole cross-section, since a short breaks its symmetry."""
    geometry = geometry_of(motor)
    stator, rotor = geometry.stator, geometry.rotor
    # The band repeats with each bar, and with each phase belt so that the mesh itself adds no unbalance.
    unit = math.lcm(rotor.slots, 6 * motor.pole_pairs)
    wanted = _BAND_NODES_PER_SLOT * max(stator.slots, rotor.slots) * geometry.mesh_fineness
    spacing_mm = math.pi * geometry.bore_diameter_mm / wanted
    grading = _Grading(spacing_mm, _GROWTH / geometry.mesh_fineness)
    shaft_mm, outer_mm = geometry.shaft_diameter_mm / 2, geometry.outer_diameter_mm / 2
    bars = list(_rings(rotor, geometry.rotor_wall, shaft_mm, grading, Region.BAR, Region.ROTOR_IRON))
    coils = list(_rings(stator, geometry.stator_wall, outer_mm, grading, Region.COIL, Region.STATOR_IRON))
    mesh = build_mesh(Core(rotor.slots, bars), Core(stator.slots, coils), unit * max(math.ceil(wanted / unit - 0.4), 1))
    _check(mesh)
    return mesh


class _Grading:
    """Edges that lengthen with the depth under the surface, up to a limit."""

    def __init__(self, surface_mm: float, growth: float) -> None:
        self._surface_mm, self._growth = surface_mm, growth

    def spacing_mm(self, depth_mm: float) -> float:
        return min(self._surface_mm + self._growth * depth_mm, _LARGEST * self._surface_mm)

    def shares(self, from_mm: float, to_mm: float) -> list[float]:
        """Divide a stretch of depth into layers, and return how far along it each one ends."""
        shares = np.linspace(0, 1, 51)
        density = [1 / self.spacing_mm(from_mm + (to_mm - from_mm) * share) for share in shares[1:] - 0.01]
        layers = np.append(0, np.cumsum(density)) * (to_mm - from_mm) / 50
        return list(np.interp(np.linspace(0, layers[-1], math.ceil(layers[-1]) + 1)[1:], layers, shares))


def _rings(
    slots: Slots, wall: list[Corner], back_mm: float, grading: _Grading, conductor: Region, iron: Region
) -> Iterator[Ring]:
    surface_mm = wall[0].radius_mm
    fills = [Region.SLOT_AIR if slots.opening_width_mm else iron, *[conductor] * (len(wall) - 2), iron]
    if slots.wedge_depth_mm and conductor == Region.COIL:
        fills[1] = Region.SLOT_AIR  # cast metal fills a rotor's wedge, but wire does not fill a stator's

    def ring(radius_mm: float, half_width_mm: float, fill: Region) -> Ring:
        spacing_mm = grading.spacing_mm(abs(radius_mm - surface_mm))
        return Ring(radius_mm / 1000, math.asin(half_width_mm / radius_mm), spacing_mm / 1000, fill, iron)

    yield ring(*wall[0], iron)
    back = Corner(back_mm, back_mm * math.sin(math.pi / slots.slots / 2))
    for (near, far), fill in zip(pairwise([*wall, back]), fills, strict=True):
        for share in grading.shares(abs(near.radius_mm - surface_mm), abs(far.radius_mm - surface_mm)):
            radius_mm, half_width_mm = (a + share * (b - a) for a, b in zip(near, far, strict=True))
            yield ring(radius_mm, half_width_mm, fill)


def _check(mesh: Mesh) -> None:
    if mesh.region.size > _LARGEST_MESH:
        raise InputError(f"The mesh would have over {_LARGEST_MESH:,} elements. Lower geometry.mesh_fineness.")
    folded = mesh.areas_m2 <= 0
    if folded.any():
        radius_mm = 1000 * abs(mesh.centres_m[folded][0])
        raise InputError(
            f"The layer at a radius of {radius_mm:.2f} mm is too thin for this mesh. Raise geometry.mesh_fineness, "
            "or thicken the air gap, opening or wedge that lies there."
        )
