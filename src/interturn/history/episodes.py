"""Persistence and hysteresis: when a run of records becomes an episode, and when that is over."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from interturn.core.findings.results import Cause, Verdict
from interturn.core.types import Phase
from interturn.history.rules import Persistence

Kind = Literal["motor", "sensor", "supply", "check"]
Level = Literal["warning", "critical"]
REFRESH_RECORDS = 10
"""An episode's words are brought up to date after this many records."""


@dataclass(frozen=True)
class Episode:
    """A stretch of one motor's records that deserves an alarm."""

    kind: Kind
    topic: str
    """What was followed: `motor`, `sensor`, `frozen`, `supply`, or the name of a check."""
    cause: Cause
    onset: datetime
    raised: datetime
    seen: datetime
    """When it was last known to be there."""
    headline: str = ""
    evidence: str = ""
    action: str = ""
    verdict: Verdict = "suspect"
    phase: Phase | None = None
    rivals: tuple[str, ...] = ()
    """What else could explain it, likeliest first."""
    witnesses: tuple[datetime, ...] = ()
    """The records, at different loads, that were judged together to name the cause."""
    level: Level = "warning"
    from_start: bool = False
    has_voltages: bool = True
    ampere_turns_pct: float | None = None
    """That of the newest record."""
    peak_ampere_turns_pct: float | None = None
    cleared: datetime | None = None
    ended: datetime | None = None
    """When the history let go of it, so that the same signature would now be a new episode."""


@dataclass(frozen=True)
class Trouble:
    """What one record says is wrong with something other than the winding."""

    kind: Kind
    headline: str
    evidence: str
    action: str


@dataclass
class Tracker:
    """The recent hits on one topic, and the episode that they have raised."""

    recent: list[datetime | None] = field(default_factory=list)
    """The time of each hit and None for each miss, from the oldest hit in the window."""
    calm: int = 0
    calm_since: datetime | None = None
    since_worded: int = 0
    episode: Episode | None = None

    @property
    def hits(self) -> int:
        return len(self.recent) - self.recent.count(None)

    @property
    def active(self) -> bool:
        return self.episode is not None and self.episode.cleared is None

    @property
    def idle(self) -> bool:
        return not (self.recent or self.episode)

    def count(self, time: datetime, rule: Persistence, *, hit: bool, calm: bool) -> None:
        self.recent.append(time if hit else None)
        del self.recent[: -rule.window]
        while self.recent and self.recent[0] is None:
            del self.recent[0]
        self.calm = min(self.calm + 1, rule.calm) if calm and self.episode else 0
        self.calm_since = (self.calm_since or time) if self.calm else None
        self.since_worded = min(self.since_worded + 1, REFRESH_RECORDS) if self.episode else 0

    def report(self, episode: Episode) -> Episode:
        self.episode = None if episode.ended else episode
        return episode

    def clear(self, time: datetime, rule: Persistence, *, latch: bool = False) -> Episode | None:
        """Return the episode as cleared, if it has been calm for long enough."""
        if self.episode and self.active and self.calm >= rule.calm:
            return self.report(replace(self.episode, cleared=self.calm_since, ended=None if latch else time))
        return None

    def follow(
        self, time: datetime, topic: str, trouble: Trouble | None, rule: Persistence, *, calm: bool
    ) -> Episode | None:
        """Take a record, which is a hit if it has `trouble`. Return the episode if it changed."""
        self.count(time, rule, hit=trouble is not None, calm=calm)
        episode = self.episode
        if trouble and (self.since_worded >= REFRESH_RECORDS if episode else self.hits >= rule.hits):
            cause: Cause = trouble.kind if trouble.kind in ("sensor", "supply") else "unknown"
            episode = episode or Episode(trouble.kind, topic, cause, self.recent[0] or time, time, time)
            self.since_worded = 0
            return self.report(
                replace(episode, seen=time, headline=trouble.headline, evidence=trouble.evidence, action=trouble.action)
            )
        if episode and not calm and self.since_worded >= REFRESH_RECORDS:
            self.since_worded = 0
            return self.report(replace(episode, seen=time))
        return self.clear(time, rule)
