"""A specimen of a font: what it shows, and that as one picture."""

from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase, ascii_uppercase, digits

from PIL import Image

from glyphforge import charset
from glyphforge.fonts.reading import Face
from glyphforge.glyph import is_ideograph
from glyphforge.imaging.raster import set_column, set_line, sized

SIZES = 12, 16, 20, 28, 40, 56, 80
POEMS = 3
SHOWN = 20  # written glyphs, and as many generated
FLAGGED_IN_PICTURE = 60
OTHER_LINES = (
    ascii_uppercase,
    ascii_lowercase + digits,
    "“”‘’《》「」（）、。，：；！？…—·",
    "āáǎàōóǒòēéěèǖǘǚǜあいうえおアイウエオαβγ①②③",
)
WIDTH, MARGIN, TEXT, LABEL, GREY = 1400, 60, 60, 20, 130


@dataclass(frozen=True)
class Specimen:
    family: str
    verses: list[list[str]]
    others: list[str]  # lines of letters and punctuation
    written: str
    generated: str
    flagged: str  # worst first

    @property
    def waterfall(self) -> str:
        return "".join(line for verse in self.verses for line in verse)[:60]


def commonest(chars: set[str]) -> str:
    ranked = [char for char in charset.by_frequency() if char in chars]
    return "".join(ranked + sorted(chars.difference(ranked)))


def choose(
    family: str, characters: frozenset[str], written: set[str], generated: set[str], flagged: list[str]
) -> Specimen:
    """Only characters that the font has are set. With no whole poem, its commonest stand in."""
    verses = []
    for _, *lines in charset.poems():
        lines = ["".join(in_font(char, characters) for char in line) for line in lines]
        if "?" not in "".join(lines):
            verses.append(lines)
    if not verses:
        chars = commonest(set(filter(is_ideograph, characters)) or set(characters))[:72]
        verses = [[chars[start : start + 12] for start in range(0, len(chars), 12)]]
    others = ["".join(char for char in line if char in characters) for line in OTHER_LINES]
    ranked = commonest(generated & characters)
    return Specimen(
        family,
        verses[:POEMS],
        list(filter(None, others)),
        commonest(set(filter(is_ideograph, written & characters)))[:SHOWN],
        ranked[:: max(1, len(ranked) // SHOWN)][:SHOWN],  # from common to rare
        "".join(char for char in flagged if char in characters),
    )


def in_font(char: str, characters: frozenset[str]) -> str:
    """The character or a traditional form of it. Lacking both, ? for a hanzi and nothing for punctuation."""
    forms = (form for form in char + charset.traditional_forms(char) if form in characters)
    return next(forms, "?" if is_ideograph(char) else "")


class Sheet:
    """A page that is filled from the top."""

    def __init__(self, label_face: Face) -> None:
        self.page, self.y, self.label_face = Image.new("L", (WIDTH - MARGIN, 6000), 255), MARGIN // 2, label_face
        self.font = cache(sized)

    def label(self, text: str, size: int = LABEL) -> None:
        self.y += size
        self.line(self.label_face, text, size, GREY)

    def line(self, face: Face, text: str, size: int = TEXT, fill: int = 0) -> None:
        text = "".join(char for char in text if char in face.characters or char == " ")
        set_line(self.page, self.font(face, size), text, MARGIN, self.y + size, fill)
        self.y += round(size * 1.3)

    def columns(self, face: Face, lines: list[str]) -> None:
        for number, line in enumerate(lines):
            set_column(self.page, self.font(face, TEXT), line, self.page.width - (number * 1.5 + 0.5) * TEXT, self.y)
        self.y += TEXT * max(map(len, lines))

    def finished(self) -> Image.Image:
        image = Image.new("L", (WIDTH, self.y + MARGIN), 255)
        image.paste(self.page)
        return image


def picture(
    specimen: Specimen, face: Face, bold: Face | None, source: Face, label_face: Face, region: str
) -> Image.Image:
    sheet, lines = Sheet(label_face), [line for verse in specimen.verses for line in verse]
    sheet.label(specimen.family, 36)
    top = sheet.y
    sheet.columns(face.vertical(region), lines[:6])
    bottom, sheet.y = sheet.y, top
    for line in lines:
        sheet.line(face, line)
    if bold:
        sheet.label("Bold")
        for line in lines[:2]:
            sheet.line(bold, line)
    sheet.y = max(bottom, sheet.y + LABEL)
    for line in specimen.others:
        sheet.line(face, line, 48)
    sheet.label("Sizes: " + ", ".join(map(str, SIZES)) + " px")
    for size in SIZES:
        sheet.line(face, specimen.waterfall, size)
    for caption, chars in ("Written", specimen.written), ("Generated", specimen.generated):
        if chars:
            sheet.label(caption)
            sheet.line(face, chars)
    if specimen.flagged:
        sheet.label(f"Flagged, worst first, each above its source glyph: {len(specimen.flagged):,}")
    for start in range(0, min(len(specimen.flagged), FLAGGED_IN_PICTURE), SHOWN):
        chars = "".join(char for char in specimen.flagged[start : start + SHOWN] if char in source.characters)
        sheet.line(face, chars)
        sheet.line(source, chars, fill=GREY)
    return sheet.finished()
