"""Commands that show alarms and act on them."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from interturn.cli.fleet.options import DEFAULT_DATABASE, By, Database, Limit, open_store, print_json, say_if_cut, when
from interturn.cli.options import ForceOption, JsonOption

app = typer.Typer()
Id = Annotated[int, typer.Argument(metavar="ID", help="The alarm's number, from interturn fleet alarms.")]
Note = Annotated[str, typer.Option("--note", metavar="TEXT", help="A remark for the alarm's log.")]
Found = Literal["short", "joint", "sensor", "supply", "nothing", "other"]


@app.command()
def alarms(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this motor's.")] = None,
    closed: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False,
    limit: Limit = 100,
    json: JsonOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Show alarms with their evidence and action, most urgent first."""
    with open_store(database) as store:
        from interturn.fleet.alarms import list_alarms

        page = list_alarms(store, motor=name, closed=closed, limit=limit)
    if json:
        print_json(page.items)
    elif not page.items:
        print("There is no alarm." if closed else "There is no open alarm.")
    for alarm in () if json else page.items:
        status = f"closed, found {alarm.found}" if alarm.found else "withdrawn" if alarm.withdrawn else alarm.status
        print(f"Alarm {alarm.id} ({alarm.level}, {status}) on {', '.join(alarm.motors) or alarm.bus}: {alarm.headline}")
        print(f"  since     {when(alarm.onset)}" + f", cleared {when(alarm.cleared)}" * bool(alarm.cleared))
        print(f"  evidence  {alarm.evidence}\n  action    {alarm.action}")
        for label, text in {"work order": alarm.work_order, **alarm.columns}.items():
            if text:
                print(f"  {label:<9} {' '.join(text.split())}")
        for entry in alarm.log:
            who, note = f" by {entry.by}" * bool(entry.by), f": {entry.note}" * bool(entry.note)
            hours = f" for {entry.hours:g} hours" if entry.hours else ""
            print("  log       " + " ".join(f"{when(entry.time)} {entry.action}{hours}{who}{note}".split()))
    say_if_cut(len(page.items), page.total)


@app.command()
def ack(alarm: Id, by: By = "", note: Note = "", database: Database = DEFAULT_DATABASE) -> None:
    """Acknowledge an alarm."""
    with open_store(database) as store:
        from interturn.fleet.alarms import acknowledge

        acknowledge(store, alarm, by=by, note=note)
    print(f"Alarm {alarm} is acknowledged.")


@app.command()
def shelve(
    alarm: Id,
    hours: Annotated[float, typer.Option(metavar="N", help="For how long.")] = 24.0,
    by: By = "",
    note: Note = "",
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Silence an alarm for a time, or until it turns critical."""
    with open_store(database) as store:
        from interturn.fleet.alarms import shelve

        shelved = shelve(store, alarm, hours=hours, by=by, note=note)
    print(f"Alarm {alarm} is shelved until {when(shelved.shelved_until)}.")


@app.command()
def unshelve(alarm: Id, by: By = "", note: Note = "", database: Database = DEFAULT_DATABASE) -> None:
    """End an alarm's shelving."""
    with open_store(database) as store:
        from interturn.fleet.alarms import unshelve

        unshelve(store, alarm, by=by, note=note)
    print(f"Alarm {alarm} is no longer shelved.")


@app.command()
def close(
    alarm: Id,
    found: Annotated[Found, typer.Option(help="What was found.")],
    work_order: Annotated[str, typer.Option(metavar="NUMBER", help="The work order that dealt with it.")] = "",
    by: By = "",
    note: Note = "",
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Close an alarm. Trouble that is still there raises a new one."""
    with open_store(database) as store:
        from interturn.fleet.alarms import close

        close(store, alarm, found=found, by=by, note=note, work_order=work_order)
    print(f"Alarm {alarm} is closed." + " After the repair, run interturn fleet rewind." * (found == "short"))


@app.command()
def export(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here instead of printing it.")] = None,
    closed: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False,
    force: ForceOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Write the maintenance list as CSV. It holds every alarm that is not closed."""
    with open_store(database) as store:
        from interturn.core.support.files import check_output, table_with, write_text
        from interturn.fleet.alarming.spreadsheet import BYTE_ORDER_MARK
        from interturn.fleet.alarms import maintenance_csv

        check_output(out, table_with("peak_ampere_turns_pct", "shelved_until"), force=force, inputs=[store.name])
        text = maintenance_csv(store, closed=closed)
    if out:
        write_text(out, text)
    else:
        print(text.removeprefix(BYTE_ORDER_MARK), end="")
