import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interturn import Recording
from interturn.core.findings.checks import Check
from interturn.core.findings.point import OperatingPoint
from interturn.diagnosis import observe
from interturn.methods.checks import CHECKS, attention, check_point, leading_step, run_checks, unassessed
from interturn.simulation import Drive, Supply
from tests.bench import MOTOR, currents, rebuilt, record

RATED_V = MOTOR.rated_voltage_v / math.sqrt(3)


def point(current=0.9, voltage=1.0, unbalance=0.0, **more):
    values = {
        "frequency_hz": 50,
        "i1_a": cmath.rect(current * MOTOR.rated_current_a, -math.acos(0.8)),
        "i2_a": cmath.rect(7 * unbalance * MOTOR.rated_current_a, -1),
        "v1_v": voltage * RATED_V,
        "v2_v": unbalance * voltage * RATED_V + 0j,
    }
    return OperatingPoint(**values | more)


def checked(recording, motor=MOTOR):
    return run_checks(observe(recording, motor=motor)).checks


def plate(**changes):
    return MOTOR.model_copy(update=changes)


@pytest.mark.parametrize(
    ("name", "values", "status"),
    [
        ("load", {"current": 1.04}, "ok"),
        ("load", {"current": 1.1}, "watch"),
        ("load", {"current": 1.94}, "act"),
        ("voltage", {"voltage": 0.96}, "ok"),
        ("voltage", {"voltage": 1.07}, "watch"),
        ("voltage", {"voltage": 0.8}, "act"),
        ("voltage", {"voltage": 1.12}, "act"),
        ("voltage", {"frequency_hz": 48.5}, "watch"),
        ("voltage", {"frequency_hz": 52}, "act"),
        ("unbalance", {"unbalance": 0.009}, "ok"),
        ("unbalance", {"unbalance": 0.02}, "watch"),
        ("unbalance", {"unbalance": 0.035}, "act"),
        ("unbalance", {"unbalance": 0.035, "i2_a": 0j}, "not_assessed"),
        ("unbalance", {"unbalance": 0.01, "v1_v": None, "v2_v": None}, "ok"),
        ("unbalance", {"unbalance": 0.03, "v1_v": None, "v2_v": None}, "watch"),
    ],
)
def test_each_limit_gives_its_grade(name, values, status):
    check = check_point(point(**values), MOTOR)[name]
    assert check.status == status
    assert bool(check.next_step) == (status != "ok")
    assert bool(check.limits) == (status != "not_assessed")


@pytest.mark.parametrize(
    ("factor", "current", "status"),
    [("1,15", 1.14, "ok"), (1.15, 1.24, "watch"), (1.15, 1.26, "act"), ("1.0", 1.04, "ok"), (1, 1.16, "act")],
)
def test_a_motor_may_carry_its_service_factor(factor, current, status):
    motor = type(MOTOR).model_validate(MOTOR.model_dump(exclude_none=True) | {"Service Factor": factor})
    assert check_point(point(current=current), motor)["load"].status == status


@pytest.mark.parametrize(("unbalance", "derating_pct"), [(0.005, 100), (0.02, 95), (0.05, 75), (0.06, None)])
def test_the_derating_follows_nema_mg_1(unbalance, derating_pct):
    assert check_point(point(unbalance=unbalance), MOTOR)["unbalance"].derating_pct == pytest.approx(derating_pct)


@pytest.mark.parametrize("rotation", ["ABC", "ACB"])
def test_each_phase_and_the_power_are_those_of_the_samples(rotation):
    recording = record(load=0.8, supply=Supply(unbalance_pct=2.5, unbalance_deg=70, rotation=rotation))
    wave, checks = recording.signals, checked(recording)
    for role in ("ia", "ib", "ic"):
        assert checks["load"].figures[f"{role}_a"] == pytest.approx(wave[role].std(), rel=1e-3)
    lines_v = {pair: (wave[f"v{pair[0]}"] - wave[f"v{pair[1]}"]).std() for pair in ("ab", "bc", "ca")}
    assert [checks["voltage"].figures[f"v{pair}_v"] for pair in lines_v] == pytest.approx([*lines_v.values()], rel=1e-3)
    power_w = sum((wave[f"v{phase}"] * wave[f"i{phase}"]).mean() for phase in "abc")
    assert checks["load"].power_kw == pytest.approx(power_w / 1000, rel=1e-3)
    mean_v = np.mean([*lines_v.values()])
    nema_pct = 100 * max(abs(value - mean_v) for value in lines_v.values()) / mean_v
    assert checks["unbalance"].nema_unbalance_pct == pytest.approx(nema_pct, abs=0.02)


