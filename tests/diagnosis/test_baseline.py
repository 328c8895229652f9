import json
from pathlib import Path

import pytest

from interturn import InterturnError, diagnose, learn_baseline, load_baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.methods.sequence import decide, fit_baseline
from interturn.simulation import Asymmetry, Drive, Supply
from tests.bench import DELTA, MOTOR, currents, rebuilt, record, scaled, short, sound_days

FIXTURE = Path(__file__).parents[1] / "fixtures" / "baseline-v1.json"


def test_a_baseline_lowers_the_limit_as_the_headline_promises(sound, baseline):
    coarse, fine = diagnose(sound, motor=MOTOR), diagnose(sound, baseline=baseline)
    promised_pct = float(coarse.headline.rpartition("about ")[2].rstrip("%"))
    assert 12 <= coarse.detection_limit_pct < 20
    assert promised_pct / 3 < fine.detection_limit_pct <= promised_pct
    assert f"{fine.detection_limit_pct:.1f}%" in fine.headline


def test_built_in_asymmetry_is_learnt_and_a_small_short_stands_out():
    asymmetry = Asymmetry(turns_pct=2, leakage_pct=1.5, leakage_deg=100)
    baseline = learn_baseline(sound_days(DELTA, asymmetry=asymmetry), motor=DELTA)
    assert diagnose(record(DELTA, load=0.6, asymmetry=asymmetry), baseline=baseline).verdict == "healthy"
    result = diagnose(record(DELTA, load=0.6, asymmetry=asymmetry, fault=short("BC", 5)), baseline=baseline)
    assert (result.verdict, result.phase) == ("fault", "BC")
    assert result.severity.ampere_turns_pct == pytest.approx(5, rel=0.1)


def test_without_voltages_a_change_is_suspect_and_names_the_test():
    baseline = learn_baseline(map(currents, sound_days(most_unbalance_pct=0.2)), motor=MOTOR)
    assert diagnose(currents(record(supply=Supply(unbalance_pct=0.2))), baseline=baseline).verdict == "healthy"
    result = diagnose(currents(record(supply=Supply(), fault=short("C", 20))), baseline=baseline)
    assert (result.verdict, result.phase) == ("suspect", "C")


def test_an_unseen_load_widens_the_limit_and_says_so():
    asymmetry = Asymmetry(leakage_pct=3)
    baseline = learn_baseline(sound_days(loads=(0.95, 1), asymmetry=asymmetry), motor=MOTOR)
    seen, unseen = (diagnose(record(load=load, asymmetry=asymmetry), baseline=baseline) for load in (1, 0.05))
    assert (seen.verdict, unseen.verdict) == ("healthy", "healthy")
    assert seen.residual.in_range and not unseen.residual.in_range
    assert unseen.detection_limit_a > seen.detection_limit_a


def test_a_supply_that_never_varied_leaves_room_for_one_that_does():
    baseline = learn_baseline(sound_days(most_unbalance_pct=0), motor=MOTOR)
    assert diagnose(record(supply=Supply(unbalance_pct=2), temperature_c=30), baseline=baseline).verdict == "healthy"


@pytest.mark.parametrize(
    "settings",
    [
        {"recording": currents(record())},
        {"recording": record(load=0.3, supply=Supply(frequency_hz=25, drive=Drive()))},
        {"recording": record(DELTA), "motor": DELTA},
    ],
    ids=["no voltages", "another speed", "another motor"],
)
def test_a_baseline_that_does_not_apply_is_set_aside(settings, baseline):
    result = diagnose(**settings, baseline=baseline)
    assert (result.verdict, result.residual.reference) == ("healthy", "nameplate")
    assert "baseline was not used" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (record(fault=short()), "looks faulty"),
        (record(fault=short("A", 8)), "beside the others"),
        (record(fault=short("A", 8, start_s=0.5)), "looks faulty"),
        (scaled(record(), ia=-1), "miswired"),
        (record(duration_s=0.03), "too short"),
        (rebuilt(record(), keep=["ia"]), "one current"),
    ],
)
def test_a_bad_recording_is_refused_by_name(bad, words):
    with pytest.raises(InterturnError, match=f"{words}"):
        learn_baseline([*sound_days(), bad], motor=MOTOR)


@pytest.mark.parametrize("version", [1, 2])
def test_each_stored_format_still_opens(version, sound):
    path = FIXTURE.with_name(f"baseline-v{version}.json")
    stored = load_baseline(path)
    assert [[each.real, each.imag] for each in stored.coefficients] == json.loads(path.read_text())["coefficients"]
    assert diagnose(sound, baseline=stored).verdict == "healthy"
    assert diagnose(record(fault=short("A", 6)), baseline=stored).phase == "A"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "[]", "not a baseline"),
        (lambda text: json.dumps(json.loads(text) | {"version": 99}), "Upgrade"),
        (lambda text: json.dumps(json.loads(text) | {"scatter_a": float("nan")}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"coefficients": [[1, 0]]}), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(spoil, words, tmp_path):
    path = tmp_path / "baseline.json"
    path.write_text(spoil(FIXTURE.read_text()))
    with pytest.raises(InterturnError, match=words):
        load_baseline(path)


def test_leads_moved_on_by_a_phase_are_no_fault():
    asymmetry = Asymmetry(turns_pct=3, turns_deg=50)
    baseline = learn_baseline(sound_days(asymmetry=asymmetry), motor=MOTOR)
    moved = {f"{kind}{x}": lambda s, role=f"{kind}{y}": s[role] for kind in "iv" for x, y in ("ab", "bc", "ca")}
    result = diagnose(rebuilt(record(asymmetry=asymmetry), **moved), baseline=baseline)
    assert result.verdict == "suspect"
    assert "same conductor" in result.next_step


def test_a_baseline_remembers_its_instrument(baseline):
    assert baseline.instrument.sample_rate_hz == 5000
    assert not diagnose(record(), baseline=baseline).notes
    assert "instrument" in diagnose(record(sample_rate_hz=4000), baseline=baseline).notes[0]


def test_a_baseline_on_an_unstated_drive_does_not_learn_the_controller():
    def held(v2_v, load):
        """The controller answers V2 with a small I2 of the opposite sign."""
        point = OperatingPoint(frequency_hz=40, i1_a=load * 5 - 3.5j, i2_a=-0.02 * v2_v, v1_v=185, v2_v=v2_v)
        return Measurement(points=(point,))

    baseline = fit_baseline([held(0.3 * (1 + step) * 1j**step, step / 8) for step in range(8)], motor=MOTOR)
    assert baseline.coefficients[0] == pytest.approx(1)
    assert decide(held(8, 0.5), MOTOR, baseline).flagged


@pytest.mark.parametrize("gains", [(1.01, 0.992, 1.0), (0.99, 1.0, 1.009), (1.006, 1.01, 0.991)])
def test_probes_that_all_drifted_are_no_fault(gains, sound, baseline):
    result = diagnose(scaled(sound, **dict(zip(("va", "vb", "vc"), gains, strict=True))), baseline=baseline)
    assert (result.verdict, result.cause) == ("suspect", "sensor")
