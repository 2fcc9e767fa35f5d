"""The auto-encoder guided GAN of Lyu et al.: an auto-encoder of the hand supervises the generator's decoder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.config import option
from glyphforge.ml.devices import autocast
from glyphforge.ml.methods.gan_networks import Shape, UNet, pair_discriminator
from glyphforge.ml.methods.gan_painting import binarised, painter, write_generator
from glyphforge.ml.methods.gan_training import Contest, GanOptions, applied, frozen, mean_gap, pixel_gap, plan
from glyphforge.ml.pairs import Pairs

__all__ = ["UNWRITTEN", "Options", "begin", "finish", "painter", "plan"]

UNWRITTEN = 0
LEVELS, GUIDED_LEVELS = 8, 4  # the decoder is guided at 128, 64, 32 and 16 px


@dataclass(frozen=True)
class Options(GanOptions):
    reconstruction: float = option(100.0, "Weight of the output's distance to the target.", least=0)
    guidance: float = option(3.0, "Weight of each decoder feature's distance to the supervisor's.", least=0)
    supervision: float = option(100.0, "Weight of the supervisor's own L1 loss.", least=0)
    adversarial: float = option(0.1, "Weight of the adversarial loss. 0 drops the discriminator.", least=0)
    supervisor: bool = option(True, "Train the supervising auto-encoder.")
    skips: Literal["residual", "plain", "none"] = option("residual", "plain: a U-Net. none: an encoder-decoder.")
    binary: bool = option(False, "Threshold the glyphs before any network sees them.")
    flip: bool = option(False, "Mirror half of the pairs.")
    median: bool = option(True, "Pass drawn glyphs through a 3 x 3 median filter.")


class GuidedContest(Contest):
    options: Options

    def __init__(self, pairs: Pairs, options: Options) -> None:
        super().__init__(pairs, options)
        shape = Shape(options.width, LEVELS, "batch", options.skips, leak=0.2, dropout=0.5 * options.dropout)
        with self.device:
            self.generator = UNet(shape)
            if options.supervisor:
                self.supervisor = UNet(replace(shape, skips="plain", dropout=0.0))
            if options.adversarial:
                self.discriminator = pair_discriminator(options.width)
        self.get_ready()

    def batch(self) -> tuple[Tensor, Tensor]:
        source, target, _ = self.pick(self.options.batch)
        if self.options.flip:
            mirrored = torch.rand(len(source), 1, 1, 1, device=self.device) < 0.5
            source, target = (torch.where(mirrored, glyphs.flip(-1), glyphs) for glyphs in (source, target))
        return (binarised(source), binarised(target)) if self.options.binary else (source, target)

    def losses(self, done: Tensor) -> dict[str, Tensor]:
        source, target = self.batch()
        with autocast(self.device):
            logits, features = self.generator.with_features(source)
        gaps, compared = self.pixel_loss(logits, target, done)
        terms = {"reconstruction": self.options.reconstruction * gaps.mean()}
        if self.options.supervisor:
            terms |= self.supervised(features, compared)
        if self.options.adversarial:
            terms |= self.contested(torch.cat([source, logits.sigmoid()], 1), torch.cat([source, target], 1))
        return terms

    def supervised(self, features: list[Tensor], target: Tensor) -> dict[str, Tensor]:
        """The supervisor's features are a fixed goal. If they could move, both sides could agree on zero."""
        with autocast(self.device):
            logits, goals = self.supervisor.with_features(target)
        gaps = [mean_gap(feature, goal.detach()).mean() for feature, goal in zip(features[:GUIDED_LEVELS], goals)]
        return {
            "guidance": self.options.guidance * torch.stack(gaps).sum(),
            "supervision": self.options.supervision * pixel_gap(logits, target).mean(),
        }

    def contested(self, fake: Tensor, real: Tensor) -> dict[str, Tensor]:
        """softplus(-x) is -log D, and softplus(x) is -log(1 - D)."""
        with frozen(self.discriminator):
            fooling = F.softplus(-applied(self.discriminator, fake)).mean()
        on_real, on_fake = applied(self.discriminator, real), applied(self.discriminator, fake.detach())
        return {
            "adversarial": self.options.adversarial * fooling,
            "discrimination": (F.softplus(-on_real) + F.softplus(on_fake)).mean(),
        }


def begin(pairs: Pairs, options: Options, base: Path) -> GuidedContest:
    return GuidedContest(pairs, options)


def finish(lesson: GuidedContest, path: Path) -> None:
    write_generator(lesson, path, lesson.options.binary, lesson.options.median)
