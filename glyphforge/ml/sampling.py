"""Drawing a glyph: one draft, then a few denoising passes that finish it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from glyphforge.ml.denoiser import CONTROLS, STATE, Denoiser, to_state


@dataclass(frozen=True)
class Pass:
    sigma: float
    deep: bool = False
    guidance: float = 1.0  # above 1 it holds closer to the source, at twice the cost


@dataclass(frozen=True)
class Schedule:
    passes: tuple[Pass, ...]
    temperature: float = 0.7
    contrast: float = 1.5  # applied to the draft's logits, so that its faint strokes are either there or not
    variation: float = 0.0  # how far the draft's proportions stray from the style's mean


def noise_for(seeds: Sequence[tuple[int, ...]], device: torch.device) -> Tensor:
    """Each glyph's noise comes from its own seed, so it is the same in any batch and on any device."""
    noise = [np.random.default_rng(seed).standard_normal((1, STATE, STATE), np.float32) for seed in seeds]
    return torch.from_numpy(np.stack(noise)).to(device)


def drafted(net: Denoiser, source: Tensor, noise: Tensor, schedule: Schedule) -> Tensor:
    controls = source.new_zeros(1, CONTROLS)
    if schedule.variation:
        shape = schedule.variation * noise[:, 0, 0, :4].clamp(-2, 2)
        controls = torch.cat([shape, source.new_zeros(len(source), CONTROLS - 4)], 1)
    return net.draft(source, net.styles, controls)


def finished(
    net: Denoiser, source: Tensor, draft: Tensor, noise: Tensor, schedule: Schedule, boldness: float
) -> Tensor:
    """Deterministic (DDIM) steps from the noised draft. `boldness` shifts its edges, to keep the hand's weight."""
    glyph, controls = (schedule.contrast * draft + boldness).sigmoid(), source.new_zeros(1, CONTROLS)
    noise = schedule.temperature * noise
    for step in schedule.passes:
        state, sigma = to_state(glyph) + step.sigma * noise, source.new_full((1,), step.sigma)
        logits = net(state, sigma, source, net.styles, controls, step.deep)
        if step.guidance != 1:
            free = net(state, sigma, torch.zeros_like(source), net.styles, controls, step.deep)
            logits = torch.lerp(free, logits, step.guidance)
        glyph = logits.sigmoid()
        noise = (state - to_state(glyph)) / step.sigma
    return glyph
