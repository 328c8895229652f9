"""The samples and the timeline behind a decision, for the checks, a trained model and the report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES, Channel, Recording
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Timeline
from interturn.core.machine.motor import Motor
from interturn.core.types import IntArray
from interturn.diagnosis.measuring.series import Series
from interturn.diagnosis.measuring.spells import moving_mean
from interturn.diagnosis.tracking.scan import Scan, Window
from interturn.diagnosis.tracking.steady import Steadiness, runs
from interturn.features.residual import explain
from interturn.methods.sequence import Decision


class Stretch(NamedTuple):
    """Steady samples. The recording holds one current or three, and `va`, `vb` and `vc` or no voltage."""

    start_s: float
    recording: Recording
    frequency_hz: float
    point: OperatingPoint | None


@dataclass(frozen=True, eq=False)
class Frames:
    """A tracked recording, and the frames that each of its operating points was averaged from."""

    scan: Scan
    steadiness: Steadiness
    of_points: Mapping[OperatingPoint | None, IntArray] = field(default_factory=dict)
    """The first is the main state's. With one current its key is None."""
    series: Series | None = None
    smoothing_frames: int = 1
    motor: Motor | None = None

    def stretch(self, decision: Decision | None, longest_s: float) -> Stretch | None:
        """Return the steady samples that a decision rests on, or the main state's, with the hook-up corrected."""
        if not self.of_points:
            return None
        point = next(iter(self.of_points))
        if decision and decision.point in self.of_points and not (decision.change and decision.change.brief):
            point = decision.point
        frames = self.of_points[point]
        window = self.scan.window(*self._span_s(frames), longest_s)
        if window is None:
            return None
        start_time = None if window.rows.start else window.piece.start_time
        recording = replace(window.piece, channels=self._corrected(window), start_time=start_time)
        frequency_hz = point.frequency_hz if point else float(self.scan.track.frequency_hz[frames].mean())
        return Stretch(window.start_s, recording, frequency_hz, point)

    def _span_s(self, frames: IntArray) -> tuple[float, float]:
        """Return the times of the longest unbroken run among these frames."""
        track, duration_s = self.scan.track, self.scan.duration_s
        if track.time_s.size == 1:
            return 0.0, duration_s
        time_s, cycle_s = track.time_s[frames], 1 / float(track.frequency_hz[frames[0]])
        run = max(runs(frames, time_s[1:] - time_s[:-1] > 1.4 * cycle_s), key=len)
        start_s, end_s = float(track.time_s[run[0]]) - 0.9 * cycle_s, float(track.time_s[run[-1]]) + 0.9 * cycle_s
        return 0.0 if start_s < 0.3 * cycle_s else start_s, duration_s if end_s > duration_s - cycle_s else end_s

    def _corrected(self, window: Window) -> tuple[Channel, ...]:
        if self.series is None:
            return tuple(
                Channel(role.capitalize(), values, "A", role)
                for role, values in window.signals.items()
                if role in CURRENTS
            )
        values, hookup = np.array(list(window.signals.values())), self.series.hookup
        return tuple(
            Channel(role.capitalize(), line, unit, role)
            for roles, unit, matrix in ((CURRENTS, "A", hookup.currents), (PHASE_VOLTAGES, "V", hookup.voltages))
            if matrix is not None
            for role, line in zip(roles, matrix @ values, strict=True)
        )

    def timeline(self, decision: Decision | None) -> Timeline | None:
        """Return the current and the residual, frame by frame."""
        track, current_a = self.scan.track, self.steadiness.current_a
        if track.time_s.size < 2:
            return None
        judged = np.zeros(track.time_s.size, dtype=bool)
        for frames in (*self.steadiness.groups, *self.of_points.values()):
            judged[frames] = True
        residual_a = np.full(judged.size, complex(math.nan, math.nan))
        if self.series and decision:
            rows, point, value_a = self.series.relative, decision.point, decision.residual.value_a
            current_a, moved_a = np.abs(rows[1]), rows[2] - point.i2_a
            if decision.change:
                # The fault's own drop in the supply scales with it, so the quiet frames stay at zero.
                moved_a *= value_a / ((point.i2_a - decision.change.before.i2_a) or 1)
            elif point.v2_v is not None:
                moved_a -= explain(point, self.motor, None).admittance_s * (rows[4] - point.v2_v)
            width = 1 if decision.change and decision.change.brief else self.smoothing_frames
            residual_a[judged] = moving_mean(moved_a[judged], width) + value_a
        return Timeline(
            track.time_s, np.where(track.locked, track.frequency_hz, math.nan), current_a, residual_a, judged
        )
