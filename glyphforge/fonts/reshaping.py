"""Moving, scaling and thickening glyphs. Every result passes the validator, and is worked out only once."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median

from fontTools.misc.transform import Identity, Transform

from glyphforge.fonts.memo import Memo
from glyphforge.fonts.reading import Face
from glyphforge.fonts.typeface import NO_INK, Shape, Typeface
from glyphforge.glyph import is_ideograph
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.store import Record

MEASURED = 41  # glyphs whose median stroke width stands for a hand
BOLD_GAIN = 0.45  # of the stroke width
BOLD_LIMITS = 22, 36  # thousandths of the em: less does not show, and more clogs dense characters

# The outline kernels are imported where they are used, so that a build which remembers everything never loads numba.


def valid(outline: Outline) -> Record:
    """An outline that keeps the rules stays as it is."""
    from glyphforge.outlines.repair import repair
    from glyphforge.outlines.truetype import to_glyph

    outline = repair(outline)  # which ends only when the validator is content
    return Record.of(outline, to_glyph(outline).compile(None, recalcBBoxes=False)) if outline else NO_INK


def thickened(outline: Outline, amount: float) -> Outline:
    from glyphforge.outlines.weight import embolden

    return embolden(outline, amount) if outline and amount else outline


def width_of(outline: Outline) -> float:
    from glyphforge.outlines.weight import stroke_width

    return stroke_width(outline)


class Reshaper:
    def __init__(self, memo: Memo) -> None:
        self.memo = memo

    def made(self, key: str, outline: Callable[[], Outline], advance: float) -> Shape:
        return Shape(self.memo.record(key, lambda: valid(outline())), round(advance))

    def taken(self, face: Face, char: str, transform: Transform, advance: float) -> Shape:
        """A glyph of another font."""

        def outline() -> Outline:
            return Outline.from_drawing(lambda pen: face.draw(char, pen)).transformed(transform)

        return self.made(f"take {face.digest} {char} {tuple(transform)}", outline, advance)

    def moved(self, shape: Shape, transform: Transform, advance: float) -> Shape:
        if transform == Identity:
            return replace(shape, advance=round(advance))
        return self.made(f"move {shape.key} {tuple(transform)}", lambda: shape.outline.transformed(transform), advance)

    def emboldened(self, shape: Shape, amount: int, widen: bool) -> Shape:
        """Strokes grow by `amount`. With `widen` the advance grows too, so that side bearings stay."""
        shift = Transform().translate(amount // 2 if widen else 0, 0)
        key = f"embolden {shape.key} {amount} {widen}"
        made = self.made(
            key, lambda: thickened(shape.outline, amount).transformed(shift), shape.advance + amount * widen
        )
        return replace(made, vertical=shape.vertical)

    def stroke_width(self, shapes: Iterable[Shape]) -> float:
        return median(self.memo.number(f"width {s.key}", lambda s=s: width_of(s.outline)) for s in shapes)  # type: ignore[misc]

    def hand_width(self, typeface: Typeface) -> int:
        """In steps, so that changing one glyph seldom changes all that are matched to it."""
        chars = sorted(typeface.names)
        chars = list(filter(is_ideograph, chars)) or [char for char in chars if not char.isspace()]
        measured = chars[:: max(1, len(chars) // MEASURED)]
        step = max(1, typeface.fit.units(2))
        return step * round(self.stroke_width(typeface.shape(typeface.names[char]) for char in measured) / step)

    def bold(self, regular: Typeface) -> Typeface:
        least, most = map(regular.fit.units, BOLD_LIMITS)
        amount = min(max(round(BOLD_GAIN * self.hand_width(regular)), least), most)
        fixed = 0, regular.fit.advance, regular.fit.em
        shapes = {
            name: self.emboldened(shape, amount, widen=shape.advance not in fixed)
            for name, shape in regular.with_every_shape().shapes.items()
        }
        return replace(regular, shapes=shapes, names=dict(regular.names), origins=dict(regular.origins))
