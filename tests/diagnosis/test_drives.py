"""Motors under current control: from the terminals and from the trace, steady and through a drive cycle."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from interturn import Recording, diagnose, learn_baseline, load_motor, read
from interturn.core.errors import InputError
from interturn.core.findings.baseline import load_baseline
from interturn.diagnosis import diagnose_measurement, diagnose_run, measure
from interturn.simulation import Drive, Joint, Scenario, Supply, nameplate, random_motor, simulate
from tests.drives import SPANNING, Rig

SOURCES = ("terminals", "trace")
CYCLE = ((0, 0, 0), (1.0, 1.0, 0.7), (1.5, 1.15, 0.3), (2.3, 0.3, -0.6), (2.9, -0.6, -0.5), (3.2, -0.7, 0.3))
REVERSE = tuple((time_s, -speed, -load) for time_s, speed, load in CYCLE)


def rig_of(machine):
    """A fresh one each time, so that no test depends on another's draws."""
    return Rig({"cage": 3, "pm": 2}[machine], machine)


def recorded(result, source):
    return result.recording if source == "terminals" else result.trace


@cache
def steady(machine, size=0):
    return simulate(*rig_of(machine).steady(0.6, 0.7, duration_s=0.5, size=size))


@cache
def baselines(machine):
    rig = rig_of(machine)
    results = [simulate(*rig.steady(*point, duration_s=0.5)) for point in SPANNING]
    return {source: learn_baseline([recorded(each, source) for each in results], motor=rig.plate) for source in SOURCES}


def on_cycle(machine, cycle=CYCLE, **more):
    return simulate(*rig_of(machine).case({"cycle": cycle}, duration_s=cycle[-1][0], **more))


def edited(recording, **signals):
    channels = {channel.role: channel.values for channel in recording.channels} | signals
    kept = {role: values for role, values in channels.items() if values is not None}
    return Recording.from_arrays(kept, recording.sample_rate_hz)


def test_a_ramp_leaks_nothing_and_a_planted_v2_is_recovered():
    times_s = np.arange(10_000) / 5000
    speed = 0.3 + 0.35 * times_s
    turning = np.exp(2j * np.pi * 50 * np.cumsum(speed) / 5000)
    lines = np.sqrt(2) * np.exp(-2j * np.pi / 3 * np.arange(3))[:, None]
    voltages = (lines * 230 * speed * (turning + 0.004 * np.exp(-0.7j) * turning.conj())).real
    currents = (lines * (2 + 2 * times_s) * np.exp(-0.6j) * turning).real
    recording = Recording.from_arrays(
        dict(zip(["ia", "ib", "ic", "va", "vb", "vc"], [*currents, *voltages], strict=True)), 5000
    )
    points = measure(recording, load_motor("celma-3kw").model_copy(update={"supply": "vector"})).result.points
    assert len(points) > 2
    for point in points:
        assert point.v2_v / point.v1_v == pytest.approx(0.004 * np.exp(0.7j), abs=5e-5)
        assert abs(point.i2_a / point.i1_a) < 1e-4


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("machine", ["cage", "pm"])
def test_with_a_baseline_a_sound_drive_has_a_fine_limit_and_a_short_its_phase_and_size(machine, source):
    baseline = baselines(machine)[source]
    sound = diagnose(recorded(steady(machine), source), baseline=baseline)
    assert (sound.verdict, sound.residual.reference) == ("healthy", "baseline")
    assert sound.detection_limit_pct < 3
    result = steady(machine, 20)
    shorted = diagnose(recorded(result, source), baseline=baseline)
    assert (shorted.verdict, shorted.phase) == ("fault", result.truth.phase)
    low, high = shorted.severity.ampere_turns_interval_pct
    assert low < result.truth.ampere_turns_pct < high
    assert ("whenever the shaft turns" in shorted.next_step) == (machine == "pm")


