import pytest

from interturn import Scenario, simulate, write
from interturn.core.errors import InputError
from interturn.fleet import assets, queries
from interturn.fleet.intake import quarantine
from interturn.fleet.types import Asset, DiskFullError
from interturn.server.feeds import folder
from interturn.server.intake import Intake
from interturn.server.metrics import Metrics
from interturn.server.settings import Settings
from tests.server.serving import MOTOR, START, cycle, wait_until

NAME = "2025-03-01T00-00-00.csv"


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_S", 1e-9)  # A file is then taken by the second scan that sees it.
    (tmp_path / "inbox" / "pump").mkdir(parents=True)
    return tmp_path / "inbox"


@pytest.fixture
def scan(inbox, store):
    watched = folder.WatchedFolder(inbox, Settings(max_upload_mb=0.2), store, Intake(store, Metrics(store)))
    return lambda times=2: [watched.scan() for _ in range(times)]


def files(inbox):
    return sorted(path.relative_to(inbox).as_posix() for path in inbox.rglob("*") if path.is_file())


def test_the_server_takes_a_file_and_reads_its_time_from_the_name(serve, inbox, store):
    (inbox / "pump" / NAME).write_bytes(cycle(0))
    serve(watch=inbox)
    wait_until(lambda: files(inbox) == [f"_stored/pump/{NAME}"], "the move")
    assert [record.time for record in queries.list_records(store, "pump").items] == [START]


def test_a_growing_file_waits(inbox, scan, store):
    for size in (0, 0, 200, 400, None):
        (inbox / "pump" / NAME).write_bytes(cycle(0)[:size])
        scan(1)
    assert files(inbox) == [f"pump/{NAME}"]
    scan(1)
    assert (queries.overview(store).records, queries.overview(store).quarantined) == (1, 0)


def test_a_file_stays_until_it_is_committed(inbox, scan, store, monkeypatch):
    def full():
        raise DiskFullError("The disk is full.")

    (inbox / "pump" / NAME).write_bytes(cycle(0))
    with monkeypatch.context() as patch, pytest.raises(DiskFullError):
        patch.setattr(store, "write", full)
        scan()
    assert files(inbox) == [f"pump/{NAME}"]
    scan()
    assert files(inbox) == [f"_stored/pump/{NAME}"]


def test_a_file_seen_twice_is_stored_once_and_overwrites_nothing(inbox, scan, store):
    for _ in range(2):
        (inbox / "pump" / NAME).write_bytes(cycle(0))
        scan()
    assert queries.overview(store).records == 1
    assert len(files(inbox / "_stored")) == 2


def test_bad_files_are_set_aside_with_their_reasons(inbox, scan, store):
    bad = {"pump/a.csv": b"nonsense", "pump/big.csv": b"1" * 200_001, "loose.csv": cycle(0), "nobody/a.csv": cycle(0)}
    for name, data in (bad | {"pump/z.csv": cycle(1), "pump/z.csv.part": cycle(2)}).items():
        (inbox / name).parent.mkdir(exist_ok=True)
        (inbox / name).write_bytes(data)
    scan()
    assert all((inbox / "_rejected" / name).read_bytes() == data for name, data in bad.items())
    reasons = {(inbox / "_rejected" / f"{name}.reason").read_text().strip() for name in bad}
    assert reasons == {item.reason for item in quarantine.list_quarantined(store).items} and len(reasons) == 4
    assert (files(inbox / "_stored"), files(inbox / "pump")) == (["pump/z.csv"], ["z.csv.part"])


def test_a_link_is_not_followed(inbox, scan, store, tmp_path):
    (tmp_path / "private.csv").write_bytes(cycle(0))
    (inbox / "pump" / "link.csv").symlink_to(tmp_path / "private.csv")
    scan()
    assert (queries.overview(store).records, queries.overview(store).quarantined) == (0, 0)


def test_a_comtrade_pair_of_a_motor_with_a_slash_in_its_name(inbox, scan, store):
    assets.add_motors(store, [Asset(name="line 1/fan", motor=MOTOR)])
    write(simulate(MOTOR, Scenario(duration_s=0.4, sample_rate_hz=2000)).recording, inbox / "line 1%2Ffan" / "run.cfg")
    scan()
    assert queries.get_motor(store, "line 1/fan").verdict == "healthy"
    assert files(inbox) == ["_stored/line 1%2Ffan/run.cfg", "_stored/line 1%2Ffan/run.dat"]


def test_a_file_that_could_not_be_read_is_tried_again(inbox, scan, store, monkeypatch, caplog):
    def locked(*_):
        raise InputError("Cannot read it: another program has it open.")

    (inbox / "pump" / NAME).write_bytes(cycle(0))
    with monkeypatch.context() as patch:
        patch.setattr(folder, "submission_from_file", locked)
        scan(4)
    assert (files(inbox), caplog.text.count("has it open")) == ([f"pump/{NAME}"], 1)
    scan(1)
    assert files(inbox) == [f"_stored/pump/{NAME}"]


def test_a_motor_may_be_named_like_a_hidden_folder_or_one_of_ours(inbox, scan, store):
    names = [".x", "_stored", "_rejected"]
    assets.add_motors(store, [Asset(name=name, motor=MOTOR, kind="cycle") for name in names])
    for name in (*names, ".snapshot", "pump", ""):
        (inbox / name).mkdir(exist_ok=True)
        (inbox / name / (NAME if name else "loose.csv")).write_bytes(cycle(0))
    scan(6)
    assert [queries.get_motor(store, name).records for name in (*names, "pump")] == [1, 1, 1, 1]
    assert files(inbox / "_stored") == [f"{name}/{NAME}" for name in sorted((*names, "pump"))]
    assert (files(inbox / "_rejected"), files(inbox / ".snapshot")) == (["loose.csv", "loose.csv.reason"], [NAME])


def test_a_readme_is_left_where_it_is(inbox, scan):
    (inbox / "pump" / "README.txt").write_text("The logger of pump 1 writes here every 10 minutes.\n")
    scan()
    assert files(inbox) == ["pump/README.txt"]
