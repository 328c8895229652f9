"""`interturn route`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.cli import options
from interturn.cli.console import complain, progress, worded
from interturn.cli.diagnosing import report_options

if TYPE_CHECKING:
    from interturn.route import Route

app = typer.Typer()


@app.command()
def route(
    manifest: Annotated[Path, typer.Argument(help="A CSV file or workbook with each recording's file, tag and date.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the pages and tables go.")],
    assets: Annotated[
        Path | None, typer.Option(metavar="LIST", help="An asset list with each tag's nameplate.")
    ] = None,
    motor: options.MotorOption = None,
    rate: options.RateOption = None,
    channels: options.ChannelsOption = None,
    kind: options.KindOption = "waveform",
    scale: options.ScaleOption = None,
    profile: options.ProfileOption = None,
    customer: report_options.CustomerOption = "",
    site: report_options.SiteOption = "",
    analyst: report_options.AnalystOption = "",
    comments: report_options.CommentsOption = "",
    logo: report_options.LogoOption = None,
    as_json: options.JsonOption = False,
    workers: options.WorkersOption = None,
    force: options.ForceOption = False,
) -> None:
    """Judge each motor's visits as one history, and write a report on the site."""
    import json

    from interturn.io.profile import combine
    from interturn.parallel import Runner
    from interturn.report.text import printable
    from interturn.route import run_route

    with progress("Following motors") as advance:
        result = run_route(
            manifest,
            out,
            assets=assets,
            motor=motor,
            profile=combine(profile, rate, channels, kind, scale),
            details=report_options.details_from(customer, site, analyst, comments, logo),
            force=force,
            runner=Runner(workers),
            progress=advance,
        )
    if as_json:
        for each in result.motors:
            print(json.dumps(each.as_json(), separators=(",", ":")))
    else:
        print("\n".join(map(printable, _summary(result))))
    if bare := [each.plan.motor_id for each in result.motors if each.visits and not each.visits[-1].visit.motor]:
        named = ", ".join(bare[:5]) + ", and others" * (len(bare) > 5)
        complain(printable(f"Without a nameplate, less can be assessed: {named}. Add its columns, or give --assets."))
    for error in result.errors:
        complain(printable(worded(error)))
    if result.errors:
        raise typer.Exit(1)


def _summary(result: "Route") -> list[str]:
    from interturn.route.pages import GRADES

    listed = [each for each in result.motors if each.standing.attention != "ok"]
    width = max((len(each.plan.motor_id) for each in listed), default=0)
    lines = [
        f"{GRADES[each.standing.attention].upper():<12}  {each.plan.motor_id:<{width}}  {each.standing.findings[0]}"
        for each in listed
    ]
    total = len(result.motors)
    return [*lines, f"{total - len(listed)} of {total} motor{'s' * (total != 1)} OK. Wrote {result.index}."]
