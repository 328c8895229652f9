"""A trained model: a `Method` made of plain data."""

from dataclasses import replace
from typing import Any, Final, Literal, Self

import numpy as np
from pydantic import JsonValue, NonNegativeFloat, NonNegativeInt, model_validator

from interturn.core.data.recording import CURRENTS
from interturn.core.errors import InputError
from interturn.core.findings.method import History, Observation
from interturn.core.findings.results import Finding
from interturn.core.types import FloatArray, Frozen, Phase
from interturn.dsp.clipping import clipped_share
from interturn.methods.extractor import Conditions, Extractor, Rows
from interturn.methods.predictors.plain import Predictor
from interturn.methods.target import Limits, Target
from interturn.methods.valid_range import ValidRange

FORMAT: Final = "interturn-model"
VERSION: Final = 2
"""Version 2 added the loads seen in training."""


class Training(Frozen):
    """What a model was trained on, and how it scored on groups that it had not seen."""

    manifest: str
    measured: NonNegativeInt
    simulated: NonNegativeInt
    refused: NonNegativeInt
    """Rows that were unusable. They are among the measured and simulated ones."""
    group_by: str
    groups: NonNegativeInt
    seed: int
    settings: dict[str, JsonValue]
    metrics: dict[str, float]
    trivial: dict[str, float]
    made_with: str

    @property
    def origin(self) -> str:
        return " and ".join(name for name in ("measured", "simulated") if getattr(self, name))

    @property
    def beats_constant(self) -> bool:
        """Whether the headline score is better than the constant guess's."""
        if "mae" in self.metrics:
            return self.metrics["mae"] < self.trivial.get("mae", np.nan)
        return self.metrics.get("macro_f1", np.nan) > self.trivial.get("macro_f1", np.nan)

    @property
    def headline(self) -> str:
        """The held-out score beside the trivial one."""
        key, name = ("mae", "mean error") if "mae" in self.metrics else ("macro_f1", "macro F1")
        own, trivial = self.metrics.get(key, np.nan), self.trivial.get(key, np.nan)
        return f"held-out {name} {own:.3g} on {self.origin} data, against {trivial:.3g} for a constant guess"


