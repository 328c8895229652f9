"""Lead a log's spells through the history, and find when each episode began."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from interturn.core.data.readings import moment
from interturn.core.findings.baseline import Baseline
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray
from interturn.features.residual import explain
from interturn.history import METER, Entry, Follower, Step
from interturn.logs.preparation import Prepared
from interturn.logs.spells import Spells

_LONGEST_SKIP = 24
_SETTLED_STEPS = 6
_QUIET_SHARE, _SAME_SHARE = 0.6, 0.3
_SAME_LOAD = 0.08


@dataclass(frozen=True, eq=False)
class Stretch:
    """Judged spells in which the same trouble went on."""

    steps: list[Step]
    """Those that were flagged."""
    start_s: float
    end_s: float
    from_start: bool
    to_end: bool

    @property
    def residual_a(self) -> complex:
        """The usual residual towards its end."""
        newest = np.array([residual_of(step) for step in self.steps[-5:]])
        return complex(np.median(newest.real), np.median(newest.imag))


@dataclass(frozen=True, eq=False)
class Followed:
    follower: Follower
    steps: list[Step]
    places: list[int]
    """The spell of each step."""
    residuals_a: ComplexArray
    """Of every spell, by the baseline of its time."""


def follow_spells(spells: Spells, motor: Motor | None, baseline: Baseline | None) -> Followed:
    """Follow the spells as records. Those that only repeat what the last one showed are passed over, for speed."""
    follower = Follower(motor, rules=METER, baseline=baseline)
    steps: list[Step] = []
    places: list[int] = []
    residuals_a, settled, state = [], 0, None
    for place, spell in enumerate(spells):
        point = spell.measurement.points[0]
        residual_a = explain(point, follower.motor, follower.memory.learner.baseline).residual_a
        residuals_a.append(residual_a)
        may_skip = settled >= _SETTLED_STEPS and place - places[-1] < _LONGEST_SKIP and place < len(spells) - 5
        if may_skip and _repeats(steps[-1], residual_a, point.i1_a):
            continue
        step = follower.take(Entry(moment(spell.end_s), spell.measurement))
        memory = follower.memory
        learning = memory.state == "learning" or memory.learner.warming_left
        settled = settled + 1 if state == (memory.state, step.flagged) and not learning else 0
        state = memory.state, step.flagged
        steps.append(step)
        places.append(place)
    # The trend is easier to read if the spells that founded the baseline are shown against it too.
    founded = next((index for index, step in enumerate(steps) if (step.version or 0) > 0), len(steps) - 1)
    for step, place in zip(steps[:founded], places, strict=False):
        if step.learnt and step.decision:
            residuals_a[place] = explain(step.decision.point, step.motor, steps[founded].baseline).residual_a
    return Followed(follower, steps, places, np.array(residuals_a))


def residual_of(step: Step) -> complex:
    return step.residual.value_a if step.residual else 0j


def _repeats(last: Step, residual_a: complex, i1_a: complex) -> bool:
    """Whether a spell is well inside the threshold at a load that is known, or has the last one's residual."""
    if last.decision is None:
        return False
    residual, last_a = last.decision.residual, abs(last.decision.point.i1_a)
    if last.flagged or abs(residual_a) > _QUIET_SHARE * residual.threshold_a:
        return abs(residual_a - residual.value_a) < _SAME_SHARE * abs(residual.value_a) and (
            last.flagged == (abs(residual_a) > residual.threshold_a)
        )
    low_a, high_a = last.baseline.current_range_a if last.baseline else (last_a, last_a)
    return min(low_a, last_a) * (1 - _SAME_LOAD) < abs(i1_a) < max(high_a, last_a) * (1 + _SAME_LOAD)


def find_stretches(followed: Followed, prepared: Prepared) -> list[Stretch]:
    """Return the stretches of the history's episodes, and the one at the end if the history doubts the motor."""
    follower, steps = followed.follower, followed.steps
    raised = [(episode.onset, episode.cleared) for episode in follower.episodes if episode.kind in ("motor", "sensor")]
    flagged = [index for index, step in enumerate(steps) if step.flagged]
    breaks = [
        0,
        *(place for place, (a, b) in enumerate(pairwise(flagged), 1) if b - a > METER.motor.window),
        len(flagged),
    ]
    stretches = []
    for run in (flagged[start:stop] for start, stop in pairwise(breaks) if stop > start):
        first, last = steps[run[0]].time, steps[run[-1]].time
        to_end = len(steps) - run[-1] <= METER.motor.window
        in_episode = any(onset <= last and first <= (cleared or first) for onset, cleared in raised)
        if (in_episode and len(run) > 1) or (to_end and (follower.memory.state == "suspect" or len(run) == len(steps))):
            stretches.append(_stretch(followed, prepared, run, to_end=to_end))
    return stretches


def _stretch(followed: Followed, prepared: Prepared, run: list[int], *, to_end: bool) -> Stretch:
    spells, steps = prepared.spells, [followed.steps[index] for index in run]
    # The spells that were passed over after the last flagged one were like it.
    first, last = followed.places[run[0]], -1 if to_end else followed.places[run[-1] + 1] - 1
    from_start = first == 0
    start_s = float(spells.start_s[first])
    if not from_start:
        # The change lies within a few spells of the first that was flagged: where single readings part best.
        window = spells.start_s[max(0, first - 4)], spells.end_s[min(first + 1, len(spells) - 1)]
        singles, step = prepared.single_readings(*window, steps[0].motor), steps[0]
        level_a = np.mean([residual_of(step) for step in steps[:3]])
        values_a = np.array(
            [explain(one.measurement.points[0], step.motor, step.baseline).residual_a for one in singles]
        )
        gains = np.abs(values_a) ** 2 - np.abs(values_a - level_a) ** 2
        start_s = float(singles.start_s[np.argmax(gains[::-1].cumsum()[::-1])])
    end_s = float(spells.end_s[last])
    return Stretch(steps, min(start_s, end_s), end_s, from_start, to_end)
