import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interturn.core.errors import InputError
from interturn.io import read_bytes

VALUES = np.round(5 * np.sin(0.3 * np.arange(6000)[:, None] - 2.1 * np.arange(3)), 3)


def rows(count=40, separator=",", time=True):
    times = [[f"{index / 1000:.3f}"] * time for index in range(count)]
    return [
        separator.join(cells + [f"{value:.3f}" for value in row]) for cells, row in zip(times, VALUES, strict=False)
    ]


def read(lines, **options):
    return read_bytes("".join(f"{line}\n" for line in lines).encode(), name="pump.csv", **options)


def currents(recording):
    return np.column_stack([recording.signals[role] for role in ("ia", "ib", "ic")])


both_parsers = pytest.mark.parametrize("count", [40, 6000])


@both_parsers
def test_zero_in_exponent_form_is_a_number(count):
    lines = rows(count)
    lines[-9] = lines[-9].rpartition(",")[0] + ",0.0e+00"
    assert read(["t,Ia,Ib,Ic", *lines]).signals["ic"][-9] == 0


@both_parsers
@pytest.mark.parametrize("header", [["time,Ia,Ib,Ic"], []])
def test_a_comma_with_two_meanings_is_refused(header, count):
    with pytest.raises(InputError, match="both as separator and as decimal mark"):
        read(header + [line.replace(".", ",") for line in rows(count)])


@pytest.mark.parametrize("header", [["Ia"], []])
def test_one_column_with_decimal_commas(header):
    recording = read(header + [f"{value:.3f}".replace(".", ",") for value in VALUES[:40, 0]], rate_hz=1000)
    np.testing.assert_array_equal(recording.signals["ia"], VALUES[:40, 0])


def test_whole_counts_are_not_taken_for_split_decimals():
    counts = np.rint(VALUES[:40] * 400).astype(int)
    np.testing.assert_array_equal(currents(read([",".join(map(str, row)) for row in counts], rate_hz=1000)), counts)


@both_parsers
def test_decimal_commas_after_a_long_start_of_plain_zeros(count):
    lines = ["0;0;0"] * 3 * count + [line.replace(".", ",") for line in rows(40, ";", time=False)]
    np.testing.assert_array_equal(currents(read(lines, rate_hz=1000))[-40:], VALUES[:40])


@both_parsers
@pytest.mark.parametrize(("separator", "marks"), [("\t", ",."), (";", ".,"), (";", " ,"), (";", "'.")])
def test_grouped_thousands(separator, marks, count):
    spelt = [[f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in row] for row in VALUES[:count] * 1000]
    np.testing.assert_allclose(currents(read(map(separator.join, spelt), rate_hz=1000)), VALUES[:count] * 1000)


@both_parsers
@pytest.mark.parametrize("cell", ["", "NaN", "#N/A", "∞", "-inf", "9.9E+37", "oops"])
def test_a_missing_or_unreadable_value_is_a_gap_in_its_place(cell, count):
    lines, expected = rows(count), VALUES[:count].copy()
    lines[-7], expected[-7, 2] = f"{lines[-7].rpartition(',')[0]},{cell}", np.nan
    np.testing.assert_array_equal(currents(read(["t,Ia,Ib,Ic", *lines])), expected)


