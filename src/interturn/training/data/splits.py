"""Which cases are fitted and which are held out."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from interturn.core.data.dataset import Dataset
from interturn.core.errors import InputError
from interturn.core.types import IntArray
from interturn.io.lists.rows import column_key
from interturn.io.manifest import column_of

DEFAULT_FOLDS = 5
MOST_SINGLE_GROUPS = 10
"""Up to this many groups, each is held out alone."""


class Split(NamedTuple):
    """Indices of cases. `train` may repeat some, as a bootstrap does."""

    train: IntArray
    test: IntArray


def group_columns(dataset: Dataset, group_by: str) -> list[str]:
    """Return the names in `group_by`, which is one column or several with commas."""
    return [group_by] if column_key(group_by) in dataset.columns else group_by.split(",")


def group_rows(dataset: Dataset, group_by: str | None = None) -> IntArray:
    """Number the group of each row. Rows of one file are always in one group."""
    keys: list[Sequence[Hashable]] = [[entry.path for entry in dataset.entries]]
    if group_by:
        names = group_columns(dataset, group_by)
        keys.append(list(zip(*(map(str.casefold, column_of(dataset, name)) for name in names), strict=True)))
        for entry, key in zip(dataset.entries, keys[-1], strict=True):
            if key == ("",) * len(names):
                raise InputError(f"{entry.place} has no {group_by}. Fill it in, or group by another column.")
    groups = _linked(keys)
    if groups.max() < 1:
        by = f"'{group_by}' (rows of one file stay together)" if group_by else "file"
        raise InputError(f"{dataset.source} has only one group by {by}. Holding out needs two or more groups.")
    return groups


def _linked(keys: Sequence[Sequence[Hashable]]) -> IntArray:
    """Number the sets of rows that are joined by sharing any key."""
    rows, firsts = list[int](), list[int]()
    for column in keys:
        first: dict[Hashable, int] = {}
        rows += range(len(column))
        firsts += [first.setdefault(key, row) for row, key in enumerate(column)]
    links = coo_array((np.ones(len(rows)), (rows, firsts)), shape=(len(keys[0]),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)


def grouped_splits(
    groups: IntArray, classes: NDArray[Any] | None = None, *, folds: int | None = None, seed: int = 0
) -> list[Split]:
    """Hold out each group exactly once, spreading `classes` evenly over the folds.

    Without `folds`, up to ten groups are held out one by one, and more in five folds. One group gives no split.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    count = int(codes.max()) + 1
    if count < 2:
        return []
    folds = min(count, folds or (count if count <= MOST_SINGLE_GROUPS else DEFAULT_FOLDS))
    strata = np.zeros_like(codes) if classes is None else np.unique(classes, return_inverse=True)[1]
    fold = codes if folds == count else _deal(codes, strata, folds, seed)[codes]
    return [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


def _deal(groups: IntArray, strata: IntArray, folds: int, seed: int) -> IntArray:
    """Give each group, largest first, to the fold that has least of its classes.

    scikit-learn's StratifiedGroupKFold does much the same, but may leave a fold empty and refuses rare classes.
    """
    counts = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(counts, (groups, strata), 1)
    shares = counts / counts.sum(axis=0)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    held = np.zeros((folds, counts.shape[1]))
    fold = np.empty(len(counts), dtype=np.int64)
    for group in shuffled[np.argsort(-counts[shuffled].sum(axis=1), kind="stable")]:
        fold[group] = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
        held[fold[group]] += counts[group]
    return fold


def random_splits(
    cases: int, classes: NDArray[Any] | None = None, *, folds: int | None = None, seed: int = 0
) -> list[Split]:
    """Split as the papers do, with no regard to recordings or groups. It leaks, and is for comparison only."""
    return grouped_splits(np.arange(cases), classes, folds=folds or DEFAULT_FOLDS, seed=seed)
