from dataclasses import replace

import numpy as np
import pytest

from interturn.core.data.readings import Readings
from interturn.core.findings.point import OperatingPoint
from interturn.dsp.magnitudes import sequence_of_sizes, sizes_of_sequence
from interturn.dsp.resolution import decimal_step, rounding_error
from interturn.logs import MeterState, measure, mirrored
from interturn.logs.screening import Memory, Status, screen
from interturn.methods.sequence.sensors import clamp_gains
from interturn.simulation import nameplate, random_motor, steady_state
from interturn.simulation.meter import Duty, GrowingShort, Meter, simulate_log

MOTOR = random_motor(3, power_kw=(30, 90), connection="star")
PLATE = nameplate(MOTOR)
EXACT = Meter(digits=7, gain_error_pct=0, noise_pct=0)
CALM = Duty(load_swing=0, load_jitter=0.002, level_swing_pct=0.1, unbalance_pct=0, unbalance_swing_pct=0)


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([400.0, 399.7, 401.2], 0.1),
        ([400, 400, 400], 1),
        ([6600, 6610, 6590], 10),
        ([12, 13, 12], 1),
        (np.float32([19.77, 19.55, 18.5]), 0.01),
        ([2.5, np.nan, 2.25], 0.01),
    ],
)
def test_the_step_is_the_last_place_in_use(values, step):
    assert decimal_step(np.array(values, dtype=float)) == pytest.approx(step)


def test_a_dead_band_counts_as_resolution_and_held_values_do_not_average():
    held = np.array([[[20.013, 20.107, 19.951]] * 3 + [[20.413, 20.107, 19.951]] * 2])
    single, mean = rounding_error(held)
    assert single == pytest.approx(0.4 / 3)
    assert mean > 0.8 * single


def test_spells_hold_the_phasors_of_the_model():
    short = GrowingShort(phase="B", ampere_turns_pct=10)
    spells, _ = measure(simulate_log(MOTOR, 10, meter=EXACT, duty=CALM, short=short), PLATE)
    point = next(iter(spells)).measurement.points[0]
    assert 300 * abs(point.i2_a) / MOTOR.rated_current_a == pytest.approx(10, rel=0.05)
    assert 50 < np.degrees(np.angle(point.i2_a)) < 120
    assert point.i1_a == pytest.approx(steady_state(MOTOR, load=0.7).i1_a, rel=0.06)
    assert point.from_magnitudes


@pytest.mark.parametrize("digits", [3, 4])
def test_the_stated_noise_matches_the_real_error(digits):
    exact, _ = measure(simulate_log(MOTOR, 3000, meter=EXACT), PLATE)
    rough, _ = measure(simulate_log(MOTOR, 3000, meter=EXACT.model_copy(update={"digits": digits})), PLATE)
    assert 0.5 < np.sqrt(np.mean(np.abs((rough.v2_v - exact.v2_v) / rough.noise_v) ** 2)) < 1.3


@pytest.mark.parametrize("rotation", ["ABC", "ACB"])
@pytest.mark.parametrize("seed", range(5))
def test_the_rotation_is_found(rotation, seed):
    motor = random_motor(seed, power_kw=(10, 1000))
    _, state = measure(simulate_log(motor, 600, duty=Duty(rotation=rotation), seed=seed), nameplate(motor))
    assert state.reversed_rotation == (rotation == "ACB")
    assert state.response.gain(state.reversed_rotation).value == pytest.approx(1, abs=0.4)


def test_mirroring_gives_the_other_rotation():
    readings = simulate_log(MOTOR, 5)
    first, second = (
        next(iter(measure(readings, PLATE, MeterState(reversed_rotation=side))[0])).measurement
        for side in (False, True)
    )
    assert mirrored(first).points[0].i2_a == pytest.approx(second.points[0].i2_a, rel=0.01)
    assert mirrored(first).points[0].v2_v == pytest.approx(second.points[0].v2_v)


