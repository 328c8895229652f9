"""Add a trained model's finding to a diagnosis."""

from interturn.core.findings.results import Diagnosis, Finding

_ALONE = {
    "healthy": "No short of the sizes that the model was trained on",
    "suspect": "Possible short, by the trained model",
    "fault": "Inter-turn short, by the trained model",
}


def with_finding(diagnosis: Diagnosis, finding: Finding) -> Diagnosis:
    """The model decides where the sequence method cannot. It may raise a doubt, but never overrules an alarm."""
    update: dict[str, object] = {"findings": (*diagnosis.findings, finding)}
    if isinstance(notes := finding.evidence.get("notes"), list):
        update["notes"] = (*diagnosis.notes, *map(str, notes))
    if diagnosis.verdict == "inconclusive":
        update |= _alone(diagnosis, finding)
    elif diagnosis.verdict == "healthy" and finding.verdict in ("fault", "suspect"):
        update |= {
            "verdict": "suspect",
            "headline": "The methods disagree: only the model finds a short",
            "cause": "unknown",
            "phase": finding.phase,
            "confidence": "low",
            "reason": f"{finding.summary} The sequence method: {diagnosis.headline}.",
            "next_step": "Record again, with a baseline. If the model keeps to it, test the winding offline.",
        }
    elif diagnosis.verdict != "healthy" and finding.verdict == "healthy":
        update["reason"] = f"{diagnosis.reason} The {finding.method} model disagrees: it finds no short."
    return diagnosis.model_copy(update=update)


def _alone(diagnosis: Diagnosis, finding: Finding) -> dict[str, object]:
    if finding.verdict not in _ALONE:
        return {
            "headline": "One current alone, and the model gives no verdict",
            "reason": f"The sequence method needs two or three currents. {finding.summary}",
            "next_step": "Put right what kept the model from judging, or record a second current.",
        }
    flagged = finding.verdict != "healthy"
    return {
        "verdict": finding.verdict,
        "headline": _ALONE[finding.verdict],
        "cause": (finding.cause or "inter_turn") if flagged else None,
        "phase": finding.phase,
        "confidence": "low",
        "reason": f"With one current, only the model can judge. {finding.summary}",
        "next_step": "Record all three currents and the voltages, so that the sequence method can confirm it."
        if flagged
        else "Nothing now. Record again at the next round.",
    }
