"""The method on phasors built from the closed forms, without the simulator."""

import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.diagnosis import diagnose_measurement
from interturn.methods.sequence import assumptions, decide, decide_run, fit_baseline
from interturn.methods.sequence.evidence import Setting, of_state
from interturn.methods.sequence.reference import from_nameplate
from interturn.methods.sequence.scoring import Cloud, Rays, score
from tests.bench import DELTA, MOTOR

V1 = 400 / math.sqrt(3)
Z2 = cmath.rect(5.5, math.radians(62))
RATED_A = cmath.rect(6.3, -0.63)
ANGLES = {"A": 0, "B": 120, "C": -120, "AB": 60, "BC": 180, "CA": -60}


def point(change_a=0j, *, i1_change_a=0j, i1_a=RATED_A, v2_v=0j):
    return OperatingPoint(
        frequency_hz=50, i1_a=i1_a + i1_change_a, i2_a=v2_v / Z2 + change_a, i0_a=0j, v1_v=V1, v2_v=v2_v, v0_v=0j
    )


def diagnose_point(point, **references):
    return diagnose_measurement(Measurement(points=(point,)), **references)


def learnt(motor):
    points = [point(i1_a=complex(active, -3.5), v2_v=cmath.rect(2, active * 3)) for active in np.linspace(0.4, 5.2, 9)]
    return fit_baseline([Measurement(points=(each,)) for each in points], motor=motor)


BASELINE = learnt(MOTOR)


def star_short(turns, resistance_ohm):
    """Return ΔI2 and the loop's watts for a short on A of the 220-turn motor."""
    mu = turns / 220
    loop_a = mu * V1 / (resistance_ohm + mu * (1 - 2 * mu / 3) * complex(1.5, 0.63))
    return mu * loop_a / 3, (mu * V1 * loop_a.conjugate()).real


def test_nine_turns_through_one_ohm():
    change_a, watts = star_short(9, 1)
    result = diagnose_point(point(change_a, i1_change_a=change_a), baseline=learnt(MOTOR))
    assert (result.verdict, result.cause, result.phase) == ("fault", "inter_turn", "A")
    assert result.severity.residual_a == pytest.approx(0.122, rel=0.01)
    assert result.severity.ampere_turns_pct == pytest.approx(5.8, rel=0.01)
    assert result.severity.loop_watts == pytest.approx(watts, rel=0.02)
    assert result.severity.fewest_turns == 1


@pytest.mark.parametrize("turns", [2, 5, 12])
def test_the_fewest_turns_are_those_of_a_bolted_short(turns):
    change_a, _ = star_short(turns + 0.1, 0)
    assert diagnose_point(point(change_a, i1_change_a=change_a), baseline=learnt(MOTOR)).severity.fewest_turns == turns


@pytest.mark.parametrize("lag_deg", [-20, 0, 35, 70])
@pytest.mark.parametrize("winding", ANGLES)
def test_the_angle_names_the_winding(winding, lag_deg):
    motor = MOTOR if len(winding) == 1 else DELTA
    result = diagnose_point(point(cmath.rect(0.9, math.radians(ANGLES[winding] - lag_deg))), motor=motor)
    assert (result.verdict, result.phase) == ("fault", winding)


@pytest.mark.parametrize(
    ("i1_a", "resistance_ohm", "expected"),
    [(RATED_A, 0.29, ("unknown", "B")), (complex(0.4, -3.5), 0.5, ("connection", "A"))],
    ids=["at rated load it fits a short on B too", "at no load it fits no short"],
)
def test_a_joint_in_line_a(i1_a, resistance_ohm, expected):
    change_a = -resistance_ohm * i1_a / (3 * Z2 + resistance_ohm)
    result = diagnose_point(point(change_a, i1_a=i1_a), baseline=learnt(MOTOR))
    assert (result.verdict, result.cause, result.phase) == ("fault", *expected)
    assert "terminals" in result.next_step or "connection" in result.next_step


