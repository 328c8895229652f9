"""The first paper's Tables 2 and 3 beside ours: 19 classifiers, nested search, held-out groups. Takes some minutes."""

import polars as pl

from benchmarks import print_table
from benchmarks.scoring import campaign
from interturn.comparisons.eewt.comparison import TRIVIAL, compare
from interturn.core.machine.fault import CASES
from interturn.training.evaluation import Plan

# Percent, without and with PCA: F1 of the undamaged class in Case I, and macro F1 in Cases II and III.
PAPER = {
    "Fine Tree": ((94.5, 94.3), (86.3, 73.1), (70.8, 60.0)),
    "Medium Tree": ((94.5, 94.3), (85.3, 73.7), (67.1, 53.2)),
    "Coarse Tree": ((93.1, 76.7), (67.9, 56.4), (53.6, 43.0)),
    "Linear SVM": ((83.0, 0.0), (80.6, 30.3), (64.5, 19.4)),
    "Quadratic SVM": ((91.7, 14.2), (87.8, 38.6), (65.3, 34.0)),
    "Cubic SVM": ((94.4, 45.5), (88.6, 43.8), (62.9, 28.9)),
    "Fine Gaussian SVM": ((90.4, 21.1), (75.2, 49.7), (56.1, 42.4)),
    "Medium Gaussian SVM": ((83.3, 14.2), (76.1, 34.8), (61.0, 23.4)),
    "Coarse Gaussian SVM": ((19.0, 0.0), (44.4, 30.3), (43.3, 18.2)),
    "Fine kNN": ((42.3, 43.8), (53.4, 54.4), (46.8, 41.3)),
    "Medium kNN": ((87.1, 91.5), (77.9, 67.6), (60.1, 54.4)),
    "Coarse kNN": ((39.6, 56.2), (43.7, 48.5), (36.2, 34.9)),
    "Cosine kNN": ((87.1, 88.2), (75.7, 68.3), (59.1, 53.4)),
    "Cubic kNN": ((87.0, 91.2), (75.2, 69.9), (58.4, 54.2)),
    "Weighted kNN": ((91.6, 95.9), (82.7, 73.8), (65.6, 58.1)),
    "Ensemble Bagged Trees": ((96.2, 95.9), (89.6, 75.3), (73.1, 60.7)),
    "Ensemble Subspace Discriminant": ((65.7, 4.1), (70.2, 33.9), (49.6, 22.9)),
    "Ensemble Subspace kNN": ((42.6, 40.2), (51.5, 49.3), (45.2, 38.3)),
    "Ensemble RUSBoosted Trees": ((92.4, 94.9), (82.8, 75.1), (67.0, 56.5)),
}
METRICS = ("f1", "macro_f1", "macro_f1")
TITLES = ("Case I, F1 of the undamaged class", "Case II, macro F1", "Case III, macro F1")


def both(scores, target, name, metric):
    """One classifier's score without and with PCA."""
    found = scores.filter(pl.col("target") == target, pl.col("classifier") == name)
    return " / ".join(f"{100 * value:.1f}" for value in found[metric])


def main():
    ours = []
    for design in ("eewt-ideal", "eewt-realistic"):
        with campaign(design) as dataset:
            ours.append(compare(dataset, [Plan(case, "session") for case in CASES]).scores)
    for index, (case, metric, title) in enumerate(zip(CASES, METRICS, TITLES, strict=True)):
        print(f"**{title}**\n")
        theirs = {name: "{} / {}".format(*cases[index]) for name, cases in PAPER.items()} | {TRIVIAL: ""}
        print_table(
            ("Classifier", "Paper", "Simulated, ideal", "Simulated, realistic"),
            [(name, text, *(both(scores, case, name, metric) for scores in ours)) for name, text in theirs.items()],
        )


if __name__ == "__main__":
    main()
