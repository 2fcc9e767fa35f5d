"""Training pairs, held on the device as bytes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from glyphforge.glyph import Ink


def weighted_picks(cumulative: Tensor, count: int) -> Tensor:
    """Random indices, given the running sum of their weights."""
    points = torch.rand(count, device=cumulative.device, dtype=cumulative.dtype) * cumulative[-1]
    return torch.searchsorted(cumulative, points).clamp(max=len(cumulative) - 1)


@dataclass(frozen=True)
class Pairs:
    """One style's samples beside their source glyphs, each (n, 1, 256, 256)."""

    sources: Tensor
    targets: Tensor
    weights: Tensor  # doubtful samples are drawn less often
    unwritten: Tensor  # source glyphs of characters that have no sample, for methods that ask for them

    @classmethod
    def on(
        cls, device: torch.device, sources: Ink, targets: list[Ink], weights: list[float], unwritten: Ink
    ) -> "Pairs":
        source, target, others = (
            torch.from_numpy(np.asarray(x))[:, None].to(device) for x in (sources, targets, unwritten)
        )
        return cls(source, target, torch.tensor(weights, device=device), others)

    def __len__(self) -> int:
        return len(self.sources)

    def pick(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Sources and targets as floats, and their indices."""
        picks = weighted_picks(self.weights.cumsum(0), count)
        return self.sources[picks] / 255, self.targets[picks] / 255, picks
