"""Sparse symmetric systems: solved once, or over and over with the same pattern."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from interturn.core.errors import require
from interturn.core.types import FloatArray, IntArray

Values = TypeVar("Values", bound=NDArray[Any])


def solve_once(matrix: sparse.sparray, sources: Values) -> Values:
    """Solve a symmetric system that needs no pivoting, real or complex, for one or many columns."""
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return cast(Values, factors.solve(sources))


class Pattern:
    """The upper triangle of a quasi-definite matrix, given as groups of (rows, columns) that may repeat.

    Ordering and symbolic factorisation are done once. Entries with a negative row or column are dropped.
    """

    def __init__(self, size: int, groups: list[tuple[IntArray, IntArray]]) -> None:
        rows, columns = (np.concatenate(indices) for indices in zip(*groups, strict=True))
        rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        keys, places = np.unique(
            np.append(np.where(rows < 0, size**2, columns * size + rows), size**2), return_inverse=True
        )
        self._places = np.split(places[:-1], np.cumsum([group[0].size for group in groups])[:-1])
        starts = np.searchsorted(keys, np.arange(size + 1) * size)
        self._matrix = sparse.csc_matrix((np.zeros(keys.size - 1), keys[:-1] % size, starts), shape=(size, size))
        self._qdldl = require("qdldl", extra="field")
        self._factors = None

    def gather(self, group: int, values: FloatArray) -> FloatArray:
        """Return what one group adds to the matrix's stored values."""
        return np.asarray(np.bincount(self._places[group], values, self._matrix.nnz + 1)[:-1], dtype=np.float64)

    def solve(self, values: FloatArray, sources: FloatArray) -> FloatArray:
        self._matrix.data = values
        if self._factors is None:
            self._factors = self._qdldl.Solver(self._matrix, upper=True)
        else:
            self._factors.update(self._matrix, upper=True)
        return np.asarray(self._factors.solve(sources))
