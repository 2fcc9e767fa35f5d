"""A trained style at work: it draws characters and has each one checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from glyphforge.glyph import Ink, Place, Take, encode_png, read_png
from glyphforge.imaging.strokes import smallest_piece
from glyphforge.ml import distributed
from glyphforge.ml.batches import BATCH, in_batches, launching
from glyphforge.ml.devices import to_ink, to_tensor
from glyphforge.ml.inspection import Finding, Inspector, findings_of, place_of
from glyphforge.ml.methods import method_named

WAVE_BATCHES = 12  # what each process draws between two exchanges


@dataclass(frozen=True)
class Drawing:
    char: str
    png: bytes
    finding: Finding  # its doubt is the greater of the verifier's and `own_doubt`
    own_doubt: float  # from a hazy draft or a crumb of ink


def crumb_doubt_of(ink: Ink) -> tuple[float, Place]:
    """A scan may have crumbs, so the verifier lets them be. In a drawing, one is what is left of a dot or a hook."""
    area, place = smallest_piece(ink)
    return 1 - 3 * area, place


class Studio:
    def __init__(self, method: str, weights: Path, inspector: Inspector, seed: int) -> None:
        self.inspector, self.source, self.device, self.seed = inspector, inspector.source, inspector.device, seed
        self.paint = method_named(method).painter(weights, self.device)

    def draw(self, takes: Sequence[Take], attempt: int = 0) -> Iterator[Drawing]:
        """The noise depends on the character, its take's number, the attempt and the seed alone."""

        def work(batch: Sequence[Take]) -> list[Drawing]:
            pictures = [read_png(take.earlier) for take in batch if take.earlier]
            with launching(self.device):
                source = to_tensor(self.source.render([take.char for take in batch]), self.device)
                seeds = [(self.seed, ord(take.char), take.number, attempt) for take in batch]
                earlier = to_tensor(np.stack(pictures), self.device) if pictures else None
                glyphs, own_doubts = self.paint(source, seeds, attempt, earlier)
                scores = self.inspector.scores(source, glyphs)
                hazes, cells = own_doubts.flatten(1).max(1)
            drawings, results = [], zip(findings_of(scores), to_ink(glyphs), hazes.tolist(), cells.tolist())
            for take, (found, ink, haze, cell) in zip(batch, results):
                own, place = max((haze, place_of(cell)), crumb_doubt_of(ink))
                if (own := round(own, 2)) > found.doubt:
                    found = replace(found, doubt=own, place=place)
                drawings.append(Drawing(take.char, encode_png(ink), found, own))
            return drawings

        for _, alike in groupby(takes, lambda take: take.earlier is None):
            yield from in_batches(work, list(alike), self.device)

    def draw_together(self, takes: Sequence[Take], attempt: int) -> Iterator[Drawing]:
        """As `draw`, but shared with the assistants that torchrun started."""
        if distributed.size() == 1:
            yield from self.draw(takes, attempt)
            return
        wave = WAVE_BATCHES * BATCH[self.device.type] * distributed.size()
        for start in range(0, len(takes), wave):
            yield from self.draw_share(*distributed.gathered((takes[start : start + wave], attempt))[0])

    def draw_share(self, takes: Sequence[Take], attempt: int) -> list[Drawing]:
        size = distributed.size()
        shares = distributed.gathered(list(self.draw(takes[distributed.rank() :: size], attempt)))
        return [shares[index % size][index // size] for index in range(len(takes))]

    def assist(self) -> None:
        while order := distributed.gathered(None)[0]:
            self.draw_share(*order)

    def dismiss_assistants(self) -> None:
        distributed.gathered(None)
