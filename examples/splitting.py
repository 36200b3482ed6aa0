"""LBG and EM on points in a plane, drawn split by split and step by step."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from plots import save

from edgekit.learn.codebook import Codebook, lbg
from edgekit.learn.mixture import fit_mixture

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-o", "--output", type=Path, default=Path(), help="the folder for what is written")
output = parser.parse_args().output

random = np.random.default_rng(3)
middles = np.array([[-3, 2], [3, 2.5], [-1.5, -2.5], [2.5, -1.5]])
shapes = np.array(
    [[[1.4, 0.7], [0, 0.4]], [[0.5, 0], [0, 0.5]], [[1.3, -0.5], [0, 0.4]], [[0.4, 0], [0.5, 1.3]]]
)
points, unseen = (
    np.concatenate(middles[:, None] + random.normal(size=(4, 200, 2)) @ shapes) for _ in range(2)
)

codebook = lbg(points, 4, growth="double", tolerance=1e-2)
mixture = fit_mixture(points, 4, "full", start=codebook, tolerance=1e-3)
print(f"On unseen points: distortion {codebook.distortion(unseen):.2f}, ", end="")
print(f"log-likelihood {mixture.log_likelihood(unseen).mean():.2f}")

rows = -(-(len(codebook.history) + len(mixture.history)) // 5)
figure = Figure(figsize=(12, 2.5 * rows), layout="constrained")
panels = (figure.add_subplot(rows, 5, n + 1, xticks=[], yticks=[], aspect=1) for n in range(5 * rows))
dots = {"s": 3, "cmap": "tab10", "vmin": 0, "vmax": 10}
for step, axes in zip(codebook.history, panels, strict=False):
    axes.scatter(*points.T, c=Codebook(step.centres).nearest(points)[0], **dots)
    axes.plot(*step.centres.T, "kx")
    axes.set_title(
        f"LBG {step.action}" + (f": distortion {step.distortion:.2f}" if step.action == "move" else "")
    )
angles = np.linspace(0, 2 * np.pi, 60)
for number, ((stage, _), axes) in enumerate(zip(mixture.history, panels, strict=False)):
    axes.scatter(
        *points.T, c=(stage.log_peaks()[:, None] - stage.mahalanobis(points) / 2).argmax(axis=0), **dots
    )
    for mean, root in zip(stage.means, np.linalg.cholesky(stage.covariances), strict=True):
        axes.plot(*(mean[:, None] + 2 * root @ [np.cos(angles), np.sin(angles)]), "k", linewidth=1)
    axes.set_title(f"EM {number}: log L {stage.log_likelihood(points).mean():.3f}")
save(figure, output / "splitting.png")
