"""Every way in which one character could be made of a line's pieces, and what is unlikely about each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphforge.glyph import Ink
from glyphforge.imaging.likeness import likeness_to_all, looks_of
from glyphforge.imaging.page_pieces import Indices, Numbers, Pieces
from glyphforge.imaging.page_rules import SOLID
from glyphforge.imaging.shapes import Vectors

LONGEST = 2.1  # usual characters' lengths that one character may take up
MOST_GROUPS = 14
SIDE_BY_SIDE = 0.45  # characters of overlap along the line from which no boundary parts two pieces
CLEAR = 0.2  # a gap, in characters, that is as good a boundary as any wider one
LEGIBLE = 0.36  # the likeness to some hanzi from which ink that the transcription passes over is a character
UNTRANSCRIBED = 0.66  # the cost of such a character, less that likeness


@dataclass(frozen=True)
class Runs:
    """Pieces that lie side by side form a group. Entry [end, n] is for the n + 1 groups before boundary `end`.

    Costs are in the units of likeness, and lengths in usual characters.
    """

    groups: list[Indices]
    turns: int  # quarter turns anticlockwise that set a character upright
    gaps: Numbers  # at each boundary
    passing: Numbers  # the cost of leaving out the groups between any two boundaries
    passes_writing: NDArray[np.bool_]  # whether a whole character is among those
    starts: Indices
    costs: Numbers  # infinite where there is no such run
    extents: Numbers  # along the line and across it
    shares: Numbers  # of a usual character's ink
    looks: Vectors

    def pieces(self, start: int, end: int) -> Indices:
        return np.concatenate(self.groups[start:end])


def entry(start: int, end: int) -> tuple[int, int]:
    return end, end - start - 1


def find_runs(pieces: Pieces, chosen: Indices, turns: int) -> Runs:
    groups = _grouped(pieces, chosen)
    starts, ends = _spans(pieces, groups)
    crops = [pieces.crop(np.concatenate(groups[start:end])) for start, end in zip(starts, ends)]
    extents, gaps = np.array([crop.shape for crop in crops]) / pieces.size, _gaps(pieces, groups)
    before = np.cumsum([0, *(pieces.areas[group].sum() for group in groups)]) / pieces.usual_area
    shares, costs = before[ends] - before[starts], _costs(starts, ends, gaps, extents[:, 0])
    looks = looks_of([np.ascontiguousarray(np.rot90(crop, turns)) for crop in crops])

    # A lone stroke within a line may be 一, but at its end it is more often a piece of the frame.
    is_flat = (extents[:, 1 - turns] > 0.55) & (starts > 0) & (ends < len(groups))
    is_whole = ((extents.min(1) > 0.45) | is_flat) & (extents.max(1) > 0.55) & (shares > 0.15) & (costs < 0.2)
    extras = np.full((len(groups) + 1,) * 2, np.inf)
    whole = [run for run in np.flatnonzero(is_whole) if _is_inked_like_writing(pieces, crops[run])]
    extras[starts[whole], ends[whole]] = _untranscribed_costs(looks[whole], shares[whole]) + costs[whole]

    def table(values: np.ndarray, blank: float = 0) -> np.ndarray:
        filled = np.full((len(groups) + 1, (ends - starts).max(), *values.shape[1:]), blank, values.dtype)
        filled[ends, ends - starts - 1] = values
        return filled

    tables = table(starts), table(costs, np.inf), table(extents), table(shares), table(looks)
    return Runs(
        groups, turns, gaps, *_passing(_waste(np.diff(before), gaps, extents[ends - starts == 1]), extras), *tables
    )


def _spans(pieces: Pieces, groups: list[Indices]) -> Indices:
    """The first and the last boundary of each run that is short enough."""
    tops, bottoms = np.array([pieces.box(group)[1::2] for group in groups]).T.tolist()
    spans = [
        (start, end)
        for start in range(len(groups))
        for end in range(start + 1, min(len(groups), start + MOST_GROUPS) + 1)
        if end == start + 1 or max(bottoms[start:end]) - min(tops[start:end]) < LONGEST * pieces.size
    ]
    return np.array(spans).T


def _costs(starts: Indices, ends: Indices, gaps: Numbers, lengths: Numbers) -> Numbers:
    """A character seldom ends close to other ink, holds a wide gap, or is much longer than the rest."""
    seams, between = 0.3 * (CLEAR - gaps).clip(0), gaps.tolist()
    widest = np.array([max(between[start + 1 : end], default=0) for start, end in zip(starts, ends)])
    return seams[starts] + seams[ends] + 0.8 * (widest - 0.25).clip(0) + 0.45 * (lengths - 1.35).clip(0)


def _is_inked_like_writing(pieces: Pieces, crop: Ink) -> bool:
    """Seals are paler, and clips and flaws in the stone are solid."""
    tones = crop[crop > SOLID]
    is_lump = len(tones) > 0.62 * crop.size and min(crop.shape) > 0.3 * pieces.size
    return bool(tones.mean() > 0.88 * pieces.usual_tone and not is_lump)


def _untranscribed_costs(looks: Vectors, shares: Numbers) -> Numbers:
    """Of taking each run for a character that the text omits. The top of 雲 looks like one too, but has little ink."""
    rivals = likeness_to_all(looks).max(1)
    return np.where(rivals > LEGIBLE, (UNTRANSCRIBED - rivals).clip(0.03) + 0.5 * (0.7 - shares).clip(0), np.inf)


def _waste(shares: Numbers, gaps: Numbers, extents: Numbers) -> Numbers:
    """The cost of taking each group for dirt: more for a large one, and for one close to other ink."""
    nearness = (1 - np.minimum(gaps[:-1], gaps[1:]) / 0.3).clip(0, 1)
    waste = nearness * np.minimum(0.2, 2.5 * shares) + np.minimum(0.4, 0.6 * shares)
    is_mark = (extents.max(1) < 0.45) & (nearness < 0.65)  # punctuation that the transcription omits
    return np.where(is_mark, np.minimum(waste, 0.05), waste)


def _passing(waste: Numbers, extras: Numbers) -> tuple[Numbers, NDArray[np.bool_]]:
    """The cheapest way from each boundary to each later one, over dirt and over untranscribed characters."""
    costs, is_writing = np.where(np.eye(len(extras)), 0, np.inf), np.zeros(extras.shape, bool)
    for end in range(1, len(extras)):
        first = max(0, end - MOST_GROUPS)
        over_dirt = costs[:end, end - 1] + waste[end - 1]
        over_writing = (costs[:end, first:end] + extras[first:end, end]).min(1)
        costs[:end, end] = np.minimum(over_dirt, over_writing)
        is_writing[:end, end] = np.isfinite(over_writing) | is_writing[:end, end - 1]
    return costs, is_writing


def _grouped(pieces: Pieces, chosen: Indices) -> list[Indices]:
    tops, bottoms = pieces.boxes[chosen, 1], pieces.boxes[chosen, 3]
    overlaps = np.maximum.accumulate(bottoms)[:-1] - np.minimum.accumulate(tops[::-1])[::-1][1:]
    return np.split(chosen, np.flatnonzero(overlaps < SIDE_BY_SIDE * pieces.size) + 1)


def _gaps(pieces: Pieces, groups: list[Indices]) -> Numbers:
    """The least distance between the ink before each boundary and the ink after it."""
    inner = [
        pieces.distance(np.concatenate(groups[max(0, at - 3) : at]), np.concatenate(groups[at : at + 3]))
        for at in range(1, len(groups))
    ]
    return np.array([np.inf, *inner, np.inf]) / pieces.size