@pytest.mark.parametrize("size", [1, 3, 7, 60])
def test_batches_give_what_one_call_gives(size):
    readings = simulate_log(MOTOR, 300, duty=Duty(stops_per_day=15), seed=2)
    readings.currents_a[100:140, 1] = readings.currents_a[100, 1]
    state = MeterState(reversed_rotation=False)
    whole, _ = measure(readings, PLATE, state)
    found, conditions = [], []
    for first in range(0, 300, size):
        spells, state = measure(readings[first : first + size], PLATE, state)
        state = MeterState.model_validate_json(state.model_dump_json())
        found += spells
        conditions += spells.conditions
    assert conditions[:295] == whole.conditions[:295]
    assert {"stopped", "running"} <= set(conditions)
    assert 10 < len(whole) < 58
    assert [spell.end_s for spell in found] == whole.end_s.tolist()
    assert [spell.measurement.points[0].i2_a for spell in found] == pytest.approx(whole.i2_a)
    assert [spell.measurement.points[0].noise_a for spell in found] == pytest.approx(whole.noise_a)


@pytest.mark.parametrize("size", [1, 2, 7])
@pytest.mark.parametrize("onset", range(30, 35))
def test_a_burst_becomes_two_spells_however_it_arrives(size, onset):
    short = GrowingShort(ampere_turns_pct=25, start_s=60 * onset, end_s=60 * (onset + 3))
    readings = simulate_log(MOTOR, 60, short=short)
    state = MeterState(reversed_rotation=False)
    whole, at_once = measure(readings, PLATE, state)
    found = []
    for first in range(0, 60, size):
        spells, state = measure(readings[first : first + size], PLATE, state)
        state = MeterState.model_validate_json(state.model_dump_json())
        found += [(spell.start_s, spell.end_s) for spell in spells]
    times_s = readings.time_s[onset:]
    assert found == list(zip(whole.start_s, whole.end_s, strict=True))
    assert {(times_s[0], times_s[1]), (times_s[1], times_s[2])} <= set(found)
    assert (state.traits.spells, state.traits.jumps) == (at_once.traits.spells, at_once.traits.jumps)


def test_stops_starts_gaps_and_a_dead_line_are_set_aside():
    currents = np.array([1, 1.01, 0, 0, 6, 1, 1.01, np.nan, 1.02, 1.01])[:, None] * [50.1, 50.2, 50.3]
    currents[-1, 0] = 0
    status = screen(Readings.from_arrays(np.arange(10), currents), PLATE, Memory()).status
    names = "USABLE USABLE STOPPED STOPPED UNSTEADY UNSTEADY USABLE MISSING USABLE ONE_LINE_DEAD"
    assert " ".join(Status(code).name for code in status) == names


@pytest.mark.parametrize("columns", [[0], [1, 2], [0, 1, 2]])
def test_stuck_columns_are_set_aside(columns):
    readings = simulate_log(MOTOR, 300)
    currents, voltages = readings.currents_a.copy(), readings.voltages_v.copy()
    currents[50:150, columns], voltages[180:280, columns] = currents[50, columns], voltages[180, columns]
    status, has_voltages, _ = screen(replace(readings, currents_a=currents, voltages_v=voltages), PLATE, Memory())
    assert np.mean(status[60:150] == Status.STUCK) > 0.85
    assert np.mean(has_voltages[190:280]) < 0.15
    assert not status[150:].any()
    assert has_voltages[:180].all()


@pytest.mark.parametrize("line", range(3))
def test_the_decision_predicts_what_a_gain_error_does_to_rms_values(line):
    point = OperatingPoint(frequency_hz=50, i1_a=80 + 0j, i2_a=11 - 22j, from_magnitudes=True)
    sizes = sizes_of_sequence(np.array(point.i1_a), np.array(point.i2_a))
    sizes[line] *= 1.0001
    size, share = sequence_of_sizes(sizes)
    assert clamp_gains(point)[line][0] == pytest.approx((size * share - point.i2_a) / 0.0001, rel=1e-3)
