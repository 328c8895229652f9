"""False alarms, and how soon shorts are flagged, in simulated meters' logs. `--quick` runs a tenth, on other seeds."""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks import print_table
from interturn.simulation.meter import Meter
from tests.logs import plants

QUICK = "--quick" in sys.argv
FIRST_SEED = 0 if QUICK else 100_000
WEEK, WITHIN = 10_080, 20
RELAY_UNBALANCE = 0.1
# The meter, whether the nameplate is given, the short's size, and the numbers of sound weeks and of shorts.
KINDS = {
    "**Four digits**": (Meter(), True, 5, 200, 400),
    "**Three digits**": (Meter(digits=3), True, 10, 200, 400),
    "Four digits, a smaller short": (Meter(), True, 3, 0, 100),
    "No power factor": (Meter(power_factor=False), True, 5, 30, 100),
    "No nameplate": (Meter(), False, 5, 30, 100),
    "Columns read in turn, over a whole interval": (Meter(skew=1), True, 5, 30, 100),
    "Means of ten minutes": (Meter(interval_s=600, averaging=10), True, 5, 30, 100),
    "Whole amperes, motors of 55 to 400 kW": (Meter(current_step_a=1), True, 10, 30, 100),
    "Currents only": (Meter(voltages=False, power_factor=False), True, 30, 30, 100),
}


def draw(seed, count, meter, **short):
    power_kw = (55, 400) if meter.current_step_a else (2.2, 2000)
    return plants.draw(FIRST_SEED + seed, count, meter=meter, power_kw=power_kw, **short)


def relay_alarms(case):
    """The usual alarm: a current 10% away from the mean of the three, in three readings in a row."""
    currents_a = case.readings.currents_a[case.readings.currents_a.min(axis=1) > 0]
    over = np.abs(currents_a / currents_a.mean(axis=1, keepdims=True) - 1).max(axis=1) > RELAY_UNBALANCE
    return bool(np.any(over[2:] & over[1:-1] & over[:-2]))


def sound_row(name, meter, plate, weeks):
    verdicts, limits, alarms = Counter(), [], 0
    for seed in range(weeks):
        case = draw(seed, round(WEEK * 60 / meter.interval_s), meter)
        found = plants.diagnose(case, motor=case.motor if plate else None)
        verdicts[found.verdict] += 1
        alarms += relay_alarms(case)
        if found.verdict == "healthy":
            limits.append(300 * found.detection_limit_a / case.motor.rated_current_a)
    counts = [verdicts[verdict] for verdict in ("fault", "suspect", "inconclusive")]
    return [name, weeks, *counts, "{:.1f}; {:.1f}".format(*np.quantile(limits, [0.5, 0.95])), alarms]


def short_row(name, meter, plate, size_pct, cases):
    counts, errors = Counter(), []
    for seed in range(1000, 1000 + cases):
        onset = int(np.random.default_rng(seed).integers(150, 1440))
        case = draw(seed, onset + 600, meter, size_pct=size_pct, onset=onset)
        # The log ends with the twentieth reading in which the shorted motor ran.
        shorted = onset + np.flatnonzero(case.readings.currents_a[onset:, 0] > 0)[:WITHIN]
        case = replace(case, readings=case.readings[: shorted[-1] + 1])
        found = plants.diagnose(case, motor=case.motor if plate else None)
        late = [abs(event.start_s / meter.interval_s - shorted[0]) for event in found.events if event.to_end]
        flagged = found.verdict in ("suspect", "fault") and bool(late)
        # Without a nameplate a star is assumed, so a delta's winding cannot be named.
        counts["nameable"] += (nameable := plate or case.motor.connection == "star")
        counts["phase"] += flagged and nameable and found.phase == case.short.phase
        counts["wrong"] += flagged and nameable and found.phase not in (None, case.short.phase)
        counts["flagged"] += flagged
        counts["fault"] += flagged and found.verdict == "fault"
        counts["timed"] += flagged and late[0] <= 2
        counts["relay"] += relay_alarms(case)
        if flagged:
            errors.append(abs(300 * found.events[-1].residual_a / case.motor.rated_current_a - size_pct))
    flagged, fault, timed, relay = (f"{counts[key] / cases:.1%}" for key in ("flagged", "fault", "timed", "relay"))
    right, wrong = (f"{counts[key] / counts['nameable']:.1%}" for key in ("phase", "wrong"))
    return [name, size_pct, cases, flagged, fault, right, wrong, timed, f"{np.median(errors):.1f}", relay]


def other_loads(cases):
    for name, make in (("A feeder, a third of it the motor", plants.feeder), ("A drive's input", plants.drive_input)):
        for reported in ("yes", "no"):
            verdicts = Counter()
            for seed in range(2000, 2000 + cases):
                case = make(draw(seed, 1440, Meter(), stops_per_day=0), seed)
                verdicts[plants.diagnose(case if reported == "yes" else plants.without_power_factor(case)).verdict] += 1
            yield [name, reported, *(verdicts[key] for key in ("inconclusive", "healthy", "suspect", "fault"))]


def drifts(cases):
    for name, column, gain in (("A current, by 3%", "currents_a", 1.03), ("A voltage, by 0.6%", "voltages_v", 1.006)):
        verdicts = Counter()
        for seed in range(3000, 3000 + cases):
            case = draw(seed, 720, Meter())
            getattr(case.readings, column)[360:, seed % 3] *= gain if seed % 5 < 3 else 1 / gain
            verdicts[plants.diagnose(case).verdict] += 1
        yield [name, *(verdicts[key] for key in ("fault", "suspect", "healthy", "inconclusive"))]


def main():
    part = 10 if QUICK else 1
    print_table(
        [
            *("Simulated sound motors", "Weeks", "`fault` (target: 0)", "`suspect`", "`inconclusive`"),
            *("Stated limit: median; 95th percentile", "A relay's 10% alarm"),
        ],
        [sound_row(name, meter, plate, weeks // part) for name, (meter, plate, _, weeks, _) in KINDS.items() if weeks],
    )
    print_table(
        [
            *("Simulated shorts, after 20 readings", "Size", "Logs", "Flagged (target: 99%)", "As `fault`"),
            *("Right phase (target: 95%)", "Wrong phase", "Onset within 2 readings", "Median error of size"),
            "A relay's 10% alarm",
        ],
        [short_row(name, meter, plate, size, cases // part) for name, (meter, plate, size, _, cases) in KINDS.items()],
    )
    print_table(
        [
            "Simulated days of other loads",
            "Power factor",
            "`inconclusive` (right)",
            "`healthy`",
            "`suspect`",
            "`fault`",
        ],
        other_loads(50 // part),
    )
    print_table(
        [
            "Simulated sound motors whose transformer drifts",
            "`fault`",
            "`suspect` (right)",
            "`healthy`",
            "`inconclusive`",
        ],
        drifts(50 // part),
    )


if __name__ == "__main__":
    main()
