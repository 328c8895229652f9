"""`interturn diagnose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interturn.cli.console import complain, flag, loading, progress, with_options, worded
from interturn.cli.diagnosing.report_options import (
    AnalystOption,
    CommentsOption,
    CustomerOption,
    LogoOption,
    SiteOption,
    TagOption,
    TestedOption,
    details_from,
)
from interturn.cli.options import (
    BaselineOption,
    ChannelsOption,
    ForceOption,
    JoinOption,
    JsonOption,
    KindOption,
    ModelOption,
    MotorOption,
    ProfileOption,
    RateOption,
    ScaleOption,
)
from interturn.core.errors import InputError, InterturnError

if TYPE_CHECKING:
    from interturn.core.findings.results import Diagnosis

app = typer.Typer()

_FAILING = {
    "fault": {"fault"},
    "suspect": {"fault", "suspect"},
    "inconclusive": {"fault", "suspect", "inconclusive"},
}
EXIT_BAD_FILE = 1
EXIT_VERDICT = 3


@app.command()
def diagnose(
    files: Annotated[list[Path], typer.Argument(help="Recordings of a running motor, or logs of its meter.")],
    rate: RateOption = None,
    channels: ChannelsOption = None,
    kind: KindOption = "waveform",
    scale: ScaleOption = None,
    profile: ProfileOption = None,
    join: JoinOption = False,
    motor: MotorOption = None,
    baseline: BaselineOption = None,
    model: ModelOption = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a printable report.")] = None,
    force: ForceOption = False,
    customer: CustomerOption = "",
    site: SiteOption = "",
    analyst: AnalystOption = "",
    comments: CommentsOption = "",
    logo: LogoOption = None,
    tag: TagOption = "",
    tested: TestedOption = None,
    json: JsonOption = False,
    fail_on: Annotated[
        Literal["fault", "suspect", "inconclusive"] | None,
        typer.Option(case_sensitive=False, help="Exit with 3 on this verdict, or on one listed before it."),
    ] = None,
) -> None:
    """Say whether the stator has a short, on which phase, how bad it is, and what to do next."""
    with loading():
        from json import dumps

        # Loaded deep inside our own imports, it would make Python grow and shrink its stack thousands of times.
        import numpy  # noqa: F401

        import interturn
        from interturn.core.support.files import check_output, is_report
        from interturn.diagnosis import unreadable
        from interturn.io import require_roles

    cover = (customer, site, analyst, comments, logo, tag, tested)
    if any(cover) and not report:
        raise InputError("The names, comments, logo and date go on a report. Say where to write one.", "report")
    check_output(report, is_report, force=force, inputs=[*files, motor, baseline, model, profile, logo])
    details = details_from(*cover) if report else None
    nameplate = interturn.load_motor(motor) if motor else None
    reference = interturn.load_baseline(baseline) if baseline else None
    trained = interturn.load_model(model) if model else None

    def run(paths: list[Path]) -> interturn.Diagnosis:
        if len(paths) > 1:
            pieces = iter(
                [interturn.read(paths, rate_hz=rate, channels=channels, kind=kind, scale=scale, profile=profile)]
            )
        else:
            pieces = interturn.read_pieces(
                paths[0], rate_hz=rate, channels=channels, kind=kind, scale=scale, profile=profile
            )
        return interturn.diagnose(map(require_roles, pieces), motor=nameplate, baseline=reference, model=trained)

    inputs = [files] if join else [[file] for file in files]
    for_report, code = [], 0
    with progress("Diagnosing") as advance:
        for done, paths in enumerate(inputs):
            advance(done, len(inputs))
            try:
                diagnosis = run(paths)
            except InterturnError as error:
                complain(worded(error))
                if json:
                    print(dumps({**unreadable(str(paths[0]), error).model_dump(), "error": worded(error)}), flush=True)
                code = EXIT_BAD_FILE
                continue
            print(
                diagnosis.model_dump_json() if json else "\n" * bool(done) + _in_words(diagnosis),
                flush=True,
            )
            if fail_on and diagnosis.verdict in _FAILING[fail_on]:
                code = code or EXIT_VERDICT
            if report:
                for_report.append(diagnosis)
    if report and for_report:
        from interturn.report.html import write_report

        write_report(for_report, report, details=details, force=force)
        complain(f"Wrote {report}")
    raise typer.Exit(code)


def _in_words(diagnosis: "Diagnosis") -> str:
    """Return the summary, with the option for whatever its next step or its notes ask to be given."""
    from interturn.report.text import summary

    if diagnosis.parameter:
        next_step = f"{diagnosis.next_step} (Option: {flag(diagnosis.parameter)})"
        diagnosis = diagnosis.model_copy(update={"next_step": next_step})
    return summary(diagnosis.model_copy(update={"notes": tuple(map(with_options, diagnosis.notes))}))
