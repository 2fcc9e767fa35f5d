"""The forms that punctuation takes in vertical text, made from the horizontal ones."""

from fontTools.misc.transform import Offset, Transform

from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import Fit, Shape

TURNED = "〈〉《》「」『』【】〔〕〖〗〘〙〚〛（）［］｛｝｟｠—―…‥～〜ー＿￣＝｜"
STOPS = "、。，．"
MARKS = "：；！？"
SMALL_KANA = "ぁぃぅぇぉっゃゅょゎゕゖァィゥェォッャュョヮヵヶ"
QUOTES = {"‘": "﹁", "’": "﹂", "“": "﹃", "”": "﹄"}  # GB/T 15834 sets corner brackets for them
HAS_FORM = frozenset(TURNED + STOPS + MARKS + SMALL_KANA + "".join(QUOTES))


def vertical_form(char: str, shape: Shape, fit: Fit, reshaper: Reshaper) -> Shape | None:
    """None where the glyph serves as it is, as the centred stops of Traditional Chinese do."""
    left, bottom, right, top = shape.bounds
    middle_x, middle_y = shape.advance / 2, fit.top - fit.em / 2
    off_x, off_y = middle_x - (left + right) / 2, middle_y - (bottom + top) / 2
    is_left = off_x > fit.units(80)
    if char in TURNED:
        transform = Transform(0, -1, 1, 0, round(fit.advance / 2 - middle_y), round(middle_y + middle_x))
        return reshaper.moved(shape, transform, fit.advance)
    if char in STOPS and is_left:
        shift = 2 * off_x, 2 * off_y
    elif char in MARKS and is_left:
        shift = 2 * off_x, 0
    elif char in SMALL_KANA:
        shift = fit.units(100), fit.units(110)
    elif char in QUOTES:  # an opening quote hugs what follows it, a closing one what precedes it
        side = 1 if char in "‘“" else -1
        shift = off_x + side * fit.units(220), off_y - side * fit.units(250)
    else:
        return None
    return reshaper.moved(shape, Offset(*map(round, shift)), shape.advance)
