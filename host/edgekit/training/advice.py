"""What the user should know about their recordings, found once the model is trained."""

from collections.abc import Iterator

from edgekit.model import Model
from edgekit.training.job import Job

_CLIPPED = 0.002  # the share of samples at full scale that starts to be audible


def advise(job: Job, model: Model) -> Iterator[str]:
    for label, paths in job.data.items():
        for path, take in zip(paths, job.takes[label], strict=True):
            recording = job.recordings[path]
            if len(take) == 0:
                yield f"{path} is silent or too short, and adds nothing to {label}."
            elif recording.clipped > _CLIPPED:
                yield f"{path} clips on {recording.clipped:.1%} of its samples; record it again with less gain."
