"""A trained style at work: it draws characters and has each one checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glyphforge.glyph import Ink, encode_png
from glyphforge.imaging.strokes import smallest_piece
from glyphforge.ml import distributed
from glyphforge.ml.batches import BATCH, in_batches, launching
from glyphforge.ml.devices import to_ink, to_tensor
from glyphforge.ml.inspection import Finding, Inspector, findings_of
from glyphforge.ml.methods import method_named

WAVE_BATCHES = 12  # what each process draws between two exchanges


@dataclass(frozen=True)
class Drawing:
    char: str
    png: bytes
    finding: Finding  # its doubt is the greater of the verifier's and `own_doubt`
    own_doubt: float  # from a hazy draft or a crumb of ink


def crumb_doubt_of(ink: Ink) -> float:
    """A scan may have crumbs, so the verifier lets them be. In a drawing, one is what is left of a dot or a hook."""
    return 1 - 3 * smallest_piece(ink)


class Studio:
    def __init__(self, method: str, weights: Path, inspector: Inspector, seed: int) -> None:
        self.inspector, self.source, self.device, self.seed = inspector, inspector.source, inspector.device, seed
        self.paint = method_named(method).painter(weights, self.device)

    def draw(self, takes: Sequence[tuple[str, int]], attempt: int = 0) -> Iterator[Drawing]:
        """Characters, each with the number of its take. The noise depends on those, the attempt and the seed alone."""

        def work(batch: Sequence[tuple[str, int]]) -> list[Drawing]:
            with launching(self.device):
                source = to_tensor(self.source.render([char for char, _ in batch]), self.device)
                seeds = [(self.seed, ord(char), take, attempt) for char, take in batch]
                glyphs, own_doubts = self.paint(source, seeds, attempt)
                scores = self.inspector.scores(source, glyphs)
            drawings = []
            for (char, _), found, ink, own in zip(batch, findings_of(scores), to_ink(glyphs), own_doubts.tolist()):
                own = round(max(own, crumb_doubt_of(ink)), 2)
                drawings.append(Drawing(char, encode_png(ink), replace(found, doubt=max(found.doubt, own)), own))
            return drawings

        return in_batches(work, takes, self.device)

    def draw_together(self, takes: Sequence[tuple[str, int]], attempt: int) -> Iterator[Drawing]:
        """As `draw`, but shared with the assistants that torchrun started."""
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
        while order := distributed.gathered(None)[0]:
            self.draw_share(*order)

    def dismiss_assistants(self) -> None:
        distributed.gathered(None)
