"""Run a batch: do the jobs that the journal lacks, then write the table and its summary."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from interturn.batch.inputs import Manifest, find_inputs
from interturn.batch.jobs import Features, Job, ModelFile, Outcome, loaded, perform
from interturn.batch.journal import Journal, open_journal
from interturn.batch.table import check_destination, parts, write_parts
from interturn.core.data.dataset import Entry
from interturn.core.data.earlier import earlier_rows
from interturn.core.errors import InputError, InterturnError
from interturn.core.findings.baseline import Baseline, load_baseline
from interturn.core.machine.motor import Motor, load_motor
from interturn.core.support.files import PathLike, check_output, starts_like
from interturn.io import Profile
from interturn.parallel import Runner
from interturn.report.batch import Summary
from interturn.report.table import Row

Progress = Callable[[int, int], None]
ERRORS_QUOTED = 3
_is_summary = starts_like(rb"<!doctype html>.*<title>(Motor|Stator winding) survey: ")


@dataclass(frozen=True)
class Tally:
    """What a batch came to."""

    counts: dict[str, int]
    """Rows by the stator's verdict, and under "error" those that have none; worst first, and without zeros."""
    reused: int
    """Rows that an earlier run had already done."""
    errors: list[InterturnError]
    """Why the first few of those have none."""
    report: Path
    grades: dict[str, int]
    """Likewise by the attention that the whole motor needs: "act", "watch", "not_assessed" or "ok"."""


def run_batch(
    source: PathLike,
    out: PathLike,
    *,
    profile: Profile | None = None,
    motor: Motor | PathLike | None = None,
    baseline: Baseline | PathLike | None = None,
    model: PathLike | None = None,
    report: PathLike | None = None,
    fresh: bool = False,
    force: bool = False,
    runner: Runner | None = None,
    progress: Progress = lambda done, total: None,
) -> Tally:
    """Diagnose every recording of a folder or manifest into `out`, a .parquet or .csv file.

    An HTML summary goes to `report`, by default beside `out`. Work that an earlier call did for the same `out` is
    reused where its file and settings are unchanged, unless `fresh` is set. `runner` defaults to all local cores.
    The outputs replace only earlier ones of their kind, unless `force` is set.
    """
    table, page = Path(out), Path(report or Path(out).with_suffix(".html"))
    check_destination(table, Path(source), force=force)
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The summary is a web page, so it cannot go in {page}. End its name with .html.")
    check_output(page, _is_summary, force=force)
    model_file = ModelFile.of(model) if model else None
    depth = loaded(model_file).extractor.HISTORY if model_file else 0
    motor = motor if motor is None or isinstance(motor, Motor) else load_motor(motor)
    baseline = baseline if baseline is None or isinstance(baseline, Baseline) else load_baseline(baseline)
    inputs = find_inputs(Path(source), motor=motor, baseline=baseline)
    reading = profile or Profile()
    errors: list[InterturnError] = []

    def job(index: int) -> Job:
        return Job(inputs.entry(index), reading, model_file)

    def rows() -> Iterator[Row]:
        for index, key in enumerate(work.keys):
            outcome = journal.get(key)
            if len(errors) < ERRORS_QUOTED and (error := outcome.error):
                errors.append(error)
            yield outcome.row | inputs.labels(index)

    # With one thread here as in the workers, sums are taken in the same order wherever a job runs.
    with open_journal(table) as journal, threadpool_limits(1):
        if fresh:
            journal.clear()
        work = _Work(journal, runner or Runner(None), progress, len(inputs))
        work.catch_up(range(len(inputs)), job)
        if depth and isinstance(inputs, Manifest):
            work.repeat_with_history(inputs.entries, depth, job)

        summary = Summary(str(source), table.name)
        write_parts(map(summary.add, parts(rows(), inputs.extra_columns)), table)
        summary.write(page)
        journal.prune()
    return Tally(summary.counts, sum(work.reused), errors, page, summary.grades)


class _Work:
    """The key of each input's outcome, and the running of those that are not in the journal."""

    def __init__(self, journal: Journal, runner: Runner, progress: Progress, size: int) -> None:
        self._journal, self._runner, self._progress = journal, runner, progress
        self.keys = [b""] * size
        self.reused = [False] * size

    def catch_up(self, indices: Collection[int], make_job: Callable[[int], Job]) -> None:
        running: deque[bytes] = deque()
        drawn, total = 0, len(indices)

        def lacking() -> Iterator[Job]:
            nonlocal drawn
            for drawn, index in enumerate(indices, start=1):
                job = make_job(index)
                self.keys[index] = job.key()
                self.reused[index] = self._journal.claim(self.keys[index])
                if self.reused[index]:
                    self._progress(drawn - len(running), total)
                else:
                    running.append(self.keys[index])
                    yield job

        for outcome in self._runner.map(perform, lacking(), if_lost=_lost):
            self._journal.put(running.popleft(), outcome)
            self._progress(drawn - len(running), total)

    def repeat_with_history(self, entries: Sequence[Entry], depth: int, make_job: Callable[[int], Job]) -> None:
        """Diagnose again each record that has earlier ones, now that their features are known.

        A record's own features do not depend on its history, so even one motor's records stay independent jobs.
        """
        first_keys = list(self.keys)

        def features(index: int) -> Features:
            return self._journal.get(first_keys[index]).features

        earlier = earlier_rows(entries, filter(features, range(len(entries))), depth)
        self.catch_up(earlier, lambda index: replace(make_job(index), history=tuple(map(features, earlier[index]))))


def _lost(job: Job) -> Outcome:
    return Outcome.failure(
        InputError(f"{job.entry.path} ended every worker that read it, perhaps for lack of memory. Diagnose it alone.")
    )
