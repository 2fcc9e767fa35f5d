"""The generated glyphs of a style, each with the check's opinion of it."""

import os
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from glyphforge import progress, storage
from glyphforge.config import Settings
from glyphforge.glyph import Place, file_name, read_png
from glyphforge.lineup import Entry
from glyphforge.stages import audit, calibration, freshness
from glyphforge.workspace import Workspace, read_manifest, write_manifest

if TYPE_CHECKING:
    from glyphforge.ml.studio import Drawing

SAVE_SECONDS = 10


@dataclass
class Drawn:
    """What the manifest holds of one generated glyph."""

    digest: str
    doubt: float
    place: Place  # the most suspect pixel
    attempts: int
    take: int  # how often the user asked for another
    own_doubt: float = -99.0  # the part of `doubt` that does not come from the verifier


class Portfolio:
    """The glyphs of the current model. Those of an earlier model, source font or seed are forgotten."""

    def __init__(self, workspace: Workspace, settings: Settings, wanted: str = "", region: str | None = None) -> None:
        self.folder, stored = workspace.glyphs, read_manifest(workspace.glyphs)
        self.region = settings.region or region or stored.get("region", "sc")
        self.fingerprint = freshness.glyphs_fingerprint(workspace, settings, self.region)
        kept = stored if stored.get("fingerprint") == self.fingerprint else {}
        self.forgotten = 0 if kept else len(stored.get("glyphs", ()))
        present = set(os.listdir(self.folder)) if kept else set()  # noqa: PTH208  (27,000 Paths are slow)
        self.glyphs = {c: Drawn(**drawn) for c, drawn in kept.get("glyphs", {}).items() if file_name(c) in present}
        self.wanted = "".join(sorted({*kept.get("wanted", ""), *wanted}))
        self.lacking, self.judge = set(kept.get("lacking", "")), kept.get("judge")
        self.saved = time.monotonic()

    def entry(self, char: str) -> Entry:
        return Entry(char, "generated", self.folder / file_name(char), self.glyphs[char].digest)

    def offer(self, drawing: "Drawing", attempt: int, take: int, limit: float) -> None:
        """Keep the drawing if it is the best of its take.

        At equal doubt a first attempt is faulty several times as often as the next, which replaces it if it passes.
        """
        best, finding = self.glyphs.get(drawing.char), drawing.finding
        wins_by_passing = best is not None and best.attempts == 1 and finding.doubt <= limit
        if best is None or best.take != take or finding.doubt < best.doubt or wins_by_passing:
            storage.write_bytes(self.folder / file_name(drawing.char), drawing.png)
            best = Drawn(storage.digest(drawing.png), finding.doubt, finding.place, 0, take, drawing.own_doubt)
            self.glyphs[drawing.char] = best
        best.attempts = attempt + 1
        if time.monotonic() - self.saved > SAVE_SECONDS:
            self.save(finished=False)

    def judge_with(self, check: calibration.Calibration, workspace: Workspace, settings: Settings) -> None:
        """A limit means nothing for doubts that another calibration gave, so those glyphs are judged again."""
        if self.glyphs and self.judge != check.identity:
            inspector = audit.open_inspector(settings, calibration.verifier_of(workspace), self.region)
            chars = list(self.glyphs)
            with progress.track("Checking the glyphs again", len(chars)) as advance:
                findings = inspector.inspect(chars, lambda index: read_png(self.entry(chars[index]).image))
                for finding, drawn in zip(findings, self.glyphs.values()):
                    drawn.doubt = max(finding.doubt, drawn.own_doubt)
                    drawn.place = finding.place if finding.doubt >= drawn.own_doubt else drawn.place
                    advance(1)
        self.judge = check.identity

    def save(self, finished: bool) -> None:
        write_manifest(
            self.folder,
            self.fingerprint,
            finished=finished,
            region=self.region,
            wanted=self.wanted,
            lacking="".join(sorted(self.lacking)),
            judge=self.judge,
            glyphs={char: vars(drawn) for char, drawn in self.glyphs.items()},
        )
        self.saved = time.monotonic()
