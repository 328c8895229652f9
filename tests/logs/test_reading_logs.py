import numpy as np
import polars as pl
import pytest

import interturn
from interturn.core.data.readings import moment
from interturn.core.errors import InputError
from interturn.io import Profile, read_bytes, require_roles
from interturn.io.inspection import inspect
from interturn.simulation import random_motor
from interturn.simulation.meter import simulate_log

READINGS = simulate_log(random_motor(3, power_kw=(30, 90)), 40)
STAMPS = [f"{moment(time_s):%Y-%m-%d %H:%M:%S}" for time_s in READINGS.time_s]
VALUES = [*READINGS.currents_a.T, *READINGS.voltages_v.T, READINGS.power_factor]
PLAIN = dict(zip(["Ia", "Ib", "Ic", "Vab", "Vbc", "Vca", "pf"], VALUES, strict=True))


def wide(columns, **time):
    return pl.DataFrame((time or {"time": STAMPS}) | columns)


def long(columns=PLAIN, late_s=0):
    return pl.concat(
        pl.DataFrame(
            {
                "Tag": name,
                "Timestamp": [f"{moment(time_s + late_s * place):%Y-%m-%d %H:%M:%S}" for time_s in READINGS.time_s],
                "Value": values,
            }
        )
        for place, (name, values) in enumerate(columns.items())
    )


def read(frame, **options):
    return require_roles(read_bytes(frame.write_csv().encode(), name="log.csv", **options))


def assert_same(recording, *, dated=True):
    found = recording.log.readings
    assert found.time_s == pytest.approx(READINGS.time_s - (0 if dated else READINGS.time_s[0]), abs=0.01, rel=0)
    assert found.currents_a == pytest.approx(READINGS.currents_a)
    assert found.voltages_v == pytest.approx(READINGS.voltages_v)
    assert found.power_factor == pytest.approx(READINGS.power_factor)
    assert recording.log.dated == dated
    assert not recording.log.phase_named_voltages


@pytest.mark.parametrize(
    ("current", "phases", "voltage", "lines", "factor"),
    [
        ("I{}", "a b c", "V{}", "ab bc ca", "pf"),
        ("Motor Current Phase {}", "A B C", "Motor Voltage Phase {}", "A-B B-C C-A", "Motor Power Factor"),
        ("Irms_{}_avg", "A B C", "Vrms_{}_avg", "AB BC CA", "PfFwdRev_Total_avg"),
        ("I{}_Avg[A]", "1 2 3", "U{}_Avg[V]", "12 23 31", "PFsum_Avg"),
        ("I{}_rms_AVG", "1 2 3", "U{}", "12 23 31", "cos φ"),
        ("Current L{} Avg", "1 2 3", "Vrms ph-ph L{} Avg", "12 23 31", "DPF Total Avg"),
        ("A{} RMS", "1 2 3", "U{} RMS", "12 23 31", "PFT"),
        ("Strom L{} (A)", "1 2 3", "Spannung {} (V)", "L1-L2 L2-L3 L3-L1", "Leistungsfaktor"),
        ("MCC1.P101A.I{}.PV", "A B C", "MCC1.BUS.V{}.PV", "AB BC CA", "MCC1.P101A.PF.PV"),
        ("P0201_M_CURRENT_{}", "A B C", "P0201_M_VOLTAGE_{}", "AB BC CA", "P0201_M_PF"),
        ("Aph{}", "A B C", "PPVph{}", "AB BC CA", "PF"),
        ("MMXU1.A.phs{}.cVal.mag", "A B C", "MMXU1.PPV.phs{}.cVal.mag", "AB BC CA", "MMXU1.TotPF.mag"),
        ("I{}", "R Y B", "V{}", "RY YB BR", "P.F."),
        ("Phase {} Amps", "A B C", "Volts {}", "A-B B-C C-A", "PowerFactor"),
        ("I{}_MAG", "A B C", "V{}_MAG", "AB BC CA", "PF3P"),
        ("current{}", "A B C", "voltage{}", "AB BC CA", "power_factor"),
        ("I{}rms [Arms]", "a b c", "V{}rms [Vrms]", "ab bc ca", "PF [-]"),
        ("Average Current L{}", "1 2 3", "Average Line Voltage {}", "L1L2 L2L3 L3L1", "Total Power Factor"),
    ],
)
@pytest.mark.parametrize("layout", [wide, long])
def test_spellings(current, phases, voltage, lines, factor, layout):
    names = [*map(current.format, phases.split()), *map(voltage.format, lines.split()), factor]
    assert_same(read(layout(dict(zip(names, VALUES, strict=True)))))


