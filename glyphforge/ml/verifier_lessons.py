"""The verifier's losses, and the short lesson that accustoms it to one hand."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge import resources, storage
from glyphforge.glyph import Ink
from glyphforge.imaging.untangling import stroke_bits
from glyphforge.ml.devices import autocast, placed
from glyphforge.ml.examples import Examples, examples_of, material_of, mislabelled, planted
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.trainer import Course, Lesson, train
from glyphforge.ml.verifier import Verifier, doubt_of, read_verifier, spread_of, views_of
from glyphforge.ml.weights import packed, write_weights

STEPS, BATCH, RATE, PLANTED = 200, 16, 4.5e-4, 0.7


def verifier_loss(net: Verifier, examples: Examples) -> Tensor:
    """Where a fault is, whether there is one, and whether it is another character, which has no one place."""
    views, labels, wrong = examples
    with autocast(views.device):
        fault_map, wrongness = net(views)
    cells = F.binary_cross_entropy_with_logits(fault_map, labels, reduction="none").sum((1, 2, 3)) * ~wrong
    faulty = torch.maximum(labels.amax((1, 2, 3)), wrong.float())
    anywhere = F.binary_cross_entropy_with_logits(spread_of(fault_map), faulty)
    return 0.05 * cells.mean() + anywhere + 0.5 * F.binary_cross_entropy_with_logits(wrongness, wrong.float())


def verdict_loss(net: Verifier, source: Tensor, glyph: Tensor, faulty: Tensor) -> Tensor:
    """For glyphs that are known to be faulty or sound, but not where."""
    views = views_of(source, glyph)
    with autocast(views.device):
        fault_map, wrongness = net(views)
    return F.binary_cross_entropy_with_logits(doubt_of(fault_map, wrongness.detach()), faulty)


def with_strokes(inks: list[Ink], device: torch.device) -> tuple[Tensor, Tensor]:
    glyphs, bits = np.stack(inks), np.stack([stroke_bits(ink) for ink in inks])
    return torch.from_numpy(glyphs)[:, None].to(device), torch.from_numpy(bits)[:, None].to(device)


class Accustoming(Lesson):
    """Every hand has habits that are faults in print: a split 艹, two dots run together. Its samples show which."""

    def __init__(self, sources: Ink, glyphs: list[Ink], device: torch.device) -> None:
        super().__init__()
        self.net = placed(read_verifier(resources.VERIFIER), device)
        self.glyphs, self.sources = with_strokes(glyphs, device), with_strokes(list(sources), device)
        self.descend = Descent(self.net, momentum=0.9)
        self.optimisers = self.descend.optimisers

    def step(self, done: Tensor) -> Tensor:
        order = torch.rand(len(self.glyphs[0]), device=self.glyphs[0].device).argsort()
        picks, others = order[:BATCH], order[BATCH : 2 * BATCH]
        source = material_of(*self.sources, others.where(mislabelled(BATCH, order.device), picks), others)
        truth, faulty = planted(material_of(*self.glyphs, picks, others), PLANTED)
        loss = verifier_loss(self.net, examples_of(source, truth, faulty))
        return self.descend(loss, RATE * torch.minimum(done / 0.05 + 0.2, 1 - done))


def accustom(sources: Ink, glyphs: list[Ink], path: Path, device: torch.device) -> None:
    """It takes at least two batches of glyphs."""
    lesson, checkpoint = Accustoming(sources, glyphs, device), path.with_name("unfinished.safetensors")
    fingerprint = storage.digest(np.stack(glyphs).tobytes() + sources.tobytes() + resources.VERIFIER.read_bytes())
    steps = min(STEPS, 2 * len(glyphs) // 3)
    train(lesson, Course(steps, 0, checkpoint, fingerprint, title="Calibrating the check"), device)
    write_weights(path, packed(lesson.net.state_dict()))
    checkpoint.unlink(missing_ok=True)
