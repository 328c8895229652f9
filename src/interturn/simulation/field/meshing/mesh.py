"""Triangles between concentric rings of nodes. The rings follow the slots' walls, so no mesher is needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from interturn.core.types import ComplexArray, FloatArray, IntArray


class Region(IntEnum):
    STATOR_IRON = 0
    COIL = 1
    SLOT_AIR = 2
    AIR_GAP = 3
    BAR = 4
    ROTOR_IRON = 5


class Ring(NamedTuple):
    """A circle of nodes. `slot` and `tooth` fill the layer between it and the ring before, which is nearer the gap."""

    radius_m: float
    slot_rad: float
    """Half the angle that a slot takes up."""
    spacing_m: float
    slot: Region
    tooth: Region


class Core(NamedTuple):
    """The stator or the rotor, from its surface to a ring that no flux crosses. Slot 0 lies at angle 0."""

    slots: int
    rings: Sequence[Ring]


@dataclass(frozen=True, eq=False)
class Mesh:
    """The cross-section but for the moving band, which is the middle third of the air gap.

    Nodes are numbered rotor core, rotor side of the band, stator core, stator side of the band; cores slot by slot.
    """

    points_m: ComplexArray
    triangles: IntArray
    """Shape (3, elements)."""
    region: IntArray
    slot: IntArray
    """The slot nearest each element of a core."""
    twin: IntArray
    """Equal for elements that lie alike in different slot pitches of a core."""
    boundary: IntArray
    rotor_band: IntArray
    stator_band: IntArray
    rotor_slots: int
    stator_slots: int

    @property
    def areas_m2(self) -> FloatArray:
        return signed_areas(self.points_m[self.triangles])

    @property
    def centres_m(self) -> ComplexArray:
        return np.asarray(self.points_m[self.triangles].mean(axis=0))

    def turned_m(self, angle_rad: float) -> ComplexArray:
        """Return the points with the rotor turned anticlockwise."""
        moves = np.arange(self.points_m.size) <= self.rotor_band[-1]
        return np.where(moves, self.points_m * np.exp(1j * angle_rad), self.points_m)


def signed_areas(corners: ComplexArray) -> FloatArray:
    """Return the areas of triangles of shape (3, elements), positive when their corners run anticlockwise."""
    return np.asarray(((corners[1] - corners[0]).conj() * (corners[2] - corners[0])).imag / 2)


def build_mesh(rotor: Core, stator: Core, band_nodes: int) -> Mesh:
    """Mesh both cores and their thirds of the gap. `band_nodes` must be a multiple of the rotor's slots."""
    inner_m, outer_m = rotor.rings[0].radius_m, stator.rings[0].radius_m
    inside = _part(rotor, inner_m + (outer_m - inner_m) / 3, band_nodes)
    outside = _part(stator, outer_m - (outer_m - inner_m) / 3, band_nodes)
    first = inside.points_m.size
    return Mesh(
        points_m=np.concatenate([inside.points_m, outside.points_m]),
        triangles=np.hstack([inside.triangles[::-1], outside.triangles + first]),
        region=np.concatenate([inside.region, outside.region]),
        slot=np.concatenate([inside.slot, outside.slot]),
        twin=np.concatenate([inside.twin, outside.twin + inside.twin.max() + 1]),
        boundary=np.concatenate([inside.boundary, outside.boundary + first]),
        rotor_band=np.arange(first - band_nodes, first),
        stator_band=first + np.arange(outside.points_m.size - band_nodes, outside.points_m.size),
        rotor_slots=rotor.slots,
        stator_slots=stator.slots,
    )


class _Part(NamedTuple):
    points_m: ComplexArray
    triangles: IntArray
    region: IntArray
    slot: IntArray
    twin: IntArray
    boundary: IntArray


def _part(core: Core, band_radius_m: float, band_nodes: int) -> _Part:
    """Mesh the pitch from the middle of slot 0 to the middle of slot 1, repeat it, and add the layer of air gap."""
    pitch_rad = math.tau / core.slots
    halves = [_half_pitch(ring, pitch_rad) for ring in core.rings]
    angles = [np.concatenate([half, pitch_rad - half[-2:0:-1]]) for half, _ in halves]
    starts = np.cumsum([0, *(ring.size for ring in angles)])
    per_pitch, nodes = starts[-1], starts[-1] * core.slots
    # Each ring ends on its own first node in the next pitch.
    numbers = [np.append(np.arange(start, end), start + per_pitch) for start, end in pairwise(starts)]

    pieces = []
    for index, ring in enumerate(core.rings[1:]):
        (near, near_wall), (far, far_wall) = halves[index : index + 2]
        for region, near_span, far_span in (
            (ring.slot, np.arange(near_wall + 1), np.arange(far_wall + 1)),
            (ring.tooth, np.arange(near_wall, near.size), np.arange(far_wall, far.size)),
        ):
            local = _stitch(near[near_span], far[far_span])
            for mirrored, way in enumerate((1, -1)):
                corners = np.append(numbers[index][::way][near_span], numbers[index + 1][::way][far_span])[local[::way]]
                pieces.append(np.vstack([corners, np.tile([[region], [mirrored]], local.shape[1])]))
    pitch = np.hstack(pieces)

    each = np.arange(core.slots)[:, None]
    points_m = np.concatenate([ring.radius_m * np.exp(1j * a) for ring, a in zip(core.rings, angles, strict=True)])
    band_rad = np.linspace(0, math.tau, band_nodes + 1)
    surface = (numbers[0][:-1] + per_pitch * each).ravel()
    gap = _stitch(band_rad, np.append(angles[0] + pitch_rad * each, math.tau))
    gap = np.concatenate([nodes + np.arange(band_nodes + 1) % band_nodes, surface, surface[:1]])[gap]
    in_gap = np.ones(gap.shape[1], dtype=np.int64)
    return _Part(
        np.append(points_m * np.exp(1j * pitch_rad * each), band_radius_m * np.exp(1j * band_rad[:-1])),
        np.hstack([(pitch[:3, None] + per_pitch * each).reshape(3, -1) % nodes, gap]),
        np.append(np.tile(pitch[3], core.slots), in_gap * Region.AIR_GAP),
        np.append((pitch[4] + each) % core.slots, -in_gap),
        np.append(np.tile(np.arange(pitch.shape[1]), core.slots), in_gap * pitch.shape[1]),
        (numbers[-1][:-1] + per_pitch * each).ravel(),
    )


def _half_pitch(ring: Ring, pitch_rad: float) -> tuple[FloatArray, int]:
    """Return the angles of the nodes from the middle of a slot to the middle of a tooth, and which is on the wall."""
    in_slot, in_tooth = (
        max(1, round(span_rad * ring.radius_m / ring.spacing_m))
        for span_rad in (ring.slot_rad, pitch_rad / 2 - ring.slot_rad)
    )
    slot = np.linspace(0, ring.slot_rad, in_slot, endpoint=False)
    return np.append(slot, np.linspace(ring.slot_rad, pitch_rad / 2, in_tooth + 1)), in_slot


def _stitch(near: FloatArray, far: FloatArray) -> IntArray:
    """Join two rising rows of angles by triangles, as indices into both rows laid end to end."""
    # The bias settles ties alike in every pitch, whatever the rounding.
    middles = np.concatenate([near[1:] + near[:-1], far[1:] + far[:-1] + 1e-9])
    on_near = np.argsort(middles) < near.size - 1
    at_near: IntArray = np.cumsum(on_near) - on_near
    at_far = near.size + np.cumsum(~on_near) - ~on_near
    return np.array([at_near, at_far, np.where(on_near, at_near, at_far) + 1])
