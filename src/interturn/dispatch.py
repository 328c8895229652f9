"""The one way in for whatever was read: a waveform is judged as one record, and a meter's log as one history."""

from collections.abc import Iterable, Iterator
from itertools import chain

from interturn import diagnosis
from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.method import History, Method
from interturn.core.findings.results import Diagnosis, Finding
from interturn.core.machine.motor import Motor
from interturn.core.support.files import PathLike
from interturn.core.types import Connection

Pieces = Recording | Iterable[Recording]
_NO_WAVEFORM = Finding(method="model", summary="A model needs waveforms, and this is a meter's log.", abstained=True)


def diagnose(
    recording: Pieces,
    *,
    motor: Motor | PathLike | None = None,
    baseline: Baseline | PathLike | None = None,
    model: Method | None = None,
    history: History = (),
    connection: Connection | None = None,
    refitted: bool = False,
) -> Diagnosis:
    """Say whether a recording or a meter's log shows an inter-turn short, and check the rest of the motor.

    `recording` may be the consecutive pieces of a long one. `motor` defaults to the baseline's, and `connection` serves
    where no nameplate states one. `refitted` says that the clamps and probes were put on afresh since the baseline.
    `history` is the `features` of a model's findings on the same motor's earlier records, oldest first. Data that
    cannot be judged gives an `inconclusive` diagnosis, not an error.

    A log without a baseline learns one from its first part, and its events count seconds from its first reading.
    """
    log, pieces = _look_at(recording)
    if log is None:
        return diagnosis.diagnose(
            pieces,
            motor=motor,
            baseline=baseline,
            model=model,
            history=history,
            connection=connection,
            refitted=refitted,
        )
    from interturn.logs.verdict import diagnose_log

    motor, baseline = diagnosis.references(motor, baseline)
    found = diagnose_log(log, motor=motor, baseline=baseline, connection=connection)
    return found.model_copy(update={"findings": (*found.findings, _NO_WAVEFORM)}) if model else found


def learn_baseline(recordings: Iterable[Pieces], *, motor: Motor | PathLike | None = None) -> Baseline:
    """Learn what a sound motor shows, from recordings or from logs of one meter.

    Raises InputError, naming the file, if one looks faulty or miswired.
    """
    looked = map(_look_at, recordings)
    first = next(looked, None)
    are_logs = first is not None and first[0] is not None

    def of_one_kind() -> Iterator[tuple[Recording | None, Pieces]]:
        for log, pieces in chain([first] if first else [], looked):
            if (log is not None) != are_logs:
                raise InputError("Some of these are a meter's logs and some are waveforms. Learn from one kind.")
            yield log, pieces

    if not are_logs:
        return diagnosis.learn_baseline((pieces for _, pieces in of_one_kind()), motor=motor)
    from interturn.logs.learning import learn_from_logs

    return learn_from_logs([log for log, _ in of_one_kind() if log], motor=diagnosis.references(motor, None)[0])


def _look_at(recording: Pieces) -> tuple[Recording | None, Pieces]:
    """Return the recording if it is a log, and its pieces, none of them used up."""
    if isinstance(recording, Recording):
        return recording if recording.log else None, recording
    pieces = iter(recording)
    first = next(pieces, None)
    if isinstance(first, Recording) and first.log:
        return first, first
    return None, chain([] if first is None else [first], pieces)
