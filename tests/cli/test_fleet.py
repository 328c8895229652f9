import json
import re
from typing import get_args

import pytest

from interturn.cli.fleet import alarms, motors
from interturn.fleet import types
from tests.fleet.loggers import cycle_csv, minute
from tests.postgres import postgres  # noqa: F401


@pytest.fixture
def fleet(cli, tmp_path, monkeypatch):
    """Run a fleet command in an empty folder. It must succeed, or else fail in one line if `fails`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("INTERTURN_DATABASE", raising=False)

    def run(*arguments, fails=False):
        result = cli("fleet", *arguments)
        assert (result.code, result.err.count("\n") if fails else 1) == (int(fails), 1), result.err
        return result.err if fails else result.out

    return run


@pytest.fixture
def alarmed(fleet, tmp_path):
    (tmp_path / "logger").mkdir()
    for number in range(23):
        (tmp_path / "logger" / f"{minute(number):%Y%m%dT%H%M%S}.csv").write_bytes(
            cycle_csv(20 * (number > 20), seed=number)
        )
    fleet("add", "[red]pump", "--motor", "celma-3kw", "--kind", "cycle", "--bus", "north")
    assert fleet("ingest", "[red]pump", "logger").startswith(
        "Stored 23 records; 0 duplicates, 0 kept aside.\n[red]pump: alarm"
    )
    return "[red]pump"


def test_an_alarm_from_first_record_to_rewind(fleet, alarmed, tmp_path):
    assert "23 duplicates" in fleet("ingest", alarmed, "logger")
    assert "Inter-turn short on phase A" in fleet("list", "--state", "alarm", "--search", "PUMP")
    assert "version 1, commissioned" in fleet("status", alarmed)
    assert json.loads(fleet("status", alarmed, "--json", "--trend-limit", 50))["trend"]["limit_pct"] == 50
    assert fleet("status").startswith("1 motor: 1 alarm.")
    assert json.loads(fleet("records", alarmed, "--limit", 1, "--json"))["time"] == "2024-05-06T07:22:00Z"
    fleet("ack", 1, "--by", "day shift", "--note", "line one\n\x1b[2Jline two")
    fleet("shelve", 1, "--hours", 2)
    assert "acknowledged by day shift: line one �[2Jline two" in fleet("alarms")
    fleet("export", "--out", "list.csv")
    assert "shelved" in (tmp_path / "list.csv").read_text()
    assert "would be lost" in fleet("export", "--out", "interturn.db", fails=True)
    fleet("export", "--out", "list.csv")
    assert "--force" in fleet("export", "--out", next((tmp_path / "logger").iterdir()), fails=True)
    assert "--force" in fleet("backup", "list.csv", fails=True)
    fleet("unshelve", 1)
    assert "Close the alarm" in fleet("renew", alarmed, fails=True)
    fleet("close", 1, "--found", "short", "--work-order", "WO-7")
    assert "work order WO-7" in fleet("alarms", "--all")
    assert (fleet("alarms"), json.loads(fleet("alarms", "--all", "--json"))["found"]) == (
        "There is no open alarm.\n",
        "short",
    )
    fleet("rewind", alarmed)
    fleet("rewind", alarmed, "--undo")
    fleet("rewind", alarmed, "--by", "workshop")
    assert "entered by workshop" in fleet("status", alarmed)
    assert json.loads(fleet("list", "--json"))["state"] == "learning"
    assert fleet("rescore", "--workers", 1) == "Re-scored 1 motor; 0 records changed.\n"
    assert "--yes" in fleet("remove", alarmed, fails=True)
    fleet("remove", alarmed, "--yes")


def test_a_bad_file_is_named_and_kept_and_stops_no_other(fleet, tmp_path):
    fleet("add", "m", "--motor", "celma-3kw")
    (tmp_path / "bad.csv").write_text("no numbers here")
    (tmp_path / "good.csv").write_bytes(cycle_csv())
    both = ("ingest", "m", "bad.csv", "good.csv", "--kind", "cycle", "--time", "2024-05-06 07:00")
    assert "--every" in fleet(*both, fails=True)
    assert "bad.csv" in fleet(*both, "--every", 60, fails=True)
    assert "07:01:00Z" in fleet("records", "m")
    assert "bad.csv" in fleet("quarantine")
    fleet("quarantine", 1, "--out", "saved.csv")
    fleet("quarantine", 1, "--out", "saved.csv")
    assert "--force" in fleet("quarantine", 1, "--out", "good.csv", fails=True)
    assert (tmp_path / "saved.csv").read_text() == "no numbers here"
    assert "no motor 'x'" in fleet("ingest", "x", "good.csv", fails=True)
    assert "bad.csv" in fleet("attach", "m", "--model", "bad.csv", fails=True)


def test_token_prints_the_token_alone_and_revoke_never_repeats_it(fleet):
    (secret,) = fleet("token", "--scope", "ingest", "--name", "logger").splitlines()
    assert " " not in secret and secret not in fleet("tokens")
    fleet("revoke", secret)
    assert secret not in fleet("revoke", secret, fails=True)
    assert json.loads(fleet("tokens", "--json"))["revoked"]


def test_import_and_the_choice_of_database(fleet, tmp_path, monkeypatch):
    assert "no fleet" in fleet("list", fails=True)
    (tmp_path / "list.csv").write_text("name,motor\na,celma-3kw\nb,delta-2.2kw\n")
    monkeypatch.setenv("INTERTURN_DATABASE", "site 100%.db")
    assert fleet("import", "list.csv") == "Added 2 motors.\n"
    monkeypatch.delenv("INTERTURN_DATABASE")
    assert "2 were there" in fleet("import", "list.csv", "--database", "sqlite:///site 100%25.db")
    assert not (tmp_path / "interturn.db").exists()
    assert "--waveform-hours" in fleet("settings", "--waveform-hours", 0, fails=True)
    assert fleet("settings", "--stale-minutes", 90) == "--waveform-hours 24\n--stale-minutes 90\n--time-zone UTC\n"
    assert "time zone" in fleet("settings", "--time-zone", "../Mars", fails=True)


def test_backup_restore_and_move(fleet, alarmed, postgres):  # noqa: F811
    url = postgres()
    fleet("backup", "monday.db")
    fleet("restore", "monday.db", "--database", "again.db")
    assert "postgresql" not in fleet("move", url, "--database", "again.db")
    assert fleet("alarms", "--database", url) == fleet("alarms")


def test_the_commands_offer_the_librarys_choices():
    assert (get_args(motors.State), get_args(alarms.Found)) == (get_args(types.State), get_args(types.Found))


def test_ingest_takes_probe_ratios(fleet, tmp_path):
    (tmp_path / "a.csv").write_bytes(cycle_csv(0))
    currents_pct = []
    for name, ratio in (("plain", 1), ("scaled", 1.25)):
        fleet("add", name, "--motor", "celma-3kw", "--kind", "cycle")
        fleet("ingest", name, "a.csv", "--scale", f"i={ratio}")
        currents_pct.append(json.loads(fleet("status", name, "--json"))["current_pct"])
    assert currents_pct[1] == pytest.approx(1.25 * currents_pct[0], rel=1e-5)


def test_ingest_says_when_it_leaves_out_a_subfolder(fleet, cli, tmp_path):
    (tmp_path / "logger" / "may").mkdir(parents=True)
    for seed, name in enumerate(["a.csv", "may/b.csv"]):
        (tmp_path / "logger" / name).write_bytes(cycle_csv(0, seed=seed))
    fleet("add", "pump", "--motor", "celma-3kw", "--kind", "cycle")
    assert "Left out 1 folder inside logger" in cli("fleet", "ingest", "pump", "logger").err
    both = cli("fleet", "ingest", "pump", "logger", "logger/may")
    assert (both.err, both.out.startswith("Stored 1 record; 1 duplicate")) == ("", True)


def test_json_has_a_line_for_every_file_and_old_records_need_backfill(fleet, alarmed, cli, tmp_path):
    (tmp_path / "2019-01-15.csv").write_bytes(cycle_csv(seed=99))
    result = cli("fleet", "ingest", alarmed, "missing.csv", "2019-01-15.csv", "--json")
    missing, old = map(json.loads, result.out.splitlines())
    assert (missing["file"], missing["status"], result.code) == ("missing.csv", "rejected", 1)
    assert (old["time"], old["clock_fault"], "--backfill" in result.err) == ("2019-01-15T00:00:00Z", True, True)
    assert fleet("ingest", alarmed, "2019-01-15.csv", "--backfill").startswith("Stored 1 record")


def test_a_backup_replaces_only_an_unchanged_backup_of_its_own_fleet(fleet, tmp_path):
    fleet("settings", "--stale-minutes", 20)
    fleet("settings", "--stale-minutes", 30, "--database", "other.db")
    fleet("backup", "night.db")
    fleet("settings", "--stale-minutes", 40)
    fleet("backup", "night.db")
    fleet("restore", "night.db", "--database", "again.db")
    assert "--stale-minutes 40" in fleet("settings", "--database", "again.db")
    fleet("backup", "night.db", "--database", "again.db")

    fleet("backup", "others.db", "--database", "other.db")
    fleet("backup", "used.db")
    fleet("token", "--name", "logger", "--database", "used.db")
    for name in ("others.db", "other.db", "again.db", "used.db"):
        before = (tmp_path / name).read_bytes()
        assert re.search("unchanged backup of this fleet.*--force", fleet("backup", name, fails=True))
        assert (tmp_path / name).read_bytes() == before
    fleet("backup", "others.db", "--force")
    fleet("backup", "others.db")
