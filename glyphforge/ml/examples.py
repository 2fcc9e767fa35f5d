"""A batch for the verifier to learn from: glyphs and sources, some with faults, and where those are."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml import faults, liberties
from glyphforge.ml.alignment import flow_onto, warped
from glyphforge.ml.faults import Material
from glyphforge.ml.inkwork import stroke_width
from glyphforge.ml.respacing import Rates, doubled, dropped, respaced, wedged
from glyphforge.ml.verifier import views_of

WRONG_SHARE = 0.11
IN_GLYPHS: Rates = {dropped: 0.06, doubled: 0.03}
IN_SOURCES: Rates = {dropped: 0.06, doubled: 0.07, wedged: 0.07}  # a stroke more in the source is one less in the glyph


class Examples(NamedTuple):
    views: Tensor
    labels: Tensor
    wrong: Tensor


def material_of(glyphs: Tensor, bits: Tensor, rows: Tensor, donors: Tensor) -> Material:
    return Material(
        F.avg_pool2d(glyphs[rows] / 255, 2), bits[rows], F.avg_pool2d(glyphs[donors] / 255, 2), bits[donors]
    )


def rightly_labelled(batch: int) -> int:
    return round((1 - WRONG_SHARE) * batch)


def mislabelled(batch: int, device: torch.device) -> Tensor:
    """Which glyphs of a batch to show beside another character: the last ones, which have no other fault."""
    return torch.arange(batch, device=device) >= rightly_labelled(batch)


def planted(material: Material, rate: float) -> tuple[Tensor, Material]:
    """The glyphs as the hand might have written them another time, and those again with faults."""
    truth, bits = liberties.nudged(*liberties.posed(material.glyph, material.bits))
    material = material._replace(glyph=truth, bits=bits)
    return truth, material._replace(glyph=faults.with_faults(material, rightly_labelled(len(truth)), rate))


def examples_of(sources: Material, truth: Tensor, faulty: Material) -> Examples:
    count, changed = rightly_labelled(len(truth)), faults.changes(truth, faulty.glyph)
    glyph, in_glyph = respaced(faulty._replace(glyph=faults.closed_up(truth, faulty.glyph)), count, IN_GLYPHS)
    source, in_source = respaced(sources, count, IN_SOURCES)
    glyph = liberties.worn(glyph)
    flow = flow_onto(source, glyph)
    changed = (changed + in_glyph + warped(in_source, flow) > 0.5).float()
    labels = faults.fault_labels(changed, stroke_width(truth))
    return Examples(views_of(source, glyph, flow), labels, mislabelled(len(truth), truth.device))
