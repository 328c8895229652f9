"""Inductances against the rotor's angle, from a field solution whose saturation is frozen."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation.engine import Setup
from interturn.simulation.field.meshing.mesh import Region
from interturn.simulation.field.run import Run, run_in_steps, step_s
from interturn.simulation.field.solving.linear import solve_once
from interturn.simulation.field.solving.problem import Machine, Problem, ring_incidence
from interturn.simulation.field.solving.solver import FieldModel
from interturn.simulation.scenario import Scenario

SHAPES = 3
"""How many shapes of current a bar has: an even one, and those that crowd it towards the gap at higher frequencies."""
_RUN_IN_SHARE = 0.25  # of a record's: the flux settles long before the currents do


def build_table(motor: Motor, scenario: Scenario, report: Callable[[float], None]) -> FloatArray:
    """Return henries of shape (positions, circuits, circuits), at evenly spaced angles from 0 to one rotor slot pitch.

    The circuits are one turn in each coil side, the meshes of the cage, and then each further shape in each bar.
    `report` is told the share of the work that is done.
    """
    problem = Problem(Machine.of(motor))
    stiffness = problem.stiffness(_frozen_reluctivity(problem, Setup.of(motor, scenario), report))
    sources = sparse.hstack([problem.sides, *_cage_sources(problem)], format="csc")
    dense = sources.toarray()
    matrices = (stiffness + problem.band_stiffness(shift) for shift in range(problem.pitch_nodes + 1))
    return np.array([problem.machine.length_m * (sources.T @ solve_once(matrix, dense)) for matrix in matrices])


def _frozen_reluctivity(problem: Problem, setup: Setup, report: Callable[[float], None]) -> FloatArray:
    """Return reluctivities that give the field's own H·B, on average over a cycle and over all slots.

    Those of one instant would not do: they saturate the iron only where the poles then stand.
    """
    machine, cycle = problem.machine, round(1 / (setup.source.highest_hz * step_s(setup)))
    run_in = round(_RUN_IN_SHARE * run_in_steps(setup))
    run = Run(setup, partial(FieldModel, problem), run_in)
    elements = np.flatnonzero(np.isnan(machine.reluctivity))
    sums = np.zeros((2, elements.size))

    def add() -> None:
        if run.steps > 0:
            b_t, reluctivity = run.model.iron_state()
            sums[:] += reluctivity * b_t**2, b_t**2
        report((run_in + run.steps) / (run_in + cycle))

    run.advance(run_in + cycle, add)
    twins = machine.mesh.twin[elements]
    frozen = machine.reluctivity.copy()
    frozen[elements] = np.bincount(twins, sums[0])[twins] / np.bincount(twins, sums[1])[twins]
    return frozen


def _cage_sources(problem: Problem) -> list[sparse.csr_array]:
    """Return the sources of polynomials in a bar's depth. They are orthonormal, so each meets the bar's resistance."""
    mesh = problem.machine.mesh
    in_bar = (mesh.region == Region.BAR).astype(float)
    radii_m, weights = np.abs(mesh.centres_m), in_bar * problem.areas_m2 / (in_bar @ problem.areas_m2)
    powers = np.vander(radii_m / (weights @ radii_m) - 1, SHAPES, increasing=True)
    shapes = np.linalg.solve(np.linalg.cholesky(powers.T * weights @ powers), powers.T)
    even, *crowded = (problem.spread(shape, in_bar, problem.bars) for shape in shapes)
    return [even @ sparse.csr_array(ring_incidence(problem.bars)), *crowded]
