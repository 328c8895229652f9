import csv
import io

import pytest

from interturn.core.errors import InputError
from interturn.fleet import alarms, assets, queries, upkeep
from interturn.fleet.database.settings import change_settings
from interturn.fleet.ingest import ingest
from interturn.fleet.notices import outbox
from interturn.fleet.types import ConflictError, NotFoundError
from interturn.history.levels import CRITICAL_PCT
from interturn.methods.sequence import bolted_turn_pct
from tests.fleet.loggers import MOTOR, asset, minute, submissions
from tests.fleet.outcomes import drain, events, open_alarms, state


def raise_alarm(store, name="m", short_pct=3.6, **details):
    assets.add_motors(store, [asset(name, **details)])
    ingest(store, submissions(name, range(20)) + submissions(name, range(20, 25), short_pct=short_pct))
    return open_alarms(store, motor=name)[0].id


def test_an_alarm_is_acknowledged_shelved_and_closed(store, clock):
    outbox.subscribe(store, "hook", ["alarm"])
    alarm_id = raise_alarm(store)
    assert alarms.acknowledge(store, alarm_id, by="day shift", note="<b>seen</b>").status == "acknowledged"
    assert alarms.shelve(store, alarm_id, hours=2).status == "shelved"
    clock.wait(hours=3)
    assert alarms.get_alarm(store, alarm_id).status == "acknowledged"
    upkeep.upkeep(store)
    closed = alarms.close(store, alarm_id, found="short")
    assert (closed.status, closed.found, closed.log[0].note, len(closed.log)) == ("closed", "short", "<b>seen</b>", 3)
    assert events(store) == ["raised", "acknowledged", "shelved", "unshelved", "closed"]
    with pytest.raises(ConflictError):
        alarms.acknowledge(store, alarm_id)
    with pytest.raises(NotFoundError):
        alarms.get_alarm(store, 10**30)


def test_a_fault_that_is_closed_but_still_there_is_never_healthy_and_alarms_again(local):
    first = raise_alarm(local)
    alarms.close(local, first, found="nothing")
    assert state(local, "m") == "suspect"
    ingest(local, submissions("m", range(25, 30), short_pct=7))
    assert (state(local, "m"), open_alarms(local)[0].id) == ("alarm", first + 1)


def test_an_alarm_whose_signature_has_gone_waits_for_a_person(local):
    alarm_id = raise_alarm(local)
    ingest(local, submissions("m", range(25, 55)))
    assert (state(local, "m"), alarms.get_alarm(local, alarm_id).cleared) == ("alarm", minute(25))
    alarms.close(local, alarm_id, found="nothing")
    assert state(local, "m") == "healthy"


def test_turning_critical_ends_a_shelving_and_asks_to_be_acknowledged_again(store):
    alarm_id = raise_alarm(store)
    with pytest.raises(InputError):
        alarms.shelve(store, alarm_id, hours=float("nan"))
    alarms.acknowledge(store, alarm_id)
    assert alarms.shelve(store, alarm_id, hours=48).level == "warning"
    outbox.subscribe(store, "hook", ["alarm"])
    ingest(store, submissions("m", [25, 26], short_pct=25))
    alarm, motor = alarms.get_alarm(store, alarm_id), queries.get_motor(store, "m")
    assert (alarm.status, alarm.log[-1].action, events(store)) == ("open", "escalated", ["escalated"])
    assert (motor.alarm_id, motor.alarm_level, motor.alarm_status) == (alarm_id, "critical", "open")


def test_a_double_click_is_logged_once(store):
    alarm_id = raise_alarm(store)
    actions = [
        lambda: alarms.acknowledge(store, alarm_id, by="a", note="seen"),
        lambda: alarms.acknowledge(store, alarm_id, by="a", note="called the fitter"),
        lambda: alarms.shelve(store, alarm_id, hours=8, by="a"),
        lambda: alarms.unshelve(store, alarm_id, by="a"),
        lambda: alarms.close(store, alarm_id, found="short", by="a", work_order="WO 17"),
    ]
    for action in actions:
        assert action() == action()
    alarm = alarms.get_alarm(store, alarm_id)
    assert [entry.action for entry in alarm.log] == ["acknowledged"] * 2 + ["shelved", "unshelved", "closed"]
    assert (alarm.log[2].hours, alarm.work_order) == (8, "WO 17")
    with pytest.raises(ConflictError):
        alarms.close(store, alarm_id, found="joint")


