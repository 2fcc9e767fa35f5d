"""Progress bars on stderr. The commands turn them on; the Python API is silent."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True, quiet=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
LOG_INTERVAL = 20  # seconds between lines where no bar can be redrawn, as in CI


@contextmanager
def track(description: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of items just finished."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total, completed=done)
        logged = time.monotonic()

        def advance(count: int) -> None:
            nonlocal logged
            bar.advance(task, count)
            if not console.is_terminal and time.monotonic() - logged > LOG_INTERVAL:
                logged, state = time.monotonic(), bar.tasks[0]
                console.print(f"{description}: {state.completed:.0f}/{total}, {state.time_remaining or 0:.0f} s left")

        yield advance