def test_supply_unbalance_is_explained_and_reported():
    result = diagnose_point(point(v2_v=0.03 * V1), motor=MOTOR)
    assert (result.verdict, result.cause) == ("healthy", "supply")


@pytest.mark.parametrize("angle_deg", range(0, 360, 30))
def test_a_change_past_the_stated_limit_is_flagged_at_any_angle(angle_deg):
    for baseline, offset_a in ((None, 0.2j), (learnt(MOTOR), 0.01)):
        limit_a = diagnose_point(point(offset_a, v2_v=3), motor=MOTOR, baseline=baseline).detection_limit_a
        changed = point(offset_a + cmath.rect(1.02 * limit_a, math.radians(angle_deg)), v2_v=3)
        assert diagnose_point(changed, motor=MOTOR, baseline=baseline).verdict in ("suspect", "fault")


def test_a_ray_has_the_likelihood_that_a_direct_integral_gives():
    motor_point = point(0.3 + 0.1j)
    evidence = of_state(motor_point, from_nameplate(motor_point, MOTOR), Setting(MOTOR, None, "star"))
    evidence = evidence._replace(noise=(0.05, 1, 1, 1), measured=(True, False, False, False))
    along = cmath.rect(1, 0.25)
    ray = Rays(np.array([[along, 0, 0, 0]]), np.ones(1), (0.01, 5))
    (sound, cloud), (found,) = score([evidence], [[Cloud(), Cloud(spread=(0.2, 0, 0, 0))]], [[ray]])

    def density(miss_a, spread_a=0.0):
        variance = 0.05**2 + (assumptions.SIGNATURE_ERROR["nameplate"] * abs(evidence.residual_a)) ** 2 + spread_a**2
        return np.exp(-(np.abs(miss_a) ** 2) / variance) / variance

    expected = density(evidence.residual_a - along * np.geomspace(0.01, 5, 5000)).mean()
    assert found / sound == pytest.approx(expected / density(evidence.residual_a), rel=0.05)
    assert cloud / sound == pytest.approx(density(evidence.residual_a, 0.2) / density(evidence.residual_a))


@given(st.complex_numbers(max_magnitude=0.3), st.complex_numbers(max_magnitude=5), st.booleans())
@settings(max_examples=200)
def test_the_short_cut_for_plainly_sound_evidence_agrees_with_the_weighing(change_a, v2_v, with_baseline):
    baseline = BASELINE if with_baseline else None
    moved = point(change_a / (20 if with_baseline else 1), v2_v=v2_v)
    weights = decide(Measurement(points=(moved,)), MOTOR, baseline).weights
    assert weights.leader == next(iter(weights.probabilities))
    assert sum(weights.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("cause", ["inter_turn", "connection"])
def test_a_run_across_loads_parts_a_short_from_a_joint_that_one_record_cannot(cause):
    def joint_a(i1_a):
        return -0.29 * i1_a / (3 * Z2)

    loads_a = [complex(0.8, -3.5), complex(2.8, -3.5), RATED_A]
    run = [
        Measurement(points=(point(joint_a(i1_a if cause == "connection" else RATED_A), i1_a=i1_a),)) for i1_a in loads_a
    ]
    assert decide(run[-1], MOTOR, BASELINE).cause == "unknown"
    assert decide_run(run, MOTOR, BASELINE).cause == cause


def test_a_steady_unbalance_without_voltages_stays_suspect_however_long_the_run():
    run = [
        Measurement(points=(OperatingPoint(frequency_hz=50, i1_a=size_a, i2_a=0.9j, i0_a=0j),))
        for size_a in (4, 5, 6.3)
    ]
    assert decide_run(run, MOTOR, None).verdict == "suspect"


def test_a_dead_capacitor_is_checked_first():
    result = diagnose_point(point(-0.6j), baseline=BASELINE)
    assert result.verdict == "suspect"
    assert result.next_step.startswith("If capacitors")
