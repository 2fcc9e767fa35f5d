"""Read sources into framed samples."""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from PIL import Image

from glyphforge import progress
from glyphforge.charset import traditional_forms
from glyphforge.config import Settings
from glyphforge.glyph import SIZE, character_of, encode_png, file_name
from glyphforge.imaging.crops import crop_ink
from glyphforge.imaging.cuts import Cut, Reading, Skipped
from glyphforge.imaging.forms import written_forms
from glyphforge.imaging.framing import Draft, Fit, fit_of, framed
from glyphforge.imaging.inputs import Unreadable
from glyphforge.imaging.loading import load_pages
from glyphforge.imaging.parallel import side_by_side
from glyphforge.imaging.sources import Source

CELLS = "cells"  # the canvas of every template
CROP_LONGEST = 1024  # pixels; a larger picture of one character is reduced first
ENOUGH = 200  # pixels across a character
PAGE_LEAST = 600  # pixels across; a square picture, which is rarely a page, needs twice that
OVERLAY_LONGEST = 2000
SURE = 0.3  # how far from a half the evidence must be for a crop to be inverted against the rest of its folder


@dataclass(frozen=True)
class Framed:
    char: str
    origin: str
    png: bytes
    labelled: str = ""  # the label that it came with, if it is filed under another form


@dataclass
class Intake:
    """What one source gave."""

    source: Source
    drafts: list[Draft] = field(default_factory=list)
    samples: list[Framed] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    overlays: list[bytes] = field(default_factory=list)  # JPEG, one for each page
    canvas: str = ""  # a crop's size in pixels, or CELLS
    scale: float | None = None
    dark_ground: float | None = None  # of a crop
    face: int | None = None  # of a font


EarlierScale = Callable[[Intake], float | None]


def take_in(sources: Sequence[Source], settings: Settings, earlier_scale: EarlierScale) -> list[Intake]:
    fonts = [_read_font(source, settings) for source in sources if source.is_font]
    pictures = [source for source in sources if not source.is_font]
    intakes = side_by_side("Reading", lambda source: _read(source, settings), pictures)
    for number, light in _overruled(intakes):
        intakes[number] = _read(intakes[number].source, settings, light)
    hands = _hands([intake for intake in intakes if intake.drafts])
    _refile(_fitted(hands, earlier_scale))
    side_by_side("Framing", lambda job: _frame(*job), _fitted(hands, earlier_scale))
    return fonts + intakes


def _read_font(source: Source, settings: Settings) -> Intake:
    from glyphforge.fonts.reading import open_face
    from glyphforge.imaging.raster import Rasteriser

    with source.file.on_disk() as path:
        face = open_face(path, settings.face, settings.region)
    rasteriser, intake = Rasteriser(face), Intake(source, face=face.index)
    with progress.track("Rendering", len(face.characters)) as advance:
        for char in sorted(face.characters):
            if (ink := rasteriser.render([char])[0]).any() and character_of(file_name(char)):
                intake.samples.append(Framed(char, source.origin, encode_png(ink)))
            advance(1)
    return intake


def _read(source: Source, settings: Settings, light: bool | None = None) -> Intake:
    intake = Intake(source)
    try:
        for image, origin, is_alone in _pages(source):
            if source.transcription and not is_alone:
                raise Unreadable("it has several pages and one transcription; save each page with its own")
            if reading := _read_page(image, origin, source, settings):
                _add(intake, reading)
            elif is_alone:
                _read_crop(intake, image, light)
            else:
                intake.skipped.append(Skipped(origin, "it is not a glyphforge template, or its corners are hidden"))
    except Unreadable as error:
        intake.skipped.append(Skipped(source.origin, str(error)))
    if not intake.drafts and not intake.skipped:
        intake.skipped.append(Skipped(source.origin, "nothing is written on it"))
    return intake


def _pages(source: Source) -> Iterator[tuple[Image.Image, str, bool]]:
    pages = load_pages(source.file.read())
    first = [page for _, page in zip(range(2), pages)]
    for number, page in enumerate(chain(first, pages), 1):
        yield page, source.origin if len(first) == 1 else f"{source.origin}, page {number}", len(first) == 1


def _read_page(image: Image.Image, origin: str, source: Source, settings: Settings) -> Reading | None:
    """A template is known by its own marks, whatever its name or the text beside it says."""
    if not source.label.char or min(image.size) >= (PAGE_LEAST if image.width != image.height else 2 * PAGE_LEAST):
        from glyphforge.imaging.sheets import read_sheet

        if reading := read_sheet(image, origin):
            return reading
    if source.transcription:
        from glyphforge.imaging.pages import read_page

        return read_page(image, source.transcription, origin, settings.layout)
    return None


