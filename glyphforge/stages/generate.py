"""Draw the hanzi that nobody wrote, check each, and redraw the doubtful ones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from glyphforge import charset, launch, progress
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import Take, is_ideograph
from glyphforge.lineup import edited, written
from glyphforge.report import Report, listed
from glyphforge.stages import audit, calibration, freshness, vectorize
from glyphforge.stages.portfolio import Portfolio
from glyphforge.stages.train import weights_of
from glyphforge.workspace import Workspace, read_manifest

if TYPE_CHECKING:
    from glyphforge.ml.studio import Studio

# Later attempts hold closer to the source. Doubted glyphs go on with the careful one. The one before it often repeats
# their fault in a form that the check overlooks, so it only serves users who ask for another take.
CAREFUL_ATTEMPT, SURE_ATTEMPT = 2, 3
# A glyph that passes narrowly is faulty far more often than the rest. Each attempt is made for those this close to the
# limit, too. The later it is, the plainer it looks, so the less readily.
NARROW_PASSES = {CAREFUL_ATTEMPT: 1.2, SURE_ATTEMPT: 0.9, SURE_ATTEMPT + 1: 0.45}


def run(workspace: Workspace, settings: Settings) -> Report:
    weights_of(workspace)
    only_redrawing = settings.redraw and not (settings.charset or settings.text)
    asked = (
        charset.resolve(text=settings.redraw) if only_redrawing else charset.resolve(settings.charset, settings.text)
    )
    portfolio = Portfolio(workspace, settings, asked.characters, asked.region)
    if launch.is_assistant():
        wait_for_others()
        open_studio(workspace, settings, portfolio.region).assist()
        return Report()
    if settings.redraw and not portfolio.glyphs:
        raise GlyphforgeError(f"{workspace.root} has no current glyphs to redraw. Run `glyphforge generate` first.")

    check = calibration.calibrated(workspace, settings, audit.audited(workspace, settings))
    portfolio.judge_with(check, workspace, settings)
    own = written(workspace).keys() | edited(workspace).keys()
    hanzi = [char for char in portfolio.wanted if is_ideograph(char) and char not in own]

    attempts = range(max(CAREFUL_ATTEMPT + settings.retries, SURE_ATTEMPT + 1))
    is_guided = read_manifest(workspace.model)["method"] == "diffusion"  # a GAN's later attempts are no surer

    def next_attempt(char: str) -> int | None:
        drawn = portfolio.glyphs[char]
        attempt = max(drawn.attempts, CAREFUL_ATTEMPT)
        is_doubted = drawn.doubt > check.redraw_above - NARROW_PASSES.get(attempt, 0)
        return attempt if is_doubted and attempt < CAREFUL_ATTEMPT + settings.retries else None

    def due(attempt: int) -> list[Take]:
        takes = []
        for char in hanzi:
            drawn, first = portfolio.glyphs.get(char), first_attempt(char) if is_guided else 0
            if drawn is None:
                takes += [Take(char)] if attempt == first and char not in portfolio.lacking else []
            elif char in settings.redraw and attempt == max(first, 1):  # attempt 0 hardly varies with the noise
                takes.append(Take(char, drawn.take + 1))
            elif next_attempt(char) == attempt:
                takes.append(Take(char, drawn.take, portfolio.entry(char).image))
        return sorted(takes, key=lambda take: take.earlier is None)  # the two kinds cannot share a batch

    known, drawings = len(portfolio.glyphs), 0
    if launch.processes() > 1 or any(due(attempt) for attempt in attempts):
        wait_for_others()
        studio = open_studio(workspace, settings, portfolio.region)
        portfolio.lacking |= set(hanzi) - studio.source.face.characters
        portfolio.save(finished=False)
        with vectorize.ahead(workspace, settings, expected=len(due(0))) as trace:
            for attempt in attempts:
                for char in draw(studio, portfolio, due(attempt), attempt, check.redraw_above):
                    drawings += 1
                    if next_attempt(char) is None:
                        trace(portfolio.entry(char))
        studio.dismiss_assistants()
    portfolio.save(finished=True)
    new = len(portfolio.glyphs) - known
    return described(
        workspace, settings, portfolio, (new, drawings - new), [char for char in settings.redraw if char in own]
    )


def first_attempt(char: str) -> int:
    """Where the check would overlook a fault, the hand is given less freedom from the start."""
    if char in charset.of_kind("dense"):
        return SURE_ATTEMPT
    return CAREFUL_ATTEMPT if char in charset.of_kind("crowded") or char in charset.of_kind("look-alikes") else 0


def wait_for_others() -> None:
    """Assistants may open the verifier only once the first process has calibrated it."""
    from glyphforge.ml import distributed

    distributed.join()
    distributed.gathered(None)


def open_studio(workspace: Workspace, settings: Settings, region: str) -> "Studio":
    from glyphforge.ml.studio import Studio

    weights = weights_of(workspace)
    inspector = audit.open_inspector(settings, calibration.verifier_of(workspace), region)
    return Studio(read_manifest(workspace.model)["method"], weights, inspector, settings.seed)


def draw(studio: "Studio", portfolio: Portfolio, takes: list[Take], attempt: int, limit: float) -> Iterator[str]:
    title = "Drawing" if attempt < CAREFUL_ATTEMPT else f"Drawing with care, round {attempt - CAREFUL_ATTEMPT + 1}"
    with progress.track(title, len(takes)) as advance:
        for drawing, take in zip(studio.draw_together(takes, attempt), takes):
            portfolio.offer(drawing, attempt, take.number, limit)
            advance(1)
            yield drawing.char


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
