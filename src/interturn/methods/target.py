"""What a model predicts, and what a prediction says about the winding."""

import re
from typing import Literal, Self, get_args

import numpy as np
from pydantic import model_validator

from interturn.core.findings.results import Verdict
from interturn.core.types import FloatArray, Frozen, Phase

Task = Literal["classify", "regress"]


class Target(Frozen):
    """A label to be learnt."""

    name: str
    task: Task
    classes: tuple[str, ...] = ()
    sound: str | float | None = None
    """The class or value of a winding with no short, if that is known."""
    lowest: float | None = None
    """0 for a quantity that is never negative. Predictions are kept at or above it."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.task == "classify":
            if len(set(self.classes)) < max(2, len(self.classes)) or self.sound not in (None, *self.classes):
                raise ValueError("needs two or more different classes, the sound one among them")
        elif self.classes or isinstance(self.sound, str):
            raise ValueError("a regressed target has no classes")
        return self

    @property
    def sound_code(self) -> float | None:
        """`sound` as it stands among the encoded labels: the index of its class, or the value."""
        return self.classes.index(self.sound) if isinstance(self.sound, str) else self.sound

    @property
    def names_windings(self) -> bool:
        """Whether a class, such as B or CA10, would change its meaning with the direction of rotation."""
        return any(re.search(r"(?<![A-Za-z])(B|C|AB|BC|CA)(?![A-Za-z])", name.upper()) for name in self.classes)

    def bounded(self, values: FloatArray) -> FloatArray:
        """Keep predictions, or the ends of their intervals, within what the target can be."""
        return values if self.lowest is None else np.maximum(values, self.lowest)

    def fault_score(self, predictions: FloatArray) -> FloatArray:
        """Return how far each row of predictions is from sound: 1 − P(sound), or the distance from the sound value."""
        if isinstance(self.sound, str):
            return 1 - predictions[:, self.classes.index(self.sound)]
        return np.abs(predictions - (self.sound or 0.0))

    def phase_of(self, label: str) -> Phase | None:
        """Return the winding that a class names, if the classes are windings."""
        phases = {phase: phase for phase in get_args(Phase)}
        named = all(name.upper() in phases for name in self.classes if name != self.sound)
        return phases.get(label.upper()) if named else None


class Limits(Frozen):
    """Where verdicts change along `Target.fault_score`, set from held-out recordings."""

    healthy_to: float
    """Negative for a model that missed most shorts, so that nothing is healthy."""
    suspect_above: float
    """Few held-out sound recordings scored higher, so a model that cannot tell raises few alarms."""
    fault_above: float

    def verdict(self, score: float) -> Verdict | None:
        """Return None where the model leans to a fault, but did so for sound recordings too."""
        if score <= self.healthy_to:
            return "healthy"
        if score <= self.suspect_above:
            return None
        return "fault" if score > self.fault_above else "suspect"
