"""Which cuts of an aligned line can be trusted. A wrong label is worse than a lost sample."""

from dataclasses import dataclass

import numpy as np

from glyphforge.glyph import is_ideograph
from glyphforge.imaging.likeness import expected_looks, likeness, likeness_to_all
from glyphforge.imaging.page_alignment import Alignment, Runs, align, find_runs, is_punctuation
from glyphforge.imaging.page_lines import Indices, Line, Pieces

LEAST_LIKENESS = 0.17
MOST_BEHIND = 0.36  # the character that the writing looks most like
LEAST_LINE_LIKENESS = 0.29
LEGIBLE = 0.5  # the likeness to some character from which stray ink counts as writing


@dataclass(frozen=True)
class Found:
    char: str
    number: int  # in its line, from 1
    pieces: Indices
    likeness: float
    rival: float  # the highest likeness to any common hanzi
    doubt: str = ""


@dataclass(frozen=True)
class Verdict:
    found: list[Found]
    mismatch: str = ""  # why the whole line is left out


def judge(pieces: Pieces, line: Line, runs: Runs, alignment: Alignment, text: str, size: float, turns: int) -> Verdict:
    found = _found(runs, alignment, text)
    absent = [index for index, span in enumerate(alignment.spans) if not span and is_ideograph(text[index])]
    if not found or np.median([item.likeness for item in found]) < LEAST_LINE_LIKENESS:
        return Verdict(found, "the writing does not look like its transcription")
    if absent:
        inserted = _inserted(pieces, line, text, absent, size, turns)
        if not inserted:
            return Verdict(found, f"the transcription has more characters than the page (is {text[absent[0]]} there?)")
        found += inserted
    if (after := _untranscribed(pieces, runs, alignment, size)) is not None:
        place = f"after {text[after]}" if after >= 0 else f"before {text[0]}"
        return Verdict(found, f"the page has more characters than the transcription (look {place})")
    if sum(bool(item.doubt) for item in found) > max(1, 0.4 * len(found)):
        return Verdict(found, "the writing does not look like its transcription")
    return Verdict(found)


def _found(runs: Runs, alignment: Alignment, text: str) -> list[Found]:
    found = []
    for number, (char, span) in enumerate(zip(text, alignment.spans), 1):
        if span and is_ideograph(char):
            look = runs.look(*span)
            own, rival = float(likeness(look, char)), float(likeness_to_all(look).max())
            found.append(Found(char, number, runs.pieces(*span), own, rival, _doubt(char, own, rival)))
    return found


def _doubt(char: str, own: float, rival: float) -> str:
    if own < LEAST_LIKENESS or rival - own > MOST_BEHIND:
        return "it is damaged, or does not look like that character"
    return ""


def _inserted(pieces: Pieces, line: Line, text: str, absent: list[int], size: float, turns: int) -> list[Found]:
    """The absent characters, if all of them are written beside the line. They are too cramped to be samples."""
    if not len(line.beside):
        return []
    runs, missing = find_runs(pieces, line.beside, size, turns), "".join(text[index] for index in absent)
    found = _found(runs, align(runs, missing), missing)
    if len(found) < len(missing) or np.mean([item.likeness for item in found]) < LEAST_LINE_LIKENESS:
        return []
    doubt = "it is squeezed in beside the line"
    return [
        Found(item.char, index + 1, item.pieces, item.likeness, item.rival, doubt) for index, item in zip(absent, found)
    ]


def _untranscribed(pieces: Pieces, runs: Runs, alignment: Alignment, size: float) -> int | None:
    """The place in the text after which a legible character is left over; -1 for before the first."""
    written = [(index, span) for index, span in enumerate(alignment.spans) if span]
    edges = [(-1, (0, 0)), *written, (0, (len(runs.groups), 0))]
    for (index, (_, first)), (_, (last, _)) in zip(edges, edges[1:]):
        for start in range(first, last):
            for end in range(start + 1, min(last, start + runs.costs.shape[1]) + 1):
                left, top, right, bottom = pieces.box(runs.pieces(start, end))
                is_sized = 0.55 * size < max(right - left, bottom - top) < 1.8 * size
                if is_sized and likeness_to_all(runs.look(start, end)).max() > LEGIBLE:
                    return index
    return None
