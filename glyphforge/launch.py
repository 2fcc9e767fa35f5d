"""This process's part in a launch by torchrun. Reading it needs no torch."""

import os


def processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_assistant() -> bool:
    """The first process owns the workspace. The others only lend their devices."""
    return processes() > 1 and os.environ.get("RANK", "0") != "0"
