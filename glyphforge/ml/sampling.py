"""Drawing a glyph: one draft, then one shallow denoising pass that finishes its edges."""

import zlib
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.ml.alignment import blurred, flow_onto, warped
from glyphforge.ml.denoiser import CONTROLS, STATE, Denoiser, to_state

NOISES = 1_000_003
SIGMA = 0.3  # of the finishing pass. More noise, or more passes, only move strokes that the draft had right
GRAIN = 2.65  # how much more noise the edges get at a roughness of 1
LIGHTEST, BOLDEST = -2.5, 1.5  # of a guided draft. Beyond these, dots vanish or gaps fill
STEEPNESS = 1.5  # what a unit of boldness adds to the logits of ink
HAZY = 0.82  # a draft so grey gets even odds of a fault, unless all of the hand's are nearly so


@cache
def noise_windows(device: torch.device) -> Tensor:
    bank = np.random.RandomState(0).standard_normal(NOISES + STATE**2 - 1)  # this generator's stream never changes
    return torch.from_numpy(bank).float().to(device).unfold(0, STATE**2, 1)


def noise_for(seeds: Sequence[tuple[int, ...]], device: torch.device) -> Tensor:
    """Each seed picks a window of one long noise, so a glyph's is the same in any batch and on any device."""
    starts = torch.tensor([zlib.crc32(repr(seed).encode()) % NOISES for seed in seeds], device=device)
    return noise_windows(device)[starts].view(-1, 1, STATE, STATE)


def drafted(net: Denoiser, source: Tensor, noise: Tensor, variation: float) -> Tensor:
    """Ink from 0 to 1. `variation` is how far its proportions stray from the style's mean."""
    controls = source.new_zeros(1, CONTROLS)
    if variation:
        controls = F.pad(variation * noise[:, 0, 0, :4].clamp(-2, 2), (0, CONTROLS - 4))
    return net.draft(source, net.styles, controls).sigmoid()


def haze_of(draft: Tensor) -> Tensor:
    """How grey each patch of the draft is, from 0 to 1, as a 32 px map. There the network was unsure of the strokes."""
    return F.pad(F.avg_pool2d(F.avg_pool2d(4 * draft * (1 - draft), 8), 4, 1), (1, 2, 1, 2))


def own_doubt_of(draft: Tensor, usual_haze: float = 0.0) -> Tensor:
    """Mapped log-odds of a fault. Haze shows the merged strokes of dense characters, which look like plain ink."""
    return 12 * (haze_of(draft) - max(HAZY, usual_haze + 0.3))


def sharpened(draft: Tensor, boldness: float) -> Tensor:
    """Logits of ink. Faint strokes become whole and narrow gaps open. `boldness` shifts the edges."""
    return 8 * (2 * draft - blurred(draft, 6.0) - 0.55) + STEEPNESS * boldness


def fitted(guided: Tensor, model: Tensor, boldness: float) -> Tensor:
    """As `sharpened`, but with the layout and the amount of ink of a model glyph. The strokes stay the draft's."""
    logits = sharpened(warped(guided, flow_onto(guided, model)), 0)
    wanted = (model > 0.5).sum((1, 2, 3), True)
    shift = torch.full_like(wanted, STEEPNESS * boldness, dtype=logits.dtype)
    for _ in range(3):  # Newton's method, on a softened count of the inked pixels
        ink = (2 * (logits + shift)).sigmoid()
        shift = shift + (wanted - ink.sum((1, 2, 3), True)) / (2 * (ink * (1 - ink)).sum((1, 2, 3), True) + 1)
        shift = shift.clamp(STEEPNESS * LIGHTEST, STEEPNESS * BOLDEST)
    return logits + shift


def grain_along(glyph: Tensor) -> Tensor:
    """Where noise may roughen a glyph: at edges, but not where they crowd, since there it would break thin strokes."""
    half = F.avg_pool2d(glyph, 2)
    edges = F.max_pool2d(half, 3, 1, 1) + F.max_pool2d(-half, 3, 1, 1)
    return edges * (2.1 - 3 * blurred(edges, 3.0)).clamp(0.2, 1.2)


def finished(net: Denoiser, source: Tensor, sharp: Tensor, noise: Tensor, roughness: float) -> Tensor:
    glyph, fine = sharp.sigmoid(), noise - blurred(noise, 3.0)
    state = to_state(glyph) + SIGMA * fine * (1 + GRAIN * roughness * grain_along(glyph))
    sigma, controls = source.new_full((1,), SIGMA), source.new_zeros(1, CONTROLS)
    return net(state, sigma, source, net.styles, controls, deep=False).sigmoid()
