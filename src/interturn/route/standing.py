"""Where a motor stands after its visits: what was found, what has changed, and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from interturn.core.findings.checks import FLAGGED, Status
from interturn.core.support.quantities import amperes
from interturn.history import forecast
from interturn.history.winding import GROWN_SHARE
from interturn.methods.checks import CHECKS
from interturn.methods.checks.priority import WORST_FIRST
from interturn.report.overview import STATOR, Part, lead, parts, urgency
from interturn.report.table import result_row
from interturn.route.plan import Plan, Visit
from interturn.route.visits import JudgedVisit

FORECAST_LIMIT_PCT = 20.0
_COARSER = 1.5
"""A test whose detection limit is this many times another's is a coarser one, and not a repeat of it."""
_GROWN = (
    "It was flagged at the last visit too, and has grown. Plan a stop: inspect the terminals, compare the three "
    "resistances, and surge-test the winding."
)
_GONE = "Unless it has been repaired, surge-test the winding at the next stop: a short can come and go."


class Figure(NamedTuple):
    """The number by which a part is followed."""

    column: str
    words: str
    unit: str

    def written(self, value: float) -> str:
        if self.column == "residual_a":
            return amperes(value, 2)
        digits = 0 if self.unit == "dB" or abs(value) >= 50 else 1
        return f"{value:.{digits}f}".replace("-", "−") + ("%" if self.unit.startswith("%") else f"\xa0{self.unit}")


_PLAIN = {
    "Load": ("Load", "% of rated current"),
    "Voltage": ("Voltage", "% of rated"),
    "Rotor": ("Rotor sidebands", "dB"),
    "Unbalance": ("Voltage unbalance", "%"),
    "Distortion": ("Voltage distortion", "% THD"),
}
"""Words that stand on their own. Any other check is known by its figure's label."""
FIGURES = {
    STATOR: Figure("ampere_turns_pct", "Stator asymmetry", "% ampere-turns"),
    **{
        check.title: Figure(check.main_figure, *_PLAIN.get(check.title, check.labels[check.main_figure]))
        for check in CHECKS.values()
    },
}
_UNRATED_STATOR = Figure("residual_a", "Stator asymmetry", "A of unexplained current")


class Reading(NamedTuple):
    """How one part of the motor was found at one visit."""

    visit: Visit
    part: Part
    figure: Figure
    value: float | None
    limit: float | None
    """The stator's detection limit, in the unit of `value`."""
    step: str
    """What to do: for the whole motor if this part led the diagnosis, or else for the part alone."""


@dataclass(frozen=True)
class Standing:
    """A motor's row in the site's summary."""

    attention: Status
    findings: tuple[str, ...]
    """The gravest first."""
    change: str
    action: str
    unassessed: tuple[str, ...] = ()
    """The parts that the newest visit says nothing of."""
    outlook: str = ""
    """Where a growing short is heading, if its trend says."""
    rank: tuple[object, ...] = ()
    """Sorts the worst first."""


def readings(visits: Sequence[JudgedVisit]) -> dict[str, list[Reading]]:
    """For each part, a reading from every visit that assessed it: the gravest, if there were several recordings."""
    found: dict[str, list[Reading]] = {subject: [] for subject in FIGURES}
    for judged in visits:
        own: dict[str, Reading] = {}
        for record in judged.records:
            row, leader = result_row(record.diagnosis), lead(record.diagnosis)
            rated = record.diagnosis.detection_limit_pct is not None
            figures = FIGURES if rated else FIGURES | {STATOR: _UNRATED_STATOR}
            limit = record.diagnosis.detection_limit_pct if rated else record.diagnosis.detection_limit_a
            for part in parts(record.diagnosis):
                known = own.get(part.subject)
                if part.status == "not_assessed" or (known and _grade(known.part.status) <= _grade(part.status)):
                    continue
                value = row.get(figures[part.subject].column)
                if part.subject == STATOR and part.status in FLAGGED and not record.diagnosis.severity:
                    value = None  # An open line or a faulty sensor has no size in ampere-turns.
                elif part.subject == STATOR and judged.founding and value is not None:
                    value = 0.0
                own[part.subject] = Reading(
                    judged.visit,
                    part,
                    figures[part.subject],
                    value if isinstance(value, float) else None,
                    limit if part.subject == STATOR else None,
                    part.next_step if part.next_step and part.subject != leader.subject else leader.next_step,
                )
        if episode := judged.confirmed:
            part = Part(STATOR, "act", "fault", f"{episode.headline}, judged with the earlier visits")
            own[STATOR] = own[STATOR]._replace(part=part, step=episode.action)
        elif STATOR in own and found[STATOR] and _has_grown(judged, found[STATOR][-1], own[STATOR]):
            own[STATOR] = own[STATOR]._replace(step=_GROWN)
        for subject, reading in own.items():
            found[subject].append(reading)
    return found


