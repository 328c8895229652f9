"""The measured records, diagnosed with default settings and no labels."""

import csv

import interturn

SOUND_SAMPLES = 150
GENERATOR = interturn.Motor(
    rated_power_kw=1.6,
    rated_voltage_v=220,
    rated_current_a=5.25,
    rated_frequency_hz=60,
    rated_speed_rpm=1800,
    connection="star",
    machine="synchronous",
)
"""São Paulo's 2 kVA machine, at a power factor of 0.8."""


def manifest_rows(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def guanajuato(shared, manifest="raw.csv"):
    """Return each record's manifest row with its diagnosis."""
    folder = shared / "data" / "guanajuato"
    return [
        (row, interturn.diagnose(interturn.read(folder / row["file"], rate_hz=float(row["rate_hz"]))))
        for row in manifest_rows(folder / manifest)
    ]


def sao_paulo(shared, motor=None):
    """Return each record's manifest row, its diagnosis, and the diagnosis of its sound opening alone."""
    folder = shared / "data" / "sao-paulo"
    results = []
    for row in manifest_rows(folder / "manifest.csv"):
        if row["faulty"] == "1":
            recording = interturn.read(folder / row["file"], channels=row["channels"])
            opening = recording.between(0, SOUND_SAMPLES / recording.sample_rate_hz)
            results.append((row, *(interturn.diagnose(each, motor=motor) for each in (recording, opening))))
    return results


def on_time(row, diagnosis):
    return bool(diagnosis.events) and abs(diagnosis.events[0].start_s - float(row["onset_s"])) <= 0.15
