"""What the model and the generated glyphs depend on, and whether they still match it."""

from pathlib import Path

from glyphforge import resources, storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.samples import read_samples
from glyphforge.workspace import Workspace, read_manifest

DRAWING_VERSION = 1  # raise it only if glyphs that an earlier release drew must not be used again
CHECK_VERSION = 6  # raise it when a release judges differently


def samples_fingerprint(workspace: Workspace, settings: Settings) -> str:
    """What a model learnt from."""
    return storage.fingerprint(sorted((s.key, str(s.kept)) for s in read_samples(workspace)), settings.source)


def model_is_current(workspace: Workspace, settings: Settings) -> bool:
    return read_manifest(workspace.model).get("learnt_from") == samples_fingerprint(workspace, settings)


def glyphs_fingerprint(workspace: Workspace, settings: Settings, region: str) -> str:
    weights = read_manifest(workspace.model).get("weights")
    return storage.fingerprint(DRAWING_VERSION, weights, settings.source, region, settings.seed)


def glyphs_are_current(workspace: Workspace, settings: Settings) -> bool:
    manifest = read_manifest(workspace.glyphs)
    if not manifest:
        return True
    current = glyphs_fingerprint(workspace, settings, settings.region or manifest["region"])
    return manifest["finished"] and manifest["fingerprint"] == current


def require_current_glyphs(workspace: Workspace, settings: Settings) -> None:
    if not glyphs_are_current(workspace, settings):
        raise GlyphforgeError(
            f"The glyphs in {workspace.glyphs} are unfinished, or from another model, source font or seed. "
            "Run `glyphforge generate` first."
        )


def source_font(settings: Settings) -> Path:
    return settings.source or resources.SOURCE_FONT
