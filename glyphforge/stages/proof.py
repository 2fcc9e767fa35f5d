"""Set a specimen in the built font, as a picture and as a self-contained page."""

from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.fonts.regions import REGIONS
from glyphforge.glyph import encode_png
from glyphforge.lineup import read_lineup
from glyphforge.report import Report
from glyphforge.resources import SOURCE_FONT
from glyphforge.stages.build import built_fonts
from glyphforge.workspace import Workspace, is_current, read_manifest, write_manifest

if TYPE_CHECKING:
    from glyphforge.fonts.reading import Face
    from glyphforge.imaging.specimen import Specimen

TEMPLATE = Path(__file__).with_suffix(".html")
SOURCES_IN_PAGE = 600


def run(workspace: Workspace, settings: Settings) -> Report:
    fonts, built = built_fonts(workspace, "ttf", "otf", "woff2"), read_manifest(workspace.fonts)
    flagged, source_font = read_manifest(workspace.checks).get("flagged", []), settings.source or SOURCE_FONT
    page, image = files = [workspace.proof / "proof.html", workspace.proof / "proof.png"]
    report = Report({"proof": list(map(str, files))}, [], files)
    fingerprint = storage.fingerprint(fonts, flagged, source_font, TEMPLATE)
    if is_current(workspace.proof, fingerprint) and page.exists() and image.exists():
        return report

    from glyphforge.fonts.reading import open_face
    from glyphforge.imaging.contact import png_bytes
    from glyphforge.imaging.raster import reference
    from glyphforge.imaging.specimen import choose, picture

    *bold, face = (open_face(path, 0, cached=False) for path in fonts)
    source, region = open_face(source_font, region=built["region"]), built["region"]
    lineup = read_lineup(workspace).glyphs
    generated = {char for char, entry in lineup.items() if entry.origin == "generated"}
    specimen = choose(built["facts"]["family"], face.characters, lineup.keys() - generated, generated, flagged)
    storage.write_bytes(
        image, png_bytes(picture(specimen, face, bold[0] if bold else None, source, reference(), region))
    )
    storage.write_bytes(page, html(specimen, fonts, source, region).encode())
    write_manifest(workspace.proof, fingerprint)
    return report


def html(specimen: "Specimen", fonts: list[Path], source: "Face", region: str) -> str:
    """The whole font is embedded, so that any text can be tried."""
    import jinja2

    from glyphforge.imaging.raster import Rasteriser
    from glyphforge.imaging.specimen import SIZES

    shown = [char for char in specimen.flagged[:SOURCES_IN_PAGE] if char in source.characters]
    return jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True, trim_blocks=True).render(
        specimen=specimen,
        fonts={weight: b64encode(path.read_bytes()).decode() for weight, path in zip((400, 700), reversed(fonts))},
        sources={
            char: b64encode(encode_png(ink)).decode() for char, ink in zip(shown, Rasteriser(source).render(shown))
        },
        language=REGIONS[region].html_language,
        sizes=SIZES,
        ord=ord,
    )
