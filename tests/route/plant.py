"""Visits to a simulated motor, each with new sensor errors."""

import zlib

import numpy as np

from interturn import Fault, Scenario, load_motor, simulate, write
from tests.bench import rebuilt

MOTOR = load_motor("celma-3kw")
DATES = ("2026-01-14", "2026-04-15", "2026-07-15", "2026-10-14", "2027-01-13", "2027-04-14", "2027-07-14", "2027-10-13")


def record(folder, name, *, short_pct=0, bars=0, load=0.8, duration_s=0.5, voltages=True):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    scenario = Scenario(
        duration_s=duration_s,
        sample_rate_hz=2000,
        load=load,
        fault=Fault(phase="B", fraction=0.05, ampere_turns_pct=short_pct) if short_pct else None,
        rotor={"broken_bars": bars},
        supply={"unbalance_pct": random.uniform(0, 0.5), "unbalance_deg": random.uniform(0, 360)},
        asymmetry={"turns_pct": 1.0, "turns_deg": 250},
        sensors={
            "current_gain": random.uniform(0.99, 1.01, 3).tolist(),
            "voltage_gain": random.uniform(0.999, 1.001, 3).tolist(),
            "current_noise_pct": 0.2,
        },
        seed=int(random.integers(1000)),
    )
    recording = simulate(MOTOR, scenario).recording
    write(recording if voltages else rebuilt(recording, ("ia", "ib", "ic")), folder / name, force=True)


def rows(folder, tag, visits):
    """Return the manifest's lines for a motor. A visit is the keywords of `record`, or None for a damaged file."""
    lines = []
    for place, (date, visit) in enumerate(zip(DATES, visits, strict=False)):
        name, visit = f"{zlib.crc32(tag.encode())}-{place}.parquet", visit and dict(visit)
        rewound = visit.pop("rewound", "") if visit else ""
        if visit is None:
            (folder / name).write_bytes(b"PAR1 and no more")
        else:
            record(folder, name, **visit)
        lines.append(f"{name},{tag},{date},celma-3kw,{rewound}\n")
    return "".join(lines)


def manifest(folder, motors):
    lines = (rows(folder, tag, visits) for tag, visits in motors.items())
    (folder / "route.csv").write_text("File,Tag,Date,Motor,Rewound\n" + "".join(lines), encoding="utf-8")
    return folder / "route.csv"
