"""The `park-cubist` method: Park's vector features of the averaged cycle, and Cubist's rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, PositiveInt, model_validator

from interturn.core.findings.method import History, Observation
from interturn.core.types import FloatArray, IntArray
from interturn.features import park
from interturn.methods.extractor import Extractor, Rows
from interturn.methods.predictors.plain import Ints, Predictor
from interturn.methods.predictors.rules import Rules
from interturn.methods.predictors.transform import Transform
from interturn.methods.trained import Model


class ParkExtractor(Extractor):
    """The paper's 30 features, or its 15 of the currents where there are no voltages."""

    HISTORY: ClassVar[int] = park.HISTORY

    def extract(self, observation: Observation) -> Rows:
        return Rows.single(park.park_features(observation))

    def with_history(self, own: Mapping[str, float], history: History) -> Mapping[str, float]:
        return park.with_history(own, history)


class RuleSets(Predictor):
    """One set of rules for a value. Cubist only regresses, so classes get one set each, for their indicator."""

    width: PositiveInt
    columns: Ints
    transform: Transform | None = None
    classes: tuple[str, ...] = ()
    sets: Annotated[tuple[Rules, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        taken = {rules.inputs for rules in self.sets} | ({self.transform.centre.size} if self.transform else set())
        if {(count,) for count in taken} != {self.columns.shape} or len(self.sets) != (len(self.classes) or 1):
            raise ValueError("the rules do not match the columns or the classes")
        if self.columns.min() < 0 or self.columns.max() >= self.width:
            raise ValueError("the rules take a feature that does not exist")
        return self

    @property
    def inputs(self) -> int:
        return self.width

    @property
    def used(self) -> IntArray:
        return self.columns

    def predict(self, features: FloatArray) -> FloatArray:
        prepared = self._prepared(features)
        values = np.column_stack([rules.predict(prepared) for rules in self.sets])
        if not self.classes:
            return values[:, 0]
        shares = np.clip(values, 1e-9, 1)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def explain(self, row: FloatArray, names: Sequence[str]) -> dict[str, JsonValue]:
        rules = self.sets[int(self.predict(row[None]).argmax())]
        return rules.explain(self._prepared(row[None])[0], self._names(names))

    def describe(self, names: Sequence[str]) -> list[str]:
        def lines() -> Iterator[str]:
            for name, rules in zip(self.classes or ("",), self.sets, strict=True):
                yield from [f"Class {name}"] if name else []
                yield from rules.describe(self._names(names))

        return list(lines())

    def _prepared(self, features: FloatArray) -> FloatArray:
        taken = features[:, self.columns]
        return self.transform.apply(taken) if self.transform else taken

    def _names(self, names: Sequence[str]) -> list[str]:
        if self.transform is None:
            return [names[column] for column in self.columns]
        function = (self.transform.power or "spatial-sign").replace("-", "_")
        return [f"{function}({names[column]})" for column in self.columns]


class ParkCubistModel(Model):
    method: Literal["park-cubist"] = "park-cubist"
    extractor: ParkExtractor
    predictor: RuleSets


MODEL = ParkCubistModel
