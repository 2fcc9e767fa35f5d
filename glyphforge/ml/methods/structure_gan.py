"""The structure-aware GAN of Cai, Way and Shih: a second generator must read each output back into the source font."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from glyphforge.config import option
from glyphforge.glyph import SIZE
from glyphforge.ml.alignment import blurred
from glyphforge.ml.methods.gan_networks import Shape, UNet, patch_discriminator
from glyphforge.ml.methods.gan_painting import painter, write_generator
from glyphforge.ml.methods.gan_training import Contest, GanOptions, applied, frozen, mean_gap, plan
from glyphforge.ml.pairs import Pairs

__all__ = ["UNWRITTEN", "Options", "begin", "finish", "painter", "plan"]

UNWRITTEN = 1500
LEVELS = 6
STRIDES = 2, 2, 2, 1, 2  # 16 x 16 scores, each from 47 x 47 px
LOCAL_STRIDES = 2, 2, 2, 1
PATCHES, PATCH = 4, 64
TOLERANCE, MEMORY = 1.2, 0.7  # the monitor's: how far above the usual an error may be, and how slowly it forgets


@dataclass(frozen=True)
class Options(GanOptions):
    reconstruction: float = option(50.0, "Weight of the output's distance to the target.", least=0)
    adversarial: float = option(0.3, "Weight of the adversarial loss. 0 drops the discriminator.", least=0)
    local: float = option(0.3, "Weight of the loss on patches. 0 drops the local discriminator.", least=0)
    bounded: bool = option(False, "Squeeze the scores between 0 and 1. A sure discriminator then gives no gradient.")
    blur: float = option(1.5, "Blur of the real patches that count as fakes, in pixels. 0 drops them.", least=0)
    inverse: float = option(8.0, "Weight of the inverse mapping loss. 0 drops the inverse generator.", least=0)
    inverse_from: float = option(0.5, "The share of the training after which that loss counts.", least=0)
    unwritten: float = option(0.25, "The share of a batch that has no sample.", least=0)
    monitor: bool = option(True, "Lower the weight of non-standard forms.")


def patches_of(glyphs: Tensor) -> Tensor:
    """Four patches of each glyph: the first from one of its corners, the others from anywhere."""
    count, device, room = len(glyphs), glyphs.device, SIZE - PATCH
    corner = room * torch.randint(2, (2, count, 1), device=device)
    anywhere = torch.randint(room + 1, (2, count, PATCHES - 1), device=device)
    rows, columns = (torch.cat([corner, anywhere], 2)[..., None] + torch.arange(PATCH, device=device)).unbind()
    pixels = rows[..., :, None] * SIZE + columns[..., None, :]
    return glyphs.flatten(1).gather(1, pixels.flatten(1)).view(-1, 1, PATCH, PATCH)


def squared_error(discriminator: nn.Module, images: Tensor, ideal: float) -> Tensor:
    return (applied(discriminator, images) - ideal).square().mean()


def contested(discriminator: nn.Module, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
    """The least-squares losses of the generator and of the discriminator."""
    with frozen(discriminator):
        fooling = squared_error(discriminator, fake, 1)
    return fooling, squared_error(discriminator, real, 1) + squared_error(discriminator, fake.detach(), 0)


class Monitor(nn.Module):
    """A sample that the generator keeps missing by more than it misses the others is taken for a non-standard form."""

    errors: Tensor  # each sample's running error, where 1 is usual

    def __init__(self, samples: int) -> None:
        super().__init__()
        self.register_buffer("errors", torch.ones(samples))

    @torch.no_grad()
    def forward(self, picks: Tensor, output: Tensor, target: Tensor) -> Tensor:
        """Note these samples' errors and return their weights. Errors are per ink, so that dense forms are not odd."""
        error = mean_gap(output, target) / ((output + target).mean((1, 2, 3)) + 1e-6)
        error = error / (error.mean() + 1e-6)
        picked = picks[:, None] == torch.arange(len(self.errors), device=picks.device)  # a sample can come twice
        latest = (picked * error[:, None]).sum(0) / picked.sum(0).clamp(min=1)
        self.errors.lerp_(latest, (1 - MEMORY) * picked.any(0))
        return (TOLERANCE / self.errors[picks]).clamp(max=1).square()


class StructureContest(Contest):
    options: Options

    def __init__(self, pairs: Pairs, options: Options) -> None:
        super().__init__(pairs, options)
        self.unwritten = min(round(options.unwritten * options.batch), options.batch - 1, len(pairs.unwritten))
        shape = Shape(options.width, LEVELS, "instance", dropout=0.5 * options.dropout)
        half = -(-options.width // 2)
        with self.device:
            self.generator = UNet(shape)
            if options.adversarial:
                self.discriminator = patch_discriminator(options.width, STRIDES, options.bounded)
            if options.local:
                self.local_discriminator = patch_discriminator(half, LOCAL_STRIDES, options.bounded)
            if options.inverse:
                self.inverse = UNet(replace(shape, width=half, dropout=0.0))
            if options.monitor:
                self.monitor = Monitor(len(pairs))
        self.get_ready()

    def batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Sources, then targets and sample indices for the first of them. The other sources have no sample."""
        source, target, picks = self.pick(self.options.batch - self.unwritten)
        if self.unwritten:
            others = torch.randint(len(self.pairs.unwritten), (self.unwritten,), device=self.device)
            source = torch.cat([source, self.pairs.unwritten[others] / 255])
        return source, target, picks

    def losses(self, done: Tensor) -> dict[str, Tensor]:
        options, (source, target, picks) = self.options, self.batch()
        logits = applied(self.generator, source)
        output = logits.sigmoid()
        gaps, compared = self.pixel_loss(logits[: len(target)], target, done)
        if options.monitor:
            gaps = gaps * self.monitor(picks, output[: len(target)], compared)
        terms = {"reconstruction": options.reconstruction * gaps.mean()}
        if options.adversarial:
            fooling, terms["discrimination"] = contested(self.discriminator, target, output)
            terms["adversarial"] = options.adversarial * fooling
        if options.local:
            terms |= self.local_losses(patches_of(target), patches_of(output))
        if options.inverse:
            terms |= self.inverse_losses(source, target, output, done)
        return terms

    def local_losses(self, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        fooling, discrimination = contested(self.local_discriminator, real, fake)
        if self.options.blur:
            fuzzy = blurred(real, self.options.blur)
            discrimination = discrimination + squared_error(self.local_discriminator, fuzzy, 0)
        return {"local": self.options.local * fooling, "local discrimination": discrimination}

    def inverse_losses(self, source: Tensor, target: Tensor, output: Tensor, done: Tensor) -> dict[str, Tensor]:
        """The inverse generator learns from real samples alone, or it would learn to excuse the generator's faults."""
        reading, _ = self.pixel_loss(applied(self.inverse, target), source[: len(target)], done)
        with frozen(self.inverse):
            read_back, _ = self.pixel_loss(applied(self.inverse, output), source, done)
        weight = self.options.inverse * (done >= self.options.inverse_from)
        return {"inverse": weight * read_back.mean(), "inverse training": self.options.reconstruction * reading.mean()}


def begin(pairs: Pairs, options: Options, base: Path) -> StructureContest:
    return StructureContest(pairs, options)


def finish(lesson: StructureContest, path: Path) -> None:
    write_generator(lesson, path)
