"""Alarms that must be neither lost nor misleading, through ingest on both databases."""

import csv
import functools
import io
from dataclasses import replace

import numpy as np
import pytest

from interturn import Fault, Scenario, diagnose, simulate
from interturn.core.findings.results import Finding
from interturn.fleet import alarms, assets, plant, queries, upkeep
from interturn.fleet.database import rows
from interturn.fleet.database.schema import waveforms
from interturn.fleet.histories import loading, replay
from interturn.fleet.ingest import ingest
from interturn.fleet.notices import outbox
from interturn.fleet.types import Asset, ConflictError, Submission
from interturn.history import Entry
from interturn.io import read_bytes
from interturn.simulation import Sensors
from tests.fleet.loggers import MOTOR, asset, minute, point, submissions
from tests.fleet.outcomes import events, open_alarms, state


@functools.cache
def waveform(seed, **fault):
    short = Fault(fraction=0.3, **fault) if fault else None
    scenario = Scenario(sample_rate_hz=1000, sensors=Sensors(current_noise_pct=0.1), fault=short, seed=seed)
    recording = simulate(MOTOR, scenario).recording
    signals = recording.signals
    table = np.column_stack([np.arange(recording.samples) / 1000, *signals.values()])
    np.savetxt(text := io.BytesIO(), table, "%.7g", ",", header=",".join(["time", *signals]), comments="")
    return text.getvalue()


BURST = {"ampere_turns_pct": 100, "start_s": 0.5, "end_s": 0.56}
STEP = {"ampere_turns_pct": 8, "start_s": 0.5}


@pytest.mark.parametrize("fault", [BURST, STEP], ids=["burst", "step"])
def test_a_record_has_one_verdict_and_one_size_everywhere_even_without_its_waveform(store, fault):
    assets.add_motors(store, [Asset(name="m", motor=MOTOR)])
    ingest(store, [Submission("m", waveform(number), minute(number)) for number in range(2)])
    alone = diagnose(read_bytes(waveform(2, **fault)), motor=MOTOR, baseline=queries.get_baseline(store, "m"))
    (receipt,) = ingest(store, [Submission("m", waveform(2, **fault), minute(2))])
    shown = queries.get_diagnosis(store, "m")
    with store.write() as connection:
        connection.execute(waveforms.delete())
    assert upkeep.rescore(store) == (1, 0)
    kept, motor = queries.get_diagnosis(store, "m"), queries.get_motor(store, "m")
    record, (alarm,) = queries.list_records(store, "m").items[-1], open_alarms(store)
    assert {each.verdict for each in (alone, receipt, shown, kept, motor, record)} == {"fault"}
    sizes = [each.ampere_turns_pct for each in (shown.severity, kept.severity, motor, record, alarm)]
    assert sizes == pytest.approx([alone.severity.ampere_turns_pct] * 5, rel=1e-4)
    assert (kept.events, kept.exhibits, bool(shown.exhibits)) == (shown.events, None, True)
    assert {name: check.status for name, check in kept.checks.items() if name != "rotor"} == {
        name: check.status for name, check in shown.checks.items() if name != "rotor"
    }


def test_all_of_a_measurement_is_stored():
    entry = Entry.of(minute(0), diagnose(read_bytes(waveform(2, **BURST)), motor=MOTOR), 7)
    stored = rows.entry_of(rows.entry_columns(entry) | {"digest": 7, "metered": False})
    assert (stored.measurement, len(stored.measurement.changes)) == (entry.measurement, 1)


def test_a_large_short_that_comes_and_goes_alarms_on_currents_alone(store):
    assets.add_motors(store, [asset("m")])
    sizes = [0] * 20 + ([60] + [0] * 8) * 6
    ingest(
        store, [item for n, size in enumerate(sizes) for item in submissions("m", [n], short_pct=size, voltages=False)]
    )
    (alarm,) = open_alarms(store)
    assert (state(store, "m"), alarm.onset, alarm.level) == ("alarm", minute(20), "critical")
    assert (alarm.ampere_turns_pct < 2, alarm.peak_ampere_turns_pct > 55, "at most" in alarm.headline) == (True,) * 3


def test_a_short_that_arrives_while_the_motor_learns_is_not_learnt(store):
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(2)) + submissions("m", range(2, 30), short_pct=11))
    motor = queries.get_motor(store, "m")
    assert (motor.state, motor.baseline_version, motor.ampere_turns_pct) == ("alarm", None, pytest.approx(11, rel=0.1))


class Keen:
    """Flags any record whose I2 has left that of the sound motor."""

    def assess(self, observation):
        moved = abs(observation.point.i2_a - point().i2_a) > 0.01
        return Finding(method="keen", summary=".", verdict="fault" if moved else "healthy")


def test_with_a_model_a_larger_short_never_alarms_less(store, monkeypatch):
    for module in (assets, loading, replay):
        monkeypatch.setattr(module, "load_model", lambda data: Keen())
    names = {"0.8": 0.8, "2.2": 2.2, "5": 5}
    assets.add_motors(store, [asset(name) for name in names])
    assets.attach_model(store, list(names), b"keen")
    for name, size in names.items():
        ingest(store, submissions(name, range(20)) + submissions(name, range(20, 25), short_pct=size))
    assert {state(store, name) for name in names} == {"alarm"}
    with store.write() as connection:
        connection.execute(waveforms.delete())
    assert queries.get_diagnosis(store, "0.8").verdict == queries.get_motor(store, "0.8").verdict == "suspect"
    upkeep.rescore(store, ["0.8"])
    assert state(store, "0.8") == "alarm"


