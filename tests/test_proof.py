import base64
import re

import numpy as np
from font_fixtures import Style
from PIL import Image

import glyphforge
from glyphforge.workspace import write_manifest


def test_the_page_holds_the_font_a_poem_and_the_flagged_glyphs(tmp_path):
    style = Style(tmp_path).generated("红豆生南春来发几枝愿君多采撷此物最相思", text="，。")
    write_manifest(style.workspace.checks, "", flagged=["撷", "君", "龘"])
    page, _ = glyphforge.proof(**style.options, family="<script>").files[-2:]
    html = page.read_text("utf-8")
    assert base64.b64decode(re.search(r"base64,([^)]+)\)", html)[1]) == next(style.fonts.glob("*.ttf")).read_bytes()
    assert "红豆生南国，春来发几枝。" in html and "床前" not in html
    assert re.findall(r"<figure[^>]*>(.)<img", html) == ["撷", "君"]
    assert "<script>" not in html and "http" not in html.replace(re.search(r"base64,[^)]+", html)[0], "")


def test_a_font_of_one_character_has_a_proof_that_follows_it(tmp_path):
    style = Style(tmp_path, "中")
    image = glyphforge.proof(**style.options).files[-1]
    first = np.asarray(Image.open(image))
    assert (first < 64).sum() > 2000
    style.edit("中", looks_like="人")
    glyphforge.proof(**style.options)
    assert not np.array_equal(np.asarray(Image.open(image)), first)
