"""Make a campaign's recordings and manifest in a folder, resuming where an earlier run stopped."""

import json
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from interturn.campaigns.design import Campaign
from interturn.campaigns.manifest import write_manifest
from interturn.campaigns.plan import Record, first_frequency_hz, plan_campaign
from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, read_small_text, write_text
from interturn.io import write
from interturn.parallel import Runner
from interturn.simulation import Simulation, Truth, simulate_many
from interturn.simulation.engine import Progress
from interturn.simulation.run import find_engine
from interturn.simulation.vector.plan import is_vector_driven

FORMAT_VERSION = 1
_DRIVES_PER_JOB = 100


@dataclass(frozen=True)
class CampaignResult:
    """Where the manifest is, and how many recordings it lists: all, the sound ones, and those already there."""

    manifest: Path
    records: int
    sound: int
    kept: int


def run_campaign(
    campaign: Campaign,
    folder: PathLike,
    *,
    engine: str = "circuit",
    limit: int | None = None,
    runner: Runner | None = None,
    progress: Progress | None = None,
) -> CampaignResult:
    """Fill `folder`, which must be new, empty or this same campaign's. The same seed gives the same files."""
    find_engine(engine)
    folder, records = Path(folder), plan_campaign(campaign, limit)
    _claim(folder, campaign, engine)
    files = {record.name: f"recordings/{record.name}.{campaign.file_type}" for record in records}
    truths = {
        name: truth for name, file in files.items() if (folder / file).exists() and (truth := _kept(folder, name))
    }
    kept = len(truths)
    missing = [record for record in records if record.name not in truths]
    make = partial(_make, folder.resolve(), campaign.file_type, engine)
    # Drives cost far less when they are stepped together.
    size = _DRIVES_PER_JOB if all(is_vector_driven(record.motor, record.scenario) for record in missing) else 1
    jobs = [missing[first : first + size] for first in range(0, len(missing), size)]
    for record, truth in zip(missing, chain.from_iterable((runner or Runner()).map(make, jobs)), strict=True):
        if not (folder / files[record.name]).exists():
            raise InputError(f"The workers' files do not appear in {folder}. Choose a folder that they share with you.")
        truths[record.name] = truth
        if progress:
            progress(len(truths), len(records))
    manifest = write_manifest(folder, campaign, [(files[r.name], r, truths[r.name]) for r in records])
    return CampaignResult(manifest, len(records), sum(not truth.faulty for truth in truths.values()), kept)


def _claim(folder: Path, campaign: Campaign, engine: str) -> None:
    """Mark the folder as this campaign's, so that a rerun can trust what it finds and overwrites nothing else."""
    marker = folder / "campaign.json"
    mine = {
        "format_version": FORMAT_VERSION,
        "engine": engine,
        "campaign": campaign.model_dump(mode="json", exclude_defaults=True),
    }
    if not marker.exists():
        if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
            raise InputError(f"{folder} already holds something else. Choose a new or empty folder.")
    elif _stored(marker) != mine and any(folder.glob("truth/*.json")):
        raise InputError(f"{folder} holds another campaign, seed, motor or engine. Choose a new folder, or delete it.")
    write_text(marker, json.dumps(mine, indent=1) + "\n")


def _stored(marker: Path) -> object:
    try:
        found = json.loads(read_small_text(marker, what="a campaign's record of itself", limit_bytes=50_000_000))
        newer = found["format_version"] > FORMAT_VERSION
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{marker} is damaged, or not a campaign's. Choose a new or empty folder.") from error
    if newer:
        raise InputError(f"{marker} was made by a newer interturn. Upgrade, or choose a new folder.")
    return found


def _kept(folder: Path, name: str) -> Truth | None:
    """Return the truth that an earlier run left, if it got that far."""
    try:
        return Truth.model_validate(json.loads((folder / "truth" / f"{name}.json").read_bytes())["truth"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _make(folder: Path, file_type: str, engine: str, records: list[Record]) -> list[Truth]:
    results = simulate_many(((record.motor, record.scenario) for record in records), engine=engine)
    return [_save(folder, file_type, *pair) for pair in zip(records, results, strict=True)]


def _save(folder: Path, file_type: str, record: Record, result: Simulation) -> Truth:
    recording = _averaged(record, result.recording) if record.kind == "cycle" else result.recording
    write(recording, folder / "recordings" / f"{record.name}.{file_type}", force=True)  # The folder is the campaign's.
    # Written last, so that it marks the record as finished.
    facts = {"truth": result.truth.model_dump(), "scenario": record.scenario.model_dump(exclude_defaults=True)}
    write_text(folder / "truth" / f"{record.name}.json", json.dumps(facts) + "\n")
    return result.truth


def _averaged(record: Record, recording: Recording) -> Recording:
    points = round(recording.sample_rate_hz / first_frequency_hz(record.motor, record.scenario))
    channels = (
        replace(channel, values=channel.values.reshape(-1, points).mean(axis=0)) for channel in recording.channels
    )
    return replace(recording, channels=tuple(channels), kind="cycle")
