"""What train, evaluate and compare share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interturn.core.errors import InputError
from interturn.core.support.files import OwnKind, check_output

if TYPE_CHECKING:
    from interturn.core.data.dataset import Dataset

TARGET_HELP = "The column to predict, or a ready target: case-1, case-2, case-3, severity-index."

ManifestArgument = Annotated[
    Path, typer.Argument(metavar="MANIFEST", help="A CSV with a file column, and labels and groups in others.")
]
TargetOption = Annotated[str, typer.Option("--target", metavar="COLUMN", help=TARGET_HELP)]
MethodOption = Annotated[str, typer.Option("--method", metavar="NAME", help="combined, eewt-trees or park-cubist.")]
GroupByOption = Annotated[
    str | None,
    typer.Option(
        "--group-by",
        metavar="COLUMN",
        help="Rows that share a value are held out together. Join columns with commas. Default: each file.",
    ),
]
TaskOption = Annotated[
    Literal["classify", "regress"] | None,
    typer.Option("--task", help="Default: text and 0/1 are classes, and other numbers are regressed."),
]
SoundOption = Annotated[
    str | None,
    typer.Option("--sound", metavar="VALUE", help="The target's value for a motor with no short, if it is not plain."),
]
FoldsOption = Annotated[
    int | None, typer.Option("--folds", min=2, metavar="N", help="Default: 5, or one for each of up to 10 groups.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**31 - 1, metavar="N", help="The same seed gives the same result.")
]
CurrentsOnlyOption = Annotated[bool, typer.Option("--currents-only", help="Ignore any voltages.")]
RandomSplitOption = Annotated[
    bool, typer.Option("--random-split", help="Also score a random split, as the papers do, to show its leak.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the method. Repeatable.")
]


def open_manifest(path: Path, motor: str | None, baseline: Path | None) -> "Dataset":
    """Read a manifest, with --motor and --baseline for the rows that name none."""
    from interturn.core.findings.baseline import load_baseline
    from interturn.core.machine.motor import load_motor
    from interturn.io.manifest import read_manifest

    return read_manifest(
        path, motor=load_motor(motor) if motor else None, baseline=load_baseline(baseline) if baseline else None
    )


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    """Turn the values of --set into a mapping."""
    parts = [pair.partition("=") for pair in pairs or ()]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(f"--set {key} has no value. Write it as --set {key}=VALUE.")
    return {key.strip().lower().replace("-", "_"): value.strip() for key, _, value in parts}


def check_outputs(outputs: list[tuple[Path | None, OwnKind]], *datasets: "Dataset | None", force: bool) -> None:
    """Apply the rule for outputs before the long work. The manifests and their recordings are the inputs."""
    inputs = [Path(dataset.source) for dataset in datasets if dataset]
    inputs += [entry.path for dataset in datasets if dataset for entry in dataset.entries]
    paths = [path.resolve() for path, _ in outputs if path]
    if len(set(paths)) < len(paths):
        raise InputError("Two outputs have the same name, and one would be lost. Give each its own.")
    for path, own_kind in outputs:
        check_output(path, own_kind, force=force, inputs=inputs)
