"""Checking the samples themselves, and learning from them how much doubt is normal for the hand."""

from statistics import median
from typing import TYPE_CHECKING

from glyphforge import progress, storage
from glyphforge.config import Settings
from glyphforge.glyph import is_ideograph, read_png
from glyphforge.report import Report, listed
from glyphforge.samples import VERDICTS, Sample, read_samples
from glyphforge.stages import freshness
from glyphforge.workspace import FORMAT, Workspace, read_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.raster import Rasteriser

WRONG, BLOTTED = "looks like another character", "is blotted"
FLAG_FLOOR = 0.0  # below even odds nothing is flagged, however neat the hand
WRONG_FLOOR, WRONG_ABOVE_USUAL = 1.5, 4.0
BLOT_RATIO = 1.75


def source_rasteriser(settings: Settings, region: str) -> "Rasteriser":
    from glyphforge.fonts.reading import open_face
    from glyphforge.imaging.raster import Rasteriser

    return Rasteriser(open_face(freshness.source_font(settings), region=region))


def audited(workspace: Workspace, settings: Settings) -> list[Sample]:
    """The samples with their verdicts. Only new ones are looked at."""
    samples, stored = read_samples(workspace), read_manifest(workspace.checks, VERDICTS)
    region = settings.region or "sc"
    fingerprint = storage.fingerprint(freshness.DRAWING_VERSION, settings.source, region)
    known = stored["measures"] if stored.get("fingerprint") == fingerprint else {}
    hanzi = {sample.key: sample for sample in samples if is_ideograph(sample.char)}
    if stored and known.keys() == hanzi.keys():
        return samples
    measures = {key: known[key] for key in hanzi if key in known}
    measures |= measured([sample for key, sample in hanzi.items() if key not in known], settings, region)
    verdicts = judged({key: measure for key, measure in measures.items() if measure})
    content = {"fingerprint": fingerprint, "measures": measures, "verdicts": verdicts, "limit": doubt_limit(verdicts)}
    storage.write_json(workspace.checks / VERDICTS, {"format": FORMAT, **content}, indent=None)
    return read_samples(workspace)


def measured(samples: list[Sample], settings: Settings, region: str) -> dict[str, list[float]]:
    """Doubt, wrongness and the thickest ink of each. Nothing, for a character that the source font lacks."""
    from glyphforge.imaging.strokes import thickest
    from glyphforge.ml.devices import pick_device
    from glyphforge.ml.inspection import inspect

    source, device = source_rasteriser(settings, region), pick_device(settings.device)
    known = [sample for sample in samples if sample.char in source.face.characters]
    measures: dict[str, list[float]] = {sample.key: [] for sample in samples}
    with progress.track("Checking the samples", len(known)) as advance:
        found = inspect([sample.char for sample in known], lambda at: read_png(known[at].path), source, device)
        for finding, sample in zip(found, known):
            measures[sample.key] = [finding.doubt, finding.wrongness, thickest(read_png(sample.path))]
            advance(1)
    return measures


def judged(measures: dict[str, list[float]]) -> dict[str, tuple[float, str]]:
    """Each sample is judged against what is usual for this hand."""
    if not measures:
        return {}
    _, usual_wrongness, usual_thickness = map(median, zip(*measures.values()))
    wrong_above = max(WRONG_FLOOR, usual_wrongness + WRONG_ABOVE_USUAL)
    return {
        key: (doubt, WRONG if wrongness > wrong_above else BLOTTED if thickness > BLOT_RATIO * usual_thickness else "")
        for key, (doubt, wrongness, thickness) in measures.items()
    }


def doubt_limit(verdicts: dict[str, tuple[float, str]]) -> float:
    """A glyph is flagged above this. A running hand joins strokes in most of its samples, which raises it."""
    doubts = sorted(doubt for doubt, problem in verdicts.values() if not problem)
    return max(FLAG_FLOOR, doubts[len(doubts) * 3 // 4]) if doubts else FLAG_FLOOR


def flag_limit(workspace: Workspace) -> float:
    return read_manifest(workspace.checks, VERDICTS).get("limit", FLAG_FLOOR)


def is_variant(sample: Sample, limit: float) -> bool:
    """The right character, but with other strokes than the source font's: an old form, or a bad crop."""
    return not sample.problem and sample.kept is None and sample.doubt > limit + 1.5


def report(samples: list[Sample], limit: float) -> Report:
    doubtful = sorted(samples, key=lambda sample: -sample.doubt)
    rejected = [sample for sample in doubtful if sample.problem and sample.kept is None]
    variants = [sample for sample in doubtful if is_variant(sample, limit)]
    summary = [
        f"Left out {len(chars)} of the samples, since each {problem}: {listed(chars)}"
        for problem in (WRONG, BLOTTED)
        if (chars := [sample.char for sample in rejected if sample.problem == problem])
    ]
    if rejected:
        summary.append("They are generated instead, unless they are a font's own. `glyphforge review` can keep them.")
    if variants:
        chars = [sample.char for sample in variants]
        summary.append(f"{len(chars)} samples differ in their strokes and count less in training: {listed(chars)}")
    suspects = [
        {"file": s.path.name, "char": s.char, "reason": s.problem or "has other strokes", "used": not s.problem}
        for s in rejected + variants
    ]
    return Report({"suspect_samples": suspects}, summary)
