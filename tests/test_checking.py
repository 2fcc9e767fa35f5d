"""The structure check, on a brush font that the verifier was not trained on."""

import json
from pathlib import Path

import numpy as np
import pytest
from hand import GENERATED, HANZI, cli, ink, write_samples
from PIL import Image
from scipy import ndimage

import glyphforge
from glyphforge import storage
from glyphforge.lineup import read_lineup
from glyphforge.stages import calibration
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
    assert after.accustomed and after.limit < np.quantile([doubt for doubt, _ in before], 0.95) - 1


def test_strict_counts_flagged_glyphs_but_not_accepted_ones(style):
    path = style.checks / calibration.FILE
    storage.write_json(path, storage.read_json(path) | {"limit": -99})
    facts = json.loads(cli("check --json").stdout)
    assert sorted(facts["flagged"]) == sorted(GENERATED)
    assert list(facts["doubts"].values()) == sorted(facts["doubts"].values(), reverse=True)
    assert cli("check --strict --max-flagged 2").exit_code == cli("generate --strict --text", GENERATED).exit_code == 3
    assert cli("accept", GENERATED[0]).exit_code == 0
    assert cli("check --strict --max-flagged 2").exit_code == 0
