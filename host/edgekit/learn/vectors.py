"""The arrays that every learner takes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgekit.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

LARGEST = 1e30  # eighth powers, which streaming PCA takes, stay finite


def as_vectors(values: ArrayLike, dims: int | None = None) -> Floats:
    """Return `values` as a finite (count, dims) array with at least one row."""
    vectors = np.asarray(values, dtype=np.float64)
    if vectors.ndim != 2 or vectors.size == 0:
        raise InputError(f"got an array of shape {vectors.shape}; give one vector per row")
    if dims is not None and vectors.shape[1] != dims:
        raise InputError(f"the vectors have {vectors.shape[1]} elements; give {dims}")
    if not -LARGEST < vectors.min() <= vectors.max() < LARGEST:
        row, column = np.argwhere(~(np.abs(vectors) < LARGEST))[0]
        raise InputError(
            f"element {column + 1} of vector {row + 1} is {vectors[row, column]}; "
            "remove or repair that vector"
        )
    return vectors


def deviations(vectors: Floats) -> Floats:
    """Return each element's standard deviation, or 1 if it is constant and has only rounding to show."""
    return np.where((vectors != vectors[0]).any(axis=0), np.maximum(vectors.std(axis=0), 1 / LARGEST), 1.0)


def blocks(count: int, width: int) -> list[slice]:
    """Cut `count` rows of `width` numbers into pieces that stay in the processor's cache."""
    rows = max(64, (1 << 16) // width)
    return [slice(start, start + rows) for start in range(0, count, rows)]
