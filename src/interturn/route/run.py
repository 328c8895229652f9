"""Run a route: follow each motor, then write the site's pages and tables."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from interturn.core.errors import InputError, InterturnError
from interturn.core.machine.motor import Motor, load_motor
from interturn.core.support.files import PathLike, check_output, table_with, write_text
from interturn.fleet.intake.asset_list import read_assets
from interturn.io import Profile
from interturn.parallel import Runner
from interturn.report.details import Details
from interturn.report.html import MOST_ILLUSTRATED
from interturn.route import pages, tables
from interturn.route.plan import Plan, plan_route
from interturn.route.standing import standing
from interturn.route.tables import MotorResult
from interturn.route.visits import JudgedVisit, failed, judge_visits, without_exhibits

SUMMARY_TABLE, VISITS_TABLE = "summary.csv", "all-visits.csv"


@dataclass(frozen=True)
class Route:
    """What a route came to."""

    motors: list[MotorResult]
    """Worst first."""
    index: Path
    """The site's summary."""

    @property
    def errors(self) -> list[InterturnError]:
        """Why each recording that gave no diagnosis could not be read."""
        records = (record for motor in self.motors for judged in motor.visits for record in judged.records)
        return [record.error for record in records if record.error]


@dataclass(frozen=True)
class _Job:
    plan: Plan
    page: str
    profile: Profile
    details: Details


def run_route(
    manifest: PathLike,
    out: PathLike,
    *,
    assets: PathLike | None = None,
    motor: Motor | PathLike | None = None,
    profile: Profile | None = None,
    details: Details | None = None,
    force: bool = False,
    runner: Runner | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Route:
    """Judge the visits that a manifest lists, and write the pages and tables into the folder `out`.

    `assets` is an asset list with the motors' nameplates, and `motor` serves those that still have none. The outputs
    replace only those of an earlier route, unless `force` is set. `runner` defaults to all local cores.
    """
    folder, details = Path(out), details or Details()
    default = motor if motor is None or isinstance(motor, Motor) else load_motor(motor)
    plans = plan_route(manifest, motor=default, assets=read_assets(assets) if assets else ())
    names = pages.page_names(plan.motor_id for plan in plans)
    _check_outputs(folder, names, [manifest, assets], force=force)
    jobs = [_Job(plan, name, profile or Profile(), details) for plan, name in zip(plans, names, strict=True)]

    motors: list[MotorResult] = []
    chapters: dict[str, pages.Chapter] = {}
    for result, chapter in (runner or Runner(None)).map(_follow, jobs, if_lost=_lost):
        write_text(folder / result.page, pages.motor_page(result, chapter))
        motors.append(result)
        motors.sort(key=lambda each: each.standing.rank)
        chapters[result.page] = chapter
        chapters = {each.page: chapters[each.page] for each in motors[:MOST_ILLUSTRATED]}
        progress(len(motors), len(jobs))

    tables.write_table(tables.summary_table(motors), folder / SUMMARY_TABLE)
    tables.write_table(tables.visits_table(motors), folder / VISITS_TABLE)
    write_text(folder / pages.FULL_REPORT, pages.site_page(motors, details, chapters))
    write_text(folder / pages.INDEX, pages.site_page(motors, details))
    _remove_old_pages(folder, names)
    return Route(motors, folder / pages.INDEX)


def _check_outputs(folder: Path, names: list[str], inputs: list[PathLike | None], *, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a route writes a folder. Give a folder's name.", "out")
    for name in (pages.INDEX, pages.FULL_REPORT, *names):
        check_output(folder / name, pages.is_route_page, force=force, inputs=inputs)
    for name in (SUMMARY_TABLE, VISITS_TABLE):
        check_output(folder / name, table_with("motor_id", "attention", "residual_a"), force=force, inputs=inputs)


def _remove_old_pages(folder: Path, names: list[str]) -> None:
    """The folder goes to a customer, so it must not keep the page of a motor that has left the route."""
    current = {name.lower() for name in names}
    for page in (folder / pages.MOTORS).glob("*.html"):
        if f"{pages.MOTORS}/{page.name}".lower() not in current and page.is_file() and pages.is_route_page(page):
            page.unlink()


def _follow(job: _Job) -> tuple[MotorResult, pages.Chapter]:
    visits, reported = [], None
    for judged in judge_visits(job.plan, job.profile):
        visits.append(without_exhibits(judged))
        reported = reported if judged.unread else judged
    return _finished(job, visits, reported)


def _lost(job: _Job) -> tuple[MotorResult, pages.Chapter]:
    error = InputError(f"A recording of {job.plan.motor_id} ended every worker that read it. Diagnose each alone.")
    visits = [JudgedVisit(visit, tuple(failed(row, error) for row in visit.rows)) for visit in job.plan.visits]
    return _finished(job, visits, None)


def _finished(job: _Job, visits: list[JudgedVisit], reported: JudgedVisit | None) -> tuple[MotorResult, pages.Chapter]:
    result = MotorResult(job.plan, tuple(visits), standing(job.plan, visits), job.page)
    return result, pages.motor_chapter(result, reported, job.details)
