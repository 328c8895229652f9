import numpy as np
import pytest

from interturn import Motor, Scenario, simulate
from interturn.core.machine.geometry import Iron
from interturn.simulation.engine import Setup
from interturn.simulation.field.run import Run
from interturn.simulation.field.solving import solver
from interturn.simulation.field.solving.iron import AIR_RELUCTIVITY, Curve
from interturn.simulation.field.solving.problem import Machine, Problem
from interturn.simulation.field.survey import survey
from tests.simulation.field.cases import (
    GETDP_CURRENT_A,
    GETDP_TORQUES_NM,
    GYSELINCK,
    TEAM_30A,
    team_problem,
    team_results,
    with_fineness,
)


@pytest.mark.parametrize("speed_rad_s", [200, 1200])
def test_team_30a(speed_rad_s):
    ours = team_results(team_problem(0.55), speed_rad_s, steps_per_cycle=100, cycles=4)
    assert ours[:2] == pytest.approx(TEAM_30A[speed_rad_s][:2], rel=0.015)
    assert ours[2:] == pytest.approx(TEAM_30A[speed_rad_s][2:], rel=0.03)


def test_gyselincks_motor_against_getdp():
    motor = with_fineness(Motor.model_validate(GYSELINCK), 0.4)
    problem = Problem(Machine.of(motor))
    run = Run(Setup.of(motor, Scenario(speed_rpm=1420)), lambda *sizes: solver.FieldModel(problem, *sizes), 200)
    balance = survey(run, cycles=1).balance
    assert balance.current_a == pytest.approx(GETDP_CURRENT_A, rel=0.06)
    assert np.array(GETDP_TORQUES_NM) == pytest.approx(balance.torque_nm, rel=0.1)
    assert abs(balance.unaccounted_w) < 0.02 * balance.input_w


def test_the_band_matches_ordinary_assembly(coarse):
    problem = Problem(Machine.of(coarse))
    mesh = problem.machine.mesh
    # A uniform field of 1 T stores ν/2 in each unit of area, however the triangles are sheared.
    for shift, part in ((0, 0.0), (2, 0.3), (8, 0.99)):
        potential = mesh.turned_m((shift + part) * problem.band.node_rad).real[problem.free]
        rows, columns = problem.band.entries(shift)
        energy = (problem.band.values(part) * np.where(rows == columns, 0.5, 1)) @ (
            potential[rows] * potential[columns]
        )
        inner_m, outer_m = np.abs(mesh.points_m[[mesh.rotor_band[0], mesh.stator_band[0]]])
        assert energy == pytest.approx(AIR_RELUCTIVITY / 2 * np.pi * (outer_m**2 - inner_m**2), rel=1e-3)


def test_curves_follow_their_law_and_end_no_steeper_than_air():
    b_t = np.array([0.3, 1.0, 1.5, 1.8])
    brauer = 0.0596 * np.exp(3.504 * b_t**2) + 123
    for iron in Iron(brauer=(0.0596, 3.504, 123)), Iron(b_t=tuple(b_t), h_a_per_m=tuple(brauer * b_t)):
        curve = Curve(iron)
        assert curve.reluctivities(b_t)[0] == pytest.approx(brauer, rel=1e-3)
        far_t = np.array([1.2, 2.5, 7.0])
        secant, slope = curve.reluctivities(far_t)
        assert slope[1:] == pytest.approx(AIR_RELUCTIVITY)
        assert curve.flux_density_t(secant * far_t) == pytest.approx(far_t)


def test_a_run_that_does_not_converge_raises(coarse, monkeypatch):
    monkeypatch.setattr(solver, "MOST_ITERATIONS", 1)
    with pytest.raises(solver.ConvergenceError, match="did not converge"):
        simulate(coarse, Scenario(duration_s=0.02), engine="field")
