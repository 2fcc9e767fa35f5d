"""Draw the hanzi that nobody wrote, check each, and redraw the doubtful ones."""

import os
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from glyphforge import charset, launch, progress, storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import file_name, is_ideograph
from glyphforge.lineup import edited, written
from glyphforge.report import Report, listed
from glyphforge.stages import audit, calibration, freshness
from glyphforge.stages.train import weights_of
from glyphforge.workspace import Workspace, read_manifest, write_manifest

if TYPE_CHECKING:
    from glyphforge.ml.studio import Drawing, Studio

CAREFUL_ATTEMPT = 2  # where characters with a near twin start: later attempts hold closer to the source
SAVE_SECONDS = 10


@dataclass
class Drawn:
    """What the manifest holds of one generated glyph."""

    digest: str
    doubt: float
    place: tuple[int, int]  # the most suspect pixel
    attempts: int
    take: int  # how often the user asked for another


class Portfolio:
    """The glyphs of the current model. Those of an earlier model, source font or seed are forgotten."""

    def __init__(self, workspace: Workspace, settings: Settings, asked: charset.Charset) -> None:
        self.folder, stored = workspace.glyphs, read_manifest(workspace.glyphs)
        self.region = settings.region or asked.region or stored.get("region", "sc")
        self.fingerprint = freshness.glyphs_fingerprint(workspace, settings, self.region)
        kept = stored if stored.get("fingerprint") == self.fingerprint else {}
        self.forgotten = 0 if kept else len(stored.get("glyphs", ()))
        present = set(os.listdir(self.folder)) if kept else set()  # noqa: PTH208  (27,000 Paths are slow)
        self.glyphs = {c: Drawn(**drawn) for c, drawn in kept.get("glyphs", {}).items() if file_name(c) in present}
        self.wanted = "".join(sorted({*kept.get("wanted", ""), *asked.characters}))
        self.lacking = set(kept.get("lacking", ""))
        self.saved = time.monotonic()

    def offer(self, drawing: "Drawing", attempt: int, take: int) -> None:
        """Keep the drawing if it is the best of its take."""
        best, finding = self.glyphs.get(drawing.char), drawing.finding
        if best is None or best.take != take or finding.doubt < best.doubt:
            storage.write_bytes(self.folder / file_name(drawing.char), drawing.png)
            best = self.glyphs[drawing.char] = Drawn(storage.digest(drawing.png), finding.doubt, finding.place, 0, take)
        best.attempts = attempt + 1
        if time.monotonic() - self.saved > SAVE_SECONDS:
            self.save(finished=False)

    def save(self, finished: bool) -> None:
        write_manifest(
            self.folder,
            self.fingerprint,
            finished=finished,
            region=self.region,
            wanted=self.wanted,
            lacking="".join(sorted(self.lacking)),
            glyphs={char: vars(drawn) for char, drawn in self.glyphs.items()},
        )
        self.saved = time.monotonic()


def run(workspace: Workspace, settings: Settings) -> Report:
    weights_of(workspace)
    only_redrawing = settings.redraw and not (settings.charset or settings.text)
    asked = (
        charset.resolve(text=settings.redraw) if only_redrawing else charset.resolve(settings.charset, settings.text)
    )
    portfolio = Portfolio(workspace, settings, asked)
    if launch.is_assistant():
        wait_for_others()
        open_studio(workspace, settings, portfolio.region).assist()
        return Report()
    if settings.redraw and not portfolio.glyphs:
        raise GlyphforgeError(f"{workspace.root} has no current glyphs to redraw. Run `glyphforge generate` first.")

    redraw_above = calibration.calibrated(workspace, settings, audit.audited(workspace, settings)).redraw_above
    own = written(workspace).keys() | edited(workspace).keys()
    hanzi = [char for char in portfolio.wanted if is_ideograph(char) and char not in own]

    def due(attempt: int) -> list[tuple[str, int]]:
        takes = []
        for char in hanzi:
            drawn, first = portfolio.glyphs.get(char), CAREFUL_ATTEMPT if char in charset.look_alikes() else 0
            if drawn is None:
                takes += [(char, 0)] if attempt == first and char not in portfolio.lacking else []
            elif char in settings.redraw and attempt == max(first, 1):  # attempt 0 hardly varies with the noise
                takes.append((char, drawn.take + 1))
            elif drawn.attempts == attempt <= settings.retries and drawn.doubt > redraw_above:
                takes.append((char, drawn.take))
        return takes

    attempts, known, drawings = range(max(settings.retries, CAREFUL_ATTEMPT) + 1), len(portfolio.glyphs), 0
    if launch.processes() > 1 or any(due(attempt) for attempt in attempts):
        wait_for_others()
        studio = open_studio(workspace, settings, portfolio.region)
        portfolio.lacking |= set(hanzi) - studio.source.face.characters
        portfolio.save(finished=False)
        drawings = sum(draw(studio, portfolio, due(attempt), attempt) for attempt in attempts)
        studio.dismiss_assistants()
    portfolio.save(finished=True)
    new = len(portfolio.glyphs) - known
    return described(
        workspace, settings, portfolio, (new, drawings - new), [char for char in settings.redraw if char in own]
    )


def wait_for_others() -> None:
    """Assistants may open the verifier only once the first process has calibrated it."""
    from glyphforge.ml import distributed

    distributed.join()
    distributed.gathered(None)


def open_studio(workspace: Workspace, settings: Settings, region: str) -> "Studio":
    from glyphforge.ml.devices import pick_device
    from glyphforge.ml.inspection import Inspector
    from glyphforge.ml.studio import Studio

    weights = weights_of(workspace)
    source, device = audit.source_rasteriser(settings, region), pick_device(settings.device)
    inspector = Inspector(calibration.verifier_of(workspace), source, device)
    return Studio(read_manifest(workspace.model)["method"], weights, inspector, settings.seed)


def draw(studio: "Studio", portfolio: Portfolio, takes: list[tuple[str, int]], attempt: int) -> int:
    with progress.track(f"Redrawing, round {attempt}" if attempt else "Drawing", len(takes)) as advance:
        for drawing, (_, take) in zip(studio.draw_together(takes, attempt), takes):
            portfolio.offer(drawing, attempt, take)
            advance(1)
    return len(takes)


def described(
    workspace: Workspace, settings: Settings, portfolio: Portfolio, counts: tuple[int, int], not_redrawn: list[str]
) -> Report:
    drew, redrew = counts
    summary = [f"Drew {drew:,} hanzi, with {redrew:,} redraws." if drew or redrew else "The glyphs are up to date."]
    if portfolio.forgotten:
        summary.append(f"Dropped {portfolio.forgotten:,} glyphs of another model, source font, region or seed.")
    if not_redrawn:
        summary.append(f"Not redrawn, since you wrote or chose them: {listed(not_redrawn)}")
    if portfolio.lacking:
        lacking = sorted(portfolio.lacking)
        summary.append(f"The source font lacks {len(lacking):,} hanzi, which stay undrawn: {listed(lacking)}")
    if not freshness.model_is_current(workspace, settings):
        summary.append("The model is stale: the samples or the source font changed. Run train to learn from them.")
    return Report({"drawn": drew, "redrawn": redrew, "source_lacks": sorted(portfolio.lacking)}, summary)
