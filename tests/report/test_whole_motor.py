"""From a recording to the summary, the customer's report and the notebook."""

import base64
import io
import json
import re
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from markupsafe import escape
from PIL import Image
from playwright.sync_api import sync_playwright

import interturn
from interturn import Diagnosis
from interturn.core.errors import InputError
from interturn.core.findings.checks import Check
from interturn.report import facts, overview
from interturn.report.details import LARGEST_LOGO_BYTES, Details
from interturn.report.html import render_report, render_section
from interturn.report.text import summary
from interturn.simulation import Rotor, Supply
from tests.bench import MOTOR, currents, rebuilt, record, short

BROKEN = {"duration_s": 5, "sample_rate_hz": 1000, "load": 0.8, "rotor": Rotor(broken_bars=1)}


def diagnosed(**settings):
    return interturn.diagnose(record(**{"duration_s": 0.5, "load": 0.8} | settings), motor=MOTOR)


def png():
    image = io.BytesIO()
    Image.new("RGB", (600, 100), "navy").save(image, "PNG")
    return image.getvalue()


@pytest.fixture(scope="module")
def broken():
    recording = replace(record(**BROKEN), source="/private/job/rec_0042.csv", start_time=datetime(2025, 3, 4, 10, 12))
    return interturn.diagnose(recording, motor=MOTOR)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("rotor", BROKEN),
        ("load", {"load": 2.0}),
        ("voltage", {"load": 0.5, "supply": Supply(level_pct=80)}),
        ("unbalance", {"load": 0.7, "supply": Supply(unbalance_pct=3.5)}),
        ("distortion", {"supply": Supply(harmonics_pct={5: 9})}),
    ],
)
def test_a_sound_stator_in_a_motor_in_trouble_gets_no_green_light(name, settings):
    diagnosis = diagnosed(**settings)
    check = diagnosis.checks[name]
    assert (diagnosis.verdict, check.status) == ("healthy", "act")
    assert diagnosis.next_step.startswith(check.next_step)
    text, page = summary(diagnosis), render_section(diagnosis, plots=False)
    assert text.splitlines()[:2] == [f"{diagnosis.source}: ACT, {name} (stator: healthy)", f"  {check.summary}"]
    assert re.search(r'class="callout fault">.*?badge">act</span> (.*?)</p>', page, re.DOTALL)[1] == escape(
        check.summary
    )
    for words in (text, page):
        assert "Nothing now" not in words
        assert "Bearings" in words
        assert "Insulation" in words


def test_a_short_leads_whatever_else_is_wrong_and_the_order_of_many_follows(broken):
    shorted, sound = diagnosed(load=1.4, fault=short(size=60, start_s=0.25)), diagnosed()
    assert (shorted.checks["load"].status, overview.lead(shorted).subject) == ("act", "Stator")
    assert sorted([sound, broken, shorted], key=overview.urgency) == [shorted, broken, sound]


def test_one_current_is_enough_for_the_rotor_though_not_for_the_stator():
    diagnosis = interturn.diagnose(rebuilt(record(**BROKEN), keep=["ia"]), motor=MOTOR)
    assert (diagnosis.verdict, overview.lead(diagnosis).subject) == ("inconclusive", "Rotor")


def test_the_json_has_flat_figures_and_a_check_from_a_later_release_still_shows(broken):
    stored = json.loads(broken.model_dump_json())
    assert stored["checks"]["rotor"]["sideband_db"] == pytest.approx(-41, abs=2)  # As measured on one of 28 bars.
    assert overview.check_columns(broken)["speed_rpm"] == stored["checks"]["rotor"]["speed_rpm"]
    stored["checks"] = {"air_gap": Check(status="act", summary="Uneven", gap_pct=31.5).model_dump()}
    later = Diagnosis.model_validate(stored)
    assert "ACT, air gap" in summary(later)
    assert "31.5" in render_section(later, plots=False)


def test_the_report_is_headed_by_the_motor_and_the_date(broken):
    hostile = '<script>"&'
    page = render_report(broken, details=Details("", hostile, "Intake", "Desk", f"One.\n{hostile}", png()))
    assert f"<title>Motor test report: {MOTOR.name}, 4 March 2025, 10:12</title>" in page
    assert re.findall(r"<h1[^>]*>(.*?)</h1>", page) == [MOTOR.name]
    assert re.findall(r"<dd[^>]*>(.*?)</dd>", page)[2:] == [escape(hostile), "Intake", "Desk"]
    assert "<script" not in page
    assert "/private" not in page
    assert 'alt="Logo" src="data:image/png' in page
    assert 'alt="Rotor spectrum"' in page


