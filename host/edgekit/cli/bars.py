"""Progress on standard error: bars in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from edgekit.cli.console import tell
from edgekit.progress import Progress

if TYPE_CHECKING:
    from edgekit.live.recording import Meter

T = TypeVar("T")

_LINE_SECONDS = 3


class Bars(Progress):
    def track(self, title: str, items: Iterable[T], total: int) -> Iterator[T]:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            yield from track(items, title, total, console=Console(stderr=True), transient=True)
            return
        due = time.monotonic() + _LINE_SECONDS
        for done, item in enumerate(items):
            if time.monotonic() > due:
                tell(f"{title}: {done} of {total}")
                due = time.monotonic() + _LINE_SECONDS
            yield item

    def note(self, text: str) -> None:
        tell(text)


@contextmanager
def level_meter(seconds: float) -> Iterator[Callable[["Meter"], None]]:
    """Shows a recording's level, whether it clips, and how much of `seconds` of speech it has."""
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn
    from rich.progress import Progress as Display

    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[text]}")
    with Display(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        level, speech = (
            display.add_task("Level", total=60, text=""),
            display.add_task("Speech", total=seconds, text=""),
        )

        def show(meter: "Meter") -> None:
            warning = "  [red]clipping: turn the gain down or move back" if meter.clipped else ""
            display.update(level, completed=60 + meter.peak_db, text=f"{meter.peak_db:3.0f} dB{warning}")
            display.update(
                speech, completed=meter.speech_seconds, text=f"{meter.speech_seconds:.1f} of {seconds:g} s"
            )

        yield show
