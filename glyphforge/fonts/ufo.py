"""Writing a UFO, and reading hand edits back from it."""

import json
import plistlib
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import ufoLib2
from fontTools.pens.pointPen import SegmentToPointPen
from fontTools.ufoLib.filenames import userNameToFileName
from fontTools.ufoLib.glifLib import writeGlyphToString

from glyphforge import storage
from glyphforge.errors import GlyphforgeError
from glyphforge.fonts import layout, metrics, ufo_files
from glyphforge.fonts.identity import ENGLISH, WINDOWS_UNICODE, Identity
from glyphforge.fonts.memo import Memo
from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import Shape, Typeface
from glyphforge.outlines.outline import Outline

MIXERS = np.array([1_000_003**power % 2**40 for power in range(1, 9)])
INFO_READ_BACK = {"copyright": "copyright", "openTypeNameDesigner": "designer"}


def write_ufo(
    path: Path, records: Path, typeface: Typeface, identity: Identity, reach: metrics.Reach, memo: Memo
) -> None:
    """Written beside its place and then swapped in, so that a kill never leaves one that looks edited."""
    partial, previous = path.with_name(f".{path.name}.partial"), path.with_name(f".{path.name}.previous")
    for folder in partial, previous:
        shutil.rmtree(folder, ignore_errors=True)
    info, features = font_info(typeface, identity, reach), layout.feature_file(typeface)
    ufoLib2.Font(info=info, features=features, lib={"public.glyphOrder": typeface.order}).save(partial)
    codes, files, taken, marks = code_points(typeface), {}, set(), {}  # type: ignore[var-annotated]
    for name, shape in typeface.with_every_shape().shapes.items():
        files[name] = userNameToFileName(name, taken, suffix=".glif")
        taken.add(files[name].lower())
        (partial / "glyphs" / files[name]).write_bytes(glif(name, shape, codes[name], typeface, memo))
        marks[name] = mark(shape.outline, shape.advance, codes[name])
    (partial / "glyphs" / "contents.plist").write_bytes(plistlib.dumps(files))
    written = {"files": ufo_files.file_digests(partial), "glyphs": marks, "features": features}
    record = json.dumps(written | {key: getattr(info, key) for key in INFO_READ_BACK}, sort_keys=True).encode()
    storage.write_bytes(partial / ufo_files.RECORD, record)
    if path.exists():
        path.rename(previous)
    partial.rename(path)
    storage.write_bytes(ufo_files.record_copy(path, records), record)
    shutil.rmtree(previous, ignore_errors=True)


def code_points(typeface: Typeface) -> dict[str, list[int]]:
    codes = defaultdict(list)
    for char, name in sorted(typeface.names.items()):
        codes[name].append(ord(char))
    return codes


def glif(name: str, shape: Shape, codes: list[int], typeface: Typeface, memo: Memo) -> bytes:
    origin, height = shape.vertical or (typeface.fit.top, typeface.fit.em)
    glyph = SimpleNamespace(width=shape.advance, height=height, unicodes=codes, lib={"public.verticalOrigin": origin})

    def text() -> bytes:
        return writeGlyphToString(
            name, glyph, lambda pen: shape.outline.draw(SegmentToPointPen(pen)), validate=False
        ).encode()

    return memo.data(f"glif {name} {shape.key} {vars(glyph)}", text)


def mark(outline: Outline, advance: float, codes: list[int]) -> str:
    """The same for the same glyph, wherever an editor starts its contours and in whatever order."""
    segments = np.sort(outline.segments.round().astype(np.int64).reshape(-1, 8) @ MIXERS)
    return f"{zlib.crc32(segments.astype('<i8').tobytes()):x} {round(advance)} {sorted(codes)}"


