"""A wrong probe and a disturbed supply neither raise the winding's alarm nor hide a short."""

import cmath
import math

import pytest

from interturn.dsp.phasors import TURN
from interturn.fleet.database import rows
from tests.fleet.loggers import MOTOR, minute
from tests.history.runs import Run, point

EVENT = {"unbalance_pct": 4.0}
BARE = {"voltages": False}


def with_probe(at, error=0.015, line=0):
    """One probe's gain is off by `error`, whose imaginary part is an angle."""
    third_v = error * at.v1_v / 3
    return at.model_copy(update={"v0_v": third_v / TURN**line, "v2_v": at.v2_v + third_v * TURN**line})


def off_by(at, size_pct, angle_deg=0.0):
    extra_a = cmath.rect(size_pct / 300 * MOTOR.rated_current_a, math.radians(angle_deg))
    return at.model_copy(update={"i2_a": at.i2_a + extra_a})


def repeat(run, count, at):
    for _ in range(count):
        run.take(at)
    return run


def on_a_wandering_supply():
    run = Run()
    for unbalance_pct in [0.1, 0.5, 0.9] * 8:
        run.feed(1, unbalance_pct=unbalance_pct)
    return run


@pytest.mark.parametrize("sensor", ["probe", "clamp"])
def test_wild_records_far_apart_do_not_add_up_under_a_sensors_fault(sensor):
    run, at = Run().feed(30), point()
    third_a = 0.15 * at.i1_a / 3
    wrong = with_probe(at) if sensor == "probe" else at.model_copy(update={"i0_a": third_a, "i2_a": at.i2_a + third_a})
    for _ in range(5):
        repeat(run, 22, wrong).take(off_by(wrong, 35, -20))
        assert run.last.points_to_motor
    assert (len(run.episodes("sensor")), run.episodes()) == (1, [])


@pytest.mark.parametrize(("error", "line"), [(0.015, 0), (-0.015, 0), (0.015, 1), (-0.015, 2), (0.02j, 1)])
def test_a_short_on_top_of_a_wrong_probe_has_its_own_phase_and_size_and_the_probes_alarm_stays(error, line):
    run = repeat(Run().feed(30), 10, with_probe(point(), error, line))
    assert run.episodes() == []
    (episode,) = repeat(run, 15, with_probe(point(8.0), error, line)).episodes()
    assert (episode.raised, episode.phase) == (minute(44), "A")
    assert (episode.cause != "connection", "leave out the error" in episode.evidence) == (True, True)
    assert episode.ampere_turns_pct == pytest.approx(8, rel=0.1)
    assert [sensor.cleared for sensor in run.episodes("sensor")] == [None]
    assert rows.load_memory(rows.dump_memory(run.watch)) == run.watch


def test_a_short_that_cancels_a_probes_error_alarms():
    run = repeat(Run().feed(30), 10, with_probe(point()))
    cancelled = with_probe(point()).model_copy(update={"i2_a": point().i2_a - run.last.residual.value_a})
    assert repeat(run, 5, cancelled).last.size_pct < 0.1
    assert len(run.episodes()) == 1


def test_a_probe_that_is_put_right_leaves_nothing_behind():
    run = repeat(Run().feed(30), 10, with_probe(point())).feed(12)
    assert (run.watch.state, run.watch.probe, run.episodes()) == ("healthy", None, [])
    assert run.episodes("sensor")[0].cleared == minute(40)


@pytest.mark.parametrize("phase", "ABC")
def test_a_small_short_that_begins_in_a_supply_event_alarms_on_its_fifth_record(phase):
    run = on_a_wandering_supply().feed(3, **EVENT).feed(5, 6.0, phase=phase, **EVENT)
    (episode,) = run.episodes()
    assert (episode.onset, episode.raised, episode.phase) == (minute(27), minute(31), phase)
    assert episode.ampere_turns_pct == pytest.approx(6, rel=0.15)
    assert rows.load_memory(rows.dump_memory(run.watch)) == run.watch


