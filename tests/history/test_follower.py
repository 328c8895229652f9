"""The alarm logic, without a database."""

import itertools

import numpy as np
import pytest

from interturn.core.findings.checks import Check
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.fleet.database import rows
from interturn.history import VISITS, Entry, follow
from interturn.methods.sequence import bolted_turn_pct, fit_baseline
from interturn.simulation import steady_state
from tests.fleet import loggers
from tests.fleet.loggers import MOTOR, minute
from tests.history.runs import Run, point


@pytest.fixture
def learnt():
    return Run().feed(30)


@pytest.mark.parametrize("voltages", [True, False])
def test_one_load_is_learnt_in_twenty_records(voltages):
    run = Run().feed(19, voltages=voltages)
    assert (run.watch.state, len(run.watch.learner.pending)) == ("learning", 19)
    assert (run.feed(1, voltages=voltages).watch.state, run.watch.learner.versions) == ("healthy", 1)


def test_identical_records_can_be_learnt():
    run = Run()
    for _ in range(25):
        run.take(point())
    assert (run.watch.state, run.episodes()) == ("healthy", [])


@pytest.mark.parametrize("phase", "AC")
def test_a_small_short_alarms_on_its_fifth_record(learnt, phase):
    assert learnt.feed(4, 5.0, phase=phase).episodes() == []
    assert learnt.watch.state == "suspect"
    (episode,) = learnt.feed(1, 5.0, phase=phase).episodes()
    assert (episode.onset, episode.raised, episode.phase) == (minute(30), minute(34), phase)
    assert episode.ampere_turns_pct == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("voltages", [True, False])
def test_a_large_step_alarms_on_its_second_record(voltages):
    run = Run().feed(30, voltages=voltages).feed(1, 20.0, voltages=voltages)
    assert run.episodes() == []
    (episode,) = run.feed(1, 20.0, voltages=voltages).episodes()
    assert (episode.onset, episode.raised) == (minute(30), minute(31))


@pytest.mark.parametrize("sound_records", [0, 10, 30])
def test_a_large_short_is_suspect_while_it_waits_for_its_second_record(sound_records):
    run = Run().feed(sound_records).feed(1, 40.0)
    assert (run.watch.state, run.episodes()) == ("suspect", [])


def test_one_small_excursion_is_not_suspect(learnt):
    assert learnt.feed(1, 5.0).watch.state == "healthy"


def test_wild_records_raise_nothing(learnt):
    for count, phase in enumerate("ABCABCAB"):
        assert learnt.feed(1, 40.0, phase=phase).watch.state == "suspect"
        assert learnt.feed(1).watch.state == ("healthy" if count < 3 else "suspect")  # once a phase comes again
        learnt.feed(3)
    learnt.feed(60).feed(1, 40.0, phase="A").feed(1, 40.0, phase="B").feed(10)
    assert learnt.episodes() == []


def test_a_large_short_in_one_record_of_ten_alarms_the_fourth_time(learnt):
    for _ in range(3):
        assert learnt.feed(1, 40.0).feed(9).episodes() == []
    (episode,) = learnt.feed(1, 40.0).episodes()
    assert episode.cause == "inter_turn"


def test_a_short_too_small_for_an_alarm_is_suspect(learnt):
    assert (learnt.feed(40, 2.2).watch.state, learnt.episodes()) == ("suspect", [])


def test_a_short_that_comes_and_goes_is_one_episode(learnt):
    assert learnt.feed(10, 8.0).feed(29).episodes()[0].cleared is None
    assert learnt.feed(1).episodes()[0].cleared == minute(40)
    (episode,) = learnt.feed(50).feed(6, 8.0).episodes()
    assert (episode.onset, episode.cleared) == (minute(30), None)


def test_hysteresis_holds_an_alarm_just_below_its_level(learnt):
    (episode,) = learnt.feed(10, 8.0).feed(60, 2.6).episodes()
    assert episode.cleared is None


def test_a_growing_short_turns_critical_and_stays_so(learnt):
    assert learnt.feed(6, 3.6).feed(1, 25.0).episodes()[0].level == "warning"
    assert learnt.feed(1, 25.0).episodes()[0].level == "critical"
    (episode,) = learnt.feed(20, 6.0).episodes()
    assert (episode.level, episode.peak_ampere_turns_pct) == ("critical", pytest.approx(25, rel=0.1))


