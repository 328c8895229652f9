"""Follow one motor's records in order of time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.results import Diagnosis
from interturn.core.machine.motor import Motor
from interturn.history.entries import Entry, Mark, Step, judge
from interturn.history.episodes import Episode, Tracker, Trouble
from interturn.history.learning import Fit, Learner, Recall
from interturn.history.levels import exceeds, level_a, same_way, sensor_needs
from interturn.history.memory import Memory, OldFault, State
from interturn.history.offsets import ProbeError, SupplyWatch, is_comparable
from interturn.history.rules import CONTINUOUS, Persistence, Rules
from interturn.history.states import state_after
from interturn.history.troubles import FROZEN, PROBE_STILL_WRONG, check_troubles, sensor_trouble, supply_trouble
from interturn.history.winding import WindingTracker

Consult = Callable[[Step, Sequence[dict[str, float]]], Diagnosis | None]
"""Diagnoses a step's record with a trained model, given the features of the records before it."""
FEATURE_RECORDS = 6
FINGERPRINTS = 4
OLD_FAULT_SHARE = 0.5
"""A record that points the same way as the old fault still shows it, from this share of its size."""
_SENSOR_WEIGHT = 0.2
_FLAG_MASK = 0xFF
_KEPT_MEASUREMENTS = 1000


