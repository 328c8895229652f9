"""The samples and the timeline behind a drive's decision, for the checks, a trained model and the report."""

import math
from dataclasses import dataclass, replace

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES, Channel, unit_of
from interturn.core.findings.results import Timeline
from interturn.core.machine.motor import Motor
from interturn.diagnosis.drive.cycles import WINDOW_CYCLES
from interturn.diagnosis.drive.points import Course, point_of
from interturn.diagnosis.hookup.repair import Hookup
from interturn.diagnosis.stretches import Stretch
from interturn.diagnosis.tracking.scan import Excerpt
from interturn.diagnosis.tracking.steady import runs
from interturn.features.residual import unexplained_i2
from interturn.methods.sequence import Decision

_STEADY_SPEED, _STEADY_CURRENT = 0.01, 0.1  # either side of the frequency, and of the current over the rated one
_STARTS_TRIED = 12
_PLOTTED_MEANS = 100


@dataclass(frozen=True, eq=False)
class DriveSamples:
    course: Course
    hookup: Hookup
    kept: list[Excerpt]
    motor: Motor | None

    def stretch(self, decision: Decision | None, longest_s: float) -> Stretch | None:
        """Return the longest nearly steady stretch around the voltage of the decision, with the hook-up corrected."""
        frames, last = self.course.frames, self.kept[-1]
        at_hand = frames.time_s < last.start_s + last.recording.duration_s
        if decision and decision.change and not decision.change.brief:
            at_hand &= (frames.time_s > decision.change.start_s) & (frames.time_s < decision.change.end_s)
        if not at_hand.any():
            return None
        high = np.flatnonzero(at_hand & (frames.v1_v >= 0.8 * frames.v1_v[at_hand].max()))
        candidates = []
        for start in high[:: 1 + high.size // _STARTS_TRIED]:
            alike = at_hand & (np.abs(frames.frequency_hz / frames.frequency_hz[start] - 1) < _STEADY_SPEED)
            alike = np.flatnonzero(
                alike & (np.abs(frames.i1_a - frames.i1_a[start]) < _STEADY_CURRENT * self.course.rated_a)
            )
            candidates += runs(alike, np.diff(frames.time_s[alike]) * frames.frequency_hz[start] > 1.5)
        run = max(candidates, key=len)
        point = point_of(self.course, run)
        margin_s = WINDOW_CYCLES / 2 / point.frequency_hz
        start_s, end_s = frames.time_s[run[0]] - margin_s, frames.time_s[run[-1]] + margin_s
        kept = next(each for each in reversed(self.kept) if each.start_s <= frames.time_s[run[0]])
        start_s = max(start_s, kept.start_s)
        part = kept.recording.between(start_s - kept.start_s, min(end_s, start_s + longest_s) - kept.start_s)
        assert self.hookup.voltages is not None
        lines = np.vstack([self.hookup.currents, self.hookup.voltages]) @ np.array(list(part.signals.values()))
        roles = CURRENTS + PHASE_VOLTAGES
        channels = tuple(
            Channel(role.capitalize(), line, unit_of(role), role) for role, line in zip(roles, lines, strict=True)
        )
        return Stretch(start_s, replace(part, channels=channels), point.frequency_hz, point)

    def timeline(self, decision: Decision | None) -> Timeline | None:
        """Return the current and the residual, as means of a few cycles. A gap stands for each stop."""
        frames, change = self.course.frames, decision and decision.change
        width = 1 + frames.time_s.size // _PLOTTED_MEANS
        breaks = np.diff(frames.time_s) * frames.frequency_hz[1:] > 2 * WINDOW_CYCLES
        if change:
            breaks |= np.diff((frames.time_s > change.start_s) & (frames.time_s < change.end_s))
        rows: list[tuple[float, float, float, complex]] = []
        for run in runs(np.arange(frames.time_s.size), breaks):
            for part in np.array_split(run, math.ceil(run.size / width)):
                point = point_of(self.course, part)
                residual_a = unexplained_i2(point, self.motor, decision.baseline if decision else None)
                rows.append((frames.time_s[part].mean(), point.frequency_hz, abs(point.i1_a), residual_a))
            rows.append((frames.time_s[run[-1]] + 1e-6, math.nan, math.nan, complex(math.nan, math.nan)))
        time_s, frequency_hz, current_a, residuals_a = map(np.array, zip(*rows[:-1], strict=True))
        return Timeline(time_s, frequency_hz, current_a, residuals_a, np.isfinite(current_a))
