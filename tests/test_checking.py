"""The structure check, on a brush font that the verifier was not trained on."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from font_fixtures import saved, small_font
from fontTools.ttLib import TTFont
from hand import GENERATED, HANZI, cli, ink, write_samples
from PIL import Image
from scipy import ndimage

import glyphforge
from glyphforge import resources, storage
from glyphforge.config import Settings
from glyphforge.glyph import file_name, read_png
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.lineup import read_lineup
from glyphforge.ml.devices import to_tensor
from glyphforge.ml.methods import diffusion
from glyphforge.ml.sampling import own_doubt_of
from glyphforge.ml.studio import crumb_doubt_of
from glyphforge.stages import audit, calibration
from glyphforge.workspace import Workspace


def without_a_piece(picture):
    """Less its smallest separate stroke, if it has one."""
    labels, count = ndimage.label(picture > 127)
    areas = np.bincount(labels.ravel())
    pieces = [label for label in range(1, count + 1) if 300 < areas[label] < 0.15 * areas[1:].sum()]
    if pieces:
        return picture * ~ndimage.binary_dilation(labels == min(pieces, key=areas.__getitem__), iterations=2)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checking")
    glyphforge.prepare(write_samples(folder / "hand", HANZI[:40]), output_dir=folder / "out")
    return folder / "out"


def test_images_with_a_lost_stroke_or_of_another_character_are_flagged(prepared, tmp_path):
    sound, wrong = HANZI[40:70], HANZI[70:80]
    erased = {char: less for char in HANZI[80:150] if (less := without_a_piece(ink(char))) is not None}
    write_samples(tmp_path, sound)
    write_samples(tmp_path, wrong, [ink(char) for char in HANZI[200:210]])
    write_samples(tmp_path, erased, list(erased.values()))
    for path in sorted(tmp_path.glob("*.png"))[::2]:  # other tools use other sizes and colours
        Image.open(path).resize((512, 512), Image.Resampling.BICUBIC).convert("RGB").save(path)
    flagged = set(json.loads(cli("check --json --images", tmp_path, "--output-dir", prepared).stdout)["flagged"])
    assert flagged >= set(wrong)
    assert len(flagged & set(erased)) >= 0.8 * len(erased) >= 10
    assert len(flagged & set(sound)) <= 3


def test_a_mislabelled_or_blotted_sample_is_reported_and_kept_out_unless_the_user_keeps_it(tmp_path):
    chars, blotted = HANZI[100:130], ink(HANZI[101]).copy()
    blotted[90:170, 90:170] = 255
    write_samples(tmp_path / "in", chars, [ink(HANZI[200]), blotted, *map(ink, chars[2:])])
    options, workspace = {"output_dir": tmp_path / "out"}, Workspace.named(tmp_path / "out", "in")
    glyphforge.prepare(tmp_path / "in", **options)
    left_out = {s["char"]: s["reason"] for s in glyphforge.check(**options)["suspect_samples"] if not s["used"]}
    assert left_out == {chars[0]: "looks like another character", chars[1]: "is blotted"}
    assert set(read_lineup(workspace).glyphs) == set(chars[2:])
    assert cli("sample --keep", chars[1], "--output-dir", tmp_path / "out").exit_code == 0
    assert set(read_lineup(workspace).glyphs) == set(chars[1:])


def test_a_sample_that_fits_another_character_is_left_out_and_a_merely_wild_one_is_not():
    usual = audit.Measure(doubt=0, wrongness=-4, likeness=0.55, best_likeness=0.55, thickness=20)
    wild = replace(usual, wrongness=0, likeness=0.25, best_likeness=0.35)
    measures = {str(n): usual for n in range(20)} | {"wild": wild, "swapped": replace(wild, best_likeness=0.7)}
    assert {key for key, (_, remark) in audit.judged(measures).items() if remark} == {"swapped"}


def test_a_font_built_straight_after_preparing_leaves_a_mislabelled_sample_out(tmp_path):
    chars = HANZI[100:130]
    write_samples(tmp_path / "in", chars, [ink(HANZI[200]), *map(ink, chars[1:])])
    glyphforge.prepare(tmp_path / "in", output_dir=tmp_path / "out")
    report = glyphforge.build(output_dir=tmp_path / "out")
    assert set(chars) - set(map(chr, TTFont(report.files[-1]).getBestCmap())) == {chars[0]}
    assert any("looks like another character" in line and chars[0] in line for line in report.summary)


def test_glyphs_that_another_calibration_judged_are_kept_and_judged_again(style):
    path, pictures = style.glyphs / "manifest.json", {p: p.read_bytes() for p in style.glyphs.glob("*.png")}
    now = storage.read_json(path)
    first_release = {key: value for key, value in now.items() if key != "judge"}
    first_release["glyphs"] = {
        char: {"digest": drawn["digest"], "doubt": 50.0, "place": [4, 4], "attempts": 1, "take": 0}
        for char, drawn in now["glyphs"].items()
    }
    storage.write_json(path, first_release)
    glyphforge.check()
    assert pictures == {p: p.read_bytes() for p in style.glyphs.glob("*.png")}
    for char, drawn in storage.read_json(path)["glyphs"].items():
        assert drawn["doubt"] <= now["glyphs"][char]["doubt"] + 0.2


def test_a_grey_patch_in_a_draft_raises_the_doubt_unless_the_hand_is_always_hazy():
    draft = to_tensor(np.stack([ink(HANZI[0])] * 2), torch.device("cpu"))
    draft[1, :, 100:140, 100:140] = 0.5
    sharp, hazy = own_doubt_of(draft).amax((1, 2, 3)).tolist()
    assert sharp < -5 and hazy > 1
    assert own_doubt_of(draft, usual_haze=0.75)[1].max() < 0


@pytest.mark.parametrize("char", HANZI[:6])
def test_a_crumb_of_ink_raises_the_doubt_and_a_mote_or_a_pinhole_does_not(char):
    picture = ink(char).copy()
    clean, _ = crumb_doubt_of(picture)
    picture[2:4, 2:4] = 255
    y, x = np.unravel_index(ndimage.distance_transform_edt(picture > 127).argmax(), picture.shape)
    picture[y - 2 : y + 2, x - 2 : x + 2] = 0
    assert max(clean, crumb_doubt_of(picture)[0]) < calibration.REDRAW_FLOOR
    picture[2:8, 2:8] = 255
    doubt, place = crumb_doubt_of(picture)
    assert doubt > calibration.REDRAW_FLOOR and place == (5, 5)


def test_a_glyph_with_a_crumb_is_redrawn_and_a_clean_one_takes_its_place(style, monkeypatch):
    def with_a_crumb_at_first(path, device):
        def paint(source, seeds, attempt, earlier):
            painting = painter(path, device)(source, seeds, attempt, earlier)
            painting.glyphs[..., 2:7, 2:7] = float(attempt == 0)
            return painting

        return paint

    painter = diffusion.painter
    monkeypatch.setattr(diffusion, "painter", with_a_crumb_at_first)
    assert "川" in glyphforge.generate(text="川", retries=0, until="check")["flagged"]
    assert storage.read_json(style.glyphs / "manifest.json")["glyphs"]["川"]["place"] == [4, 4]
    assert "川" not in glyphforge.generate(text="川", retries=4, until="check")["flagged"]
    assert not read_png(style.glyphs / file_name("川"))[2:7, 2:7].any()


def test_the_check_grows_accustomed_to_a_habit(tmp_path, monkeypatch):
    def with_tick(picture):
        picture = picture.copy()
        picture[14:26, 200:240] = 255
        return picture

    monkeypatch.chdir(tmp_path)
    glyphforge.prepare(write_samples(Path("hand"), HANZI[:120], [with_tick(ink(char)) for char in HANZI[:120]]))
    glyphforge.check()
    workspace = Workspace.named(Path("outputs"), "hand")
    before = storage.read_json(workspace.checks / "samples.json")["verdicts"].values()
    after = calibration.read_calibration(workspace)
    assert after.accustomed and after.redraw_above < np.median([doubt for doubt, _ in before]) - 1


def test_a_radical_is_not_doubted_for_standing_elsewhere_than_in_the_source(prepared, tmp_path):
    radicals = "冫忄扌阝氵刂"
    pictures = Rasteriser(reference()).render(radicals)
    centred = [ndimage.shift(picture, 128 - np.array(ndimage.center_of_mass(picture)), order=0) for picture in pictures]
    inspector = audit.open_inspector(Settings(), resources.VERIFIER)
    assert max(finding.doubt for finding in inspector.inspect(radicals, centred.__getitem__)) < calibration.FLAG_FLOOR


def test_samples_that_the_source_font_lacks_do_not_count_toward_calibrating(tmp_path):
    source = saved(small_font(HANZI[:20]), tmp_path / "few.ttf")
    options = {"output_dir": tmp_path / "out"}
    glyphforge.prepare(write_samples(tmp_path / "hand", HANZI[: calibration.ENOUGH + 10]), **options)
    glyphforge.check(source=source, **options)
    assert not calibration.read_calibration(Workspace.named(tmp_path / "out", "hand")).accustomed


def test_strict_counts_flagged_glyphs_but_not_accepted_ones(style):
    path = style.checks / calibration.FILE
    storage.write_json(path, storage.read_json(path) | {"redraw_above": -99})
    facts = json.loads(cli("check --json").stdout)
    assert sorted(facts["flagged"]) == sorted(GENERATED)
    assert list(facts["doubts"].values()) == sorted(facts["doubts"].values(), reverse=True)
    assert (
        cli("check --strict --max-flagged 2").exit_code
        == cli("generate --strict --retries 0 --text", GENERATED).exit_code
        == 3
    )
    assert cli("accept", GENERATED[0]).exit_code == 0
    assert cli("check --strict --max-flagged 2").exit_code == 0
