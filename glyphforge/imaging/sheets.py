"""Reads a filled template from a scan or a photograph. The page itself says which character each cell holds."""

import cv2
import numpy as np
from PIL import Image

from glyphforge.glyph import Ink, is_ideograph
from glyphforge.imaging.cuts import Cell, Cut, Reading, Skipped
from glyphforge.imaging.ink import Pixels
from glyphforge.imaging.overlay import Mark, overlay
from glyphforge.imaging.sheet_finding import Placement, code_in, find_markers, follow_curl, place_by_markers, read_code
from glyphforge.imaging.sheet_format import GRID_HEIGHT, GRID_TOP, WIDTH, Sheet
from glyphforge.imaging.sheet_ink import FlatSheet, darkness_of, writing_in_cells

SMALLEST_PAGE = 400  # pixels across; crops are not searched
BOX_PIXELS = 176, 280  # the least and the most to which a box is resampled
MARGIN = 14  # mm around the grid


def read_sheet(image: Image.Image, origin: str) -> Reading | None:
    """None if the picture is no template."""
    if min(image.size) < SMALLEST_PAGE:
        return None
    grey = np.asarray(image.convert("L"))
    if not (markers := find_markers(grey)):
        return None
    placement = place_by_markers(markers)
    code = read_code(grey, placement) if placement else code_in(grey)
    if not placement:
        return _refused(origin, "the template's corner squares are hidden; photograph the whole page") if code else None
    if not code:
        return _refused(origin, "the template's code cannot be read; take a sharper or larger picture")
    if not (sheet := Sheet.decode(code)):
        return _refused(origin, "the template comes from a newer glyphforge; upgrade to read it")
    reading = _read_cells(image, grey, placement, sheet, origin)
    if sum(len(sightings) > 1 for sightings in markers.values()) >= 3:
        reason = f"it shows several sheets and only page {sheet.number} was read; take a picture of each"
        reading.skipped.append(Skipped(origin, reason))
    return reading


def _refused(origin: str, reason: str) -> Reading:
    return Reading(skipped=[Skipped(origin, reason)])


def _read_cells(image: Image.Image, grey: Pixels, placement: Placement, sheet: Sheet, origin: str) -> Reading:
    grid = sheet.grid
    placement, found = follow_curl(grey, placement, grid)
    flat, cuts, skipped, marks = _flattened(grey, placement, sheet), [], [], []
    outlines = placement.in_picture(np.concatenate([grid.box(cell).corners for cell in flat.cells])).reshape(-1, 4, 2)
    for cell, (char, corners, (ink, area)) in enumerate(zip(sheet.characters, outlines, writing_in_cells(flat))):
        place = f"{origin}, row {cell // grid.columns + 1}, cell {cell % grid.columns + 1} ({char})"
        in_view = (corners >= 0).all() and (corners < image.size).all() and found[grid.dots_around(cell)].sum() >= 2
        problem = _problem(ink, char, grid.side * flat.scale) if in_view else "the cell is hidden, creased or blurred"
        if problem:
            skipped.append(Skipped(place, problem))
        else:
            inset = (area.side - grid.side) / 2 * flat.scale
            cuts.append(Cut(char, ink, place, Cell(inset, inset, grid.side * flat.scale)))
        marks.append(Mark(corners, char, not problem))
    return Reading(cuts, skipped, overlay(image, marks))


def _flattened(grey: Pixels, placement: Placement, sheet: Sheet) -> FlatSheet:
    box = cv2.contourArea(placement.in_picture(sheet.grid.box(0).corners).astype(np.float32)) ** 0.5
    box = float(np.clip(box, *BOX_PIXELS))
    corner, scale = np.array([0, GRID_TOP]) - MARGIN, box / sheet.grid.side
    flat = placement.flatten(grey, corner, np.array([WIDTH, GRID_HEIGHT]) + 2 * MARGIN, scale)
    return FlatSheet(sheet, corner, scale, darkness_of(flat, box))


def _problem(ink: Ink, char: str, box: float) -> str:
    """A full stop may be tiny, but no hanzi is."""
    solid = (ink > 127).view(np.uint8)
    _, _, width, height = cv2.boundingRect(solid)
    if max(width, height) < box * (0.2 if is_ideograph(char) else 0.025):
        return "the cell is empty"
    if min(width, height) > 0.5 * box and solid.sum() > 0.8 * width * height:
        return "the cell is blacked out"
    return ""
