"""eewt-trees with its defaults, on both campaigns and the measured data, grouped and at random."""

from dataclasses import replace

from benchmarks import print_table
from benchmarks.eewt_classifiers import PAPER
from benchmarks.scoring import campaign, guanajuato, sao_paulo
from interturn.comparisons.eewt.presets import BAGGED_TREES
from interturn.core.machine.fault import CASES
from interturn.training.evaluation import Plan, labels_and_groups, prepare
from interturn.training.recipes.eewt_trees import EewtTrees
from interturn.training.scoring.metrics import score_intervals
from interturn.training.scoring.validation import cross_validate

HEADINGS = ("Data", "Target", "Held out", "Grouped (90% interval)", "Random", "Constant guess", "Paper, random")
# The paper gives no macro F1 for Case I. This is that of its sensitivity and selectivity on 144 and 1,095 currents.
PAPER_MACRO_F1 = {"case-1": 97.8, "case-2": PAPER[BAGGED_TREES][1][0], "case-3": PAPER[BAGGED_TREES][2][0]}


def studies(dataset, plans):
    """Yield a study for each plan, measuring the recordings once."""
    first = prepare(dataset, EewtTrees(), plans[0])
    for plan in plans:
        target, labels, groups = labels_and_groups(dataset, plan)
        yield plan, replace(first, target=target, labels=labels[first.table.entry], groups=groups[first.table.entry])


def row(data, plan, study):
    grouped, random = (cross_validate(study, study.splits(random=r), EewtTrees().fit) for r in (False, True))
    intervals = score_intervals(study.target, grouped.truth, grouped.predicted, study.groups[grouped.cases], 0)
    low, high = (100 * end for end in intervals["macro_f1"])
    own, leaky, trivial = (f"{100 * s['macro_f1']:.1f}" for s in (grouped.metrics, random.metrics, grouped.trivial))
    paper = PAPER_MACRO_F1.get(plan.target, "")
    return (data, plan.target, plan.group_by, f"{own} ({low:.0f} to {high:.0f})", leaky, trivial, paper), grouped


def found_by_size(study, held):
    """The share of currents called damaged, by the number of shorted turns."""
    turns = [float(study.table.dataset.columns["turns"][row]) for row in study.table.entry[held.cases]]
    sizes = ((0, 0), (1, 3), (4, 6), (7, 10), (11, 27), (28, 54))
    called = ([p for p, n in zip(held.predicted, turns, strict=True) if low <= n <= high] for low, high in sizes)
    return [f"{sum(answers) / len(answers):.0%}" for answers in called]


def main():
    rows, sizes = [], []
    for supply in ("ideal", "realistic"):
        with campaign(f"eewt-{supply}") as dataset:
            for plan, study in studies(dataset, [Plan(case, "session") for case in CASES]):
                cells, held = row(f"Simulated, {supply}", plan, study)
                rows.append(cells)
                if plan.target == "case-1":
                    sizes.append((f"Simulated, {supply}", *found_by_size(study, held)))
    for data, dataset, plans in (
        ("Measured, Guanajuato", guanajuato(), [Plan(t, "repetition", "classify") for t in ("faulty", "level_pct")]),
        ("Measured, São Paulo", sao_paulo(), [Plan("faulty", group) for group in ("operating_point", "taps")]),
    ):
        rows += [row(data, plan, study)[0] for plan, study in studies(dataset, plans)]
    print("Macro F1, in percent:\n")
    print_table(HEADINGS, rows)
    print("Held-out currents that Case I calls damaged, by shorted turns:\n")
    print_table(("Data", "None", "1 to 3", "4 to 6", "7 to 10", "11 to 27", "28 to 54"), sizes)


if __name__ == "__main__":
    main()
