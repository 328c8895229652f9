"""`interturn demo`."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.options import ForceOption

app = typer.Typer()

MOTOR = "celma-3kw"
FAULT = {"phase": "B", "turns": 20, "resistance_ohm": 1, "start_s": 0.8}
# An ordinary site: an imperfect supply, a motor that is not quite symmetrical, and clamps that are not quite matched.
SITE = {
    "duration_s": 4.0,
    "load": 0.75,
    "supply": {"frequency_hz": 49.97, "unbalance_pct": 0.8, "unbalance_deg": 40, "harmonics_pct": {5: 1.5, 7: 0.8}},
    "asymmetry": {"leakage_pct": 0.8, "leakage_deg": 200},
    "sensors": {"current_gain": (1.005, 0.996, 1.0), "current_noise_pct": 0.4, "voltage_noise_pct": 0.1, "bits": 12},
}
PREFACE = (
    "Both recordings are simulated, not measured: a 3 kW motor at three-quarters load on a slightly unbalanced "
    "supply, through imperfect sensors. One is sound. In the other, {turns} turns of phase {phase} short through "
    "{resistance_ohm} ohm at {start_s} s. The diagnosis is given only the waveforms and the nameplate."
).format_map(FAULT)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the files go.")] = Path("interturn-demo"),
    force: ForceOption = False,
) -> None:
    """Simulate a sound and a shorted motor, diagnose both, and write a report."""
    import shlex
    import textwrap

    from interturn import Scenario, diagnose, load_motor, read, simulate, write
    from interturn.core.support.files import check_output, is_report
    from interturn.io.writing import check_recording_output
    from interturn.report.html import write_report
    from interturn.report.text import WIDTH, summary

    faults = {out / "simulated-sound.csv": None, out / "simulated-shorted.csv": FAULT}
    for path in faults:
        check_recording_output(path, "simulated", force=force)
    check_output(out / "report.html", is_report, force=force)
    print(textwrap.fill(PREFACE, WIDTH), end="\n\n")
    motor = load_motor(MOTOR)
    diagnoses = []
    for seed, (path, fault) in enumerate(faults.items()):
        scenario = Scenario.model_validate(SITE | {"fault": fault, "seed": seed})
        write(simulate(motor, scenario).recording, path, force=force, origin="simulated")
        diagnoses.append(diagnose(read(path), motor=motor))
        print(summary(diagnoses[-1]), end="\n\n")
    write_report(diagnoses, out / "report.html", preface=PREFACE, force=force)
    print(f"Open the report in a browser: {out / 'report.html'}")
    print(f"Diagnose a file yourself:     interturn diagnose {shlex.quote(str(path))} --motor {MOTOR}")
