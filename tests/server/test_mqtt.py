import threading

import pytest

from interturn.core.errors import InputError
from interturn.fleet import assets, ingest, queries
from interturn.fleet.intake import quarantine
from interturn.fleet.types import Asset, DiskFullError
from interturn.server.feeds import refused
from interturn.server.feeds.topics import Broker, parse_broker
from interturn.server.settings import Settings
from tests.server.conftest import serving
from tests.server.serving import MOTOR, Mosquitto, Peer, certificate, cycle, minute, wait_until


@pytest.fixture
def broker(tmp_path, program):
    with Mosquitto(tmp_path, program("mosquitto")) as broker:
        yield broker


def connected(client):
    wait_until(lambda: "interturn_mqtt_connected 1" in client.get("/metrics").text, "the broker")


def test_a_broker_is_read_from_its_url():
    assert parse_broker("broker") == Broker("broker", 1883, False, "interturn", None, None)
    assert parse_broker("mqtts://me:p%40ss@broker/site/a/") == Broker("broker", 8883, True, "site/a", "me", "p@ss")


@pytest.mark.parametrize("url", ["http://me:hush@broker", "mqtt://me:hush@broker:port", "mqtt://me:hush@broker/a/+"])
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="mqtt://HOST") as refusal:
        parse_broker(url)
    assert "hush" not in str(refusal.value)


def test_records_come_in_and_states_and_alarms_go_out(broker, serve, store):
    name, level = "line 1/Süd+#", "line%201%2FS%C3%BCd%2B%23"
    assets.add_motors(store, [Asset(name=name, motor=MOTOR)])
    connected(serve(mqtt_url=f"{broker.url}/site/a", max_upload_mb=0.01))
    with Peer(broker, "site/a/alarms/+") as peer:
        for topic, data in [("/time=x", cycle(0)), ("/knd=cycle", cycle(0)), ("", b"1" * 10_001), ("/", b"")]:
            peer.publish(f"site/a/records/{level}{topic}", data)
        for at in (*range(28), 3):
            peer.publish(f"site/a/records/{level}/time={minute(at)}&kind=cycle", cycle(at, shorted=at >= 24))
        topic, notice = wait_until(lambda: peer.heard, "the alarm")[0]
    assert (topic, notice["alarm"]["motor"], notice["alarm"]["phase"]) == (f"site/a/alarms/{level}", name, "B")
    wait_until(lambda: queries.overview(store).records == 28 and not queries.overview(store).outbox, "the rest")
    assert [item.motor for item in quarantine.list_quarantined(store).items] == [name] * 4
    with Peer(broker, f"site/a/state/{level}", "latecomer") as latecomer:
        wait_until(
            lambda: [notice for _, notice in latecomer.heard if notice["state"] == "alarm"], "the retained state"
        )


def test_the_broker_keeps_what_the_server_could_not_store(broker, store, monkeypatch):
    tried, settings = threading.Event(), Settings(mqtt_url=broker.url)

    def full(*_):
        tried.set()
        raise DiskFullError("The disk is full.")

    with Peer(broker, "nothing") as peer:
        with monkeypatch.context() as patch:
            patch.setattr(ingest, "ingest", full)
            with serving(store, settings) as client:
                connected(client)
                peer.publish(f"interturn/records/pump/time={minute(0)}", cycle(0))
                wait_until(tried.is_set, "an attempt")
        peer.publish(f"interturn/records/pump/time={minute(1)}", cycle(1)).wait_for_publish(60)
    with serving(store, settings):
        wait_until(lambda: queries.overview(store).records == 2, "both records")


def test_a_new_broker_gets_the_states_from_before(broker, serve, short):
    short()
    serve(mqtt_url=broker.url)
    with Peer(broker, "interturn/state/pump") as peer:
        assert wait_until(lambda: peer.heard, "the state")[0][1]["state"] == "alarm"


def test_a_brokers_own_authority_is_trusted_only_when_given(tmp_path, program, store, caplog):
    caplog.set_level("INFO", "interturn")
    with Mosquitto(tmp_path, program("mosquitto"), tls=(authority := certificate(tmp_path / "broker.pem"))) as broker:
        with serving(store, Settings(mqtt_url=broker.url)):
            wait_until(lambda: "certificate is not trusted" in caplog.text, "the cause", 30)
        with serving(store, Settings(mqtt_url=broker.url, mqtt_ca=authority)) as client:
            connected(client)


def test_retained_states_follow_the_motors_that_exist(broker, serve, store):
    def states():
        return {topic.rpartition("/")[2]: notice and notice["state"] for topic, notice in peer.heard}

    with Peer(broker, "interturn/state/#") as peer:
        peer.publish("interturn/state/long%20gone", '{"state": "alarm"}', retain=True).wait_for_publish(60)
        connected(serve(mqtt_url=broker.url))
        wait_until(lambda: states().get("long%20gone") == b"" and "pump" in states(), "the first states", 30)
        assets.add_motors(store, [Asset(name="fan", motor=MOTOR)])
        assets.remove_motor(store, "pump")
        wait_until(lambda: states().get("fan") and states()["pump"] == b"", "the changes", 30)
    with Peer(broker, "interturn/state/#", "latecomer") as peer:
        assert list(wait_until(states, "the retained states")) == ["fan"]


def test_what_the_quarantine_cannot_hold_waits_at_the_broker_and_stalls_nothing(broker, store, monkeypatch):
    settings, count = Settings(mqtt_url=broker.url), 130  # More than the broker lets go unacknowledged.
    monkeypatch.setattr(refused, "RETRY_S", 0.2)
    monkeypatch.setattr(quarantine, "KEPT_FILES", 0)
    with serving(store, settings) as client, Peer(broker, "nothing") as peer:
        connected(client)
        peer.publish(f"interturn/records/fan/time={minute(0)}&kind=cycle", cycle(0))
        for number in range(count):
            peer.publish("interturn/readings/pump", f"bad {number}")
        peer.publish(f"interturn/records/pump/time={minute(1)}", cycle(1))
        wait_until(lambda: queries.overview(store).records == 1, "the good record")
    broker.stop()
    broker.start()
    with serving(store, settings):
        assets.add_motors(store, [Asset(name="fan", motor=MOTOR)])
        wait_until(lambda: queries.get_motor(store, "fan").records == 1, "the record of the motor that was unknown")
        monkeypatch.setattr(quarantine, "KEPT_FILES", 1000)
        wait_until(lambda: quarantine.list_quarantined(store).total == count, "the rest")
    kept = quarantine.list_quarantined(store, limit=count).items
    assert {quarantine.quarantined_data(store, one.id) for one in kept} == {b"bad %d" % n for n in range(count)}


def test_a_refused_message_is_not_acknowledged_until_the_broker_has_taken_it_back(broker, store, monkeypatch, caplog):
    settings = Settings(mqtt_url=broker.url)
    with monkeypatch.context() as patch, serving(store, settings) as client, Peer(broker, "nothing") as peer:
        patch.setattr(quarantine, "KEPT_FILES", 0)
        patch.setattr(refused, "send", lambda *_: [False])
        connected(client)
        peer.publish("interturn/readings/pump", "bad")
        wait_until(lambda: "does not take interturn/refused/#" in caplog.text, "the cause")
    with serving(store, settings):
        wait_until(lambda: quarantine.list_quarantined(store).total == 1, "the message")
