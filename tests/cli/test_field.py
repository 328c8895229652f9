import json

import pytest
from matplotlib.image import imread

from interturn.core.machine.motor import BUILT_IN


@pytest.fixture
def coarse(tmp_path):
    path = tmp_path / "coarse.toml"
    text = BUILT_IN["celma-3kw"].read_text(encoding="utf-8")
    text = text.replace("[circuit]\n", "[circuit]\nrotor_leakage_ohm = 1\n")  # only to shorten the run-in
    path.write_text(text.replace("[geometry]\n", "[geometry]\nmesh_fineness = 0.4\n"), encoding="utf-8")
    return path


def test_mesh_statistics_add_up(cli, coarse, tmp_path):
    *regions, whole = map(json.loads, cli("field", "mesh", "--motor", coarse, "--json").out.splitlines())
    assert {"coil", "bar", "moving band"} < {row["region"] for row in regions}
    assert sum(row["elements"] for row in regions) == whole["elements"]
    outcome = cli("field", "mesh", "--motor", coarse, "--plot", tmp_path / "mesh.png")
    assert f"{whole['elements']:,}" in outcome.out.splitlines()[-1]
    assert imread(tmp_path / "mesh.png").std() > 0.05


def test_the_power_balance_closes_around_a_short(cli, coarse, tmp_path):
    flux, losses = tmp_path / "flux.png", tmp_path / "losses.png"
    short = "--turns", 20, "--fault-resistance", 0.5, "--coil", 1
    outcome = cli(
        "field", "solve", "--motor", coarse, "--speed", 1465, *short, "--flux", flux, "--losses", losses, "--json"
    )
    balance = json.loads(outcome.out)
    assert balance["contact_w"] == pytest.approx(0.5 * balance["loop_current_a"] ** 2)
    assert balance["contact_w"] > 0.1 * balance["input_w"]
    assert abs(balance["unaccounted_w"]) < 0.02 * balance["input_w"]
    assert min(imread(path).std() for path in (flux, losses)) > 0.05


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("mesh", "--motor", "delta-2.2kw"), "[geometry]"),
        (("solve", "--motor", "celma-3kw", "--flux", "flux.txt"), ".png"),
        (("solve", "--motor", "celma-3kw", "--load", 1, "--speed", 1400), "--speed"),
        (("solve", "--motor", "celma-3kw", "--turns", 500), "220 turns"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, named):
    outcome = cli("field", *arguments)
    assert outcome.code == 1
    assert named in outcome.err
    assert outcome.err.count("\n") == 1
