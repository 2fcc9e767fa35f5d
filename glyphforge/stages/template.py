"""Sheets to print, fill in and give to `prepare`."""

import string
from pathlib import Path

from glyphforge import charset, storage
from glyphforge.config import Settings
from glyphforge.errors import UsageError
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import is_ideograph
from glyphforge.imaging.raster import Rasteriser
from glyphforge.imaging.sheet_format import BRUSH, PEN, Sheet
from glyphforge.imaging.sheet_printing import print_sheets
from glyphforge.report import Report, listed
from glyphforge.resources import SOURCE_FONT

DEFAULT_COUNT = 100
SCRIPTS = {"simplified": ("sc", "gb2312"), "traditional": ("tc", "big5")}
LATIN = string.ascii_uppercase + string.ascii_lowercase + string.digits
PUNCTUATION = ".,:;!?'\"()[]<>+-=*/@#$%&" + "，。、；：？！“”（）《》…"


def write(settings: Settings, characters: str | None) -> Report:
    """With None, the template asks for the characters that teach a hand best."""
    out, face = settings.out or Path("template.pdf"), open_face(SOURCE_FONT, region=SCRIPTS[settings.script][0])
    if out.suffix.lower() != ".pdf":
        raise UsageError(f"{out} would hold a PDF. Give --out a name that ends in .pdf.")
    wanted = _chosen(settings, characters)
    lacking = [char for char in wanted if char not in face.characters]
    asked = "".join(char for char in wanted if char in face.characters)
    extras = "".join(char for char in LATIN + PUNCTUATION if settings.latin and char not in asked)
    if not asked + extras:
        cause = f"The source font lacks {listed(lacking)}" if lacking else "No characters were given"
        raise UsageError(f"{cause}, so the template would be empty. Give others with --text or --charset.")

    grid = PEN if settings.tool == "pen" else BRUSH
    pages = [part[start : start + grid.cells] for part in (asked, extras) for start in range(0, len(part), grid.cells)]
    sheets = [Sheet(grid, number, page) for number, page in enumerate(pages, 1)]
    storage.write_bytes(out, print_sheets(sheets, settings.paper, settings.script, Rasteriser(face)))

    summary = [
        f"{len(asked + extras)} characters on {len(sheets)} {'page' if len(sheets) == 1 else 'pages'}.",
        "Print, fill in, scan or photograph each whole page, and give the pictures to: glyphforge train",
    ]
    if lacking:
        summary.append(f"Left out, because the source font lacks them: {listed(lacking)}")
    facts = {"characters": len(asked + extras), "text": asked + extras, "pages": len(sheets), "lacking": lacking}
    return Report(facts, summary, [out])


def _chosen(settings: Settings, characters: str | None) -> list[str]:
    """A list keeps its order, unless a count picks the most telling of it."""
    if characters is None:
        characters, count = charset.named(SCRIPTS[settings.script][1]).characters, settings.count or DEFAULT_COUNT
        return _most_telling(list(filter(is_ideograph, characters)), settings.script)[:count]
    given = list(filter(charset.is_visible, dict.fromkeys(characters)))
    return _most_telling(given, settings.script)[: settings.count] if settings.count else given


def _most_telling(chars: list[str], script: str) -> list[str]:
    order = "".join(charset.read_list(f"template-{script}.table")[1]) + charset.by_frequency()
    ranks = {char: rank for rank, char in enumerate(dict.fromkeys(order))}
    return sorted(chars, key=lambda char: ranks.get(char, len(ranks)))
