import pytest

from interturn.core.errors import InputError
from interturn.core.machine.motor import BUILT_IN
from interturn.core.support.settings import FieldError
from interturn.fleet.intake.asset_list import make_asset, preview_assets, read_assets
from tests.fleet.loggers import MOTOR

HEADER = "name,bus,rated_power_kw,rated_voltage_v,rated_current_a,rated_frequency_hz,rated_speed_rpm,connection,note"
CLEAN = f"{HEADER}\n007,MCC 1,7.5,400,14.8,50,1455,delta,Kühlung\nfan,,0.75,400,1.9,50,1400,star,\n"
AS_SAVED = (
    "Asset register\r\n\r\nName;Supply bus;Power (kW);Voltage (V);Current (A);Frequency (Hz);Speed (rpm);Connection;"
    "Notes;Cost centre\r\n007;MCC 1;7,5;400;14,8;50;1455;D;Kühlung;12\r\n;;;;;;;;;\r\nfan ;;0,75;400;1,9;50;1400;Y;;13"
)
REGISTER = """Motor register, West works

Tag,Description,kW,HP,Voltage,FLA,Hz,RPM,Connection,Supply,Machine,Scale,Warning (%),Critical,CMMS no.
P-101,Feed pump,,1000,6.6 kV,78 A,50,"1,485",,MCC 1,Induction,"i=30,v=60",3%,1,0042
F-2,Fan,7.5,10,400,14.8,50,1455,Y/D,MCC 2,,,,2,
"""


def test_a_list_as_a_spreadsheet_saves_it_reads_as_the_clean_one():
    clean = read_assets(CLEAN.encode())
    assert (clean[0].name, clean[0].motor.rated_current_a, clean[0].note) == ("007", 14.8, "Kühlung")
    saved = read_assets(AS_SAVED.encode("utf-16"))
    assert [asset.columns for asset in saved] == [{"cost_centre": "12"}, {"cost_centre": "13"}]
    assert [asset.model_copy(update={"columns": {}}) for asset in saved] == clean


def test_a_list_on_disk_may_name_motor_files_but_an_upload_may_not(tmp_path):
    (tmp_path / "own.toml").write_bytes(BUILT_IN["delta-2.2kw"].read_bytes())
    (path := tmp_path / "list.csv").write_text("name,motor,kind\na,own.toml,Cycle\nb,Celma-3kW,\n")
    assert [(a.motor.connection, a.kind) for a in read_assets(path)] == [
        ("delta", "cycle"),
        ("star", "waveform"),
    ]
    with pytest.raises(InputError, match="Line 2: Give the nameplate"):
        read_assets(f"name,motor\na,{tmp_path / 'own.toml'}\n".encode())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("fan,,1,400,2,50,1400,star,", "also on line 3"),
        ("x,,1,400,,50,1400,star,", "rated_current_a is missing"),
        ("x,,lots,400,2,50,1400,star,", "rated_power_kw: 'lots'"),
        ("x,,75,400,2,50,1400,star,", "more than 400 V"),
        (",,1,400,2,50,1400,star,", "name"),
    ],
)
def test_a_wrong_row_is_named(row, message):
    with pytest.raises(InputError, match=f"Line 4: .*{message}"):
        read_assets(f"{CLEAN}{row}\n".encode())


@pytest.mark.parametrize("name", ["", "..", "a\nb", "a\x00", "\x1b[2J", "x" * 201])
def test_a_name_is_one_line_of_text(name):
    with pytest.raises(InputError, match="name"):
        make_asset(name=name, motor=MOTOR)


def test_channels_that_no_record_could_use_are_refused_at_once():
    with pytest.raises(InputError, match="ix"):
        make_asset(name="m", motor=MOTOR, channels="ix=CH1")


def test_a_plants_own_register():
    pump, fan = read_assets(REGISTER.encode())
    assert (pump.name, pump.scale, pump.warning_pct, pump.critical_pct) == ("P-101", "i=30,v=60", 3, None)
    assert (pump.motor.rated_power_kw, pump.motor.rated_voltage_v, pump.motor.rated_speed_rpm) == (745.7, 6600, 1485)
    assert (pump.motor.machine, pump.motor.connection, fan.motor.connection) == ("cage", None, None)
    assert fan.motor.rated_power_kw == 7.5
    assert pump.columns == {"description": "Feed pump", "supply": "MCC 1", "critical": "1", "cmms_no": "0042"}


def test_a_headings_unit_holds_for_any_number_and_a_total_is_no_motor():
    (asset,) = read_assets(b"Tag,hp,K V,A,Hz,rpm\nP-1,1.5E+03,6.6e0,140,50,1485\nTotal,1500,6.6,140,50,1485\n")
    assert (asset.motor.rated_power_kw, asset.motor.rated_voltage_v) == (1118.55, 6600)


def test_a_preview_goes_on_past_a_bad_row():
    preview = preview_assets(f"{REGISTER}F-3,,3,,400,,50,,,,,,,,\nF-4,,,,,,,,,,,,,,\n".encode())
    assert [(row.line, row.name, bool(row.asset)) for row in preview.rows] == [
        (4, "P-101", True),
        (5, "F-2", True),
        (6, "F-3", False),
        (7, "F-4", False),
    ]
    assert preview.rows[2].problem == "rated_current_a and rated_speed_rpm are missing."
    assert "no nameplate" in preview.rows[3].problem
    assert (preview.understood["Tag"], preview.understood["HP"]) == ("name", "rated_power_kw")
    assert preview.further == ["Description", "Supply", "Critical", "CMMS no."]


def test_motor_heads_the_tags_or_the_files(tmp_path):
    assert read_assets(b"Motor,kW,V,A,Hz,rpm\nP-1,3,400,6.3,50,1465\n")[0].name == "P-1"
    (tmp_path / "own.toml").write_bytes(BUILT_IN["delta-2.2kw"].read_bytes())
    (path := tmp_path / "list.csv").write_text("Tag,Motor,Supply\na,own.toml,VFD\n")
    (asset,) = read_assets(path)
    assert (asset.name, asset.motor.connection, asset.motor.supply) == ("a", "delta", "vector")
    with pytest.raises(InputError, match="headed Tag or Name"):
        read_assets(b"motor,area\ncelma-3kw,West\n")


def test_a_form_is_told_of_each_field():
    assert make_asset(name="m", motor=MOTOR, rate_hz="5 kHz", critical_pct="12,5", scale="").rate_hz == 5000
    with pytest.raises(FieldError) as refusal:
        make_asset(name="", motor=MOTOR, rate_hz="fast", scale="i=0", warning_pct="-1")
    assert set(refusal.value.fields) == {"name", "rate_hz", "scale", "warning_pct"}


def test_a_registers_service_factors_as_they_are_written():
    factors = {"1.15": 1.15, "S.F. 1,25": 1.25, "115%": 1.15, "1.15/1.0": 1, "1.15 @ 40°C": 1.15, "0": None, "-": None}
    header = "tag;kW;V;FLA;Hz;rpm;Service factor\n"
    rows = "".join(f"m{number};3;400;6.3;50;1440;{text}\n" for number, text in enumerate(factors))
    assert [asset.motor.service_factor for asset in read_assets((header + rows).encode())] == list(factors.values())
    for text in ("15%", "high", "11.5"):
        with pytest.raises(InputError, match="Line 2: Correct service_factor"):
            read_assets(f"{header}m;3;400;6.3;50;1440;{text}\n".encode())
