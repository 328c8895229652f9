"""Follow the asymmetry that may be the motor's own: a short, a bad joint or an open line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from interturn.core.types import Phasor
from interturn.features.residual import explain
from interturn.history import wording
from interturn.history.entries import Step
from interturn.history.episodes import REFRESH_RECORDS, Episode, Level, Tracker
from interturn.history.learning import Recall
from interturn.history.levels import (
    CLEAR_SHARE,
    HUGE_PCT,
    LARGE_PCT,
    alarm_level_a,
    critical_pct,
    exceeds,
    same_way,
    unseen_supply_a,
)
from interturn.history.rules import Persistence, Rules
from interturn.methods.sequence import Decision, decide_run

REPEAT_SHARE = 0.2
"""Two large records in a row raise an alarm if they differ by less than this. Two wild ones seldom do."""
REPEAT_SHARE_WITHOUT_VOLTAGES = 1 / 3
"""The supply's wander and the power factor then move a short's residual from one record to the next."""
RECURRING_HITS, RECURRING_WINDOW = 4, 60
LOAD_CHANGE = 0.2
MOST_WITNESSES = 4
GROWN_SHARE = 0.3
WANDER_TIME, WANDER_GROWTH = timedelta(hours=2), 0.5
"""Over this time the supply forgets where it was, and a jump must be larger by this share."""
KIN_SHARE, LONE_KIN_SHARE = 0.6, 0.8
"""The share of an episode's first jump from which a later one is the same: in records in a row, and in one alone."""
TURNED_SHARE = 0.7
"""Without voltages, the supply's standing I2 turns with the power factor. At a new load, this much of it shows."""
_LATELY_WEIGHT = 0.2


class Hit(NamedTuple):
    """A record that counted towards an alarm."""

    time: datetime
    number: int
    """Its place among the records that were followed."""
    residual_a: Phasor
    current_a: float
    in_sag: bool = False
    """Whether a disturbance of the supply drove more current than the residual. A motor lags behind a sag."""


