"""The paper methods from samples to a font, and eval, through the API."""

import shutil

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

import glyphforge
from glyphforge import resources
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import encode_png, file_name
from glyphforge.imaging.raster import Rasteriser
from glyphforge.stages.evaluate import likeness

TINY = {"steps": 2, "tune": ["width=2", "batch=2"], "device": "cpu"}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """The samples are the source font's own glyphs, so its scores are known."""
    samples, outputs = tmp_path_factory.mktemp("samples"), tmp_path_factory.mktemp("outputs")
    chars = "永国春江明花秋书"
    for char, ink in zip(chars, Rasteriser(open_face(resources.SOURCE_FONT)).render(chars)):
        (samples / file_name(char)).write_bytes(encode_png(ink))
    glyphforge.train(samples, name="whole", output_dir=outputs, method="aegan", **TINY)
    for method, holdout in ("aegan", 3), ("structure-gan", 2):
        shutil.copytree(outputs / "whole", outputs / method)
        glyphforge.train(name=method, output_dir=outputs, method=method, holdout=holdout, **TINY)
    return outputs


@pytest.mark.parametrize("method", ["aegan", "structure-gan"])
def test_a_papers_recipe_builds_a_font(outputs, method, tmp_path):
    shutil.copytree(outputs / "whole", tmp_path / "hand")
    options = TINY | {"steps": 12, "tune": [*TINY["tune"], "rate=0.02"]}
    report = glyphforge.run(method, name="hand", output_dir=tmp_path, text="山", retries=0, until="build", **options)
    font = TTFont(next((tmp_path / "hand/fonts").glob("*.ttf")))
    assert report["method"] == method
    assert font["glyf"][font.getBestCmap()[ord("山")]].numberOfContours > 0


def test_eval_scores_the_held_out_characters(outputs):
    report = glyphforge.evaluate(name="aegan", output_dir=outputs, device="cpu")
    held_out = glyphforge.train(name="aegan", output_dir=outputs, method="aegan", holdout=3, **TINY)["held_out"]
    assert sorted(report["characters"]) == sorted(held_out)
    (scores,) = report["scores"]
    assert report["source"]["iou"] > 0.7 > scores["iou"]
    assert report["source"]["l1"] < scores["l1"]
    assert report["source"]["ssim"] > scores["ssim"]
    assert 0 <= scores["flagged"] <= 1
    written = report.files[0].stat().st_mtime_ns
    assert glyphforge.evaluate(name="aegan", output_dir=outputs, device="cpu") == report
    assert report.files[0].stat().st_mtime_ns == written


def test_styles_are_compared_on_what_all_held_out(outputs):
    report = glyphforge.evaluate(name="aegan", against="structure-gan", output_dir=outputs, device="cpu")
    assert len(report["characters"]) == 2
    assert [scores["method"] for scores in report["scores"]] == ["aegan", "structure-gan"]
    with Image.open(report.files[0]) as sheet:
        assert sheet.height == 4 * 96 + 1


@pytest.mark.parametrize(
    ("name", "against", "message"),
    [("whole", (), "--holdout"), ("aegan", "whole", "whole learnt from every"), ("aegan", "hole", "mean 'whole'")],
)
def test_eval_says_what_is_missing(outputs, name, against, message):
    with pytest.raises(glyphforge.GlyphforgeError, match=message):
        glyphforge.evaluate(name=name, against=against, output_dir=outputs)


def test_likeness_of_known_shapes():
    half = np.zeros((256, 256), np.uint8)
    half[:128] = 255
    assert likeness([half], [half]) == {"iou": 1, "l1": 0, "ssim": 1}
    crossed = likeness([half], [half.T])
    assert (crossed["iou"], crossed["l1"]) == (0.3333, 0.5)