class Follower:
    """Takes a motor's records one at a time, and collects the episodes and baselines that change on the way.

    A `baseline` that is given is used as it is, and nothing is learnt. To carry on from a `memory`, give a `recall`
    for the records that it remembers.
    """

    def __init__(
        self,
        motor: Motor | None = None,
        *,
        rules: Rules = CONTINUOUS,
        baseline: Baseline | None = None,
        memory: Memory | None = None,
        recall: Recall | None = None,
        consult: Consult | None = None,
    ) -> None:
        self.motor = motor or (baseline.motor if baseline else None)
        self.rules = rules
        self.memory = memory or Memory()
        if baseline:
            self.memory.learner = Learner(Fit(1, None, "commissioned", baseline), versions=1)
        self.fits: list[Fit] = []
        self.changed: dict[tuple[str, datetime], Episode] = {}
        self._recall_earlier, self._consult = recall, consult
        self._measurements: dict[datetime, Measurement] = {}

    @property
    def episodes(self) -> list[Episode]:
        """Those that ended here and those still held, oldest first."""
        ended = [episode for episode in self.changed.values() if episode.ended]
        return sorted(ended + self.memory.episodes, key=lambda episode: (episode.onset, episode.topic))

    def run(self, entries: Iterable[Entry], marks: Iterable[Mark] = ()) -> Iterator[Step]:
        """Take entries and the marks among them, both in order of time."""
        waiting = deque(marks)
        for entry in entries:
            while waiting and waiting[0].time <= entry.time:
                self.apply(waiting.popleft())
            yield self.take(entry)
        for mark in waiting:
            self.apply(mark)

    def take(self, entry: Entry) -> Step:
        """Take the next record, and return its verdict."""
        if doubt := entry.doubt:  # It is learnt and alarmed on like any other.
            step = replace(self.take(replace(entry, diagnosis=None)), entry=entry)
            step.heed_doubt()
            if self.memory.state == "healthy" or (self.memory.learner.excused and step.overruled_by is doubt):
                self.memory.state, self.memory.summary = "inconclusive", f"{doubt.headline}."
            return step
        memory, rules = self.memory, self.rules
        frozen = self._remember(entry)
        step = self._judge(entry)
        doubted = self._ask_model(step)
        sensors = memory.trackers.get("sensor")
        blamed_a = memory.sensor_a if sensors and sensors.active else None
        step.sensor_needs = sensor_needs(step, memory.learner.supplies_v, rules, blamed_a)
        trouble = FROZEN if frozen else sensor_trouble(step, memory.learner.supplies_v, rules, sensors)
        own = step if frozen or doubted else self._without_probe_error(step, alarmed=blamed_a is not None)
        if own is not step:  # A short on top of it does not put a probe right.
            trouble = trouble if trouble and not own.flagged else PROBE_STILL_WRONG
        judged = not frozen and (step.points_to_motor or (step.verdict != "inconclusive" and not trouble))
        memory.unjudged = 0 if judged else memory.unjudged + 1
        self._follow("frozen", FROZEN if frozen else None, rules.sensors, calm=not frozen)
        if not frozen and (trouble or judged):
            self._follow("sensor", trouble, rules.sensors, calm=not (trouble or step.points_to_sensor))
        if trouble and step.residual and not step.points_to_motor:
            memory.sensor_a += (_SENSOR_WEIGHT if sensors else 1) * (step.residual.value_a - memory.sensor_a)
        if not trouble or own is not step:
            self._follow_supply(own)
        for name, failed, calm in () if trouble else check_troubles(step.entry.checks):
            self._follow(name, failed, rules.checks, calm=calm)
        if judged or own is not step:
            self._follow_winding(step, own, doubted)
        else:
            memory.supply.forget_event()  # A motor that has stopped comes back colder.
            if step.points_to_sensor and not frozen:
                memory.winding.pass_over(step.time, rules.motor)
        memory.state, memory.summary = state_after(step, trouble, memory, rules)
        return step

    def apply(self, mark: Mark) -> None:
        """Take a person's action. Each one re-arms the alarm, so trouble that is still there raises it again."""
        memory, learner = self.memory, self.memory.learner
        memory.marked = mark.time
        if mark.topic == "motor":
            tracker: Tracker | None = memory.winding
            memory.winding = memory.winding.rearmed() if mark.action == "close" else WindingTracker()
        else:
            tracker = memory.trackers.pop(mark.topic, None)
        if tracker and tracker.episode:
            self._note(replace(tracker.episode, ended=mark.time))
        if mark.action == "close":
            return
        if mark.action == "accept":
            memory.old_fault = None
        elif memory.fault_a and learner.fit and not memory.old_fault:
            memory.old_fault = OldFault(learner.fit, memory.fault_a)
        memory.learner = Learner(
            versions=learner.versions,
            drafts=learner.drafts,
            origin="rewound" if mark.action == "rewind" else "renewed",
            accept=mark.action == "accept",
        )
        memory.features, memory.flags, memory.fault_a = [], 0, None
        memory.probe, memory.supply = None, SupplyWatch()
        memory.state, memory.summary = "learning", "A new baseline will be learnt from the next records."

    def _remember(self, entry: Entry) -> bool:
        """Count the record, and return whether it only repeats the samples of a recent one."""
        memory = self.memory
        memory.records += 1
        if memory.last_time:
            memory.gaps_s = [*memory.gaps_s[-4:], (entry.time - memory.last_time).total_seconds()]
        memory.last_time = entry.time
        if len(self._measurements) > _KEPT_MEASUREMENTS:
            self._measurements = {
                time: self._measurements[time] for time in self._measurements.keys() & memory.remembered
            }
        if entry.measurement:
            self._measurements[entry.time] = entry.measurement
        # A stopped motor's samples may well be all zero.
        if entry.fingerprint is None or not (entry.measurement or entry.diagnosis):
            return False
        if entry.fingerprint in memory.fingerprints:
            return True
        memory.fingerprints = [*memory.fingerprints[1 - FINGERPRINTS :], entry.fingerprint]
        return False

    def _recall(self, times: Sequence[datetime]) -> list[Measurement]:
        if self._recall_earlier and (missing := [time for time in times if time not in self._measurements]):
            self._measurements.update(zip(missing, self._recall_earlier(missing), strict=True))
        return [self._measurements[time] for time in times]

    def _judge(self, entry: Entry) -> Step:
        """Judge by the present baseline or, while the fault from before a rewind is still there, by the old one."""
        learner, old = self.memory.learner, self.memory.old_fault
        if old:
            step = judge(entry, self.motor, old.fit.baseline, old.fit.version)
            residual_a = step.residual.value_a if step.residual and step.points_to_motor else 0j
            if same_way(residual_a, old.residual_a) and abs(residual_a) >= OLD_FAULT_SHARE * abs(old.residual_a):
                return step
        step = judge(entry, self.motor, learner.baseline, learner.fit.version if learner.fit else None)
        if learner.restores_first(step) and learner.fit:
            return judge(entry, self.motor, learner.fit.baseline, learner.fit.version)
        return judge(entry, self.motor, None) if learner.drops_first(step) else step

    def _ask_model(self, step: Step) -> bool:
        """Add a trained model's opinion, and return whether it flags the record, whatever the residual's size."""
        diagnosis = self._consult(step, self.memory.features) if self._consult else None
        if diagnosis is None:
            return False
        step.add_opinion(diagnosis)
        if features := {name: value for finding in diagnosis.findings for name, value in finding.features.items()}:
            self.memory.features = [*self.memory.features[1 - FEATURE_RECORDS :], features]
        opinions = [finding.verdict for finding in diagnosis.findings if finding.method != "sequence"]
        return step.points_to_motor and ("fault" in opinions or "suspect" in opinions)

    def _without_probe_error(self, step: Step, *, alarmed: bool) -> Step:
        """Return the step as a sound probe would have given it, while one that has had an alarm is still wrong."""
        memory = self.memory
        if not ((memory.probe or alarmed) and step.decision and is_comparable(step, self.rules)):
            return step
        probe = memory.probe = memory.probe.after(step) if memory.probe else ProbeError.found_in(step)
        return probe.judge_without(step) if probe and probe.is_in(step.decision.point, step) else step

    def _note(self, episode: Episode | None) -> None:
        if episode:
            self.changed[episode.topic, episode.onset] = episode

    def _follow(self, topic: str, trouble: Trouble | None, rule: Persistence, *, calm: bool) -> None:
        trackers, time = self.memory.trackers, self.memory.last_time
        if time and (trouble or topic in trackers):
            tracker = trackers.setdefault(topic, Tracker())
            self._note(tracker.follow(time, topic, trouble, rule, calm=calm))
            if tracker.idle:
                del trackers[topic]

    def _follow_supply(self, step: Step) -> None:
        # A drive makes its own voltages, and under current control their unbalance is the motor's doing.
        on_drive = self.motor is not None and self.motor.supply in ("vf", "vector")
        if step.decision and step.decision.point.v1_v and not (on_drive or step.decision.point.drive):
            trouble, calm = supply_trouble(step.decision.point)
            self._follow("supply", trouble, self.rules.sensors, calm=calm)

    def _follow_winding(self, step: Step, own: Step, doubted: bool) -> None:
        """`own` is the step without a probe's error. Nothing is learnt while the two differ."""
        memory, rules = self.memory, self.rules
        winding, learner, probe = memory.winding, memory.learner, memory.probe

        def recall(times: Sequence[datetime]) -> list[Measurement]:
            return [probe.remove(each, step) if probe else each for each in self._recall(times)]

        own = memory.supply.take(own, rules, learner.supplies_v)
        vouched = learner.vouches_for(step, rules)
        flagged = own.points_to_motor and not vouched
        clearly = flagged and (doubted or exceeds(own, level_a(own, learner.supplies_v, rules.suspect_margin)))
        memory.flags = (memory.flags << 1 | clearly) & _FLAG_MASK
        if not vouched:
            from_start = step.baseline is None and step.decision is not None and not _changed(step)
            for episode in winding.take(own, rules, learner.supplies_v, recall, doubted=doubted, from_start=from_start):
                self._note(episode)
        self._remember_fault(step, clearly)
        if step.residual and clearly and memory.often_flagged:
            learner.note_change(step.residual.value_a)
        # A founded baseline learns nothing while there is an alarm, or the beginnings of one.
        troubled = not winding.idle if learner.founded else winding.active or winding.hits > 1
        troubled = troubled or own is not step
        if troubled or flagged:
            learner.distrust()
        if troubled or step.decision is None:
            return
        if fit := learner.take(step, rules, self._recall, sound=vouched or (step.decision.learnable and not flagged)):
            self.fits.append(fit)
        if learner.founded:
            memory.old_fault = None

    def _remember_fault(self, step: Step, clearly: bool) -> None:
        """Keep the fault's residual beyond the closing of its alarm, since the rewind is often entered after that."""
        memory = self.memory
        if clearly and step.residual and (memory.winding.active or memory.often_flagged):
            memory.fault_a, memory.sound_run = step.residual.value_a, 0
        elif memory.fault_a:
            memory.sound_run += not step.flagged
            if memory.sound_run >= self.rules.motor.calm:
                memory.fault_a, memory.sound_run = None, 0


def _changed(step: Step) -> bool:
    return step.residual is not None and step.residual.reference == "record"


@dataclass(frozen=True)
class History:
    """What a motor's records come to."""

    steps: list[Step]
    episodes: list[Episode]
    state: State
    summary: str
    baseline: Baseline | None
    """The one that would judge the next record."""
    faulty_from_start: bool


def follow(
    entries: Iterable[Entry],
    *,
    motor: Motor | None = None,
    rules: Rules = CONTINUOUS,
    baseline: Baseline | None = None,
    marks: Iterable[Mark] = (),
) -> History:
    """Follow a whole history, given in any order. No two entries may have the same time."""
    follower = Follower(motor, rules=rules, baseline=baseline)
    steps = list(follower.run(sorted(entries, key=lambda each: each.time), sorted(marks, key=lambda each: each.time)))
    memory = follower.memory
    return History(
        steps, follower.episodes, memory.state, memory.summary, memory.learner.baseline, memory.faulty_from_start
    )
