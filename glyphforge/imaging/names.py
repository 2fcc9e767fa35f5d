"""The character that a file's name, or its folder's, says it holds."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from glyphforge.glyph import is_ideograph

CODE_POINT = re.compile(r"(?<![A-Z])(?:UNI|U\+?|0X)([0-9A-F]{4,6})(?![0-9A-Z])", re.IGNORECASE)
NUMBER = re.compile(r"(?=.*\d)[0-9A-F]{2,6}", re.IGNORECASE | re.ASCII)
SEPARATORS = re.compile(r"[\s_.()（）-]+")
COPY = re.compile(r"的?(副本|拷贝|拷貝|複製)")
INVISIBLE = re.compile("[\\s\u200b-\u200f\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
SURELY_SERIAL = 12  # two in three hanzi have a letter in their code point, so this many without one are not hex


@dataclass(frozen=True)
class Label:
    char: str | None
    problem: str = "it has no label; name it like 永.png or uni6C38.png, or list it in labels.tsv"


def spelled(text: str) -> str | None:
    """The one character that a text is, or gives the code point of."""
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    if match := CODE_POINT.fullmatch(text):
        text = _character(match[1], 16)
    if len(text) != 1 or unicodedata.category(text) in ("Cc", "Cf", "Cs", "Zs", "Zl", "Zp") or text == "\ufffd":
        return None
    is_radical = "\u2f00" <= text <= "\u2fdf"  # text copied from a PDF has these for the hanzi that they look like
    return unicodedata.normalize("NFKC", text) if is_radical else text


def labels_from_names(paths: Sequence[PurePosixPath], numbers: str) -> dict[PurePosixPath, Label]:
    """A folder is read as a whole, because a number alone does not say whether it is hex, decimal or a serial."""
    folders = defaultdict(list)
    for path in paths:
        folders[path.parent].append(path)
    labels = {}
    for folder, files in folders.items():
        stems = [file.stem for file in files]
        plain, implied = [_plain_label(stem) for stem in stems], _implied_labels(stems, numbers)
        of_folder = folder_label(folder)
        if len(folders) == 1 and len(files) > 1 and all(char or label.char for char, label in zip(plain, implied)):
            of_folder = None  # the folder is the style's name, such as 颜
        for file, char, label in zip(files, plain, implied):
            labels[file] = Label(char or of_folder) if char or of_folder else label
    return labels


def folder_label(folder: PurePosixPath) -> str | None:
    """Folders named 1 or a are batches more often than characters."""
    char = spelled(folder.name)
    if char is None and NUMBER.fullmatch(folder.name) and not folder.name.isdigit():
        return char if is_ideograph(char := _character(folder.name, 16)) else None
    return None if char == folder.name and char.isascii() else char


def _character(digits: str, base: int) -> str:
    code = int(digits, base) if base == 16 or digits.isdigit() else 0
    return chr(code if code <= 0x10FFFF else 0)


def _words(stem: str) -> list[str]:
    return [word for word in SEPARATORS.split(COPY.sub("", stem)) if word]


def _plain_label(stem: str) -> str | None:
    """永, 永_2, 0012_永, 颜真卿-永, uni6C38, U+6C38."""
    words = [word.strip("0123456789") for word in _words(stem)]
    found = {char for word in words if not word.isascii() and (char := spelled(word))}
    found = found or {char for match in CODE_POINT.finditer(stem) if (char := spelled(match[0]))}
    if not found and not stem.isascii():
        return spelled(stem)
    return found.pop() if len(found) == 1 else None


def _implied_labels(stems: list[str], numbers: str) -> list[Label]:
    """Names that may mean something else: A, 7, 6C38, 27704."""
    codes = [_code(stem) for stem in stems]
    base = _base([code for code in codes if code]) if numbers == "auto" else {"hex": 16, "decimal": 10}.get(numbers)
    firsts = [(_words(stem) or [stem])[0] for stem in stems]
    has_digits = set("0123456789") <= set(firsts) and "10" not in firsts
    labels = []
    for stem, first, code in zip(stems, firsts, codes):
        if len(first) == 1 and all(map(str.isdigit, _words(stem)[1:])) and (has_digits or not first.isdigit()):
            labels.append(Label(spelled(first)))
        elif code and base:
            labels.append(Label(char if _is_likely(char := _character(code, base)) else None))
        elif code and (is_ideograph(_character(code, 16)) or is_ideograph(_character(code, 10))):
            cause = "its name may be a hex code point, a decimal one or a serial number"
            labels.append(Label(None, f"{cause}; give --numbers hex or --numbers decimal, or list it in labels.tsv"))
        else:
            labels.append(Label(None))
    return labels


def _code(stem: str) -> str | None:
    """The number in 6C38, 6C38_2, 0012_6C38 or pen_6C38, but not the camera's in IMG_6538."""
    words = _words(stem)
    found = [word for word in words if NUMBER.fullmatch(word)]
    for word in found:
        if not word.isdigit() and is_ideograph(_character(word, 16)):
            return word
    if found and all(word in found or word.isdigit() for word in words):
        return max(found, key=lambda word: len(word.lstrip("0")))
    return None


def _base(codes: list[str]) -> int | None:
    as_hex = [code for code in codes if is_ideograph(_character(code, 16))]
    as_decimal = [code for code in codes if is_ideograph(_character(code, 10))]
    if not all(map(str.isdigit, as_hex)):
        return 16
    if as_decimal:
        # As hex, the common hanzi's decimal numbers would all be rarities beyond the BMP.
        beyond_ascii = [code for code in codes if len(code.lstrip("0")) > 3]
        is_decimal = len(as_decimal) >= 0.8 * len(beyond_ascii) and all(len(code.lstrip("0")) > 4 for code in as_hex)
        return 10 if is_decimal else None
    is_common = all("\u4e00" <= _character(code, 16) <= "\u9fff" for code in codes)
    is_run = len(codes) > 2 and max(int(code, 16) for code in codes) - min(int(code, 16) for code in codes) < 32
    return 16 if is_common and not is_run and len(set(codes)) < SURELY_SERIAL else None


def _is_likely(char: str) -> bool:
    """Whether someone making a Chinese font would have written it."""
    return spelled(char) is not None and (is_ideograph(char) or bool(char.encode("gbk", "ignore")))
