"""interturn train"""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli import options
from interturn.cli.console import progress, with_options
from interturn.cli.training import learning
from interturn.core.support.files import is_model

app = typer.Typer()


@app.command()
def train(
    manifest: learning.ManifestArgument,
    target: learning.TargetOption,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The model file to write.")],
    method: learning.MethodOption = "combined",
    group_by: learning.GroupByOption = None,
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
    """Train a model on labelled recordings, for diagnose --model."""
    dataset = learning.open_manifest(manifest, motor, baseline)
    learning.check_outputs([(out, is_model)], dataset, force=force)

    from interturn.methods.model import save_model
    from interturn.parallel import Runner
    from interturn.report.research.evaluation import evaluation_text, verdicts_text
    from interturn.report.text import printable
    from interturn.training import evaluation
    from interturn.training.recipe import recipe_for

    recipe = recipe_for(method, learning.parse_settings(settings))
    plan = evaluation.Plan(target, group_by, task, sound, folds, seed, currents_only)
    with progress("Training") as report:
        model, scored = evaluation.train(dataset, recipe, plan, runner=Runner(workers, scheduler), progress=report)
    save_model(model, out, force=force)
    print(evaluation_text(scored.to_json()), end="\n\n")
    print(with_options(printable(f"Verdicts: {verdicts_text(model)}.")))
    print(printable(f"Wrote {out}. Use it with: interturn diagnose FILE --model {out}"))
