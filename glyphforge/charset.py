"""Which characters a font is to hold: named sets, text files, and tables about hanzi."""

import codecs
import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from glyphforge import limits
from glyphforge.errors import GlyphforgeError, UsageError, suggestion
from glyphforge.glyph import is_ideograph
from glyphforge.resources import CHARSETS

DEFAULT = "gb2312"
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Each with a handicap: text is seldom valid UTF-8 by chance, and nearly any bytes are valid UTF-16.
UNMARKED = {"utf-8": 0.6, "gb18030": 1, "cp950": 1.1, "cp932": 1.2, "utf-16-le": 1.3, "utf-16-be": 1.4}
INVISIBLE = "Cc", "Cf", "Cs", "Zl", "Zp"


@dataclass(frozen=True)
class Charset:
    characters: str  # each once, in code point order
    region: str | None  # None where nothing says which forms are meant


@dataclass(frozen=True)
class Listing:
    name: str
    size: int
    hanzi: int
    description: str


def resolve(names_or_files: Iterable[str | Path] = (), text: str = "") -> Charset:
    """The union of named sets, text files and text. The first set that has a region gives it."""
    given = [str(item) for item in names_or_files] or ([] if text else [DEFAULT])
    parts = [named(item.lower()) if item.lower() in names() else from_file(item) for item in given]
    characters = "".join(sorted(set(distinct(text)).union(*(part.characters for part in parts))))
    if not characters:
        raise UsageError(f"{' and '.join(given) or '--text'} holds no characters. Give the ones that the font needs.")
    if len(characters) >= limits.GLYPHS:
        raise UsageError(
            f"{len(characters):,} characters are more than a font can hold ({limits.GLYPHS:,} glyphs). Ask for fewer."
        )
    return Charset(characters, next((part.region for part in parts if part.region), None))


def distinct(text: str) -> str:
    """Without layout: line breaks, tabs, spaces and variation selectors are not glyphs to draw."""
    return "".join(sorted(char for char in set(text) if is_visible(char) or char == "\u3000"))


def is_visible(char: str) -> bool:
    category = unicodedata.category(char)
    return category not in (*INVISIBLE, "Zs") and "VARIATION SELECTOR" not in unicodedata.name(char, "")


def names() -> list[str]:
    return sorted(path.stem for path in CHARSETS.glob("*.txt"))


def read_list(name: str) -> tuple[dict[str, str], list[str]]:
    """A bundled file's header fields and its other lines."""
    lines = (CHARSETS / name).read_text(encoding="utf-8").split("\n")
    header = {key: value for key, _, value in (line[2:].partition(": ") for line in lines if line.startswith("# "))}
    return header, [line for line in lines if not line.startswith("# ")]


def named(name: str) -> Charset:
    header, lines = read_list(f"{name}.txt")
    return Charset("".join(sorted(set("".join(lines)))), header.get("region") or None)


def from_file(given: str) -> Charset:
    if not Path(given).is_file():
        raise UsageError(f"'{given}' is neither a character set nor a file. {suggestion(given.lower(), names())}")
    return Charset(distinct(read_text(Path(given))), None)


def catalogue() -> list[Listing]:
    sets = {name: named(name).characters for name in names()}
    return [
        Listing(name, len(chars), sum(map(is_ideograph, chars)), read_list(f"{name}.txt")[0]["description"])
        for name, chars in sets.items()
    ]


def poems() -> list[list[str]]:
    """Each poem's title, then its lines."""
    return [poem.split() for poem in "\n".join(read_list("poems.txt")[1]).split("\n\n")]


@cache
def by_frequency() -> str:
    """About 10,000 simplified and traditional hanzi, commonest first."""
    return "".join(read_list("frequency.table")[1])


@cache
def of_kind(kind: Literal["look-alikes", "crowded", "dense"]) -> frozenset[str]:
    """Hanzi that a slip of one stroke turns into another, or in which such a slip is likely and easily overlooked."""
    return frozenset("".join(read_list(f"{kind}.table")[1]).replace(" ", ""))


def traditional_forms(char: str) -> str:
    """Empty for a character that was never simplified. It includes `char` where that is traditional too, as 后 is."""
    return traditional_table().get(char, "")


@cache
def traditional_table() -> dict[str, str]:
    return {line[0]: line[1:] for line in read_list("traditional.table")[1] if line}


def pinyin(char: str) -> str:
    """Without its tone. A rare character gets its code point."""
    rows = (line.split() for line in read_list("pinyin.table")[1] if line)
    return next((syllable for syllable, chars in rows if char in chars), f"u{ord(char):x}")


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise GlyphforgeError(f"{path} cannot be read: {error.strerror}. Check its path.") from error
    return decode_text(data, str(path))


def decode_text(data: bytes, name: str) -> str:
    """Text in UTF-8, UTF-16, GBK, Big5 or Shift JIS, with its line ends as newlines. Errors call it `name`."""
    marked = [codec for mark, codec in MARKS.items() if data.startswith(mark)][:1]
    readings = {codec: text for codec in marked or UNMARKED if (text := decoded(data, codec)) is not None}
    if not readings:
        raise GlyphforgeError(f"{name} is not text in UTF-8, UTF-16, GBK or Big5. Save it as plain text in UTF-8.")
    codec = next(iter(readings))
    if not marked and not (codec == "utf-8" and data.isascii()):
        codec = min(readings, key=lambda codec: cost(codec, readings[codec]))
    return readings[codec].replace("\r\n", "\n").replace("\r", "\n")


def decoded(data: bytes, codec: str) -> str | None:
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text


def cost(codec: str, text: str) -> float:
    """A wrong codec turns common characters into rare ones, which tells even in a file of one or two."""
    unusual = len(text) - len(text.encode("gb2312", "ignore").decode("gb2312")) if codec == "gb18030" else 0
    return UNMARKED[codec] * (sum(map(surprise, text)) + 5 * unusual)


@cache
def surprise(char: str) -> float:
    """Roughly how many bits the character takes in Chinese text."""
    if is_ideograph(char):
        rank = by_frequency().find(char)
        return 18 if rank < 0 else 2 + math.log2(rank + 50)
    if char.isascii():
        return 6 if char.isprintable() or char.isspace() else 30
    if char in "，。、：；？！“”‘’「」《》（）—…·\u3000":
        return 8
    return 14 if "ぁ" <= char <= "ヺ" else 20 if "\xc0" <= char <= "\u01dc" else 30
