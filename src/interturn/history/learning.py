"""Which records a motor's baseline is fitted to.

A baseline is founded on the first sound records, each judged by a draft from those before it. After that it learns
only conditions that it cannot yet predict, and only while the motor is unchanged where it can; and, once, how it
warms up. It never learns a condition twice, so a drift stays visible.
"""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.types import Phasor
from interturn.features.residual import explain, fit_error_a, misfit, warming_a
from interturn.history.entries import Step
from interturn.history.levels import unseen_unbalance
from interturn.history.rules import Rules
from interturn.methods.sequence import decide, fit_baseline

Recall = Callable[[Sequence[datetime]], list[Measurement]]
"""Returns the measurements of earlier records. A history keeps only their times, to stay small."""
Origin = Literal["commissioned", "rewound", "renewed", "extended"]

DRAFT_EVERY = 5
EXTENSION_RECORDS = 4
MOST_RECORDS = 240
KEPT_FOR_LOADS = 80
DRIFT_PCT = 1.0
"""Nothing is learnt while the mean residual in known conditions is above this, and is not plausible either."""
# Shares of the record's threshold.
NOVEL_SHARE = 0.13
"""Conditions are new when the fit's own standard error is this much of it."""
PLAUSIBLE_SHARE = 0.6
"""A residual above this is learnt only once the motor has read sound in known conditions again."""
SUPPLY_REACH_PCT = 40.0
"""What 2% of voltage unbalance, which a public supply may have, does to a sound motor's I2."""
EVENT_UNBALANCE = 0.015
"""A supply this far from any that was learnt is disturbed. Its wide limit would let a sensor's drift be learnt."""
WARMING_EVERY, WARMING_WITHIN = 6, timedelta(days=1)
_SUPPLY_SPACING = 0.005
_DRIFT_WEIGHT = 0.2
_OUTLIER_MEDIANS = 4.0


@dataclass(frozen=True)
class Fit:
    """One version of a baseline. It judges the records after `time`, which is None for one that was given."""

    version: int
    """Negative for a draft."""
    time: datetime | None
    origin: Origin
    baseline: Baseline
    lessons: tuple[datetime, ...] = ()
    """The records that it was fitted to."""
    supplies_v: tuple[Phasor, ...] = ()
    """The values of V2 among them, thinned out."""


