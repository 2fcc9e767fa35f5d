"""One weight of a font before it takes any file format."""

import struct
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from fontTools.misc.transform import Transform

from glyphforge import storage
from glyphforge.glyph import UNITS_PER_EM, glyph_name
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.store import Record, Store

if TYPE_CHECKING:
    from glyphforge.fonts.original import Original

Bounds = tuple[int, int, int, int]
NO_INK = Record(b"", b"", b"")


@dataclass(frozen=True)
class Shape:
    record: Record  # the outline, and the same as a compiled TrueType glyph
    advance: int
    vertical: tuple[int, int] | None = None  # origin and advance, for a glyph that has its own

    @cached_property
    def key(self) -> str:
        return storage.digest(self.record.segments + self.record.ends)

    @property
    def outline(self) -> Outline:
        return Store({"": self.record})[""]

    @property
    def bounds(self) -> Bounds:
        return struct.unpack_from(">4h", self.record.compiled, 2) if self.record.compiled else (0, 0, 0, 0)


@dataclass(frozen=True)
class Fit:
    """Where a font puts its hanzi. The defaults are the frame of the pictures, in a new font's units."""

    em: int = UNITS_PER_EM
    scale: float = 1
    centre: tuple[float, float] = 500, 380  # of the ink
    advance: int = UNITS_PER_EM
    top: int = 880  # of the em square

    def onto(self, other: "Fit", proportional: bool) -> Transform:
        """Letters stay on the baseline; everything else follows the hanzi."""
        scale = other.scale / self.scale
        if proportional:
            return Transform().scale(scale)
        return Transform().translate(*other.centre).scale(scale).translate(-self.centre[0], -self.centre[1])

    def units(self, thousandths: float) -> int:
        return round(thousandths * self.em / 1000)


@dataclass
class Typeface:
    fit: Fit
    original: "Original | None" = None  # the font that is being completed
    shapes: dict[str, Shape] = field(default_factory=dict)  # by name: glyphs that join or replace the original's
    names: dict[str, str] = field(default_factory=dict)  # every character's glyph
    origins: dict[str, str] = field(default_factory=dict)  # where each character came from
    alternates: dict[str, list[str]] = field(default_factory=dict)  # by glyph name
    vertical: dict[str, str] = field(default_factory=dict)  # by glyph name
    features: str | None = None  # a feature file that stands in for the two above
    kerning: str = ""  # as a feature

    def add(self, char: str, shape: Shape, origin: str) -> None:
        name = self.names.get(char)
        if name is None or (self.original and self.original.is_shared(name)):
            name = self.unused(glyph_name(char) if char != " " else "space")
        self.names[char], self.shapes[name], self.origins[char] = name, shape, origin

    def add_alternate(self, char: str, shape: Shape) -> None:
        others = self.alternates.setdefault(self.names[char], [])
        others.append(self.unused(f"{glyph_name(char)}.alt{len(others) + 1}"))
        self.shapes[others[-1]] = shape

    def add_vertical(self, char: str, shape: Shape) -> None:
        self.vertical[self.names[char]] = name = self.unused(f"{glyph_name(char)}.vert")
        self.shapes[name] = shape

    def put(self, name: str, shape: Shape, chars: str, origin: str) -> None:
        """The glyph of this name now has this shape, and stands for exactly these characters."""
        if name in self.shapes or (self.original and name in self.original.glyphs):
            shape = replace(shape, vertical=self.shape(name).vertical)
        self.shapes[name] = shape
        for char in [char for char, known in self.names.items() if known == name]:
            del self.names[char]
        for char in chars:
            self.names[char], self.origins[char] = name, origin

    def remove(self, name: str) -> None:
        """A glyph of the original only loses its characters, since its features may name it."""
        self.shapes.pop(name, None)
        self.names = {char: known for char, known in self.names.items() if known != name}
        self.vertical = {base: form for base, form in self.vertical.items() if name not in (base, form)}
        self.alternates = {
            base: [other for other in others if other != name]
            for base, others in self.alternates.items()
            if base != name
        }

    def unused(self, name: str) -> str:
        return self.unused(f"{name}.new") if self.original and name in self.original.glyphs else name

    def shape(self, name: str) -> Shape:
        if self.original and name not in self.shapes:
            return self.original.shape(name)
        return self.shapes[name]

    @property
    def order(self) -> list[str]:
        """The original's glyphs keep their numbers. New ones go by code point, which keeps the cmap small."""
        first = self.original.order if self.original else [".notdef"]
        return list(dict.fromkeys([*first, *(name for _, name in sorted(self.names.items())), *self.shapes]))

    def with_every_shape(self) -> "Typeface":
        """For a format or a weight in which the original's glyphs cannot stay as they are."""
        return replace(self, shapes={name: self.shape(name) for name in self.order})
