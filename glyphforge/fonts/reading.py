"""Opening any font file as one plain face: one region, one weight, and only the characters that it really has."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.ttLib import TTCollection, TTFont

from glyphforge import storage
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.fonts import character_map
from glyphforge.fonts.regions import REGIONS

REGULAR = 400
CACHE_VERSION = 1
CACHE_FROM_BYTES = 100_000  # a smaller font unpacks as fast as its cache is read
CACHED_FACES = 16


@dataclass(frozen=True, eq=False, repr=False)
class Face:
    path: Path
    index: int  # in a collection
    data: bytes  # an uncompressed font whose cmap holds exactly `characters`
    characters: frozenset[str]

    @cached_property
    def digest(self) -> str:
        return storage.digest(self.data)

    @cached_property
    def font(self) -> TTFont:
        return TTFont(io.BytesIO(self.data))

    @cached_property
    def glyph_names(self) -> dict[str, str]:
        return character_map.unicode_map(self.font)

    @cached_property
    def location(self) -> dict[str, float]:
        """Where Regular is on each axis of a variable font."""
        axes = self.font["fvar"].axes if "fvar" in self.font else []
        return {
            axis.axisTag: min(max(REGULAR, axis.minValue), axis.maxValue)
            if axis.axisTag == "wght"
            else axis.defaultValue
            for axis in axes
        }

    @cached_property
    def glyphs(self) -> Any:
        return self.font.getGlyphSet(location=self.location)

    @property
    def units_per_em(self) -> int:
        return self.font["head"].unitsPerEm

    def glyph_id(self, char: str) -> int:
        return self.font.getGlyphID(self.glyph_names[char])

    def advance(self, char: str) -> float:
        return self.glyphs[self.glyph_names[char]].width

    def draw(self, char: str, pen: Any) -> None:
        """In the font's own units, with components resolved."""
        recording = DecomposingRecordingPen(self.glyphs, reverseFlipped=True)
        with reading(self.path):
            self.glyphs[self.glyph_names[char]].draw(recording)
        recording.replay(pen)

    def vertical(self, region: str) -> "Face":
        """This face as it is set downwards."""
        forms = character_map.substitutions(self.font, "vert", REGIONS[region].language)
        names = {char: forms.get(name, name) for char, name in self.glyph_names.items()}
        return replace(self, data=character_map.remapped(self.font, names))


def open_face(path: Path, index: int | None = None, region: str | None = "sc", cached: bool = True) -> Face:
    """A face chosen by its index is taken as it is. Otherwise the region picks the face and its forms."""
    path = Path(path)
    with reading(path):
        packed = path.read_bytes()
    if not cached or len(packed) < CACHE_FROM_BYTES:
        return unpack(path, packed, index, region)
    key = storage.fingerprint(CACHE_VERSION, storage.digest(packed), index, region)
    entry = platformdirs.user_cache_path("glyphforge") / "faces" / key
    with suppress(OSError, ValueError):
        chosen, characters, data = entry.read_bytes().split(b"\0", 2)
        return Face(path, int(chosen), data, frozenset(characters.decode()))
    face = unpack(path, packed, index, region)
    with suppress(OSError):  # a full or read-only cache costs only time
        storage.write_bytes(entry, b"%d\0%b\0%b" % (face.index, "".join(face.characters).encode(), face.data))
        for old in sorted(entry.parent.iterdir(), key=lambda file: file.stat().st_atime)[:-CACHED_FACES]:
            old.unlink()
    return face


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """A damaged font can fail in any way inside a parser."""
    try:
        yield
    except GlyphforgeError:
        raise
    except FileNotFoundError as error:
        raise GlyphforgeError(f"The font {path} does not exist. Check its path.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or "it is damaged"
        remedy = "Give an intact TTF, OTF, TTC, WOFF or WOFF2 file."
        raise GlyphforgeError(f"{path} is not a readable font: {cause}. {remedy}") from error


def unpack(path: Path, packed: bytes, index: int | None, region: str | None) -> Face:
    with reading(path):
        fonts = TTCollection(io.BytesIO(packed)).fonts if packed[:4] == b"ttcf" else [TTFont(io.BytesIO(packed))]
        if index is None:
            index = min(range(len(fonts)), key=lambda number: unsuitability(fonts[number], region))
        elif 0 <= index < len(fonts):
            region = None
        else:
            faces = ", ".join(f"{number} ({family_of(font)})" for number, font in enumerate(fonts))
            raise UsageError(f"{path} has no face {index}. Choose with --face from: {faces}.")
        font = fonts[index]
        if not any(tag in font for tag in ("glyf", "CFF ", "CFF2")):
            raise ValueError("it holds no outlines")
        names = character_map.without_blanks_and_boxes(font, character_map.unicode_map(font))
        if not names:
            raise GlyphforgeError(f"{path} has no characters: all are unmapped, empty or one box. Give another font.")
        forms = character_map.substitutions(font, "locl", REGIONS[region].language) if region else {}
        names = {char: forms.get(name, name) for char, name in names.items()}
        return Face(path, index, character_map.remapped(font, names), frozenset(names))


def family_of(font: TTFont) -> str:
    return (font["name"].getBestFamilyName() if "name" in font else None) or "unnamed"


def is_called(path: Path, index: int, family: str) -> bool:
    """In any language, and however it is spaced."""
    with reading(path):
        font = TTFont(io.BytesIO(path.read_bytes()), fontNumber=index)
        records = font["name"].names if "name" in font else []
        names = [record.toUnicode("replace") for record in records if record.nameID in (1, 16)]
    return re.sub(r"[\s_-]", "", family).casefold() in (re.sub(r"[\s_-]", "", name).casefold() for name in names)


def unsuitability(font: TTFont, region: str | None) -> tuple[bool, bool, int]:
    """Orders a collection's faces: by the region in the name, then by its code page, then by nearness to Regular."""
    os2 = font.get("OS/2")
    weight = abs(getattr(os2, "usWeightClass", REGULAR) - REGULAR)
    if region is None:
        return False, False, weight
    named = re.search(rf"\b({REGIONS[region].in_family_names})\b", family_of(font))
    return not named, not getattr(os2, "ulCodePageRange1", 0) >> REGIONS[region].code_page_bit & 1, weight