def test_a_motors_columns_travel_with_its_alarm_and_open_intact_in_a_spreadsheet(store):
    change_settings(store, time_zone="Europe/Berlin")
    outbox.subscribe(store, "hook", ["alarm"])
    columns = {"area": "Kühlhaus", "status": "=1+1"}
    alarms.acknowledge(store, raise_alarm(store, "007", columns=columns), by="night shift", note="smells hot")
    assert drain(store)[0]["alarm"]["columns"] == columns
    (row,) = csv.DictReader(io.StringIO(alarms.maintenance_csv(store)[1:]))
    assert (row["motor"], row["area"], row["asset_status"]) == ('="007"', "Kühlhaus", "'=1+1")
    assert (row["onset"], row["time_zone"]) == ("2024-05-06 09:20:00", "Europe/Berlin")
    assert row["notes"].endswith("acknowledged by night shift: smells hot")
    assert queries.state_counts(store, search="kühl")["alarm"] == 1
    assert not any(queries.state_counts(store, bus="elsewhere").values())


def test_a_motors_own_alarm_level_is_applied_to_its_history(store):
    raise_alarm(store, short_pct=7)
    assets.add_motors(store, [asset("m", warning_pct=10)], update=True)
    upkeep.catch_up(store)
    assert (state(store, "m"), open_alarms(store, closed=True)[0].withdrawn) == ("suspect", True)


def test_a_lasting_overload_is_an_alarm_of_its_own(store):
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(6), load=1.4))
    (alarm,) = open_alarms(store)
    assert (alarm.kind, alarm.topic, state(store, "m")) == ("check", "load", "alarm")
    assert queries.list_records(store, "m").items[0].checks["load"] > 120


def test_silence_makes_a_motor_stale_but_never_hides_an_alarm(store, clock):
    raise_alarm(store, "faulty")
    assets.add_motors(store, [asset("sound")])
    ingest(store, submissions("sound", range(20)))
    outbox.subscribe(store, "mqtt", ["state"])
    clock.wait(minutes=16)
    assert [(m.state, m.stale) for m in queries.list_motors(store).items] == [("alarm", True), ("stale", True)]
    upkeep.upkeep(store)
    upkeep.upkeep(store)
    assert [(p["motor"], p["previous"], p["state"]) for p in drain(store, "mqtt")] == [("sound", "healthy", "stale")]
    ingest(store, submissions("sound", [20]))
    assert [payload["state"] for payload in drain(store, "mqtt")] == ["healthy"]


def test_a_logger_that_reports_daily_is_not_stale_between_records(local, clock):
    assets.add_motors(local, [asset("m")])
    ingest(local, submissions("m", range(0, 5 * 1440, 1440)))
    clock.wait(days=2)
    assert state(local, "m") == "learning"


def test_a_rewind_closes_the_alarm_and_leads_to_a_new_baseline(store):
    raise_alarm(store)
    with pytest.raises(ConflictError, match="would hide"):
        assets.renew(store, "m")
    ingest(store, submissions("m", range(100, 120)))
    assets.rewind(store, "m", time=minute(60))
    motor = queries.get_motor(store, "m")
    assert (motor.state, motor.open_alarms) == ("healthy", 0)
    assert [(item.version, item.origin) for item in motor.baselines] == [(1, "commissioned"), (2, "rewound")]


def test_a_motor_that_is_faulty_from_the_start_can_be_accepted(local):
    assets.add_motors(local, [asset("m")])
    ingest(local, submissions("m", range(22), short_pct=25))
    motor = queries.get_motor(local, "m")
    assert (motor.state, motor.faulty_from_start, motor.learning_progress) == ("alarm", True, 0)
    assets.renew(local, "m", accept=True)
    ingest(local, submissions("m", range(22, 42), short_pct=25))
    assert (state(local, "m"), open_alarms(local, closed=True)[0].found) == ("healthy", "nothing")


@pytest.mark.parametrize("voltages", [True, False])
def test_a_supply_event_across_a_bus_is_one_alarm_and_one_notice(store, clock, voltages):
    names = ["a", "b", "c"]
    assets.add_motors(store, [asset(name, bus="north") for name in names])
    outbox.subscribe(store, "hook", ["alarm"])
    ingest(store, [item for name in names for item in submissions(name, range(20), voltages=voltages)])
    heard = []
    for number in range(20, 25):
        for name in names:
            ingest(store, submissions(name, [number], voltages=voltages, unbalance_pct=3.0))
            heard += events(store)
    (event,) = open_alarms(store)
    assert (event.kind, event.motor, event.motors, event.bus) == ("supply", None, names, "north")
    assert open_alarms(store, motor="b") == open_alarms(store, kind="supply") == [event]
    assert state(store, "a") == ("healthy" if voltages else "suspect")
    ingest(store, [item for name in names for item in submissions(name, range(25, 55), voltages=voltages)])
    clock.wait(minutes=5)
    assert (heard + events(store), open_alarms(store), state(store, "a")) == (["raised", "closed"], [], "healthy")


