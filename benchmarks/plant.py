"""Weeks of a simulated plant, through the same clock checks, history and bus events as a server's.

`python -m benchmarks.plant SEED BUSES MINUTES [currents]` runs another plant, and lists what went wrong on standard
error. A bus has 20 motors, and MINUTES is the time between records.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import get_args

import numpy as np

from benchmarks import print_table
from interturn.core.findings.measurement import Measurement
from interturn.fleet.alarming.buses import group_by_event
from interturn.fleet.alarming.ledger import episode_columns
from interturn.fleet.intake import dating
from interturn.fleet.plant import Duty, simulate_bus, simulate_logger
from interturn.history import Entry, Follower
from interturn.simulation import nameplate, random_motor

SEED = 71_000  # The logic was developed on other seeds.
WEEK_MIN = 7 * 1440
START, MINUTE = datetime(2024, 1, 1, tzinfo=UTC), timedelta(minutes=1)
FIXED_RATIO = 0.05
SAG_SHARE = 0.003
SHORTS = {
    "step to 20": (2, lambda after, share: 20.0 * (after >= 0)),
    "step to 5": (10, lambda after, share: 5.05 * (after >= 0)),
    "step to 10 after a probe stepped": (10, lambda after, share: 10.0 * (after >= 0)),
    "growth to 10 in 12 hours": (10, lambda after, share: 10 * np.clip(after / 720, 0, 1)),
    "drift to 5 over the week": (10, lambda after, share: 5.1 * share),
}
SENSORS = ("clamp drifts by 3%", "probe drifts by 1%", "clamp steps by 3%", "probe steps by 1%")
CLOCKS = ("clock restarts", "clock leaps ahead")
MIXED = [*SHORTS, "step to 5", "joint", *SENSORS, *CLOCKS, *["sound"] * 7]
ALL_SOUND = [*SENSORS, *CLOCKS, *["sound"] * 14]


@dataclass
class Result:
    story: str
    duty: str
    phase: str
    minutes: np.ndarray
    running: np.ndarray
    judged: list[datetime]
    onset: int
    """The first record with a fault of the motor, or their number."""
    passes_5: int | None
    alarms: list[dict]
    """Every episode, as the row that a store would hold."""
    while_sound: Counter
    ratio_at: int | None
    limit_pct: float
    clock_told: bool

    def place(self, row: dict) -> int:
        return int(np.searchsorted(self.minutes, (row["raised"] - START) / MINUTE))

    def judged_before(self, row: dict) -> datetime | None:
        return max((time for time in self.judged if time < row["onset"]), default=None)

    def raised(self, *, false: bool) -> list[dict]:
        own = [row for row in self.alarms if row["kind"] == "motor" and not row.get("event")]
        return [row for row in own if (self.place(row) < self.onset) == false]

    def delay(self, place: int | None) -> float:
        """Count running records from the first that passes 5, which is number 1. An earlier alarm gives 0."""
        return np.inf if place is None else int(self.running[self.passes_5 : place + 1].sum())

    @property
    def alarm_delay(self) -> float:
        return self.delay(next(map(self.place, self.raised(false=False)), None))


def sensor_gains(random, story: str, after: np.ndarray, share: np.ndarray) -> dict[str, np.ndarray]:
    if story == "step to 10 after a probe stepped":
        return sensor_gains(random, "probe steps by 1%", share - share[after >= 0][0] / 2, share)
    if story not in SENSORS:
        return {}
    sensor, how, _, size = story.split()
    gains = np.ones((after.size, 3))
    course = share if how == "drifts" else after >= 0
    gains[:, random.integers(3)] += random.choice([-1, 1]) * float(size.removesuffix("%")) / 100 * course
    return {f"{sensor}_gains": gains}


def stamps(story: str, minutes: np.ndarray, after: np.ndarray) -> list[datetime]:
    """Return the logger's times. A clock that goes wrong is set right after six hours."""
    wrong = (after >= 0) & (after < 360) & (story in CLOCKS)
    shift = datetime(2000, 1, 1, tzinfo=UTC) - START if story == "clock restarts" else timedelta(hours=36)
    return [START + MINUTE * minute + shift * bool(off) for minute, off in zip(minutes.tolist(), wrong, strict=True)]


