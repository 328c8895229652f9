from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import ClassVar

import numpy as np
import pytest

import interturn
from interturn.core.data.dataset import Dataset, Entry
from interturn.core.errors import InputError
from interturn.io.manifest import read_manifest
from interturn.methods.extractor import Extractor, Rows
from interturn.methods.model import model_from_bytes, model_to_bytes
from interturn.methods.models.eewt_trees import EewtExtractor
from interturn.methods.target import Target
from interturn.training.data.splits import Split
from interturn.training.data.table import build_table, observe_entry
from interturn.training.evaluation import Plan, evaluate, prepare, train
from interturn.training.recipes.eewt_trees import EewtTrees
from interturn.training.scoring.validation import Study, cross_validate

START = datetime(2024, 1, 1, tzinfo=UTC)
ROWS = 24


def save(path, amplitude_a, rate_hz=1000, seconds=0.5, seed=0):
    angle = 2 * np.pi * (50 * np.arange(round(seconds * rate_hz)) / rate_hz - np.arange(3)[:, None] / 3)
    currents = amplitude_a * np.cos(angle) + np.random.default_rng(seed).normal(0, 0.002, angle.shape)
    signals = dict(zip(("ia", "ib", "ic"), currents, strict=True))
    interturn.write(interturn.Recording.from_arrays(signals, rate_hz), path)
    return Entry(path, f"row {path.stem}")


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """Each recording has an amplitude of its own, which `size` states. Only the larger half is `faulty`."""
    folder = tmp_path_factory.mktemp("bench")
    entries = tuple(save(folder / f"{row}.csv", 10 + row + 5 * (row >= ROWS / 2), seed=row) for row in range(ROWS))
    columns = {"size": range(ROWS), "faulty": [int(row >= ROWS / 2) for row in range(ROWS)]}
    return Dataset("bench.csv", entries, {name: tuple(map(str, cells)) for name, cells in columns.items()})


def rows_of(dataset, rows):
    columns = {name: tuple(cells[row] for row in rows) for name, cells in dataset.columns.items()}
    return Dataset("part.csv", tuple(dataset.entries[row] for row in rows), columns)


def test_each_current_is_scored_and_no_recording_straddles_a_split(bench):
    scored = evaluate(bench, EewtTrees(trees=10), Plan("faulty"))
    table = scored.predictions()
    assert table["part"].to_list() == ["ia", "ib", "ic"] * ROWS
    assert table["fold", "size"].n_unique() == ROWS
    assert scored.metrics["accuracy"] > 0.95
    assert scored.trivial["accuracy"] <= 0.5


def test_labels_shuffled_by_recording_score_at_chance_unless_the_split_is_random(bench):
    recipe = EewtTrees(trees=15, modes=1)
    study = prepare(bench, recipe, Plan("faulty"))
    scores = {False: [], True: []}
    for seed in range(10):
        shuffled = replace(study, labels=np.random.default_rng(seed).permutation(study.labels[::3])[study.table.entry])
        for random, found in scores.items():
            found.append(cross_validate(shuffled, shuffled.splits(random=random), recipe.fit).metrics["accuracy"])
    assert np.mean(scores[False]) == pytest.approx(0.5, abs=0.1)
    assert np.mean(scores[True]) > 0.75


def test_a_fit_sees_nothing_of_its_held_out_rows(bench):
    study = prepare(bench, EewtTrees(), Plan("size"))
    seen = []

    def fit(problem):
        seen.append(set(problem.labels))
        return EewtTrees(trees=2).fit(problem)

    held = cross_validate(study, study.splits(), fit)
    assert [labels & set(held.truth[held.fold == k]) for k, labels in enumerate(seen)] == [set()] * 5


def test_intervals_cover_most_held_out_values(bench):
    scored = evaluate(bench, EewtTrees(trees=10, modes=1), Plan("size"))
    assert 0.8 <= scored.metrics["interval_coverage"] <= 0.98
    assert scored.held_out.bounds.min() >= 0
    assert scored.metrics["mae"] < scored.trivial["mae"] / 3


def test_a_refused_row_is_listed_and_scored_with_the_constant_guess(bench, tmp_path):
    stopped = replace(bench, entries=(save(tmp_path / "off.csv", 0), *bench.entries[1:]))
    scored = evaluate(stopped, EewtTrees(trees=3), Plan("size"))
    result = scored.to_json()
    assert (result["rows"], result["cases"]) == (ROWS, 3 * ROWS)
    assert [line.partition(":")[0] for line in result["refused"]] == ["row off"]
    held = scored.held_out
    assert held.output[scored.rows == 0].tolist() == held.trivial_output[scored.rows == 0].tolist()


def test_mostly_refused_rows_stop_the_run(bench, tmp_path):
    entries = (bench.entries[0], save(tmp_path / "a.csv", 0), save(tmp_path / "b.csv", 0))
    with pytest.raises(InputError, match=r"Only 1 of the 3 rows are usable\. row a"):
        build_table(Dataset("m.csv", entries, {}), EewtExtractor())


def test_mixed_rates_and_lengths_meet_at_the_lowest_rate(bench, tmp_path):
    fast = replace(save(tmp_path / "fast.csv", 10, 8000, seconds=1), motor=interturn.load_motor("celma-3kw"))
    table = build_table(Dataset("m.csv", (fast, bench.entries[0]), {}), EewtExtractor(modes=1))
    assert (table.extractor.sample_rate_hz, table.extractor.window_s) == (1000, 0.5)
    assert [len(windows) for windows in table.windows] == [3, 3, 3, 1, 1, 1]
    assert table.windows[0][1] == pytest.approx(table.windows[3][0], rel=1e-3)
    assert "Resampled from 8000 Hz to 1000 Hz" in " ".join(table.notes)
    assert "Only some rows name a motor" in " ".join(table.notes)


