from dataclasses import replace
from datetime import UTC, datetime

import comtrade
import numpy as np
import polars as pl
import pytest

from interturn.core.data.recording import Channel, Recording
from interturn.core.errors import InputError
from interturn.io import read, write
from tests.instruments import Signals

VALUES = Signals.balanced(480, 4800).values


@pytest.fixture
def recording():
    gapped = np.where(np.arange(480) == 7, np.nan, VALUES[1])
    channels = (
        Channel("CH1", VALUES[0], "A", "ia"),
        Channel("Ia", gapped, "A", "ib"),
        Channel("U12", VALUES[3], "V", "vab"),
        Channel("Ic", VALUES[2], "A"),
        Channel("=Speed, shaft", VALUES[4], "rpm"),
    )
    return Recording(channels, 4800, start_time=datetime(2024, 2, 1, 10, tzinfo=UTC))


@pytest.mark.parametrize(("suffix", "tolerance"), [(".csv", 0), (".parquet", 0), (".cfg", 0.006), (".CFF", 0.006)])
def test_what_is_written_reads_back(recording, suffix, tolerance, tmp_path):
    write(recording, path := tmp_path / f"run{suffix}")
    again = read(path)
    assert (again.sample_rate_hz, again.start_time) == (4800, None if suffix == ".csv" else recording.start_time)
    for found, expected in zip(again.channels, recording.channels, strict=True):
        assert (found.role, found.unit) == (expected.role, expected.unit)
        np.testing.assert_allclose(found.values, expected.values, atol=tolerance, rtol=0)


def test_csv_headings_name_the_roles_and_are_no_formulas(recording, tmp_path):
    write(recording, path := tmp_path / "run.csv")
    assert path.read_text().splitlines()[0] == 'time,Ia,Ib,Vab,Ic unused [A],"\'=Speed, shaft [rpm]"'


@pytest.mark.parametrize("suffix", [".cfg", ".cff"])
def test_the_comtrade_package_opens_what_is_written(recording, suffix, tmp_path):
    write(replace(recording, channels=recording.channels[:1]), path := tmp_path / f"run{suffix}")
    theirs = comtrade.load(str(path))
    assert (theirs.frequency, theirs.time[-1]) == (50, pytest.approx(479 / 4800))
    np.testing.assert_allclose(theirs.analog[0], VALUES[0], atol=2e-4)


def test_an_unknown_extension_is_refused(recording, tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.parquet"):
        write(recording, tmp_path / "run.doc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["run.csv", "run.parquet", "run.cfg", "run.cff"])
def test_write_replaces_its_own_file_and_any_other_only_by_force(recording, name, tmp_path):
    path, theirs = tmp_path / name, pl.DataFrame({"time": [0.0, 0.1], "Ia": [1.0, 2.0]})
    (theirs.write_parquet if path.suffix == ".parquet" else theirs.write_csv)(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="someone's data") as refusal:
        write(recording, path)
    assert (refusal.value.parameter, path.read_bytes()) == ("force", before)
    write(recording, path, force=True)
    write(recording.between(0, 0.05), path)
    assert read(path).samples == 240


def test_write_replaces_what_the_first_release_wrote(recording, tmp_path):
    frame = pl.DataFrame({"time": np.arange(480) / 4800, "Ia": VALUES[0]})
    frame.write_csv(tmp_path / "run.csv")
    frame.write_parquet(tmp_path / "run.parquet", metadata={"sample_rate_hz": "4800.0"})
    (tmp_path / "run.cfg").write_text("interturn,,1999\r\n")
    (tmp_path / "run.dat").write_bytes(b"\1\0\0\0")
    for name in ("run.csv", "run.parquet", "run.cfg"):
        write(replace(recording, channels=recording.channels[:1]), tmp_path / name)
        assert read(tmp_path / name).samples == 480
