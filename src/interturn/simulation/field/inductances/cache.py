"""Inductance tables on a grid of operating points, kept in the user's cache folder."""

import hashlib
import itertools
import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from interturn.core.circuit import estimate_circuit
from interturn.core.errors import InputError, require
from interturn.core.machine.motor import Motor
from interturn.core.support.files import atomic_path
from interturn.core.types import FloatArray
from interturn.simulation import shaft
from interturn.simulation.engine import Setup
from interturn.simulation.field.inductances.tables import build_table
from interturn.simulation.field.run import cage_warming
from interturn.simulation.scenario import Scenario, Supply

FORMAT = 1
"""Part of every key. Raise it with any change to the mesh, the solver or the tables' layout."""
_LOAD_STEP = 0.5
_FLUX_RATIO = 1.04
_FREQUENCY_RATIO = 1.1
_NEAR_ENOUGH = 0.01  # of a step of the grid
_STEPS_PER_CYCLE = 100


def cache_folder() -> Path:
    root = os.environ.get("INTERTURN_CACHE") or require("platformdirs", extra="field").user_cache_dir("interturn")
    return Path(root) / "tables"


def table_for(setup: Setup, report: Callable[[float], None]) -> FloatArray:
    """Return the table for the start of a scenario, interpolated in load and flux. Build what the cache lacks."""
    motor, source = setup.motor, setup.source
    frequency_pu = float(source.frequency_hz(0.0)) / motor.rated_frequency_hz
    # The cage's current goes with the slip frequency over its resistance, whether load or speed was given.
    rated_slip = float(shaft.slip(Setup.of(motor, Scenario()), np.zeros(1))[0])
    load = float(shaft.slip(setup, np.zeros(1))[0]) * frequency_pu / (rated_slip * cage_warming(setup))
    flux_pu = float(source.level_pu(0.0)) / frequency_pu
    nearest_pu = _FREQUENCY_RATIO ** round(math.log(frequency_pu, _FREQUENCY_RATIO))
    corners = list(itertools.product(_neighbours(load / _LOAD_STEP), _neighbours(math.log(flux_pu, _FLUX_RATIO))))

    def report_corner(index: int, share: float) -> None:
        report((index + share) / len(corners))

    parts = []
    for index, ((load_node, load_weight), (flux_node, flux_weight)) in enumerate(corners):
        point = _sound_point(motor, nearest_pu, load_node * _LOAD_STEP * rated_slip, _FLUX_RATIO**flux_node)
        parts.append(load_weight * flux_weight * _cached(motor, point, partial(report_corner, index)))
    return np.asarray(sum(parts))


def _neighbours(place: float) -> list[tuple[int, float]]:
    """Return the nodes of a unit grid on either side of `place`, with their weights."""
    if abs(place - round(place)) < _NEAR_ENOUGH:
        return [(round(place), 1.0)]
    below = math.floor(place)
    return [(below, below + 1 - place), (below + 1, place - below)]


def _sound_point(motor: Motor, frequency_pu: float, slip_pu: float, flux_pu: float) -> Scenario:
    """Return a point of the grid. It may lie just outside what a user may ask for, so it is not validated."""
    frequency_hz = frequency_pu * motor.rated_frequency_hz
    return Scenario.model_construct(
        sample_rate_hz=_STEPS_PER_CYCLE * frequency_hz,
        speed_rpm=60 * motor.rated_frequency_hz * (frequency_pu - slip_pu) / motor.pole_pairs,
        supply=Supply.model_construct(frequency_hz=frequency_hz, level_pct=100 * flux_pu * frequency_pu),
    )


def _cached(motor: Motor, point: Scenario, report: Callable[[float], None]) -> FloatArray:
    """Processes may race to build one table. Each puts a whole file in place, and the files are alike."""
    unused: dict[str, Any] = {"name": True, "service_factor": True, "guessed": True, "geometry": {"inertia_kg_m2"}}
    described = motor.model_dump_json(exclude=unused), estimate_circuit(motor), point.supply, point.speed_rpm
    path = cache_folder() / f"{hashlib.sha256(repr((FORMAT, described)).encode()).hexdigest()[:32]}.npz"
    table = _read(path)
    if table is None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep tables in {path.parent}: {error.strerror}. Set INTERTURN_CACHE to another folder."
            ) from error
        table = build_table(motor, point, report)
        with atomic_path(path) as scratch:
            np.savez(scratch, inductance_h=table)
    return table


def _read(path: Path) -> FloatArray | None:
    """Return None for a file that is missing, or damaged, which its checksum shows."""
    with suppress(Exception), path.open("rb") as stream:
        return np.asarray(np.load(stream, allow_pickle=False)["inductance_h"])
    return None
