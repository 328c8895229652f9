"""`interturn poll`."""

import json
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.core.errors import InputError, require

if TYPE_CHECKING:
    from interturn.polling.run import Trial

app = typer.Typer()
_UNITS = {"i": " A", "v": " V", "p": ""}


@app.command()
def poll(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The meters, their motors and the server.")],
    once: Annotated[bool, typer.Option("--once", help="Read once, print what was understood, send nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --once: a line of JSON for each motor.")] = False,
) -> None:
    """Read meters over Modbus, and send their readings to a server."""
    for module in ("pymodbus", "serial", "httpx", "truststore"):
        require(module, extra="modbus")
    import asyncio

    from interturn.cli.services.log import log_to_stderr
    from interturn.polling import run
    from interturn.polling.plan import load_plan

    if as_json and not once:
        raise InputError("--json prints the result of --once. Give both, or neither.")
    plan = load_plan(file)
    if once:
        trial = asyncio.run(run.read_once(plan))
        print("\n".join(_json_lines(trial) if as_json else _lines(trial)))
        raise typer.Exit(1 if any(trial.problems.values()) else 0)
    log_to_stderr()
    signal.signal(signal.SIGTERM, lambda *_: signal.default_int_handler(signal.SIGINT, None))
    with suppress(KeyboardInterrupt):
        asyncio.run(run.poll(plan))


def _json_lines(trial: "Trial") -> Iterator[str]:
    for motor, reading in trial.readings.items():
        problems = {"problems": trial.problems[motor]} if trial.problems[motor] else {}
        yield json.dumps({"motor": motor, **(reading or {}), **problems})


def _lines(trial: "Trial") -> Iterator[str]:
    for meter, sample in trial.meters:
        yield f"Meter {meter.name}: {meter.device.map} at {meter.device.line}, unit {meter.device.unit}"
        if sample is None:
            yield "  No answer that can be used."
            continue
        decoded = meter.registers.decode(sample.words)
        for name, span in meter.registers.spans().items():
            words = " ".join(f"{sample.words[address]:04X}" for address in span)
            value = _value(name, sample.values[name]) if name in sample.values else f"{decoded[name]:g}, not usable"
            yield f"  {name:<3}  {meter.registers.table} {span.start:<5}  {words:<9}  {value}"
    for motor, reading in trial.readings.items():
        values = [f"{name} {_value(name, value)}" for name, value in (reading or {}).items() if name != "time"]
        yield f"Motor {motor}: {', '.join(values) or 'no reading'}"
        yield from (f"  {problem}" for problem in trial.problems[motor])


def _value(name: str, value: str | float) -> str:
    return f"{value:g}{_UNITS[name[0]]}"
