"""Run a stretch of a motor's records through its history. Nothing here touches a database, so it can run anywhere."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from interturn.core.findings.measurement import Measurement
from interturn.core.findings.method import Method
from interturn.core.findings.results import Diagnosis
from interturn.diagnosis import diagnose
from interturn.fleet.database import rows, waveforms
from interturn.fleet.database.rows import Row
from interturn.history import CONTINUOUS, METER, Entry, Episode, Follower, Mark, Memory, Step
from interturn.history.learning import Fit, Recall

CHECKPOINT_EVERY = 16
RECENT_CHECKPOINTS = 64
"""Within this many records of the newest, every checkpoint is kept."""
LASTING_EVERY = 512


@dataclass
class Outcome:
    """What follows from the records and marks after `since`, or from all of them."""

    since: datetime | None
    memory: Memory
    verdicts: list[Row] = field(default_factory=list)
    episodes: list[Episode] | None = None
    """All that had not ended by `since`. None if they are as they were."""
    fits: list[Fit] = field(default_factory=list)
    checkpoints: list[Row] = field(default_factory=list)
    latest: Row = field(default_factory=dict)
    """The newest record in brief, if there was one."""
    replayed: bool = False
    """Whether it takes the place of an earlier outcome."""

    def extend(self, later: "Outcome") -> None:
        """Add the replay of what has arrived since."""
        self.memory, self.latest = later.memory, later.latest or self.latest
        self.verdicts += later.verdicts
        self.episodes = [episode for episode in self.episodes or [] if episode.ended] + (later.episodes or [])
        self.fits += later.fits
        self.checkpoints += later.checkpoints


@dataclass
class ModelOpinions:
    """Asks a motor's model about each record. Where the waveform is gone, what it said before stands."""

    model: Method
    waveform: Callable[[datetime], bytes | None]
    earlier: Callable[[datetime], str | None] = lambda _: None
    newest: Diagnosis | None = None

    def __call__(self, step: Step, features: Sequence[dict[str, float]]) -> Diagnosis | None:
        if data := self.waveform(step.time):
            recording = waveforms.unpack(data)
            self.newest = diagnose(
                recording, motor=step.motor, baseline=step.baseline, model=self.model, history=features
            )
        else:
            text = self.earlier(step.time)
            self.newest = Diagnosis.model_validate_json(text) if text else None
        return self.newest


def advance(
    motor: Row,
    memory: Memory,
    entries: Sequence[Entry],
    recall: Recall,
    *,
    marks: Sequence[Mark] = (),
    opinions: ModelOpinions | None = None,
    late: datetime | None = None,
) -> Outcome:
    """Feed entries and the marks among them, both in order of time.

    A checkpoint is added at `late`, since a logger that is sending its backlog will follow on from there.
    """
    rules = METER if motor["metered"] else CONTINUOUS
    if motor["warning_pct"] or motor["critical_pct"]:
        rules = replace(rules, warning_pct=motor["warning_pct"], critical_pct=motor["critical_pct"])
    nameplate = rows.load_nameplate(motor["nameplate"])
    follower = Follower(nameplate, rules=rules, memory=memory, recall=recall, consult=opinions)
    outcome, step = Outcome(memory.reached, memory), None
    recent = memory.records + len(entries) - RECENT_CHECKPOINTS
    for step in follower.run(entries, marks):
        outcome.verdicts.append({"time": step.time} | rows.verdict_columns(step, opinions.newest if opinions else None))
        if step.time == late or not memory.records % (CHECKPOINT_EVERY if memory.records > recent else LASTING_EVERY):
            outcome.checkpoints.append(
                {"time": step.time, "records": memory.records, "watch": rows.dump_memory(memory)}
            )
    outcome.episodes = follower.episodes if follower.changed else None
    outcome.fits = follower.fits
    if step:
        outcome.latest = {
            "verdict": step.verdict,
            "cause": step.cause,
            "phase": step.phase,
            "ampere_turns_pct": step.size_pct,
            "detection_limit_pct": step.limit_pct,
            "current_pct": 100 * abs(step.decision.point.i1_a) / nameplate.rated_current_a if step.decision else None,
        }
    return outcome


@functools.lru_cache(maxsize=8)
def load_model(data: bytes) -> Method:
    from interturn.methods.model import model_from_bytes

    return model_from_bytes(data)


def measurements_of(found: Sequence[Row], times: Sequence[datetime]) -> list[Measurement]:
    by_time = {row["time"]: row for row in found}
    return [measurement for time in times if (measurement := rows.entry_of(by_time[time]).measurement)]


@dataclass(frozen=True)
class Replay:
    """All that a replay needs, as plain data."""

    motor: Row
    model: bytes | None
    start: str | None
    """The memory to start from, or None to start from nothing."""
    records: list[Row]
    remembered: list[Row]
    """The earlier records that the memory at `start` may recall."""
    marks: list[Mark]
    waveforms: dict[datetime, bytes]
    late: datetime | None = None

    def run(self) -> Outcome:
        """Replay, and keep only the verdicts that differ from those stored."""
        by_time = {row["time"]: row for row in self.remembered + self.records}

        def recall(times: Sequence[datetime]) -> list[Measurement]:
            return measurements_of([by_time[time] for time in times], times)

        opinions = None
        if self.model:
            opinions = ModelOpinions(load_model(self.model), self.waveforms.get, lambda time: by_time[time]["opinion"])
        memory, entries = rows.load_memory(self.start), [rows.entry_of(row) for row in self.records]
        outcome = advance(self.motor, memory, entries, recall, marks=self.marks, opinions=opinions, late=self.late)
        outcome.verdicts = [new for new in outcome.verdicts if not new.items() <= by_time[new["time"]].items()]
        outcome.episodes = memory.episodes if outcome.episodes is None else outcome.episodes
        outcome.replayed = True
        return outcome
