"""Cut the bundled fonts from their originals.

    python scripts/make_fonts.py source /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc
    python scripts/make_fonts.py companion /usr/share/fonts/truetype/lxgw-wenkai/LXGWWenKai-Regular.ttf
    python scripts/make_fonts.py demo ma-shan-zheng-chinese-simplified-400-normal.woff2 --exclude test.ttf

The first two are in Debian's fonts-noto-cjk and fonts-lxgw-wenkai, the third in npm's @fontsource/ma-shan-zheng.
"""

import argparse
import unicodedata
from collections import defaultdict
from pathlib import Path

import unihan
from fontTools import subset
from fontTools.ttLib import TTFont
from fontTools.ttLib.woff2 import WOFF2FlavorData

from glyphforge.glyph import is_ideograph
from glyphforge.resources import DATA

SIMPLIFIED_CHINESE_FACE = 2
DEMO_SIZE = 300


def cut(font: TTFont, chars: list[str], **options: object) -> TTFont:
    subsetter = subset.Subsetter(subset.Options(hinting=False, name_IDs=["*"], name_languages=["*"], **options))
    subsetter.populate(text="".join(chars))
    subsetter.subset(font)
    return font


def without_hangul(font: TTFont) -> list[str]:
    chars = map(chr, font.getBestCmap())
    return [char for char in chars if not any(word in unicodedata.name(char, "") for word in ("HANGUL", "KOREAN"))]


def source(path: Path) -> TTFont:
    """Simplified forms by default; `locl` gives the Traditional and the Japanese."""
    font = TTFont(path, fontNumber=SIMPLIFIED_CHINESE_FACE, recalcBBoxes=False, recalcTimestamp=False)
    font["cmap"].tables = [table for table in font["cmap"].tables if table.format != 14]
    languages = [f"{script}.{language}" for script in ("DFLT", "hani") for language in ("dflt", "ZHS", "ZHT", "JAN")]
    return cut(
        font, without_hangul(font), layout_features=["locl", "vert"], layout_scripts=languages, desubroutinize=True
    )


def companion(path: Path) -> TTFont:
    font = TTFont(path, recalcTimestamp=False)
    # The original's name is reserved, so a cut may not bear it.
    font["name"].names = [record for record in font["name"].names if record.nameID in (0, 2, 5, 13, 14)]
    for name_id, name in (1, "Glyphforge Companion"), (4, "Glyphforge Companion"), (6, "GlyphforgeCompanion"):
        font["name"].setName(name, name_id, 3, 1, 0x409)
    return cut(font, [char for char in without_hangul(font) if not is_ideograph(char)], layout_features=["vert"])


def demo(path: Path, exclude: Path) -> TTFont:
    """The commonest character of every radical, then the second commonest, so that the parts are well covered."""
    font, counts = TTFont(path, recalcTimestamp=False), unihan.counts()
    allowed = set(map(chr, font.getBestCmap().keys() - TTFont(exclude).getBestCmap().keys()))
    by_radical = defaultdict(list)
    for char in sorted(allowed & counts.keys(), key=lambda char: (-counts[char], char)):
        if char.encode("gb2312", "ignore"):
            by_radical[unihan.fields("IRGSources")["kRSUnicode"][char].split(".")[0]].append(char)
    ranked = [(rank, -len(chars), char) for chars in by_radical.values() for rank, char in enumerate(chars)]
    return cut(font, [char for *_, char in sorted(ranked)[:DEMO_SIZE]], layout_features=[])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", choices=["source", "companion", "demo"])
    parser.add_argument("original", type=Path)
    parser.add_argument("--exclude", type=Path, help="a font of held-out characters, which the demo leaves out")
    args = parser.parse_args()
    if args.which == "demo":
        font = demo(args.original, args.exclude)
    else:
        font = {"source": source, "companion": companion}[args.which](args.original)
    font.flavor = "woff2"
    font.flavorData = WOFF2FlavorData(transformedTables=[])  # undoing the glyf transform is slow in Python
    font.save(DATA / f"{args.which}.woff2")


if __name__ == "__main__":
    main()
