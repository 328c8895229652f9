"""Diagnose one motor's visits in order, each against what its history has learnt so far."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from interturn.core.errors import InputError, InterturnError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.results import Diagnosis
from interturn.dispatch import diagnose
from interturn.history import VISITS, Entry, Follower
from interturn.history.episodes import Episode
from interturn.io import Profile
from interturn.io.manifest import read_listed
from interturn.methods.checks import unassessed
from interturn.report.overview import urgency
from interturn.route.plan import Listed, Plan, Visit


@dataclass(frozen=True)
class Record:
    """One recording's diagnosis. If the file could not be read, that is inconclusive and `error` says why."""

    row: Listed
    diagnosis: Diagnosis
    error: InterturnError | None = None


@dataclass(frozen=True)
class JudgedVisit:
    """A visit's records, the one that most needs attention first."""

    visit: Visit
    records: tuple[Record, ...]
    learnt: bool = False
    """Whether it went into the motor's reference."""
    episode: Episode | None = None
    """The trouble with the winding that its history holds after it, present or past."""

    @property
    def diagnosis(self) -> Diagnosis:
        return self.records[0].diagnosis

    @property
    def founding(self) -> bool:
        """Whether it is the sound visit from which later ones are measured. Its own asymmetry is the motor's build."""
        residual = self.diagnosis.residual
        by_nameplate = residual is not None and residual.reference == "nameplate"
        return self.learnt and by_nameplate and self.diagnosis.verdict == "healthy"

    @property
    def confirmed(self) -> Episode | None:
        """The fault that the visits show together, where this one alone is only suspect."""
        episode = self.episode
        certain = episode is not None and episode.verdict == "fault" and not episode.cleared
        return episode if certain and self.diagnosis.verdict == "suspect" else None

    @property
    def unread(self) -> bool:
        return self.records[0].error is not None


def untested(headline: str, reason: str, source: str = "") -> Diagnosis:
    """Stand in for the diagnosis of a motor of which there is no usable recording."""
    return Diagnosis(
        source=source,
        verdict="inconclusive",
        condition="unusable",
        headline=headline,
        reason=reason,
        next_step="Test it at the next opportunity.",
        checks=unassessed(headline),
    )


def judge_visits(plan: Plan, profile: Profile) -> Iterator[JudgedVisit]:
    """Yield each visit as it is judged. A rewound or replaced motor begins a new history."""
    follower, given = Follower(rules=VISITS), None
    for place, visit in enumerate(plan.visits):
        if not place or visit.rewound:
            given = visit.rows[0].entry.baseline
            follower = Follower(visit.motor, rules=VISITS, baseline=given)
        records = [_record(row, profile, None) for row in visit.rows]
        learnt = False
        if read := [record for record in records if not record.error]:
            # A visit's recordings share their sensors' errors, so they count as one piece of evidence.
            step = follower.take(Entry.of(visit.time, min(read, key=_telling).diagnosis))
            learnt = step.learnt
            if step.baseline:  # A meter's log has no one measurement, and is not of the clamps that were learnt.
                records = [
                    _record(old.row, profile, step.baseline) if given or old.diagnosis.measurement else old
                    for old in records
                ]
        records.sort(key=_pressing)
        yield JudgedVisit(visit, tuple(records), learnt, follower.memory.winding.episode)


def without_exhibits(judged: JudgedVisit) -> JudgedVisit:
    """Let go of the samples, which only plots need."""
    light = (replace(each, diagnosis=each.diagnosis.model_copy(update={"exhibits": None})) for each in judged.records)
    return replace(judged, records=tuple(light))


def _record(row: Listed, profile: Profile, baseline: Baseline | None) -> Record:
    entry = row.entry
    try:
        diagnosis = diagnose(read_listed(entry, profile), motor=entry.motor, baseline=baseline, refitted=True)
    except InterturnError as error:
        return failed(row, error)
    except Exception as error:  # One odd file must not cost the whole site its report.
        return failed(row, InputError(f"{row.file} met an unexpected {type(error).__name__}: {error}."))
    return Record(row, diagnosis.model_copy(update={"source": row.file}))


def failed(row: Listed, error: InterturnError) -> Record:
    """Return the record of a file that gave no diagnosis. Its words name the file as the manifest does."""
    reason = error.message.replace(str(row.entry.path), row.file)
    return Record(row, untested("The recording could not be read", reason, row.file), error)


def _telling(record: Record) -> tuple[int, bool, float]:
    """A sort key for the record that best stands for the winding: the gravest, then with voltages, then the loaded."""
    diagnosis, point = record.diagnosis, record.diagnosis.point
    gravity = ("fault", "suspect", "healthy", "inconclusive").index(diagnosis.verdict)
    return gravity, not (point and point.v1_v), -abs(point.i1_a) if point else 0.0


def _pressing(record: Record) -> tuple[object, ...]:
    """A sort key: what needs attention, then what assessed the most."""
    diagnosis = record.diagnosis
    flagged = diagnosis.verdict in ("fault", "suspect") or any(
        check.status in ("act", "watch") for check in diagnosis.checks.values()
    )
    skipped = sum(check.status == "not_assessed" for check in diagnosis.checks.values())
    grade = urgency(diagnosis) if flagged else ()
    return bool(record.error), not flagged, grade, diagnosis.verdict == "inconclusive", skipped, _telling(record)
