"""Tables that give each picture its character, as people and spreadsheets write them."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from glyphforge.errors import GlyphforgeError
from glyphforge.imaging.names import Label, spelled

DELIMITERS = "\t,;|， "
LABEL_HEADING = re.compile(r"char(acter)?s?|labels?|text|hanzi|glyph|[汉漢文]?字符?|标签|標籤", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class LabelTable:
    labels: dict[PurePosixPath, Label]
    absent: list[str]  # pictures that it lists and that are not there


class PictureIndex:
    """Finds the picture that a cell names, whatever its case, slashes and leading folders, with or without suffix."""

    def __init__(self, pictures: Sequence[PurePosixPath], folder: PurePosixPath) -> None:
        self.exact = {str(picture.relative_to(folder)): picture for picture in pictures}
        self.loose = defaultdict(list)
        for relative, picture in self.exact.items():
            for name in {relative, picture.name, picture.stem, picture.stem.lstrip("0")} - {""}:
                self.loose[_folded(name)].append(picture)

    def find(self, cell: str) -> PurePosixPath | None:
        parts = cell.replace("\\", "/").split("/")
        for name in ("/".join(parts[start:]) for start in range(len(parts))):
            if name in self.exact:
                return self.exact[name]
            if len(found := self.loose.get(_folded(name), [])) == 1:
                return found[0]
        return None


def read_label_table(text: str, path: PurePosixPath, pictures: Sequence[PurePosixPath]) -> LabelTable | None:
    """None if the table names none of the pictures in and below its folder."""
    index = PictureIndex([picture for picture in pictures if picture.is_relative_to(path.parent)], path.parent)
    lines = [line.strip(" ") for line in text.replace("\0", "").splitlines()]
    delimiter = max(DELIMITERS, key=lambda delimiter: _fit(_rows(lines[:200], delimiter), index))
    rows = _rows(lines, delimiter)
    columns = range(max(map(len, rows), default=0))
    rows = [row + [""] * (len(columns) - len(row)) for row in rows]
    names = max(columns, key=lambda column: _names_score([row[column] for row in rows], index), default=0)
    listed = [(picture, row) for row in rows if (picture := index.find(row[names]))]
    if not listed or len(columns) < 2:
        return None
    headings = rows[: rows.index(listed[0][1])]
    chars = _label_column([row for _, row in listed], headings, [column for column in columns if column != names], path)
    cells = defaultdict(list)
    for picture, row in listed:
        cells[picture].append(row[chars])
    absent = [row[names] for row in rows if "." in row[names] and spelled(row[chars]) and not index.find(row[names])]
    lost = sum(row[chars] == "?" for _, row in listed) > 2
    return LabelTable({picture: _label(texts, path.name, lost) for picture, texts in cells.items()}, absent)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    """Line by line, so that a label that is a lone quotation mark cannot swallow the rows after it."""
    rows = ([cell.strip() for cell in _cells(line, delimiter) if cell or delimiter != " "] for line in lines)
    return [row for row in rows if any(row)]


def _cells(line: str, delimiter: str) -> Row:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True), [])
    except csv.Error:
        return [re.sub(r'^"(.+)"$', r"\1", cell.strip()) for cell in line.split(delimiter)]


def _fit(rows: list[Row], index: PictureIndex) -> tuple[int, int]:
    rows = [row for row in rows if len(row) > 1]
    return sum(any(map(index.find, row)) for row in rows), sum(any(map(spelled, row)) for row in rows)


def _names_score(cells: list[str], index: PictureIndex) -> int:
    """A column of row numbers can match the names too, but only without their suffix."""
    return sum(2 if "." in cell else 1 for cell in set(cells) if index.find(cell))


def _label_column(rows: list[Row], headings: list[Row], columns: list[int], path: PurePosixPath) -> int:
    read = {column: [spelled(row[column]) for row in rows] for column in columns}
    headed = [c for c in columns if any(read[c]) and any(LABEL_HEADING.fullmatch(row[c]) for row in headings)]
    variety = {c: sum(0.01 if char.isascii() else 1 for char in set(read[c]) if char) for c in headed or columns}
    best = max(variety, key=variety.__getitem__)
    for rival in variety:
        if variety[rival] > 0.8 * variety[best] and any(a and b and a != b for a, b in zip(read[best], read[rival])):
            first, second = sorted((best + 1, rival + 1))
            raise GlyphforgeError(f"{path}: columns {first} and {second} both hold labels. Head the right one 'char'.")
    return best


def _label(cells: list[str], table: str, lost: bool) -> Label:
    chars = {spelled(cell) for cell in cells if cell}
    if not chars:
        return Label(None, f"{table} gives it no character")
    if len(chars) > 1:
        return Label(None, f"{table} gives it several labels ({', '.join(cells)}); keep one")
    if lost and chars == {"?"}:
        return Label(None, f"{table} has ? for its label, which was lost in saving; save the table as UTF-8")
    return Label(chars.pop(), f"{table} labels it '{max(cells)[:20]}', which is not one character or U+ code point")
