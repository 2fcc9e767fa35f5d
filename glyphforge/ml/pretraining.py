"""The lessons that make the two shipped networks from a corpus of fonts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.glyph import SIZE
from glyphforge.imaging.slips import Slips
from glyphforge.ml.alignment import flow_onto, warped
from glyphforge.ml.augment import augmented
from glyphforge.ml.corpus import NEIGHBOURS, Corpus
from glyphforge.ml.denoiser import CONTROLS, ConvBlock, Denoiser, read_denoiser, to_state
from glyphforge.ml.devices import fast_dtype, placed, to_tensor
from glyphforge.ml.examples import examples_of, material_of, mislabelled, planted
from glyphforge.ml.inkwork import stroke_width, uniform
from glyphforge.ml.layers import AttentionBlock
from glyphforge.ml.liberties import nudged, random_pose, swollen
from glyphforge.ml.losses import Batch, generator_loss, noisy_state
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.trainer import Lesson
from glyphforge.ml.verifier import Verifier, read_verifier
from glyphforge.ml.verifier_lessons import verdict_loss, verifier_loss

ALIGNMENT = 0.95
PLANTED, SLIPS_WEIGHT = 0.5, 1.5
SWOLLEN, REDRAWN = slice(1, None, 4), slice(0, None, 4)  # of a batch
NUDGED = slice(2, None, 4)  # sources with a harmless scar, or any scar there would mean a fault


def scheduled(peak: float, done: Tensor) -> Tensor:
    return peak * torch.minimum(done / 0.015 + 0.02, (1 - done) / 0.7 + 0.01).clamp(max=1)


def compiled(function: Callable[..., Any], device: torch.device) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False) if device.type == "cuda" else function


def on_device(net: nn.Module, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
    """Pretraining is long enough to repay compiling. Blocks repeat, so compiling them alone is quick."""
    placed(net, device, dtype)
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
        loss = generator_loss(self.net, self.batch, source, target, style, controls, alignment)
        return self.descend(loss, scheduled(self.rate, done))


class VerifierLesson(Lesson):
    """Corpus glyphs, sound or with a planted fault, beside their own source or a look-alike's.

    The generator redraws a share of them without guidance, and so adds faults of its own. As many labelled slips teach
    what no rule for planting says: which changes a reader takes for a fault.
    """

    def __init__(
        self, corpus: Corpus, slips: Slips | None, batch: int, rate: float, base: Path, start: Path | None
    ) -> None:
        super().__init__()
        self.slips = slips and [
            *(F.avg_pool2d(to_tensor(inks, corpus.device), 2) for inks in (slips.sources, slips.glyphs)),
            torch.tensor(slips.faulty, device=corpus.device).float(),
        ]
        self.corpus, self.batch, self.rate = corpus, batch, rate
        self.bits = corpus.stacked("strokes")
        self.net = read_verifier(start) if start else Verifier()
        painter = continued(base, corpus.styles).requires_grad_(False)
        on_device(self.net, corpus.device)
        on_device(painter, corpus.device, fast_dtype(corpus.device))
        self.painter = [painter]  # in a list, so that it stays out of checkpoints
        self.descend = Descent(self.net, decay=0.05)
        self.optimisers = self.descend.optimisers

    @torch.no_grad()
    def redrawn(self, glyph: Tensor, styles: Tensor) -> Tensor:
        """From deep noise and no source, the layout comes back, but not every dot and bar, as when it really errs."""
        painter, blank = self.painter[0], glyph.new_zeros(len(glyph), 1, SIZE, SIZE)
        given = blank, painter.styles[styles], glyph.new_zeros(1, CONTROLS)
        sigma, lower = stroke_width(glyph).clamp(2.5, 7) * uniform(glyph, 0.5, 1.3), uniform(glyph, 0.18, 0.32)
        state = noisy_state(F.interpolate(glyph, SIZE), 0.8 * sigma.flatten())
        state = to_state(painter(state, sigma.flatten(), *given).sigmoid()).lerp(state, lower)
        logits = painter(state, (sigma * lower).flatten(), *given, deep=False)
        return F.avg_pool2d((2 * logits).sigmoid(), 2)

    def step(self, done: Tensor) -> Tensor:
        corpus, device = self.corpus, self.corpus.device
        sources, targets, styles = corpus.pick(self.batch)
        look_alike = corpus.neighbours[sources, (torch.rand(self.batch, device=device) ** 2 * NEIGHBOURS).long()]
        other = torch.where(torch.rand(self.batch, device=device) < 0.2, sources.roll(1), look_alike)
        shown = torch.where(mislabelled(self.batch, device), other, sources)
        first = corpus.first_rows[styles]
        donors = first + ((targets - first) * torch.rand(self.batch, device=device)).long()
        truth, faulty = planted(material_of(corpus.glyphs, self.bits, targets, donors), PLANTED)
        glyph = faulty.glyph
        truth[SWOLLEN], glyph[SWOLLEN] = swollen(truth[SWOLLEN], glyph[SWOLLEN])
        redrawn = self.redrawn(glyph[REDRAWN], styles[REDRAWN])
        truth[REDRAWN], glyph[REDRAWN] = warped(truth[REDRAWN], flow_onto(glyph[REDRAWN], redrawn)), redrawn
        source = material_of(corpus.glyphs, self.bits, shown, sources.roll(1))
        source.glyph[NUDGED], source.bits[NUDGED] = nudged(source.glyph[NUDGED], source.bits[NUDGED])
        loss = verifier_loss(self.net, examples_of(source, truth, faulty))
        if self.slips:
            loss = loss + SLIPS_WEIGHT * self.slips_loss(*self.slips)
        return self.descend(loss, scheduled(self.rate, done))

    def slips_loss(self, sources: Tensor, glyphs: Tensor, faulty: Tensor) -> Tensor:
        picks = torch.randint(len(glyphs), (self.batch,), device=glyphs.device)
        posed = F.grid_sample(glyphs[picks], random_pose(glyphs[picks]), align_corners=False)
        return verdict_loss(self.net, sources[picks], posed, faulty[picks])
