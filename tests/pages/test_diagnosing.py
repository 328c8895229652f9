"""The Diagnose page."""

import html
import re

from playwright.sync_api import expect

from interturn import Scenario, diagnose, read, simulate, write
from interturn.core.machine.fault import Fault
from interturn.core.machine.motor import BUILT_IN
from interturn.fleet import assets, queries
from interturn.fleet.types import Asset
from tests.fleet.loggers import MOTOR, cycle_csv
from tests.pages.files import meter_log, roles, unnamed
from tests.pages.visitor import MARKUP, on_a_desktop, on_a_phone


def report(person):
    return person.page.frame_locator("iframe").locator("body")


@on_a_phone
def test_roles_are_picked_from_the_columns_and_the_file_outlives_each_refusal(visit, store, shared, tmp_path):
    [path] = (shared / "data" / "sao-paulo" / "records").glob("*_A_POS_D01_D04_ACT1000_REA1000_INC000.csv")
    (tmp_path / "generator.csv").write_bytes(path.read_bytes())
    currents, voltages = ("9-IGERAT", "10-IGERBT", "11-IGERCT"), ("2-VGERA", "3-VGERB", "4-VGERC")
    person = visit()
    person.open("/diagnose")
    person.drop(tmp_path / "generator.csv")
    expect(person.page.locator(".roles tbody tr")).to_have_count(16)
    person.sees("165.5, 176.9, 176.5", "tr:has-text('2-VGERA')")
    assert person.page.locator("tr:has-text('2-VGERA') .spark path").bounding_box()["height"] > 20
    assert "Current" not in person.field("Role of 2-VGERA").evaluate("select => select.selectedOptions[0].text")

    person.fill({"Role of 12-IN": "Current A"} | roles(currents, voltages) | {"Ratio of the currents": "some"})
    expect(person.field("Role of 12-IN").locator(":checked")).to_have_text("Not used")
    person.press("Diagnose")
    person.is_refused("is not a probe ratio", "Ratio of the currents")
    person.looks_over()
    person.fill({"Ratio of the currents": "10/5", "Name": MARKUP})
    person.press("Diagnose")
    channels = dict(zip(("ia", "ib", "ic", "va", "vb", "vc"), currents + voltages, strict=True))
    expected = diagnose(read(path, channels=channels, scale="i=2"))
    assert expected.verdict in ("suspect", "fault")
    expect(report(person)).to_contain_text(expected.reason)
    expect(report(person).locator("h1")).to_have_text(MARKUP)
    expect(person.page.locator("#form")).to_be_hidden()
    person.looks_over()
    frame = person.page.frames[1]
    assert frame.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert frame.evaluate("document.documentElement.scrollHeight - innerHeight") <= 1

    frame.evaluate("() => { window.print = () => document.body.dataset.printed = 'yes' }")
    person.press("Print")
    expect(report(person)).to_have_attribute("data-printed", "yes")
    with person.page.expect_download() as saved:
        person.press("Save")
    assert expected.reason in html.unescape(saved.value.path().read_text(encoding="utf-8"))
    person.page.go_back()
    expect(person.field("Ratio of the currents")).to_have_value("10/5")
    expect(person.field("Role of 10-IGERBT").locator(":checked")).to_have_text("Current B")
    person.fill({"Ratio of the currents": "20/5"})
    person.press("Diagnose")
    expect(report(person)).to_contain_text(diagnose(read(path, channels=channels, scale="i=4")).reason)
    person.follow("Back to the form")
    expect(person.field("Name")).to_have_value(MARKUP)
    assert (queries.overview(store).records, queries.overview(store).quarantined) == (0, 0)