@pytest.mark.parametrize("machine", ["cage", "pm"])
def test_a_cycle_that_brakes_and_reverses_is_judged_against_a_baseline_of_steady_records(machine):
    sound, shorted = on_cycle(machine), on_cycle(machine, size=6)
    for source, baseline in baselines(machine).items():
        assert diagnose(recorded(sound, source), baseline=baseline).verdict == "healthy"
        found = diagnose(recorded(shorted, source), baseline=baseline)
        assert (found.verdict, found.phase) == ("fault", shorted.truth.phase)
        stored = found.measurement.model_validate_json(found.measurement.model_dump_json())
        assert diagnose_measurement(stored, baseline=baseline).severity == found.severity


def test_one_baseline_holds_both_directions_and_vouches_for_none_that_it_has_not_seen(tmp_path):
    sound, shorted = on_cycle("pm", REVERSE, seed=1).trace, on_cycle("pm", REVERSE, size=6)
    assert diagnose(sound, baseline=baselines("pm")["trace"]).residual.reference == "nameplate"
    both_ways = [on_cycle("pm", cycle).trace for cycle in (CYCLE, REVERSE)]
    learn_baseline(both_ways, motor=rig_of("pm").plate).save(tmp_path / "hoist.json")
    found = diagnose(sound, baseline=tmp_path / "hoist.json")
    assert (found.verdict, found.residual.reference, found.point.reversed_rotation) == ("healthy", "baseline", True)
    assert diagnose(shorted.trace, baseline=tmp_path / "hoist.json").phase == shorted.truth.phase


def test_a_cycle_tells_the_drives_sensor_and_a_joint_from_a_short():
    baseline, base_ohm = baselines("pm")["trace"], rig_of("pm").motor.base_impedance_ohm
    drifted = diagnose(on_cycle("pm", drift=0.03).trace, baseline=baseline)
    assert (drifted.verdict, drifted.cause, drifted.explanations[0].name) == ("suspect", "sensor", "drive_sensor")
    loose = diagnose(on_cycle("pm", joint=Joint(line="B", resistance_ohm=0.04 * base_ohm)).trace, baseline=baseline)
    assert (loose.verdict, loose.cause, loose.phase) == ("fault", "connection", "B")


@pytest.mark.parametrize(("size", "end_s"), [(8, None), (60, 1.26)], ids=["an onset", "a burst"])
def test_a_short_that_begins_in_a_ramp_is_an_event_without_any_baseline(size, end_s):
    result = on_cycle("cage", size=size, short={"start_s": 1.15, "end_s": end_s})
    for source in SOURCES:
        found = diagnose(recorded(result, source), motor=rig_of("cage").plate)
        (event,) = found.events
        assert found.phase == result.truth.phase
        assert (event.start_s, event.to_end) == (pytest.approx(1.15, abs=0.04), end_s is None)


@pytest.mark.parametrize("roles", [("va", "vb", "vc"), ("vb",), ("ia", "ib", "ic")])
def test_a_dropout_of_one_sample_is_no_short_wherever_it_falls(roles):
    recording, plate = steady("cage").recording, rig_of("cage").plate
    for place in range(20, 2500, 130):
        kept = np.arange(recording.samples) != place
        dropped = edited(recording, **{role: recording.signals[role] * kept for role in roles})
        assert diagnose(dropped, motor=plate).verdict == "healthy"


@pytest.mark.parametrize("start_s", [0.2, 0.208, 0.216])
@pytest.mark.parametrize("machine", ["cage", "pm"])
def test_a_short_of_three_cycles_is_not_taken_for_a_glitch(machine, start_s):
    rig = rig_of(machine)
    short = {"start_s": start_s, "end_s": start_s + 3 / (0.8 * rig.motor.rated_frequency_hz)}
    result = simulate(*rig.case({"speed": 0.8}, duration_s=0.5, load=0.6, size=40, short=short))
    found = diagnose(result.recording, motor=rig.plate)
    assert (len(found.events), found.phase) == (1, result.truth.phase)


