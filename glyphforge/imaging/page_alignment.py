"""Which of a line's pieces make each character of its transcription: dynamic programming over runs of pieces."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from glyphforge.glyph import is_ideograph
from glyphforge.imaging.likeness import likeness
from glyphforge.imaging.natural import USUAL, natural_box
from glyphforge.imaging.page_pieces import Numbers
from glyphforge.imaging.page_runs import Runs

STRANGER = 0.17  # a likeness that speaks neither for a reading nor against it
SURE = 0.25  # the gain for each character from which a line is surely the one transcribed
ABSENT = 0.14  # the cost of a transcribed character that is not on the page


@dataclass(frozen=True)
class Alignment:
    spans: list[tuple[int, int] | None]  # each character's first boundary and its last
    gain: float  # how much better than chance the characters look


def pair_lines(texts: list[str], lines: list[Runs]) -> dict[int, tuple[int, Alignment]]:
    """The page's line for each line of the text, by their looks, so that a line missing from either shifts nothing."""
    aligned = cache(lambda text, line: align(lines[line], texts[text]))
    pairs: dict[int, int] = {}
    following = 0
    for text in range(len(texts)):  # most are simply the next, or the next but a stray mark or two
        for line in range(following, min(following + 3, len(lines))):
            if len(texts[text]) > 3 and aligned(text, line).gain > SURE * len(texts[text]):
                pairs[text], following = line, line + 1
                break
    rest = product(sorted(set(range(len(texts))) - set(pairs)), sorted(set(range(len(lines))) - set(pairs.values())))
    for text, line in sorted(rest, key=lambda pair: 0.01 * abs(pair[0] - pair[1]) - aligned(*pair).gain):
        if text not in pairs and line not in pairs.values():
            pairs[text] = line
    return {text: (line, aligned(text, line)) for text, line in pairs.items()}


def align(runs: Runs, text: str) -> Alignment:
    """Anything but a hanzi may or may not be on the page, and is taken on trust."""
    best, steps, boundaries = -runs.passing[0], [], np.arange(len(runs.passing))
    for char in text:
        scores = _scores(runs, char)
        totals = best[runs.starts] + scores
        lengths = totals.argmax(1)
        written, absent = totals[boundaries, lengths], best - ABSENT * is_ideograph(char)
        onward = np.maximum(written, absent)[:, None] - runs.passing
        steps.append((onward.argmax(0), written > absent, lengths, scores))
        best = onward.max(0)
    spans: list[tuple[int, int] | None] = []
    end, gain = len(runs.groups), 0.0
    for ends, is_written, lengths, scores in reversed(steps):
        end = int(ends[end])
        if is_written[end]:
            gain += scores[end, lengths[end]]
            spans.append((end - int(lengths[end]) - 1, end))
            end -= int(lengths[end]) + 1
        else:
            spans.append(None)
    return Alignment(spans[::-1], gain)


def _scores(runs: Runs, char: str) -> Numbers:
    if is_ideograph(char):
        return likeness(runs.looks, char) - STRANGER - runs.costs - _misfit(runs, char)
    is_small = (runs.extents.min(-1) < 0.55) & (runs.shares < 0.45)
    return np.where(is_small, 0.1, -np.inf if _is_punctuation(char) else 0.03) - runs.costs


def _misfit(runs: Runs, char: str) -> Numbers:
    """The cost of being far smaller than the character usually is, as a part of another would be."""
    box = natural_box(char)
    usual = np.array([box.height, box.width])[:: -1 if runs.turns else 1] / USUAL.height
    return 0.8 * (0.6 * usual - runs.extents).clip(0).sum(-1)


def _is_punctuation(char: str) -> bool:
    return unicodedata.category(char)[0] == "P" or char in "々〻"