def test_averages_are_taken_from_among_dozens_of_columns():
    columns = {"Trend_Period": np.full(40, 60), "Winding Temp A": np.full(40, 81.5), "Energy (kWh)": np.arange(40.0)}
    for name in ["Vrms_AN", "Vrms_BN", "Vrms_CN", "Irms_N", "PF_A", "PF_B", "PF_C", "PowerP_Total", "Vthd_AB"]:
        columns |= {f"{name}_{part}": VALUES[3] / 2 for part in ("min", "avg", "max")}
    names = ["Irms_A", "Irms_B", "Irms_C", "Vrms_AB", "Vrms_BC", "Vrms_CA", "PF_Total"]
    for name, values in zip(names, VALUES, strict=True):
        columns |= {f"{name}_min": values * 0.9, f"{name}_avg": values, f"{name}_max": values * 1.1}
    columns |= {f"Ithd_{phase}_avg": np.full(40, 3.5) for phase in "ABC"}
    recording = read(wide(columns))
    assert_same(recording)
    assert recording.log.current_thd_pct == 3.5


def test_unsorted_and_repeated_rows():
    assert_same(read(pl.concat([wide(PLAIN), wide(PLAIN)[:3]]).sample(fraction=1, shuffle=True, seed=1)))


@pytest.mark.parametrize(
    ("time", "dated"),
    [
        ({"timestamp": READINGS.time_s}, True),
        ({"ts": READINGS.time_s * 1000}, True),
        ({"Time": READINGS.time_s / 86_400 + 25_569}, True),
        ({"Date": [stamp[:10] for stamp in STAMPS], "Time": [stamp[11:] for stamp in STAMPS]}, True),
        ({"time": [f"{moment(time_s):%d-%b-%Y %I:%M %p}" for time_s in READINGS.time_s]}, True),
        ({"time": [stamp[11:16] for stamp in STAMPS]}, False),
        ({"time (min)": np.arange(40)}, False),
        ({"time": np.arange(40) * 60}, False),
        ({"row": np.arange(40)}, False),
    ],
)
def test_times(time, dated):
    assert_same(read(wide(PLAIN, **time)), dated=dated)


def test_dates_alone_and_beside_times_of_day():
    days = pl.date_range(pl.date(2026, 1, 5), pl.date(2026, 2, 13), eager=True)
    for recording in (read(wide(PLAIN, date=days)), interturn.read(wide(PLAIN, date=days))):
        assert recording.log.readings.time_s.tolist() == (READINGS.time_s[0] + 86_400 * np.arange(40)).tolist()
    stamps = pl.Series(STAMPS).str.to_datetime()
    assert_same(interturn.read(wide(PLAIN, date=stamps.dt.date(), time=stamps.dt.time())))


def test_units_and_ratios():
    columns = {f"{name} (kV)" if name[0] == "V" else name: values for name, values in PLAIN.items()}
    for name in columns:
        columns[name] = columns[name] * {"I": 1 / 30, "V": 1e-3, "p": 100}[name[0]]
    assert_same(read(wide(columns), scale="i=150/5"))


def test_power_stands_in_for_the_power_factor():
    power_kw = np.sqrt(3) * READINGS.currents_a.mean(axis=1) * READINGS.voltages_v.mean(axis=1) * VALUES[6] / 1000
    assert_same(read(wide(PLAIN | {"Reactive Power": power_kw / 2, "Active Power": power_kw}).drop("pf")))


@pytest.mark.parametrize("order", [["Tag", "Timestamp"], ["Timestamp", "Tag"]])
def test_long_tables_with_tags_read_in_turn(order):
    frame = long(late_s=2).with_columns(Description=pl.lit("Pump 7"), Quality=pl.lit("Good")).sort(order)
    assert_same(read(frame.select(*order, "Value", "Quality")))
    assert_same(read(frame.select("Description", *order, "Value")))


def test_bad_quality_and_words_are_gaps():
    frame = long().with_columns(pl.col("Value").cast(pl.String), Quality=pl.lit("Good"))
    frame[3, "Quality"], frame[45, "Value"] = "Bad", "I/O Timeout"
    assert np.argwhere(np.isnan(read(frame).log.readings.currents_a)).tolist() == [[3, 0], [5, 1]]


def test_a_value_stands_until_it_changes():
    frame = long().filter((pl.col("Tag") != "pf") | (pl.col("Value").diff() != 0))
    assert len(frame) < 7 * 40 - 5
    assert_same(read(frame))
    assert_same(read(frame.pivot("Tag", index="Timestamp").sort("Timestamp").with_columns(pl.col("pf").forward_fill())))


def test_several_motors_are_refused_with_advice_that_works():
    two = {f"{tag}.{name}": values * size for tag, size in (("P1", 1), ("P2", 0.5)) for name, values in PLAIN.items()}
    split = long(two).with_columns(pl.col("Tag").str.split(".").list.to_struct(fields=["Asset", "Item"])).unnest("Tag")
    for frame in (wide(two), long(two), split):
        with pytest.raises(InputError, match="2 sets of currents") as caught:
            read(frame)
        assert_same(read(frame, channels=caught.value.example))
    with pytest.raises(InputError, match="several motors"):
        read(pl.concat(wide(PLAIN).with_columns(Motor=pl.lit(tag)) for tag in ("P1", "P2")))


