"""interturn compare"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from interturn.cli import options
from interturn.cli.console import progress
from interturn.cli.training import learning
from interturn.core.errors import InputError
from interturn.core.support.files import is_comparison, table_with, write_text

app = typer.Typer()


@app.command()
def compare(
    manifest: learning.ManifestArgument,
    method: Annotated[
        Literal["eewt-trees", "park-cubist"], typer.Option("--method", help="Whose comparison to run.")
    ] = "eewt-trees",
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            metavar="COLUMN",
            help=f"{learning.TARGET_HELP} Default: the paper's own. Repeatable for eewt-trees.",
        ),
    ] = None,
    group_by: learning.GroupByOption = None,
    preset: Annotated[
        Literal["quick", "full"] | None,
        typer.Option("--preset", help="full searches whole grids. Default: full for eewt-trees, else quick."),
    ] = None,
    random_split: learning.RandomSplitOption = False,
    csv: Annotated[Path | None, typer.Option("--csv", metavar="FILE.csv", help="Write every score.")] = None,
    html: Annotated[Path | None, typer.Option("--html", metavar="FILE.html", help="Write a page of tables.")] = None,
    resume: Annotated[
        Path | None, typer.Option("--resume", metavar="FILE", help="Keep finished work here, and carry on from it.")
    ] = None,
    task: learning.TaskOption = None,
    sound: learning.SoundOption = None,
    folds: learning.FoldsOption = None,
    seed: learning.SeedOption = 0,
    currents_only: learning.CurrentsOnlyOption = False,
    settings: learning.SetOption = None,
    motor: options.MotorOption = None,
    baseline: options.BaselineOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    force: options.ForceOption = False,
) -> None:
    """Rerun a paper's comparison of learners on your own recordings."""
    dataset = learning.open_manifest(manifest, motor, baseline)
    is_scores = table_with("classifier", "pca") if method == "eewt-trees" else table_with("learner", "preprocessor")
    # A checkpoint is only ever added to, and refuses any file but its own.
    learning.check_outputs([(csv, is_scores), (html, is_comparison), (resume, Path.is_file)], dataset, force=force)

    from interturn.comparisons.eewt import comparison
    from interturn.comparisons.park import comparison as park_comparison
    from interturn.core.machine.fault import CASES
    from interturn.io.lists.rows import write_csv
    from interturn.parallel import Runner
    from interturn.report.research import comparison as eewt_report
    from interturn.report.research import park_comparison as park_report
    from interturn.training.evaluation import Plan

    names = dict.fromkeys(targets or (CASES if method == "eewt-trees" else ["severity-index"]))
    plans = [Plan(name, group_by, task, sound, folds, seed, currents_only, random_split) for name in names]
    if method == "park-cubist" and (len(plans) > 1 or settings):
        raise InputError("The comparison of park-cubist takes one --target and no --set. Leave out the rest.")
    with progress("Comparing") as report:
        running: dict[str, Any] = {"resume": resume, "runner": Runner(workers, scheduler), "progress": report}
        if method == "park-cubist":
            park = park_comparison.compare(dataset, plans[0], park_comparison.PRESETS[preset or "quick"], **running)
            scores, text = park.scores, park_report.comparison_text(park.target, park.scores, park.notes)
            page = partial(park_report.comparison_html, park.target, scores, park.predictions, park.notes)
        else:
            changes = learning.parse_settings(settings)
            eewt = comparison.compare(dataset, plans, changes, search=preset != "quick", **running)
            scores, text = eewt.scores, eewt_report.comparison_text(eewt.scores, eewt.notes)
            page = partial(eewt_report.comparison_html, scores, eewt.notes)
    print(text)
    if csv:
        write_csv(scores, csv)
    if html:
        write_text(html, page())
