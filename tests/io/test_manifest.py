from datetime import UTC, datetime

import pytest

from interturn import load_motor
from interturn.core.errors import InputError
from interturn.core.machine.motor import BUILT_IN
from interturn.io.manifest import column_of, read_manifest


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("a.csv", "runs/b.csv"):
        (tmp_path / name).touch()

    def write(text, **options):
        (tmp_path / "m.csv").write_text(text, encoding="utf-8")
        return read_manifest(tmp_path / "m.csv", **options)

    return write


def test_every_column(manifest, tmp_path):
    (tmp_path / "pump.toml").write_bytes(BUILT_IN["delta-2.2kw"].read_bytes())
    dataset = manifest(
        "file,rate_hz,channels,start_s,end_s,kind,motor,motor_id,time,origin,label\n"
        'a.csv,1000,"ia=x,ib=y",0.5,1,Cycle,pump.toml,P1,2024-03-01T10:00Z,Simulated,p\n'
        "runs/b.csv,,,,,,,,,,q\n",
        motor=load_motor("celma-3kw"),
    )
    full, bare = dataset.entries
    assert (full.rate_hz, full.channels, full.start_s, full.end_s, full.kind) == (1000, "ia=x,ib=y", 0.5, 1, "cycle")
    assert (full.motor_id, full.time, full.simulated) == ("P1", datetime(2024, 3, 1, 10, tzinfo=UTC), True)
    assert (full.motor.connection, bare.motor.connection) == ("delta", "star")
    assert (bare.path, bare.rate_hz, bare.time, bare.simulated) == (tmp_path / "runs/b.csv", None, None, False)
    assert column_of(dataset, "Label") == ("p", "q")


def test_as_a_spreadsheet_saves_it(manifest, tmp_path):
    dataset = manifest("\ufeffBench log;;\n\nFile;Start S;Time\nruns\\b.csv;0,5;01/02/2024\n;;\na.csv;1,5;13/02/2024\n")
    assert [(entry.path.name, entry.start_s, entry.time.month) for entry in dataset.entries] == [
        ("b.csv", 0.5, 2),
        ("a.csv", 1.5, 2),
    ]
    assert dataset.entries[1].place.endswith("row 6")


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("rate_hz", "fast", "rate_hz"),
        ("rate_hz", "5.000", "thousands point"),
        ("rate_hz", "0", "impossible"),
        ("end_s", "0", "no stretch"),
        ("kind", "spectrum", "waveform or cycle"),
        ("scale", "i=lots", "column scale.*lots"),
        ("motor", "nothing.toml", "no motor"),
        ("baseline", "nothing.json", "baseline"),
        ("time", "01/02/2024", "day or the month"),
    ],
)
def test_a_bad_cell_is_refused_by_row(manifest, column, cell, words):
    with pytest.raises(InputError, match=f"row 3: .*{words}"):
        manifest(f"file,{column}\na.csv,\na.csv,{cell}\n")


def test_times_may_be_plain_numbers(manifest):
    late, blank, early = (entry.time for entry in manifest("file,time\na.csv,10\na.csv,\na.csv,9.5\n").entries)
    assert blank is None
    assert early < late


def test_a_missing_file_is_refused_unless_allowed(manifest):
    with pytest.raises(InputError, match=r"row 3: there is no file c\.csv"):
        manifest("file,y\na.csv,1\nc.csv,2\n")
    assert len(manifest("file,y\na.csv,1\nc.csv,2\n", missing_ok=True)) == 2


def test_an_empty_manifest_is_refused(manifest):
    with pytest.raises(InputError, match=r"m\.csv"):
        manifest("file,y\n")


def test_a_nameplate_in_the_manifests_own_columns(manifest):
    pump, bare = manifest(
        "File,Tag,Power (hp),Voltage (kV),FLA,Hz,RPM,Connection,Supply,Scale,Rate (Hz)\n"
        'a.csv,P-7,1000,6.6,78 A,50,"1,485",?,DOL,"i=30,v=60",12.8 kHz\n'
        "a.csv,P-8,,,,,,,,,\n"
    ).entries
    assert (pump.motor_id, pump.scale, pump.rate_hz, bare.motor) == ("P-7", "i=30,v=60", 12800, None)
    assert pump.motor.model_dump(exclude_defaults=True) == {
        "rated_power_kw": 745.7,
        "rated_voltage_v": 6600,
        "rated_current_a": 78,
        "rated_frequency_hz": 50,
        "rated_speed_rpm": 1485,
        "supply": "mains",
    }


def test_how_a_motor_ran_is_not_its_nameplate(manifest):
    ran = "power_kw,voltage_v,current_a,speed_rpm,machine,supply"
    (entry,) = manifest(f"file,motor,{ran}\na.csv,celma-3kw,1,380,3,1490,rig 2,vector\n").entries
    assert entry.motor == load_motor("celma-3kw").model_copy(update={"supply": "vector"})
    assert manifest("file,speed_rpm,frequency_hz\na.csv,1490,50\n").entries[0].motor is None


def test_half_a_nameplate_names_the_rest(manifest):
    with pytest.raises(InputError, match="row 2: rated_frequency_hz and rated_speed_rpm are missing"):
        manifest("file,kW,Volts,Amps\na.csv,3,400,6.3\n")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("Date,Time", "13/03/2026,9:30"), ("Test date", "13 March 2026 09:30"), ("time", "46094.3958333")],
)
def test_dates_where_they_are_wanted(manifest, columns, cells):
    (entry,) = manifest(f"file,{columns}\na.csv,{cells}\n", dated=True).entries
    assert entry.time == datetime(2026, 3, 13, 9, 30, tzinfo=UTC)


def test_a_tag_is_one_motor_whatever_its_blanks(manifest):
    dataset = manifest("file,motor_id\na.csv,Pump 1\na.csv,Pump\xa01\na.csv,Pump  1\na.csv,Pump 1\0\n")
    assert {entry.motor_id for entry in dataset.entries} == {"Pump 1"}