def test_stops_neither_count_nor_reset(learnt):
    learnt.feed(3, 6.0)
    for _ in range(50):
        learnt.take(None)
    assert (learnt.watch.state, learnt.episodes()) == ("stopped", [])
    assert len(learnt.feed(2, 6.0).episodes()) == 1


@pytest.mark.parametrize(("sound", "short_pct"), [(1, 11.0), (2, 11.0), (4, 6.0), (8, 6.0)])
def test_a_short_during_learning_alarms_and_is_not_learnt(sound, short_pct):
    run = Run().feed(sound).feed(40, short_pct)
    (episode,) = run.episodes()
    assert (episode.from_start, run.watch.learner.versions, len(run.watch.learner.pending)) == (False, 0, sound)


def test_a_motor_that_is_faulty_from_the_start_is_flagged_until_it_is_accepted():
    run = Run().feed(40, 25.0)
    assert (run.episodes()[0].from_start, run.watch.learner.pending) == (True, [])
    assert run.mark("accept").feed(25, 25.0).watch.state == "healthy"
    assert run.watch.winding.episode is None


def test_without_voltages_an_unbalance_from_the_start_is_flagged_and_watched_but_raises_no_alarm():
    supply = {"voltages": False, "unbalance_pct": 1.3}
    run = Run().feed(1, load=0.1, **supply).feed(30, **supply)
    assert (run.watch.state, run.watch.faulty_from_start, run.episodes()) == ("suspect", True, [])
    assert len(run.feed(2, 20.0, **supply).episodes()) == 1
    assert run.mark("accept").feed(20, **supply).watch.state == "healthy"


@pytest.mark.parametrize(("sound", "short_pct"), [(0, 50.0), (2, 25.0)])
def test_without_voltages_a_gross_fault_or_a_step_in_the_first_records_still_alarms(sound, short_pct):
    assert len(Run().feed(sound, voltages=False).feed(2, short_pct, voltages=False).episodes()) == 1


def test_without_voltages_a_jump_alarms_and_a_wander_of_the_same_size_does_not():
    wandering, jumping = (Run().feed(30, voltages=False) for _ in range(2))
    for unbalance_pct in np.linspace(0.3, 1.2, 60):
        wandering.feed(1, voltages=False, unbalance_pct=unbalance_pct)
    assert (wandering.watch.state, wandering.episodes()) == ("suspect", [])
    (episode,) = jumping.feed(60, 14.0, voltages=False).episodes()
    assert episode.cleared is None
    assert wandering.last.size_pct > episode.ampere_turns_pct


@pytest.mark.parametrize("before", [0, 2])
def test_one_wild_record_among_the_first_neither_alarms_nor_blunts_the_baseline(before):
    run = Run().feed(before).feed(1, 9.0).feed(27)
    assert (run.last.limit_pct < 2, run.episodes()) == (True, [])


