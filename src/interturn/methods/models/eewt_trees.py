"""The first paper's method in use: EEWT features of each current, an optional PCA, and bagged trees."""

import math
import statistics
from collections.abc import Sequence
from fractions import Fraction
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.errors import InputError
from interturn.core.findings.method import Observation
from interturn.core.types import FloatArray, Phase
from interturn.dsp.ewt import DEFAULT_MODES
from interturn.features.eewt import eewt_feature_names, eewt_features
from interturn.methods.extractor import Conditions, Extractor, Rows
from interturn.methods.predictors.plain import Floats, Predictor
from interturn.methods.predictors.trees import Trees
from interturn.methods.trained import Model

SAME_RATE = 0.99
"""Rates within this ratio of each other need no resampling."""
SHORTEST_SHARE = 0.5
FEWEST_CYCLES = 3
MOST_WINDOWS = 100

Modes = Annotated[int, Field(ge=1, le=32)]
Rate = Annotated[float, Field(ge=10, le=1e6)]
Seconds = Annotated[float, Field(ge=0.001, le=60)]


class EewtExtractor(Extractor):
    """Each current is a part of its own, cut into windows that overlap by up to a half."""

    sample_rate_hz: Rate = 5000.0
    window_s: Seconds = 0.5
    modes: Modes = DEFAULT_MODES
    extended: bool = False
    shortest_share: Annotated[float, Field(ge=0, le=1)] = SHORTEST_SHARE
    """A recording of this share of a window still makes one. It is lower if a training recording was shorter."""

    def adapted(self, conditions: Sequence[Conditions]) -> Self:
        slowest_hz = min(item.sample_rate_hz for item in conditions)
        rate_hz = self.sample_rate_hz if slowest_hz >= SAME_RATE * self.sample_rate_hz else float(f"{slowest_hz:.5g}")
        durations_s = [item.duration_s for item in conditions]
        # The median, so that a few short rows do not shorten every window.
        usual_s = statistics.median(durations_s)
        window_s = self.window_s if usual_s >= 0.95 * self.window_s else float(f"{usual_s:.3g}")
        share = min(SHORTEST_SHARE, math.floor(99 * min(durations_s) / window_s) / 100)
        return self.model_copy(update={"sample_rate_hz": rate_hz, "window_s": window_s, "shortest_share": share})

    def extract(self, observation: Observation) -> Rows:
        recording = observation.recording
        if recording.kind == "cycle" or recording.duration_s * observation.frequency_hz < FEWEST_CYCLES:
            raise InputError(
                f"EEWT needs a waveform of {FEWEST_CYCLES} cycles or more. Record longer, or use combined."
            )
        windows, rate_hz = self.windows(recording)
        notes = []
        if rate_hz != recording.sample_rate_hz:
            notes.append(f"Resampled from {recording.sample_rate_hz:.5g} Hz to {rate_hz:.5g} Hz for EEWT.")
        if (self.sample_rate_hz, self.window_s) != (5000, 0.5):
            notes.append(f"EEWT windows are {self.window_s:g} s at {self.sample_rate_hz:g} Hz.")
        return Rows(
            eewt_feature_names(self.modes, extended=self.extended),
            eewt_features(windows, rate_hz, self.modes, extended=self.extended),
            parts=tuple(role for role in recording.signals if role in CURRENTS),
            notes=tuple(notes),
        )

    def windows(self, recording: Recording) -> tuple[FloatArray, float]:
        """Return `(currents, windows, samples)` and their sample rate."""
        rate_hz = recording.sample_rate_hz
        if rate_hz < SAME_RATE * self.sample_rate_hz:
            raise InputError(
                f"The sample rate is {rate_hz:.5g} Hz, below the {self.sample_rate_hz:g} Hz of its training. "
                "Record faster, or train at this rate."
            )
        if recording.duration_s < self.shortest_share * self.window_s:
            raise InputError(
                f"The steady stretch lasts {recording.duration_s:.3g} s. Record {self.window_s:g} s or more."
            )
        currents = np.stack([values for role, values in recording.signals.items() if role in CURRENTS])
        if rate_hz * SAME_RATE > self.sample_rate_hz:
            currents, rate_hz = _slowed(currents, rate_hz, self.sample_rate_hz)
        samples = min(currents.shape[1], max(2, round(self.window_s * rate_hz)))
        spare = currents.shape[1] - samples
        starts = np.linspace(0, spare, min(MOST_WINDOWS, 1 + 2 * spare // samples)).round().astype(np.int64)
        return currents[:, starts[:, None] + np.arange(samples)], rate_hz


def _slowed(currents: FloatArray, rate_hz: float, wanted_hz: float) -> tuple[FloatArray, float]:
    from scipy.signal import resample_poly

    ratio = Fraction(wanted_hz / rate_hz).limit_denominator(max(1000, math.ceil(rate_hz / wanted_hz)))
    # A steep window, and ends continued smoothly: the weak modes would otherwise measure the filter.
    slow = resample_poly(currents, *ratio.as_integer_ratio(), axis=1, window=("kaiser", 10), padtype="antireflect")
    return slow, rate_hz * ratio.numerator / ratio.denominator


class ProjectedTrees(Predictor):
    """Trees on principal components."""

    kind: Literal["projected-trees"] = "projected-trees"
    centre: Floats
    axes: Floats
    """`(features, components)`, with any scaling folded in."""
    trees: Trees

    @model_validator(mode="after")
    def _shapes_fit(self) -> Self:
        if self.centre.ndim != 1 or self.axes.shape != (self.centre.size, self.trees.inputs):
            raise ValueError("the principal axes do not fit the trees")
        return self

    @property
    def inputs(self) -> int:
        return self.centre.size

    def predict(self, features: FloatArray) -> FloatArray:
        return self.trees.predict((features - self.centre) @ self.axes)

    def describe(self, names: Sequence[str]) -> list[str]:
        components = [f"component {k + 1}" for k in range(self.trees.inputs)]
        return [f"PCA from {self.inputs} features to {len(components)}", *self.trees.describe(components)]


class EewtTreesModel(Model):
    method: Literal["eewt-trees"] = "eewt-trees"
    extractor: EewtExtractor
    predictor: Annotated[Trees | ProjectedTrees, Field(discriminator="kind")]
    profiles: dict[str, tuple[tuple[float, float, float], ...]] = {}
    """For each class, the 10%, 50% and 90% points of each feature in training. Reports draw them."""

    @model_validator(mode="after")
    def _profiles_fit(self) -> Self:
        if any(len(profile) != len(self.features) for profile in self.profiles.values()):
            raise ValueError("the profiles do not fit the features")
        return self

    def _phase(self, label: str) -> Phase | None:
        """Trained on all three currents, each without its name, it cannot know which winding is which."""
        return None if "three currents" in self.valid.needs else super()._phase(label)

    def evidence(self, observation: Observation) -> dict[str, JsonValue]:
        profiles: dict[str, JsonValue] = {
            name: [list(points) for points in profile] for name, profile in self.profiles.items()
        }
        return {"eewt": self.extractor.model_dump(exclude={"extended"}), "profiles": profiles}


MODEL = EewtTreesModel