@dataclass
class Learner:
    """One motor's baseline, from its commissioning or its last renewal."""

    fit: Fit | None = None
    versions: int = 0
    drafts: int = 0
    origin: Origin = "commissioned"
    accept: bool = False
    """Whether a person has vouched for a motor that looks faulty."""
    excused: bool = False
    """Whether the first record was flagged, and learnt all the same because it may be sound."""
    first_a: float = 0.0
    """The first record's residual by the nameplate."""
    dropped: tuple[Fit, bool] | None = None
    """The draft from a first record that the second displaced, and whether it was excused, until the third decides."""
    first: Baseline | None = None
    """The founding baseline, where later records refine it."""
    pending: list[datetime] = field(default_factory=list)
    doubtful: bool = False
    known_run: int = 0
    drift_a: Phasor = 0j
    """The running mean of the residual in known conditions."""
    steady: bool = True
    warming_left: int = 0
    warm: list[datetime] = field(default_factory=list)

    @property
    def baseline(self) -> Baseline | None:
        return self.fit.baseline if self.fit else None

    @property
    def founded(self) -> bool:
        return self.fit is not None and self.fit.version > 0

    @property
    def supplies_v(self) -> Sequence[complex]:
        return self.fit.supplies_v if self.fit else ()

    def distrust(self) -> None:
        """Drop what was waiting to extend the baseline, because the motor may have changed."""
        if self.founded:
            self.pending, self.doubtful = [], False

    def note_change(self, residual_a: complex) -> None:
        """Learn no new conditions, whose wider limit would hide it, until this residual is seen to have gone."""
        self.drift_a, self.steady = residual_a, False

    def drops_first(self, step: Step) -> bool:
        """Where the second record disagrees with the first, and is the more symmetric, the first was the wild one."""
        if self.founded or len(self.pending) != 1 or not (step.flagged and step.decision):
            return False
        if abs(explain(step.decision.point, step.motor, None).residual_a) >= self.first_a:
            return False
        self.dropped = (self.fit, self.excused) if self.fit else None
        self.fit, self.pending, self.excused = None, [], False
        return True

    def restores_first(self, step: Step) -> bool:
        """Where the third record sides with the first after all, the second was the wild one."""
        if not (self.dropped and step.entry.measurement) or step.verdict == "inconclusive":
            return False
        (fit, excused), self.dropped = self.dropped, None
        if not step.flagged or decide(step.entry.measurement, step.motor, fit.baseline).verdict != "healthy":
            return False
        self.fit, self.pending, self.excused = fit, list(fit.lessons), excused
        return True

    def vouches_for(self, step: Step, rules: Rules) -> bool:
        """Whether to learn one of the first records whatever its verdict.

        An unbalance that was always there may be the motor's own build if it is slight or, without voltages, the
        supply's. Refusing it would leave the motor unwatched.
        """
        decision = step.decision
        if self.founded or decision is None or decision.events or step.verdict == "inconclusive":
            return False
        if self.accept:
            return len(self.pending) < DRAFT_EVERY
        if self.fit or rules.refine or not step.points_to_motor:
            return False
        may_be_supply = decision.point.v1_v is None and step.pct_per_a * decision.size_a < SUPPLY_REACH_PCT
        self.excused = decision.learnable or may_be_supply
        return self.excused

    def take(self, step: Step, rules: Rules, recall: Recall, *, sound: bool) -> Fit | None:
        """Take a measured record of a motor that has no alarm, and return the new fit if it leads to one."""
        if self.fit is None or not self.founded:
            return self._found(step, rules, recall) if sound else None
        if self.fit.time is None:
            return None
        if rules.refine:
            lessons = [step.time] if sound and self._as_at_first(step) else []
        else:
            lessons = self._warmed(step) or (self._new_conditions(step) if sound else [])
        if not lessons:
            return None
        try:
            return self._publish(step, "extended", [*self.fit.lessons, *lessons], recall)
        except InputError:  # They are of another hook-up.
            return None

    def _publish(
        self, step: Step, origin: Origin, lessons: Sequence[datetime], recall: Recall, *, draft: bool = False
    ) -> Fit:
        taught = dict(zip(lessons, recall(lessons), strict=True))
        if not self.founded and len(taught) >= DRAFT_EVERY:
            taught = _without_wild(_without_sags(taught), step)
        lessons, measurements = list(taught), list(taught.values())
        baseline = fit_baseline(measurements, motor=step.motor)
        self.drafts, self.versions = self.drafts + draft, self.versions + (not draft)
        supplies_v = _thinned([each.points[0] for each in measurements])
        version = -self.drafts if draft else self.versions
        self.fit, step.learnt = Fit(version, step.time, origin, baseline, tuple(lessons), supplies_v), True
        return self.fit

    def _found(self, step: Step, rules: Rules, recall: Recall) -> Fit | None:
        assert step.entry.measurement is not None
        if not self.pending:
            self.first_a = abs(explain(step.entry.measurement.points[0], step.motor, None).residual_a)
        self.pending.append(step.time)
        count, step.learnt = len(self.pending), True
        draft = count < rules.founding_records
        if draft and count > 2 and count % DRAFT_EVERY:
            return None
        try:
            fit = self._publish(step, self.origin, self.pending, recall, draft=draft)
        except InputError:  # The hook-up was changed on the way.
            self.fit, self.pending, step.learnt = None, [], False
            return self._found(step, rules, recall) if count > 1 else None
        if not draft:
            self.pending, self.warming_left = [], rules.warming_records
            self.first = fit.baseline if rules.refine else None
        return fit

    def _as_at_first(self, step: Step) -> bool:
        """Judge by the founding baseline, so that refinements cannot follow a slow growth step by step."""
        assert step.entry.measurement is not None and self.fit is not None
        by_first = decide(step.entry.measurement, step.motor, self.first)
        plausible = abs(by_first.residual.value_a) <= PLAUSIBLE_SHARE * by_first.residual.threshold_a
        return by_first.learnable and plausible and len(self.fit.lessons) < MOST_RECORDS

    def _warmed(self, step: Step) -> list[datetime]:
        """Loggers are fitted during a stop, so the first records are cold. Add those that only warming has moved."""
        if not (self.warming_left and self.fit and step.entry.measurement):
            return []
        self.warming_left = self.warming_left - 1 if step.time - self.fit.lessons[0] < WARMING_WITHIN else 0
        point, baseline = step.entry.measurement.points[0], self.fit.baseline
        usual = unseen_unbalance(point, self.fit.supplies_v) <= EVENT_UNBALANCE
        if self.warming_left % WARMING_EVERY == 1 and usual and not misfit(point, step.motor, baseline):
            explanation, radius_a = explain(point, step.motor, baseline), DRIFT_PCT / step.pct_per_a
            reach_a = 2 * warming_a(explanation)  # That is for half of the way from cold to hot.
            if abs(reach_a) > radius_a:
                turned_a = explanation.residual_a * abs(reach_a) / reach_a
                if abs(complex(turned_a.real / abs(complex(radius_a, abs(reach_a))), turned_a.imag / radius_a)) <= 1:
                    self.warm.append(step.time)
        if self.warming_left:
            return []
        lessons, self.warm = self.warm, []
        return lessons

    def _new_conditions(self, step: Step) -> list[datetime]:
        """Note a sound record, and return those that are pending if they should now be learnt."""
        assert self.fit is not None and step.decision is not None
        baseline, point, residual = self.fit.baseline, step.decision.point, step.decision.residual
        applies = residual.reference == "baseline"
        if unseen_unbalance(point, self.fit.supplies_v) > EVENT_UNBALANCE:
            return []
        if not applies and misfit(point, step.motor, _at_speed_of(point, baseline)):
            return []
        plausible_a = PLAUSIBLE_SHARE * residual.threshold_a
        if applies and residual.in_range and fit_error_a(point, baseline) < NOVEL_SHARE * residual.threshold_a:
            self.drift_a += _DRIFT_WEIGHT * (residual.value_a - self.drift_a)
            self.steady = abs(self.drift_a) <= max(DRIFT_PCT / step.pct_per_a, plausible_a)
            self.known_run = min(self.known_run + 1, EXTENSION_RECORDS)
            if not self.steady:
                self.distrust()
            self.doubtful = self.doubtful and self.known_run < EXTENSION_RECORDS
        else:
            self.known_run = 0
            most = MOST_RECORDS - (KEPT_FOR_LOADS if applies and residual.in_range else 0)
            if self.steady and len(self.pending) < EXTENSION_RECORDS and len(self.fit.lessons) < most:
                self.pending.append(step.time)
                self.doubtful = self.doubtful or not applies or abs(residual.value_a) > plausible_a
        if len(self.pending) < EXTENSION_RECORDS or self.doubtful:
            return []
        lessons, self.pending = self.pending, []
        return lessons