def _has_grown(judged: JudgedVisit, before: Reading, now: Reading) -> bool:
    """Whether the advice to record again and see has been taken, and has had its answer."""
    episode = judged.episode
    if not (episode and episode.has_voltages and episode.phase and before.value and now.value):
        return False
    return before.part.status == now.part.status == "watch" and now.value > (1 + GROWN_SHARE) * before.value


def _grade(status: Status) -> int:
    return WORST_FIRST.index(status)


def standing(plan: Plan, visits: Sequence[JudgedVisit]) -> Standing:
    """Sum up a motor. A finding stands until a later visit assesses that part and finds it gone."""
    if not visits:
        rank = (_grade("not_assessed"),)
        return Standing("not_assessed", ("Not tested yet",), "", "Test it at the next opportunity.", rank=rank)
    renewed = max(place for place, judged in enumerate(visits) if not place or judged.visit.rewound)
    newest, followed = visits[-1], readings(visits[renewed:])
    last = [own[-1] for own in followed.values() if own]
    unrefuted = _unrefuted(followed[STATOR])
    held = [unrefuted, *last] if unrefuted else last
    concerns = sorted((each for each in held if each.part.status in FLAGGED), key=lambda each: _grade(each.part.status))
    current = {each.part.subject for each in last if each.visit is newest.visit}

    statuses: list[Status] = [each.part.status for each in concerns]
    findings = [_finding(each, newest.visit, too_coarse=each is unrefuted) for each in concerns]
    steps = [each.step for each in concerns if each is concerns[0] or each.part.status == "act"]
    if not unrefuted and (gone := _fault_now_gone(newest, followed[STATOR])):
        statuses, findings, steps = [*statuses, "watch"], [*findings, gone], [*steps, _GONE]
    if plan.missed or STATOR not in current:
        statuses.append("not_assessed")
        findings.append(_why_unknown(plan, newest, last, anything_found=bool(findings)))
        steps.append("Test it at the next opportunity." if plan.missed else newest.diagnosis.next_step)
    attention = min(statuses or WORST_FIRST[-1:], key=_grade)
    worst = next((judged for judged in visits if concerns and judged.visit is concerns[0].visit), newest)
    return Standing(
        attention,
        tuple(findings or [newest.diagnosis.headline]),
        "Not known" if plan.missed or not current else _change(followed, newest.visit),
        _joined(steps) or newest.diagnosis.next_step,
        tuple(subject for subject in FIGURES if subject not in current),
        _outlook(followed[STATOR]),
        (_grade(attention), *urgency(worst.diagnosis)),
    )


def _unrefuted(stator: Sequence[Reading]) -> Reading | None:
    """Return the last finding, if every test since has passed the stator but was too coarse to have seen it."""
    place = max((place for place, each in enumerate(stator) if each.part.status in FLAGGED), default=None)
    if place is None:
        return None
    found, since = stator[place], stator[place + 1 :]
    if not since or found.value is None or found.limit is None:
        return None
    needed = max(found.value, _COARSER * found.limit)
    return found if all(each.limit is not None and each.limit > needed for each in since) else None


