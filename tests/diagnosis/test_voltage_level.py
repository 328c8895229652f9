"""Voltages far off the nameplate: a missing ratio is made up for, and nothing else is mistaken for one."""

import numpy as np
import pytest

from interturn import Baseline, diagnose, learn_baseline
from interturn.core.errors import InputError
from interturn.simulation import Supply
from tests.bench import MOTOR, currents, rebuilt, record, scaled, short, sound_days

PHASES = ("va", "vb", "vc")
AS_LINES = {f"v{x}": lambda s, x=x, y=y: s[f"v{x}"] - s[f"v{y}"] for x, y in ("ab", "bc", "ca")}
HIGH_VOLTAGE = MOTOR.model_copy(update={"rated_voltage_v": 6600.0, "rated_power_kw": 49.5, "circuit": None})


def through(recording, gain):
    return scaled(recording, **dict.fromkeys(PHASES, gain))


def on_supply(unbalance_pct, unbalance_deg=0, motor=MOTOR, **settings):
    supply = Supply(unbalance_pct=unbalance_pct, unbalance_deg=unbalance_deg)
    return record(motor, **{"duration_s": 0.4, "load": 0.7, "supply": supply, **settings})


@pytest.mark.parametrize("gain", [0.001, 0.01, 0.1, 1000])
def test_voltages_without_their_ratio_still_explain_the_supply_and_name_the_phase(gain, shorted):
    unbalanced = on_supply(2)
    assert diagnose(currents(unbalanced), motor=MOTOR).verdict == "suspect"
    assert diagnose(through(unbalanced, gain), motor=MOTOR).verdict == "healthy"
    result = diagnose(through(shorted, gain), motor=MOTOR)
    assert (result.verdict, result.phase, result.severity.loop_watts) == ("fault", "B", None)
    assert result.severity.ampere_turns_pct == pytest.approx(40, rel=0.1)


def test_no_figure_rests_on_the_assumed_ratio(sound):
    true, result = (diagnose(each, motor=MOTOR) for each in (sound, through(sound, 0.01)))
    voltage, load = result.checks["voltage"], result.checks["load"].figures
    assert voltage.status == "not_assessed"
    assert {name for name, figure in voltage.figures.items() if figure} == {"frequency_hz"}
    assert (load["power_kw"], load["output_pct"]) == (None, None)
    assert load["power_factor"] == pytest.approx(true.checks["load"].figures["power_factor"])
    assert result.checks["unbalance"].figures["voltage_unbalance_pct"] == pytest.approx(0.5, abs=0.02)
    assert result.point.read_voltage_v == pytest.approx(4, rel=0.01)
    assert result.detection_limit_pct > true.detection_limit_pct


def test_a_baseline_serves_with_the_ratio_and_without(baseline):
    unscaled = learn_baseline([through(day, 0.01) for day in sound_days()], motor=MOTOR)
    unscaled = Baseline.model_validate_json(unscaled.model_dump_json())
    low = Supply(level_pct=93, unbalance_pct=1.5, unbalance_deg=200)
    sound, shorted = (on_supply(0, supply=low, fault=fault) for fault in (None, short(size=12)))
    for learnt, gain in ((unscaled, 0.01), (unscaled, 1), (baseline, 0.01)):
        result = diagnose(through(sound, gain), baseline=learnt)
        assert (result.verdict, result.residual.reference) == ("healthy", "baseline")
        assert result.detection_limit_pct < 8
        assert diagnose(through(shorted, gain), baseline=learnt).verdict in ("suspect", "fault")


def test_a_baseline_of_currents_alone_still_serves(sound):
    learnt = learn_baseline(map(currents, sound_days(most_unbalance_pct=0.5)), motor=MOTOR)
    alone, result = (diagnose(each, baseline=learnt) for each in (currents(sound), through(sound, 0.01)))
    assert result.residual.reference == "baseline"
    assert result.residual.value_a == pytest.approx(alone.residual.value_a, abs=1e-3)


@pytest.mark.parametrize(
    ("make", "motor"),
    [
        (lambda: on_supply(0, supply=Supply(level_pct=58), load=0.2), MOTOR),
        (lambda: rebuilt(on_supply(0.5), **AS_LINES), MOTOR),
        (lambda: through(on_supply(0.5), 3**-0.5), MOTOR),
        (lambda: through(on_supply(0.5), 0.1), MOTOR.model_copy(update={"supply": "vf"})),
        (lambda: through(rebuilt(on_supply(0.5, motor=HIGH_VOLTAGE), **AS_LINES), 110 / 6600), HIGH_VOLTAGE),
    ],
    ids=["undervoltage", "lines as phases", "230 V for 400 V", "on a drive", "secondary lines as phases"],
)
def test_what_may_be_no_ratio_is_left_out_and_its_remedy_leads(make, motor):
    result = diagnose(make(), motor=motor)
    assert (result.point.v1_v, result.parameter) == (None, "scale")
    assert result.next_step.startswith("The voltages read")
    assert "Measure the voltage between lines" in result.next_step


def test_a_fault_comes_before_the_voltages():
    result = diagnose(through(record(fault=short(start_s=0.5)), 0.5), motor=MOTOR)
    assert result.verdict == "fault"
    assert result.next_step.startswith("Stop the motor")


def test_secondaries_of_110_volts_are_used():
    result = diagnose(through(on_supply(2, motor=HIGH_VOLTAGE), 110 / 6600), motor=HIGH_VOLTAGE)
    assert (result.verdict, result.point.voltage_is_assumed) == ("healthy", True)


@pytest.mark.parametrize("unbalance_deg", np.arange(0, 360, 60))
def test_misnamed_voltages_without_their_ratio_are_no_fault(unbalance_deg):
    misnamed = through(rebuilt(on_supply(2, unbalance_deg), **AS_LINES), 0.01)
    assert diagnose(misnamed, motor=MOTOR).verdict != "fault"


def test_a_short_that_the_ratio_would_show_is_not_healthy_without_it():
    recordings = [on_supply(2.5, angle_deg, fault=short(size=45)) for angle_deg in range(0, 360, 45)]
    assert {diagnose(each, motor=MOTOR).verdict for each in recordings} <= {"suspect", "fault"}
    results = [diagnose(through(each, 0.01), motor=MOTOR) for each in recordings]
    assert "healthy" not in {result.verdict for result in results}
    withheld = next(place for place, result in enumerate(results) if result.headline.startswith("Without the"))
    assert (results[withheld].verdict, results[withheld].parameter) == ("inconclusive", "scale")
    with pytest.raises(InputError, match="ratio"):
        learn_baseline([through(recordings[withheld], 0.01)], motor=MOTOR)
