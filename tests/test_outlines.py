import math

import cv2
import numpy as np
import pathops
import pytest
from fontTools.misc.transform import Transform
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.boundsPen import BoundsPen
from fontTools.svgLib.path import parse_path
from fontTools.ttLib.tables._g_l_y_f import Glyph
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from glyphforge.outlines import repair as repairing
from glyphforge.outlines.outline import Outline, sampled
from glyphforge.outlines.raster import picture
from glyphforge.outlines.repair import repair
from glyphforge.outlines.subpixel import trace
from glyphforge.outlines.tracers import in_font_units
from glyphforge.outlines.truetype import to_glyph
from glyphforge.outlines.validate import violations
from glyphforge.outlines.weight import embolden, stroke_width

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
ORIGIN = 0, 256
SQUARE = "M100 100H500V500H100Z"
DISC = "M700 500C700 610 610 700 500 700C390 700 300 610 300 500C300 390 390 300 500 300C610 300 700 390 700 500Z"


def svg(path):
    return Outline.from_drawing(lambda pen: parse_path(path, pen))


def area(drawable, *arguments):
    pen = AreaPen()
    drawable.draw(pen, *arguments)
    return pen.value


def ink_of(outline):
    return picture(outline, ORIGIN, 4, (256, 256))


def traced(ink):
    return repair(in_font_units(trace(ink), ORIGIN))


def assert_valid(outline):
    """By the validator, and by fontTools and Skia, which share no code with it."""
    assert violations(outline) == []
    glyph = to_glyph(outline)
    cubic, quadratic = pathops.Path(), pathops.Path()
    outline.draw(cubic.getPen())
    glyph.draw(quadratic.getPen(), None)
    # Overlapping or wrongly wound ink would have less area once merged.
    assert pathops.simplify(cubic).area == pytest.approx(area(outline), rel=0.002, abs=2)
    assert pathops.simplify(quadratic).area == pytest.approx(-area(glyph, None), rel=0.002, abs=2)


def test_bounds_are_those_of_the_ink():
    outline, pen = svg("M0 0Q100 200 200 0Z"), BoundsPen(None)
    outline.draw(pen)
    assert outline.bounds == pytest.approx(pen.bounds) == (0, 0, 200, 100)
    assert outline.transformed(Transform(0, 1, -1, 0, 5, 0)).bounds == pytest.approx((-95, 0, 5, 200))
    assert not Outline() and not repair(Outline()) and not embolden(Outline(), 20) and not stroke_width(Outline())


@pytest.mark.parametrize("x", range(4))
@pytest.mark.parametrize("y", range(4))
def test_corners_and_lines_come_back_exactly_wherever_they_fall_in_a_pixel(x, y):
    frame = svg("M101 102H703V805H101ZM150 161V750H641V161Z").transformed(Transform().translate(x, y))
    result = traced(ink_of(frame))
    assert sorted(result.segments[:, 0].tolist()) == sorted(frame.segments[:, 0].tolist())
    assert len(to_glyph(result).coordinates) == 8


@pytest.mark.parametrize(("blur", "worst"), [(0, 1.5), (1.2, 2)])
def test_a_disc_is_traced_within_half_a_pixel_by_few_curves(blur, worst):
    ink = ink_of(svg(DISC))
    result = traced(cv2.GaussianBlur(ink, (0, 0), blur) if blur else ink)
    radii = np.linalg.norm(sampled(result.segments, 20) - 500, axis=2)
    assert np.abs(radii - 200).max() < worst
    assert len(result.segments) <= 9


def test_a_1_bit_slope_is_not_traced_as_stairs():
    ink = np.where(ink_of(svg("M100 100L900 160L900 260L100 200Z")) >= 128, 255, 0).astype(np.uint8)
    assert len(traced(ink).segments) <= 10


def test_ink_at_the_pictures_edge_is_closed_there():
    assert traced(np.full((256, 256), 255, np.uint8)).bounds == (0, 0, 1024, 1024)


@seeded
@given(
    arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14)), elements=st.sampled_from([0, 127, 128, 255])),
    st.integers(1, 5),
)
def test_any_pattern_of_blocks_gives_valid_outlines(pattern, size):
    assert_valid(traced(np.kron(pattern, np.ones((size, size), np.uint8))))


@seeded
@given(st.integers(0, 2**32), st.floats(0.2, 4), st.floats(20, 2000))
def test_any_noise_gives_valid_outlines_that_keep_its_solid_ink(seed, grain, contrast):
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(48, 48)), (0, 0), grain)
    ink = (128 + contrast * field / field.std()).clip(0, 255).astype(np.uint8)
    result = traced(ink)
    assert_valid(result)
    drawn, wide = ink_of(result)[:48, :48], np.ones((7, 7))
    assert (drawn[cv2.erode(ink, wide, borderValue=0) >= 128] >= 128).all()
    assert (drawn[cv2.dilate(ink, wide) < 128] < 128).all()


