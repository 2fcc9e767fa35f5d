"""List the glyphs that may have a wrong stroke, worst first."""

from pathlib import Path

from glyphforge import progress, storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import character_of, is_ideograph
from glyphforge.lineup import read_lineup
from glyphforge.report import Report, listed
from glyphforge.stages import audit, calibration
from glyphforge.stages.portfolio import Portfolio
from glyphforge.workspace import Workspace, is_current, read_manifest, write_manifest


def run(workspace: Workspace, settings: Settings) -> Report:
    samples = audit.audited(workspace, settings)
    check = calibration.calibrated(workspace, settings, samples)
    if settings.images:
        doubts, notes = doubts_in(settings.images, workspace, settings)
        return notes + verdict(doubts, check.limit, settings)
    drawn, limit = judged_glyphs(workspace, settings, check), check.redraw_above
    in_font = read_lineup(workspace).glyphs.values()
    doubts = {entry.char: drawn[entry.char]["doubt"] for entry in in_font if entry.origin == "generated"}
    report = verdict(doubts, limit, settings)
    fingerprint = storage.fingerprint(report["flagged"], limit)
    if not is_current(workspace.checks, fingerprint):
        write_manifest(workspace.checks, fingerprint, flagged=report["flagged"], limit=limit)
    return audit.report(samples) + report


def judged_glyphs(workspace: Workspace, settings: Settings, check: calibration.Calibration) -> dict[str, dict]:
    manifest = read_manifest(workspace.glyphs)
    if manifest and manifest.get("judge") != check.identity:
        portfolio = Portfolio(workspace, settings)
        portfolio.judge_with(check, workspace, settings)
        portfolio.save(finished=True)
        manifest = read_manifest(workspace.glyphs)
    return manifest.get("glyphs", {})


def still_flagged(workspace: Workspace) -> list[str]:
    """What the last check flagged, less what the user has chosen or written since."""
    glyphs, flagged = read_lineup(workspace).glyphs, read_manifest(workspace.checks).get("flagged", [])
    return [char for char in flagged if char in glyphs and glyphs[char].origin == "generated"]


def doubts_in(folder: Path, workspace: Workspace, settings: Settings) -> tuple[dict[str, float], Report]:
    from glyphforge.imaging.foreign import foreign_glyphs

    inspector = audit.open_inspector(settings, calibration.verifier_of(workspace))
    named = [(char, path) for path in sorted(folder.glob("*")) if (char := character_of(path.name))]
    known = [(char, path) for char, path in named if is_ideograph(char) and char in inspector.source.face.characters]
    if not known:
        raise GlyphforgeError(f"{folder} holds no pictures of hanzi named like uni6C38.png. Give another --images.")
    chars, paths = [char for char, _ in known], [path for _, path in known]
    doubts: dict[str, float] = {}
    with progress.track("Checking", len(chars)) as advance:
        for finding, char in zip(inspector.inspect(chars, foreign_glyphs(paths, chars)), chars):
            doubts[char] = max(finding.doubt, doubts.get(char, finding.doubt))
            advance(1)
    unchecked = sorted({char for char, _ in named} - doubts.keys())
    notes = [f"Not checked, being no hanzi of the source font: {listed(unchecked)}"] if unchecked else []
    return doubts, Report({"unchecked": unchecked}, notes)


def verdict(doubts: dict[str, float], limit: float, settings: Settings) -> Report:
    flagged = sorted((char for char in doubts if doubts[char] > limit), key=lambda char: -doubts[char])
    summary = [f"Checked {len(doubts):,} glyphs: none is flagged."]
    if flagged:
        summary = [f"Checked {len(doubts):,} glyphs: {len(flagged):,} may be wrong, worst first: {listed(flagged)}"]
    if failed := settings.strict and len(flagged) > settings.max_flagged:
        summary.append(f"--strict allows {settings.max_flagged:,}. Fix or accept them with `glyphforge review`.")
    facts = {"checked": len(doubts), "flagged": flagged, "doubts": {char: doubts[char] for char in flagged}}
    return Report(facts, summary, gate_failed=failed)
