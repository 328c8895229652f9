"""The `combined` method: physical features and both papers', with the learners that validated best."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, NonNegativeInt, PositiveInt, model_validator

from interturn.core.errors import InputError
from interturn.core.findings.method import History, Observation
from interturn.core.types import FloatArray, Frozen, IntArray
from interturn.features import park
from interturn.features.residual import misfit
from interturn.features.sequence import sequence_features
from interturn.methods.extractor import Conditions, Extractor, Rows
from interturn.methods.models.eewt_trees import FEWEST_CYCLES, EewtExtractor
from interturn.methods.models.reference import FORMS, Reference
from interturn.methods.predictors.intervals import SeenSizes, Widths
from interturn.methods.predictors.plain import Ints, Predictor
from interturn.methods.predictors.simple import Linear, Neighbours
from interturn.methods.predictors.transform import Transform
from interturn.methods.predictors.trees import Trees
from interturn.methods.trained import Model

EEWT = "eewt_"
AMPLITUDE = EEWT + "strongest_std"
FURTHEST_DEVIATIONS = 30.0
Learner = Annotated[Linear | Neighbours | Trees, Field(discriminator="kind")]


class CombinedExtractor(Extractor):
    """Every feature that all the training recordings allow."""

    HISTORY: ClassVar[int] = park.HISTORY

    three_currents: bool = True
    voltages: bool = True
    needs_baseline: bool = False
    eewt: EewtExtractor | None = EewtExtractor()

    def adapted(self, conditions: Sequence[Conditions]) -> Self:
        waveforms = all(c.kind != "cycle" and c.duration_s * c.frequency_hz >= FEWEST_CYCLES for c in conditions)
        return type(self)(
            three_currents=all(item.currents == 3 for item in conditions),
            voltages=all(item.voltage_v for item in conditions),
            needs_baseline=all(item.has_baseline for item in conditions),
            eewt=self.eewt.adapted(conditions) if self.eewt and waveforms else None,
        )

    def extract(self, observation: Observation) -> Rows:
        if not self.three_currents:
            return _each_current((self.eewt or EewtExtractor()).extract(observation))
        point, motor, baseline = observation.point, observation.motor, observation.baseline
        if point is None:
            raise InputError("It was trained with three currents. Record at least two.")
        if self.needs_baseline and (why := misfit(point, motor, baseline) if baseline else "none was given"):
            raise InputError(f"It needs a baseline, and {why}. Give this motor's own.")
        features = sequence_features(point, motor, baseline, voltages=self.voltages) | park.park_features(observation)
        notes: tuple[str, ...] = ()
        # The model abstains later, if it does read the features that are then missing.
        with suppress(InputError):
            if self.eewt:
                rows = self.eewt.extract(observation)
                by_current, notes = rows.values.mean(axis=1), rows.notes
                for prefix, values in (("", by_current.mean(axis=0)), ("spread_", np.ptp(by_current, axis=0))):
                    features |= {EEWT + prefix + name: value for name, value in zip(rows.names, values, strict=True)}
        return replace(Rows.single(features), notes=notes)

    def with_history(self, own: Mapping[str, float], history: History) -> Mapping[str, float]:
        return park.with_history(own, history)


def _each_current(rows: Rows) -> Rows:
    """Give a row for each current, should there be more than the one of training; their predictions are averaged."""
    # The fundamental is not always in the same mode.
    strongest = rows.values[..., [name.endswith("_std") for name in rows.names]].max(axis=2, keepdims=True)
    values = np.concatenate([rows.values, strongest], axis=2).mean(axis=1)
    return Rows((*(EEWT + name for name in rows.names), AMPLITUDE), values[None], notes=rows.notes)


class Gate(Frozen):
    """Below a threshold in one column, the winding is taken as sound."""

    column: NonNegativeInt
    threshold: float
    sound: float


class Member(Frozen):
    """One learner on some columns."""

    name: str
    columns: Ints
    standard: Transform
    learner: Learner
    gate: Gate | None = None
    sharpness: Annotated[float, Field(gt=0, le=100)] = 1.0
    """Probabilities are raised to this power, to calibrate them."""
    inner_loss: float | None = None
    """On groups held out within training: the mean error, or for classes the Brier score."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if not self.columns.shape == self.standard.centre.shape == (self.learner.inputs,) or self.columns.min() < 0:
            raise ValueError("a learner does not match its columns")
        return self

    @property
    def reads(self) -> list[int]:
        return [*self.columns.tolist(), *([self.gate.column] if self.gate else [])]

    def predict(self, extended: FloatArray) -> FloatArray:
        output = self.learner.predict(standardised(self.standard, extended[:, self.columns]))
        if output.ndim == 2:
            return sharpened(output, self.sharpness)
        if self.gate:
            return np.where(extended[:, self.gate.column] < self.gate.threshold, self.gate.sound, output)
        return output


