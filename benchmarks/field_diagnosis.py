"""The sequence method, with a baseline, on recordings from the field engine.

The recordings are kept beside the cached tables, for `field_learning` too. Delete that folder to make them anew.
"""

import itertools

import polars as pl

import interturn
from benchmarks import print_table
from interturn import Fault, Scenario
from interturn.simulation import Sensors
from interturn.simulation.field.inductances.cache import FORMAT, cache_folder
from tests.simulation.field.cases import branch, settled

FOLDER = cache_folder().with_name(f"benchmarks-{FORMAT}")
DURATION_S = 0.2
SENSORS = Sensors(current_noise_pct=0.05, voltage_noise_pct=0.01)  # those of the campaign eewt-ideal
# By load: phase, turns, ohms and coil. Coils 1 and 3 are at the edges of their belt, and 54 turns fill more than one.
SHORTS = {
    0.9: [("A", 9, 1.0, 2), ("B", 20, 3.0, 1), ("C", 5, 0.3, 3), ("A", 54, 1.0, 2)],
    0.3: [("B", 9, 1.0, 3), ("C", 3, 0.0, 2), ("A", 35, 7.0, 4)],
}


def field_manifest():
    """Return the manifest of the recordings. At each load two are sound, one after the other."""
    folder, rows = FOLDER / "field", []
    if (folder / "manifest.csv").exists():
        return folder / "manifest.csv"
    motor = interturn.load_motor("celma-3kw")

    def keep(recording, truth, load, use="test", coil=None):
        facts = truth.model_dump(include={"phase", "turns", "fault_resistance_ohm", "ampere_turns_pct"})
        name = f"{len(rows)}.parquet"
        interturn.write(recording, folder / name)
        rows.append(
            {"file": name, "motor": motor.name, "origin": "simulated", "use": use, "load": load, "coil": coil} | facts
        )

    for load, shorts in SHORTS.items():
        run = settled(motor, load=load)
        sound = branch(run, Scenario(load=load, duration_s=2 * DURATION_S, sensors=SENSORS, seed=len(rows)))
        keep(sound.recording.between(0, DURATION_S), sound.truth, load, "baseline")
        keep(sound.recording.between(DURATION_S), sound.truth, load)
        for phase, turns, ohm, coil in shorts:
            fault = Fault(phase=phase, turns=turns, resistance_ohm=ohm, coil=coil)
            result = branch(
                run, Scenario(load=load, duration_s=DURATION_S, fault=fault, sensors=SENSORS, seed=len(rows))
            )
            keep(result.recording, result.truth, load, coil=coil)
    pl.DataFrame(rows).write_csv(folder / "manifest.csv")
    return folder / "manifest.csv"


def print_field():
    manifest, motor = field_manifest(), interturn.load_motor("celma-3kw")
    records = [(row, interturn.read(manifest.with_name(row["file"]))) for row in pl.read_csv(manifest).to_dicts()]
    baseline = interturn.learn_baseline([record for row, record in records if row["use"] == "baseline"], motor=motor)
    rows = []
    for row, recording in records:
        if row["use"] == "baseline":
            continue
        found, true_pct = interturn.diagnose(recording, motor=motor, baseline=baseline), row["ampere_turns_pct"]
        cells = [f"{row['load']:g}", "none", f"`{found.verdict}`", found.cause or "", found.phase or "", "", "", ""]
        if true_pct:
            cells[1] = f"{row['phase']}, coil {row['coil']}, {row['turns']:g} turns, {row['fault_resistance_ohm']:g} Ω"
            found_pct = found.severity.ampere_turns_pct if found.severity else 0.0
            cells[5:] = f"{true_pct:.1f}", f"{found_pct:.1f}", f"{found_pct / true_pct - 1:+.1%}"
        rows.append(cells)
    headings = [
        "Load",
        "Simulated short",
        "Verdict",
        "Cause",
        "Phase",
        "`ampere_turns_pct`",
        "found",
        "Error (target 20%)",
    ]
    print_table(headings, rows)


def print_every_coil():
    """The tables are quick enough to try each coil of each phase."""
    motor = interturn.load_motor("celma-3kw")

    def simulate(load, fault=None):
        scenario = Scenario(load=load, duration_s=DURATION_S, fault=fault, sensors=SENSORS)
        return interturn.simulate(motor, scenario, engine="tables")

    baseline = interturn.learn_baseline([simulate(load).recording for load in SHORTS], motor=motor)
    rows = []
    for turns, ohm in (4, 0.1), (12, 1.0), (30, 3.0):
        right, errors = [], []
        for phase, coil in itertools.product("ABC", range(1, 7)):
            result = simulate(0.6, Fault(phase=phase, turns=turns, resistance_ohm=ohm, coil=coil))
            found = interturn.diagnose(result.recording, motor=motor, baseline=baseline)
            right.append(found.verdict == "fault" and found.phase == phase)
            errors.append(found.severity.ampere_turns_pct / result.truth.ampere_turns_pct - 1 if found.severity else -1)
        spread = f"{min(errors):+.0%} to {max(errors):+.0%}"
        rows.append([f"{turns} turns, {ohm:g} Ω", f"{sum(right)} of {len(right)}", spread])
    print_table(
        ["By tables, each coil, load 0.6", "`fault` on the right phase (chance: a third)", "Severity error"], rows
    )


if __name__ == "__main__":
    print_field()
    print_every_coil()