class Model(Frozen):
    """Each method subclasses this, narrowing `method`, `extractor` and `predictor` to its own types."""

    format: Literal["interturn-model"] = FORMAT
    version: Literal[1, 2] = VERSION
    method: str
    target: Target
    training: Training
    valid: ValidRange
    limits: Limits | None = None
    """None if no value is known to be sound, or the held-out scores of sound and shorted windings were alike."""
    error_bound: NonNegativeFloat | None = None
    """90% of held-out errors were smaller. It gives the interval when the predictor has none."""
    features: tuple[str, ...]
    extractor: Extractor
    predictor: Predictor

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.predictor.inputs != len(self.features):
            raise ValueError("the predictor does not take the listed features")
        expected = (1, len(self.target.classes)) if self.target.classes else (1,)
        if self.predictor.predict(np.zeros((1, len(self.features)))).shape != expected:
            raise ValueError("the predictor does not give the target")
        return self

    @property
    def why_no_verdict(self) -> str | None:
        """Why the model only predicts its target, and never says healthy, suspect or fault. None if it does."""
        if self.target.sound is None:
            return "no label is known to mean sound (say which does, and train it again)"
        if not self.training.beats_constant:
            return "it did no better than a constant guess"
        if self.limits is None:
            return "its held-out recordings do not show that it tells a short from a sound winding better than chance"
        return None

    def assess(self, observation: Observation) -> Finding:
        """Predict the target, or abstain if the observation is unlike the training data."""
        if share := _clipped_share(observation):
            return self._abstain(f"{share:.0%} of a current's samples are clipped. Record again on a higher range.")
        conditions = Conditions.of(observation)
        breach = next(self.valid.breaches(conditions), None)
        if breach:
            return self._abstain(f"{breach}. Train a model on recordings like this one.")
        rotation = conditions.rotation
        if self.target.names_windings and rotation and self.valid.rotations and rotation not in self.valid.rotations:
            return self._abstain(f"the rotation is {rotation}, which it never saw, so it would name the wrong phase.")
        observation = self._as_in_training(observation)
        try:
            rows = self.extractor.extract(observation)
        except InputError as error:
            return self._abstain(f"{error.message[0].lower()}{error.message[1:]}")
        own = {name: value for name, value in rows.mean().items() if np.isfinite(value)}
        features = self._columns(rows, observation.history)
        if features is None:
            lacking = self.valid.lacking(conditions) or ["some features"]
            return self._abstain(f"it was trained with {' and '.join(lacking)}, which this recording lacks.")
        flat = features.reshape(-1, len(self.features))
        predictions = self.target.bounded(self.predictor.predict(flat))
        if not np.isfinite(predictions).all():
            return self._abstain("its prediction is not a number. Train it again.")
        return Finding(
            method=self.method,
            target=self.target.name,
            evidence=self._evidence(observation, rows, flat, predictions),
            features=own,
            **self._conclusion(flat, predictions.mean(axis=0, keepdims=True)),
        )

    def evidence(self, observation: Observation) -> dict[str, JsonValue]:
        """Return what a method adds to the evidence of its findings."""
        return {}

    def _phase(self, label: str) -> Phase | None:
        return self.target.phase_of(label)

    def _abstain(self, why: str) -> Finding:
        summary = f"The {self.method} model abstains: {why}"
        return Finding(method=self.method, target=self.target.name, abstained=True, summary=summary)

    def _as_in_training(self, observation: Observation) -> Observation:
        """Leave out the nameplate or baseline if training had none, as features may be scaled by them."""
        return replace(
            observation,
            motor=(observation.motor or self.valid.motor) if "a nameplate" in self.valid.needs else None,
            baseline=observation.baseline if "a baseline" in self.valid.needs else None,
        )

    def _columns(self, rows: Rows, history: History) -> FloatArray | None:
        """Return the model's own columns, or None if any is missing."""
        flat = rows.values.reshape(-1, len(rows.names))
        earlier = list(history)[-self.extractor.HISTORY :] if self.extractor.HISTORY else []
        named = (dict(zip(rows.names, row, strict=True)) for row in flat.tolist())
        whole = (self.extractor.with_history(row, earlier) for row in named)
        values = np.array([[row.get(name, np.nan) for name in self.features] for row in whole])
        if self.predictor.used is not None:
            values[:, ~np.isin(np.arange(len(self.features)), self.predictor.used)] = 0.0
        return values if np.isfinite(values).all() else None

    def _conclusion(self, features: FloatArray, mean: FloatArray) -> dict[str, Any]:
        target, found = self.target, dict[str, Any]()
        if target.classes:
            label = target.classes[mean.argmax()]
            found |= {"prediction": label, "probabilities": dict(zip(target.classes, mean[0].tolist(), strict=True))}
            said = f"{label} (probability {mean.max():.0%})"
        else:
            bounds = self.predictor.interval(features)
            ends = mean + np.array([-1, 1]) * (self.error_bound or 0.0) if bounds is None else bounds.mean(axis=0)
            low, high = target.bounded(ends).tolist()
            found |= {"prediction": float(mean[0]), "interval": (low, high)}
            said = f"{mean[0]:.3g} (90% interval {low:.3g} to {high:.3g})"
        if self.limits is None or self.why_no_verdict:
            said += f", but no verdict, as {self.why_no_verdict}"
        else:
            verdict = self.limits.verdict(float(target.fault_score(mean)[0]))
            found["verdict"] = verdict
            if verdict in ("suspect", "fault"):
                found |= {"cause": "inter_turn", "phase": self._phase(str(found["prediction"]))}
            elif verdict is None:
                missing = ", but it missed most held-out shorts, so it never says healthy"
                said += missing if self.limits.healthy_to < 0 else ", but it said as much of sound recordings"
            elif not target.classes:
                said += f", and cannot tell less than {self.limits.healthy_to:.3g} from sound"
        return found | {"summary": f"The {self.method} model gives {target.name} = {said}; {self.training.headline}."}

    def _evidence(
        self, observation: Observation, rows: Rows, features: FloatArray, predictions: FloatArray
    ) -> dict[str, JsonValue]:
        evidence: dict[str, JsonValue] = {"trained_on": self.training.origin, "notes": list(rows.notes)}
        if len(rows.parts) > 1:
            means = predictions.reshape(*rows.values.shape[:2], -1).mean(axis=1)
            each = [self.target.classes[m.argmax()] if self.target.classes else float(m[0]) for m in means]
            evidence["parts"] = dict(zip(rows.parts, each, strict=True))
        return evidence | self.predictor.explain(features[0], self.features) | self.evidence(observation)


def _clipped_share(observation: Observation) -> float:
    """Features come from the samples as they are, and a rail adds harmonics and unbalance as a short does."""
    recording = observation.recording
    per_cycle = recording.sample_rate_hz / observation.frequency_hz
    currents = (values for role, values in recording.signals.items() if role in CURRENTS)
    return max(clipped_share(values, per_cycle, noisy=False) for values in currents)
