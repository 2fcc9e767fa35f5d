"""What the verifier learns from, and the short lesson that accustoms it to one hand."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge import resources, storage
from glyphforge.glyph import Ink
from glyphforge.imaging.strokes import stroke_pieces
from glyphforge.ml import faults
from glyphforge.ml.augment import random_controls, random_grid, smooth_field
from glyphforge.ml.devices import autocast, placed
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.pairs import Pairs
from glyphforge.ml.trainer import Course, Lesson, train
from glyphforge.ml.verifier import Verifier, doubt_of, read_verifier, views_of
from glyphforge.ml.weights import packed, write_weights

FAULTY_SHARE, SECOND_SHARE = 0.6, 0.7  # a second fault teaches more from the same pass
STEPS, BATCH, RATE = 150, 16, 7e-4


def posed(glyph: Tensor, pieces: Tensor) -> tuple[Tensor, Tensor]:
    """A corpus glyph at 128 px, as a freer hand might have placed it."""
    glyph = F.avg_pool2d(glyph / 255, 2)
    width, height, slant, rise, _, wobble = random_controls(len(glyph), 0.5, glyph.device)[:, :, None, None].unbind(1)
    x, y = (random_grid(glyph) * faults.uniform(glyph, 0.96, 1.16)).unbind(-1)
    grid = torch.stack([x * (1 - 0.08 * width) + 0.06 * slant * y, y * (1 - 0.08 * height) + 0.09 * rise * x], -1)
    grid = grid + 0.025 * wobble[..., None] * smooth_field(glyph, 6)
    pieces = F.grid_sample(pieces.float(), grid, "nearest", align_corners=False)
    return F.grid_sample(glyph, grid, align_corners=False), pieces


def planted(glyphs: Tensor, pieces: Tensor, wrong: Tensor) -> tuple[Tensor, Tensor]:
    """A batch as it should be, and with faults in some. The inputs stack the batch and the donors of added strokes."""
    truth, own_pieces = posed(glyphs[0], pieces[0])
    glyph, donor = truth, F.avg_pool2d(glyphs[1] / 255, 2)
    spared = 9 * ((faults.uniform(truth) > FAULTY_SHARE) | wrong[:, None, None, None])
    for share in (1.0, SECOND_SHARE):
        glyph = faults.with_fault(glyph, own_pieces, donor, pieces[1], faults.uniform(truth) / share + spared)
    return truth, glyph


def verifier_loss(net: Verifier, source: Tensor, truth: Tensor, glyph: Tensor, wrong: Tensor) -> Tensor:
    """Where a fault is, whether there is one, and whether it is another character, which has no one place."""
    labels = faults.fault_labels(truth, (16 * (glyph - 0.4)).sigmoid().maximum(glyph))
    views = views_of(F.avg_pool2d(source, 2), faults.worn(glyph))
    with autocast(views.device):
        fault_map, wrongness = net(views)
    cells = F.binary_cross_entropy_with_logits(fault_map, labels, reduction="none").sum((1, 2, 3)) * ~wrong
    faulty = torch.maximum(labels.amax((1, 2, 3)), wrong.float())
    anywhere = F.binary_cross_entropy_with_logits(doubt_of(fault_map), faulty)
    return 0.05 * cells.mean() + anywhere + 0.5 * F.binary_cross_entropy_with_logits(wrongness, wrong.float())


class Accustoming(Lesson):
    """Every hand has habits that are faults in print: a split 艹, two dots run together. Its samples show which."""

    def __init__(self, sources: Ink, glyphs: list[Ink], device: torch.device) -> None:
        super().__init__()
        self.net = placed(read_verifier(resources.VERIFIER), device)
        self.pairs = Pairs.on(device, sources, glyphs, [1.0] * len(glyphs), sources[:0])
        self.pieces = torch.from_numpy(np.stack([stroke_pieces(glyph) for glyph in glyphs]))[:, None].to(device)
        self.descend = Descent(self.net, momentum=0.9)
        self.optimisers = self.descend.optimisers

    def step(self, done: Tensor) -> Tensor:
        source, _, picks = self.pairs.pick(BATCH)
        others = picks.roll(1)
        wrong = (torch.rand(BATCH, device=source.device) < 0.12) & (others != picks)
        source = torch.where(wrong[:, None, None, None], source.roll(1, 0), source)
        glyphs, pieces = (torch.stack([x[picks], x[others]]) for x in (self.pairs.targets, self.pieces))
        loss = verifier_loss(self.net, source, *planted(glyphs, pieces, wrong), wrong)
        return self.descend(loss, RATE * torch.minimum(done / 0.05 + 0.2, 1 - done))


def accustom(sources: Ink, glyphs: list[Ink], path: Path, device: torch.device) -> None:
    lesson, checkpoint = Accustoming(sources, glyphs, device), path.with_name("unfinished.safetensors")
    fingerprint = storage.digest(np.stack(glyphs).tobytes() + sources.tobytes())
    steps = min(STEPS, len(glyphs) // 2)
    train(lesson, Course(steps, 0, checkpoint, fingerprint, title="Calibrating the check"), device)
    write_weights(path, packed(lesson.net.state_dict()))
    checkpoint.unlink(missing_ok=True)
