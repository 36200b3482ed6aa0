"""Principal components from a stream, by modulated Hebbian rules (Jankovic et al., ICONIP 2007).

With y = W'x and e = |x|^2 - |y|^2, column k of W moves along

    MH    x y_k e
    MHO   (x y_k - w_k y_k^2) e
    MMHO  (x y_k - w_k y_k^2) (e + alpha (|x|^2 - y_1^2 - ... - y_k^2))
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.vectors import Floats, as_vectors

Rule = Literal["mh", "mho", "mmho"]

BATCH = 32  # vectors that share a step
FIRST_STEP = 0.3  # in the Frobenius norm of W, whatever the scale of the data
PATIENCE = 100  # the step falls as the root of 1 + steps / PATIENCE


@dataclass(frozen=True, eq=False)
class Projection:
    """The stream's `mean` (dims,), and `components` (outputs, dims) as rows."""

    mean: Floats
    components: Floats

    def apply(self, vectors: ArrayLike) -> Floats:
        """The coordinates of `vectors`, shape (count, dims), along each component."""
        return (as_vectors(vectors, len(self.mean)) - self.mean) @ self.components.T


def streaming_pca(
    stream: Iterable[ArrayLike],
    outputs: int,
    seed: int = 0,
    *,
    rule: Rule = "mmho",
    alpha: float = 0.9,
    start: Floats | None = None,
) -> Projection:
    """Learn `outputs` components from `stream`, blocks of shape (count, dims), in constant memory.

    "mmho" finds the leading eigenvectors in order, "mho" only their span, and "mh", with as many outputs as
    inputs, a basis that keeps every vector's energy. The rules forget: give the vectors in mixed order, a
    hundred thousand or more, repeated if need be. `start` (outputs, dims) replaces the random first guess.
    """
    if rule not in get_args(Rule):
        raise InputError(f"there is no rule {rule!r}; use one of {', '.join(get_args(Rule))}")
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}; give a number between 0 and 1")
    w = average = mean = np.zeros(0)
    seen, energy = 0, 0.0
    for step, batch in enumerate(_batches(stream), 1):
        if step == 1:
            w = average = _first_guess(batch.shape[1], outputs, rule, seed) if start is None else start.T
            mean = batch[0]
        seen += len(batch)
        mean = mean + (batch - mean).sum(axis=0) / seen
        change = _change(w, batch - mean, rule, alpha)
        # Dividing by the changes' running size makes the step independent of the data's scale.
        size = float(np.linalg.norm(change))
        energy += (size - energy) / min(step, PATIENCE)
        w = w + change * (FIRST_STEP / np.sqrt(1 + step / PATIENCE) / (max(energy, size) or 1))
        if rule != "mh":
            # Alone, the rules miss the later eigenvectors when much variance is left out. A Newton step
            # towards the nearest orthonormal W keeps the columns apart, and favours no order among them.
            w = 1.5 * w - 0.5 * w @ (w.T @ w)
        average = average + (w - average) * min(1, 4 / step)
    if not seen:
        raise InputError("the stream is empty; give at least one block of vectors")
    return Projection(mean, (average / np.linalg.norm(average, axis=0)).T)


def _batches(stream: Iterable[ArrayLike]) -> Iterator[Floats]:
    dims = None
    for block in stream:
        rows = as_vectors(block, dims)
        dims = rows.shape[1]
        yield from (rows[at : at + BATCH] for at in range(0, len(rows), BATCH))


def _first_guess(dims: int, outputs: int, rule: Rule, seed: int) -> Floats:
    if not 1 <= outputs <= dims or (rule == "mh" and outputs != dims):
        wanted = dims if rule == "mh" else f"from 1 to {dims}"
        raise InputError(f"{rule} cannot give {outputs} outputs from {dims} inputs; ask for {wanted}")
    columns = np.random.default_rng(seed).standard_normal((dims, outputs))
    return columns / np.linalg.norm(columns, 2)


def _change(w: Floats, x: Floats, rule: Rule, alpha: float) -> Floats:
    y = x @ w
    unexplained = np.einsum("ij,ij->i", x, x)[:, None] - np.cumsum(y * y, axis=1)
    modulated = y * (unexplained[:, -1:] + (alpha * unexplained if rule == "mmho" else 0))
    hebbian = x.T @ modulated
    return hebbian if rule == "mh" else hebbian - w * np.einsum("ij,ij->j", modulated, y)