def _add(intake: Intake, reading: Reading) -> None:
    intake.drafts += [Draft.of(cut) for cut in reading.cuts if cut.ink.max(initial=0) > 127]
    intake.skipped += reading.skipped
    if any(cut.cell for cut in reading.cuts):
        intake.canvas = CELLS
    if overlay := reading.overlay:
        overlay.thumbnail((OVERLAY_LONGEST, OVERLAY_LONGEST), Image.Resampling.BILINEAR)
        overlay.save(file := io.BytesIO(), "JPEG", quality=85)
        intake.overlays.append(file.getvalue())


def _read_crop(intake: Intake, image: Image.Image, light: bool | None) -> None:
    label = intake.source.label
    if label.char is None:
        as_page = "; if it is a page, put its transcription beside it, in a .txt of its name"
        raise Unreadable(
            label.problem + (as_page if min(image.size) >= PAGE_LEAST and image.width != image.height else "")
        )
    intake.canvas = f"{image.width}x{image.height}"
    # Most pictures of middling size are filled by their character, and have more pixels than the frame can show.
    least, hopeful = -(-max(image.size) // CROP_LONGEST), max(image.size) // SIZE
    draft = _draft(intake, image, label.char, hopeful, light) if least == 1 and hopeful > 1 else None
    if draft is None or max(draft.box.width, draft.box.height) < ENOUGH:
        draft = _draft(intake, image, label.char, least, light)
    intake.drafts.append(draft)


def _draft(intake: Intake, image: Image.Image, char: str, reduction: int, light: bool | None) -> Draft:
    ink, intake.dark_ground = crop_ink(np.asarray(image.reduce(reduction) if reduction > 1 else image), light)
    return Draft.of(Cut(char, ink, intake.source.origin), reduction)


def _overruled(intakes: Sequence[Intake]) -> Iterable[tuple[int, bool]]:
    """A bold character cropped tight can look like light ink on dark. Its folder knows better."""
    evidence: dict[str, dict[int, float]] = defaultdict(dict)
    for number, intake in enumerate(intakes):
        if intake.dark_ground is not None:
            evidence[intake.source.batch][number] = intake.dark_ground
    for crops in evidence.values():
        light = bool(np.median(list(crops.values())) > 0.5)
        yield from ((n, light) for n, dark in crops.items() if (dark > 0.5) != light and abs(dark - 0.5) < SURE)


def _hands(intakes: Sequence[Intake]) -> list[list[Intake]]:
    """Groups that may share a scale: a page, all templates, or a folder's crops, parted by their usual canvases."""
    folders = Counter(intake.source.batch for intake in intakes)
    canvases = Counter((intake.source.batch, intake.canvas) for intake in intakes)
    hands: dict[tuple[str, str], list[Intake]] = defaultdict(list)
    for intake in intakes:
        batch, canvas = intake.source.batch, intake.canvas
        if intake.dark_ground is None:
            hands["", canvas or intake.source.key].append(intake)
        else:
            is_usual = canvases[batch, canvas] >= max(8, 0.25 * folders[batch])
            hands[batch, canvas if is_usual else ""].append(intake)
    return list(hands.values())


def _fitted(hands: list[list[Intake]], earlier_scale: EarlierScale) -> list[tuple[Intake, Fit]]:
    fitted = []
    for hand in hands:
        drafts = [draft for intake in hand for draft in intake.drafts]
        fit = fit_of(drafts, earlier_scale(hand[0]), one_scale=hand[0].dark_ground is None)
        fitted += [(intake, fit) for intake in hand]
    return fitted


def _refile(fitted: list[tuple[Intake, Fit]]) -> None:
    """Old writing is often labelled in simplified characters. A template asks for the form that it prints."""
    doubtful = [
        (intake, number, draft, fit)
        for intake, fit in fitted
        for number, draft in enumerate(intake.drafts)
        if not draft.cell and traditional_forms(draft.char)
    ]
    if doubtful:
        inks = [framed(draft, fit) for _, _, draft, fit in doubtful]
        forms = written_forms([draft.char for _, _, draft, _ in doubtful], inks)
        for (intake, number, draft, _), form in zip(doubtful, forms):
            if form != draft.char:
                intake.drafts[number] = replace(draft, char=form, labelled=draft.char)


def _frame(intake: Intake, fit: Fit) -> None:
    intake.samples = [
        Framed(draft.char, draft.origin, encode_png(framed(draft, fit)), draft.labelled) for draft in intake.drafts
    ]
    intake.scale, intake.drafts = fit.scale, []
