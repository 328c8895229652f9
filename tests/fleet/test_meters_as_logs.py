"""Readings get the same answer live as their log gets from `diagnose`."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select, update

from interturn.fleet import assets, queries, upkeep
from interturn.fleet.database.schema import meters
from interturn.fleet.ingest import ingest_readings
from interturn.fleet.meters import measuring
from interturn.fleet.types import Asset
from interturn.simulation.meter import Meter
from tests.fleet.loggers import START
from tests.fleet.outcomes import open_alarms, state
from tests.logs import plants

STEADY = {"stops_per_day": 0, "power_kw": (10, 400), "start": START}


def send(store, name, case, size, *, shuffled=False):
    assets.add_motors(store, [Asset(name=name, motor=case.motor)])
    readings = case.readings.to_list()
    batches = [readings[first : first + size] for first in range(0, len(readings), size)]
    if shuffled:
        random.Random(1).shuffle(batches)
    for batch in batches:
        assert ingest_readings(store, [(name, batch)])[0].stored == len(batch)
    upkeep.upkeep(store)


def alarms_of(store, name):
    return [alarm for alarm in open_alarms(store) if alarm.kind == "motor" and alarm.motors == [name]]


def history(store, name):
    records = queries.list_records(store, name, limit=1000).items
    raised = [(alarm.onset, alarm.raised, alarm.phase) for alarm in alarms_of(store, name)]
    return state(store, name), [(record.time, record.verdict) for record in records], raised


def tripped(onset, size_pct, shorted):
    case = plants.draw(onset, onset + 15, size_pct=size_pct, onset=onset, **STEADY)
    case.readings.currents_a[onset + shorted :] = 0
    return case


@pytest.mark.parametrize(("onset", "size_pct", "shorted"), [(130, 15, 3), (133, 24, 3), (134, 60, 4)])
def test_a_short_and_then_a_trip_alarms_in_any_order(store, monkeypatch, onset, size_pct, shorted):
    monkeypatch.setattr(measuring, "SAVED_EVERY", 20)
    case = tripped(onset, size_pct, shorted)
    send(store, "in order", case, 11)
    send(store, "shuffled", case, 27, shuffled=True)
    (alarm,), found = alarms_of(store, "in order"), plants.diagnose(case)
    assert (state(store, "in order"), alarm.phase) == ("alarm", case.short.phase)
    assert found.verdict in ("suspect", "fault")
    assert found.phase == alarm.phase
    assert alarm.peak_ampere_turns_pct == pytest.approx(size_pct, rel=0.15)
    assert history(store, "shuffled") == history(store, "in order")


def test_a_trip_that_silences_the_meter_too_still_alarms(store, clock):
    case = tripped(130, 30, 3)
    send(store, "m", replace(case, readings=case.readings[:130]), 130)
    for reading in case.readings[130:133].to_list():
        ingest_readings(store, [("m", [reading])])
    clock.wait(hours=1)
    upkeep.upkeep(store)
    assert [alarm.phase for alarm in alarms_of(store, "m")] == [case.short.phase]


def test_stops_starts_and_means_over_them_raise_nothing(store):
    meter = Meter(interval_s=600, averaging=10)
    case = plants.draw(2, 400, meter=meter, **STEADY | {"stops_per_day": 6, "unbalance_pct": 2.5})
    # Three means in a row that each cover a stop.
    rows, running = slice(396, 399), np.array([0.67, 0.53, 0.53])
    case.readings.currents_a[rows] *= np.sqrt(running)[:, None]
    case.readings.power_factor[rows] *= running
    case.readings.currents_a[399] = 0
    send(store, "m", case, 50)
    assert not alarms_of(store, "m")
    assert plants.diagnose(case).verdict == "healthy"


@pytest.mark.parametrize("power_factor", [True, False])
@pytest.mark.parametrize(("make", "word"), [(plants.feeder, "feeder"), (plants.drive_input, "drive's input")])
def test_other_loads_end_inconclusive_with_no_alarm_in_any_order(store, make, word, power_factor):
    case = make(plants.draw(1, 200, **STEADY), 1)
    case = case if power_factor else plants.without_power_factor(case)
    send(store, "in order", case, 20)
    send(store, "shuffled", case, 43, shuffled=True)
    found, live = plants.diagnose(case), queries.get_diagnosis(store, "in order")
    assert word in found.headline
    assert (live.verdict, live.headline) == ("inconclusive", found.headline)
    ended, records, raised = history(store, "in order")
    assert (ended, raised) == ("inconclusive", [])
    assert "healthy" not in {verdict for _, verdict in records}
    assert history(store, "shuffled") == (ended, records, raised)


def test_a_doubt_withholds_healthy_and_hides_no_short(store, monkeypatch):
    doubt = measuring.logs.Unfit("unusable", "This may be a drive's input", "It looks so.", "Look.")
    monkeypatch.setattr(measuring.logs, "why_maybe_no_motor", lambda *_: doubt)
    case = plants.draw(1, 170, size_pct=8, onset=150, **STEADY)
    send(store, "m", replace(case, readings=case.readings[:150]), 150)
    assert (state(store, "m"), queries.get_diagnosis(store, "m").headline) == ("inconclusive", doubt.headline)
    ingest_readings(store, [("m", case.readings[150:])])
    assert [alarm.phase for alarm in alarms_of(store, "m")] == [case.short.phase]


def test_an_old_alarm_outlasts_a_meter_that_is_moved_to_a_feeder(local, monkeypatch):
    monkeypatch.setattr(measuring, "ON_TRIAL_SPELLS", 24)
    case = plants.draw(1, 400, size_pct=8, onset=130, **STEADY)
    case.readings.currents_a[150:] *= 2.2 * case.motor.rated_current_a / case.readings.currents_a[150:].mean()
    send(local, "m", case, 50)
    assert "feeder" in queries.get_diagnosis(local, "m").headline
    assert len(alarms_of(local, "m")) == 1


def test_a_history_from_before_traits_were_counted_is_not_on_trial(local, monkeypatch):
    monkeypatch.setattr(measuring, "ON_TRIAL_SPELLS", 24)
    monkeypatch.setattr(measuring, "READINGS_PER_TURN", 160)
    case = plants.draw(1, 185, size_pct=8, onset=130, **STEADY)
    case.readings.currents_a[165:] *= 2.2 * case.motor.rated_current_a / case.readings.currents_a[165:].mean()
    send(local, "m", replace(case, readings=case.readings[:160]), 160)
    with local.write() as connection:
        progress = json.loads(connection.scalar(select(meters.c.progress)))
        del progress["state"]["traits"]
        connection.execute(update(meters).values(progress=json.dumps(progress)))
    _, records, raised = history(local, "m")
    ingest_readings(local, [("m", case.readings[160:165].to_list())])
    ingest_readings(local, [("m", case.readings[165:].to_list())])
    upkeep.upkeep(local)
    assert raised
    assert history(local, "m")[2] == raised
    assert set(records) < set(history(local, "m")[1])


def test_a_short_that_comes_and_goes_from_reading_to_reading_is_no_feeder(local):
    case, sound = plants.draw(4, 500, size_pct=30, onset=130, **STEADY), plants.draw(4, 500, **STEADY).readings
    gone = np.random.default_rng(4).random(500) < 0.5
    case.readings.currents_a[gone], case.readings.power_factor[gone] = sound.currents_a[gone], sound.power_factor[gone]
    send(local, "m", case, 50)
    assert len(alarms_of(local, "m")) == 1
    assert plants.diagnose(case).verdict in ("suspect", "fault")


def test_columns_that_begin_to_be_read_at_different_instants_are_no_short():
    case = plants.draw(4, 500, **STEADY)
    case.readings.currents_a[130:] *= 1 + 0.08 * np.random.default_rng(4).normal(size=(370, 1)) * np.array([-1, 0, 1])
    assert plants.diagnose(case).verdict == "inconclusive"
