"""Broken bars, sound rotors and pulsating loads on simulated motors of every size, beside statorscope.

python -m benchmarks.rotor [MOTORS [FIRST_SEED]]
"""

import math
import sys
from collections import Counter, defaultdict

import numpy as np
import statorscope
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

import interturn
from benchmarks import print_table
from interturn.simulation import LoadChange, Rotor
from tests.bench import rebuilt
from tests.hard_cases.sites import Site

MOTORS = 160
FIRST_SEED = 170_000  # The check was developed on seeds below 80,000.
DURATION_S = 10.0
RATE_HZ = 2500.0
CHANNELS = {"3 currents, 3 voltages": ("ia", "ib", "ic", "va", "vb", "vc"), "1 current": ("ia",)}
PEER = "statorscope 0.3.0, 1 current"
FLOOR = "Any line above −48 dB, 1 current"
BROKEN = "Broken bar, −42 to −30 dB"
SOUND = "Sound"
PULSATING = "Sound, load pulsating at or near 2·s·f"


def sideband_db(run, supply_hz, beat_hz):
    """The stronger sideband of the noise-free current, by least squares at the true frequencies."""
    current = run.waveforms.currents_a[0, ::5]
    angles = 2 * np.pi * np.outer(5 * np.arange(current.size) / RATE_HZ, supply_hz + beat_hz * np.array([0, -1, 1]))
    fit = np.linalg.lstsq(np.hstack([np.cos(angles), np.sin(angles)]), current)[0]
    fundamental, *sidebands = np.hypot(fit[:3], fit[3:])
    return 20 * math.log10(max(sidebands) / fundamental)


def restless(recording, motor, rng):
    """Add a load that swings at random by 1% of rated current, and mains that wander by 10 mHz."""
    time_s = np.arange(recording.samples) / RATE_HZ

    def noise(corner_hz, order):
        series = rng.normal(size=2 * time_s.size)
        for _ in range(order):
            series = lfilter([1], [1, -math.exp(-2 * np.pi * corner_hz / RATE_HZ)], series)
        return series[time_s.size :] / series[time_s.size :].std()

    signals = dict(recording.signals)
    siemens = 0.01 * noise(0.5, 1) * math.sqrt(3) * motor.rated_current_a / motor.rated_voltage_v
    for phase in "abc":
        signals[f"i{phase}"] = signals[f"i{phase}"] + siemens * signals[f"v{phase}"]
    wander_hz = 0.01 * noise(0.05, 2)
    warped_s = time_s + np.cumsum(wander_hz - wander_hz.mean()) / RATE_HZ / motor.rated_frequency_hz
    return interturn.Recording.from_arrays(
        {role: CubicSpline(time_s, values)(warped_s.clip(0, time_s[-1])) for role, values in signals.items()}, RATE_HZ
    )


def cases(site):
    """Yield each case's name, its recording, its true speed and whether it has a shaft line."""
    rng, motor = site.rng, site.motor
    lines = {1: 10 ** rng.uniform(-1, 0)} if rng.random() < 0.5 else {}
    day = site.day(load=rng.uniform(0.5, 1)).model_copy(
        update={"duration_s": DURATION_S, "sample_rate_hz": RATE_HZ, "inertia_s": 10 ** rng.uniform(-1.3, 0.5)}
    )

    def run(bars=0.0, **changes):
        return site.record(day, rotor=Rotor(broken_bars=bars, shaft_lines_pct=lines), **changes)

    def case(name, result, recording=None):
        return name, recording or result.recording, float(result.waveforms.speed_rpm.mean()), bool(lines)

    def beat_hz(result):
        return 2 * (day.supply.frequency_hz - motor.pole_pairs * result.waveforms.speed_rpm.mean() / 60)

    sound = run()
    yield case(SOUND, sound)
    trial = run(0.7)
    wanted_db = -41.8 + 11.5 * rng.random() ** 2
    bars = 0.7 * 10 ** ((wanted_db - sideband_db(trial, day.supply.frequency_hz, beat_hz(trial))) / 20)
    broken = run(bars)
    if sideband_db(broken, day.supply.frequency_hz, beat_hz(broken)) >= -42:
        yield case(BROKEN, broken)
        yield case("Broken bar, restless load and mains", broken, restless(broken.recording, motor, rng))
        elsewhere = LoadChange(swing=rng.uniform(0.02, 0.1), swing_hz=beat_hz(broken) * rng.uniform(0.5, 1.5))
        yield case("Broken bar, load pulsating near 2·s·f", run(bars, load_change=elsewhere))
    swing_hz = beat_hz(sound) * (1 if rng.random() < 0.5 else rng.uniform(0.4, 1.5))
    yield case(PULSATING, run(load_change=LoadChange(swing=10 ** rng.uniform(-1.7, -0.7), swing_hz=swing_hz)))
    yield case("Sound, restless load and mains", sound, restless(sound.recording, motor, rng))
    yield case("Broken bar, at a tenth of rated load", run(bars, load=0.1))


