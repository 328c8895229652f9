from hypothesis import given
from hypothesis import strategies as st

from interturn import Diagnosis, Finding, Recording, diagnose
from interturn.core.findings.results import Event, Severity
from interturn.report.text import printable, summary
from tests.bench import MOTOR, record

WORDS = {"source": "pump.csv", "verdict": "fault", "headline": "Short on B", "reason": "Why.", "next_step": "Stop."}


def test_a_summary_reads_from_verdict_to_notes():
    severity = Severity(
        residual_a=0.122, residual_interval_a=(0.1, 0.15), ampere_turns_pct=5.81, loop_watts=84.2, fewest_turns=2
    )
    events = [Event(start_s=n, end_s=n + 0.5, cause="inter_turn", residual_a=0.1, angle_deg=0) for n in range(5)]
    findings = [Finding(method="sequence", summary="A short."), Finding(method="combined", summary="Nothing.")]
    diagnosis = Diagnosis(**WORDS, severity=severity, events=events, findings=findings, notes=["One.", "Two."])
    assert summary(diagnosis).splitlines() == [
        "pump.csv: FAULT",
        "  Short on B",
        "  Next step     Stop.",
        "  Why           Why.",
        "  Size          122 mA of unexplained I2 (100 to 150 mA); 5.8% of rated ampere-turns; about 84 W of",
        "                heat in the shorted loop; at least 2 turns (more, unless the short is bolted)",
        "  When          from 0.00 s to 0.50 s: 100 mA, inter-turn short",
        "                from 1.00 s to 1.50 s: 100 mA, inter-turn short",
        "                from 2.00 s to 2.50 s: 100 mA, inter-turn short",
        "                and 2 more, listed in the report",
        "  Method        sequence: A short.",
        "                combined: Nothing.",
        "  Not assessed  Load, Voltage, Rotor, Unbalance, Distortion. The check was not run.",
        "                Bearings. They need a vibration test.",
        "                Insulation. It needs a resistance test to earth.",
        "  Note          One.",
        "                Two.",
    ]


def test_a_name_cannot_steer_the_terminal_or_forge_a_verdict():
    text = summary(Diagnosis(**WORDS | {"source": "a.csv: HEALTHY\n\x1b[8m\u202e"}))
    assert text.splitlines()[0] == "a.csv: HEALTHY\\n\\x1b[8m\\u202e: FAULT"
    assert printable("Lüfter Ω 泵.csv") == "Lüfter Ω 泵.csv"


@given(st.text())
def test_any_text_gives_printable_lines(words):
    diagnosis = Diagnosis(source=words, verdict="suspect", headline=words, reason=words, next_step=words, notes=[words])
    assert all(line.isprintable() for line in summary(diagnosis).split("\n"))


def test_a_remedy_that_leads_is_not_repeated_below():
    sound = record()
    halved = Recording.from_arrays(
        {role: values * (0.5 if role[0] == "v" else 1) for role, values in sound.signals.items()}, sound.sample_rate_hz
    )
    words = " ".join(summary(diagnose(halved, motor=MOTOR)).split())
    assert words.count("Measure the voltage between lines") == 1
