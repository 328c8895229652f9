"""Logs that must not be called healthy, although the history raises nothing."""

from dataclasses import replace

import numpy as np
import pytest

from interturn.fleet import assets, ingest, queries
from interturn.fleet.store import Store
from interturn.fleet.types import Asset
from interturn.logs import measure
from tests.logs import plants

STEADY = {"stops_per_day": 0, "power_kw": (10, 400)}


@pytest.mark.parametrize("onset", range(295, 300))
def test_a_large_short_in_the_last_four_readings_before_a_trip_is_flagged(onset):
    case = plants.draw(onset, 320, size_pct=60, onset=onset, **STEADY)
    case.readings.currents_a[onset + 4 :] = 0
    found = plants.diagnose(case)
    assert found.verdict in ("suspect", "fault")
    assert found.events[0].start_s == pytest.approx(onset * 60, abs=60)


def test_one_column_that_is_wild_for_three_readings_is_no_short():
    case = plants.draw(0, 320, **STEADY)
    case.readings.currents_a[296:299] = case.readings.currents_a[295] * [1.15, 1, 1]
    assert plants.diagnose(case).verdict == "healthy"


def test_a_large_short_after_the_voltages_were_lost_is_flagged():
    case = plants.draw(1, 400, size_pct=80, onset=350, **STEADY)
    case.readings.voltages_v[250:] = np.nan
    found = plants.diagnose(case)
    assert found.verdict in ("suspect", "fault")
    assert found.events[0].start_s == pytest.approx(350 * 60, abs=120)


@pytest.mark.parametrize("column", ["currents_a", "voltages_v"])
def test_a_log_whose_last_half_is_stuck_is_inconclusive(column):
    case = plants.draw(1, 400, size_pct=8, onset=300, **STEADY)
    values = getattr(case.readings, column)
    values[200:, 1] = values[200, 1]
    assert plants.diagnose(case).verdict == "inconclusive"


@pytest.mark.parametrize("seed", range(8))
def test_without_a_power_factor_a_drives_input_is_not_healthy_and_a_motor_is(seed):
    case = plants.draw(seed, 480, stops_per_day=0)
    assert plants.diagnose(plants.without_power_factor(case)).verdict == "healthy"
    for grows in (True, False):
        drive = plants.without_power_factor(plants.drive_input(case, seed, grows_with_load=grows))
        assert plants.diagnose(drive).verdict != "healthy"


def test_a_motor_that_its_level_load_cannot_vouch_for_is_healthy_once_stated_to_be_on_the_mains():
    case = plants.without_power_factor(plants.draw(8078, 10_080))
    assert 'supply = "mains"' in plants.diagnose(case).next_step
    assert plants.diagnose(case, motor=case.motor.model_copy(update={"supply": "mains"})).verdict == "healthy"


def ingested(tmp_path, motor, table):
    table.write_csv(tmp_path / "log.csv")
    with Store(tmp_path / "plant.db") as store:
        assets.add_motors(store, [Asset(name="pump", motor=motor)])
        (receipt,) = ingest.ingest(store, [ingest.submission_from_file("pump", tmp_path / "log.csv")])
        return receipt, queries.get_motor(store, "pump")


def test_a_fleet_reads_kilovolts_as_diagnose_does(tmp_path):
    case = plants.draw(1, 300, **STEADY)
    table = plants.frame(replace(case.readings, voltages_v=case.readings.voltages_v / 1000))
    assert ingested(tmp_path, case.motor, table)[1].state == "healthy"


def test_a_fleet_refuses_the_log_of_a_drives_input(tmp_path):
    case = plants.drive_input(plants.draw(1, 300, **STEADY), 1)
    receipt, _ = ingested(tmp_path, case.motor, plants.frame(case.readings))
    assert receipt.status == "rejected"
    assert "drive's input" in receipt.reason


def test_voltages_without_their_ratio_are_named_in_a_log_and_left_out_live():
    case = plants.draw(1, 200, **STEADY)
    case.readings.voltages_v[:] /= 60
    assert plants.diagnose(case).headline == "The voltages do not fit the nameplate"
    assert np.isnan(measure(case.readings, case.motor)[0].v1_v).all()
