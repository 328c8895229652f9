"""Selection and calibration, on operating points from the circuit model with a planted asymmetry."""

import numpy as np
import pytest

from interturn import load_motor
from interturn.core.findings.point import OperatingPoint
from interturn.features.sequence import sequence_features
from interturn.methods.target import Target
from interturn.simulation import steady_state
from interturn.training.recipe import Problem
from interturn.training.recipes.calibration import best_sharpness, conformal_widths
from interturn.training.recipes.candidates import fit_reference
from interturn.training.recipes.combined import Combined

MOTOR = load_motor("celma-3kw")
TURNS = Target(name="turns", task="regress", sound=0.0, lowest=0)
BUILT_IN = 0.03j


def problem(turns, phase="A", seed=0, groups=None):
    random, count = np.random.default_rng(seed), len(turns)
    unbalance = 0.005 * (random.normal(size=count) + 1j * random.normal(size=count))
    state = steady_state(
        MOTOR, load=random.random(count), unbalance=unbalance, phase=phase, fraction=turns / 220, resistance_ohm=1
    )
    i2_a = state.i2_a + BUILT_IN * state.i1_a + 0.005 * (random.normal(size=count) + 1j * random.normal(size=count))
    points = (
        OperatingPoint(frequency_hz=50, i1_a=complex(i1), i2_a=complex(i2), v1_v=v1, v2_v=complex(v2))
        for i1, i2, v1, v2 in zip(state.i1_a, i2_a, state.v1_v, state.v2_v, strict=True)
    )
    rows = [sequence_features(point, MOTOR, None, voltages=True) for point in points]
    features = np.array([list(row.values()) for row in rows])
    return Problem(tuple(rows[0]), features, 1.0 * turns, np.arange(count) if groups is None else groups, TURNS)


def test_the_reference_recovers_a_planted_asymmetry():
    reference = fit_reference(problem(np.tile([0, 0, 9], 30)))
    assert reference.coefficients[1] == pytest.approx(BUILT_IN, abs=0.002)


def test_the_forms_of_size_and_lag_do_not_depend_on_the_winding():
    turns = np.tile([0, 20], 30)
    reference = fit_reference(problem(turns))
    on_a, on_c = (reference.extend(problem(turns, phase).features)[turns > 0, -9:-5] for phase in "AC")
    assert on_c == pytest.approx(on_a, abs=0.08)


def test_held_out_taps_choose_a_learner_that_extrapolates():
    taps = np.repeat([6, 9, 12, 15, 18], 12)
    model = Combined().fit(problem(taps * np.tile([0, 1], 30), groups=taps))
    assert model.predict(problem(np.array([0, 10, 24]), seed=1).features) == pytest.approx([0, 10, 24], abs=1.5)


def test_an_unseen_size_widens_an_interval_that_is_otherwise_exact():
    model = Combined().fit(problem(np.tile([0, 10, 20], 20)))
    seen, between, beyond = model.interval(problem(np.array([10, 14, 40]), seed=1).features)
    assert seen == pytest.approx([10, 10], abs=0.5)
    assert between[0] <= 14 <= between[1]
    assert beyond[0] <= 40 <= beyond[1]


def test_intervals_cover_about_90_percent_of_new_cases():
    turns = np.random.default_rng(0).uniform(0, 20, 1200)
    turns[::10] = 0
    new = problem(turns[200:], seed=1)
    low, high = Combined().fit(problem(turns[:200])).interval(new.features).T
    assert 0.85 <= np.mean((low <= new.labels) & (new.labels <= high)) <= 0.95


def test_labels_that_only_name_a_group_are_not_learnt():
    groups = np.repeat(np.arange(30), 3)
    random = np.random.default_rng(0)
    features = random.normal(size=(30, 4))[groups] + 0.01 * random.normal(size=(90, 4))
    target = Target(name="coin", task="classify", classes=("heads", "tails", "edge"))
    model = Combined().fit(Problem(tuple(f"eewt_{k}" for k in range(4)), features, groups % 2, groups, target))
    assert model.members[0].inner_loss > 0.3
    assert set(model.predict(features).argmax(axis=1)) <= {0, 1}


@pytest.mark.parametrize("turns", [[0, 9], [0, 0, 9], [3, 9, 9]])
def test_a_few_rows_in_one_group_are_enough(turns):
    tiny = problem(np.array(turns), groups=np.zeros(len(turns), dtype=int))
    assert np.isfinite(Combined().fit(tiny).interval(tiny.features)).all()


def test_intervals_are_wider_where_errors_are_larger():
    random = np.random.default_rng(0)
    predicted = random.uniform(1, 10, 3000)
    widths = conformal_widths(predicted, predicted * (1 + 0.1 * random.normal(size=3000)))
    assert np.ptp(widths.around(np.array([2.0, 8.0])), axis=1) == pytest.approx([0.66, 2.63], rel=0.12)


def test_overconfident_probabilities_are_softened():
    assert best_sharpness(np.tile([0.9999, 0.0001], (10, 1)), np.array([0] * 9 + [1])) == 0.25
