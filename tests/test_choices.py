"""Choices made by command and through the Python API."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from reviewing import contours_in_font, cross, flag, generated, ink_of, second_writing, written
from typer.testing import CliRunner

import glyphforge
from glyphforge.choices import Choices
from glyphforge.cli.app import app
from glyphforge.glyph import encode_png, file_name
from glyphforge.lineup import read_lineup
from glyphforge.samples import read_samples


def run(*arguments, code=0):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == code, result.output
    return result.output


def sample_in(style, name):
    return next(sample for sample in read_samples(style) if sample.path.name == name)


def test_an_accepted_glyph_is_unflagged_until_it_is_reverted(style):
    first, second = generated(style)[:2]
    flag(style, first, second)
    assert json.loads(run("accept", first, "--json"))["accepted"] == [first]
    assert glyphforge.check()["flagged"] == [second]
    run("revert", first)
    assert glyphforge.check()["flagged"] == [first, second]


def test_an_accepted_glyph_outlives_another_seed(style):
    char = generated(style)[0]
    before = ink_of(style, char)
    glyphforge.accept(char)
    glyphforge.generate(text=char, seed=7, until="generate")
    assert np.array_equal(ink_of(style, char), before)


def test_accepting_leaves_a_written_glyph_as_it_is(style):
    assert "Already" in run("accept", written(style)[0])
    assert not style.edits.exists()


def test_a_photograph_is_cleaned_framed_and_built(style):
    char = generated(style)[0]
    Path("photo.jpg").write_bytes(cross())
    run("replace", char, "photo.jpg")
    rows, columns = np.nonzero(ink_of(style, char) > 127)
    assert 150 < np.ptp(columns) < 240
    assert np.hypot(rows.mean() - 128, columns.mean() - 128) < 20
    glyphforge.build()
    assert contours_in_font(style, char) == 1


def test_a_retouched_copy_keeps_its_place(style):
    char = written(style)[1]
    ink = ink_of(style, char).copy()
    ink[10:16, 10:16] = 255
    Path("retouched.png").write_bytes(encode_png(ink))
    glyphforge.replace(char, "retouched.png")
    assert np.array_equal(ink_of(style, char), ink)


def test_replaced_and_reverted_edits_stay_on_the_disk(style):
    char, made = generated(style)[0], set()
    Path("photo.jpg").write_bytes(cross())
    for arguments in (("accept", char), ("replace", char, "photo.jpg")):
        run(*arguments)
        made.add((style.edits / file_name(char)).read_bytes())
    run("revert", char)
    assert read_lineup(style).glyphs[char].origin == "generated"
    assert len(made) == 2
    assert {path.read_bytes() for path in (style.edits / "earlier").iterdir()} == made


def test_samples_are_excluded_kept_relabelled_and_reset(style):
    char = written(style)[0]
    name = file_name(char)
    run("sample", char, "--exclude")
    assert not sample_in(style, name).reaches_font
    run("sample", str(style.samples / name), "--keep")
    assert sample_in(style, name).kept
    run("sample", name, "--label", "𠮷")
    assert read_lineup(style).glyphs["𠮷"].image.name == name
    run("sample", char, "--reset")
    assert Choices.read(style) == Choices()


def test_preferring_a_writing_makes_it_the_default_even_if_it_was_excluded(style):
    char, name = second_writing(style)
    assert name in run("sample", char, "--prefer", code=2)
    run("sample", name, "--exclude")
    run("sample", name, "--prefer")
    lineup = read_lineup(style)
    assert lineup.glyphs[char].image.name == name
    assert [entry.image.name for entry in lineup.alternates[char]] == [file_name(char)]


def test_a_sample_is_found_by_the_users_own_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    for name, size in (("十_1.png", (500, 500)), ("十_2.png", (520, 500))):
        Path("scans", name).write_bytes(cross(size, "PNG"))
    glyphforge.prepare("scans")
    assert glyphforge.sample(tmp_path / "scans/十_2.png", exclude=True)["samples"] == ["uni5341.2.png"]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["accept", "龘"], 1, "no glyph for 龘"),
        (["accept", " "], 2, "No character"),
        (["replace", "永和", "blank.png"], 2, "not one character"),
        (["replace", "永", "absent.png"], 2, "absent.png is not a file"),
        (["replace", "永", "blank.png"], 1, "blank.png cannot be used: it is blank"),
        (["replace", "永", "notes.png"], 1, "notes.png cannot be used: it is not a picture"),
        (["sample", "龘", "--keep"], 1, "no sample"),
        (["sample", "", "--keep"], 1, "no sample"),
        (["sample", "永"], 2, "exactly one"),
        (["sample", "永", "--keep", "--exclude"], 2, "exactly one"),
        (["review", "--port", "70000"], 1, "Port 70000"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(style, arguments, code, said):
    Image.new("L", (256, 256), 255).save("blank.png")
    Path("notes.png").write_text("not a picture")
    assert said in run(*arguments, code=code)
    assert not style.edits.exists()
    assert Choices.read(style) == Choices()


def test_a_label_mistyped_in_the_file_is_named(style):
    (style.root / "choices.json").write_text('{"labels": {"uni4E00.png": "ab"}}')
    assert "choices.json: labels.uni4E00.png" in run("build", code=1)


def test_no_choice_is_made_while_another_command_works(style):
    with style.locked(), ThreadPoolExecutor(1) as elsewhere:
        refusal = elsewhere.submit(glyphforge.accept, generated(style)[0]).exception()
    assert "Another command" in str(refusal)
    assert not style.edits.exists()
