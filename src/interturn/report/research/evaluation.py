"""An evaluation, and a model file, in plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from interturn.core.support.quantities import number
from interturn.methods.trained import Model
from interturn.methods.valid_range import span_text
from interturn.report.text import printable

METRIC_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "sensitivity": "Sensitivity",
    "selectivity": "Selectivity",
    "precision": "Precision",
    "f1": "F1",
    "mae": "Mean error (MAE)",
    "rmsle": "RMSLE",
    "error_sd": "Spread of errors",
    "worst_error": "Worst error",
    "interval_coverage": "Inside the 90% interval",
    "interval_width": "Width of the interval",
}
_IN_TARGET_UNITS = ("mae", "rmsle", "error_sd", "worst_error", "interval_width")


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """Lay out a table: the first column to the left, the others to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip() for name, *rest in cells)


def _shown(metric: str, value: float | None) -> str:
    if value is None:
        return ""
    return number(value) if metric in _IN_TARGET_UNITS else f"{value:.1%}"


def evaluation_text(result: Mapping[str, Any]) -> str:
    """Return what `Evaluation.to_json` holds, for a terminal."""
    origins = " and ".join(f"{part['rows']:,} {name}" for name, part in result["by_origin"].items())
    scored = f"{origins} rows" + (f", as {result['cases']:,} currents" if result["cases"] != result["rows"] else "")
    held = f"holding out {result['groups']:,} groups by {result['group_by']} in {result['folds']} folds"
    where = f"of {result['test']}" if result["test"] else held
    blocks = [printable(f"{result['method']} predicting {result['target']}: {scored}, {where}"), _scores(result)]
    if result["task"] == "classify":
        rates = f"for the class {result['positive']}" if result["positive"] else "means over the classes"
        blocks[-1] += f"\nThe last four are {printable(rates)}."
        counts = ([name, *row] for name, row in zip(result["classes"], result["confusion"], strict=True))
        blocks.append(aligned([["True \\ predicted", *result["classes"]], *counts]))
    remarks = [f"Note: {note}" for note in result["notes"]]
    if "random_split" in result:
        remarks.append("Note: A random split tests on near copies of training rows. Any gain is a leak.")
    remarks += [f"Refused, and scored with the constant guess: {line}" for line in result["refused"]]
    return "\n\n".join(filter(None, [*blocks, "\n".join(map(printable, remarks))]))


def _scores(result: Mapping[str, Any]) -> str:
    others = {"Constant guess": result["trivial"]}
    if "random_split" in result:
        others["Random split"] = result["random_split"]
    if len(result["by_origin"]) > 1:
        others |= {name.capitalize(): part["metrics"] for name, part in result["by_origin"].items()}
    rows = [["", "Held out", "90% interval", *others]]
    for metric, value in result["metrics"].items():
        interval = " to ".join(_shown(metric, end) for end in result["intervals"].get(metric, ()))
        beside = (_shown(metric, scores.get(metric)) for scores in others.values())
        rows.append([METRIC_NAMES[metric], _shown(metric, value), interval, *beside])
    return aligned(rows)


def verdicts_text(model: Model) -> str:
    """Say which verdicts a model can give, or why none."""
    if model.limits is None or model.why_no_verdict:
        return f"none, as {model.why_no_verdict}"
    if model.limits.healthy_to < 0:
        return "suspect or fault, but never healthy, as it missed most held-out shorts"
    sound = model.target.sound
    return f"healthy, suspect or fault, where {sound if isinstance(sound, str) else f'{sound:g}'} means sound"


def model_text(model: Model) -> str:
    """Say what a model predicts, what it was trained on, how well it did and where it is valid."""
    target, training, valid = model.target, model.training, model.valid
    spans = (
        ("", valid.frequency_hz, "Hz"),
        ("", valid.current_a, "A"),
        ("", valid.voltage_v, "V"),
        ("rated ", valid.rated_power_kw, "kW"),
    )
    settings = training.settings | model.extractor.model_dump(mode="json")
    if isinstance(nested := settings.pop("eewt", None), dict):
        settings |= nested
    facts = {
        "Method": f"{model.method} ({', '.join(f'{key}={value}' for key, value in settings.items())})",
        "Predicts": target.name + (f": {', '.join(target.classes)}" if target.classes else ", a number"),
        "Verdicts": verdicts_text(model),
        "Trained on": f"{training.manifest}: {training.measured:,} measured and {training.simulated:,} simulated rows "
        f"({training.refused} refused), {training.groups:,} groups by {training.group_by}, seed {training.seed}",
        "Score": training.headline,
        "Valid near": "; ".join(prefix + span_text(span, unit) for prefix, span, unit in spans if span),
        "Features": f"{len(model.features)}: {', '.join(model.features)}",
        "Made with": training.made_with,
    }
    lines = [f"{name:<12}{fact}" for name, fact in facts.items()]
    return "\n".join(map(printable, [*lines, "", *model.predictor.describe(model.features)])).rstrip()
