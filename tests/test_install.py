import json

import pytest
from font_fixtures import Style

import glyphforge
from glyphforge.errors import GlyphforgeError
from glyphforge.stages import install


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "user fonts"
    folder.mkdir()
    (folder / "hand-Regular.ttf").write_bytes(b"from elsewhere")
    monkeypatch.setattr(install, "font_folder", lambda: folder)
    monkeypatch.setattr(install, "REGISTRY_KEY", r"Software\glyphforge-tests")
    return folder


def test_installing_again_replaces_and_undoing_leaves_other_fonts(tmp_path, folder):
    style = Style(tmp_path, "中")
    style.build(weight=["bold"], format=["ttf", "otf"])
    glyphforge.install(**style.options)
    built = style.build(family="我的/字体").files
    copies = glyphforge.install(**style.options).files
    assert [path.read_bytes() for path in copies] == [path.read_bytes() for path in built]
    assert set(folder.iterdir()) == {*copies, folder / "hand-Regular.ttf"}
    assert len(glyphforge.uninstall(**style.options)["removed"]) == 2
    assert [path.read_bytes() for path in folder.iterdir()] == [b"from elsewhere"]


def test_a_record_cannot_name_other_files(tmp_path, folder):
    style = Style(tmp_path, "中")
    font = style.build().files[-1]
    (style.fonts / install.RECORD).write_text(json.dumps({"files": ["hand-Regular.ttf", str(font)]}))
    assert glyphforge.uninstall(**style.options)["removed"] == []
    assert font.exists() and (folder / "hand-Regular.ttf").exists()


def test_installing_needs_a_font(tmp_path, folder):
    with pytest.raises(GlyphforgeError, match="glyphforge build"):
        glyphforge.install(**Style(tmp_path, "中").options)
