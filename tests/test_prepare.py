"""Archives and fonts as samples, and preparing more than once."""

import errno
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from crop_folders import HAND, Style, folder_of, glyph, overlap, painted, save
from fontTools import subset
from fontTools.ttLib import TTCollection, TTFont
from fontTools.ttLib.tables._g_l_y_f import Glyph
from PIL import Image

from glyphforge import limits, storage
from glyphforge.errors import GlyphforgeError
from glyphforge.imaging.natural import Box
from glyphforge.resources import DEMO_SAMPLES


@pytest.fixture
def style(tmp_path):
    return Style(tmp_path / "out")


def zipped(folder, path, encoding="utf-8"):
    """Windows and macOS write the names' bytes without flagging their encoding."""
    names = {f"{folder.name}/{file.name}".encode(encoding): file for file in folder.iterdir()}
    stand_ins = {name: chr(ord("a") + number) * len(name) for number, name in enumerate(names)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in names.items():
            archive.writestr(stand_ins[name], file.read_bytes())
        archive.writestr("__MACOSX/._uni6C38.png", "junk")
    data = path.read_bytes()
    for name, stand_in in stand_ins.items():
        data = data.replace(stand_in.encode(), name)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_zip_gives_what_its_folder_gives(encoding, style, tmp_path):
    folder, unzipped = folder_of(tmp_path / "我的 字", "山水明"), Style(tmp_path / "out", "folder")
    for clutter in ".DS_Store", "Thumbs.db", "notes.txt", "._山.png":
        (folder / clutter).write_bytes(b"\0\1junk")
    assert unzipped.prepare(folder)["skipped"] == []
    assert style.prepare(zipped(folder, tmp_path / "a b.zip", encoding))["skipped"] == []
    assert style.chars() == "山明水"
    assert style.files() == unzipped.files()


def test_archives_that_cannot_be_used_are_refused(style, tmp_path, monkeypatch):
    archive = zipped(folder_of(tmp_path / "in", "山水"), tmp_path / "a.zip")
    (tmp_path / "half.zip").write_bytes(archive.read_bytes()[:500])
    with pytest.raises(GlyphforgeError, match="not a whole ZIP"):
        style.prepare(tmp_path / "half.zip")
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(GlyphforgeError, match="holds more than"):
        style.prepare(archive)


def test_nothing_usable_is_one_error_and_leaves_nothing(style, tmp_path):
    save(Image.new("L", (99, 99), 255), tmp_path / "blank/永.png")
    (tmp_path / "empty").mkdir()
    for folder, cause in {"blank": "it is blank", "empty": "no pictures", "absent": "does not exist"}.items():
        with pytest.raises(GlyphforgeError, match=cause):
            style.prepare(tmp_path / folder)
    assert not [path for path in style.output_dir.rglob("*") if path.is_file() and path.name != ".lock"]


def cut_down(text):
    font, subsetter = TTFont(DEMO_SAMPLES), subset.Subsetter()
    subsetter.populate(text=text)
    subsetter.subset(font)
    font.flavor = None
    return font


def test_a_chosen_face_gives_its_real_glyphs_and_is_kept(style, tmp_path):
    collection = TTCollection()
    collection.fonts = [cut_down("人大"), cut_down("山水天")]
    collection.fonts[1]["glyf"][collection.fonts[1].getBestCmap()[ord("天")]] = Glyph()
    collection.save(tmp_path / "both.ttf")
    style.prepare(tmp_path / "both.ttf", face=1)
    (tmp_path / "both.ttf").unlink()
    assert style.chars() == "山水"
    record = json.loads((style.root / "samples/manifest.json").read_bytes())["samples"]["uni5C71.png"]
    assert record["face"] == 1
    assert record["digest"] == storage.digest(style.files()["uni5C71.png"])
    assert len(TTCollection(style.root / record["font"])) == 2


def test_a_font_among_pictures_is_not_mixed_in(style, tmp_path):
    folder = folder_of(tmp_path / "in", "山")
    cut_down("人大").save(folder / "reference.ttf")
    assert [item["origin"] for item in style.prepare(folder)["skipped"]] == ["in/reference.ttf"]
    assert style.chars() == "山"


def test_the_same_input_adds_nothing_wherever_it_is(style, tmp_path):
    folder = folder_of(tmp_path / "in", "山水")
    (folder / "空.png").touch()
    first, files = style.prepare(folder), style.files()
    assert first.files == [style.root / "prepared/contact-sheet.png"] and first.files[0].exists()
    assert style.prepare(folder) == first
    moved = style.prepare(folder.rename(tmp_path / "moved"), zipped(tmp_path / "moved", tmp_path / "a.zip"))
    assert [item["origin"] for item in moved["skipped"]] == ["moved/空.png"]
    assert style.files() == files


def test_later_samples_keep_the_earlier_ones_and_match_their_size(style, tmp_path):
    style.prepare(folder_of(tmp_path / "in", HAND))
    files, size = style.files(), Box.of(style.ink("山")).width
    save(painted(np.roll(glyph("山"), 9, 1)), tmp_path / "one more/山.png")
    style.prepare(tmp_path / "one more")
    style.prepare(folder_of(tmp_path / "sharper", HAND, lambda ink: painted(ink).resize((500, 500))))
    assert files.items() <= style.files().items()
    assert [Box.of(style.ink("山", instance)).width for instance in (2, 3)] == pytest.approx([size, size], abs=2)


def test_a_changed_file_replaces_its_sample_even_after_a_move(style, tmp_path):
    style.prepare(folder_of(tmp_path / "in", "山水人"))
    (style.root / "choices.json").write_text(json.dumps({"samples": {"uni5C71.png": False, "uni4EBA.png": False}}))
    folder = (tmp_path / "in").rename(tmp_path / "moved")
    save(painted(glyph("山")[::-1]), folder / "山.png")
    before = style.ink("山")
    style.prepare(folder)
    assert style.chars() == "人山水"
    assert overlap(style.ink("山"), before) < 0.5
    assert json.loads((style.root / "choices.json").read_text())["samples"] == {"uni4EBA.png": False}


def test_mended_labels_leave_no_wrong_sample(style, tmp_path):
    folder, right = folder_of(tmp_path / "in", "山水人"), Style(tmp_path / "out", "right")
    right.prepare(folder)
    (folder / "人.png").rename(folder / "入.png")
    (folder / "labels.csv").write_text("山.png,水\n水.png,山", "utf-8")
    style.prepare(folder)
    (folder / "入.png").rename(folder / "人.png")
    (folder / "labels.csv").unlink()
    style.prepare(folder)
    assert style.files() == right.files()


def test_the_users_own_changes_are_not_lost(style, tmp_path):
    folder = folder_of(tmp_path / "in", "山水人")
    style.prepare(folder)
    (style.root / "samples/uni4EBA.png").unlink()
    touched_up = save(painted(glyph("大")), style.root / "samples/uni5C71.png").read_bytes()
    save(painted(glyph("山")[::-1]), folder / "山.png")
    (folder / "水.png").write_bytes(b"damaged since")
    assert style.prepare(folder)["samples"] == 2
    assert style.chars() == "山水"
    assert [path.read_bytes() for path in (style.root / "replaced").iterdir()] == [touched_up]


@pytest.mark.parametrize(("step", "calls"), [("write_bytes", 1), ("replace", 2)])
def test_an_interrupted_run_is_finished_by_the_next(step, calls, style, tmp_path, monkeypatch):
    style.prepare(folder_of(tmp_path / "first", "山"))
    files, folder, real, left = style.files(), folder_of(tmp_path / "more", "水人大"), getattr(Path, step), [calls]

    def failing(path, argument):
        left[0] -= path.parent.name == ".incoming"
        if left[0] < 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, argument)

    with monkeypatch.context() as patch, pytest.raises((OSError, GlyphforgeError)):
        patch.setattr(Path, step, failing)
        style.prepare(folder)
    assert files.items() <= style.files().items()
    style.prepare(folder)
    assert style.chars() == "人大山水"


def test_outputs_inside_the_folder_are_not_read_back(tmp_path):
    style = Style(folder_of(tmp_path, "山水") / "outputs")
    style.prepare(tmp_path)
    assert style.prepare(tmp_path).facts.items() >= {"samples": 2, "skipped": []}.items()
