"""What a font is called, and who made it."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote

from fontTools.ttLib import TTFont, newTable

from glyphforge import charset, storage
from glyphforge.errors import UsageError
from glyphforge.fonts.regions import REGIONS
from glyphforge.glyph import is_ideograph
from glyphforge.workspace import safe_name

ENGLISH = 0x409
CHINESE = 0x804, 0x404, 0xC04, 0x1004, 0x1404  # Windows shows a name only in the locale that it is written for
WINDOWS_UNICODE = 3, 1
LONGEST = 31  # characters of a family name that Windows tells apart
COPYRIGHT, FAMILY, STYLE, UNIQUE, FULL, VERSION, POSTSCRIPT = range(7)
DESIGNER, LICENCE, LICENCE_URL = 9, 13, 14
RENAMED = FAMILY, STYLE, UNIQUE, FULL, VERSION, POSTSCRIPT, 16, 17, 18, 20, 21, 22, 25
ITALIC_BIT, BOLD_BIT, REGULAR_BIT, OBLIQUE_BIT = 1, 1 << 5, 1 << 6, 1 << 9


def file_name(family: str, style: str, suffix: str) -> str:
    return f"{safe_name(family)}-{style}.{suffix}"


@dataclass(frozen=True)
class Identity:
    family: str
    family_zh: str | None = None
    style: str = "Regular"
    region: str = "sc"
    version: str = "1.000"
    designer: str | None = None
    copyright: str = ""
    licence: str = ""
    licence_url: str = ""

    def __post_init__(self) -> None:
        for name in self.family, self.family_zh or self.family:
            if not name.strip() or len(name) > 63 or len(safe_name(name).encode()) > 200:
                raise UsageError("A family name must have 1 to 63 characters. Give another with --family.")
            if any(unicodedata.category(char) in ("Cc", "Cs") for char in name):
                raise UsageError(f"The family name {name!r} has a control character. Give another with --family.")
        if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,3})?", self.version):
            raise UsageError(f"'{self.version}' is not a font version. Give --font-version a number such as 1.002.")

    def file_name(self, suffix: str) -> str:
        return file_name(self.family, self.style, suffix)

    @property
    def weight_class(self) -> int:
        return 700 if self.style == "Bold" else 400

    @property
    def english(self) -> str:
        """Hanzi become pinyin."""
        if not any(map(is_ideograph, self.family)):
            return self.family
        words = "".join(
            f" {charset.pinyin(char).title()} " if is_ideograph(char) else char for char in self.family
        ).split()
        spaced = " ".join(words)
        return spaced if len(spaced) <= LONGEST else "".join(words)[:LONGEST]

    @property
    def chinese(self) -> str | None:
        return self.family_zh or (self.family if self.family != self.english else None)

    @property
    def postscript(self) -> str:
        """Where ASCII loses something of the name, a digest keeps two families apart."""
        plain = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", self.english))[:48]
        if plain != re.sub("[ _-]", "", self.family) or not plain:
            plain = (plain or "Font") + storage.digest(self.family.encode())[:6].upper()
        return f"{plain}-{self.style}"

    def records(self) -> dict[tuple[int, int], str]:
        """By name ID and language."""
        version = f"{float(self.version):.3f}"
        english = {
            COPYRIGHT: self.copyright,
            UNIQUE: f"{version};{self.postscript}",
            VERSION: f"Version {version}",
            POSTSCRIPT: self.postscript,
            DESIGNER: self.designer,
            LICENCE: self.licence,
            LICENCE_URL: self.licence_url,
        }
        records = {(name_id, ENGLISH): text for name_id, text in english.items() if text}
        local = {*CHINESE, REGIONS[self.region].windows_language} if self.chinese else set()
        for language in ENGLISH, *sorted(local):
            family = self.english if language == ENGLISH else self.chinese or ""
            records |= {
                (FAMILY, language): family,
                (STYLE, language): self.style,
                (FULL, language): f"{family} {self.style}",
            }
        return records

    def write(self, font: TTFont) -> None:
        if "name" not in font:
            font["name"] = newTable("name")
            font["name"].names = []
        table, is_bold = font["name"], self.style == "Bold"
        table.names = [record for record in table.names if record.nameID not in RENAMED]
        for (name_id, language), text in self.records().items():
            table.setName(text, name_id, *WINDOWS_UNICODE, language)
        os2, head = font["OS/2"], font["head"]
        os2.usWeightClass = self.weight_class
        os2.fsSelection &= ~(ITALIC_BIT | BOLD_BIT | REGULAR_BIT | OBLIQUE_BIT)
        os2.fsSelection |= BOLD_BIT if is_bold else REGULAR_BIT
        head.macStyle, head.fontRevision = int(is_bold), float(self.version)
        if "CFF " in font:
            cff = font["CFF "].cff
            top = cff.topDictIndex[0]
            cff.fontNames = [self.postscript]
            top.FullName, top.FamilyName, top.Weight = self.postscript, self.postscript.split("-")[0], self.style
            for number, part in enumerate(getattr(top, "FDArray", [])):
                part.FontName = f"{self.postscript}-{number}"
            for stale in "UniqueID", "XUID", "UIDBase":  # printers cache glyphs under these
                top.rawDict.pop(stale, None)

    def font_face(self) -> str:
        """The CSS rule for the WOFF2 file."""
        return (
            f"@font-face {{\n  font-family: {css_string(self.family)};\n"
            f'  src: url("{quote(self.file_name("woff2"))}") format("woff2");\n'
            f"  font-weight: {self.weight_class};\n  font-style: normal;\n  font-display: swap;\n}}\n"
        )


def css_string(text: str) -> str:
    """In ASCII, so that it holds whatever encoding the style sheet is served in."""
    return '"' + re.sub(r"[^A-Za-z0-9 ._-]", lambda match: f"\\{ord(match[0]):06X} ", text) + '"'
