"""Telling whether a sample with a simplified label was written in its traditional form."""

from glyphforge import resources
from glyphforge.charset import traditional_forms
from glyphforge.config import Settings
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import Ink
from glyphforge.imaging.raster import Rasteriser
from glyphforge.ml.devices import pick_device
from glyphforge.ml.inspection import inspect

MARGIN = 2.0  # log-odds by which another form must beat the label
PROBES = 60  # samples that show whether a large set is written as it is labelled


def written_forms(chars: list[str], inks: list[Ink], settings: Settings) -> list[str]:
    source, device = Rasteriser(open_face(resources.SOURCE_FONT)), pick_device(settings.device)

    def leads(indices: range) -> list[tuple[float, str]]:
        """For each sample, its best other form and by how much that beats the label."""
        trials = [
            (index, form)
            for index in indices
            for form in dict.fromkeys(chars[index] + traditional_forms(chars[index]))
            if form in source.face.characters
        ]
        found = inspect([form for _, form in trials], lambda at: inks[trials[at][0]], source, device)
        misfit: dict[int, dict[str, float]] = {index: {} for index in indices}
        for (index, form), finding in zip(trials, found):
            misfit[index][form] = finding.wrongness + finding.doubt
        return [
            max(((forms.get(chars[index], 0) - m, form) for form, m in forms.items() if form != chars[index]),
                default=(-MARGIN, chars[index]))
            for index, forms in misfit.items()
        ]  # fmt: skip

    if len(chars) > 4 * PROBES and max(leads(range(0, len(chars), len(chars) // PROBES)))[0] < MARGIN:
        return chars
    found = leads(range(len(chars)))
    traditional_share = sum(lead > 0 for lead, _ in found) / max(len(found), 1)
    needed = MARGIN * (1 - 2 * traditional_share)  # a hand mostly keeps to one script
    return [form if lead > needed else char for char, (lead, form) in zip(chars, found)]
