"""Telling whether a sample with a simplified label was written in its traditional form."""

from glyphforge.charset import traditional_forms
from glyphforge.glyph import Ink
from glyphforge.imaging.likeness import looks_of, usual_look

MARGIN = 0.1  # of likeness, by which another form must beat the label in a hand that is otherwise simplified


def written_forms(chars: list[str], inks: list[Ink]) -> list[str]:
    leads = []
    for char, look in zip(chars, looks_of(inks)):
        fits = {form: float((usual_look(form) @ look).max(initial=-1)) for form in char + traditional_forms(char)}
        best = max(fits, key=fits.__getitem__)
        leads.append((fits[best] - fits[char], best))
    traditional_share = sum(lead > 0 for lead, _ in leads) / len(leads)
    needed = MARGIN * (1 - traditional_share)  # a hand mostly keeps to one script
    return [form if lead > needed else char for char, (lead, form) in zip(chars, leads)]
