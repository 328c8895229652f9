import pytest

from interturn.core.findings.results import Finding
from interturn.fleet import assets, queries, upkeep
from interturn.fleet.histories import loading, replay
from interturn.fleet.ingest import ingest
from interturn.fleet.types import ConflictError, NotFoundError
from tests.fleet.loggers import MOTOR, asset, submissions
from tests.fleet.outcomes import outcome, state


def test_names_stay_text_in_queries(store):
    names = ["100%", "a_b", "aXb", "'; DROP TABLE motors; --", "<b>/#+", "Kühler"]
    assets.add_motors(store, [asset(name, bus="MCC 2" if name == "aXb" else "") for name in names])
    assert [queries.get_motor(store, name).name for name in names] == names
    for search, found in {"%": ["100%"], "_": ["a_b"], "KÜH": ["Kühler"], "mcc ax": ["aXb"], "\x00": []}.items():
        assert [motor.name for motor in queries.list_motors(store, search=search).items] == found
    page = queries.list_motors(store, state="learning", limit=2, offset=2)
    assert ([motor.name for motor in page.items], page.total) == (names[2:4], 6)
    with pytest.raises(NotFoundError):
        queries.get_motor(store, "a\x00")


def test_adding_is_all_or_nothing_and_safe_to_repeat(store):
    assert (assets.add_motors(store, [asset("a")]), assets.add_motors(store, [asset("a"), asset("b")])) == (1, 1)
    with pytest.raises(ConflictError, match="update"):
        assets.add_motors(store, [asset("c"), asset("a", bus="north")])
    assert queries.overview(store).motors == 2
    assets.add_motors(store, [asset("a", bus="north")], update=True)
    assert queries.overview(store).buses == ["north"]


def test_a_corrected_nameplate_is_applied_to_the_history(local):
    wrong = asset("m").model_copy(update={"motor": MOTOR.model_copy(update={"rated_current_a": 18.0})})
    assets.add_motors(local, [wrong])
    ingest(local, submissions("m", range(20)) + submissions("m", range(20, 26), short_pct=7))
    assert state(local, "m") != "alarm"
    assets.add_motors(local, [asset("m")], update=True)
    upkeep.catch_up(local)
    assert state(local, "m") == "alarm"


class Wary:
    """Flags a record whose current is a fifth above that of each of the three before it."""

    def assess(self, observation):
        current_a, earlier = abs(observation.point.i1_a), [each["i"] for each in observation.history[-3:]]
        verdict = "fault" if earlier and current_a > 1.2 * max(earlier) else "healthy"
        return Finding(method="wary", summary=".", verdict=verdict, prediction=len(earlier), features={"i": current_a})


def test_a_model_gets_its_history_in_order_of_time(local, monkeypatch):
    for module in (assets, loading, replay):
        monkeypatch.setattr(module, "load_model", lambda data: Wary())
    assets.add_motors(local, [asset("in order"), asset("reversed")])
    assets.attach_model(local, ["in order", "reversed"], b"wary", name="wary.model")
    for name, step in (("in order", 1), ("reversed", -1)):
        for item in (submissions(name, range(4), load=0.3) + submissions(name, [4, 5], load=1.0))[::step]:
            ingest(local, [item])
    one, other = outcome(local)["records"]
    assert one == other
    assert [(r.prediction, r.verdict == "suspect") for r in one.items] == [(min(n, 3), n == 4) for n in range(6)]
    assets.attach_model(local, ["reversed"], None)
    assert (upkeep.rescore(local), queries.get_motor(local, "in order").model) == ((2, 6), "wary.model")