@dataclass
class WindingTracker(Tracker):
    """Raises on an asymmetry that persists, that is large and repeats, or that a record saw begin."""

    followed: int = 0
    past: list[Hit] = field(default_factory=list)
    """The newest hits within `RECURRING_WINDOW`."""
    witnesses: list[Hit] = field(default_factory=list)
    """Hits of the episode, each at another load than the one before."""
    lately_a: Phasor = 0j
    """Without voltages, the running mean of the residual before any jump."""
    lately: datetime | None = None
    """When that was last known to hold."""
    first_jump_a: Phasor = 0j
    """Without voltages, how far from it the episode was raised."""
    stranger: Hit | None = None
    """The last record, if it jumped but not as the episode did."""
    worded_a: float = 0.0
    ground: str = ""
    """Why the episode was raised, in words."""

    def take(
        self,
        step: Step,
        rules: Rules,
        supplies_v: Sequence[complex],
        recall: Recall,
        *,
        doubted: bool = False,
        from_start: bool = False,
    ) -> Iterator[Episode]:
        """Take a judged record, and yield each episode that changes. `doubted` says that a model flags it."""
        jumped = self._jumped(step) and (step.size_pct or 0.0) >= (rules.warning_pct or 0.0)
        if not (step.points_to_motor or doubted or self.past) and self.idle:
            return
        time, residual_a = step.time, step.residual.value_a if step.residual else 0j
        raising_a = alarm_level_a(step, supplies_v, rules)
        hit = doubted or jumped or (step.points_to_motor and exceeds(step, raising_a))
        in_sag = hit and not (jumped or _saw_it_begin(step)) and unseen_supply_a(step, supplies_v) > abs(residual_a)
        calm = not hit and (abs(residual_a) <= CLEAR_SHARE * raising_a or not (raising_a or step.points_to_motor))
        self._advance()
        current_a = abs(step.decision.point.i1_a) if step.decision else 0.0
        newest, stranger, self.stranger = Hit(time, self.followed, residual_a, current_a, in_sag), self.stranger, None
        if hit and not doubted and self.episode and self._is_stranger(step, LONE_KIN_SHARE):
            # The supply's wander alone can turn a jump that is less than huge.
            if stranger and self._began_huge(step) and self._is_stranger(step, KIN_SHARE):
                yield self.report(replace(self.episode, cleared=self.calm_since, ended=stranger.time))
                self.recent, self.past, self.witnesses = [stranger.time], [stranger], []
            else:  # One alone may be wild.
                hit, calm, self.stranger = bool(stranger), not stranger, newest
        self.count(time, rules.motor, hit=hit, calm=calm)
        if hit:
            self.past = [*self.past[-2 * RECURRING_HITS :], newest]
            if not self.active and step.residual and step.residual.reference == "baseline":
                self.first_jump_a = residual_a - self.lately_a if jumped and rules.motor.hits > 1 else 0j
            if (ground := self._ground(step, rules)) is not None:
                yield self._raise(step, rules, recall, ground, from_start)
                return
        if self.episode is None:
            return
        sized = self.report(_sized(self.episode, step))
        # Shorts come and go, so one stays the same episode until a person closes it. Without voltages it
        # may have been the supply, and a latch would hide a later short inside that event.
        if cleared := self.clear(time, rules.motor, latch=sized.has_voltages):
            self.witnesses, self.past, self.first_jump_a = [], [], 0j
        yield cleared or sized

    def pass_over(self, time: datetime, rule: Persistence) -> None:
        """Take a record that a sensor explains. Otherwise the odd wild ones of many days would add up to an alarm."""
        if self.episode is None:
            self.count(time, rule, hit=False, calm=False)
        if self.past and not self.active:
            self._advance()

    def rearmed(self) -> "WindingTracker":
        return WindingTracker(lately_a=self.lately_a, lately=self.lately)

    def large_hits(self, step: Step) -> list[Hit]:
        """Return the recent large hits that point the same way as the newest."""
        large = [hit for hit in self.past if step.pct_per_a * abs(hit.residual_a) >= LARGE_PCT and not hit.in_sag]
        return [hit for hit in large if same_way(hit.residual_a, large[-1].residual_a)]

    def _jumped(self, step: Step) -> bool:
        """Without voltages, the supply's slow wander is in the residual. What it seldom does is jump."""
        residual = step.residual
        if not (step.decision and residual) or step.decision.point.v1_v or residual.reference != "baseline":
            return False
        age = min(1.0, (step.time - self.lately) / WANDER_TIME) if self.lately else 0.0
        jump_a, least_a = residual.value_a - self.lately_a, min(residual.threshold_a, LARGE_PCT / step.pct_per_a)
        if step.points_to_motor and not residual.in_range:
            least_a += TURNED_SHARE * abs(explain(step.decision.point, step.motor, step.baseline).built_in_a)
        jumped = step.points_to_motor and abs(jump_a) > least_a * (1 + WANDER_GROWTH * age)
        # A small jump is held against the wander. What is left when a huge one has gone is the wander itself.
        huge = self._began_huge(step)
        if not jumped and (huge or not self.active):
            self.lately_a += max(_LATELY_WEIGHT, age) * jump_a
        if not (jumped and huge):
            self.lately = step.time
        return jumped

    def _began_huge(self, step: Step) -> bool:
        return self.active and step.pct_per_a * abs(self.first_jump_a) >= HUGE_PCT

    def _is_stranger(self, step: Step, share: float) -> bool:
        """Whether the jump that raised the episode has gone, and this is another.

        The first may have been the supply's. A wild record must not prolong that, and a short must not hide in it.
        """
        residual, first_a = step.residual, self.first_jump_a
        if not (self.active and first_a and residual and residual.reference == "baseline") or _saw_it_begin(step):
            return False
        if self.past and abs(residual.value_a - self.past[-1].residual_a) <= REPEAT_SHARE * abs(residual.value_a):
            return False  # It goes on as before, whatever a wild record in between did to the running mean.
        jump_a = residual.value_a - self.lately_a
        fallen = abs(jump_a) < share * abs(first_a)
        if self.past and self.past[-1].number == self.followed - 1:
            return fallen and not same_way(jump_a, first_a)
        return abs(jump_a - first_a) > (1 - share) * abs(first_a) and (fallen or not same_way(jump_a, first_a))

    def _advance(self) -> None:
        self.followed += 1
        self.past = [past for past in self.past if self.followed - past.number < RECURRING_WINDOW]

    def _ground(self, step: Step, rules: Rules) -> str | None:
        """Say why the newest hit raises an alarm or keeps it up, if it does."""
        if self.active:
            return self.ground
        # What sags leave unexplained points every way.
        last = self.past[-1]
        stray = [hit for hit in self.past if hit.time in self.recent and hit.in_sag]
        if self.hits - sum(not same_way(hit.residual_a, last.residual_a) for hit in stray) >= rules.motor.hits:
            return wording.persisted(rules.motor)
        if _saw_it_begin(step):
            return "It began or ended within one record."
        large = self.large_hits(step)
        if len(large) < 2 or large[-1].number != self.followed:
            return None
        (*_, before, last), run = large, sum(self.followed - hit.number < 3 for hit in large)
        sizes_a = abs(before.residual_a), abs(last.residual_a)
        share = REPEAT_SHARE if _has_voltages(step) else REPEAT_SHARE_WITHOUT_VOLTAGES
        alike = abs(last.residual_a - before.residual_a) <= share * max(sizes_a)
        if run == 3 or (before.number == last.number - 1 and (alike or step.pct_per_a * max(sizes_a) >= HUGE_PCT)):
            return "It is large, and was the same in records that followed each other."
        return "It is large, and has come again and again." if len(large) >= RECURRING_HITS else None

    def _held_pct(self, step: Step, rules: Rules) -> float:
        """Return the size that two records agree on, since one may be wild. One that saw it begin needs no other."""
        *earlier, last = self.past
        if _saw_it_begin(step) or rules.motor.hits == 1:
            return step.pct_per_a * abs(last.residual_a)
        agreeing_a = [abs(hit.residual_a) for hit in earlier if same_way(hit.residual_a, last.residual_a)]
        return step.pct_per_a * min(abs(last.residual_a), max(agreeing_a, default=0.0))

    def _call_witness(self) -> bool:
        """Keep the newest hit if it is at another load than the last one kept, and say whether it is."""
        hit = self.past[-1]

        def same_load(other: Hit) -> bool:
            return abs(hit.current_a - other.current_a) <= LOAD_CHANGE * max(hit.current_a, other.current_a)

        # Records are judged together as one fault of one size, so those from before it grew have no say.
        for place in reversed(range(len(self.witnesses))):
            other = self.witnesses[place]
            if same_load(other) and abs(hit.residual_a - other.residual_a) > GROWN_SHARE * abs(hit.residual_a):
                del self.witnesses[: place + 1]
                break
        if not hit.current_a or (self.witnesses and same_load(self.witnesses[-1])):
            return False
        self.witnesses = [*self.witnesses[1 - MOST_WITNESSES :], hit]
        return True

    def _raise(self, step: Step, rules: Rules, recall: Recall, ground: str, from_start: bool) -> Episode:
        size_a, renewed = abs(self.past[-1].residual_a), not self.active
        episode, self.ground = self.episode or self._begin(step, from_start), ground
        moved = abs(size_a - self.worded_a) > GROWN_SHARE * size_a
        if self._call_witness() or renewed or moved or self.since_worded >= REFRESH_RECORDS:
            times = tuple(hit.time for hit in self.witnesses)
            episode = wording.describe(episode, step, self._decide(step, episode, recall), times, ground)
            self.worded_a, self.since_worded = size_a, 0
        episode = replace(_sized(episode, step), seen=step.time, cleared=None)
        return self.report(replace(episode, level=self._level(episode, step, rules)))

    def _begin(self, step: Step, from_start: bool) -> Episode:
        onset = min(hit.time for hit in [*self.large_hits(step), self.past[-1]])
        onset = min(onset, self.recent[0] or onset)
        peak_a = max(abs(hit.residual_a) for hit in self.past if hit.time >= onset)
        return Episode(
            "motor",
            "motor",
            "unknown",
            onset,
            step.time,
            step.time,
            from_start=from_start,
            has_voltages=_has_voltages(step),
            peak_ampere_turns_pct=step.pct_per_a * peak_a if step.size_pct is not None else None,
        )

    def _decide(self, step: Step, episode: Episode, recall: Recall) -> Decision | None:
        """A joint's residual follows the load and a short's does not, so records at several loads say more than one."""
        if step.decision is None or step.overruled_by:
            return None
        # Without a baseline, the built-in asymmetry follows the load too.
        if len(self.witnesses) < 2 or episode.from_start or step.cause == "open_phase":
            return step.decision
        together = decide_run(recall([hit.time for hit in self.witnesses]), step.motor, step.baseline)
        # A short that grows while the load rises passes for a joint, until the load has also moved the other way.
        rises = {later.current_a > earlier.current_a for earlier, later in pairwise(self.witnesses)}
        if together.cause == "connection" and rises == {True}:
            return step.decision
        return together if together.verdict in ("suspect", "fault") else step.decision

    def _level(self, episode: Episode, step: Step, rules: Rules) -> Level:
        short = episode.cause == "inter_turn" or (episode.cause == "unknown" and episode.rivals[:1] == ("short",))
        held_pct = self._held_pct(step, rules)
        # Where a sensor or the supply is likelier, only its size can make it critical.
        likely = episode.verdict == "fault" or short or rules.critical_pct or held_pct >= HUGE_PCT
        grave = likely and step.motor and held_pct >= critical_pct(step, rules, short=short)
        return "critical" if grave or episode.cause == "open_phase" else episode.level


def _has_voltages(step: Step) -> bool:
    return step.decision is None or step.decision.point.v1_v is not None


def _saw_it_begin(step: Step) -> bool:
    """A relay's record of a short and a trip has no second record to wait for."""
    found = step.overruled_by or step.decision
    return step.verdict == "fault" and found is not None and bool(found.events)


def _sized(episode: Episode, step: Step) -> Episode:
    size_pct = step.size_pct
    if size_pct is None:
        return episode
    peak_pct = max(size_pct, episode.peak_ampere_turns_pct or 0.0)
    return replace(episode, ampere_turns_pct=size_pct, peak_ampere_turns_pct=peak_pct)