def test_a_short_that_grows_in_a_supply_event_alarms_before_it_ends():
    run = on_a_wandering_supply().feed(3, **EVENT)
    for size_pct in range(1, 15):
        run.feed(1, float(size_pct), **EVENT)
    assert len(run.episodes()) == 1


def test_neither_a_wild_first_record_nor_a_probe_that_steps_makes_a_short_of_a_supply_event():
    assert on_a_wandering_supply().take(off_by(point(**EVENT), 7, 180)).feed(12, **EVENT).episodes() == []
    for line in range(3):
        run = on_a_wandering_supply().feed(3, **EVENT)
        assert repeat(run, 12, off_by(with_probe(point(**EVENT), 0.012, line), 2.5, 90)).episodes() == []


@pytest.mark.parametrize("angle_deg", range(0, 360, 90))
def test_a_wild_record_that_passes_for_a_probes_is_not_what_a_supply_event_is_judged_against(angle_deg):
    run, wrong = on_a_wandering_supply().feed(3, **EVENT), with_probe(point(**EVENT), 0.012)
    repeat(run, 5, wrong).take(off_by(wrong, 6, angle_deg))
    assert repeat(run, 12, wrong).episodes() == []


@pytest.mark.parametrize("odd_records", [1, 10])
def test_a_second_record_that_happens_to_cancel_the_motors_build_is_not_taken_for_its_normal(odd_records):
    run, sound = Run(), off_by(point(), 8, 180)
    for _ in range(odd_records):  # Every other one is what a clock gives that fell back to the first record.
        run.take(sound).take(off_by(point(8.0), 8, 180))
    repeat(run, 30, sound)
    assert (run.watch.state, run.last.size_pct < 0.5, run.episodes()) == ("healthy", True, [])
    assert not {minute(1 + 2 * number) for number in range(odd_records)} & set(run.watch.learner.fit.lessons)


def after_an_event():
    return Run().feed(30, **BARE).feed(10, **BARE, **EVENT)


@pytest.mark.parametrize(("size_pct", "angle_deg"), [(20, -60), (53, -25), (60, 120)])
def test_without_voltages_a_wild_record_does_not_prolong_a_supply_event(size_pct, angle_deg):
    run = after_an_event().feed(15, **BARE).take(off_by(point(**BARE), size_pct, angle_deg)).feed(15, **BARE)
    assert [(episode.seen, episode.cleared) for episode in run.episodes()] == [(minute(39), minute(40))]


def test_without_voltages_a_wild_record_does_not_cut_a_supply_event_in_two():
    event = off_by(point(**BARE), 42)
    run = repeat(Run().feed(30, **BARE), 130, event).take(off_by(point(**BARE), 17.5))
    assert len(repeat(run, 5, event).episodes()) == 1


@pytest.mark.parametrize("between", [0, 5])
def test_without_voltages_a_short_does_not_hide_in_the_supply_event_before_it(between):
    event, short = after_an_event().feed(between, **BARE).feed(2, 20.0, phase="B", **BARE).episodes()
    assert (event.seen, event.cleared) == (minute(39), minute(40))
    assert (short.onset, short.raised) == (minute(40 + between), minute(41 + between))


@pytest.mark.parametrize("cause", ["stop", "event"])
def test_without_voltages_what_the_supply_wandered_unseen_for_hours_is_no_jump(cause):
    run = repeat(Run().feed(30, **BARE), 130, None if cause == "stop" else point(**BARE, **EVENT))
    repeat(run, 10, off_by(point(**BARE), 14))
    assert run.last.points_to_motor
    assert [episode.seen for episode in run.episodes()] == [minute(159)] * (cause == "event")


def test_without_voltages_a_standing_unbalance_that_turns_with_a_new_load_is_no_jump():
    supply = {"unbalance_pct": 1.2, **BARE}
    run = Run().feed(4, load=1.0, **supply).feed(6, load=0.15, **supply)
    assert (run.last.points_to_motor, run.episodes()) == (True, [])
