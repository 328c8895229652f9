"""interturn evaluate"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.cli import options
from interturn.cli.console import progress
from interturn.cli.training import learning
from interturn.core.support.files import is_plot, table_with

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from interturn.training.evaluation import Evaluation

app = typer.Typer()
_PLOT_NAMES = ("features", "predictions", "errors", "spectrum", "modes")


@app.command()
def evaluate(
    manifest: learning.ManifestArgument,
    target: learning.TargetOption,
    group_by: learning.GroupByOption = None,
    method: learning.MethodOption = "combined",
    test: Annotated[
        Path | None, typer.Option("--test", metavar="MANIFEST", help="Train on all of MANIFEST and score on this one.")
    ] = None,
    random_split: learning.RandomSplitOption = False,
    task: learning.TaskOption = None,
    sound: learning.SoundOption = None,
    folds: learning.FoldsOption = None,
    seed: learning.SeedOption = 0,
    currents_only: learning.CurrentsOnlyOption = False,
    settings: learning.SetOption = None,
    motor: options.MotorOption = None,
    baseline: options.BaselineOption = None,
    predictions: Annotated[
        Path | None, typer.Option("--predictions", metavar="FILE.csv", help="Write each held-out prediction.")
    ] = None,
    plots: Annotated[Path | None, typer.Option("--plots", metavar="FOLDER", help="Write plots as PNG files.")] = None,
    as_json: options.JsonOption = False,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    force: options.ForceOption = False,
) -> None:
    """Score a method on recordings that it has not seen, beside a constant guess."""
    dataset = learning.open_manifest(manifest, motor, baseline)
    other = learning.open_manifest(test, motor, baseline) if test else None
    pictures = [(plots and plots / f"{name}.png", is_plot) for name in _PLOT_NAMES]
    is_predictions = table_with("part", "fold", "true", "predicted", "refused")
    learning.check_outputs([(predictions, is_predictions), *pictures], dataset, other, force=force)

    from interturn.io.lists.rows import write_csv
    from interturn.parallel import Runner
    from interturn.report.research.evaluation import evaluation_text
    from interturn.training import evaluation
    from interturn.training.recipe import recipe_for

    recipe = recipe_for(method, learning.parse_settings(settings))
    plan = evaluation.Plan(target, group_by, task, sound, folds, seed, currents_only, random_split)
    runner = Runner(workers, scheduler)
    with progress("Evaluating") as report:
        scored = evaluation.evaluate(dataset, recipe, plan, test=other, runner=runner, progress=report)
    print(json.dumps(scored.to_json()) if as_json else evaluation_text(scored.to_json()))
    if predictions:
        write_csv(scored.predictions(), predictions)
    if plots:
        from interturn.report.style import save_figure

        for name, figure in _plots(scored).items():
            save_figure(figure, plots / f"{name}.png")


def _plots(scored: "Evaluation") -> dict[str, "Figure"]:
    from interturn.methods.models.eewt_trees import EewtExtractor
    from interturn.report.research import eewt, park
    from interturn.training.data.table import observe_entry
    from interturn.training.recipes.eewt_trees import class_profiles

    table = scored.study.table
    problem = scored.study.problem(table.usable.nonzero()[0])
    figures = {"features": eewt.plot_parallel(problem.names, class_profiles(problem))}
    held, first = scored.held_out, table.dataset.entries[table.entry[table.usable][0]]
    if not held.target.classes:
        name, outputs = held.target.name, {scored.method: held.output}
        figures["predictions"] = park.plot_predictions(held.truth, outputs, name, held.bounds)
        outputs["constant guess"] = held.trivial_output
        figures["errors"] = park.plot_errors({key: output - held.truth for key, output in outputs.items()}, name)
    if isinstance(table.extractor, EewtExtractor):
        figures |= eewt.window_figures(table.extractor, observe_entry(first, currents_only=True).recording)
    return figures
