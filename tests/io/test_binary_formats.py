import gzip
import io
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import polars as pl
import pytest
import xlsxwriter
from asammdf import MDF, Signal
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from interturn.core.errors import InputError
from interturn.io import isolation, read, read_bytes, read_pieces, table
from interturn.io.isolation import isolated
from interturn.io.source import Source
from tests.instruments import STYLES, Signals

TIME_S = np.arange(2000) / 2000


def wave(time_s):
    return np.sin(2 * np.pi * 50 * time_s)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(table, "_PIECE_ROWS", 300)


def tdms(folder, *channels):
    with TdmsWriter(folder / "bench.tdms") as writer:
        writer.write_segment([ChannelObject(*channel) for channel in channels])
    return folder / "bench.tdms"


def mdf(folder, *groups):
    with MDF(version="4.10") as file:
        for group in groups:
            file.append(group)
        return file.save(folder / "drive.mf4")


def joined(pieces, role):
    return np.concatenate([piece.signals[role] for piece in pieces])


def scaled(kind):
    scale = {"NI_Scale[0]_Scale_Type": kind, "NI_Scale[0]_Linear_Slope": 0.5, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    properties = {"wf_increment": 1e-3, "unit_string": "A", "NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": 1}
    return "Bench", "Ia", np.array([2, -4, 6], dtype=np.int16), properties | scale


def test_tdms_scaling_is_applied(tmp_path):
    assert list(read(tdms(tmp_path, scaled("Linear"))).signals["ia"]) == [2, -1, 4]


def test_tdms_scaling_that_cannot_be_applied_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"raw counts.*Reciprocal"):
        read(tdms(tmp_path, scaled("Reciprocal")))


def test_the_currents_choose_the_time_base(tmp_path):
    path = tdms(
        tmp_path,
        ("Fast", "Vibration", np.zeros(20_000), {"wf_increment": 5e-5}),
        ("Fast", "Va", wave(np.arange(20_000) / 20_000), {"wf_increment": 5e-5}),
        ("Slow", "Ia", wave(TIME_S), {"wf_increment": 5e-4}),
        ("Trend", "Temperature", np.arange(4.0), {"wf_increment": 0.25}),
    )
    recording = read(path)
    assert (recording.sample_rate_hz, recording.roles) == (2000, ("va", "ia"))
    np.testing.assert_allclose(recording.signals["va"], wave(TIME_S), atol=1e-9)
    with pytest.raises(InputError, match="too slowly"):
        read(path, channels="ia=Ia,ib=Temperature")


def test_tdms_with_a_time_channel_and_no_increment(tmp_path):
    recording = read(tdms(tmp_path, ("Run", "Time", TIME_S, {}), ("Run", "Ia", wave(TIME_S), {"wf_increment": 1.0})))
    assert (recording.sample_rate_hz, len(recording.channels)) == (2000, 1)


@pytest.mark.parametrize("offset_s", [0, 0.0001])
def test_an_mdf_channel_that_starts_late_gets_no_invented_samples(tmp_path, small_pieces, offset_s):
    late_s = TIME_S[400:] - offset_s
    path = mdf(tmp_path, [Signal(wave(late_s), late_s, "A", "Ib")], [Signal(wave(TIME_S), TIME_S, "A", "Ia")])
    for values in (read(path).signals["ib"], joined(read_pieces(path), "ib")):
        assert np.isnan(values[:400]).all()
        np.testing.assert_allclose(values[400:-1], wave(TIME_S[400:-1]), atol=1e-4)


def test_two_mdf_channels_of_one_name_are_told_apart(tmp_path):
    path = mdf(tmp_path, *([Signal(size * wave(TIME_S), TIME_S, "A", "Current")] for size in (1, 2)))
    with pytest.raises(InputError, match=r"Current#1.*Current#2"):
        read(path, channels="ia=Current")
    assert read(path, channels="ia=Current#2").signals["ia"].max() == pytest.approx(2)