def standardised(standard: Transform, features: FloatArray) -> FloatArray:
    """Scale features, and bound them so that a column that barely varied in training cannot swamp the rest."""
    return np.clip(standard.apply(features), -FURTHEST_DEVIATIONS, FURTHEST_DEVIATIONS)


def sharpened(probabilities: FloatArray, power: float) -> FloatArray:
    """Raise probabilities to a power, and make them sum to 1 again."""
    floored = np.maximum(probabilities, 1e-12)
    odds = (floored / floored.max(axis=1, keepdims=True)) ** power
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class Ensemble(Predictor):
    """The mean of a few members."""

    width: PositiveInt
    reference: Reference | None = None
    members: Annotated[tuple[Member, ...], Field(min_length=1, max_length=100)]
    widths: Widths | None = None
    seen: SeenSizes | None = None

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        extended = self.width + (len(FORMS) if self.reference else 0)
        if any(max(member.reads) >= extended for member in self.members):
            raise ValueError("a learner takes a feature that does not exist")
        if self.reference and max(self.reference.columns) >= self.width:
            raise ValueError("the reference takes a feature that does not exist")
        return self

    @property
    def inputs(self) -> int:
        return self.width

    @property
    def used(self) -> IntArray:
        columns = [column for member in self.members for column in member.reads if column < self.width]
        return np.unique([*columns, *(self.reference.columns if self.reference else ())])

    def predict(self, features: FloatArray) -> FloatArray:
        return np.asarray(np.mean(self._by_member(features), axis=0))

    def interval(self, features: FloatArray) -> FloatArray | None:
        if self.widths is None:
            return None
        bounds = self.widths.around(self.predict(features))
        if self.seen and self.reference:
            return self.seen.widen(bounds, np.abs(self.reference.fault(self.reference.phasors(features))))
        return bounds

    def explain(self, row: FloatArray, names: Sequence[str]) -> dict[str, JsonValue]:
        outputs = zip(self.members, self._by_member(row[None]), strict=True)
        evidence: dict[str, JsonValue] = {"members": {member.name: output[0].tolist() for member, output in outputs}}
        if self.reference:
            without = "sound training rows" if self.reference.coefficients else "nameplate"
            evidence["reference"] = "baseline" if row[self.reference.columns[0]] else without
        return evidence

    def describe(self, names: Sequence[str]) -> list[str]:
        lines = ["The mean of these learners, chosen on groups held out within the training data:"]
        for member in self.members:
            columns = [(*names, *FORMS)[column] for column in member.columns]
            shown = ", ".join(columns) if len(columns) <= 10 else f"{len(columns)} features"
            loss = "" if member.inner_loss is None else f"; inner loss {member.inner_loss:.3g}"
            lines.append(f"  {member.name} ({shown}){loss}")
        return lines

    def _by_member(self, features: FloatArray) -> list[FloatArray]:
        extended = self.reference.extend(features) if self.reference else features
        return [member.predict(extended) for member in self.members]


class CombinedModel(Model):
    method: Literal["combined"] = "combined"
    extractor: CombinedExtractor
    predictor: Ensemble

    def _as_in_training(self, observation: Observation) -> Observation:
        """Let the motor's own baseline take the place of the one fitted in training."""
        usual, reference = super()._as_in_training(observation), self.predictor.reference
        return replace(usual, baseline=observation.baseline) if reference and reference.coefficients else usual


MODEL = CombinedModel
