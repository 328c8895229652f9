import numpy as np
import pytest

from interturn.io import read, write
from tests.instruments import STYLES, Signals

SIGNALS = Signals.balanced(200)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.cfg"])
def test_a_scope_file_becomes_one_that_needs_no_options(cli, name, tmp_path):
    path, _ = STYLES["rigol.csv"].save(SIGNALS, tmp_path)
    outcome = cli("convert", path, "--channels", "ia=CH1,va=CH4", "--scale", "i=10,v=100", "--out", tmp_path / name)
    assert outcome.code == 0
    np.testing.assert_allclose(list(read(tmp_path / name).signals.values()), SIGNALS.values[[0, 3]], atol=0.01)


@pytest.mark.parametrize("suffix", [".cfg", ".dat"])
def test_the_original_is_never_replaced(cli, suffix, tmp_path):
    path, _ = STYLES["1999-ascii.cfg"].save(SIGNALS, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert cli("convert", path.with_suffix(suffix), "--out", path).code == 1
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.cfg", "out.cff"])
def test_only_an_earlier_conversion_is_replaced_without_force(cli, name, tmp_path):
    path, out = STYLES["plain.csv"].save(SIGNALS, tmp_path)[0], tmp_path / name
    write(read(path), out)
    before = out.read_bytes()
    refused = cli("convert", path, "--out", out)
    assert (refused.code, "--force" in refused.err, out.read_bytes()) == (1, True, before)
    assert cli("convert", path, "--out", out, "--force").code == 0
    assert cli("convert", path, "--out", out, "--scale", "150/5").code == 0
    np.testing.assert_allclose(read(out).signals["ia"], 30 * SIGNALS.values[0], atol=0.01)
    assert cli("convert", out, "--out", out, "--force").code == 1


def test_a_stray_data_file_is_not_replaced(cli, tmp_path):
    (tmp_path / "out.dat").write_text("1 2 3")
    assert cli("convert", STYLES["plain.csv"].save(SIGNALS, tmp_path)[0], "--out", tmp_path / "out.cfg").code == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_meters_log_is_converted_again_without_force(cli, name, tmp_path):
    rows = [f"2024-05-06T10:{minute:02}:00Z,{5.25 + minute / 100},5.3,5.2,400,401,399,0.8\n" for minute in range(60)]
    for each in ("log.csv", "theirs.csv"):
        (tmp_path / each).write_text("time,Ia,Ib,Ic,Vab,Vbc,Vca,pf\n" + "".join(rows))
    assert [cli("convert", tmp_path / "log.csv", "--out", tmp_path / name).code for _ in range(2)] == [0, 0]
    logs = [read(tmp_path / each).log.readings for each in ("log.csv", name)]
    np.testing.assert_array_equal(logs[0].currents_a, logs[1].currents_a)
    assert cli("convert", tmp_path / "log.csv", "--out", tmp_path / "theirs.csv").code == 1