def font_info(typeface: Typeface, identity: Identity, reach: metrics.Reach) -> ufoLib2.objects.Info:
    fit, (major, minor) = typeface.fit, f"{float(identity.version):.3f}".split(".")
    platform, encoding = WINDOWS_UNICODE
    return ufoLib2.objects.Info(
        familyName=identity.english,
        styleName=identity.style,
        styleMapFamilyName=identity.english,
        styleMapStyleName=identity.style.lower(),
        postscriptFontName=identity.postscript,
        versionMajor=int(major),
        versionMinor=int(minor),
        copyright=identity.copyright or None,
        openTypeNameDesigner=identity.designer,
        openTypeNameLicense=identity.licence or None,
        openTypeNameLicenseURL=identity.licence_url or None,
        openTypeNameRecords=[
            {"nameID": name_id, "platformID": platform, "encodingID": encoding, "languageID": language, "string": text}
            for (name_id, language), text in identity.records().items()
            if language != ENGLISH
        ],
        unitsPerEm=fit.em,
        ascender=fit.top,
        descender=fit.top - fit.em,
        xHeight=metrics.height_of("x", typeface) or fit.units(500),
        capHeight=metrics.height_of("H", typeface) or fit.units(700),
        openTypeHheaAscender=reach.ascent,
        openTypeHheaDescender=-reach.descent,
        openTypeHheaLineGap=0,
        openTypeOS2WinAscent=reach.ascent,
        openTypeOS2WinDescent=reach.descent,
        openTypeOS2TypoAscender=fit.top,
        openTypeOS2TypoDescender=fit.top - fit.em,
        openTypeOS2TypoLineGap=0,
        openTypeOS2Type=[],
        openTypeOS2WeightClass=identity.weight_class,
        openTypeOS2CodePageRanges=metrics.code_page_bits(typeface, identity.region),
        openTypeVheaVertTypoAscender=fit.em // 2,
        openTypeVheaVertTypoDescender=-(fit.em // 2),
        openTypeVheaVertTypoLineGap=0,
    )


def read_back(path: Path, records: Path, typeface: Typeface, identity: Identity, reshaper: Reshaper) -> Identity:
    """Apply what differs from the UFO as it was written. Its other glyphs go on following the workspace."""
    record = ufo_files.read_record(path, records)
    try:
        font = ufoLib2.Font.open(path, validate=False)
        apply_edits(path, font, record, typeface, reshaper)
    except GlyphforgeError:
        raise
    except Exception as error:  # a damaged UFO can fail in any way inside the parser
        cause = " ".join(str(error).split())[:160]
        raise GlyphforgeError(
            f"{path} cannot be read back: {cause}. Mend it, or move it out of that folder."
        ) from error
    changed = {
        field: getattr(font.info, key)
        for key, field in INFO_READ_BACK.items()
        if getattr(font.info, key) not in (None, record.get(key))
    }
    return replace(identity, **changed)


def apply_edits(path: Path, font: ufoLib2.Font, record: dict[str, Any], typeface: Typeface, reshaper: Reshaper) -> None:
    def take(name: str, outline: Outline, codes: list[int]) -> None:
        key = f"edit {storage.digest(outline.segments.tobytes() + outline.ends.tobytes())}"
        typeface.put(
            name, reshaper.made(key, lambda: outline, max(0, font[name].width)), "".join(map(chr, codes)), "ufo"
        )

    if font.info.unitsPerEm not in (None, typeface.fit.em):
        raise ValueError(f"its em is {font.info.unitsPerEm} units, not {typeface.fit.em}")
    for name in record.get("glyphs", {}).keys() - font.keys() - {".notdef"}:
        typeface.remove(name)
    for name, outline in edited_glyphs(path, font, record):
        take(name, outline, font[name].unicodes)
    if (features := font.features.text or "").split() != record.get("features", "").split():
        if re.search(r"^[^#\n]*\binclude\s*\(", features, re.MULTILINE):
            raise ValueError("features.fea includes another file, whose text belongs in it")
        typeface.features = features
        for name in sorted(font.keys() - set(typeface.order)):  # gone from the font, but the features may name them
            take(name, drawn(font, name), [])
    if font.kerning and not re.search(r"feature\s+kern\b", typeface.features or ""):
        typeface.kerning = layout.feature("kern", kerning_rules(font, set(typeface.order)))


def edited_glyphs(path: Path, font: ufoLib2.Font, record: dict[str, Any]) -> Iterator[tuple[str, Outline]]:
    now, before = ufo_files.file_digests(path), record.get("files", {})
    for name, file in plistlib.loads((path / "glyphs" / "contents.plist").read_bytes()).items():
        if name not in record.get("glyphs", {}) or now[f"glyphs/{file}"] != before.get(f"glyphs/{file}"):
            outline = drawn(font, name)
            if mark(outline, font[name].width, font[name].unicodes) != record.get("glyphs", {}).get(name):
                yield name, outline


def drawn(font: ufoLib2.Font, name: str) -> Outline:
    return Outline.from_drawing(font[name].draw, font)


def kerning_rules(font: ufoLib2.Font, known: set[str]) -> list[str]:
    """Exceptions come before the groups' pairs, as the first match wins."""
    rules = []
    for pair, value in font.kerning.items():
        grouped = [side in font.groups for side in pair]
        sides = [[f"\\{name}" for name in font.groups.get(side, [side]) if name in known] for side in pair]
        if all(sides):
            left, right = (f"[{' '.join(names)}]" if is_group else names[0] for names, is_group in zip(sides, grouped))
            rules.append((grouped, f"{'enum ' * (sum(grouped) == 1)}pos {left} {right} {round(value)};"))
    return [rule for _, rule in sorted(rules)]
