"""Assemble the font from traced, original and borrowed outlines, in every format that is asked for."""

import os
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Plan:
    """What to build."""

    lineup: Lineup
    identity: Identity
    formats: dict[str, list[str]]  # by style
    edited_ufos: dict[str, list[Path]]  # by style; later ones win
    pretrained: bool
    fingerprint: str

    @property
    def file_names(self) -> set[str]:
        return {file_name(self.identity.family, style, kind) for style, kinds in self.formats.items() for kind in kinds}


def run(workspace: Workspace, settings: Settings) -> Report:
    manifest = read_manifest(workspace.fonts)
    plan = plan_for(workspace, settings, manifest)
    if not plan.lineup.glyphs:
        raise GlyphforgeError(f"{workspace.root} has no glyphs yet. Run `glyphforge prepare` with your samples.")
    if is_carried_out(plan, workspace, manifest):
        return report(workspace, manifest)

    from glyphforge.fonts.memo import remembering
    from glyphforge.stages.assembling import assemble

    # Names are claimed first, so that a file which a killed build left is refreshed by the next.
    manifest.update(fingerprint="", made=sorted({*manifest.get("made", []), *plan.file_names}))
    write_manifest(workspace.fonts, **manifest)
    with remembering(work_folder(workspace), code_version()) as memo:
        built = assemble(workspace, settings, plan, memo)
    remove_outdated_licence(workspace, manifest, built)
    write_manifest(workspace.fonts, plan.fingerprint, **built, made=sorted({*manifest["made"], *built["fonts"]}))
    return report(workspace, built)


def is_built(workspace: Workspace, settings: Settings) -> bool:
    """Whether the font is up to date, in whichever formats it was built."""
    manifest = read_manifest(workspace.fonts)
    return is_carried_out(plan_for(workspace, replace(settings, format=()), manifest), workspace, manifest)


def work_folder(workspace: Workspace) -> Path:
    return workspace.root / "build"


def plan_for(workspace: Workspace, settings: Settings, manifest: dict[str, Any]) -> Plan:
    lineup, model = read_lineup(workspace), read_manifest(workspace.model)
    sample_fonts = fonts_behind(workspace, lineup)
    family, region = family_for(workspace, settings, sample_fonts), settings.region or lineup.region
    identity = Identity(family, settings.family_zh, "Regular", region, settings.font_version, settings.designer)
    made = [name for name in manifest.get("made", []) if (workspace.fonts / name).exists()]
    edits = {style: edited_ufos(workspace, family, style) for style in STYLES}
    fingerprint = storage.fingerprint(
        code_version(),
        vars(identity),
        [(path.name, digest) for ufos in edits.values() for path, digest in ufos.items()],
        "".join(entry.char + entry.origin + entry.digest for entry in entries(lineup)),
        (lineup.wanted, sample_fonts, read_manifest(workspace.outlines).get("fingerprint")),
        (bool(model), model.get("pretrained"), settings.copyright, settings.licence),
        (settings.companion or resources.COMPANION_FONT, settings.source or resources.SOURCE_FONT),
        os.environ.get("SOURCE_DATE_EPOCH"),
    )
    formats, edited = formats_for(family, settings, made), {style: list(ufos) for style, ufos in edits.items()}
    return Plan(lineup, identity, formats, edited, bool(model.get("pretrained")), fingerprint)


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


def edited_ufos(workspace: Workspace, family: str, style: str) -> dict[Path, str]:
    """With a digest of each. Edits made under an earlier family name still count."""
    own, records = workspace.fonts / file_name(family, style, "ufo"), work_folder(workspace)
    earlier = [path for path in sorted(workspace.fonts.glob(f"*-{style}.ufo")) if path != own]
    paths = [*(path for path in earlier if ufo_files.record_copy(path, records).exists()), own]
    return {path: digest for path in paths if (digest := ufo_files.edits_digest(path, records))}


def code_version() -> str:
    """Whatever was worked out by other code is stale."""
    package = Path(resources.__file__).parent
    return storage.fingerprint([path for pattern in MAKERS for path in sorted(package.glob(pattern))])


def is_carried_out(plan: Plan, workspace: Workspace, manifest: dict[str, Any]) -> bool:
    if manifest.get("fingerprint") != plan.fingerprint or not plan.file_names <= set(manifest["fonts"]):
        return False
    return all((workspace.fonts / name).exists() for name in manifest["fonts"]) and all(
        is_as_written(workspace, name, manifest) for name in manifest["digests"]
    )


def is_as_written(workspace: Workspace, name: str, manifest: dict[str, Any]) -> bool:
    path = workspace.inside(f"fonts/{name}")
    return path.is_file() and storage.digest(path.read_bytes()) == manifest["digests"][name]


def remove_outdated_licence(workspace: Workspace, before: dict[str, Any], after: dict[str, Any]) -> None:
    """When a family's terms change, two licence files would contradict each other."""
    if before.get("facts", {}).get("family") == after["facts"]["family"]:
        for name in {"OFL.txt", "LICENSE.txt"} & (before["digests"].keys() - after["digests"].keys()):
            if is_as_written(workspace, name, before):
                (workspace.fonts / name).unlink()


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
