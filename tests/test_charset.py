import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphforge import charset
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.fonts.reading import open_face
from glyphforge.resources import COMPANION_FONT, SOURCE_FONT

SIZES = {
    "ascii": (95, 0, None),
    "gb2312": (7445 + 95 + 3, 6763, "sc"),
    "gb2312-level1": (4535, 3755, "sc"),
    "gbk": (21967, 21003 - 14, "sc"),  # Unicode files 14 of them as radicals
    "gb18030": (28477, 27484, "sc"),
    "tgh": (8885, 8105, "sc"),
    "big5": (13556, 13053 + 10, "tc"),  # ten more are among its symbols
    "big5-common": (5894, 5401, "tc"),
    "joyo": (2493, 2136, "jp"),
    "jis0208": (6974, 6355 + 1, "jp"),  # 仝 is among its symbols
    "poems": (143, 140, "sc"),
}


def test_every_set_has_its_size_and_region():
    found = {row.name: (row.size, row.hanzi, charset.resolve([row.name]).region) for row in charset.catalogue()}
    assert found == SIZES


def test_the_bundled_fonts_cover_every_set():
    have = open_face(SOURCE_FONT).characters | open_face(COMPANION_FONT).characters
    assert set(charset.resolve(SIZES).characters) - have == {" ", "\u3000"}


def test_the_default_is_gb2312_as_people_type_it():
    assert charset.resolve() == charset.resolve(["GB2312"])
    assert set("·—〇A ") <= set(charset.resolve().characters)


def test_sets_files_and_text_combine(tmp_path):
    (tmp_path / "mine.txt").write_text("永 永\n𠮷\t和\ufe0f\u200b", encoding="utf-8")
    assert charset.resolve([tmp_path / "mine.txt"], "九") == charset.Charset("九和永𠮷", None)
    assert charset.resolve([tmp_path / "mine.txt", "big5", "joyo"]).region == "tc"


def test_mistakes_are_named(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'gb2312'"):
        charset.resolve(["gb2321"])
    (tmp_path / "empty.txt").write_text(" \n")
    with pytest.raises(UsageError, match="holds no characters"):
        charset.resolve([tmp_path / "empty.txt"])
    (tmp_path / "picture.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\0\xff")
    with pytest.raises(GlyphforgeError, match="is not text"):
        charset.resolve([tmp_path / "picture.txt"])


@pytest.mark.parametrize(
    ("text", "codecs"),
    [
        ("永", "utf-8 utf-8-sig utf-16 gbk big5"),
        ("联通", "utf-8 gbk"),  # in GBK it is nearly valid UTF-8
        ("一", "utf-8 utf-16 gbk big5"),
        ("永和九年", "utf-8 utf-16 utf-16-le utf-16-be gbk big5"),
        ("紅豆生南國，春來發幾枝。\n", "utf-8 utf-16-le gbk big5"),
        ("1.png,永\n2.png,龘\n", "utf-8 utf-16-le utf-16-be gbk"),
        ("いろは漢字", "utf-8 shift_jis"),
        ("ā é", "utf-8"),
        ("ab", "utf-8"),
    ],
)
def test_short_files_are_read_in_any_usual_encoding(tmp_path, text, codecs):
    for codec in codecs.split():
        (tmp_path / "text").write_bytes(text.replace("\n", "\r\n").encode(codec))
        assert charset.read_text(tmp_path / "text") == text, codec


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(max_size=20))
def test_any_bytes_give_distinct_characters_or_a_message(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(data)
    try:
        chars = charset.resolve([path]).characters
    except GlyphforgeError as error:
        assert "any.txt" in str(error)
    else:
        assert list(chars) == sorted(set(chars) - {"\n", "\0"})


def test_tables_about_hanzi():
    assert set(charset.traditional_forms("发")) == set("發髮")
    assert charset.traditional_forms("永") == ""
    assert charset.by_frequency()[0] == "的"