def test_a_baseline_never_learns_the_controller_and_keeps_to_its_source(tmp_path):
    both = baselines("cage")
    assert both["trace"].coefficients[0] == pytest.approx(1)
    both["trace"].save(tmp_path / "trace.json")
    assert load_baseline(tmp_path / "trace.json") == both["trace"]
    found = diagnose(steady("cage").recording, baseline=both["trace"])
    assert found.residual.reference == "nameplate"
    assert any("learnt from a drive's own trace" in note for note in found.notes)
    with pytest.raises(InputError, match="one kind"):
        learn_baseline([steady("cage").recording, steady("cage").trace], motor=rig_of("cage").plate)


def test_records_at_several_torques_are_judged_together():
    rig, baseline = rig_of("pm"), baselines("pm")["trace"]
    traces = [simulate(*rig.steady(0.6, torque, duration_s=0.5)).trace for torque in (0.2, -0.5, 0.9)]
    skewed = [edited(each, **dict.fromkeys(each.trace), **each.signals) for each in traces]
    skewed = [replace(edited(each, ia=1.04 * each.signals["ia"]), commanded_voltages=True) for each in skewed]
    found = diagnose_run([measure(each, rig.plate).result for each in skewed], baseline=baseline)
    assert found.explanations[0].name == "drive_sensor"


@pytest.mark.parametrize(
    "settings",
    [
        {"drive": {"record": "pulses"}, "sample_rate_hz": 250_000, "duration_s": 0.25},
        {"drive": {"record": "commands"}},
        {"drive": {"record": "trace"}, "sample_rate_hz": 1000},
        {"drive": {"record": "trace"}, "supply": Supply(rotation="ACB")},
        {"drive": {}, "load": 0},
    ],
    ids=["pulses", "commands", "slow trace", "A-C-B", "idle"],
)
def test_other_ways_of_recording_work_without_a_baseline(settings):
    rig, settings = rig_of("pm"), {"duration_s": 0.5, "load": 0.6} | settings
    drive = settings.pop("drive") | {"speed": 0.8}
    assert diagnose(simulate(*rig.case(drive, **settings)).recording, motor=rig.plate).verdict == "healthy"
    result = simulate(*rig.case(drive, size=50, **settings))
    found = diagnose(result.recording, motor=rig.plate)
    assert (found.verdict, found.phase) == ("fault", result.truth.phase)


def test_a_trace_needs_no_nameplate_and_a_nameplate_without_slip_is_taken_for_magnets():
    assert diagnose(steady("cage").trace).verdict == "healthy"
    result = steady("pm", 50)
    assert diagnose(result.trace).phase == result.truth.phase
    unstated = rig_of("pm").plate.model_copy(update={"machine": None, "supply": None})
    assert diagnose(result.trace, motor=unstated).severity == diagnose(result.trace, motor=rig_of("pm").plate).severity


def test_stated_inductances_give_the_size():
    result = steady("pm", 50)
    found = diagnose(result.recording, motor=rig_of("pm").motor, baseline=None)
    assert found.severity.ampere_turns_pct == pytest.approx(result.truth.ampere_turns_pct, rel=0.15)


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: {"ib": -s["ib"]},
        lambda s: {role: -s[role] for role in ("ia", "ib", "ic")},
        lambda s: {"ib": s["ic"], "ic": s["ib"]},
        lambda s: {"vb": -s["vb"]},
        lambda s: {"ic": None, "va": None, "vb": None, "vc": None, "vab": s["va"] - s["vb"], "vbc": s["vb"] - s["vc"]},
        lambda s: {"ia": np.where(np.arange(s["ia"].size) == 1200, np.nan, s["ia"])},
    ],
    ids=["one clamp reversed", "all reversed", "clamps swapped", "probe reversed", "two and two", "a gap"],
)
@pytest.mark.parametrize("machine", ["cage", "pm"])
def test_a_wrong_hookup_is_put_right(machine, edit):
    recording, plate = steady(machine, 50).recording, rig_of(machine).plate
    right, found = (diagnose(each, motor=plate) for each in (recording, edited(recording, **edit(recording.signals))))
    assert found.phase == right.phase == steady(machine, 50).truth.phase
    assert found.residual.value_a == pytest.approx(right.residual.value_a, rel=0.15)


