"""The structure check: a small network that marks where a styled glyph and its source glyph disagree."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glyphforge.ml.alignment import flow_onto, warped
from glyphforge.ml.layers import GRID, AttentionBlock, attend
from glyphforge.ml.weights import load_into, read_weights

WIDTH, DEPTH, SIDE, MAP = 192, 6, 128, 32


class Verifier(nn.Module):
    """Takes glyphs at 128 px. Returns a 32 px map of fault logits, and the logit that it is another character."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(16, 32, 3, padding=1)
        self.down32 = nn.Conv2d(32, 64, 3, stride=2, padding=1)
        self.encode32 = nn.Sequential(nn.SiLU(), nn.Conv2d(64, 64, 3, padding=1), nn.SiLU(), nn.Conv2d(64, 64, 3, 1, 1))
        self.down16 = nn.Conv2d(64, WIDTH, 4, stride=2, padding=1)
        self.position = nn.Parameter(torch.randn(GRID * GRID, WIDTH) * 0.02)
        self.blocks = nn.ModuleList(AttentionBlock(WIDTH) for _ in range(DEPTH))
        self.head = nn.Conv2d(WIDTH, 8, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        patches = F.pixel_unshuffle((views * 2.5 - 0.5).to(self.stem.weight.dtype), 2)
        x = self.down32(F.silu(self.stem(patches.contiguous(memory_format=torch.channels_last))))
        x = self.down16(x + self.encode32(x))
        x = attend(x, self.position, self.blocks, x.new_zeros(1, 4, WIDTH))
        faults, foreign = F.pixel_shuffle(self.head(x), 2).float().chunk(2, 1)
        return faults - 7, foreign.mean((1, 2, 3)) - 2  # nearly every cell is sound


def views_of(source: Tensor, glyph: Tensor, flow: Tensor | None = None) -> Tensor:
    """What the verifier looks at: the glyph, the source, the source registered onto it, and their difference."""
    registered = warped(source, flow_onto(source, glyph) if flow is None else flow)
    return torch.cat([glyph, source, registered, glyph - registered], 1)


def spread_of(fault_map: Tensor) -> Tensor:
    """The log-odds of a fault, by the suspect area. Training goes by this alone: one cell is too noisy a teacher."""
    return 2 * F.logsigmoid(fault_map + 1).logsumexp((1, 2, 3)) - 5


def doubt_of(fault_map: Tensor, wrongness: Tensor) -> Tensor:
    """The log-odds that a glyph has a wide smear, or one small but certain fault, or is another character."""
    certainty = 1.5 * fault_map.logsumexp((1, 2, 3)) - 5
    return torch.stack([spread_of(fault_map), certainty, wrongness + 1]).logsumexp(0)


def read_verifier(path: Path) -> Verifier:
    return load_into(Verifier(), read_weights(path)[0], path)
