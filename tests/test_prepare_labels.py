"""Labels from file names, folders and tables."""

import csv
import io
from pathlib import PurePosixPath

import pytest
from crop_folders import Style, glyph, painted, save
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphforge.errors import GlyphforgeError
from glyphforge.imaging.label_files import read_label_table
from glyphforge.imaging.names import labels_from_names
from glyphforge.resources import SOURCE_FONT

seeded = settings(derandomize=True, max_examples=60, deadline=None)
hanzi = st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF) | st.sampled_from("𠮷㐀")


def named(names, numbers="auto"):
    paths = [PurePosixPath("in", f"{name}.png") for name in names]
    labels = labels_from_names(paths, numbers)
    return "".join(labels[path].char or "-" for path in paths)


def test_every_usual_name_is_read(tmp_path):
    names = ["永.png", "永_2.jpg", "0012_永.PNG", "uni6C38.png", "U+6C38.png", "6C38.png", "永/any.png", "永/5927.png"]
    for name in names:
        save(painted(glyph("永")), tmp_path / "in" / name)
    style = Style(tmp_path / "out")
    assert style.prepare(tmp_path / "in")["samples"] == len(names)
    assert style.chars() == "永" * len(names)


@pytest.mark.parametrize(
    ("names", "chars"),
    [
        (["永 (1)", "永 - 副本", "永2", "颜真卿_永", "bei_0001_U6C38", "u20BB7", "0x6c38", "，"], "永永永永永𠮷永，"),
        (["扫描", "永和", "IMG_6538", "char_0001", "face", "1", "2024", "图_永"], "--------"),
        (["6C38", "5927", "6c38_2", "0041", "0012", "0007_6C38"], "永大永A-永"),
        (["27704", "22823", "65"], "永大A"),
        (["5927", "5929"], "大天"),
        (["5927", "27704"], "--"),
        (["5001", "5002", "5003"], "---"),
        (["A", "b_2", *"0123456789"], "Ab0123456789"),
        ([str(number) for number in range(11)], "-" * 11),
    ],
)
def test_a_folder_is_read_one_way(names, chars):
    assert named(names) == chars


def test_numbers_that_could_be_either_are_refused_until_told(tmp_path):
    for name in "5927", "27704":
        save(painted(glyph("大")), tmp_path / "in" / f"{name}.png")
    style = Style(tmp_path / "out")
    with pytest.raises(GlyphforgeError, match="--numbers"):
        style.prepare(tmp_path / "in")
    style.prepare(tmp_path / "in", numbers="decimal")
    assert style.chars() == "永"


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("labels.tsv", "1.png\t山\n2.png\t水\n", "utf-8"),
        ("labels.csv", "file,char\r\n\r\n1.png,山\r\n,\r\n2.png,水\r\n", "utf-8-sig"),
        ("labels.csv", '字;文件\n"山";"1.png"\n水; 2.PNG', "gbk"),
        ("标注.csv", "My scans\nno,author,file,label\n2,颜,C:\\scans\\1.png,U+5C71\n1,颜,./2.png,水", "utf-16"),
        ("labels.txt", "1 山\n2  水\n", "utf-8"),
    ],
)
def test_tables_as_people_save_them(name, text, encoding, tmp_path):
    save(painted(glyph("山")), tmp_path / "in/1.png")
    save(painted(glyph("水")), tmp_path / "in/2.png")
    (tmp_path / "in" / name).write_bytes(text.encode(encoding))
    style = Style(tmp_path / "out")
    assert style.prepare(tmp_path / "in")["skipped"] == []
    assert style.chars() == "山水"
    assert (style.ink("山") > 127).sum() / (glyph("山") > 127).sum() == pytest.approx(1, abs=0.25)


def test_doubtful_rows_are_listed_and_never_guessed(tmp_path):
    for name in "a1", "a2", "a3", "a4", "水", "6708":
        save(painted(glyph("山")), tmp_path / "in" / f"{name}.png")
    rows = "a1.png,山\na1.png,出\na2.png,山水\na3.png,\na4.png,山\n水.png,山\ngone.png,月"
    (tmp_path / "in/labels.csv").write_text(rows, "utf-8")
    style = Style(tmp_path / "out")
    reasons = {item["origin"]: item["reason"] for item in style.prepare(tmp_path / "in")["skipped"]}
    assert style.chars() == "山山"
    assert reasons.keys() == {"in/a1.png", "in/a2.png", "in/a3.png", "in/6708.png", "gone.png"}
    assert "several labels" in reasons["in/a1.png"]


def test_two_columns_of_labels_need_a_heading():
    table, pictures = PurePosixPath("labels.csv"), [PurePosixPath("a.png"), PurePosixPath("b.png")]
    rows = "a.png,赋,賦\nb.png,风,風"
    with pytest.raises(GlyphforgeError, match="columns 2 and 3"):
        read_label_table(rows, table, pictures)
    assert read_label_table(f"file,simplified,char\n{rows}", table, pictures).labels[pictures[0]].char == "賦"


@seeded
@given(
    st.lists(hanzi | st.sampled_from('",;|A7。，'), min_size=1, max_size=8),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
    st.sampled_from([1, -1]),
)
def test_any_written_table_reads_back(chars, delimiter, quoting, has_header, order):
    pictures, file = [PurePosixPath(f"in/scan {number}.png") for number in range(len(chars))], io.StringIO()
    rows = [["file", "char"]] * has_header + [[picture.name, char] for picture, char in zip(pictures, chars)]
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(row[::order] for row in rows)
    table = read_label_table(file.getvalue(), PurePosixPath("in/labels.csv"), pictures)
    assert [table.labels[picture].char for picture in pictures] == chars


@seeded
@given(
    st.lists(st.sampled_from(["a.png", "永", ",", "\t", '"', "\n", "\r", "\0", " ", "U+D800"]) | st.text(max_size=3))
)
def test_any_text_gives_single_characters_or_nothing(parts):
    table = read_label_table("".join(parts), PurePosixPath("labels.csv"), [PurePosixPath("a.png")])
    assert table is None or all(label.char is None or len(label.char) == 1 for label in table.labels.values())


@seeded
@given(hanzi, st.sampled_from(["{0}", "{0}_{2}", "{2:04}_{0}", "uni{1:04X}", "U+{1:x}.{2}"]), st.integers(0, 9999))
def test_any_character_reads_back_from_its_name(char, pattern, number):
    assert named([pattern.format(char, ord(char), number)]) == char


@seeded
@given(st.lists(st.text("0123456789ABFU+ _.永²\u3000", max_size=9), max_size=4))
def test_any_names_give_one_answer_each(names):
    assert len(named(names)) == len(names)


def test_a_traditional_form_under_a_simplified_label_is_filed_as_written(tmp_path):
    for label, written in "风風", "书書", "东東", "门门":
        save(painted(glyph(written, SOURCE_FONT)), tmp_path / "in" / f"{label}.png")
    style = Style(tmp_path / "out")
    report = style.prepare(tmp_path / "in")
    assert style.chars() == "".join(sorted("風書東门"))
    assert {"origin": "in/风.png", "label": "风", "filed": "風"} in report["refiled"]
    assert style.prepare(tmp_path / "in") == report
