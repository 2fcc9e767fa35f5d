"""Work on many pictures at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from glyphforge import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # each may hold a whole page


def side_by_side(description: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Threads are enough, as decoding and filtering release the interpreter."""
    results = []
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        with progress.track(description, len(items)) as advance:
            for result in pool.map(work, items):
                results.append(result)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
