import numpy as np
import pytest
from pydantic import ValidationError

from interturn.core.data.readings import Reading, Readings

CURRENTS = {"ia": 10.1, "ib": 10.2, "ic": 10.3}


@pytest.mark.parametrize(
    "time", ["2026-03-02T00:00:00", "2026-03-02T01:00:00+01:00", "2 March 2026 00:00", 1772409600, 1772409600000]
)
def test_a_time_in_any_spelling_is_utc(time):
    assert Reading.model_validate({"Time": time, **CURRENTS}).time.isoformat() == "2026-03-02T00:00:00+00:00"


@pytest.mark.parametrize("wrong", [{"ia": -1}, {"ib": float("nan")}, {"pf": 85}, {"time": "soon"}, {"v_ab": 400}])
def test_impossible_values_and_unknown_keys_are_refused(wrong):
    with pytest.raises(ValidationError, match=next(iter(wrong))):
        Reading.model_validate({"time": 1772409600, **CURRENTS, **wrong})


def test_readings_survive_the_columns():
    listed = [Reading(time=1772409600, **CURRENTS), Reading(time=1772409660, vab=400, pf=-0.8, **CURRENTS)]
    readings = Readings.of(listed)
    assert np.isnan(readings.voltages_v).sum() == 5
    assert Readings.from_rows(readings.rows()).to_list() == listed
    assert len(Readings.of([])) == 0


def test_in_order_sorts_and_keeps_the_first_of_a_time():
    readings = Readings.from_arrays([3, 1, np.nan, 1], np.arange(12).reshape(4, 3)).in_order()
    assert readings.currents_a[:, 0].tolist() == [3, 0]