def by_statorscope(recording, plate):
    motor = statorscope.Motor(plate.pole_pairs, line_hz=plate.rated_frequency_hz, rated_rpm=plate.rated_speed_rpm)
    report = statorscope.diagnose(statorscope.Recording.from_array(recording.signals["ia"], RATE_HZ), motor)
    # It also reports faint traces, so it is held to our own limit.
    found = any(fault.kind == "broken_rotor_bar" and fault.strongest_dbc > -48 for fault in report.faults)
    return ("flagged" if found else "ok") if report.clock.trustworthy else "not_assessed", report.slip.rpm


def by_any_line(recording, plate):
    """The trivial rule, with the speed off the nameplate."""
    spectrum = np.abs(np.fft.rfft(recording.signals["ia"] * np.hanning(recording.samples)))
    offset_hz = np.abs(np.arange(spectrum.size) - spectrum.argmax()) / DURATION_S
    near = (offset_hz > 0.45) & (offset_hz < 3 * plate.rated_slip * plate.rated_frequency_hz)
    return "flagged" if spectrum[near].max(initial=0) > 10 ** (
        -48 / 20
    ) * spectrum.max() else "ok", plate.rated_speed_rpm


def main(motors=MOTORS, first_seed=FIRST_SEED):
    counts, speed_errors = defaultdict(Counter), defaultdict(list)
    for seed in range(first_seed, first_seed + motors):
        site = Site(seed)
        for name, recording, speed_rpm, has_line in cases(site):
            answers = {}
            for tool, roles in CHANNELS.items():
                diagnosis = interturn.diagnose(rebuilt(recording, roles), motor=site.plate)
                rotor = diagnosis.checks["rotor"]
                answers[tool] = ("flagged" if rotor.status in ("watch", "act") else rotor.status, rotor.speed_rpm)
            answers[FLOOR] = by_any_line(recording, site.plate)
            if name in (SOUND, BROKEN, PULSATING):  # It takes most of the time.
                answers[PEER] = by_statorscope(recording, site.plate)
            for tool, (answer, found_rpm) in answers.items():
                counts[name, tool][answer] += 1
                if name in (SOUND, BROKEN):
                    speed_errors[tool, has_line].append(abs((found_rpm or math.inf) - speed_rpm))

    tools = [*CHANNELS, PEER, FLOOR]
    names = sorted({name for name, _ in counts}, key=lambda name: (name != BROKEN, name[0], name != SOUND))
    rows = [
        [name, counts[name, FLOOR].total()]
        + [
            " / ".join(str(counts[name, tool][key]) for key in ("flagged", "not_assessed", "ok"))
            if counts[name, tool]
            else "Not run"
            for tool in tools
        ]
        for name in names
    ]
    print_table(["Simulated, 10 s: flagged / not assessed / passed", "Records", *tools], rows)
    rows = [
        [title, len(speed_errors[PEER, has_line])]
        + [sum(error <= 5 for error in speed_errors[tool, has_line]) for tool in tools]
        for title, has_line in (("With a shaft line of −60 to −40 dB", True), ("Without one", False))
    ]
    print_table(["Speed within 5 rpm", "Records", *tools[:3], "The nameplate's speed"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
