"""What the verifier is taught: strokes, the faults that are planted in them, and the liberties that are no faults."""

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hand import HANZI, ink

from glyphforge.imaging.untangling import stroke_bits
from glyphforge.ml import examples, faults, inkwork, liberties, respacing
from glyphforge.ml.verifier import doubt_of


def line(start, end, width):
    return cv2.line(np.zeros((256, 256), np.uint8), np.int32(start).tolist(), np.int32(end).tolist(), 255, width)


@pytest.mark.parametrize("seed", range(12))
def test_strokes_that_cross_or_meet_come_apart_whole(seed):
    rng = np.random.default_rng(seed)
    angle, width = rng.uniform(0, np.pi), int(rng.integers(7, 20))
    one, other = (95 * np.array([np.cos(a), np.sin(a)]) for a in (angle, angle + rng.uniform(1.2, 1.9)))
    strokes = line(128 - one, 128 + one, width), line(128 - other * (seed % 2), 128 + other, width)
    bits = stroke_bits(np.maximum(*strokes))
    found = [bits & 1 << bit > 0 for bit in range(15) if (bits & 1 << bit).any()]
    assert len(found) == 2
    for stroke in strokes:
        truth = cv2.resize(stroke, (128, 128), interpolation=cv2.INTER_AREA) > 0
        assert max((truth & mask).sum() / (truth | mask).sum() for mask in found) > 0.8


def test_all_ink_belongs_to_some_stroke_and_no_paper_does():
    noise = (np.random.default_rng(0).random((256, 256)) < 0.4).astype(np.uint8) * 255
    for picture in (*map(ink, HANZI[:20]), noise, np.zeros_like(noise)):
        half = cv2.resize(picture, (128, 128), interpolation=cv2.INTER_AREA)
        assert np.array_equal(stroke_bits(picture) > 0, half > 0)


@pytest.fixture
def material():
    torch.manual_seed(0)
    inks = np.stack([ink(char) for char in HANZI[200:232]])
    glyph = F.avg_pool2d(torch.from_numpy(inks)[:, None] / 255, 2)
    bits = torch.from_numpy(np.stack([stroke_bits(picture) for picture in inks]))[:, None]
    return faults.Material(glyph, bits, glyph.roll(1, 0), bits.roll(1, 0))


@pytest.mark.parametrize("fault", faults.SHARES)
def test_a_planted_fault_changes_the_glyph_and_is_labelled_where_it_is(fault, material):
    glyph = fault(material)
    labels = faults.fault_labels(faults.changes(material.glyph, glyph), inkwork.stroke_width(material.glyph))
    assert not labels[F.max_pool2d((glyph - material.glyph).abs(), 4) == 0].any()
    assert (labels.amax((1, 2, 3)) > 0.5).float().mean() > (0.2 if fault is faults.joined else 0.4)  # it needs a gap


@pytest.mark.parametrize("rate", [0.01, 0.125, 0.3])
def test_lots_keep_their_shape_and_fall_on_each_row_at_their_rate(rate):
    torch.manual_seed(0)
    draws = [faults.lots(8, rate, torch.device("cpu")) for _ in range(3000)]
    assert len({len(rows) for rows, _ in draws}) == 1
    wins = torch.cat([rows[won.flatten()] for rows, won in draws]).bincount(minlength=8) / len(draws)
    assert wins.tolist() == pytest.approx([rate] * 8, abs=0.07 * rate**0.5)


def test_only_the_first_glyphs_get_faults(material):
    for glyph in faults.with_faults(material, 20, 1.0), respacing.respaced(material, 20, {respacing.doubled: 0.7})[0]:
        changed = (glyph != material.glyph).flatten(1).any(1)
        assert changed[:20].sum() >= 10 and not changed[20:].any()


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize(("fault", "bars"), [(respacing.dropped, 2), (respacing.doubled, 4)])
def test_a_fold_changes_the_number_of_bars_and_leaves_them_whole(fault, bars, upright):
    torch.manual_seed(0)
    picture = np.max([line((50, y), (206, y), 10) for y in (84, 128, 172)], 0)
    picture = np.ascontiguousarray(picture.T if upright else picture)
    rows = torch.zeros(12, dtype=torch.long)
    glyphs, bits = (torch.from_numpy(x)[None, None] for x in (picture, stroke_bits(picture)))
    for glyph in fault(examples.material_of(glyphs, bits, rows, rows))[0]:
        _, _, boxes, _ = cv2.connectedComponentsWithStats((glyph[0] > 0.5).byte().numpy())
        assert len(boxes) - 1 == bars and boxes[1:, 3 if upright else 2].min() > 70


def test_a_bar_is_picked_before_a_bent_stroke():
    bend = cv2.ellipse(np.zeros((256, 256), np.uint8), (128, 128), (90, 90), 0, 0, 180, 255, 10)
    bits = torch.from_numpy(stroke_bits(np.maximum(bend, line((60, 40), (190, 70), 10)))).expand(20, 1, -1, -1)
    torch.manual_seed(0)
    assert (inkwork.straight_stroke(bits) == bits[0, 0, 27, 62]).all()


@pytest.mark.parametrize("fault", examples.IN_SOURCES)
def test_a_fault_in_the_source_is_labelled_on_the_untouched_glyph(fault, material, monkeypatch):
    monkeypatch.setattr(examples, "IN_GLYPHS", {})
    monkeypatch.setattr(examples, "IN_SOURCES", {fault: 1.0})
    views, labels, wrong = examples.examples_of(material, material.glyph, material)
    assert (labels[~wrong].amax((1, 2, 3)) > 0.5).float().mean() > 0.7 and not labels[wrong].any()
    difference = F.avg_pool2d(views[:, 3:].abs(), 4)
    assert difference[labels > 0.5].mean() > 3 * difference[labels == 0].mean()


def test_neighbours_close_in_on_a_lost_stroke_and_a_sound_glyph_stays():
    torch.manual_seed(0)
    glyph = torch.zeros(16, 1, 128, 128)
    glyph[..., 50:54, 20:108] = glyph[..., 74:78, 20:108] = 1
    truth = glyph.clone()
    truth[..., 62:66, 20:108] = 1
    column = faults.closed_up(truth, glyph)[:, 0, :64, 64]
    upper_stroke = (column * torch.arange(64)).sum(1) / column.sum(1)
    assert 51.49 < upper_stroke.min() < 51.51 and 53 < upper_stroke.max() < 58
    assert torch.allclose(faults.closed_up(truth, truth), truth, atol=1e-4)


def test_a_nudged_stroke_keeps_its_ink_and_takes_its_bit_along(material):
    glyph, bits = liberties.nudged(material.glyph, material.bits)
    assert (glyph - material.glyph).abs().sum((1, 2, 3)).min() > 5
    assert (glyph.sum((1, 2, 3)) / material.glyph.sum((1, 2, 3)) - 1).abs().max() < 0.15
    assert (bits[glyph > 0.5] > 0).float().mean() > 0.995


def test_one_small_certain_fault_outweighs_a_wide_faint_suspicion():
    maps = torch.full((3, 1, 32, 32), -10.0)
    maps[1, :, 8:18, 8:18], maps[2, :, 8:10, 8:11] = -2.5, 3.0
    sound, suspected, faulty = doubt_of(maps, torch.full((3,), -10.0)).tolist()
    assert sound < -5 < suspected < faulty
