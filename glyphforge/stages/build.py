"""Assemble the font from traced, original and borrowed outlines, in every format that is asked for."""

import os
from pathlib import Path
from typing import Any, get_args

from glyphforge import resources, storage
from glyphforge.config import Format, Settings
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.fonts import ufo_files
from glyphforge.fonts.identity import Identity, file_name
from glyphforge.lineup import Entry, Lineup, read_lineup
from glyphforge.report import Report
from glyphforge.workspace import Workspace, read_manifest, write_manifest

STYLES = "Regular", "Bold"
MAKERS = "fonts/*.py", "outlines/*.py", "imaging/raster.py", "stages/gathering.py", "stages/assembling.py"


def run(workspace: Workspace, settings: Settings) -> Report:
    lineup, manifest, work = read_lineup(workspace), read_manifest(workspace.fonts), workspace.root / "build"
    if not lineup.glyphs:
        raise GlyphforgeError(f"{workspace.root} has no glyphs yet. Run `glyphforge prepare` with your samples.")
    sample_fonts = fonts_behind(workspace, lineup)
    identity = Identity(
        family_for(workspace, settings, sample_fonts),
        settings.family_zh,
        region=settings.region or lineup.region,
        version=settings.font_version,
        designer=settings.designer,
    )
    made = [name for name in manifest.get("made", []) if (workspace.fonts / name).exists()]
    formats = formats_for(identity.family, settings, made)
    edits = {style: edited_ufos(workspace, identity.family, style, work) for style in formats}
    model, code = read_manifest(workspace.model), code_version()
    fingerprint = storage.fingerprint(
        code,
        vars(identity),
        formats,
        [[(path.name, digest) for path, digest in ufos.items()] for ufos in edits.values()],
        "".join(entry.char + entry.origin + entry.digest for entry in entries(lineup)),
        (lineup.wanted, sample_fonts, read_manifest(workspace.outlines).get("fingerprint")),
        (bool(model), model.get("pretrained"), settings.copyright, settings.licence),
        (settings.companion or resources.COMPANION_FONT, settings.source or resources.SOURCE_FONT),
        os.environ.get("SOURCE_DATE_EPOCH"),
    )
    if manifest.get("fingerprint") == fingerprint and is_intact(workspace, manifest):
        return report(workspace, manifest)

    from glyphforge.fonts.memo import remembering
    from glyphforge.stages.assembling import Order, assemble

    order = Order(
        identity, formats, {style: list(ufos) for style, ufos in edits.items()}, work, bool(model.get("pretrained"))
    )
    # Names are claimed first, so that a file which a killed build left is refreshed by the next.
    made = sorted(
        {*made, *(file_name(identity.family, style, format) for style in formats for format in formats[style])}
    )
    write_manifest(workspace.fonts, **manifest | {"fingerprint": "", "made": made})
    with remembering(work, code) as memo:
        built = assemble(workspace, settings, lineup, order, memo)
    write_manifest(workspace.fonts, fingerprint, **built, made=sorted({*made, *built["fonts"]}))
    return report(workspace, built)


def entries(lineup: Lineup) -> list[Entry]:
    return [*lineup.glyphs.values(), *(entry for others in lineup.alternates.values() for entry in others)]


def fonts_behind(workspace: Workspace, lineup: Lineup) -> list[tuple[str, int]]:
    """The sample fonts whose outlines are used, each with its face."""
    records = read_manifest(workspace.samples).get("samples", {})
    used = (records[entry.image.name] for entry in entries(lineup) if entry.origin == "font")
    return sorted({(record["font"], record.get("face") or 0) for record in used})


def family_for(workspace: Workspace, settings: Settings, sample_fonts: list[tuple[str, int]]) -> str:
    """A completed font must not pass for its original."""
    family = (settings.family or workspace.name).strip()
    if sample_fonts:
        from glyphforge.fonts.reading import is_called

        if any(is_called(workspace.inside(path), face, family) for path, face in sample_fonts):
            if settings.family:
                raise UsageError(f"The sample font is already called {family}. Give its completion another --family.")
            return f"{family} Completed"
    return family


def formats_for(family: str, settings: Settings, made: list[str]) -> dict[str, list[str]]:
    """By style: those asked for, and those that an earlier build left, which would otherwise go stale."""
    formats = {}
    for style in STYLES:
        asked = settings.format if style == "Regular" or "bold" in settings.weight else ()
        formats[style] = [kind for kind in get_args(Format) if kind in asked or file_name(family, style, kind) in made]
    return {style: kinds for style, kinds in formats.items() if kinds}


def edited_ufos(workspace: Workspace, family: str, style: str, records: Path) -> dict[Path, str]:
    """With a digest of each. Edits made under an earlier family name still count."""
    own = workspace.fonts / file_name(family, style, "ufo")
    earlier = [path for path in sorted(workspace.fonts.glob(f"*-{style}.ufo")) if path != own]
    paths = [*(path for path in earlier if ufo_files.record_copy(path, records).exists()), own]
    return {path: digest for path in paths if (digest := ufo_files.edits_digest(path, records))}


def code_version() -> str:
    """Whatever was worked out by other code is stale."""
    package = Path(resources.__file__).parent
    return storage.fingerprint([path for pattern in MAKERS for path in sorted(package.glob(pattern))])


def is_intact(workspace: Workspace, manifest: dict[str, Any]) -> bool:
    paths = {name: workspace.inside(f"fonts/{name}") for name in (*manifest["fonts"], *manifest["digests"])}
    return all(path.exists() for path in paths.values()) and all(
        storage.digest(paths[name].read_bytes()) == digest for name, digest in manifest["digests"].items()
    )


def built_fonts(workspace: Workspace, *formats: str) -> list[Path]:
    """The last build's files in the first of these formats that it has, Regular last."""
    paths = [workspace.inside(f"fonts/{name}") for name in read_manifest(workspace.fonts).get("fonts", [])]
    for format in formats:
        found = [path for path in paths if path.suffix == f".{format}" and path.is_file()]
        if any(path.stem.endswith("-Regular") for path in found):
            return found
    raise GlyphforgeError(f"{workspace.fonts} holds no built {formats[0].upper()} font. Run `glyphforge build`.")


def report(workspace: Workspace, built: dict[str, Any]) -> Report:
    files = [workspace.fonts / name for name in built["fonts"]]
    return Report(built["facts"] | {"fonts": list(map(str, files))}, built["summary"], files)
