"""Worker processes, for work that threads cannot share out."""

import os
import threading
import time
from concurrent.futures import Executor

MOST = 8  # each holds its own copy of the libraries


def process_pool(most: int = MOST) -> Executor:
    """Unlike the standard library's, these workers do not run the user's script again, so it needs no main guard."""
    import loky

    return loky.ProcessPoolExecutor(min(most, loky.cpu_count()), initializer=end_with, initargs=(os.getpid(),))


def end_with(parent: int) -> None:
    """A worker whose parent is killed would wait for work for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":  # on Windows a launcher stands between the two, and the number never changes
        threading.Thread(target=watch, daemon=True).start()
