"""Small fonts and workspaces, made from the bundled fonts."""

import io
from functools import cache

import numpy as np
import uharfbuzz as hb
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.ttProgram import Program
from PIL import Image, ImageDraw, ImageFont

import glyphforge
from glyphforge import charset, storage
from glyphforge.config import Settings
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import encode_png, file_name, glyph_name
from glyphforge.imaging.raster import Rasteriser
from glyphforge.resources import COMPANION_FONT, DEMO_SAMPLES, SOURCE_FONT
from glyphforge.stages import freshness
from glyphforge.workspace import Workspace, write_manifest

HANZI = "的是在有和人中大国我"
FEATURES = """
languagesystem DFLT dflt; languagesystem latn dflt;
feature liga { sub uni0066 uni0069 by uniFB01; } liga;
feature kern { pos uni0041 uni0056 -90; } kern;
"""


@cache
def rasteriser(path=DEMO_SAMPLES):
    return Rasteriser(open_face(path))


def picture(char):
    font = DEMO_SAMPLES if char in rasteriser().face.characters else SOURCE_FONT
    return encode_png(rasteriser(font).render(char)[0])


def box(pen):
    for corners in [(99, 0), (99, 700), (900, 700), (900, 0)], [(150, 50), (850, 50), (850, 650), (150, 650)]:
        pen.moveTo(corners[0])
        for corner in corners[1:]:
            pen.lineTo(corner)
        pen.closePath()


def small_font(chars=HANZI, cff=False, em=1000, family="Plain", scale=1.0, lift=0, boxes="", blanks="", licence="OFL"):
    """Hinted. Its hanzi are the demo's, drawn at `scale` and raised by `lift` thousandths."""
    builder, glyphs, advances = FontBuilder(em, isTTF=not cff), {}, {}
    names = {char: glyph_name(char) for char in chars + boxes + blanks}
    for char, name in {"": ".notdef", **names}.items():
        face = rasteriser().face if char in rasteriser().face.characters else rasteriser(COMPANION_FONT).face
        advance = advances[name] = round((face.advance(char) if char and char in chars else 1000) * em / 1000)
        pen, size = T2CharStringPen(advance, None) if cff else TTGlyphPen(None), scale * em / 1000
        if char and char in chars:
            face.draw(char, TransformPen(pen, (size, 0, 0, size, advance * (1 - scale) / 2, lift * em / 1000)))
        elif char and char in boxes:
            box(pen)
        glyphs[name] = pen.getCharString() if cff else pen.glyph()
        if cff:
            glyphs[name].program[1:1] = [0, 20, "hstem"]
        else:
            glyphs[name].program = Program()
            glyphs[name].program.fromAssembly("SVTCA[0]")
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(char): name for char, name in names.items()})
    if cff:
        builder.setupCFF("Plain-Regular", {}, glyphs, {"BlueValues": [0, 20], "nominalWidthX": 0})
        lefts = {name: round((glyph.calcBounds(None) or [0])[0]) for name, glyph in glyphs.items()}
    else:
        builder.setupGlyf(glyphs)
        lefts = {name: glyph.xMin for name, glyph in glyphs.items()}
    builder.setupHorizontalMetrics({name: (advances[name], lefts[name]) for name in glyphs})
    builder.setupHorizontalHeader(ascent=round(0.9 * em), descent=round(-0.2 * em))
    builder.setupNameTable(
        {"familyName": family, "styleName": "Regular", "copyright": "Copyright Plain", "licenseDescription": licence}
    )
    builder.setupOS2()
    builder.setupPost()
    if set("fiﬁAV") <= set(chars):
        addOpenTypeFeaturesFromString(builder.font, FEATURES)
    return builder.font


def saved(font, path):
    font.save(path)
    return path


class Style:
    """A workspace whose generated glyphs are put in by hand, so that no model is needed."""

    def __init__(self, folder, samples=HANZI):
        self.options = {"name": "hand", "output_dir": folder / "outputs"}
        self.workspace = Workspace.named(folder / "outputs", "hand")
        self.fonts = self.workspace.fonts
        if isinstance(samples, str):
            for number, char in enumerate(samples):
                storage.write_bytes(
                    self.workspace.samples / file_name(char, samples[: number + 1].count(char)), picture(char)
                )
            write_manifest(self.workspace.samples, "", samples={})
        else:
            glyphforge.prepare(*samples, **self.options)

    def generated(self, chars="", sets=(), text="", region="sc"):
        glyphs = {}
        for char in chars:
            storage.write_bytes(self.workspace.glyphs / file_name(char), picture(char))
            glyphs[char] = {"digest": storage.digest(picture(char))}
        wanted = charset.resolve(sets, text + chars).characters
        fingerprint = freshness.glyphs_fingerprint(self.workspace, Settings(), region)
        write_manifest(self.workspace.glyphs, fingerprint, glyphs=glyphs, wanted=wanted, region=region, finished=True)
        return self

    def edit(self, char, looks_like):
        storage.write_bytes(self.workspace.edits / file_name(char), picture(looks_like))

    def build(self, **options):
        return glyphforge.build(**self.options | options)

    def font(self, name="hand-Regular.ttf"):
        return TTFont(io.BytesIO((self.fonts / name).read_bytes()))


def drawing(font, char):
    glyphs = font.getGlyphSet()
    pen = DecomposingRecordingPen(glyphs)
    glyphs[font.getBestCmap()[ord(char)]].draw(pen)
    return pen.value


def shaped(path, text, direction="ltr", **features):
    """Glyph numbers with their positions."""
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = direction
    hb.shape(hb.Font(hb.Face(path.read_bytes())), buffer, features)
    return [(info.codepoint, place.position) for info, place in zip(buffer.glyph_infos, buffer.glyph_positions)]


def rendered(path, char):
    image = Image.new("L", (300, 300))
    font = ImageFont.truetype(io.BytesIO(path.read_bytes()), 200, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(image).text((50, 220), char, fill=255, font=font, anchor="ls")
    return np.asarray(image) > 127


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()