def test_one_short_row_is_used_and_shortens_no_other(bench, tmp_path):
    entries = (save(tmp_path / "short.csv", 10, seconds=0.14), *bench.entries[:2])
    table = build_table(Dataset("m.csv", entries, {}), EewtExtractor())
    assert (table.extractor.window_s, table.refused) == (0.5, [])


def test_training_on_one_manifest_and_scoring_another(bench):
    known, other = rows_of(bench, range(0, ROWS, 2)), rows_of(bench, [3, 5, 21])
    scored = evaluate(known, EewtTrees(), Plan("faulty"), test=other)
    assert scored.predictions()["size"].unique(maintain_order=True).to_list() == ["3", "5", "21"]
    assert scored.to_json()["metrics"]["accuracy"] == 1
    ungrouped = replace(other, columns={"faulty": other.columns["faulty"]})
    assert evaluate(known, EewtTrees(), Plan("faulty", "size"), test=ungrouped).metrics == scored.metrics
    with pytest.raises(InputError, match=r"^other\.csv has no column 'size'"):
        evaluate(known, EewtTrees(), Plan("size"), test=replace(ungrouped, source="other.csv"))
    with pytest.raises(InputError, match="also in"):
        evaluate(bench, EewtTrees(), Plan("faulty"), test=other)


@pytest.mark.parametrize("target", ["faulty", "size"])
@pytest.mark.parametrize("pca", ["none", "centred", "scaled"])
def test_a_saved_model_predicts_as_the_fitted_estimator(bench, target, pca):
    recipe = EewtTrees(trees=6, pca=pca, search=(target, pca) == ("faulty", "none"))
    few = rows_of(bench, range(0, ROWS, 3))
    model, scored = train(few, recipe, Plan(target, folds=2))
    pipeline = recipe.estimator(scored.study.problem(np.arange(3 * len(few))))
    observation = observe_entry(bench.entries[13])
    features = model.extractor.extract(observation).values.reshape(3, -1)
    finding = model_from_bytes(model_to_bytes(model)).assess(observation)
    if target == "faulty":
        assert list(finding.probabilities.values()) == pytest.approx(pipeline.predict_proba(features).mean(axis=0))
    else:
        assert finding.prediction == pytest.approx(pipeline.predict(features).mean(), abs=1e-12)


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_a_model_that_cannot_tell_gives_no_verdict_and_says_why(bench, task):
    guesswork = replace(bench, columns={"faulty": tuple(str(int(row % 4 > 0)) for row in range(ROWS))})
    model, _ = train(guesswork, EewtTrees(), Plan("faulty", task=task))
    for row in (0, 1):
        finding = model.assess(observe_entry(bench.entries[row]))
        assert (finding.verdict, finding.abstained) == (None, False)
        assert "no verdict, as" in finding.summary


def test_the_same_seed_gives_the_same_file(bench):
    few = rows_of(bench, range(0, ROWS, 4))
    files = [model_to_bytes(train(few, EewtTrees(trees=3), Plan("size", seed=seed))[0]) for seed in (1, 1, 2)]
    assert files[0] == files[1] != files[2]


class Peaks(Extractor):
    HISTORY: ClassVar[int] = 2

    def extract(self, observation):
        return Rows.single({"peak": round(observation.recording.signals["ia"].max())})

    def with_history(self, own, history):
        return {**own, "earlier": float("".join(f"{record['peak']:.0f}" for record in history) or 0)}


def history_study(bench, stamps):
    entries = [
        replace(entry, motor_id=motor, time=None if minute is None else START + timedelta(minutes=minute))
        for entry, (motor, minute) in zip(bench.entries, stamps, strict=False)
    ]
    table = build_table(Dataset("m.csv", tuple(entries), {}), Peaks())
    return Study(table, Target(name="y", task="regress"), np.arange(len(table)), np.arange(len(table)))


def test_history_follows_motor_and_time_and_never_row_order(bench):
    study = history_study(bench, [("p", 3), ("q", 2), ("p", 0), ("p", 2), ("p", 1), (None, 9), ("p", None), ("q", 2)])
    assert study.problem(np.arange(8)).features[:, 1].tolist() == [1413, 0, 0, 1214, 12, 0, 0, 0]


def test_history_never_crosses_a_split(bench):
    fold = history_study(bench, [("p", minute) for minute in range(5)]).fold(Split(np.r_[0, 2, 4], np.r_[1, 3]))
    assert fold.problem.features[:, 1].tolist() == [0, 10, 1012]
    assert fold.features[:, 1].tolist() == [0, 11]


def test_measured_levels_from_single_currents(shared):
    dataset = read_manifest(shared / "data/guanajuato/cropped.csv")
    result = evaluate(dataset, EewtTrees(), Plan("level_pct", "repetition", "classify")).to_json()
    assert (result["cases"], result["refused"]) == (195, [])
    assert result["metrics"]["macro_f1"] >= 0.62


def test_every_five_cycle_row_of_the_generator_is_usable(shared):
    table = build_table(read_manifest(shared / "data/sao-paulo/manifest.csv"), EewtExtractor())
    assert (len(table), table.refused) == (864, [])
