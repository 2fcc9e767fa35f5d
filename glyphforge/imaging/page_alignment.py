"""Which of a line's pieces make each character of its transcription: dynamic programming over runs of pieces."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from glyphforge.glyph import is_ideograph
from glyphforge.imaging.likeness import likeness, looks_of
from glyphforge.imaging.page_lines import Indices, Numbers, Pieces
from glyphforge.imaging.shapes import Vectors

LONGEST = 2.1  # characters' lengths that one character may take up
STRANGER = 0.2  # a likeness that speaks neither for a reading nor against it
ABSENT = 0.14  # the cost of a transcribed character that is not on the page


@dataclass(frozen=True)
class Runs:
    """Every way in which one character could be made of a line's pieces.

    Pieces that lie side by side form a group. Run [end, n] holds the n + 1 groups before boundary `end`.
    """

    groups: list[Indices]
    starts: Indices
    costs: Numbers  # infinite where there is no such run
    looks: Vectors
    is_small: np.ndarray  # like a punctuation mark
    waste: Numbers  # the cost of leaving out every group before each boundary

    def pieces(self, start: int, end: int) -> Indices:
        return np.concatenate(self.groups[start:end])

    def look(self, start: int, end: int) -> Vectors:
        return self.looks[end, end - start - 1]


@dataclass(frozen=True)
class Alignment:
    spans: list[tuple[int, int] | None]  # each character's first boundary and its last
    gain: float  # how much better than chance the characters look


def find_runs(pieces: Pieces, chosen: Indices, size: float, turns: int) -> Runs:
    """`turns` quarter turns anticlockwise set a character upright."""
    groups, seams = _grouped(pieces, chosen, size)
    boxes, areas = np.array([pieces.box(group) for group in groups]), np.array([pieces.areas[g].sum() for g in groups])
    usual_area = areas.sum() / max(1.0, _inked_length(boxes) / size)
    spans = [
        (start, end)
        for start in range(len(groups))
        for end in range(start + 1, min(len(groups), start + 14) + 1)
        if end == start + 1 or boxes[start:end, 3].max() - boxes[start:end, 1].min() < LONGEST * size
    ]
    crops = [pieces.crop(np.concatenate(groups[start:end])) for start, end in spans]
    lengths, widths = np.array([crop.shape for crop in crops]).T / size
    starts, ends = np.array(spans).T
    shares = (np.cumsum([0, *areas])[ends] - np.cumsum([0, *areas])[starts]) / usual_area
    gaps = np.concatenate([[np.inf], boxes[1:, 1] - np.maximum.accumulate(boxes[:-1, 3]), [np.inf]]) / size
    widest = np.array([gaps[start + 1 : end].max(initial=0) for start, end in spans])
    costs = seams[starts] + seams[ends] + 0.5 * (lengths - 1.35).clip(0) + 0.8 * (widest - 0.22).clip(0)
    nearness = (1 - np.minimum(gaps[:-1], gaps[1:]) / 0.2).clip(0, 1)
    waste = np.cumsum([0, *(nearness * np.minimum(0.08, 3 * areas / usual_area) + 0.45 * areas / usual_area)])

    def table(values: np.ndarray, blank: float) -> np.ndarray:
        filled = np.full((len(groups) + 1, (ends - starts).max(), *values.shape[1:]), blank, values.dtype)
        filled[ends, ends - starts - 1] = values
        return filled

    looks = looks_of([np.ascontiguousarray(np.rot90(crop, turns)) for crop in crops])
    is_small = (np.minimum(lengths, widths) < 0.5) & (shares < 0.4)
    costs += 1.0 * (0.55 - np.maximum(lengths, widths)).clip(0) * 0
    return Runs(groups, table(starts, 0), table(costs, np.inf), table(looks, 0), table(is_small, 0), waste)


def _grouped(pieces: Pieces, chosen: Indices, size: float) -> tuple[list[Indices], Numbers]:
    """Also what it costs each neighbour that a character ends at each boundary."""
    tops, bottoms, wholes = pieces.boxes[chosen, 1], pieces.boxes[chosen, 3], pieces.wholes[chosen]
    overlaps = (np.maximum.accumulate(bottoms)[:-1] - np.minimum.accumulate(tops[::-1])[::-1][1:]) / size
    boundaries = np.flatnonzero(overlaps < 0.45) + 1
    severs = np.array([not set(wholes[:boundary]).isdisjoint(wholes[boundary:]) for boundary in boundaries])
    seams = 0.15 * overlaps[boundaries - 1].clip(0) + 0.03 * severs
    return np.split(chosen, boundaries), np.pad(seams, 1)


def _inked_length(boxes: Indices) -> float:
    covered = np.zeros(boxes[:, 3].max(), bool)
    for _, top, _, bottom in boxes:
        covered[top:bottom] = True
    return float(covered.sum())


def is_punctuation(char: str) -> bool:
    return unicodedata.category(char)[0] == "P" or char in "々〻"


def align(runs: Runs, text: str) -> Alignment:
    """Anything but a hanzi may or may not be on the page, and is taken on trust."""
    best, steps, boundaries = -runs.waste, [], np.arange(len(runs.waste))
    for char in text:
        scores = _scores(runs, char)
        totals = best[runs.starts] + scores
        lengths = totals.argmax(1)
        written, absent = totals[boundaries, lengths], best - ABSENT * is_ideograph(char)
        reached = np.maximum(written, absent) + runs.waste
        highest = np.maximum.accumulate(reached)
        ends = np.maximum.accumulate(np.where(reached == highest, boundaries, 0))
        steps.append((ends, written > absent, lengths, scores))
        best = highest - runs.waste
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
        return likeness(runs.looks, char) - STRANGER - runs.costs
    return np.where(runs.is_small, 0.02, -np.inf if is_punctuation(char) else -0.02) - runs.costs