def _without_sags(taught: dict[datetime, Measurement]) -> dict[datetime, Measurement]:
    """One record in a sag would set Y2 all by itself, and from a motor that had not settled."""
    supplies_v = [each.points[0].v2_v or 0j for each in taught.values()]
    usual_v = min(supplies_v, key=lambda v2_v: sum(abs(v2_v - other_v) for other_v in supplies_v))
    return {
        time: each for time, each in taught.items() if unseen_unbalance(each.points[0], [usual_v]) <= EVENT_UNBALANCE
    }


def _without_wild(taught: dict[datetime, Measurement], step: Step) -> dict[datetime, Measurement]:
    """One wild record among the first would widen the limit for good."""
    baseline = fit_baseline(list(taught.values()), motor=step.motor)
    sizes_a = {time: abs(explain(each.points[0], step.motor, baseline).residual_a) for time, each in taught.items()}
    largest_a = max(_OUTLIER_MEDIANS * statistics.median(sizes_a.values()), DRIFT_PCT / step.pct_per_a)
    return {time: each for time, each in taught.items() if sizes_a[time] <= largest_a}


def _at_speed_of(point: OperatingPoint, baseline: Baseline) -> Baseline:
    """A drive's other speeds, and its other direction, can be learnt. Another hook-up cannot."""
    voltages = (point.v1_v, point.v1_v) if point.v1_v and baseline.has_voltages else baseline.voltage_range_v
    rotation = point.reversed_rotation if point.drive else baseline.reversed_rotation
    ranges = {"frequency_range_hz": (point.frequency_hz,) * 2, "voltage_range_v": voltages}
    return baseline.model_copy(update=ranges | {"reversed_rotation": rotation})


def _thinned(points: Sequence[OperatingPoint]) -> tuple[complex, ...]:
    supplies_v: list[complex] = []
    for point in points:
        spacing_v = _SUPPLY_SPACING * (point.v1_v or 0)
        if point.v2_v is not None and all(abs(point.v2_v - other_v) > spacing_v for other_v in supplies_v):
            supplies_v.append(point.v2_v)
    return tuple(supplies_v)
