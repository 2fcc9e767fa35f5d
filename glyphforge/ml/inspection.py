"""Asking a verifier about glyphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge.glyph import SIZE, Ink, Place
from glyphforge.imaging.raster import Rasteriser
from glyphforge.ml.alignment import warped
from glyphforge.ml.batches import in_batches, launching
from glyphforge.ml.devices import for_inference, to_tensor
from glyphforge.ml.inkwork import centre_of
from glyphforge.ml.verifier import MAP, SIDE, doubt_of, read_verifier, views_of

FAR = 15  # pixels at 128 px between the centres of their ink. Nearly all whole characters lie within 12


@dataclass(frozen=True)
class Finding:
    doubt: float  # log-odds of a missing, extra or merged stroke, or worse
    wrongness: float  # log-odds that it is another character altogether
    place: Place  # the most suspect pixel


def place_of(cell: float) -> Place:
    """The middle of a cell of a flattened map."""
    return int((cell % MAP + 0.5) * SIZE / MAP), int((cell // MAP + 0.5) * SIZE / MAP)


def findings_of(scores: Tensor) -> list[Finding]:
    return [Finding(round(doubt, 2), round(wrong, 2), place_of(cell)) for doubt, wrong, cell in scores.tolist()]


def brought_near(source: Tensor, glyph: Tensor) -> Tensor:
    """A source font sets a radical such as 氵 aside, where a hand centres it. Registration does not reach that far."""
    apart = torch.cat(centre_of(source), 1) - torch.cat(centre_of(glyph), 1)
    return warped(source, apart * (apart.norm(dim=1, keepdim=True) > FAR) * 2 / SIDE)


class Inspector:
    def __init__(self, verifier: Path, source: Rasteriser, device: torch.device) -> None:
        self.net, self.source, self.device = for_inference(read_verifier(verifier), device), source, device

    def scores(self, source: Tensor, glyphs: Tensor) -> Tensor:
        """The font shows what is above half ink and nothing fainter, so that is what is judged."""
        shown = F.avg_pool2d((4 * glyphs - 1.5).clamp(0, 1), 2)
        fault_map, wrongness = self.net(views_of(brought_near(F.avg_pool2d(source, 2), shown), shown))
        return torch.stack([doubt_of(fault_map, wrongness), wrongness, fault_map.flatten(1).argmax(1).float()], 1)

    def inspect(self, chars: Sequence[str], ink_at: Callable[[int], Ink]) -> Iterator[Finding]:
        """Judge each picture as the character of the same index. Pictures are fetched as needed."""

        def work(indices: Sequence[int]) -> list[Finding]:
            inks = np.stack([ink_at(index) for index in indices])
            with launching(self.device):
                sources = to_tensor(self.source.render([chars[index] for index in indices]), self.device)
                scores = self.scores(sources, to_tensor(inks, self.device))
            return findings_of(scores)

        return in_batches(work, range(len(chars)), self.device)
