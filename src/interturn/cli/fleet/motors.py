"""Commands that register motors and show their states."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from interturn.cli.fleet.options import (
    DEFAULT_DATABASE,
    By,
    Database,
    Limit,
    Name,
    count,
    open_store,
    percent,
    print_json,
    print_rows,
    say_if_cut,
    when,
)
from interturn.cli.options import ChannelsOption, JsonOption, KindOption, ModelOption, RateOption, ScaleOption
from interturn.core.errors import InputError, require

app = typer.Typer()
Update = Annotated[bool, typer.Option("--update", help="Replace the details of a motor that is there already.")]
From = Annotated[
    str | None, typer.Option("--time", metavar="TIME", help="When it was done. By default, after its newest record.")
]
State = Literal["alarm", "suspect", "sensor_fault", "inconclusive", "stale", "learning", "healthy", "stopped"]


@app.command()
def add(
    name: Name,
    motor: Annotated[str, typer.Option(metavar="MOTOR", help="A nameplate TOML file, or celma-3kw or delta-2.2kw.")],
    bus: Annotated[str, typer.Option(metavar="NAME", help="The supply bus that it shares with others.")] = "",
    note: Annotated[str, typer.Option(metavar="TEXT", help="Where it is, or what it drives.")] = "",
    kind: KindOption = "waveform",
    rate: RateOption = None,
    channels: ChannelsOption = None,
    scale: ScaleOption = None,
    warning_pct: Annotated[
        float | None, typer.Option(metavar="PCT", help="The smallest short that raises an alarm, in % of ampere-turns.")
    ] = None,
    critical_pct: Annotated[
        float | None, typer.Option(metavar="PCT", help="The short from which an alarm is critical, likewise.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=TEXT", help="Text to keep with it, such as area=West. Repeatable.")
    ] = None,
    update: Update = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Add a motor. --kind, --rate, --channels and --scale apply to its records, unless they state their own."""
    require("sqlalchemy", extra="server")
    from interturn.core.machine.motor import load_motor
    from interturn.fleet import assets, upkeep
    from interturn.fleet.intake import asset_list
    from interturn.io.lists.rows import column_key

    if any("=" not in pair for pair in column or ()):
        raise InputError("Write each column as a name and its text, such as area=West.", parameter="column")
    columns = {column_key(key): text.strip() for key, _, text in (pair.partition("=") for pair in column or ())}
    asset = asset_list.make_asset(
        name=name,
        motor=load_motor(motor),
        bus=bus,
        note=note,
        kind=kind,
        rate_hz=rate,
        channels=channels,
        scale=scale,
        warning_pct=warning_pct,
        critical_pct=critical_pct,
        columns=columns,
    )
    with open_store(database, create=True) as store:
        new = assets.add_motors(store, [asset], update=update)
        upkeep.catch_up(store)
    print(f"Added {asset.name}." if new else f"{asset.name} is up to date.")


