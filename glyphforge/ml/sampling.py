"""Drawing a glyph: one draft, then a few denoising passes that finish it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.denoiser import CONTROLS, STATE, Denoiser, to_state

NOISES = 1_000_003


@dataclass(frozen=True)
class Pass:
    sigma: float
    deep: bool = False
    grain: float = 0.0  # more noise along the edges, and only there, since on bare paper it would become specks
    guidance: float = 1.0  # above 1 it holds closer to the source, at twice the cost


@dataclass(frozen=True)
class Schedule:
    passes: tuple[Pass, ...]
    temperature: float
    contrast: float = 1.5  # applied to the draft's logits, so that its faint strokes are either there or not
    pull: float = 0.0  # how far the drafting network is moved back to the base model, whose strokes are surest
    variation: float = 0.0  # how far the draft's proportions stray from the style's mean


@cache
def noise_windows(device: torch.device) -> Tensor:
    bank = np.random.RandomState(0).standard_normal(NOISES + STATE**2 - 1)  # this generator's stream never changes
    return torch.from_numpy(bank).float().to(device).unfold(0, STATE**2, 1)


def noise_for(seeds: Sequence[tuple[int, ...]], device: torch.device) -> Tensor:
    """Each seed picks a window of one long noise, so a glyph's is the same in any batch and on any device."""
    starts = torch.tensor([zlib.crc32(repr(seed).encode()) % NOISES for seed in seeds], device=device)
    return noise_windows(device)[starts].view(-1, 1, STATE, STATE)


def near_edges(glyph: Tensor) -> Tensor:
    """At the state's resolution."""
    half = F.avg_pool2d(glyph, 2)
    return F.max_pool2d(half, 3, 1, 1) + F.max_pool2d(-half, 3, 1, 1)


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
        if step.grain:
            noise = noise * (1 + step.grain * near_edges(glyph))
        state, sigma = to_state(glyph) + step.sigma * noise, source.new_full((1,), step.sigma)
        logits = net(state, sigma, source, net.styles, controls, step.deep)
        if step.guidance != 1:
            free = net(state, sigma, torch.zeros_like(source), net.styles, controls, step.deep)
            logits = torch.lerp(free, logits, step.guidance)
        glyph = logits.sigmoid()
        noise = (state - to_state(glyph)) / step.sigma
    return glyph