@pytest.mark.parametrize(
    ("source", "edit", "words"),
    [
        ("terminals", lambda s: dict.fromkeys(["va", "vb", "vc"]), "currents alone"),
        ("terminals", lambda s: {role: s[role] / 100 for role in ("va", "vb", "vc")}, "do not fit the nameplate"),
        ("terminals", lambda s: {role: s[role] / 100 for role in ("ia", "ib", "ic")}, "next to nothing"),
        ("terminals", lambda s: {"ia": s["ia"].clip(-0.7 * s["ia"].max(), 0.7 * s["ia"].max())}, "clipped"),
        (
            "terminals",
            lambda s: {role: np.random.default_rng(len(s[role])).normal(size=2500) for role in s},
            "not running",
        ),
        ("terminals", lambda s: {role: values[:200] for role, values in s.items()}, "too short"),
        ("trace", lambda s: {"theta": np.unwrap(s["theta"]) / 2}, "do not fit the nameplate"),
        ("trace", lambda s: {"theta": -s["theta"]}, "does not fit its voltages"),
        ("trace", lambda s: {"iq": -s["iq"], "vq": -s["vq"]}, "does not fit its voltages"),
    ],
)
def test_what_could_hide_a_short_is_never_healthy(source, edit, words):
    recording = recorded(steady("cage"), source)
    found = diagnose(edited(recording, **edit(recording.trace or recording.signals)), motor=rig_of("cage").plate)
    assert found.verdict == "inconclusive"
    assert words in found.headline


def test_an_i2_that_its_v2_explains_is_no_fault_but_widens_the_limit():
    motor = random_motor(5, power_kw=(5, 50))
    plate = nameplate(motor).model_copy(update={"supply": "vector"})  # as any drive of unknown kind is taken to be
    supplies = (Supply(frequency_hz=35, drive=Drive(), unbalance_pct=percent) for percent in (0, 2))
    recordings = (simulate(motor, Scenario(duration_s=0.5, supply=supply)).recording for supply in supplies)
    even, uneven = (diagnose(recording, motor=plate) for recording in recordings)
    assert even.verdict == "healthy"
    assert uneven.verdict != "fault"
    assert uneven.detection_limit_pct > even.detection_limit_pct + 5


def test_pieces_give_the_verdict_of_the_whole():
    recording, plate = on_cycle("cage", size=50).recording, rig_of("cage").plate
    whole = diagnose(recording, motor=plate)
    pieces = diagnose((recording.between(start_s, start_s + 0.8) for start_s in (0, 0.8, 1.6, 2.4)), motor=plate)
    assert pieces.phase == whole.phase
    assert pieces.residual.value_a == pytest.approx(whole.residual.value_a, rel=0.1)


def test_a_pm_drive_from_another_simulator(shared):
    folder = shared / "cases" / "verdicts"
    motor = load_motor(folder / "pm-drive.toml").model_copy(update={"machine": "pm", "supply": "vector"})
    found = diagnose(read(folder / "vector_pm.csv"), motor=motor)
    assert (found.verdict, found.phase) == ("fault", "B")
    assert found.severity.ampere_turns_pct == pytest.approx(36, rel=0.2)


def test_a_stored_baseline_of_a_drive_opens_with_both_its_directions():
    baseline = load_baseline(Path(__file__).parents[1] / "fixtures" / "baseline-v2-drive.json")
    for cycle in (CYCLE, REVERSE):
        found = diagnose(on_cycle("pm", cycle, seed=2).trace, baseline=baseline)
        assert (found.verdict, found.residual.reference) == ("healthy", "baseline")
