"""Failures that the user can act on. Each message names the file, the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlyphforgeError(Exception):
    """The work could not be done."""

    exit_code = 1


class UsageError(GlyphforgeError):
    """A flag, a recipe or an argument is wrong."""

    exit_code = 2


def suggestion(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = sorted(known)
    nearest = get_close_matches(given, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