@pytest.mark.parametrize(("fifth", "seventh", "status"), [(3, 2, "ok"), (5, 3, "watch"), (8, 4, "act")])
@pytest.mark.parametrize("kind", ["waveform", "cycle"])
def test_thd_is_the_root_sum_of_the_harmonics_that_reach_the_winding(fifth, seventh, status, kind):
    supply = Supply(frequency_hz=50 if kind == "cycle" else 49.83, harmonics_pct={3: 10, 5: fifth, 7: seventh})
    recording = record(supply=supply, duration_s=0.3)
    if kind == "cycle":
        recording = Recording.from_arrays({k: v[:100] for k, v in recording.signals.items()}, 5000, kind=kind)
    check = checked(recording)["distortion"]
    assert (check.status, check.voltage_thd_pct) == (status, pytest.approx(math.hypot(fifth, seventh), abs=0.08))


def test_what_was_not_measured_is_not_passed():
    recording = record(duration_s=0.3)
    unassessed_in = lambda checks: {name for name, check in checks.items() if check.status == "not_assessed"}  # noqa: E731
    assert unassessed_in(checked(recording)) == {"rotor"}
    assert unassessed_in(checked(recording, motor=None)) == {"rotor", "load", "voltage"}
    assert unassessed_in(checked(currents(recording))) == {"rotor", "voltage", "distortion"}
    one = checked(rebuilt(recording, keep=["ib"]))
    assert unassessed_in(one) == set(CHECKS) - {"load"}
    assert (one["load"].ia_a, one["load"].ib_a) == (None, pytest.approx(recording.signals["ib"].std(), rel=0.01))
    assert check_point(point(), MOTOR, angle_known=False)["load"].power_kw is None
    logged = [check_point(point(from_magnitudes=True, frequency_hz=hz), MOTOR)["voltage"] for hz in (50, 49.9)]
    assert [check.frequency_hz for check in logged] == [None, 49.9]


@pytest.mark.parametrize(
    ("supply", "values", "status"),
    [
        ("vf", {"frequency_hz": 30, "voltage": 0.6}, "ok"),
        (None, {"frequency_hz": 30, "voltage": 0.6}, "ok"),
        ("mains", {"frequency_hz": 30, "voltage": 0.6}, "act"),
        ("vf", {"frequency_hz": 70, "voltage": 1.0}, "ok"),
        ("vf", {"frequency_hz": 30, "voltage": 0.8}, "watch"),
        ("vf", {"frequency_hz": 10, "voltage": 0.26}, "not_assessed"),
        ("vf", {"frequency_hz": 30, "voltage": 0.4, "current": 0.5}, "not_assessed"),
        ("vf", {"frequency_hz": 30, "voltage": 0.4, "current": 1.1}, "watch"),
    ],
)
def test_on_a_drive_the_voltage_follows_the_speed(supply, values, status):
    assert check_point(point(**values), plate(supply=supply))["voltage"].status == status


def test_an_inverters_pulses_are_not_a_distorted_supply():
    recording = record(duration_s=0.3, sample_rate_hz=20_000, supply=Supply(drive=Drive(carrier_hz=1900)))
    assert checked(recording)["distortion"].status == "not_assessed"


@settings(max_examples=60, derandomize=True)
@given(
    st.floats(1e-3, 5),
    st.floats(1e-3, 3),
    st.floats(0, 1),
    st.floats(4, 500),
    st.sampled_from([None, MOTOR, plate(supply="vector", machine="pm"), plate(supply="mains")]),
)
def test_any_point_gives_every_figure_a_label_and_survives_json(current, voltage, unbalance, frequency_hz, motor):
    for checks in (
        check_point(point(current, voltage, unbalance, frequency_hz=frequency_hz), motor),
        unassessed("No."),
    ):
        for name, check in checks.items():
            assert list(check.figures) == list(CHECKS[name].labels)
            assert Check.model_validate_json(check.model_dump_json()) == check


def test_the_next_step_starts_with_the_most_urgent_and_drops_none_that_cannot_wait():
    sound, bad = check_point(point(), MOTOR), check_point(point(1.94, 0.8, 0.02), MOTOR)
    assert (attention("healthy", sound), leading_step("healthy", "Nothing now.", sound)) == ("ok", "Nothing now.")
    step = leading_step("healthy", "Nothing now.", bad)
    assert attention("healthy", bad) == "act"
    assert step.startswith(bad["load"].next_step)
    assert bad["voltage"].next_step[1:] in step
    assert "Nothing now" not in step
    assert leading_step("suspect", "Record again.", bad).endswith("For the stator: record again.")
    assert leading_step("fault", "Stop.", bad).startswith("Stop. Also: reduce the load")


@pytest.mark.parametrize("rail", [1.1, 0.9, 0.7, 0.55])
def test_one_clipped_current_still_shows_an_overload(rail):
    peak_a = 1.4 * math.sqrt(2) * MOTOR.rated_current_a
    wave = peak_a * np.sin(2 * np.pi * 49.97 * np.arange(5000) / 5000).clip(-rail, rail)
    load = checked(Recording.from_arrays({"ia": wave}, 5000))["load"]
    assert (load.status, load.current_pct) == ("act", pytest.approx(140, rel=0.04))