@both_parsers
@pytest.mark.parametrize("extra", ["", ",,,", "t,Ia,Ib,Ic", "# paused"])
def test_lines_that_are_not_data_are_left_out(extra, count):
    lines = rows(count)
    for place in (count - 5, count // 2, 1):
        lines.insert(place, extra)
    np.testing.assert_array_equal(currents(read(["t,Ia,Ib,Ic", *lines])), VALUES[:count])


def test_the_header_of_a_later_labview_segment_is_not_data():
    segment = ["Channels\t3", "Samples\t20\t20\t20", "Delta_X\t0.001\t0.001\t0.001", "***End_of_Header***"]
    data = [f"\t{line}" for line in rows(40, "\t", time=False)]
    recording = read([*segment, "X_Value\tIa\tIb\tIc", *data[:20], "", *segment, "X_Value\tIa\tIb\tIc", *data[20:]])
    assert recording.sample_rate_hz == 1000
    np.testing.assert_array_equal(currents(recording), VALUES[:40])


@pytest.mark.parametrize("header", ["0,1,2", "1,2,3", "A,B,C", "U,V,W", "R,S,T", "L1,L2,L3", "Pump 7", "5000"])
def test_headers_that_say_little(header):
    np.testing.assert_array_equal(currents(read([header, *rows(time=False)], rate_hz=1000)), VALUES[:40])


def test_a_header_with_no_cell_over_the_row_numbers():
    recording = read(['"time","Ia","Ib","Ic"', *(f'"{number}",{line}' for number, line in enumerate(rows(), 1))])
    assert recording.sample_rate_hz == 1000
    np.testing.assert_array_equal(currents(recording), VALUES[:40])


@pytest.mark.parametrize(
    "setting",
    ["Sample Rate,1.0kSa/s", "Sampling frequency (Hz);1000", "# fs = 1000", "Sample Interval,1ms", "dt [us]\t1000"],
)
def test_a_rate_among_the_settings(setting):
    assert read([setting, "Ia,Ib,Ic", *rows(time=False)]).sample_rate_hz == pytest.approx(1000)


@both_parsers
def test_a_channel_that_starts_late(count):
    lines = [line if index >= count - 10 else line.rpartition(",")[0] + "," for index, line in enumerate(rows(count))]
    values = read(["t,Ia,Ib,Ic", *lines]).signals["ic"]
    assert np.isnan(values[:-10]).all()
    np.testing.assert_array_equal(values[-10:], VALUES[count - 10 : count, 2])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"time,Ia,Ib,Ic\n", "no table of numbers"),
        (b"Dear all,\nthe pump is loud.\n", "no table of numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0" + bytes(range(256)), "not in a format"),
        (b",".join([b"1.5"] * 30_000), "row for each sample"),
        (b"Time [fortnights],Ia\n0.0,1.1\n1.5,2.2\n3.0,-3.3\n", "not a known unit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, reason):
    with pytest.raises(InputError, match=reason):
        read_bytes(data)


@given(
    separator=st.sampled_from([",", ";", "\t", "|", " "]),
    number=st.sampled_from(["{:.3f}", "{:.5e}", "{:+.4E}", "{:g}"]),
    comma=st.booleans(),
    titles=st.lists(st.sampled_from(["", "Pump 7", "Date: 2024-03-31", "Range,10,10,10", "12"]), max_size=4),
    count=st.integers(5, 60),
)
def test_any_mix_of_habits_gives_the_same_values(separator, number, comma, titles, count):
    table = np.column_stack([np.arange(count) / 2000, VALUES[:count]])
    lines = [separator.join(map(number.format, row)) for row in table * [1000, 1, 1, 1]]
    lines = [line.replace(".", ",") for line in lines] if comma and separator != "," else lines
    recording = read([*titles, separator.join(["t[ms]", "Ia", "Ib", "Ic"]), *lines])
    assert recording.sample_rate_hz == pytest.approx(2000)
    np.testing.assert_allclose(currents(recording), VALUES[:count])


def test_a_row_spoilt_in_its_first_cell_keeps_its_place_in_time():
    lines, expected = rows(time=False), VALUES[:40].copy()
    lines[20], expected[20] = f"about {lines[20]}", np.nan
    np.testing.assert_array_equal(currents(read([*lines, "Mean,0,0"], rate_hz=1000)), expected)


def test_a_current_written_as_text_is_not_dropped_in_silence():
    with pytest.raises(InputError, match=r"Column Ic .* '4\.358 A'"):
        read(["t,Ia,Ib,Ic", *(f"{line} A" for line in rows())])


def test_an_empty_column_gets_no_role():
    assert read(["t,Ia,Ib,Ic,Va", *(f"{line}," for line in rows())]).roles == ("ia", "ib", "ic")


def test_a_wide_start_cannot_make_many_short_rows_swell():
    with pytest.raises(InputError, match="limit"):
        read([",".join(["1.5"] * 1000)] * 20 + ["1"] * 100_000, rate_hz=1000)


@pytest.mark.parametrize(
    "setting",
    [
        "Sampling rate;5.000 Hz",
        "Sampling rate;5.000 kHz",
        "Sample rate: 5 000 Hz",
        "Sample rate: 5'000 Hz",
        "Sample_rate_kHz;5",
        "Sample interval in ms;0,2",
        "dt_us;200",
        "Samples per second;5000",
        "Sample time: 10:32:11\nSample interval: 200 us",
        "Sample time: 2024-03-05 10:32\nSample interval: 200 us",
    ],
)
def test_spellings_of_a_stated_rate(setting):
    lines = [line.replace(".", ",") for line in rows(40, ";", time=False)]
    assert read([setting, "Ia;Ib;Ic", *lines]).sample_rate_hz == pytest.approx(5000)


def test_a_given_rate_overrides_a_setting_too_slow_for_a_waveform():
    recording = read(["Logging interval: 10 min", "Ia,Ib,Ic", *rows(time=False)], rate_hz=5000)
    assert (recording.sample_rate_hz, recording.has_time_base) == (5000, False)


@both_parsers
@pytest.mark.parametrize("wrap", ['"{}"', "{};;", '"{}";'])
def test_a_table_that_a_spreadsheet_held_in_one_column(wrap, count):
    recording = read(wrap.format(line) for line in ["time,Ia,Ib,Ic", *rows(count)])
    np.testing.assert_array_equal(currents(recording), VALUES[:count])


@both_parsers
def test_rows_that_take_turns_between_channels_are_refused(count):
    lines = [f"{row / 1000},I{phase},{VALUES[row, k]}" for row in range(count) for k, phase in enumerate("abc")]
    with pytest.raises(InputError, match="take turns between Ia, Ib, Ic"):
        read(["time,channel,value", *lines])


def test_merged_cells_above_the_phases_name_the_quantities():
    lines = [f"{line},1,2,3" for line in rows()]
    recording = read([",Current (mA),,,Voltage (V),,", "Time (s),L1,L2,L3,L1,L2,L3", *lines])
    assert recording.roles == ("ia", "ib", "ic", "va", "vb", "vc")
    np.testing.assert_allclose(currents(recording), VALUES[:40] / 1000)


def test_a_flag_that_alternates_is_no_channel_name():
    lines = [f"{line},{'on' if index % 2 else 'off'}" for index, line in enumerate(rows())]
    np.testing.assert_array_equal(currents(read(["time,Ia,Ib,Ic,pulse", *lines])), VALUES[:40])


@both_parsers
def test_a_sign_set_apart_from_its_digits(count):
    lines = [line.replace(",", ",+  ").replace("+  -", "-  ") for line in rows(count)]
    np.testing.assert_array_equal(currents(read(["time,Ia,Ib,Ic", *lines])), VALUES[:count])


@pytest.mark.parametrize(
    ("encoding", "current", "voltage"),
    [
        ("cp1252", "Corrente", "Tensão"),
        ("cp1252", "Corriente", "Tensión"),
        ("cp1252", "Strøm", "Spænding"),
        ("cp1250", "Prąd", "Napięcie"),
        ("cp1251", "Ток", "Напряжение"),
        ("gb18030", "相电流", "相电压"),
        ("utf-16-be", "Corrente", "Tensão"),
    ],
)
def test_a_heading_keeps_its_letters_above_many_rows_of_numbers(encoding, current, voltage):
    names = [f"{word} L{line}" for word in (current, voltage) for line in (1, 2, 3)]
    lines = (";".join(map(str, [index / 1000, *row, *(50 * row)])) for index, row in enumerate(VALUES))
    text = "\r\n".join([";".join(["t", *names]), *lines])
    saved, clean = (read_bytes(text.encode(each)) for each in (encoding, "utf-8"))
    assert ([channel.name for channel in saved.channels], saved.roles) == (names, clean.roles)
    assert len(saved.roles) == 6 or not voltage.startswith("Tens")


def test_a_column_of_text_is_refused_with_a_cell_that_is_no_number():
    lines = (f"{index / 1000},{f'{index}.5-' if index else '0.5'},1.5,2.5" for index in range(40))
    with pytest.raises(InputError, match=r"Column Ia .* such as '1\.5-'"):
        read_bytes("\n".join(["time,Ia,Ib,Ic", *lines]).encode())
