import json
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from interturn import read
from interturn.simulation import Scenario


@pytest.fixture
def simulate(cli, tmp_path):
    return lambda *options: cli("simulate", "--motor", "delta-2.2kw", "--out", tmp_path / "run.csv", *options)


def test_the_default_is_a_sound_motor(simulate, tmp_path):
    outcome = simulate("--rate", 2000, "--duration", 0.25)
    assert outcome.code == 0
    assert "simulated" in outcome.out and "Short: none." in outcome.out
    assert (tmp_path / "run.csv").read_text().startswith("time,Ia,Ib,Ic,Va,Vb,Vc\n")
    recording = read(tmp_path / "run.csv")
    assert (recording.samples, recording.sample_rate_hz) == (500, pytest.approx(2000))


def test_turns_alone_are_bolted_and_0_turns_are_sound(simulate):
    assert "9 turns (3.00%) of winding AB, bolted." in simulate("--turns", 9).out
    assert "Short: none." in simulate("--turns", 0, "--fault-resistance", 1, "--phase", "B").out


def test_options_override_a_scenario_file(simulate, tmp_path):
    (tmp_path / "case.toml").write_text(
        "load = 0.5\nsupply.level_pct = 95\n[fault]\nfraction = 0.1\nresistance_ohm = 5"
    )
    outcome = simulate(
        *("--scenario", tmp_path / "case.toml", "--turns", 25, "--loop-current", 1.5, "--phase", "c", "--json"),
        *("--set", "supply.harmonics_pct.5=2", "--set", "sensors.current_gain=1,-1,1", "--set", "supply.rotation=ACB"),
    )
    truth = json.loads(outcome.out)
    assert (truth["phase"], truth["turns"], truth["loop_current_a"]) == ("CA", 25, pytest.approx(1.5, rel=1e-3))
    scenario = Scenario.model_validate(truth["scenario"])
    assert (scenario.load, scenario.supply.level_pct, scenario.supply.harmonics_pct) == (0.5, 95, {5: 2})
    assert (scenario.sensors.current_gain, scenario.supply.rotation) == ((1, -1, 1), "ACB")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--turns", -1), "fault.turns"),
        (("--turns", 300), "300 turns"),
        (("--fault-resistance", 1), "turns or fraction"),
        (("--turns", 3, "--fault-start", 2), "less than duration_s"),
        (("--duration", 1e9), "million samples"),
        (("--load", "nan"), "finite"),
        (("--engine", "magic"), "circuit, field, tables"),
        (("--out", "run.doc", "--load", 4.5), "which format"),
        (("--set", "load"), "KEY=VALUE"),
        (("--set", "supply.level=90"), "no such setting"),
        (("--set", "supply=1", "--unbalance", 1), "single value"),
        (("--set", "sensors.current_gain=1e308,1,1"), "current_gain"),
    ],
)
def test_bad_settings_get_one_line_and_no_file(simulate, tmp_path, options, message):
    outcome = simulate(*options)
    assert outcome.code == 1
    assert message in outcome.err and outcome.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_every_setting_is_in_the_manual():
    def keys(model, prefix):
        for name, field in model.model_fields.items():
            kinds = (field.annotation, *get_args(field.annotation))
            inner = next(
                (kind for kind in kinds if hasattr(kind, "model_fields") and issubclass(kind, BaseModel)), None
            )
            yield from keys(inner, f"{prefix}{name}.") if inner else [prefix + name]

    manual = (Path(__file__).parents[2] / "docs" / "reference" / "simulator-settings.md").read_text(encoding="utf-8")
    assert [key for key in keys(Scenario, "") if f"`{key}`" not in manual] == []