def test_a_short_that_outlasts_a_supply_event_gets_its_own_alarm(local, clock):
    assets.add_motors(local, [asset("probe", bus="north"), asset("bare", bus="north")])
    outbox.subscribe(local, "hook", ["alarm"])
    ingest(local, submissions("probe", range(20)) + submissions("probe", range(20, 25), unbalance_pct=3.0))
    ingest(local, submissions("bare", range(20), voltages=False))
    ingest(local, submissions("bare", range(20, 25), voltages=False, short_pct=25))
    assert state(local, "bare") == "suspect"
    ingest(
        local, submissions("probe", range(25, 40)) + submissions("bare", range(25, 65), voltages=False, short_pct=25)
    )
    clock.wait(minutes=2)
    assert (state(local, "bare"), [alarm.motor for alarm in open_alarms(local)]) == ("alarm", ["bare"])
    assert [p["alarm"]["kind"] for p in drain(local) if p["event"] == "alarm.raised"] == ["supply", "motor"]


def test_a_motor_that_starts_during_a_supply_event_joins_it_and_one_that_ran_sound_through_its_start_does_not(store):
    assets.add_motors(store, [asset(name, bus="north") for name in ("a", "b", "starts", "shorts")])
    bare, event = {"voltages": False}, {"voltages": False, "unbalance_pct": 3.0}
    for name in "ab":
        ingest(store, submissions(name, range(20), **bare) + submissions(name, [20, 21, 60, 61], **event))
    stopped = submissions("starts", [20, 59], gains=(0, 0, 0), **bare)
    ingest(store, submissions("starts", range(20), **bare) + stopped + submissions("starts", [60, 61], **event))
    ingest(store, submissions("shorts", [*range(20), 79], **bare))
    ingest(store, submissions("shorts", [80, 81], short_pct=25, **bare))
    assert {alarm.kind: alarm.motors for alarm in open_alarms(store)} == {
        "supply": ["a", "b", "starts"],
        "motor": ["shorts"],
    }


def test_a_wild_record_before_a_supply_event_does_not_set_its_motor_apart(local):
    assets.add_motors(local, [asset(name, bus="north") for name in "ab"])
    event = {"voltages": False, "unbalance_pct": 3.0}
    ingest(local, submissions("a", [20], **event))
    for name in "ab":
        ingest(local, submissions(name, [*range(20), 21, 22], voltages=False) + submissions(name, [50, 51], **event))
    assert [(alarm.kind, alarm.motors) for alarm in open_alarms(local)] == [("supply", ["a", "b"])]


def test_a_short_as_large_as_one_bolted_turn_is_critical(store):
    turn_pct = bolted_turn_pct(MOTOR)
    assert 1.15 * turn_pct < CRITICAL_PCT
    ids = [raise_alarm(store, name, share * turn_pct) for name, share in (("less", 0.8), ("turn", 1.15))]
    assert [alarms.get_alarm(store, alarm_id).level for alarm_id in ids] == ["warning", "critical"]


def test_finding_the_supply_sound_hands_the_event_back_to_the_motors(local):
    assets.add_motors(local, [asset(name, bus="north") for name in "ab"])
    for name in "ab":
        ingest(local, submissions(name, range(20), voltages=False))
        ingest(local, submissions(name, range(20, 23), voltages=False, short_pct=25))
    (event,) = open_alarms(local)
    alarms.close(local, event.id, found="nothing")
    assert sorted(alarm.motor for alarm in open_alarms(local)) == ["a", "b"]


def test_the_maintenance_list_is_ranked_and_keeps_names_as_text(local):
    assert alarms.maintenance_csv(local).startswith("\ufeffid,motor,")
    raise_alarm(local, "mild")
    raise_alarm(local, '=HYPERLINK("x"), 1', short_pct=25)
    table = list(csv.DictReader(io.StringIO(alarms.maintenance_csv(local)[1:])))
    assert [(row["motor"], row["level"]) for row in table] == [
        ('\'=HYPERLINK("x"), 1', "critical"),
        ("mild", "warning"),
    ]


def test_removing_a_motor_takes_its_records_and_alarms_with_it(store):
    raise_alarm(store)
    outbox.subscribe(store, "mqtt", ["state"])
    assets.remove_motor(store, "m")
    assets.add_motors(store, [asset("m")])
    assert [(p["event"], p["state"]) for p in drain(store, "mqtt")] == [
        ("state.removed", None),
        ("state.changed", "learning"),
    ]
    assert (queries.list_records(store, "m").items, open_alarms(store, closed=True)) == ([], [])