@seeded
@given(st.lists(arrays(np.int16, (4, 3, 2), elements=st.integers(0, 40)), min_size=1, max_size=3), st.floats(0.5, 25))
def test_any_tangle_of_curves_is_repaired(contours, scale):
    closed = [np.concatenate([points, np.roll(points, -1, 0)[:, :1]], 1) * scale for points in contours]
    result = repair(Outline.from_contours(closed))
    assert violations(result) == []
    assert repair(result) == result


@pytest.mark.parametrize(
    ("path", "rule", "contours", "ink"),
    [
        ("M100 100H500.4V500H100Z", "whole number", 1, 160_000),
        ("M100 100V500H500V100Z", "wrong way", 1, 160_000),
        (SQUARE + "M200 200H400V400H200Z", "wrong way", 1, 160_000),
        (SQUARE + "M300 300H700V700H300Z", "cross or touch", 1, 280_000),
        (SQUARE + "M500 100H900V500H500Z", "cross or touch", 1, 320_000),
        (SQUARE + "M500 500H900V900H500Z", "cross or touch", 1, 320_000),
        ("M100 100L500 500V100L100 500Z", "cross or touch", 2, 80_000),
        (SQUARE + "M600 600H606V606H600Z", "speck", 1, 160_000),
        (SQUARE + "M300 300V306H306V300Z", "speck", 1, 160_000),
        ("M100 100H500C500 400 100 400 100 100Z", "extremum", 1, 72_000),
        ("M100 100H500V300C500 400 400 500 300 500C200 498 100 400 100 300Z", "kink", 1, 140_700),
    ],
)
def test_each_fault_is_named_and_mended(path, rule, contours, ink):
    assert any(rule in line for line in violations(svg(path)))
    result = repair(svg(path))
    assert_valid(result)
    assert (len(result.ends), area(result)) == (contours, pytest.approx(ink, rel=0.01))


def test_open_and_far_flung_contours_are_named():
    square = svg(SQUARE)
    assert "not closed" in violations(Outline(square.segments[:3], np.array([3])))[0]
    far = square.transformed(Transform().scale(1000, 1))
    assert "from the origin" in violations(far)[0]
    assert violations(repair(svg("M0 0H90000V500H0Z"))) == []


def test_a_valid_outline_is_left_alone():
    dot_and_counter = svg(DISC + "M494 494V506H506V494Z" + "M100 100H112V112H100Z")
    assert repair(dot_and_counter) is dot_and_counter


def test_the_last_resort_is_valid_and_keeps_the_ink(monkeypatch):
    monkeypatch.setattr(repairing, "SHAKES", 0)
    monkeypatch.setattr(repairing, "_untangled", lambda outline: [])
    result = repair(svg(SQUARE + "M500 500H900V900H500Z"))
    assert_valid(result)
    assert area(result) == pytest.approx(320_000, rel=0.001)


def test_a_truetype_glyph_follows_its_curves_and_compiles_as_fonttools_would():
    glyph = to_glyph(svg(DISC + "M450 450V550H550V450Z"))
    drawn = Outline.from_drawing(lambda pen: glyph.draw(pen, None))
    radii = np.linalg.norm(sampled(next(drawn.contours()), 20) - 500, axis=2)
    assert np.abs(radii - 200).max() < 1.3
    decoded = Glyph(glyph.compile(None, recalcBBoxes=False))
    decoded.expand(None)
    assert list(decoded.coordinates) == list(glyph.coordinates)
    assert decoded.compile(None, recalcBBoxes=True) == glyph.compile(None, recalcBBoxes=False)


@pytest.mark.parametrize("units", [30, -20])
def test_strokes_change_by_the_units_asked_for(units):
    ring = svg("M100 100H900V900H100ZM180 180V820H820V180Z")
    result, half = embolden(ring, units), units / 2
    assert_valid(result)
    assert stroke_width(ring) == pytest.approx(80)
    assert stroke_width(result) == pytest.approx(80 + units, abs=1)
    assert result.bounds == (100 - half, 100 - half, 900 + half, 900 + half)
    assert len(result.segments) == 8


def test_a_dot_is_as_wide_as_its_diameter():
    assert stroke_width(svg(DISC)) == pytest.approx(400, rel=0.02)
    assert area(embolden(svg(DISC), 40)) == pytest.approx(math.pi * 220**2, rel=0.01)


def test_narrow_counters_gaps_and_hairlines_survive():
    assert len(embolden(svg(SQUARE + "M150 290V310H450V290Z" + "M520 100H600V500H520Z"), 40).ends) == 3
    assert len(embolden(svg("M100 100H300V290H600V100H800V500H600V306H300V500H100Z"), -30).ends) == 1