def watch_motor(random, bus, story, duty, voltages) -> Result:
    motor, minutes = random_motor(random), bus.minutes
    begins = 0 if story == "drift to 5 over the week" else random.integers(60, np.searchsorted(minutes, WEEK_MIN - 900))
    phase, after, share = motor.windings[random.integers(3)], minutes - minutes[begins], minutes / minutes[-1]
    onset = begins if story in (*SHORTS, "joint") else minutes.size
    faults = {"short_pct": SHORTS[story][1](after, share)} if story in SHORTS else {}
    faults |= {"joint_pct": 1.5 * (after >= 0) * (story == "joint")} | sensor_gains(random, story, after, share)
    logged = simulate_logger(random, motor, bus, duty, phase=phase, **faults)
    points, follower = list(logged.points(voltages=voltages)), Follower(nameplate(motor))
    clock = dict.fromkeys(["span_start", "span_end", "clock_lead_s", "last_received"]) | {"records": 0, "misdated": 0}
    while_sound, limits, judged, clock_told = Counter(), [], [], True
    for place, (time, point) in enumerate(zip(stamps(story, minutes, after), points, strict=True)):
        now = START + MINUTE * minutes[place]
        believed = bool([time][dating.place(clock, [time], now, backfill=False)])
        clock["records"] += believed
        clock_told &= believed == (time == now)
        if not believed:
            continue
        step = follower.take(Entry(time, point and Measurement(points=(point,))))
        judged += [time] * (step.verdict != "inconclusive")
        if place < onset and point:
            while_sound["records"] += 1
            while_sound["flagged"] += step.points_to_motor
            while_sound["suspect"] += follower.memory.state == "suspect"
            while_sound["ratio"] += abs(point.i2_a / point.i1_a) > FIXED_RATIO
            limits += [step.limit_pct] * (step.verdict == "healthy")
    over_ratio = np.array([bool(point) and abs(point.i2_a / point.i1_a) > FIXED_RATIO for point in points])
    passes_5 = next(iter(np.flatnonzero(logged.ampere_turns_pct >= 5)), None)
    ratio_at = None if passes_5 is None else next(iter(passes_5 + np.flatnonzero(over_ratio[passes_5:])), None)
    alarms, limit_pct = [episode_columns(episode) for episode in follower.episodes], np.median(limits or [np.nan])
    return Result(
        story,
        duty,
        phase,
        minutes,
        logged.running,
        judged,
        onset,
        passes_5,
        alarms,
        while_sound,
        ratio_at,
        limit_pct,
        clock_told,
    )


def run_bus(seed: int, interval_min: float, stories: list[str], voltages: bool) -> tuple[list[Result], int]:
    """Return the motors' results, and the number of events reported during the bus's one."""
    random, minutes = np.random.default_rng(seed), np.arange(0, WEEK_MIN, interval_min, dtype=np.float64)
    begins = random.uniform(120 * interval_min, WEEK_MIN - 90 * interval_min)
    event = (begins <= minutes) & (begins + random.uniform(20, 90) * interval_min > minutes)
    bus = simulate_bus(random, minutes, event, sag_share=SAG_SHARE)
    duties = random.permutation(get_args(Duty) * 4)
    results = [watch_motor(random, bus, *case, voltages) for case in zip(stories, duties, strict=True)]
    for number, result in enumerate(results, 1):
        for row in result.alarms:
            row |= {"motor_id": number, "bus": "bus", "log": []}
    rows = [row for result in results for row in result.alarms]
    events = group_by_event(rows, lambda row: results[row["motor_id"] - 1].judged_before(row))
    for row in (row for event in events for row in event):
        row["event"] = True
    return results, len(events)