def test_mdf_conversions_and_invalid_samples(tmp_path):
    signal = Signal(
        np.arange(2000, dtype=np.int16) % 7, TIME_S, "A", "Ia", {"a": 0.5, "b": 1.0}, invalidation_bits=TIME_S == 0.001
    )
    np.testing.assert_array_equal(read(mdf(tmp_path, [signal])).signals["ia"][:4], [1, 1.5, np.nan, 2.5])


@pytest.mark.parametrize("record_bytes", [24, 3_000_000_000])
@pytest.mark.parametrize("field_offset", [96, 100], ids=["values", "validity flags"])
def test_mdf_records_larger_than_the_data_are_refused(field_offset, record_bytes, tmp_path):
    path = mdf(tmp_path, [Signal(wave(TIME_S), TIME_S, "A", "Ia")])
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"##CG") + field_offset, record_bytes)
    path.write_bytes(data)
    with pytest.raises(InputError, match="declares more data"):
        read(path)


def test_mdf_blocks_in_a_loop_are_refused(tmp_path):
    data = bytearray(mdf(tmp_path, [Signal(wave(TIME_S), TIME_S, "A", "Ia")]).read_bytes())
    struct.pack_into("<Q", data, data.index(b"##DG") + 24, data.index(b"##DG"))
    with pytest.raises(InputError, match="loop"):
        read_bytes(bytes(data))


@pytest.mark.parametrize("name", ["bench.tdms", "vehicle.mf4", "packed.mf4", "frame.parquet", "dated.parquet"])
def test_pieces_make_up_the_whole(name, tmp_path, small_pieces):
    signals = Signals.balanced(1000)
    path, _ = STYLES[name].save(signals, tmp_path)
    pieces = list(read_pieces(path))
    assert [(piece.samples, piece.sample_rate_hz) for piece in pieces] == [(250, 5000)] * 4
    np.testing.assert_array_equal(joined(pieces, "vc"), signals.values[5])


def test_a_gap_between_two_pieces_is_kept(tmp_path, small_pieces):
    time_s = np.delete(TIME_S[:700], range(300, 400))
    pl.DataFrame({"t": time_s, "Ia": wave(time_s)}).write_parquet(path := tmp_path / "run.parquet")
    assert list(np.flatnonzero(np.isnan(joined(read_pieces(path), "ia")))) == list(range(300, 400))


def test_a_simulink_struct_with_time(tmp_path):
    signals = np.array([(wave(TIME_S) * size, name) for size, name in enumerate(["Ib", "Ia"], 1)], dtype="O,O")
    signals.dtype.names = "values", "label"
    savemat(path := tmp_path / "scope.mat", {"scope": {"time": TIME_S, "signals": signals}})
    recording = read(path)
    assert (recording.sample_rate_hz, recording.signals["ia"].max()) == (2000, pytest.approx(2))


def test_a_matrix_of_currents_with_the_time_in_front(tmp_path):
    values = Signals.balanced(2000, 2000).values[:3]
    savemat(path := tmp_path / "run.mat", {"I": np.vstack([TIME_S, values])})
    np.testing.assert_array_equal(list(read(path).signals.values()), values)


def test_hdf_never_reads_another_file(tmp_path):
    wave(TIME_S).tofile(other := tmp_path / "other.bin")
    with h5py.File(path := tmp_path / "run.h5", "w") as file:
        file.create_dataset("Ia", (2000,), "f8", external=str(other))
        file["Ib"] = wave(TIME_S)
        file.attrs["sample_rate"] = 2000
    assert read(path).roles == ("ib",)


def test_pickles_are_never_loaded():
    np.save(stream := io.BytesIO(), np.array([{}, {}], dtype=object))
    with pytest.raises(InputError, match="pickled"):
        read_bytes(stream.getvalue())