@pytest.mark.parametrize(
    ("trouble", "bus"), [({"gains": (1, 0, 1)}, ""), ({"unbalance_pct": 3}, ""), ({"unbalance_pct": 3}, "north")]
)
def test_an_alarm_that_is_closed_while_its_cause_remains_returns(store, trouble, bus):
    assets.add_motors(store, [asset("m", bus=bus)])
    ingest(store, submissions("m", range(5)) + submissions("m", range(5, 9), **trouble))
    (first,) = open_alarms(store)
    alarms.close(store, first.id, found="sensor" if "gains" in trouble else "supply")
    assert open_alarms(store) == []
    ingest(store, submissions("m", range(9, 12), **trouble))
    (second,) = open_alarms(store)
    assert (second.kind, second.onset, alarms.get_alarm(store, first.id).status) == (first.kind, minute(9), "closed")
    upkeep.rescore(store)
    assert [alarm.id for alarm in open_alarms(store, closed=True)] == [second.id, first.id]


@pytest.mark.parametrize("closed_first", [False, True])
def test_a_rewind_that_is_entered_too_soon_does_not_learn_the_short(store, closed_first):
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(20)) + submissions("m", range(20, 25), short_pct=7))
    if closed_first:
        alarms.close(store, open_alarms(store)[0].id, found="short")
    assets.rewind(store, "m")
    ingest(store, submissions("m", range(25, 50), short_pct=7))
    (alarm,) = open_alarms(store)
    assert (alarm.onset, queries.get_motor(store, "m").learning_progress) == (minute(25), 0)
    assert queries.get_diagnosis(store, "m").severity.ampere_turns_pct == pytest.approx(alarm.ampere_turns_pct)
    assets.rewind(store, "m")
    ingest(store, submissions("m", range(50, 70)))
    assert (state(store, "m"), queries.get_motor(store, "m").baseline_version) == ("healthy", 2)


def test_a_rewind_says_who_entered_it_and_can_be_undone(store):
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(20)) + submissions("m", range(20, 25), short_pct=7))
    (alarm,), baseline = open_alarms(store), queries.get_baseline(store, "m")
    outbox.subscribe(store, "hook", ["alarm"])
    for _ in range(2):
        assets.rewind(store, "m", by="workshop")
    assert (open_alarms(store), alarms.get_alarm(store, alarm.id).log[0].by) == ([], "workshop")
    assets.undo_rewind(store, "m", by="planner")
    (rewind,) = queries.get_motor(store, "m").rewinds
    assert (rewind.by, rewind.undone_by, rewind.can_undo) == ("workshop", "planner", False)
    assert ([each.id for each in open_alarms(store)], queries.get_baseline(store, "m")) == ([alarm.id], baseline)
    assert (state(store, "m"), events(store)) == ("alarm", ["closed", "raised"])
    with pytest.raises(ConflictError):
        assets.undo_rewind(store, "m")


def test_size_peak_and_rank_follow_every_record(store):
    assets.add_motors(store, [asset("steady"), asset("growing")])
    ingest(store, submissions("steady", range(5)) + submissions("steady", [5, 6], short_pct=30))
    ingest(store, submissions("growing", range(5)) + submissions("growing", [5, 6], short_pct=17))
    for number, size in enumerate([25, 45, 66], 7):
        ingest(store, submissions("growing", [number], short_pct=size))
    (first, _), newest = open_alarms(store, kind="motor"), queries.list_motors(store).items[0]
    assert (first.motor, newest.name) == ("growing", "growing")
    assert first.ampere_turns_pct == first.peak_ampere_turns_pct == newest.ampere_turns_pct > 60
    exported = next(csv.DictReader(io.StringIO(alarms.maintenance_csv(store))))
    assert float(exported["ampere_turns_pct"]) == pytest.approx(first.ampere_turns_pct, abs=0.01)


def with_probe(number, gain, channels):
    at, turns = point(seed=number), np.exp(-2j * np.pi / 3 * np.arange(3))
    currents, voltages = (one * turns + two * turns.conj() for one, two in ((at.i1_a, at.i2_a), (at.v1_v, at.v2_v)))
    if channels:
        voltages -= np.roll(voltages, -1)
    data = plant.cycle_csv(50, currents, voltages * [gain, 1, 1])
    return replace(Submission("m", data, minute(number)), channels=channels)


@pytest.mark.parametrize("channels", [None, "ia=Ia,ib=Ib,vab=Va,vbc=Vb"], ids=["three probes", "two probes"])
def test_a_drifting_probe_is_named_and_alarms_as_the_motors_only_if_a_short_could_explain_it(store, channels):
    assets.add_motors(store, [asset("m")])
    ingest(store, [with_probe(number, 1 + 0.02 * (number >= 20), channels) for number in range(26)])
    (alarm,) = open_alarms(store)
    diagnosis = queries.get_diagnosis(store, "m")
    assert (diagnosis.verdict, alarm.kind) == ("suspect", "motor" if channels else "sensor")
    assert "probe" in alarm.headline + alarm.evidence
