from pathlib import Path

import pytest

from interturn import load_motor
from interturn.core.data.dataset import Dataset, Entry
from interturn.core.errors import InputError
from interturn.training.data.targets import read_target


def labelled(name, motor=None, task=None, sound=None, **columns):
    cells = {column: tuple(text.split(",")) for column, text in columns.items()}
    rows = len(next(iter(cells.values())))
    entries = tuple(Entry(Path(f"{row}.csv"), f"row {row + 2}", motor=motor) for row in range(rows))
    target, labels = read_target(Dataset("m.csv", entries, cells), name, task=task, sound=sound)
    return target, [target.classes[code] for code in labels] if target.classes else labels.tolist()


@pytest.mark.parametrize(
    ("cells", "task", "expected"),
    [
        ("0,1,1.0", None, ["0", "1", "1"]),
        ("0,10,2.5", None, [0, 10, 2.5]),
        ("0,10,10.0", "classify", ["0", "10", "10"]),
        ("0,1,1", "regress", [0, 1, 1]),
        ("A,,a,B", None, ["A", "none", "A", "B"]),
        ("0,1,many", "classify", ["0", "1", "many"]),
    ],
)
def test_text_and_flags_are_classes_and_other_numbers_values(cells, task, expected):
    assert labelled("Y", task=task, y=cells)[1] == expected


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("case-1", "undamaged damaged damaged damaged damaged damaged"),
        ("case_2", "undamaged slight slight slight slight significant"),
        ("Case 3", "undamaged slight slight damaged damaged significant"),
    ],
)
def test_the_papers_cases(case, expected):
    target, labels = labelled(case, turns="0,1,5,6,10,11")
    assert labels == expected.split()
    assert target.classes == tuple(dict.fromkeys(labels))
    assert target.sound == "undamaged"


def test_a_spreadsheets_flags_give_the_first_case():
    assert labelled("case-1", faulty="FALSE,TRUE")[1] == ["undamaged", "damaged"]


@pytest.mark.parametrize("shorted", [{"turns": "0,30"}, {"shorted_pct": "0,10"}])
def test_the_severity_index(shorted):
    target, values = labelled("severity-index", load_motor("delta-2.2kw"), loop_current_a="0,2.25", **shorted)
    assert values == pytest.approx([0, 0.5 * 30 / 300 + 0.5 * 2.25 / 4.5])
    assert target.sound == 0


@pytest.mark.parametrize(
    ("columns", "stated", "expected"),
    [
        ({"state": "short,Healthy"}, None, "Healthy"),
        ({"faulty": "1,0"}, None, "0"),
        ({"faulty": "yes,no"}, None, "no"),
        ({"healthy": "1,0"}, None, None),
        ({"healthy": "1,0"}, "1.0", "1"),
        ({"healthy": "1,0", "turns": "0,4"}, None, "1"),
        ({"phase": ",A,B", "faulty": "0,1,1"}, None, "none"),
        ({"level": "0,10,20", "faulty": "0,1,1"}, None, 0.0),
        ({"load": "0,0,50", "faulty": "0,1,1"}, None, None),
        ({"load": "0,25,50"}, None, None),
        ({"level": "0,10,20", "faulty": "FALSE,TRUE,TRUE"}, None, 0.0),
        ({"state": "x,y", "faulty": "Yes,no"}, None, "y"),
        ({"severity": "0,0.1,0.2"}, None, 0.0),
        ({"phase": ",A,B"}, None, "none"),
        ({"phase": "0,1,2"}, None, None),
    ],
)
def test_which_label_is_sound_is_known_or_left_open(columns, stated, expected):
    assert labelled(next(iter(columns)), sound=stated, **columns)[0].sound == expected


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("z", {"y": "0,1"}, "no column 'z'. Use one of y"),
        ("y", {"y": "a,A"}, "only one class"),
        ("y", {"y": "2,2.0"}, "only one class"),
        ("y", {"y": "1,,3"}, "row 3: y is blank"),
        ("y", {"y": "1,2,n/a"}, "row 4: y is 'n/a'"),
        ("y", {"y": "healthy,,short"}, "row 3: y is blank"),
        ("y", {"y": "A,,B", "faulty": "1,1,1"}, "row 3: y is blank"),
        ("y", {"y": "a,b", "sound": "c"}, "one of a, b"),
        ("case-2", {"y": "0,1"}, "no column 'turns'"),
        ("case-2", {"turns": "0,-1"}, "row 3: turns is negative"),
        ("severity-index", {"turns": "0,1", "loop_current_a": "0,1"}, "Give its nameplate"),
    ],
)
def test_unusable_labels_are_refused(name, options, words):
    with pytest.raises(InputError, match=words):
        labelled(name, **options)
