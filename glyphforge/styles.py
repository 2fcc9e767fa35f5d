"""Finding the style that a command means, and the settings that stay with it."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError, UsageError, suggestion
from glyphforge.recipes import PATHS, checked
from glyphforge.workspace import FORMAT, MANIFEST, Workspace, read_manifest

FILE = "settings.json"
REMEMBERED = [field.name for field in fields(Settings) if field.metadata["remembered"]]


def existing(output_dir: Path) -> list[str]:
    return sorted(unquote(path.parent.parent.name) for path in output_dir.glob(f"*/samples/{MANIFEST}"))


def find_workspace(settings: Settings, creating: bool) -> Workspace:
    """A command that brings samples may start a style. Any other needs one that is there."""
    names, name = existing(settings.output_dir), settings.name
    if name is None and creating and settings.samples:
        first = settings.samples[0].resolve()
        name = first.name if first.is_dir() else first.stem
    if name is None and len(names) > 1:
        raise UsageError(f"{settings.output_dir} holds several styles. Choose with --name from: {', '.join(names)}.")
    if name is None and not names:
        raise GlyphforgeError(f"{settings.output_dir} holds no style yet. Start with `glyphforge train SAMPLES`.")
    workspace = Workspace.named(settings.output_dir, names[0] if name is None else name)
    if not (creating and settings.samples) and not workspace.samples.is_dir():
        hint = suggestion(workspace.name, names) if names else "Start with `glyphforge train SAMPLES`."
        raise GlyphforgeError(f"{settings.output_dir} holds no style '{name}'. {hint}")
    return workspace


def recalled(workspace: Workspace, settings: Settings, given: dict[str, Any]) -> Settings:
    """Fill in what the style remembers and this command did not give."""
    stored = {k: v for k, v in read_manifest(workspace.root, FILE).items() if k in REMEMBERED and k not in given}
    past = checked(Settings, stored, str(workspace.root / FILE))
    values: dict[str, Any] = {key: getattr(past, key) for key in stored}
    values |= {key: workspace.inside(str(values[key])) for key in values.keys() & PATHS}
    return replace(settings, **values)


def remember(workspace: Workspace, settings: Settings) -> None:
    values = {key: getattr(settings, key) for key in REMEMBERED if getattr(settings, key) != getattr(Settings, key)}
    values |= {key: workspace.keep(values[key]) for key in values.keys() & PATHS}
    content = {"format": FORMAT, **{k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}}
    if content != storage.read_json(workspace.root / FILE):
        storage.write_json(workspace.root / FILE, content)
