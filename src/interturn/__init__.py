"""Find inter-turn shorts in a running motor's stator from its currents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interturn.core.data.dataset import Dataset as Dataset
    from interturn.core.data.recording import Channel as Channel
    from interturn.core.data.recording import Recording as Recording
    from interturn.core.errors import InterturnError as InterturnError
    from interturn.core.findings.baseline import Baseline as Baseline
    from interturn.core.findings.baseline import load_baseline as load_baseline
    from interturn.core.findings.results import Diagnosis as Diagnosis
    from interturn.core.findings.results import Finding as Finding
    from interturn.core.machine.fault import Fault as Fault
    from interturn.core.machine.motor import Motor as Motor
    from interturn.core.machine.motor import load_motor as load_motor
    from interturn.dispatch import diagnose as diagnose
    from interturn.dispatch import learn_baseline as learn_baseline
    from interturn.dsp.ewt import eewt as eewt
    from interturn.features.eewt import eewt_features as eewt_features
    from interturn.io import read as read
    from interturn.io import read_pieces as read_pieces
    from interturn.io import write as write
    from interturn.methods.model import load_model as load_model
    from interturn.report.table import to_table as to_table
    from interturn.simulation import Scenario as Scenario
    from interturn.simulation import simulate as simulate

# Each name is imported on first use, so that the command starts at once.
_HOMES = {
    "Baseline": "core.findings.baseline",
    "Channel": "core.data.recording",
    "Dataset": "core.data.dataset",
    "Diagnosis": "core.findings.results",
    "Fault": "core.machine.fault",
    "Finding": "core.findings.results",
    "InterturnError": "core.errors",
    "Motor": "core.machine.motor",
    "Recording": "core.data.recording",
    "Scenario": "simulation",
    "diagnose": "dispatch",
    "eewt": "dsp.ewt",
    "eewt_features": "features.eewt",
    "learn_baseline": "dispatch",
    "load_baseline": "core.findings.baseline",
    "load_model": "methods.model",
    "load_motor": "core.machine.motor",
    "read": "io",
    "read_pieces": "io",
    "simulate": "simulation",
    "to_table": "report.table",
    "write": "io",
}
__all__ = list(_HOMES)
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'interturn' has no attribute {name!r}")
    return getattr(import_module(f"interturn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