@on_a_desktop
def test_a_motor_of_the_fleet_brings_its_way_of_reading_files(visit, store):
    channels = "ia=K1,ib=K2,ic=K3,va=K4,vb=K5,vc=K6"
    assets.add_motors(store, [Asset(name="pump", motor=MOTOR, kind="cycle", channels=channels, scale="i=150/5")])
    person = visit(max_upload_mb=0.05)
    person.open("/diagnose")
    person.choose({"long.csv": b"1\n" * 50_000})
    person.is_refused("That is 0.1 MB, and this server takes 0.05 MB")
    person.choose({"a.csv": unnamed(cycle_csv(25, gains=(1 / 30,) * 3, phase="C"))})
    person.sees("Columns of a.csv")
    person.field("Name").press_sequentially("pu")
    expect(person.page.locator("#motor-names option")).to_have_attribute("value", "pump")
    person.fill({"Name": "pump"})
    person.page.get_by_text("For a customer's report").click()
    person.fill({"Customer": "Água & Luz"})
    logo = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    person.field("Logo").set_input_files({"name": "logo.svg", "mimeType": "image/svg+xml", "buffer": logo})
    person.press("Diagnose")
    expect(report(person).locator("h1")).to_have_text("pump")
    expect(report(person)).to_contain_text(re.compile("Água & Luz.*short on phase C", re.DOTALL))
    expect(report(person).get_by_alt_text("Logo")).to_be_visible()
    person.follow("Back to the form")
    person.sees("Currents are multiplied by 30")


@on_a_desktop
def test_a_comtrade_pair_a_recording_and_a_meters_log_are_diagnosed_at_once(visit, tmp_path):
    fault = Fault(phase="C", turns=30, resistance_ohm=1)
    write(simulate(MOTOR, Scenario(duration_s=0.5, fault=fault)).recording, tmp_path / "relay.cfg")
    person = visit()
    person.open("/diagnose")
    person.page.get_by_text("Which files can be read?").click()
    person.sees("COMTRADE")
    pair = {name: (tmp_path / name).read_bytes() for name in ("relay.cfg", "relay.dat")}
    person.choose({"relay.cfg": pair["relay.cfg"]})
    person.is_refused(".dat")
    person.choose(pair | {"log.csv": meter_log()})
    person.fill({"Name": "celma-3kw"})
    person.press("Diagnose")
    expect(report(person)).to_contain_text(diagnose(read(tmp_path / "relay.cfg"), motor=MOTOR).headline)
    expect(report(person).locator("article", has_text="log.csv")).to_contain_text("short on phase B")
    person.reads_plain_words()


@on_a_desktop
def test_without_the_script_a_guess_is_never_used_unseen_and_a_name_is_never_a_path(serve, tmp_path):
    def upload(data, **fields):
        return client.post("/diagnose", files={"file": ("a.csv", data)}, data={"kind": "cycle"} | fields)

    client = serve()
    answer = upload(unnamed(cycle_csv(25)))
    assert answer.status_code == 422 and "Role of K1" in answer.text and "<iframe" not in answer.text
    twice = dict.fromkeys(re.findall(r'name="(role-\w+)"', answer.text)[1:3], "ia")
    assert 'K2 and K3 are both "Current A"' in html.unescape(upload(unnamed(cycle_csv()), **twice).text)
    (tmp_path / "motor.toml").write_text(BUILT_IN["celma-3kw"].read_text())
    assert f"{MOTOR.rated_speed_rpm:g} rpm" in upload(cycle_csv(25), motor="celma-3kw").text
    assert f"{MOTOR.rated_speed_rpm:g} rpm" not in upload(cycle_csv(25), motor=str(tmp_path / "motor.toml")).text
    assert "Current (A)" in upload(cycle_csv(), rated_power_kw="3").text.partition('role="alert"')[2][:300]


@on_a_desktop
def test_a_connection_alone_names_the_winding(serve):
    form = {"files": {"file": ("a.csv", cycle_csv(100, phase="B"))}, "data": {"kind": "cycle", "connection": "delta"}}
    assert re.search(r"on phase (AB|BC)\b", serve().post("/diagnose", **form).text)
