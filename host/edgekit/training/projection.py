"""Fitting the front end's last matrix to the labels' own recordings, for methods with no background model."""

import numpy as np

from edgekit.dsp.frontend import FrontEnd, dct
from edgekit.errors import InputError
from edgekit.reference.scorer import Frames
from edgekit.training.job import Job

SPREAD = 200.0  # the features' root-mean-square deviation, which leaves room for outliers within ±2047


def fit_front_end(job: Job) -> FrontEnd:
    """Read the labels' recordings, choose the projection, and leave their final features in `job.takes`."""
    if not job.data:
        raise InputError(
            f"the {job.recipe.method} method needs recordings; only voice models can start empty"
        )
    settings = job.recipe.front_end
    plain = FrontEnd.design(settings)
    takes = job.read_labels(plain, plain.log_mel)
    projection = dct(settings)[: job.recipe.projection.dims or None]
    sample = np.concatenate([take.features[::4] for label in takes.values() for take in label]) * LOG_MEL_UNIT
    # Dividing by the root of each deviation suits squared distances better than full or no whitening does.
    deviations = np.maximum((sample @ projection.T).std(axis=0), 0.05)
    scales = SPREAD / np.sqrt(deviations * deviations.mean())
    front_end = FrontEnd.design(settings, projection * scales[:, None])
    job.takes = {
        label: [Frames(front_end.project(take.features), take.levels) for take in label_takes]
        for label, label_takes in takes.items()
    }
    return front_end
