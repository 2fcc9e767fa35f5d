"""Write the character lists in charsets/ from Python's codecs, Unihan and the source font."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import unihan

from glyphforge.glyph import is_ideograph
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.imaging.strokes import edges_of, length_of
from glyphforge.resources import CHARSETS

ASCII = "".join(map(chr, range(0x20, 0x7F)))
AS_TYPED = "·—〇"  # the codecs map the first two to U+30FB and U+2015, and GB2312 has no 〇
PUNCTUATION = "\u3000、。·…—‘’“”〔〕〈〉《》「」『』【】！（），：；？～"
JOYO_ALTERNATES = "U+"
OUTLINES = {"crowded": (2500, 2900), "dense": (2900, 9999)}  # pixels of outline, in a glyph of 256 px


def decoded(codec: str, first: int, last: int) -> str:
    """The two-byte codes in a range, less the private use area."""
    chars = (code.to_bytes(2).decode(codec, "replace") for code in range(first, last + 1))
    return "".join(char for char in chars if len(char) == 1 and char != "\ufffd" and not "\ue000" <= char <= "\uf8ff")


def span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def not_hanzi(chars: str) -> str:
    return "".join(char for char in chars if not is_ideograph(char))


def write(name: str, header: list[str], chars: Iterable[str]) -> None:
    text = "".join(dict.fromkeys(chars))
    lines = [f"# {line}" for line in header] + [text[start : start + 50] for start in range(0, len(text), 50)]
    (CHARSETS / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def write_set(name: str, description: str, region: str, origin: str, chars: str) -> None:
    extras = AS_TYPED if region in ("sc", "tc") else ""
    header = [f"description: {description}", f"region: {region}", f"origin: {origin}"]
    write(f"{name}.txt", header, sorted(set(ASCII + extras + chars)))


def write_sets() -> None:
    mappings = unihan.fields("OtherMappings")
    gb2312, big5, jis = (
        decoded("gb2312", 0xA1A1, 0xF7FE),
        decoded("cp950", 0xA140, 0xF9D5),
        decoded("euc_jp", 0xA1A1, 0xF4A6),
    )
    big5 = "".join(char for char in big5 if not 0xC6A1 <= int.from_bytes(char.encode("cp950")) <= 0xC8FE)
    level_1, symbols = decoded("gb2312", 0xB0A1, 0xD7F9), not_hanzi(gb2312)
    # The gbk codec lacks the 80 hanzi and parts that GBK kept in the private use area, at FE50 to FEA0.
    gbk = gb2312 + decoded("gbk", 0x8140, 0xFEFE) + decoded("gb18030", 0xFE50, 0xFEA0) + span(0x9FB4, 0x9FBB)
    gbk += "\U00020087\U00020089\U000200cc\U000215d7\U0002298f\U000241fe"
    gb18030 = span(0x3400, 0x4DB5) + span(0x4E00, 0x9FA5) + symbols + not_hanzi(decoded("gb18030", 0x8140, 0xFEFE))
    joyo = "".join(char for char, value in mappings["kJoyoKanji"].items() if not value.startswith(JOYO_ALTERNATES))
    kana_and_marks = decoded("euc_jp", 0xA1A1, 0xA1FE) + decoded("euc_jp", 0xA4A1, 0xA5FE)
    common = decoded("cp950", 0xA440, 0xC67E)
    write_set("ascii", "Printable ASCII", "", "U+0020 to U+007E", "")
    write_set("gb2312", "Everyday Simplified Chinese, with its symbols", "sc", "Python's gb2312 codec", gb2312)
    write_set(
        "gb2312-level1", "GB2312's commoner hanzi, with its symbols", "sc", "Python's gb2312 codec", level_1 + symbols
    )
    write_set("gbk", "Simplified and Traditional Chinese", "sc", "Python's gbk and gb18030 codecs", gbk)
    write_set("gb18030", "GB18030-2000: the basic block and Extension A", "sc", "Python's gb18030 codec", gb18030)
    write_set(
        "tgh", "通用规范汉字表, with GB2312's symbols", "sc", "Unihan's kTGH", "".join(mappings["kTGH"]) + symbols
    )
    write_set("big5", "Traditional Chinese, with its symbols", "tc", "Python's cp950 codec", big5 + PUNCTUATION)
    write_set(
        "big5-common",
        "Big5's commoner hanzi, with its symbols",
        "tc",
        "Python's cp950 codec",
        common + not_hanzi(big5) + PUNCTUATION,
    )
    write_set(
        "joyo", "常用漢字, with kana and punctuation", "jp", "Unihan's kJoyoKanji", joyo + not_hanzi(kana_and_marks)
    )
    write_set("jis0208", "Japanese: JIS X 0208", "jp", "Python's euc_jp codec", jis)


def write_tables() -> None:
    counts, strokes = unihan.counts(), unihan.fields("IRGSources")["kTotalStrokes"]
    level = {char: int(value.split(":")[1]) for char, value in unihan.fields("OtherMappings")["kTGH"].items()}
    variants = unihan.fields("Variants")["kTraditionalVariant"]
    common = set(decoded("cp950", 0xA440, 0xC67E))
    chars = counts.keys() | level.keys() | common | set(decoded("gb2312", 0xB0A1, 0xF7FE))
    for char, value in variants.items():
        for form in common.intersection(unihan.characters_in(value)):
            level.setdefault(form, level.get(char, 9999))
    ranked = sorted(chars, key=lambda c: (-counts.get(c, 0), level.get(c, 9999), int(strokes[c].split()[0]), c))
    write(
        "frequency.table", ["Hanzi, commonest first: by Unihan's kHanyuPinlu, then kTGH, then kTotalStrokes."], ranked
    )
    rows = [char + unihan.characters_in(value) for char, value in variants.items()]
    header = "# A character, then its traditional forms. From Unihan's kTraditionalVariant.\n"
    (CHARSETS / "traditional.table").write_text(header + "\n".join(rows) + "\n", encoding="utf-8", newline="\n")
    syllables = defaultdict(str)
    for char in ranked:
        if reading := unihan.fields("Readings")["kMandarin"].get(char):
            syllables[unicodedata.normalize("NFD", reading.split()[0]).encode("ascii", "ignore").decode()] += char
    rows = [f"{syllable} {chars}" for syllable, chars in sorted(syllables.items())]
    header = "# A syllable, then the hanzi that are read so. From Unihan's kMandarin.\n"
    (CHARSETS / "pinyin.table").write_text(header + "\n".join(rows) + "\n", encoding="utf-8", newline="\n")


def write_densities() -> None:
    source = Rasteriser(reference())
    hanzi = sorted(filter(is_ideograph, source.face.characters))
    lengths = {char: length_of(edges_of(source.render(char)[0] > 127)) for char in hanzi}
    for name, (least, most) in OUTLINES.items():
        header = f"Hanzi with {least} to {most} px of outline in the bundled source font, at 256 px."
        write(f"{name}.table", [header], (char for char, length in lengths.items() if least < length <= most))


if __name__ == "__main__":
    write_sets()
    write_tables()
    write_densities()
