import pytest
from pydantic import ValidationError

from interturn.core.machine.fault import Fault, case_class, severity_index


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"turns": 3, "fraction": 0.1},
        {"turns": 3, "resistance_ohm": 1, "loop_current_a": 1},
        {"turns": 3, "final_turns": 5, "final_fraction": 0.1},
        {"turns": 3, "start_s": 1, "end_s": 1},
        {"fraction": 1},
        {"turns": 3, "resistance_ohm": 1e300},
    ],
)
def test_contradictory_or_impossible_faults_are_refused(settings):
    with pytest.raises(ValidationError):
        Fault(**settings)


def test_phase_in_any_case():
    assert Fault(turns=1, phase=" bc").phase == "BC"


def test_classes_change_after_0_5_and_10_turns():
    found = [case_class("case-3", turns) for turns in (0, 1, 5, 6, 10, 11)]
    assert found == ["undamaged", "slight", "slight", "damaged", "damaged", "significant"]


def test_severity_index_of_the_papers_worst_short():
    assert severity_index(50 / 300, 2.5, 4.5) == pytest.approx(0.3611, abs=1e-4)