@pytest.mark.parametrize("layout", [wide, long])
def test_tags_that_say_nothing_can_be_named(layout):
    frame = layout({f"AI{4010 + place}": values for place, values in enumerate(VALUES[:6])} | {"pf": VALUES[6]})
    with pytest.raises(InputError, match="AI4010") as caught:
        read(frame)
    assert caught.value.parameter == "channels"
    assert_same(read(frame, channels="ia=AI4010,ib=AI4011,ic=AI4012,vab=AI4013,vbc=AI4014,vca=AI4015"))


def angled(step_deg, sign):
    """Phase voltages with a zero sequence, and currents that lag them by 40°."""
    columns = {}
    for place, phase in enumerate("ABC"):
        volts = 230 * np.exp(1j * np.radians(step_deg * place)) + 9j
        columns[f"V{phase} Mag"] = np.full(40, abs(volts))
        columns[f"V{phase} Angle"] = np.full(40, sign * np.degrees(np.angle(volts)))
        columns[f"I{phase} Mag"] = VALUES[0]
        columns[f"I{phase} Angle"] = np.full(40, sign * (step_deg * place - 40.0))
    return columns


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("step_deg", [-120, 120])
def test_angles_give_line_voltages_rotation_and_power_factor(step_deg, sign):
    log = read(wide(angled(step_deg, sign))).log
    assert log.readings.voltages_v == pytest.approx(230 * np.sqrt(3))
    assert log.readings.power_factor == pytest.approx(np.cos(np.radians(40)))
    assert log.reversed_rotation == (step_deg > 0)


def test_magnitudes_in_comtrade(tmp_path):
    columns, units = angled(-120, 1), {"I": "A", "V": "V"}
    lines = [
        f"{place},{name},{name[1]},,{'deg' if 'Angle' in name else units[name[0]]},0.01,0,0,-99999,99998,1,1,P"
        for place, name in enumerate(columns, 1)
    ]
    start = "05/01/2026,00:00:00.000000"
    config = ["Plant,Relay,1999", "12,12A,0D", *lines, "50", "1", "100,40", start, start, "ASCII", "1"]
    (tmp_path / "log.cfg").write_text("\n".join(config))
    rows = np.column_stack([np.arange(1, 41), np.arange(40) * 10_000, *(100 * column for column in columns.values())])
    np.savetxt(tmp_path / "log.dat", rows.round(), fmt="%d", delimiter=",")
    readings = interturn.read(tmp_path / "log.cfg").log.readings
    assert readings.currents_a[:, 1] == pytest.approx(VALUES[0])
    assert readings.voltages_v == pytest.approx(398.4, abs=0.1)


@pytest.mark.parametrize("layout", [wide(PLAIN), long()])
def test_workbooks_parquet_and_frames(tmp_path, layout):
    frame = layout.with_columns(pl.col("^(?i)time.*$").str.to_datetime())
    frame.write_excel(tmp_path / "log.xlsx")
    frame.write_parquet(tmp_path / "log.parquet")
    for source in (tmp_path / "log.xlsx", tmp_path / "log.parquet", frame):
        assert_same(interturn.read(source))


def test_files_are_joined_by_time_and_by_column(tmp_path):
    frame = wide(PLAIN)
    parts = [frame[20:, :4], frame[:20, :4], frame.drop("Ia", "Ib", "Ic")]
    for place, part in enumerate(parts):
        part.write_csv(tmp_path / f"{place}.csv")
    assert_same(interturn.read(sorted(tmp_path.iterdir())))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_written_log_reads_back_and_can_be_inspected(tmp_path, name):
    interturn.write(read(long()), tmp_path / name)
    assert_same(interturn.read(tmp_path / name))
    facts = inspect(tmp_path / name, Profile()).facts
    assert [channel.role for channel in facts.channels] == ["ia", "ib", "ic", "vab", "vbc", "vca", None]
    assert len(interturn.read(tmp_path / name).between(600, 1200).log.readings) == 10


@pytest.mark.parametrize(
    "time", [{"time": np.arange(400) / 1000}, {"time": np.arange(400) * 0.5}, {"n": np.arange(400)}]
)
def test_waveforms_kept_above_zero_by_an_offset_are_no_log(time):
    waves = {name: 512 + 200 * np.cos(0.314 * np.arange(400) - 2.094 * place) for place, name in enumerate(PLAIN)}
    assert read(wide(waves, **time).drop("pf"), rate_hz=1000).log is None
