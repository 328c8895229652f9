"""All that a history remembers between records. Saved and restored, it carries on exactly as it would have."""

import statistics
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from interturn.core.types import Phasor
from interturn.history.episodes import Episode, Tracker
from interturn.history.learning import Fit, Learner
from interturn.history.offsets import ProbeError, SupplyWatch
from interturn.history.winding import WindingTracker

State = Literal["suspect", "sensor_fault", "inconclusive", "learning", "healthy", "stopped"]
SUSPECT_FLAGS = 3


@dataclass(frozen=True)
class OldFault:
    """The last fault, as the baseline of its time saw it. A new baseline must not learn it."""

    fit: Fit
    residual_a: Phasor


@dataclass
class Memory:
    """Plain data, which pydantic can write as JSON."""

    records: int = 0
    last_time: datetime | None = None
    marked: datetime | None = None
    gaps_s: list[float] = field(default_factory=list)
    fingerprints: list[int] = field(default_factory=list)
    learner: Learner = field(default_factory=Learner)
    winding: WindingTracker = field(default_factory=WindingTracker)
    trackers: dict[str, Tracker] = field(default_factory=dict)
    """Those of the other topics that have had a recent hit."""
    sensor_a: Phasor = 0j
    """The running mean of the residual that was put down to a sensor."""
    probe: ProbeError | None = None
    """That of a probe that has had an alarm, until it reads rightly again."""
    supply: SupplyWatch = field(default_factory=SupplyWatch)
    fault_a: Phasor | None = None
    """The residual of the last alarm, until the motor has read sound for long enough."""
    sound_run: int = 0
    old_fault: OldFault | None = None
    flags: int = 0
    """One bit for each of the last judged records, set if it was clearly above its limit."""
    unjudged: int = 0
    features: list[dict[str, float]] = field(default_factory=list)
    """What a trained model needs of the last records."""
    state: State = "learning"
    summary: str = "No record has arrived yet."

    @property
    def reached(self) -> datetime | None:
        """The time of the newest record or mark. Only what is later can be added."""
        return max(filter(None, (self.last_time, self.marked)), default=None)

    @property
    def interval_s(self) -> float:
        return statistics.median_low(self.gaps_s or [60.0])

    @property
    def often_flagged(self) -> bool:
        return self.flags.bit_count() >= SUSPECT_FLAGS

    @property
    def faulty_from_start(self) -> bool:
        if self.winding.episode:
            return self.winding.episode.from_start
        return self.learner.excused or (self.learner.fit is None and self.old_fault is None and self.often_flagged)

    @property
    def episodes(self) -> list[Episode]:
        """Those that have not ended."""
        return [tracker.episode for tracker in (self.winding, *self.trackers.values()) if tracker.episode]

    @property
    def remembered(self) -> list[datetime]:
        """The times of the earlier records that may yet be recalled."""
        learner = self.learner
        witnesses = [hit.time for hit in self.winding.witnesses]
        fits = [fit for fit in (learner.fit, learner.dropped and learner.dropped[0]) if fit]
        return [*(time for fit in fits for time in fit.lessons), *learner.pending, *learner.warm, *witnesses]
