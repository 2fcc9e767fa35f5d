"""Reads Unihan as Debian's unicode-data package ships it."""

import bz2
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

FOLDER = Path("/usr/share/unicode")


@cache
def fields(file: str) -> dict[str, dict[str, str]]:
    """Field name -> character -> value."""
    table: dict[str, dict[str, str]] = defaultdict(dict)
    with bz2.open(FOLDER / f"Unihan_{file}.txt.bz2", "rt", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith("U+"):
                code, field, value = line.rstrip("\n").split("\t")
                table[field][chr(int(code[2:], 16))] = value
    return table


def characters_in(value: str) -> str:
    return "".join(chr(int(code, 16)) for code in re.findall(r"U\+([0-9A-F]+)", value))


def counts() -> dict[str, int]:
    """How often each character occurs in the corpus of Xiandai Hanyu Pinlu Cidian."""
    readings = fields("Readings")["kHanyuPinlu"]
    return {char: sum(map(int, re.findall(r"\((\d+)\)", value))) for char, value in readings.items()}
