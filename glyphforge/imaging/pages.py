"""Cuts a free page into characters, by its transcription and by what each character should look like."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from glyphforge import charset
from glyphforge.glyph import Ink, is_ideograph
from glyphforge.imaging.cuts import Cut, Reading, Skipped
from glyphforge.imaging.overlay import Mark, overlay
from glyphforge.imaging.page_alignment import pair_lines
from glyphforge.imaging.page_ink import PALEST, Writing, find_writing, is_rubbing
from glyphforge.imaging.page_lines import find_lines, shift, straightening
from glyphforge.imaging.page_pieces import Indices, Numbers, Pieces
from glyphforge.imaging.page_rules import written_extent
from glyphforge.imaging.page_runs import find_runs
from glyphforge.imaging.page_verdicts import Verdict, is_writing, judge

LINE_NAMES = {"columns": "column", "rows": "row"}
CONVINCING = 0.5  # the share of the characters from which no other way of reading the page is tried


@dataclass(frozen=True)
class Attempt:
    """The page read one way."""

    writing: Writing
    layout: str
    to_lines: Numbers  # the homography from the page's pixels to those of `pieces`
    pieces: Pieces
    verdicts: list[Verdict]  # for each line of the transcription
    untranscribed: int  # lines of writing that are left over

    @property
    def kept(self) -> int:
        return sum(not item.doubt for verdict in self.verdicts if not verdict.mismatch for item in verdict.found)

    @property
    def evidence(self) -> float:
        return sum(max(0, item.likeness - 0.25) for verdict in self.verdicts for item in verdict.found)


def read_page(image: Image.Image, transcription: str, origin: str, layout: str = "auto") -> Reading:
    """The transcription has a line for each column, from the right, or for each row, from the top."""
    visible = ("".join(filter(charset.is_visible, line)) for line in transcription.splitlines())
    lines = [line for line in visible if line]
    hanzi = sum(map(is_ideograph, "".join(lines)))
    if not hanzi:
        return Reading(skipped=[Skipped(origin, "its transcription holds no hanzi")])
    best = None
    for attempt in _attempts(image, lines, layout):
        if best is None or attempt.evidence > best.evidence:
            best = attempt
        if best.kept >= max(4, CONVINCING * hanzi):
            break
    if best is None:
        return Reading(skipped=[Skipped(origin, "it is blank")])
    return _reading(image, best, lines, origin)


def _attempts(image: Image.Image, lines: list[str], layout: str) -> Iterator[Attempt]:
    """The likeliest first: then the page on its side or upside down, then the other tone as the ink."""
    rgb = np.asarray(image.convert("RGB"))
    likely = is_rubbing(rgb)
    for light in likely, not likely:
        if writing := find_writing(rgb, sum(map(len, lines)), light):
            for turns in 0, 1, 3, 2:
                for name in _layouts(writing, lines, turns) if layout == "auto" else [layout]:
                    yield _attempt(writing, lines, name, turns)


def _layouts(writing: Writing, lines: list[str], turns: int) -> list[str]:
    """A few long lines on a wide page are probably rows."""
    width, height = written_extent(np.rot90(writing.ink, turns))
    is_rows = (width > height) == (max(map(len, lines)) > len(lines))
    return ["rows", "columns"] if is_rows else ["columns", "rows"]


def _attempt(writing: Writing, texts: list[str], layout: str, page_turns: int) -> Attempt:
    turns, size = int(layout == "rows"), writing.size
    turning = _turning(writing.ink.shape, page_turns - turns)
    straight, shape = straightening(np.ascontiguousarray(np.rot90(writing.ink, page_turns - turns)), size)
    pieces, lines = find_lines(np.asarray(cv2.warpPerspective(writing.ink, straight @ turning, shape)), size)
    runs = [find_runs(pieces, line.pieces, turns) for line in lines]
    pairs = pair_lines(texts, runs)
    verdicts = [Verdict([], "it was not found on the page")] * len(texts)
    for text, (line, alignment) in pairs.items():
        verdicts[text] = judge(pieces, lines[line], runs[line], alignment, texts[text])
    paired = {line for line, _ in pairs.values()}
    untranscribed = sum(is_writing(runs[line]) for line in range(len(lines)) if line not in paired)
    scaling = _scaling(np.divide(writing.ink.shape, writing.full.shape)[::-1])
    return Attempt(writing, layout, straight @ turning @ scaling, pieces, verdicts, untranscribed)


def _turning(shape: tuple[int, ...], turns: int) -> Numbers:
    """The homography of `np.rot90`."""
    matrix, (height, width) = np.eye(3), shape
    for _ in range(turns % 4):
        matrix, height, width = np.array([[0, 1, 0], [-1, 0, width - 1], [0, 0, 1]]) @ matrix, width, height
    return matrix


def _scaling(factors: Numbers) -> Numbers:
    """The homography of `cv2.resize`."""
    return shift((factors - 1) / 2) @ np.diag([*factors, 1])


def _reading(image: Image.Image, attempt: Attempt, lines: list[str], origin: str) -> Reading:
    cuts, skipped, marks = [], [], []
    for number, (text, verdict) in enumerate(zip(lines, attempt.verdicts), 1):
        line = f"{origin}, {LINE_NAMES[attempt.layout]} {number}"
        if verdict.mismatch and any(map(is_ideograph, text)):
            skipped.append(Skipped(f"{line} ({text[:20]})", verdict.mismatch))
        for item in verdict.found:
            place, is_kept = f"{line}, no. {item.number} ({item.char})", not (verdict.mismatch or item.doubt)
            if is_kept:
                cuts.append(Cut(item.char, _cut_out(attempt, item.pieces), place))
            elif not verdict.mismatch:
                skipped.append(Skipped(place, item.doubt))
            marks.append(Mark(_corners(attempt, item.pieces), item.char, is_kept))
    if attempt.untranscribed:
        lacking = f"the transcription leaves out {attempt.untranscribed} of its {attempt.layout}"
        skipped.append(Skipped(origin, f"{lacking}; give a line of text for each"))
    return Reading(cuts, skipped, overlay(image, marks))


def _corners(attempt: Attempt, chosen: Indices) -> Numbers:
    corners = attempt.pieces.box(chosen)[[[0, 1], [2, 1], [2, 3], [0, 3]]].astype(float)
    upright = np.roll(corners, -int(attempt.layout == "rows"), 0)
    return np.asarray(cv2.perspectiveTransform(upright[None], np.linalg.inv(attempt.to_lines))[0])


def _cut_out(attempt: Attempt, chosen: Indices) -> Ink:
    """From the page at its own resolution, or finer where that is coarse."""
    writing, own = attempt.writing, attempt.pieces.crop(chosen)
    zoom = max(2.0, len(writing.full) / len(writing.ink))
    size = [round(zoom * length) for length in own.shape[::-1]]
    to_cut = _scaling(np.divide(size, own.shape[::-1])) @ shift(-attempt.pieces.box(chosen)[:2]) @ attempt.to_lines
    ink = cv2.warpPerspective(writing.full, to_cut, size, flags=cv2.INTER_CUBIC)
    ink = cv2.multiply(ink, cv2.resize((own > 0) * np.uint8(255), size), scale=1 / max(PALEST, np.percentile(ink, 98)))
    return np.ascontiguousarray(np.rot90(ink, int(attempt.layout == "rows")))
