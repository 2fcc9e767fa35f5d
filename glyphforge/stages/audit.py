"""Checking the samples themselves: wrong labels, blots and variant forms."""

from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from glyphforge import progress, resources, storage
from glyphforge.config import Settings
from glyphforge.glyph import is_ideograph, read_png
from glyphforge.report import Report, listed
from glyphforge.samples import BLOTTED, VARIANT, VERDICTS, WRONG, Sample, read_samples
from glyphforge.stages import freshness
from glyphforge.workers import process_pool
from glyphforge.workspace import FORMAT, Workspace, read_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.raster import Rasteriser
    from glyphforge.ml.inspection import Inspector

BLOT_RATIO, BLOT_PIXELS = 1.65, 8
STRANGER = 3.5  # of `Measure.misfit`


@dataclass(frozen=True)
class Measure:
    doubt: float
    wrongness: float
    likeness: float  # to its own character
    best_likeness: float  # to any common one
    thickness: float

    @property
    def misfit(self) -> float:
        """The verifier is strict with a running hand, and stroke directions overlook a changed radical. Both count.

        A wild glyph is unlike every character, where a mislabelled one is much like another.
        """
        return self.wrongness + 25 * (0.35 - self.likeness) + 12 * (self.best_likeness - 0.5)


def source_rasteriser(settings: Settings, region: str | None = None) -> "Rasteriser":
    from glyphforge.fonts.reading import open_face
    from glyphforge.imaging.raster import Rasteriser

    return Rasteriser(open_face(freshness.source_font(settings), region=region or settings.region or "sc"))


def open_inspector(settings: Settings, verifier: Path, region: str | None = None) -> "Inspector":
    from glyphforge.ml.devices import pick_device
    from glyphforge.ml.inspection import Inspector

    return Inspector(verifier, source_rasteriser(settings, region), pick_device(settings.device))


def run(workspace: Workspace, settings: Settings) -> Report:
    """For building straight after preparing. Another process looks, so that building itself needs no torch."""
    seen = read_manifest(workspace.checks, VERDICTS).get("measures", {})
    if all(s.key in seen or s.from_font or not is_ideograph(s.char) for s in read_samples(workspace)):
        return Report()
    with process_pool(1) as pool:
        return Report(summary=report(pool.submit(audited, workspace, settings).result()).summary)


def audited(workspace: Workspace, settings: Settings) -> list[Sample]:
    """The samples with their verdicts. Only new ones are looked at."""
    samples, stored = read_samples(workspace), read_manifest(workspace.checks, VERDICTS)
    fingerprint = storage.fingerprint(freshness.CHECK_VERSION, settings.source, settings.region)
    known = stored["measures"] if stored.get("fingerprint") == fingerprint else {}
    hanzi = {sample.key: sample for sample in samples if is_ideograph(sample.char)}
    if stored and known.keys() == hanzi.keys():
        return samples
    measures = {key: known.get(key) for key in hanzi}  # None stays where the source font lacks the character
    if new := [sample for key, sample in hanzi.items() if key not in known]:
        inspector = open_inspector(settings, resources.VERIFIER)
        measures |= {key: astuple(measure) for key, measure in measured(new, inspector).items()}
    verdicts = judged({key: Measure(*values) for key, values in measures.items() if values})
    content = {"format": FORMAT, "fingerprint": fingerprint, "measures": measures, "verdicts": verdicts}
    storage.write_json(workspace.checks / VERDICTS, content, indent=None)
    return read_samples(workspace)


def measured(samples: list[Sample], inspector: "Inspector") -> dict[str, Measure]:
    from glyphforge.imaging.likeness import likeness, likeness_to_all, looks_of
    from glyphforge.imaging.strokes import thickest

    known, measures = [sample for sample in samples if sample.char in inspector.source.face.characters], {}
    with progress.track("Checking the samples", len(known)) as advance:
        for finding, sample in zip(
            inspector.inspect([s.char for s in known], lambda i: read_png(known[i].path)), known
        ):
            ink = read_png(sample.path)
            looks = looks_of([ink])
            own, best = (round(float(x.max()), 2) for x in (likeness(looks, sample.char), likeness_to_all(looks)))
            measures[sample.key] = Measure(finding.doubt, finding.wrongness, own, best, thickest(ink))
            advance(1)
    return measures


def judged(measures: dict[str, Measure]) -> dict[str, tuple[float, str]]:
    """Each sample's doubt and what is amiss with it, if anything, against what is usual for this hand."""
    if not measures:
        return {}
    doubts, wrongnesses, *_, thicknesses = zip(*map(astuple, measures.values()))
    variant_above = max(4.0, float(np.quantile(doubts, 0.75)) + 1.5)
    wrong_above = max(5.0, float(np.quantile(wrongnesses, 0.85)) + 5)
    blot_above = max(BLOT_RATIO * np.median(thicknesses), np.median(thicknesses) + BLOT_PIXELS)

    def remark(measure: Measure) -> str:
        if measure.thickness > blot_above:
            return BLOTTED
        if measure.misfit > STRANGER or measure.wrongness > wrong_above:
            return WRONG
        return VARIANT if measure.doubt > variant_above else ""

    return {key: (measure.doubt, remark(measure)) for key, measure in measures.items()}


def report(samples: list[Sample]) -> Report:
    suspects = sorted((s for s in samples if s.remark and s.kept is None), key=lambda sample: -sample.doubt)
    summary = []
    for remark in (WRONG, BLOTTED, VARIANT):
        if chars := [sample.char for sample in suspects if sample.remark == remark]:
            effect = "Counting less in training" if remark == VARIANT else "Left out"
            summary.append(f"{effect}, since the sample {remark} ({len(chars)}): {listed(chars)}")
    if any(sample.problem for sample in suspects):
        summary.append("Those left out are generated instead, unless they are a font's own or you keep them in review.")
    facts = [{"file": s.path.name, "char": s.char, "reason": s.remark, "used": not s.problem} for s in suspects]
    return Report({"suspect_samples": facts}, summary)