@pytest.mark.parametrize("course", ["one load", "two loads", "wandering"])
def test_a_slow_drift_is_never_learnt_away(course):
    run, random = Run(), np.random.default_rng(1)
    for number in range(900):
        load = {
            "one load": 0.8,
            "two loads": 0.3 + 0.6 * (number // 45 % 2),
            "wandering": 0.6 + 0.4 * np.sin(number / 90),
        }
        unbalance_pct = 0.5 + 0.3 * np.sin(number / 140) + 0.03 * random.normal()
        run.take(loggers.point(0.01 + 5 * number / 900, load[course], number, unbalance_pct=unbalance_pct))
    (episode,) = run.episodes()
    assert episode.raised < minute(800)
    assert run.last.size_pct > 4


def test_a_load_seen_later_is_learnt_and_then_guarded_as_closely(learnt):
    assert learnt.feed(1, load=0.1).last.limit_pct > 5
    assert learnt.feed(12, load=0.1).last.limit_pct < 2
    assert [fit.origin for fit in learnt.follower.fits if fit.version > 0][:2] == ["commissioned", "extended"]
    assert len(learnt.feed(5, 5.0, load=0.1).episodes()) == 1


def steady(**conditions):
    state = steady_state(MOTOR, load=0.8, **conditions)
    phasors = {name: complex(getattr(state, name)) for name in ("i1_a", "i2_a", "v2_v")}
    return OperatingPoint(frequency_hz=conditions.get("frequency_hz", 50), v1_v=float(state.v1_v), **phasors)


def test_a_baseline_that_was_founded_cold_learns_the_warm_motor():
    run = Run()
    for number in range(260):
        run.take(steady(unbalance=0.012, temperature_c=110 - 95 * np.exp(-number / 30)))
        if number == 190:
            before = run.last.size_pct
    assert run.last.size_pct < 0.6 * before
    assert (run.watch.state, run.episodes()) == ("healthy", [])


def test_a_drives_other_speed_is_learnt_once_it_has_read_sound_at_the_first_again():
    run, fast, slow = Run(), steady(), steady(frequency_hz=30, level_pct=62)
    for at in [fast] * 22 + [slow] * 10:
        run.take(at)
    assert (run.last.residual.reference, "does not apply" in run.watch.summary) == ("nameplate", True)
    for at in [fast] * 4 + [slow]:
        run.take(at)
    assert (run.last.residual.reference, run.last.verdict) == ("baseline", "healthy")


def test_a_short_that_was_seen_is_not_learnt_at_a_new_load_that_hides_it(learnt):
    assert learnt.feed(8, 2.4).feed(30, 2.4, load=0.1).watch.learner.versions == 1
    assert learnt.feed(12).feed(8, load=0.1).watch.learner.versions > 1


def test_a_short_that_arrives_with_a_new_load_is_not_learnt(learnt):
    learnt.feed(40, 6.0, load=0.1)
    assert learnt.watch.learner.versions == 1
    assert len(learnt.feed(5, 6.0).episodes()) == 1
    assert learnt.watch.learner.versions == 1


@pytest.mark.parametrize(
    ("fault", "cause", "phase"),
    [({"joint_ohm": 0.5}, "connection", "A"), ({"short_pct": 8.0, "phase": "B"}, "inter_turn", "B")],
)
def test_changes_of_load_tell_a_joint_from_a_short_that_one_record_cannot(fault, cause, phase):
    run, loads = Run(), itertools.cycle([0.9, 0.4])
    for _ in range(4):
        run.feed(12, load=next(loads))
    for _ in range(6):
        run.feed(12, load=next(loads), **fault)
    (episode,) = run.episodes()
    assert (episode.cause, episode.phase, len(episode.witnesses)) == (cause, phase, 4)


def test_a_short_that_grows_as_the_load_rises_is_not_put_down_to_a_joint():
    run = Run()
    for load in (0.9, 0.4) * 2:
        run.feed(12, load=load)
    # A joint's unbalance is just what such a short would show.
    (episode,) = run.feed(12, load=0.4, joint_ohm=0.5).feed(12, load=0.9, joint_ohm=0.5).episodes()
    assert "short" in episode.headline


def test_a_supply_event_is_not_the_motors(learnt):
    learnt.feed(20, unbalance_pct=4.0).feed(15)
    (episode,) = learnt.episodes("supply")
    assert (episode.onset, episode.cleared, learnt.episodes()) == (minute(30), minute(50), [])


def test_closing_rearms_and_a_rewind_starts_again(learnt):
    first, second = learnt.feed(6, 8.0).mark("close").feed(5, 8.0).episodes()
    assert (first.ended, second.onset) == (minute(35.5), minute(36))
    assert learnt.mark("rewind").watch.state == "learning"
    assert learnt.feed(20).watch.state == "healthy"
    versions = [(fit.version, fit.origin) for fit in learnt.follower.fits if fit.version > 0]
    assert versions == [(1, "commissioned"), (2, "rewound")]


def test_a_watch_that_is_saved_after_every_record_ends_the_same():
    plain, saved = Run(), Run()
    for count, short_pct, load in [(25, 0.0, 0.8), (10, 0.0, 0.3), (12, 7.0, 0.3), (12, 7.0, 0.9), (35, 0.0, 0.9)]:
        plain.feed(count, short_pct, load=load)
        for _ in range(count):
            saved.follower.memory = rows.load_memory(rows.dump_memory(saved.feed(1, short_pct, load=load).watch))
    assert saved.watch == plain.watch
    assert plain.episodes()[0].cleared


def test_a_short_as_large_as_one_bolted_turn_is_critical():
    turn_pct = bolted_turn_pct(MOTOR)
    assert 4 < turn_pct < 12
    levels = [Run().feed(30).feed(8, size_pct).episodes()[0].level for size_pct in (3.6, 1.15 * turn_pct)]
    assert levels == ["warning", "critical"]


def test_a_motors_own_levels_take_the_place_of_the_defaults():
    assert len(Run(warning_pct=1.5).feed(30).feed(5, 2.2).episodes()) == 1
    run = Run(warning_pct=25, critical_pct=40).feed(30).feed(10, 20.0)
    assert (run.episodes(), run.watch.state) == ([], "suspect")
    assert run.feed(5, 30.0).episodes()[0].level == "warning"
    assert run.feed(2, 50.0).episodes()[0].level == "critical"


def test_a_short_that_runs_away_alarms_although_no_two_records_are_alike(learnt):
    assert len(learnt.feed(1, 13.0).feed(1, 19.0).feed(1, 28.0).episodes()) == 1


def test_a_check_alarms_when_it_persists_and_a_record_that_cannot_assess_it_changes_nothing(learnt):
    act, ok, unknown = (Check(status=status, summary="Overloaded") for status in ("act", "ok", "not_assessed"))
    for check in [act] * 4 + [unknown] * 20:
        assert learnt.take(point(), a_new_check=check).episodes("check") == []
    (episode,) = learnt.take(point(), a_new_check=act).episodes("check")
    assert (episode.topic, episode.headline, episode.onset) == ("a_new_check", "Overloaded", minute(30))
    for _ in range(30):
        learnt.take(point(), a_new_check=ok)
    assert learnt.episodes("check")[0].ended


def entries(sizes_pct, **details):
    return [
        Entry(minute(130_000 * number), Measurement(points=(point(size_pct, seed=number),), **details))
        for number, size_pct in enumerate(sizes_pct)
    ]


def test_visits_refine_the_first_and_never_follow_a_slow_growth():
    sound = follow(entries([0.0] * 4, refitted=True)[::-1], motor=MOTOR, rules=VISITS)
    assert ([step.learnt for step in sound.steps], sound.steps[0].baseline) == ([True] * 4, None)
    assert (sound.state, sound.baseline.recordings) == ("healthy", 4)
    growing = follow(entries(np.arange(0, 14, 0.5)), motor=MOTOR, rules=VISITS)
    assert growing.steps[-1].size_pct > 12
    assert len(growing.episodes) == 1


def test_a_given_baseline_is_used_as_it_is():
    baseline = fit_baseline([each.measurement for each in entries([0.0] * 10)], motor=MOTOR)
    history = follow(entries([0.0] * 30 + [6.0] * 5), baseline=baseline)
    assert (history.baseline, [episode.phase for episode in history.episodes]) == (baseline, ["A"])


def test_without_a_nameplate_a_short_is_found_but_not_sized():
    (episode,) = Run(None).feed(30).feed(5, 8.0).episodes()
    assert (episode.onset, episode.ampere_turns_pct) == (minute(30), None)


def in_sag(number, mismatch):
    """A record whose I2 is not what the motor's steady Y2 gives."""
    at = point(seed=number, unbalance_pct=6.0)
    return at.model_copy(update={"i2_a": at.i2_a * (1 + mismatch)})


def test_a_sag_is_not_learnt_and_sags_in_a_row_raise_no_winding_alarm():
    run = Run().feed(6).take(in_sag(0, 0.2j)).feed(23)
    assert minute(6) not in run.watch.learner.fit.lessons
    for number in range(3):
        run.take(in_sag(number, 0.5))
    assert run.feed(10).feed(20, unbalance_pct=4.0).episodes() == []


def test_a_large_step_alarms_at_once_even_in_a_supply_event():
    learnt = Run()
    for unbalance_pct in [0.1, 0.5, 0.9] * 8:
        learnt.feed(1, unbalance_pct=unbalance_pct)
    assert learnt.feed(10, unbalance_pct=4.5).episodes() == []
    assert len(learnt.feed(2, 20.0, unbalance_pct=4.5).episodes()) == 1
