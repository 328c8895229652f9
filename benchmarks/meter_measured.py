"""The measured records reduced to four-digit RMS values, beside what their waveforms give."""

import numpy as np
import polars as pl

import interturn
from benchmarks import SHARED, print_table
from interturn.core.errors import InputError
from interturn.simulation.meter import to_digits
from tests.measured import GENERATOR, manifest_rows

FLAGGED = ("suspect", "fault")


def manifest(folder, name):
    data = SHARED / "data" / folder
    return [row | {"file": data / row["file"]} for row in manifest_rows(data / name)]


def as_log(recording, window):
    """Return what a meter would report for each `window` of samples."""
    count = recording.samples // window
    waves = {role: values[: count * window].reshape(count, window) for role, values in recording.signals.items()}
    lines = {f"v{a}{b}": waves[f"v{a}"] - waves[f"v{b}"] for a, b in ("ab", "bc", "ca") if "va" in waves}
    measured = {role: waves[role] for role in ("ia", "ib", "ic")} | lines
    columns = {f"{role} rms": to_digits(values.std(axis=1), 4) for role, values in measured.items()}
    if lines:
        power = sum((waves[f"v{phase}"] * waves[f"i{phase}"]).mean(axis=1) for phase in "abc")
        apparent = sum(waves[f"v{phase}"].std(axis=1) * waves[f"i{phase}"].std(axis=1) for phase in "abc")
        columns["pf"] = (power / apparent).round(2)
    return interturn.read(pl.DataFrame({"time (s)": np.arange(count) * window / recording.sample_rate_hz} | columns))


def against(sound, recording, motor=None):
    try:
        return interturn.diagnose(recording, baseline=interturn.learn_baseline(sound, motor=motor))
    except InputError:
        return None


def guanajuato_raw(reduce):
    """Each record alone. A reading is three cycles."""
    for row in manifest("guanajuato", "raw.csv"):
        yield row, interturn.diagnose(reduce(interturn.read(row["file"], rate_hz=1000), 50))


def guanajuato_cropped(reduce):
    """Each record against a baseline of the sound records of the other repetitions."""
    records = [
        (row, reduce(interturn.read(row["file"], rate_hz=1000), 50)) for row in manifest("guanajuato", "cropped.csv")
    ]
    for row, record in records:
        sound = [other for own, other in records if own["faulty"] == "0" and own["repetition"] != row["repetition"]]
        yield row, against(sound, record)


def sao_paulo(reduce):
    """Five cycles, a reading each, against the sound cycles of the other records of that operating point and taps."""
    records = []
    for row in manifest("sao-paulo", "manifest.csv"):
        whole = interturn.read(row["file"], channels=row["channels"])
        records.append((row, reduce(whole.between(float(row["start_s"]), float(row["end_s"])), 16)))
    for row, record in records:
        alike = [pair for pair in records if all(pair[0][key] == row[key] for key in ("taps", "operating_point"))]
        yield (
            row,
            against(
                [other for own, other in alike if own["faulty"] == "0" and own["file"] != row["file"]],
                record,
                GENERATOR,
            ),
        )


def cells(results):
    faulty, sound = ([(row, found) for row, found in results if row["faulty"] == kind] for kind in "10")
    flagged = [(row, found) for row, found in faulty if found and found.verdict in FLAGGED]
    return [
        f"{len(flagged)} of {len(faulty)}",
        sum(found.verdict == "fault" for _, found in flagged),
        sum(found.phase == row["phase"] for row, found in flagged),
        sum(found.phase not in (None, row["phase"]) for row, found in flagged),
        sum(bool(found) and found.verdict == "healthy" for _, found in faulty),
        f"{sum(bool(found) and found.verdict in FLAGGED for _, found in sound)} of {len(sound)}",
        f"{sum(not found or found.verdict == 'inconclusive' for _, found in results)} of {len(results)}",
    ]


def main():
    sets = {"Guanajuato, raw": guanajuato_raw, "Guanajuato, cropped": guanajuato_cropped, "São Paulo": sao_paulo}
    forms = {"waveforms": lambda recording, window: recording, "RMS values": as_log}
    print_table(
        [
            *("Measured", "Shorts flagged", "As `fault`", "Right phase", "Wrong phase", "Shorts called `healthy`"),
            *("Sound flagged", "Withheld"),
        ],
        [
            [f"{name}: {form}", *cells(list(run(reduce)))]
            for name, run in sets.items()
            for form, reduce in forms.items()
        ],
    )


if __name__ == "__main__":
    main()