def _joined(steps: Sequence[str]) -> str:
    """The step for the whole motor may hold a part's own already."""
    text = ""
    for step in steps:
        if step.lower() not in text.lower():
            text = f"{text} {step}".strip()
    return text


def _finding(reading: Reading, newest: Visit, *, too_coarse: bool) -> str:
    words = reading.part.headline
    if reading.figure is FIGURES[STATOR] and reading.value is not None:
        words += f". The asymmetry is {reading.value:.1f}% of rated ampere-turns"
    since = "no test since was fine enough to see it" if too_coarse else "not assessed since"
    return words if reading.visit is newest else f"{words} ({reading.visit.label}, and {since})"


def _fault_now_gone(newest: JudgedVisit, stator: Sequence[Reading]) -> str:
    """The history keeps a short after it has gone quiet, because none heals."""
    episode = newest.episode
    if (
        not episode
        or not episode.cleared
        or episode.verdict != "fault"
        or episode.cause not in ("inter_turn", "unknown")
    ):
        return ""
    seen = next((each for each in reversed(stator) if each.part.status == "act"), None)
    if seen is None or stator[-1].part.status in FLAGGED:
        return ""
    return f"{seen.part.headline} ({seen.visit.label}, and not seen since)"


def _why_unknown(plan: Plan, newest: JudgedVisit, last: Sequence[Reading], *, anything_found: bool) -> str:
    words = "Not tested in this round" if plan.missed else newest.diagnosis.headline
    stator = next((each for each in last if each.part.subject == STATOR), None)
    if stator and not anything_found:
        return f"{words}. Nothing was found when it was last judged ({stator.visit.label})"
    return words


def _change(followed: dict[str, list[Reading]], newest: Visit) -> str:
    if all(own[0].visit is newest for own in followed.values() if own):
        return "First test since it was renewed" if newest.rewound else "First test"
    changed = [own for own in followed.values() if own and own[-1].visit is newest]
    changed.sort(key=lambda own: _grade(own[-1].part.status))
    return " ".join(filter(None, map(_part_change, changed))) or "No change"


def _part_change(own: Sequence[Reading]) -> str:
    """Below its limit a figure is mostly noise, so only a part that is or was flagged is said to have changed."""
    now, subject = own[-1], own[-1].part.subject
    if _unrefuted(own):
        return f"{subject}: this test was too coarse to tell."
    if len(own) == 1:
        return f"{subject}: assessed for the first time." if now.part.status in FLAGGED else ""
    before = own[-2]
    statuses = before.part.status, now.part.status
    if statuses == ("ok", "ok"):
        return ""
    word = "New" if statuses[0] == "ok" else "Cleared" if statuses[1] == "ok" else ""
    word = word or {("watch", "act"): "Worse", ("act", "watch"): "Better"}.get(statuses, "")
    figure, what = now.figure, subject if word else f"{subject} as before"
    if before.value is not None and now.value is not None:
        what = f"{figure.words} {figure.written(now.value)} (was {figure.written(before.value)})"
    return f"{word}: {what[0].lower()}{what[1:]}." if word else f"{what}."


def _outlook(stator: Sequence[Reading]) -> str:
    sized = [(each.visit.time, each.value) for each in stator if each.value is not None and not each.visit.number]
    if not sized or stator[-1].part.status not in FLAGGED or stator[-1].figure is _UNRATED_STATOR:
        return ""
    times, sizes_pct = zip(*sized, strict=True)
    line, _ = forecast(times, sizes_pct, FORECAST_LIMIT_PCT, detection_limit_pct=stator[-1].limit or 0.0)
    if line is None:
        return ""
    return (
        f"At this rate the asymmetry would reach {FORECAST_LIMIT_PCT:g}% in about {line.time:%B %Y}. "
        "That is no remaining life: a short can run away at any time."
    )
