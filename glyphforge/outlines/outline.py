"""The one form that an outline takes between tracing and compiling."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from fontTools.misc.transform import Transform
from fontTools.pens.basePen import AbstractPen, BasePen
from numpy.typing import NDArray

Segments = NDArray[np.float64]  # (count, 4, 2): start, two handles, end. A line's handles lie on its ends.
Ends = NDArray[np.int64]  # for each contour, the index after its last segment
Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Outline:
    """Closed contours of cubics and lines in font units, y up. In a valid one, ink is on the left, as in CFF."""

    segments: Segments = field(default_factory=lambda: np.empty((0, 4, 2)))
    ends: Ends = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def from_contours(cls, contours: Iterable[Segments]) -> "Outline":
        kept = [contour for contour in contours if len(contour)]
        return cls(np.concatenate(kept), np.cumsum([len(contour) for contour in kept])) if kept else cls()

    @classmethod
    def from_drawing(cls, draw: Callable[[Any], Any], glyph_set: Any = None) -> "Outline":
        """What `draw` draws with a pen. Open paths are closed, and components are looked up in `glyph_set`."""
        pen = _SegmentPen(glyph_set)
        draw(pen)
        return cls.from_contours(np.nan_to_num(np.array(contour, np.float64)) for contour in pen.contours)

    def __bool__(self) -> bool:
        return len(self.segments) > 0

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Outline)
            and np.array_equal(self.ends, other.ends)
            and np.array_equal(self.segments, other.segments)
        )

    def contours(self) -> Iterator[Segments]:
        ends = self.ends.tolist()
        return (self.segments[start:end] for start, end in zip([0, *ends], ends))

    def draw(self, pen: AbstractPen) -> None:
        """Whole coordinates arrive as int."""
        whole = bool((self.segments == self.segments.round()).all())
        for contour in self.contours():
            segments = (contour.astype(np.int64) if whole else contour).tolist()
            pen.moveTo(tuple(segments[0][0]))
            for segment in segments:
                start, first, second, end = segment
                if first != start or second != end:
                    pen.curveTo(tuple(first), tuple(second), tuple(end))
                elif segment is not segments[-1]:
                    pen.lineTo(tuple(end))
            pen.closePath()

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top of the ink; zeros when there is none."""
        if not self:
            return 0.0, 0.0, 0.0, 0.0
        corners = self.segments[:, 0]
        low, high = corners.min(0), corners.max(0)
        bulging = self.segments[((self.segments < low) | (self.segments > high)).any((1, 2))]
        if len(bulging):
            points = np.concatenate([corners, sampled(bulging, 64).reshape(-1, 2)])
            low, high = points.min(0), points.max(0)
        return float(low[0]), float(low[1]), float(high[0]), float(high[1])

    def transformed(self, transform: Transform) -> "Outline":
        xx, xy, yx, yy, dx, dy = transform
        x, y = self.segments[..., 0], self.segments[..., 1]
        return Outline(np.stack([x * xx + y * yx + dx, x * xy + y * yy + dy], axis=-1), self.ends)


def sampled(segments: Segments, steps: int) -> NDArray[np.float64]:
    """`steps` points along each segment, from its start to just before its end."""
    t = np.arange(steps)[:, None] / steps
    return np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ segments


class _SegmentPen(BasePen):
    def __init__(self, glyph_set: Any) -> None:
        super().__init__({} if glyph_set is None else glyph_set)
        self.skipMissingComponents = False
        self.contours: list[list[tuple[Point, Point, Point, Point]]] = []

    def _moveTo(self, point: Point) -> None:
        self.contours.append([])

    def _lineTo(self, point: Point) -> None:
        if tuple(point) != tuple(self._getCurrentPoint()):
            self._curveToOne(self._getCurrentPoint(), point, point)

    def _curveToOne(self, first: Point, second: Point, end: Point) -> None:
        self.contours[-1].append((self._getCurrentPoint(), first, second, end))

    def _closePath(self) -> None:
        if self.contours and self.contours[-1]:
            self._lineTo(self.contours[-1][0][0])

    _endPath = _closePath
