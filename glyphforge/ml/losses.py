"""What the generator learns from: one loss for drafts and one for denoising."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.alignment import blurred, flow_onto, warped
from glyphforge.ml.denoiser import DRAFT_SIGMA, Denoiser, to_state
from glyphforge.ml.devices import autocast

LAYOUT_WEIGHT = 4.0


@dataclass(frozen=True)
class Batch:
    """How many glyphs of a step go to each kind of pass."""

    drafts: int
    deep: int
    shallow: int

    def __len__(self) -> int:
        return self.drafts + self.deep + self.shallow


def cross_entropy(logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, weight, reduction="none").mean((1, 2, 3))


def draft_loss(logits: Tensor, target: Tensor, alignment: Tensor | float) -> Tensor:
    """Judge a draft's strokes apart from where exactly they lie.

    No hand puts a stroke in the same place twice, so a plain loss teaches a blur in which thin strokes drown. Here
    the target is first warped onto the draft. The layout is then held by what is left of the warp, and by a blurred
    comparison with the target as written.
    """
    draft = logits.sigmoid()
    aligned = warped(target, alignment * flow_onto(target, draft)).clamp(0, 1)
    fine_detail = (aligned - blurred(aligned, 6.0)).abs()  # thin strokes, dots and narrow gaps
    layout = blurred(F.avg_pool2d(draft - target, 4), 3.0).square().mean((1, 2, 3))
    return cross_entropy(logits, aligned, 0.7 + 2 * fine_detail) + LAYOUT_WEIGHT * layout


def denoising_loss(logits: Tensor, target: Tensor, sigma: Tensor) -> Tensor:
    return cross_entropy(logits, target) * (1 + 6 / (1 + sigma))  # low noise has small errors that decide the edges


def noise_levels(like: Tensor, median: float, spread: float) -> Tensor:
    return (torch.randn(len(like), device=like.device) * spread + math.log(median)).exp().clamp(0.3, 30)


def noisy_state(target: Tensor, sigma: Tensor) -> Tensor:
    state = to_state(target)
    return state + sigma[:, None, None, None] * torch.randn_like(state)


def generator_loss(
    net: Denoiser,
    batch: Batch,
    source: Tensor,
    target: Tensor,
    style: Tensor,
    controls: Tensor,
    alignment: Tensor | float,
) -> Tensor:
    """The mean loss of one batch. A few denoised glyphs lose their source, and must be read from the state."""
    drafts, whole = batch.drafts, batch.drafts + batch.deep
    sigma = torch.cat(
        [
            target.new_full((drafts,), DRAFT_SIGMA),
            noise_levels(target[drafts:whole], 4.0, 0.8),
            noise_levels(target[whole:], 1.7, 0.65),
        ]
    )
    denoised = (sigma < DRAFT_SIGMA)[:, None, None, None]
    state = noisy_state(target, sigma) * denoised
    source = source * ~(denoised & (torch.rand(len(source), 1, 1, 1, device=source.device) < 0.08))
    inputs = state, sigma, source, style, controls
    with autocast(source.device):
        passes = [net(*(x[:whole] for x in inputs))]
        if batch.shallow:
            passes.append(net(*(x[whole:] for x in inputs), deep=False))
    logits = torch.cat(passes)
    drafting = draft_loss(logits[:drafts], target[:drafts], alignment)
    return torch.cat([drafting, denoising_loss(logits[drafts:], target[drafts:], sigma[drafts:])]).mean()
