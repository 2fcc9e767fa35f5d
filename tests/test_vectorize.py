import sys

import cv2
import numpy as np
import pytest

import glyphforge
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import encode_png, file_name
from glyphforge.imaging.denoise import denoise
from glyphforge.lineup import read_lineup
from glyphforge.outlines.raster import picture
from glyphforge.outlines.store import key, read_outlines, store_path
from glyphforge.outlines.validate import violations
from glyphforge.workspace import Workspace, write_manifest


def box(left=43, stroke=12):
    ink = np.zeros((256, 256), np.uint8)
    ink[43:183, left:203] = 255
    ink[43 + stroke : 183 - stroke, left + stroke : 203 - stroke] = 0
    return ink


@pytest.fixture
def style(tmp_path):
    workspace = Workspace.named(tmp_path, "hand")
    workspace.samples.mkdir(parents=True)
    write_manifest(workspace.samples, "")
    for char, instance, ink in ("口", 1, box()), ("口", 2, box(63)), ("o", 1, box()):
        (workspace.samples / file_name(char, instance)).write_bytes(encode_png(ink))
    return workspace


def vectorize(style, **options):
    return glyphforge.vectorize(name=style.name, output_dir=style.root.parent, **options)


def outline_of(style, char):
    return read_outlines(style)[key(read_lineup(style).glyphs[char])]


@pytest.mark.parametrize("tracer", ["subpixel", "potrace"])
def test_every_picture_gets_a_valid_outline_in_its_characters_frame(style, tracer):
    if tracer == "potrace":
        pytest.importorskip("potrace")
    assert vectorize(style, tracer=tracer)["outlines"] == 3
    store = read_outlines(style)
    assert [violations(outline) for outline in store.values()] == [[], [], []]
    assert [store.point_count(name) for name in store] == [8, 8, 8]
    assert outline_of(style, "口").bounds == (160, 160, 800, 720)
    assert outline_of(style, "o").bounds == (160, 36, 800, 596)
    assert np.array_equal(picture(outline_of(style, "口"), (3, 223), 4, (256, 256)), box())


def test_only_new_pictures_are_traced_until_the_tracer_changes(style, monkeypatch):
    first, seen = vectorize(style), []
    monkeypatch.setattr("glyphforge.imaging.denoise.denoise", lambda ink: seen.append(ink) or ink)
    assert vectorize(style) == first
    (style.samples / file_name("o")).write_bytes(encode_png(box(83)))
    vectorize(style)
    assert (len(seen), len(read_outlines(style)), outline_of(style, "o").bounds[0]) == (1, 3, 320)
    pytest.importorskip("potrace")
    vectorize(style, tracer="potrace")
    assert len(seen) == 4


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_store_is_traced_again(style, kept):
    vectorize(style)
    whole = store_path(style).read_bytes()
    store_path(style).write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(GlyphforgeError, match="damaged"):
        read_outlines(style)
    vectorize(style)
    assert outline_of(style, "口").bounds == (160, 160, 800, 720)


def test_a_blank_picture_is_named(style):
    (style.samples / file_name("一")).write_bytes(encode_png(np.full((256, 256), 60, np.uint8)))
    assert vectorize(style)["blank"] == ["一"]


def test_a_missing_potrace_says_how_to_get_it_and_loses_nothing(style, monkeypatch):
    vectorize(style)
    monkeypatch.setitem(sys.modules, "potrace", None)
    monkeypatch.delitem(sys.modules, "glyphforge.outlines.potrace", raising=False)
    with pytest.raises(GlyphforgeError, match=r"glyphforge\[potrace\]"):
        vectorize(style, tracer="potrace")
    assert len(read_outlines(style)) == 3


def test_denoising_leaves_soft_edges_and_a_fine_pens_dot_alone():
    ink = box(stroke=4)
    ink[100:104, 100:104] = 255
    soft = cv2.GaussianBlur(ink, (0, 0), 0.7)
    assert np.array_equal(denoise(soft), soft)


def test_denoising_removes_specks_pinholes_and_ghosts_but_no_dot_or_counter():
    clean = box(stroke=20)
    clean[100:110, 100:110], clean[50:54, 100:104] = 255, 0
    dirty = clean.copy()
    dirty[10:14, 10:14], dirty[20:26, 220:226] = 255, 150
    dirty[50:52, 150:152], dirty[170:175, 100:105] = 0, 110
    assert np.array_equal(denoise(dirty), clean)


def test_denoising_calms_grain_and_keeps_the_amount_of_ink():
    grainy = (box(stroke=5) * 0.8 + np.random.default_rng(0).normal(25, 10, (256, 256))).clip(0, 255).astype(np.uint8)
    calm = denoise(grainy)
    assert calm[60:160, 60:160].std() < 0.6 * grainy[60:160, 60:160].std()
    assert calm.mean() == pytest.approx(grainy.mean(), rel=0.002)
    assert (calm >= 128).sum() == pytest.approx((box(stroke=5) > 0).sum(), rel=0.01)
