"""A trained style at work: it draws characters and has each one checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from glyphforge.glyph import encode_png
from glyphforge.imaging.raster import Rasteriser
from glyphforge.ml import distributed
from glyphforge.ml.batches import BATCH, in_batches
from glyphforge.ml.devices import to_ink, to_tensor
from glyphforge.ml.inspection import Finding, findings, shipped_verifier
from glyphforge.ml.methods import method_named

WAVE_BATCHES = 12  # what each process draws between two exchanges


@dataclass(frozen=True)
class Drawing:
    char: str
    png: bytes
    finding: Finding


class Studio:
    def __init__(self, method: str, weights: Path, source: Rasteriser, device: torch.device, seed: int) -> None:
        self.paint = method_named(method).painter(weights, device)
        self.source, self.device, self.seed = source, device, seed
        shipped_verifier(device)

    def draw(self, takes: Sequence[tuple[str, int]], attempt: int = 0) -> Iterator[Drawing]:
        """Characters, each with the number of its take. The noise depends on those, the attempt and the seed alone."""

        def work(batch: Sequence[tuple[str, int]]) -> list[Drawing]:
            source = to_tensor(self.source.render([char for char, _ in batch]), self.device)
            glyphs = self.paint(source, [(self.seed, ord(char), take, attempt) for char, take in batch], attempt)
            return [
                Drawing(char, encode_png(ink), finding)
                for (char, _), finding, ink in zip(batch, findings(source, glyphs), to_ink(glyphs))
            ]

        return in_batches(work, takes, self.device)

    def draw_together(self, takes: Sequence[tuple[str, int]], attempt: int) -> Iterator[Drawing]:
        """As `draw`, but shared with the assistants that torchrun started."""
        distributed.join()
        if distributed.size() == 1:
            yield from self.draw(takes, attempt)
            return
        wave = WAVE_BATCHES * BATCH[self.device.type] * distributed.size()
        for start in range(0, len(takes), wave):
            yield from self.draw_share(*distributed.gathered((takes[start : start + wave], attempt))[0])

    def draw_share(self, takes: Sequence[tuple[str, int]], attempt: int) -> list[Drawing]:
        size = distributed.size()
        shares = distributed.gathered(list(self.draw(takes[distributed.rank() :: size], attempt)))
        return [shares[index % size][index // size] for index in range(len(takes))]

    def assist(self) -> None:
        distributed.join()
        while order := distributed.gathered(None)[0]:
            self.draw_share(*order)

    def dismiss_assistants(self) -> None:
        distributed.join()
        distributed.gathered(None)