def test_the_date_is_the_one_given_or_recorded_or_in_the_name(broken):
    stored = broken.model_copy(update={"exhibits": None})
    assert facts.date_of_test(broken, Details(tested=date(2024, 1, 2))) == "2 January 2024"
    assert facts.date_of_test(stored.model_copy(update={"source": "p_2023-07-09.csv"}), Details()) == "9 July 2023"
    assert facts.date_of_test(stored, Details()) is None


@pytest.mark.parametrize("logo", [b"", b"time,ia\n", b"<html><svg/>", png() + bytes(LARGEST_LOGO_BYTES)], ids=len)
def test_a_logo_that_is_no_small_image_is_refused(logo):
    with pytest.raises(InputError, match="logo") as caught:
        Details(logo=logo)
    assert caught.value.parameter == "logo"


def test_no_command_or_flag_is_named():
    sound = record(duration_s=0.5)
    recordings = [sound, currents(sound), rebuilt(sound, keep=["ia"]), rebuilt(sound, ia=lambda s: 0 * s["ia"])]
    recordings += [rebuilt(currents(sound), **{r: lambda s, r=r: 9 * s[r] for r in ("ia", "ib", "ic")})]
    recordings += [replace(currents(sound), sample_rate_hz=7000, has_time_base=False), record(fault=short())]
    for recording in recordings:
        for motor in (MOTOR, None):
            page = render_section(interturn.diagnose(recording, motor=motor), plots=False)
            assert not re.findall(r"--[a-z]+|interturn \w+", page)


def test_the_rivals_are_listed_with_their_probabilities():
    diagnosis = diagnosed(fault=short())
    page = render_section(diagnosis, plots=False)
    assert diagnosis.explanations
    assert all(escape(odds.words[1:]) in page for odds in diagnosis.explanations)
    assert "100%</td>" not in page


def test_the_command_passes_every_detail_on(cli, tmp_path):
    interturn.write(record(duration_s=0.3), tmp_path / "a.csv")
    (tmp_path / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    given = {"--customer": "C1", "--site": "S1", "--analyst": "A1", "--comments": "R1", "--tag": "T1"}
    options = [*np.ravel(list(given.items())), "--tested", "31.3.2025", "--logo", tmp_path / "logo.svg"]
    assert cli("diagnose", tmp_path / "a.csv", "--report", tmp_path / "a.html", *options).code == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert all(f"{words}</" in page for words in (*given.values(), "31 March 2025"))
    assert 'alt="Logo" src="data:image/svg+xml' in page


def test_plots_are_legible_on_a_phone_and_on_paper(broken, program):
    html = render_report(broken, details=Details(customer="C", logo=png()))
    drawings = [base64.b64decode(data).decode() for data in re.findall(r'svg\+xml;base64,([^"]+)', html)]
    smallest = [
        min(map(float, re.findall(r"font[^\"]*?([\d.]+)px", svg))) / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        for svg in drawings
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.set_content(html)
        for media, width_px, least_px in (("print", 688, 10), ("screen", 390, 11)):  # A4 within its margins; 7.5 pt.
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width_px, "height": 800})
            widths_px = page.evaluate("[...document.querySelectorAll('.plot')].map(image => image.width)")
            assert len(widths_px) == 6
            assert min(np.multiply(widths_px, smallest)) >= least_px
            assert page.evaluate("document.documentElement.scrollWidth") == width_px
        assert [found["id"] for found in Axe().run(page).response["violations"]] == []


def test_a_recording_and_a_diagnosis_show_and_plot_themselves(broken):
    recording = replace(record(duration_s=0.2), source="<b>.csv")
    assert "&lt;b&gt;.csv" in recording._repr_html_()
    assert [axes.get_ylabel() for axes in recording.plot().axes if axes.get_ylabel()] == ["Current (A)", "Voltage (V)"]
    shown = broken._repr_html_()
    assert broken.checks["rotor"].summary in shown
    assert "<style" not in shown
    figure = broken.plot()
    assert "Rotor spectrum" in [text.get_text() for part in figure.subfigs for text in part.texts]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_meters_log_is_drawn_over_its_dates(tmp_path):
    rows = [
        f"2025-03-{1 + n // 24:02} {n % 24:02}:00,5.1{n % 3},5.1{n % 2},5.1{n % 5},"
        f"400.{n % 4},400.{n % 3},400.{n % 5},0.75"
        for n in range(96)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time,Ia,Ib,Ic,Vab,Vbc,Vca,pf", *rows]))
    recording = interturn.read(tmp_path / "log.csv")
    page = render_report(interturn.diagnose(recording, motor=MOTOR))
    trend = base64.b64decode(re.search(r'alt="Trend" src="[^,]+,([^"]+)', page)[1]).decode()
    assert "2025-Mar" in trend
    assert 'alt="Waveforms"' not in page
    assert "96 readings of a meter" in recording._repr_html_()
