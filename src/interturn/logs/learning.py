"""Learn a baseline from the logs of a sound motor."""

from collections.abc import Sequence

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.measurement import Measurement
from interturn.core.findings.results import Diagnosis
from interturn.core.machine.motor import Motor
from interturn.logs.preparation import prepare
from interturn.logs.verdict import diagnose_log
from interturn.methods.sequence import Decision, decide, fit_baseline

_MOST_SPELLS = 400
_MOST_EXCESS = 2.0


def learn_from_logs(recordings: Sequence[Recording], *, motor: Motor | None = None) -> Baseline:
    """Fit to spells from all through each log. Raises InputError, naming the log, if one does not look sound."""
    measurements: list[Measurement] = []
    baseline = None
    # The longest log shows the rotation best, and each of the others is judged by those before it.
    for recording in sorted(recordings, key=lambda each: -each.samples):
        assert recording.log is not None
        diagnosis, name = diagnose_log(recording, motor=motor, baseline=baseline), recording.source or "The log"
        if diagnosis.verdict == "inconclusive":
            raise InputError(f"{name} cannot go into a baseline. {diagnosis.reason} Leave it out.")
        spells = prepare(recording.log, motor, baseline).spells
        wanted = set(np.linspace(0, len(spells) - 1, max(8, _MOST_SPELLS // len(recordings))).round().tolist())
        own = [spell.measurement for place, spell in enumerate(spells) if place in wanted]
        if not _looks_sound(diagnosis, decide(own[-1], motor, baseline)):
            raise InputError(
                f"{name} looks faulty, so it cannot go into a baseline. {diagnosis.headline}. "
                "Export a time in which the motor was sound."
            )
        measurements += own
        baseline = fit_baseline(measurements, motor=motor)
    assert baseline is not None
    return baseline


def _looks_sound(diagnosis: Diagnosis, newest: Decision) -> bool:
    """As with waveforms, a motor may be a little past the threshold of its nameplate or of its other logs."""
    unchanged = diagnosis.verdict == "suspect" and all(event.from_start for event in diagnosis.events)
    near = newest.learnable or (newest.residual.reference == "baseline" and newest.excess < _MOST_EXCESS)
    return diagnosis.verdict == "healthy" or (unchanged and near)
