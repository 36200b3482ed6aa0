"""Long work over many items: spread over the cores, and shown to whoever watches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


class Progress:
    """Shows nothing. The command line has a subclass that draws bars and prints the notes."""

    def track(self, title: str, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield `items`, showing how many of `total` are done."""
        yield from items

    def note(self, text: str) -> None:
        """Tell the user something that does not stop the work."""

    def map(self, title: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """`in_parallel`, tracked."""
        return list(self.track(title, in_parallel(work, items), len(items)))


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`work` on each item, in order. Threads suffice, since decoders and numpy release the interpreter."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        with threadpool_limits(1):
            yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


QUIET = Progress()
