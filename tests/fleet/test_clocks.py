"""Loggers and servers whose clocks are wrong, through ingest on both databases."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from interturn.fleet import alarms, assets, queries, trends, upkeep
from interturn.fleet.ingest import ingest
from interturn.fleet.notices import outbox
from interturn.fleet.types import Submission
from tests.fleet.loggers import asset, cycle_csv, minute, submissions
from tests.fleet.outcomes import events, open_alarms, state

RESTART = datetime(2000, 1, 1, tzinfo=UTC)


@pytest.fixture
def live(store, clock):
    """A sound motor whose newest record has just arrived."""
    clock.now = minute(21)
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(22)))
    return store


def restarted(seeds, **conditions):
    items = submissions("m", seeds, **conditions)
    return [replace(item, time=RESTART + timedelta(minutes=place)) for place, item in enumerate(items)]


def test_a_restarted_clock_raises_a_sensor_alarm_and_changes_nothing_else(live):
    before, baseline = queries.list_records(live, "m").items, queries.get_baseline(live, "m")
    receipts = ingest(live, restarted(range(100, 122), short_pct=8))
    assert {(r.status, r.clock_fault, r.verdict) for r in receipts} == {("stored", True, "fault")}
    assert [(a.kind, a.topic) for a in open_alarms(live)] == [("sensor", "clock")]
    assert (state(live, "m"), queries.get_baseline(live, "m")) == ("sensor_fault", baseline)
    upkeep.rescore(live)
    records = queries.list_records(live, "m")
    assert (records.total, records.items[22:], queries.get_baseline(live, "m")) == (44, before, baseline)
    assert trends.trend(live, "m", days=36_500).points[0].time > minute(-1)
    assert queries.get_diagnosis(live, "m", RESTART).verdict == "fault"


def test_a_second_restart_is_kept_too_and_the_alarm_clears_or_returns(live):
    first, second = restarted([100]), restarted([101])
    assert [r.status for r in ingest(live, first) + ingest(live, second + first + second)] == ["stored"] * 2 + [
        "duplicate"
    ] * 2
    assert ingest(live, second)[0].status == "duplicate"
    alarms.close(live, open_alarms(live)[0].id, found="sensor")
    ingest(live, restarted([102]))
    ingest(live, submissions("m", range(22, 31)))
    assert (state(live, "m"), len(open_alarms(live))) == ("healthy", 1)
    ingest(live, submissions("m", [31]))
    assert open_alarms(live) == []


def test_a_record_from_the_future_freezes_nothing_and_makes_way_when_its_time_comes(live, clock):
    ahead = 21 + 36 * 60
    assert ingest(live, submissions("m", [ahead]))[0].clock_fault
    ingest(live, submissions("m", [22, 23], short_pct=20))
    assert (state(live, "m"), queries.get_motor(live, "m").last_time) == ("alarm", minute(23))
    assets.rewind(live, "m")
    ingest(live, submissions("m", range(24, 44)))
    assert queries.get_motor(live, "m").baseline_version == 2
    clock.now = minute(ahead)
    (receipt,) = ingest(live, [Submission("m", cycle_csv(seed=5), minute(ahead))])
    assert (receipt.status, receipt.clock_fault, queries.get_motor(live, "m").records) == ("stored", False, 46)


def test_a_backfill_joins_the_history_even_after_it_was_taken_for_a_clock_fault(live):
    old = [replace(item, time=item.time - timedelta(days=500)) for item in submissions("m", range(100, 120))]
    assert all(receipt.clock_fault for receipt in ingest(live, old[:5]))
    assert not any(receipt.clock_fault for receipt in ingest(live, [replace(item, backfill=True) for item in old]))
    motor = queries.get_motor(live, "m")
    assert (motor.records, motor.baselines[0].time) == (42, old[-1].time)


def fallen_back(to, count, **conditions):
    """Return new records whose times go on from half a minute after minute `to`."""
    items = submissions("m", range(100, 100 + count), **conditions)
    return [replace(item, time=minute(to + 0.5 + place)) for place, item in enumerate(items)]


@pytest.mark.parametrize(("to", "short_pct"), [(0, 4), (0, 8), (1, 25), (10, 8)])
def test_a_clock_that_falls_back_into_the_history_teaches_the_baseline_no_short(live, to, short_pct):
    ingest(live, submissions("m", range(22, 60)) + submissions("m", range(60, 66), short_pct=short_pct))
    (alarm,) = open_alarms(live)
    ingest(live, fallen_back(to, 20, short_pct=short_pct))
    verdicts = {record.time: record.verdict for record in queries.list_records(live, "m", limit=200).items}
    assert {verdicts[minute(number)] for number in range(60)} == {"healthy"}
    assert {verdicts[minute(number)] for number in range(60, 66)} <= {"suspect", "fault"}
    (kept,) = open_alarms(live)
    assert (kept.id, kept.cleared, kept.ampere_turns_pct) == (alarm.id, None, pytest.approx(short_pct, rel=0.1))


def test_a_clock_that_falls_back_into_an_alarm_cannot_erase_it_without_a_trace_and_a_notice(live):
    ingest(live, submissions("m", range(22, 28), short_pct=8))
    (alarm,) = open_alarms(live)
    outbox.subscribe(live, "hook", ["alarm"])
    ingest(live, fallen_back(21, 7))
    (withdrawn,) = open_alarms(live, closed=True)
    assert (withdrawn.id, withdrawn.log[-1].action, events(live)) == (alarm.id, "withdrawn", ["withdrawn"])


def test_a_first_batch_with_a_restart_in_it_founds_on_the_believable_part(store):
    assets.add_motors(store, [asset("m")])
    receipts = ingest(store, restarted(range(100, 103), short_pct=8) + submissions("m", range(3)))
    assert [receipt.clock_fault for receipt in receipts] == [True] * 3 + [False] * 3


def test_a_logger_on_local_time_and_quarterly_visits_in_any_order_are_believed(store, clock):
    assets.add_motors(store, [asset("east"), asset("visited")])
    for number in range(3):
        clock.now = minute(number - 9 * 60)
        ingest(store, submissions("east", [number]))
    clock.now = minute(600_000)
    for quarter in (3, 0, 2, 1):
        ingest(store, submissions("visited", [130_000 * quarter]))
    assert open_alarms(store) == []


def test_the_same_samples_under_new_times_are_a_frozen_logger(store):
    assets.add_motors(store, [asset("m"), asset("idle")])
    for name, data in {"m": cycle_csv(), "idle": cycle_csv(gains=(0, 0, 0))}.items():
        ingest(store, [Submission(name, data, minute(number)) for number in range(25)])
    motor, (alarm,) = queries.get_motor(store, "m"), open_alarms(store)
    assert (motor.state, motor.baseline_version, alarm.topic, state(store, "idle")) == (
        "sensor_fault",
        None,
        "frozen",
        "stopped",
    )


def test_a_jump_of_the_servers_clock_neither_disables_stale_nor_freezes_the_state(live, clock):
    clock.wait(days=365)
    ingest(live, [Submission("m", cycle_csv(seed=50))])
    clock.now = minute(30)
    assert state(live, "m") == "stale"
    upkeep.upkeep(live)
    clock.wait(minutes=16)
    assert state(live, "m") == "stale"
    for seed in (51, 52):
        ingest(live, [Submission("m", cycle_csv(20, seed=seed))])
        clock.wait(minutes=1)
    assert (state(live, "m"), queries.get_motor(live, "m").last_time) == ("alarm", minute(47))


def test_a_file_named_by_its_date_has_that_date_and_any_record_can_be_reached(live):
    (receipt,) = ingest(live, [Submission("m", cycle_csv(seed=60), filename="2024-05-05.csv")])
    assert receipt.time == datetime(2024, 5, 5, tzinfo=UTC)
    assert queries.neighbours(live, "m", minute(0.4)) == (receipt.time, minute(0), minute(1))
    assert queries.neighbours(live, "m") == (minute(20), minute(21), None)
