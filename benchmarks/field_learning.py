"""The first paper's comparison on recordings from the tables engine, and how a model fares on another engine.

The campaigns are kept beside the recordings of `field_diagnosis`, and a second run resumes them.
"""

import polars as pl

from benchmarks import print_table
from benchmarks.field_diagnosis import DURATION_S, FOLDER, field_manifest
from interturn.campaigns import load_campaign, run_campaign
from interturn.comparisons.eewt.comparison import compare
from interturn.core.machine.fault import CASES
from interturn.io.manifest import read_manifest
from interturn.training.evaluation import Plan, evaluate
from interturn.training.recipe import recipe_for

HELD_OUT_LOADS = [0.3, 0.5, 0.9]


def campaign(name, engine):
    return run_campaign(load_campaign(name), FOLDER / f"{name}-{engine}", engine=engine).manifest


def print_comparison():
    plans = [Plan(target=case, group_by="scenario") for case in CASES]
    columns = {}
    for supply in ("ideal", "realistic"):
        scores = compare(read_manifest(campaign(f"eewt-{supply}", "tables")), plans, search=False).scores
        for case in CASES:
            plain, reduced = (
                scores.filter(pl.col("target") == case, (pl.col("pca") == "none") == wanted) for wanted in (True, False)
            )
            cells = (f"{a:.2f} ({b:.2f})" for a, b in zip(plain["macro_f1"], reduced["macro_f1"], strict=True))
            columns |= {"Macro F1 (with PCA)": plain["classifier"], f"{supply}, {case}": list(cells)}
    print_table(list(columns), zip(*columns.values(), strict=True))


def part(manifest, held_out):
    """Return the rows at the held-out loads, or the others, cut to the length of the field's recordings."""
    rows = pl.read_csv(manifest, infer_schema_length=None).filter(pl.col("load").is_in(HELD_OUT_LOADS) == held_out)
    path = manifest.with_name("test.csv" if held_out else "train.csv")
    rows.select("file", "motor", "origin", "turns", end_s=DURATION_S).write_csv(path)
    return read_manifest(path)


def print_transfer():
    manifests = {engine: campaign("eewt-ideal", engine) for engine in ("circuit", "tables")}
    tests = {engine: part(manifest, True) for engine, manifest in (manifests | {"field": field_manifest()}).items()}
    rows = []
    for method in ("eewt-trees", "combined"):
        for engine, manifest in manifests.items():
            train, plan = part(manifest, False), Plan(target="case-2")
            results = [evaluate(train, recipe_for(method), plan, test=test) for test in tests.values()]
            cells = (f"{result.metrics['macro_f1']:.2f} ({result.trivial['macro_f1']:.2f})" for result in results)
            rows.append([f"`{method}` on {len(train)} by {engine}", *cells])
    scored = (f"Scored on {len(test)} by {engine}" for engine, test in tests.items())
    print_table(["Macro F1 (constant guess)", *scored], rows)


if __name__ == "__main__":
    print_comparison()
    print_transfer()