def explain_misses(results: list[Result]) -> None:
    for number, result in enumerate(results):
        late = result.passes_5 is not None and result.story in SHORTS and result.alarm_delay > SHORTS[result.story][0]
        if late or result.raised(false=True):
            raised = [(result.place(row), row["headline"]) for row in result.alarms if row["kind"] != "supply"]
            print(number, result.story, result.duty, result.onset, result.passes_5, raised, file=sys.stderr)


def report_sound(results: list[Result], events: list[int]) -> None:
    counts = sum((result.while_sound for result in results), Counter())
    print_table(
        ("Rule", f"False winding alarms, in {counts['records']:,} records of sound motors"),
        [
            ("The fleet's alarm", sum(len(result.raised(false=True)) for result in results)),
            ("State `suspect`, which raises no alarm", f"{counts['suspect']:,} records"),
            ("Each record's own verdict, with the same baselines", f"{counts['flagged']:,} records"),
            (f"I2/I1 above {FIXED_RATIO:.0%}", f"{counts['ratio']:,} records"),
        ],
    )
    limit_pct = np.nanmedian([result.limit_pct for result in results])
    changed = sum("probe" in result.story or "clamp" in result.story for result in results)
    alarmed = Counter(
        "probe" in r.story or "clamp" in r.story for r in results if any(row["kind"] == "sensor" for row in r.alarms)
    )
    print(
        f"Of {changed} motors whose clamp or probe changed, {alarmed[True]} had a "
        f"sensor alarm, and so had {alarmed[False]} of the others. {sum(not r.clock_told for r in results)} had "
        f"a wrong time believed or a right one doubted. The {len(events)} supply events and the sags gave "
        f"{sum(events)} bus alarms. The median detection limit was {limit_pct:.1f}%.\n"
    )


def report_faults(results: list[Result]) -> None:
    rows = []
    for story, (target, _) in SHORTS.items():
        cases = [result for result in results if result.story == story and result.passes_5 is not None]
        delays = [result.alarm_delay for result in cases]
        named = Counter((row["cause"], row["phase"] == r.phase) for r in cases for row in r.raised(false=False)[-1:])
        rows.append(
            (
                story,
                len(cases),
                f"{sum(delay <= target for delay in delays)} within {target}",
                "missed" if np.isinf(max(delays, default=0)) else max(delays, default=0) or "before it passed 5",
                named["inter_turn", True],
                named["connection", True] + named["connection", False],
                sum(result.delay(result.ratio_at) <= target for result in cases),
            )
        )
    headings = ("Short", "Motors", "Alarmed in time", "Slowest (records)", "Named, with its phase", "Called a joint")
    print_table((*headings, "I2/I1 in time"), rows)
    joints = Counter(row["cause"] for r in results if r.story == "joint" for row in r.raised(false=False)[-1:])
    print(
        f"Of {sum(r.story == 'joint' for r in results)} bad joints, {joints.total()} alarmed: {joints['connection']} "
        f"named as a joint, {joints['unknown']} left open and {joints['inter_turn']} called a short.\n"
    )


def run(seed: int, buses: int, interval_min: int, *, voltages: bool = True, stories: list[str] = MIXED) -> None:
    runs = [run_bus(seed + number, interval_min, stories, voltages) for number in range(buses)]
    results = [result for each, _ in runs for result in each]
    every = "a record a minute" if interval_min == 1 else f"a record every {interval_min} minutes"
    print(f"**{'With voltages' if voltages else 'Currents only'}, {len(results):,} motor-weeks, {every}.**\n")
    report_sound(results, [events for _, events in runs])
    if stories is MIXED:
        report_faults(results)
    explain_misses(results)


def main() -> None:
    run(SEED, 50, 30, stories=ALL_SOUND)
    run(SEED + 1000, 5, 15)
    run(SEED + 2000, 1, 1)
    run(SEED + 3000, 2, 10, voltages=False)


if __name__ == "__main__":
    if sys.argv[1:]:
        run(*map(int, sys.argv[1:4]), voltages="currents" not in sys.argv)
    else:
        main()
