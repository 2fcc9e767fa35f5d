"""Everything that the page shows of a workspace."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from glyphforge import choices, storage, styles
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import character_of
from glyphforge.lineup import Lineup, read_lineup
from glyphforge.samples import BLOTTED, VARIANT, VERDICTS, WRONG, read_samples
from glyphforge.stages import build, calibration, freshness
from glyphforge.workspace import MANIFEST, Workspace, read_manifest

GLYPH_COLUMNS = "char", "origin", "picture", "doubt", "place"
SAMPLE_COLUMNS = "char", "file", "picture", "origin", "doubt", "problem", "kept", "used", "relabelled"


def stamp(workspace: Workspace) -> str:
    """Changes whenever the overview may have, and costs next to nothing."""
    folders = workspace.samples, workspace.edits
    manifests = (folder / MANIFEST for folder in (workspace.model, workspace.glyphs, workspace.fonts))
    files = workspace.root / choices.FILE, workspace.root / styles.FILE, workspace.checks / VERDICTS
    return storage.fingerprint([path.exists() and path.stat().st_mtime_ns for path in (*folders, *manifests, *files)])


def overview(workspace: Workspace, settings: Settings) -> dict[str, Any]:
    """Glyphs and samples come as rows under one header, since there may be 27,000 of each."""
    lineup, limit = read_lineup(workspace), calibration.read_calibration(workspace).redraw_above
    manifest = read_manifest(workspace.glyphs)
    drawn, glyphs_are_current = manifest.get("glyphs", {}), freshness.glyphs_are_current(workspace, settings)
    return {
        "name": workspace.name,
        "generation": [manifest.get("fingerprint"), manifest.get("finished"), len(drawn)],
        "limit": limit,
        "region": settings.region or lineup.region,
        "source": storage.fingerprint(str(settings.source), settings.region or lineup.region),
        "hasModel": bool(read_manifest(workspace.model)),
        "glyphsAreCurrent": glyphs_are_current,
        "font": font_of(workspace, settings, glyphs_are_current),
        "glyphs": [GLYPH_COLUMNS, *glyph_rows(workspace, lineup, drawn)],
        "samples": [SAMPLE_COLUMNS, *sample_rows(workspace)],
    }


def glyph_rows(workspace: Workspace, lineup: Lineup, drawn: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    folders = {"generated": workspace.glyphs.name, "edited": workspace.edits.name}
    for char, entry in lineup.glyphs.items():
        picture = f"{folders.get(entry.origin, workspace.samples.name)}/{entry.image.name}?v={entry.digest}"
        finding = drawn[char] if entry.origin == "generated" else {}
        yield char, entry.origin, picture, finding.get("doubt"), finding.get("place")


def sample_rows(workspace: Workspace) -> Iterator[tuple[Any, ...]]:
    records, folder = read_manifest(workspace.samples).get("samples", {}), workspace.samples.name
    problems = {WRONG: "wrong", BLOTTED: "blotted", VARIANT: "variant"}
    for sample in read_samples(workspace):
        name = sample.path.name
        problem = problems.get(sample.remark, "")
        picture, origin = f"{folder}/{name}?v={sample.digest}", records.get(name, {}).get("origin", "")
        relabelled = sample.char != character_of(name)
        yield sample.char, name, picture, origin, sample.doubt, problem, sample.kept, sample.reaches_font, relabelled


def font_of(workspace: Workspace, settings: Settings, glyphs_are_current: bool) -> dict[str, Any] | None:
    try:
        shown = build.built_fonts(workspace, "ttf", "otf", "woff2")[-1]
    except GlyphforgeError:
        return None
    version = shown.stat().st_mtime_ns
    return {
        "file": shown.name,
        "version": str(version),
        "characters": characters_in(shown, version),
        "downloads": downloads(workspace),
        "isCurrent": glyphs_are_current and build.is_built(workspace, settings),
    }


def downloads(workspace: Workspace) -> list[str]:
    """The last build's fonts, with their licence."""
    return sorted(read_manifest(workspace.fonts).get("digests", {}))


@lru_cache(maxsize=1)
def characters_in(path: Path, version: int) -> str:
    from glyphforge.fonts.reading import open_face

    return "".join(open_face(path, index=0, cached=False).characters)
