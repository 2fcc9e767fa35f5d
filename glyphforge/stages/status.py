"""Say what a style has, what is stale, and what to run next."""

from collections import Counter

from glyphforge.config import Settings
from glyphforge.lineup import read_lineup
from glyphforge.report import Report
from glyphforge.samples import read_samples
from glyphforge.stages import build, check, freshness
from glyphforge.workspace import Workspace, read_manifest


def run(workspace: Workspace, settings: Settings) -> Report:
    glyphs, samples = read_lineup(workspace).glyphs, len(read_samples(workspace))
    origins = Counter(entry.origin for entry in glyphs.values())
    flagged = check.still_flagged(workspace)
    fonts = sorted(path for path in workspace.fonts.glob("*") if path.suffix in (".ttf", ".otf", ".woff2", ".ufo"))
    states = {
        "model": state(bool(read_manifest(workspace.model)), freshness.model_is_current(workspace, settings)),
        "glyphs": state(bool(read_manifest(workspace.glyphs)), freshness.glyphs_are_current(workspace, settings)),
        "font": state(
            bool(fonts), freshness.glyphs_are_current(workspace, settings) and build.is_built(workspace, settings)
        ),
    }
    if workspace.checkpoint.exists():
        states["model"] = "interrupted"
    commands = {"model": "train", "glyphs": "generate", "font": "build"}
    following = next(
        (commands[part] for part in states if states[part] != "current"), "review" if flagged else "install"
    )
    summary = [
        f"{workspace.name} ({workspace.root})",
        f"  samples  {samples:,}",
        f"  model    {states['model']}",
        f"  glyphs   {states['glyphs']}: {origins['generated']:,} generated, {len(flagged):,} flagged, "
        f"{origins['edited']:,} chosen by you",
        f"  font     {states['font']}" + (": " + ", ".join(path.name for path in fonts) if fonts else ""),
        f"  next     glyphforge {following}",
    ]
    counts = {"samples": samples, "generated": origins["generated"], "flagged": flagged}
    return Report({"name": workspace.name, **counts, **states, "fonts": fonts, "next": following}, summary)


def state(present: bool, current: bool) -> str:
    return "missing" if not present else "current" if current else "stale"