@app.command("import")
def import_list(
    file: Annotated[Path, typer.Argument(help="A CSV file or workbook with one motor a row.")],
    update: Update = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Add an asset list's motors. If a row is wrong, none is added."""
    require("sqlalchemy", extra="server")
    from interturn.fleet import assets, upkeep
    from interturn.fleet.intake.asset_list import preview_assets, sound_assets
    from interturn.report.text import printable

    preview = preview_assets(file)
    listed = sound_assets(preview, str(file))
    with open_store(database, create=True) as store:
        new = assets.add_motors(store, listed, update=update)
        upkeep.catch_up(store)
    print(f"Added {count(new, 'motor')}." + f" {len(listed) - new:,} were there already." * (new < len(listed)))
    if preview.further:
        print(printable(f"Kept as text with each motor: {', '.join(preview.further)}."))


@app.command("list")
def list_motors(
    search: Annotated[str, typer.Option(metavar="WORDS", help="Words in the name, bus, note or columns.")] = "",
    state: Annotated[State | None, typer.Option(help="Only motors in this state.")] = None,
    limit: Limit = 1000,
    json: JsonOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """List motors, most urgent first."""
    with open_store(database) as store:
        from interturn.fleet import queries

        page = queries.list_motors(store, search=search, state=state, limit=limit)
    if json:
        print_json(page.items)
    else:
        rows = ((m.name, m.bus or "-", m.state, m.records, when(m.last_time), m.summary) for m in page.items)
        print_rows(("motor", "bus", "state", "records", "newest", "why"), rows)
    say_if_cut(len(page.items), page.total)


@app.command()
def status(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A motor. Without one, the whole fleet.")] = None,
    trend_limit: Annotated[
        float, typer.Option(metavar="PCT", help="The ampere_turns_pct to which the trend is extrapolated.")
    ] = 20.0,
    json: JsonOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Show one motor, or count the fleet's states."""
    with open_store(database) as store:
        from interturn.fleet import queries, trends

        if name is None:
            fleet = queries.overview(store)
            states = ", ".join(f"{number:,} {state}" for state, number in fleet.states.items() if number)
            text = (
                f"{fleet.label}\n{count(fleet.motors, 'motor')}: {states or 'none yet'}.\n"
                f"{count(fleet.records, 'record')}, {count(fleet.open_alarms, 'open alarm')}, "
                f"{fleet.quarantined:,} in quarantine."
            )
            print(fleet.model_dump_json() if json else text.lstrip())
            return
        motor, trend = queries.get_motor(store, name), trends.trend(store, name, limit_pct=trend_limit)
    if json:
        from json import dumps

        print(dumps(motor.model_dump(mode="json") | {"trend": trend.model_dump(mode="json", exclude={"points"})}))
        return
    baseline = f"{motor.learning_progress:.0%} learnt"
    if motor.baseline_version:
        newest = motor.baselines[-1]
        currents = f"{newest.lowest_current_pct:.0f} to {newest.highest_current_pct:.0f}% of rated current"
        baseline = f"version {newest.version}, {newest.origin}, from {newest.records} records at {currents}"
    print(f"{motor.name}: {motor.state}. {motor.summary}")
    print(f"  records    {motor.records:,}, the newest from {when(motor.last_time)}{' (stale)' * motor.stale}")
    print(f"  newest     {percent(motor.ampere_turns_pct)} ampere-turns, limit {percent(motor.detection_limit_pct)}")
    print(f"  baseline   {baseline}")
    if motor.model is not None:
        print(f"  model      {motor.model}")
    for entry in motor.rewinds:
        who, undone = f" by {entry.by}" * bool(entry.by), ", undone" * bool(entry.undone)
        print(f"  {entry.action:<10} from {when(entry.time)}, entered{who} on {when(entry.entered)}{undone}")
    print(f"  trend      {trend.summary}")


@app.command()
def rewind(
    name: Name,
    time: From = None,
    by: By = "",
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last rewind or renewal instead.")] = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Note a rewind or replacement. It closes the motor's alarm, and a new baseline is learnt."""
    with open_store(database) as store:
        from interturn.fleet import assets

        if undo:
            assets.undo_rewind(store, name, by=by)
        else:
            assets.rewind(store, name, time=time, by=by)
    print(f"{name} has its earlier baseline back." if undo else f"{name} gets a new baseline.")


@app.command()
def renew(
    name: Name,
    time: From = None,
    accept: Annotated[bool, typer.Option("--accept", help="It was found sound: learn it whatever it shows.")] = False,
    by: By = "",
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Learn a new baseline, as after fitting new clamps."""
    with open_store(database) as store:
        from interturn.fleet import assets

        assets.renew(store, name, time=time, accept=accept, by=by)
    print(f"{name} gets a new baseline.")


@app.command()
def attach(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Motors in the fleet.")],
    model: ModelOption = None,
    none: Annotated[bool, typer.Option("--none", help="Take their model off.")] = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Have a trained model judge these motors' records too."""
    if (model is None) != none:
        raise InputError("Give either --model FILE or --none.")
    with open_store(database) as store:
        from interturn.fleet import assets
        from interturn.methods.model import load_model, model_to_bytes

        data = model_to_bytes(load_model(model)) if model else None
        assets.attach_model(store, names, data, name=model.name if model else "")
    print(f"Changed {count(len(names), 'motor')}. To judge stored records again, run interturn fleet rescore.")


@app.command()
def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Delete it although it has records.")] = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Delete a motor with its records and alarms."""
    with open_store(database) as store:
        from interturn.fleet import assets, queries

        if not yes and (records := queries.get_motor(store, name).records):
            raise InputError(f"{name} has {count(records, 'record')}, which would be lost. Add --yes to go ahead.")
        assets.remove_motor(store, name)
    print(f"Removed {name}.")
