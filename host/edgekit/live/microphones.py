"""Endless blocks of int16 samples from the workstation's microphone or a board's. Lost audio is always reported."""

import time
from collections.abc import Generator, Iterator

import numpy as np
import soxr

from edgekit.audio import to_int16
from edgekit.errors import BoardError, InputError
from edgekit.progress import QUIET, Progress
from edgekit.reference.analysis import Samples
from edgekit.wire.session import Ability, Session

_BLOCK_SECONDS = 0.05
_DEAF_SECONDS = 3


def workstation(
    rate: int, device: str | None = None, progress: Progress = QUIET
) -> Generator[Samples, None, None]:
    """`device` is an input's number or part of its name; None is the system's default."""
    try:
        import sounddevice
    except ImportError as error:
        raise InputError("the microphone needs one more package: pip install sounddevice") from error
    except OSError as error:
        raise InputError(
            "the microphone needs PortAudio; on Debian: sudo apt install libportaudio2"
        ) from error
    try:
        chosen = int(device) if device and device.isdigit() else device
        with sounddevice.InputStream(device=chosen, channels=1, dtype="float32") as stream:
            resampler, overruns = soxr.ResampleStream(stream.samplerate, rate, 1), 0
            while True:
                block, overflowed = stream.read(round(_BLOCK_SECONDS * stream.samplerate))
                if overflowed:
                    overruns += 1
                    progress.note(f"Overrun {overruns}: the microphone lost some audio.")
                yield to_int16(resampler.resample_chunk(block[:, 0]))
    except (sounddevice.PortAudioError, ValueError) as error:
        inputs = [f"{d['index']} {d['name']}" for d in sounddevice.query_devices() if d["max_input_channels"]]
        advice = f"choose a --device: {'; '.join(inputs)}" if inputs else "none is attached"
        raise InputError(f"cannot use the microphone ({error}); {advice}") from error


def board(session: Session, rate: int, progress: Progress = QUIET) -> Generator[Samples, None, None]:
    """What the board hears, resampled if its model's rate is not `rate`. Silence stands in for lost samples."""
    greeting = session.greeting
    if not greeting.abilities & Ability.RECORD:
        raise InputError(f"{greeting.board} has no microphone; leave --port out to use the workstation's")
    if greeting.rate == rate:
        yield from _poll(session, progress)
    resampler = soxr.ResampleStream(greeting.rate, rate, 1, "int16")
    yield from map(resampler.resample_chunk, _poll(session, progress))


def _poll(session: Session, progress: Progress) -> Iterator[Samples]:
    session.whole(session.microphone)  # what it lost before anyone asked is no overrun
    overruns, resets, last_heard = 0, session.resets, time.monotonic()
    while True:
        samples, lost = session.whole(session.microphone)
        if lost:
            overruns += 1
            progress.note(f"Overrun {overruns}: the link was too slow, and {lost} samples were lost.")
            samples = np.concatenate([np.zeros(lost, np.int16), samples])
        if session.resets > resets:
            resets = session.resets
            progress.note("The board's session restarted, and some audio was lost.")
        if len(samples):
            yield samples
            last_heard = time.monotonic()
        elif time.monotonic() - last_heard > _DEAF_SECONDS:
            raise BoardError("the board's microphone gives no samples")
