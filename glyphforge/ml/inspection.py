"""Asking the verifier about glyphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from glyphforge import resources
from glyphforge.glyph import SIZE, Ink
from glyphforge.imaging.raster import Rasteriser
from glyphforge.ml.batches import in_batches
from glyphforge.ml.devices import fast_dtype, to_tensor
from glyphforge.ml.verifier import MAP, Verifier, doubt_of, read_verifier, views_of


@dataclass(frozen=True)
class Finding:
    doubt: float  # log-odds of a missing, extra or merged stroke
    wrongness: float  # log-odds that it is another character altogether
    place: tuple[int, int]  # the most suspect pixel, x then y


@cache
def shipped_verifier(device: torch.device) -> Verifier:
    net = read_verifier(resources.VERIFIER).requires_grad_(False)
    return net.to(device, fast_dtype(device), memory_format=torch.channels_last)  # type: ignore[call-overload]


def findings(source: Tensor, glyphs: Tensor) -> list[Finding]:
    """The font shows what is above half ink and nothing fainter, so that is what is judged."""
    shown = F.avg_pool2d((4 * glyphs - 1.5).clamp(0, 1), 2)
    fault_map, wrongness = shipped_verifier(source.device)(views_of(F.avg_pool2d(source, 2), shown))
    cells: NDArray[np.int64] = fault_map.flatten(1).argmax(1).cpu().numpy()
    places = (np.stack([cells % MAP, cells // MAP], 1) + 0.5) * SIZE // MAP
    return [
        Finding(round(doubt, 2), round(wrong, 2), (int(x), int(y)))
        for doubt, wrong, (x, y) in zip(doubt_of(fault_map).tolist(), wrongness.tolist(), places)
    ]


def inspect(
    chars: Sequence[str], ink_at: Callable[[int], Ink], source: Rasteriser, device: torch.device
) -> Iterator[Finding]:
    """Judge each picture as the character of the same index. Pictures are fetched as needed."""

    def work(indices: Sequence[int]) -> list[Finding]:
        sources = to_tensor(source.render([chars[index] for index in indices]), device)
        return findings(sources, to_tensor(np.stack([ink_at(index) for index in indices]), device))

    shipped_verifier(device)
    return in_batches(work, range(len(chars)), device)
