"""The lessons that make the two shipped networks from a corpus of fonts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.ml import faults
from glyphforge.ml.augment import augmented, random_controls, random_grid, smooth_field
from glyphforge.ml.corpus import NEIGHBOURS, Corpus
from glyphforge.ml.denoiser import ConvBlock, Denoiser, read_denoiser
from glyphforge.ml.devices import autocast
from glyphforge.ml.layers import AttentionBlock
from glyphforge.ml.losses import Batch, generator_loss, noisy_state
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.trainer import Lesson
from glyphforge.ml.verifier import Verifier, doubt_of, views_of

ALIGNMENT, ANCHOR = 0.95, 4.0
WRONG_SHARE, FAULTY_SHARE, REPAINTED_SHARE = 0.12, 0.6, 0.33


def scheduled(peak: float, done: Tensor) -> Tensor:
    return peak * torch.minimum(done / 0.015 + 0.02, (1 - done) / 0.7 + 0.01).clamp(max=1)


def compiled(function: Callable[..., Any], device: torch.device) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False) if device.type == "cuda" else function


def on_device(net: nn.Module, device: torch.device) -> None:
    """Pretraining is long enough to repay compiling. Blocks repeat, so compiling them alone is quick."""
    net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        for module in net.modules():
            if isinstance(module, AttentionBlock | ConvBlock):
                module.compile(dynamic=False)


def continued(base: Path, styles: list[str]) -> Denoiser:
    """A base model with one row for each of these styles. New ones start from the mean of those that it knows."""
    net, known = read_denoiser(base)
    rows = [net.styles[known.index(style)] if style in known else net.styles.mean(0) for style in styles]
    net.styles = nn.Parameter(torch.stack(rows).detach())
    return net


class GeneratorLesson(Lesson):
    def __init__(self, corpus: Corpus, batch: int, rate: float, base: Path | None) -> None:
        super().__init__()
        self.corpus, self.rate = corpus, rate
        deep, shallow = max(1, batch * 2 // 11), max(1, batch * 3 // 11)
        self.batch = Batch(batch - deep - shallow, deep, shallow)
        self.net = continued(base, corpus.styles) if base else Denoiser(len(corpus.styles))
        self.from_scratch = base is None
        on_device(self.net, corpus.device)
        self.augmented = compiled(lambda s, t: augmented(s / 255, t / 255, warp=1.0, restyle=0.3), corpus.device)
        self.descend = Descent(self.net, decay=0.05)
        self.optimisers = self.descend.optimisers

    def step(self, done: Tensor) -> Tensor:
        sources, targets, styles = self.corpus.pick(len(self.batch))
        source, target, controls = self.augmented(self.corpus.glyphs[sources], self.corpus.glyphs[targets])
        alignment = (
            ALIGNMENT * (done / 0.3).clamp(max=1) if self.from_scratch else ALIGNMENT
        )  # first a shape to align to
        style = F.one_hot(styles, len(self.net.styles)).float() @ self.net.styles
        loss = generator_loss(self.net, self.batch, source, target, style, controls, alignment, ANCHOR)
        return self.descend(loss, scheduled(self.rate, done))


def posed(glyph: Tensor, pieces: Tensor) -> tuple[Tensor, Tensor]:
    """A corpus glyph at 128 px, as a freer hand might have placed it."""
    glyph = F.avg_pool2d(glyph / 255, 2)
    width, height, slant, rise, _, wobble = random_controls(len(glyph), 0.5, glyph.device)[:, :, None, None].unbind(1)
    x, y = (random_grid(glyph) * faults.uniform(glyph, 0.96, 1.16)).unbind(-1)
    grid = torch.stack([x * (1 - 0.08 * width) + 0.06 * slant * y, y * (1 - 0.08 * height) + 0.09 * rise * x], -1)
    grid = grid + 0.025 * wobble[..., None] * smooth_field(glyph, 6)
    pieces = F.grid_sample(pieces.float(), grid, "nearest", align_corners=False)
    return F.grid_sample(glyph, grid, align_corners=False), pieces


def verifier_loss(fault_map: Tensor, wrongness: Tensor, labels: Tensor, wrong: Tensor) -> Tensor:
    """Where a fault is, and whether there is one. A wrong character has no one place."""
    cells = F.binary_cross_entropy_with_logits(fault_map, labels, reduction="none").sum((1, 2, 3)) * ~wrong
    faulty = torch.maximum(labels.amax((1, 2, 3)), wrong.float())
    anywhere = F.binary_cross_entropy_with_logits(doubt_of(fault_map), faulty)
    return 0.05 * cells.mean() + anywhere + 0.5 * F.binary_cross_entropy_with_logits(wrongness, wrong.float())


class VerifierLesson(Lesson):
    """Corpus glyphs, sound or with a planted fault, beside their own source or a look-alike's.

    The generator repaints a share of them. That turns planted faults into the kind that it really makes, and shows
    that its texture alone is no fault.
    """

    def __init__(self, corpus: Corpus, batch: int, rate: float, base: Path) -> None:
        super().__init__()
        self.corpus, self.batch, self.rate = corpus, batch, rate
        self.pieces = corpus.stacked("pieces")
        self.net, painter = Verifier(), continued(base, corpus.styles).requires_grad_(False)
        on_device(self.net, corpus.device)
        on_device(painter, corpus.device)
        self.painter = [painter]  # in a list, so that it stays out of checkpoints
        self.descend = Descent(self.net, decay=0.05)
        self.optimisers = self.descend.optimisers

    def repainted(self, glyph: Tensor, source: Tensor, styles: Tensor) -> Tensor:
        painter, sigma = self.painter[0], faults.uniform(glyph, 0.6, 2.2).flatten()
        state = noisy_state(F.interpolate(glyph, scale_factor=2), 0.7 * sigma)
        with autocast(glyph.device):
            logits = painter(state, sigma, source, painter.styles[styles], glyph.new_zeros(1, 6), deep=False)
        return F.avg_pool2d((2 * logits).sigmoid(), 2)

    @torch.no_grad()
    def examples(self) -> tuple[Tensor, Tensor, Tensor]:
        corpus, device = self.corpus, self.corpus.device
        sources, targets, styles = corpus.pick(self.batch)
        wrong = torch.rand(self.batch, device=device) < WRONG_SHARE
        look_alike = corpus.neighbours[sources, (torch.rand(self.batch, device=device) ** 2 * NEIGHBOURS).long()]
        stranger = torch.rand(self.batch, device=device) < 0.25
        source = corpus.glyphs[torch.where(wrong, torch.where(stranger, sources.roll(1), look_alike), sources)] / 255
        donors = (
            corpus.first_rows[styles] + ((targets - corpus.first_rows[styles]) * torch.rand_like(wrong * 1.0)).long()
        )

        truth, pieces = posed(corpus.glyphs[targets], self.pieces[targets])
        kind = faults.uniform(truth) / FAULTY_SHARE + 9 * wrong[:, None, None, None]
        glyph = faults.with_fault(
            truth, pieces, F.avg_pool2d(corpus.glyphs[donors] / 255, 2), self.pieces[donors], kind
        )
        some = max(1, int(REPAINTED_SHARE * self.batch))
        glyph = torch.cat([self.repainted(glyph[:some], source[:some], styles[:some]), glyph[some:]])
        labels = faults.fault_labels(truth, (16 * (glyph - 0.4)).sigmoid().maximum(glyph))
        return views_of(F.avg_pool2d(source, 2), faults.worn(glyph)), labels, wrong

    def step(self, done: Tensor) -> Tensor:
        views, labels, wrong = self.examples()
        with autocast(views.device):
            fault_map, wrongness = self.net(views)
        return self.descend(verifier_loss(fault_map, wrongness, labels, wrong), scheduled(self.rate, done))
