from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interturn.core.data.dataset import Dataset, Entry
from interturn.core.errors import InputError
from interturn.training.data.splits import group_rows, grouped_splits, random_splits


def dataset(files, **columns):
    entries = tuple(Entry(Path(name), f"row {row + 2}") for row, name in enumerate(files))
    return Dataset("m.csv", entries, {name: tuple(cells) for name, cells in columns.items()})


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(0, 3)), min_size=2), st.sampled_from([None, 2, 7]))
def test_each_group_is_held_out_once_and_whole(rows, folds):
    groups, classes = np.array([(-1, 0), *rows]).T
    splits = grouped_splits(groups, classes, folds=folds)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(groups)))
    for train, test in splits:
        assert train.size and test.size and train.size + test.size == groups.size
        assert not set(groups[train]) & set(groups[test])


def test_few_groups_are_held_out_singly_and_many_in_five_folds():
    assert [len(grouped_splits(np.arange(count))) for count in (1, 6, 10, 11, 400)] == [0, 6, 10, 5, 5]


def test_a_rare_class_reaches_every_fold():
    classes = np.repeat([0, 1], [95, 5])
    assert [classes[test].sum() for _, test in random_splits(100, classes)] == [1] * 5


def test_the_seed_decides_the_folds():
    first, again, other = (random_splits(50, seed=seed)[0].test.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_rows_of_one_file_are_one_group_whatever_the_column_says():
    assert group_rows(dataset("aabc")).tolist() == [0, 0, 1, 2]
    assert group_rows(dataset("aabcd", day="xyYzz"), "Day").tolist() == [0, 0, 0, 1, 1]


def test_columns_combine():
    assert group_rows(dataset("abcd", day="1122", load="1211"), "day,load").tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(("day", "words"), [("111", "only one group"), (["1", "", "2"], "row 3 has no day")])
def test_unusable_groups_are_refused(day, words):
    with pytest.raises(InputError, match=words):
        group_rows(dataset("abc", day=day), "day")
