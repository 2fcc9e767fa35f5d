"""Worker processes, for work that threads cannot share out."""

from concurrent.futures import Executor

MOST = 8  # each holds its own copy of the libraries


def process_pool(most: int = MOST) -> Executor:
    """Unlike the standard library's, these workers do not run the user's script again, so it needs no main guard."""
    import loky

    return loky.ProcessPoolExecutor(min(most, loky.cpu_count()))