def claiming_npy(path):
    np.lib.format.write_array_header_1_0(
        stream := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    path.write_bytes(stream.getvalue())


def claiming_hdf(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("Ia", (10**12,), "f8", chunks=(1000,))


def claiming_matlab(path):
    savemat(stream := io.BytesIO(), {"c": np.array([1.0, "x"], dtype=object)})
    path.write_bytes(stream.getvalue().replace(struct.pack("<4I", 5, 8, 1, 2), struct.pack("<4I", 5, 8, 10**6, 10**6)))


def swelling_matlab(path):
    packed = zlib.compress(struct.pack("<II", 14, 2**31) + bytes(1000))
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed)


def swelling_gzip(path):
    path.write_bytes(gzip.compress(b"0,0,0\n" * 1_000_000) * 20)


def swelling_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("run.csv", bytes(70_000_000))


def swelling_parquet(path):
    pl.select(Ia=pl.repeat(0, 20_000_000, dtype=pl.Int8)).write_parquet(path)


def sparse_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)


@pytest.mark.parametrize(
    "write",
    [
        *(claiming_npy, claiming_hdf, claiming_matlab),
        *(swelling_matlab, swelling_gzip, swelling_zip, swelling_parquet, sparse_workbook),
    ],
)
def test_a_small_file_cannot_claim_much_memory(write, tmp_path):
    write(path := tmp_path / "upload")
    with pytest.raises(InputError, match=r"limit|claims"):
        read(path, rate_hz=1000)


@pytest.mark.parametrize("told", [{"name": "run.parquet"}, {"media_type": "application/vnd.apache.parquet"}])
def test_content_that_is_not_what_it_was_said_to_be(told):
    with pytest.raises(InputError, match="does not start as a Parquet file"):
        read_bytes(b"\0" * 100, **told)


def test_a_matlab_array_that_claims_an_imaginary_part_is_refused(tmp_path):
    savemat(path := tmp_path / "run.mat", {"Ia": TIME_S, "Ib": TIME_S})
    path.write_bytes(path.read_bytes().replace(struct.pack("<3I", 6, 8, 6), struct.pack("<3I", 6, 8, 6 | 1 << 11), 1))
    with pytest.raises(InputError, match="do not fit its class"):
        read(path)


def test_a_reader_that_ends_its_process_gives_a_refusal():
    with pytest.raises(InputError, match="crashed"):
        next(isolated(sys.exit, "Parquet", Source.of_bytes(b"PAR1", "upload")))


def test_parquet_is_read_in_another_process(tmp_path, monkeypatch):
    path, _ = STYLES["frame.parquet"].save(Signals.balanced(100), tmp_path)
    monkeypatch.delattr(pl, "scan_parquet")
    assert read_bytes(path.read_bytes()).samples == 100
    monkeypatch.chdir(tmp_path)
    assert read(path).samples == read(path.name).samples == 100


def test_damaged_parquet_prints_nothing_and_spoils_no_later_file(tmp_path, capfd):
    path, _ = STYLES["frame.parquet"].save(Signals.balanced(100), tmp_path)
    data = path.read_bytes()
    (damaged := tmp_path / "damaged.parquet").write_bytes(data[:4] + b"\xff" * 40 + data[44:])
    with pytest.raises(InputError, match="damaged"):
        read(damaged)
    assert (read(path).samples, capfd.readouterr()) == (100, ("", ""))


def test_one_process_reads_file_after_file_until_one_is_damaged(tmp_path, monkeypatch):
    path, _ = STYLES["frame.parquet"].save(Signals.balanced(100), tmp_path)
    data, started, start = path.read_bytes(), [], subprocess.Popen
    isolation._stop_idle()
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(1) or start(*a, **k))
    for _ in range(3):
        assert read_bytes(data).samples == read(path).samples == 100
        with pytest.raises(InputError, match="truncated"):
            read_bytes(data[:-10])
    assert len(started) == 1
    with pytest.raises(InputError, match="damaged"):
        read_bytes(data[:4] + b"\xff" * 40 + data[44:])
    assert (read_bytes(data).samples, len(started)) == (100, 2)
