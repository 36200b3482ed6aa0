"""LBG and EM beside scikit-learn, on the device's features: `python -m benchmarks.learning CORPUS`."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from edgekit import dataset
from edgekit.learn.codebook import Codebook, lbg
from edgekit.learn.mixture import Covariance, fit_mixture
from edgekit.learn.vectors import Floats
from edgekit.recipe import Recipe
from edgekit.training.job import Job
from edgekit.training.projection import fit_front_end


def timed(fit: Callable[[Floats], Any], sets: list[Floats]) -> tuple[list[Any], float]:
    """A model of each set, and the mean processor time for one, in milliseconds."""
    start = time.process_time()
    models = [fit(vectors) for vectors in sets]
    return models, (time.process_time() - start) * 1000 / len(sets)


def codebooks(sets: list[Floats], size: int) -> str:
    ours, our_time = timed(partial(lbg, size=size), sets)
    theirs, their_time = timed(lambda x: Codebook(KMeans(size, random_state=0).fit(x).cluster_centers_), sets)
    ratio = np.mean([a.distortion(x) / b.distortion(x) for a, b, x in zip(ours, theirs, sets, strict=True)])
    return row(f"LBG, {size} entries", sets, our_time, their_time, f"distortion {ratio - 1:+.2%}")


def mixtures(sets: list[Floats], order: int, covariance: Covariance) -> str:
    ours, our_time = timed(partial(fit_mixture, order=order, covariance=covariance), sets)
    peer = partial(GaussianMixture, order, covariance_type=covariance[:4], random_state=0)
    theirs, their_time = timed(lambda x: peer().fit(x), sets)
    gain = np.mean(
        [a.log_likelihood(x).mean() - b.score(x) for a, b, x in zip(ours, theirs, sets, strict=True)]
    )
    return row(f"EM, {order} {covariance}", sets, our_time, their_time, f"log-likelihood {gain:+.3f}")


def row(job: str, sets: list[Floats], ours: float, theirs: float, quality: str) -> str:
    inputs = f"{len(sets)} × {np.mean([len(x) for x in sets]):,.0f}"
    return f"| {job} | {inputs} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} | {quality} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    job = Job(Recipe.load("vq"), dataset.scan(parser.parse_args().corpus / "readers/enrol"))
    fit_front_end(job)
    small = [takes[0].features.astype(np.float64) for takes in job.takes.values()]
    medium, large = [np.concatenate(small[i::8]) for i in range(8)], [np.concatenate(small)]
    codebooks(small[:2], 2)  # the first call of each library loads code
    print("| Job | Sets × vectors | edgekit, ms | scikit-learn, ms | Ratio | Against scikit-learn |")
    print("| --- " * 6 + "|")
    for sets, size in ((small, 8), (small, 32), (small, 64), (medium, 64), (large, 64), (large, 256)):
        print(codebooks(sets, size), flush=True)
    for sets, order in ((small, 8), (small, 32), (large, 32)):
        print(mixtures(sets, order, "diagonal"), flush=True)
    for sets, order in ((small, 4), (medium, 8)):
        print(mixtures(sets, order, "full"), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
