"""The review page in a real browser."""

import os
import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from reviewing import contours_in_font, cross, flag, generated, ink_of, second_writing, written

from glyphforge.choices import Choices
from glyphforge.glyph import file_name
from glyphforge.review.desk import Desk
from glyphforge.review.server import listening, server_for
from glyphforge.stages.build import built_fonts
from glyphforge.workspace import read_manifest, write_manifest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(viewport={"width": 1100, "height": 760}, locale="en-GB")
        browser.close()


@pytest.fixture
def visit(style, tab):
    """Opens the page, once the test has arranged the style."""
    errors = []
    note = lambda error: errors.append(error)  # noqa: E731  (playwright cannot take a builtin)
    tab.on("pageerror", note)
    with listening(0) as listener:
        url, server = f"http://127.0.0.1:{listener.getsockname()[1]}/", server_for(Desk({}))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()

        def visit():
            tab.goto(url)
            tab.wait_for_selector(".tile[aria-selected=true]")
            return tab

        yield visit
        tab.goto("about:blank")
        server.should_exit = True
        thread.join()
    tab.remove_listener("pageerror", note)
    assert not errors


def saved(page, action):
    """Returns when the page shows the workspace as it is after the action."""
    with page.expect_response("**/api/overview?") as response:
        action()
    response.value.finished()
    page.evaluate("() => new Promise((done) => setTimeout(done, 50))")


def press(page, key):
    saved(page, lambda: page.keyboard.press(key))


def paint(page, start, end):
    page.wait_for_function("() => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[3]")
    box = page.locator("#canvas").bounding_box()
    page.mouse.move(box["x"] + start[0], box["y"] + start[1])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0], box["y"] + end[1], steps=3)
    saved(page, page.mouse.up)


def test_doubtful_glyphs_come_first_and_are_accepted_in_turn(style, visit):
    second, first = generated(style)[:2]
    flag(style, first, second)
    page = visit()
    expect(page.locator("#char")).to_have_text(first)
    expect(page.locator(".tile .mark")).to_have_count(2)
    assert page.locator("#mark").evaluate("(mark) => [mark.style.left, mark.style.top]") == ["25%", "75%"]
    press(page, "a")
    expect(page.locator("#char")).to_have_text(second)
    expect(page.locator("#tally")).to_contain_text("1 doubtful")
    assert first not in generated(style)
    press(page, "Control+z")
    expect(page.locator("#char")).to_have_text(first)
    assert first in generated(style)
    page.click("#filters [value=doubtful]")
    expect(page.locator(".tile")).to_have_count(2)
    page.fill("#search", f"U+{ord(second):04X}")
    expect(page.locator(".tile")).to_have_attribute("title", second)


def test_a_candidate_is_picked_painted_on_and_brought_back_by_undo(style, visit):
    char = generated(style)[0]
    flag(style, char)
    page = visit()
    page.keyboard.press("d")
    expect(page.locator("#candidates button")).to_have_count(6)
    assert len(set(page.locator("#candidates img").evaluate_all("(all) => all.map((image) => image.src)"))) == 6
    press(page, "2")
    expect(page.locator("#candidates button").nth(1)).to_have_attribute("aria-current", "true")
    picked = ink_of(style, char)
    page.keyboard.press("b")
    paint(page, (20, 10), (200, 10))
    assert (ink_of(style, char)[10, 20:200] == 255).all()
    assert np.array_equal(ink_of(style, char)[20:], picked[20:])
    page.keyboard.press("e")
    paint(page, (100, 2), (100, 250))
    erased = ink_of(style, char)
    assert not erased[2:250, 100].any()
    assert erased[10, 50] == 255
    press(page, "Control+z")
    press(page, "Control+z")
    assert np.array_equal(ink_of(style, char), picked)
    press(page, "Control+Shift+z")
    assert ink_of(style, char)[10, 100] == 255
    press(page, "r")
    assert char in generated(style)
    expect(page.locator("#earlier button")).to_have_count(3)
    saved(page, page.locator("#earlier button").last.click)
    assert np.array_equal(ink_of(style, char), erased)


def test_an_upload_shows_in_typed_text_at_once_and_then_in_the_download(style, visit):
    char, page = generated(style)[0], visit()
    page.fill("#text", f"{char}龘<b>")
    expect(page.locator("#specimen")).to_have_text(f"{char}龘<b>")
    expect(page.locator("#specimen span").nth(1)).to_have_class("lacking")
    page.click("#direction [value=down]")
    expect(page.locator("#specimen")).to_have_css("writing-mode", "vertical-rl")
    page.locator("#specimen span").first.click()
    page.set_input_files("#file", {"name": "notes.png", "mimeType": "image/png", "buffer": b"notes"})
    expect(page.locator("#toast")).to_contain_text("notes.png cannot be used")
    page.set_input_files("#file", {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": cross()})
    expect(page.locator("#specimen img[src*=edits]")).to_have_count(1)
    expect(page.locator("#font-state")).to_have_text("Changes await a rebuild")
    page.click("#rebuild")
    expect(page.locator("#toast")).to_have_text("The font is rebuilt.")
    expect(page.locator("#specimen img")).to_have_count(0)
    assert contours_in_font(style, char) == 1
    page.click("#download")
    with page.expect_download() as download:
        page.click("#downloads a[href$='Regular.ttf']")
    assert download.value.path().read_bytes() == built_fonts(style, "ttf")[-1].read_bytes()


def test_samples_are_preferred_excluded_and_relabelled_in_chinese(style, visit):
    (char, name), other = second_writing(style), written(style)[2]
    page = visit()
    page.click("#language")
    page.get_by_role("button", name="样本").click()
    page.click("#filters [value=several]")
    expect(page.locator("#char")).to_have_text(char)
    saved(page, page.locator("#writings button").last.click)
    page.click("#filters [value=all]")
    page.fill("#search", other)
    page.keyboard.press("Enter")
    press(page, "x")
    expect(page.locator("#verdict")).to_have_text("已排除")
    assert Choices.read(style) == Choices(samples={file_name(other): False}, preferred={char: name})
    page.keyboard.press("l")
    page.keyboard.insert_text("龘")
    press(page, "Enter")
    expect(page.locator("#char")).to_have_text("龘")
    assert Choices.read(style).labels == {file_name(other): "龘"}
    for _ in range(3):
        press(page, "Control+z")
    assert Choices.read(style) == Choices()
    page.click("#language")


def test_the_page_says_when_another_command_is_working(style, visit):
    flag(style, generated(style)[0])
    with style.locked():
        page = visit()
        expect(page.locator("#notice")).to_contain_text("Another command")
        expect(page.locator("#accept")).to_be_disabled()
    expect(page.locator("#notice")).to_be_hidden()
    expect(page.locator("#accept")).to_be_enabled()


def test_the_grid_holds_only_the_tiles_in_sight(style, visit):
    manifest, model = read_manifest(style.glyphs), generated(style)[0]
    for number, char in enumerate(map(chr, range(0x3400, 0x3400 + 900))):
        os.link(style.glyphs / file_name(model), style.glyphs / file_name(char))
        manifest["glyphs"][char] = manifest["glyphs"][model] | {"doubt": 1000 - number}
    write_manifest(style.glyphs, **manifest)
    page = visit()
    page.locator("#grid").evaluate("(grid) => grid.scrollTop = 10_000")
    expect(page.locator(f".tile[title={chr(0x3400)}]")).to_have_count(0)
    expect(page.locator(".tile:not(:has(img))")).to_have_count(0)
    assert 10 < page.locator(".tile").count() < 80
