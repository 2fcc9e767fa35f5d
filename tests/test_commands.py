"""The contract of the command line: errors, exit codes, recipes and names."""

import json
import shutil
from dataclasses import fields
from pathlib import Path
from urllib.parse import unquote

import pytest
from fontTools.ttLib import TTFont
from hand import GENERATED, HANZI, WRITTEN, cli, contents, python, write_samples
from hypothesis import given, settings
from hypothesis import strategies as st

import glyphforge
from glyphforge import recipes, resources
from glyphforge.config import Settings
from glyphforge.workspace import safe_name

seeded = settings(derandomize=True, max_examples=150, deadline=None)


def assert_one_message(result, code, *words):
    assert result.exit_code == code, result.output
    assert result.stdout == ""
    assert 1 <= len(result.stderr.splitlines()) <= 2
    assert all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("train", 2, ["no samples"]),
        ("train empty", 1, ["empty", "no pictures"]),
        ("train broken.ttf", 1, ["broken.ttf", "not a readable font"]),
        ("generate", 1, ["no style", "train"]),
        ("run", 2, ["glyphforge init"]),
        ("run dmeo", 2, ["'demo'"]),
    ],
)
def test_a_false_start_gets_one_message_and_leaves_nothing(line, code, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path("broken.ttf").write_bytes(b"\0\1\0\0 not a font")
    assert_one_message(cli(line), code, *words)
    assert not list(Path().glob("outputs/*"))


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("generate --charset gb2313", 2, ["gb2313", "'gb2312'"]),
        ("generate --text 龙 --device cuda:9", 2, ["cuda:9", "cpu"]),
        ("generate --text 撷 --device tpu", 2, ["tpu", "cpu"]),
        ("generate --name hnad", 1, ["'hand'"]),
        ("generate --text 龙 --source broken.ttf", 1, ["broken.ttf"]),
        ("generate --source gone.ttf", 2, ["gone.ttf"]),
        ("train --steps 0", 2, ["steps", "1 or more"]),
        ("train --tune rtae=1", 2, ["'rate'"]),
        ("train --base broken.ttf", 1, ["broken.ttf", "not a readable model"]),
        ("build --format pdf", 2, ["format", "woff2"]),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(line, code, words, style):
    Path("broken.ttf").write_bytes(b"\0\1\0\0 not a font")
    before = contents(style.root)
    assert_one_message(cli(line), code, *words)
    assert contents(style.root) == before


def test_generate_before_train_says_to_train(style):
    shutil.rmtree(style.model)
    assert_one_message(cli("generate"), 1, "no model", "glyphforge train")


def test_the_last_line_is_the_font(style):
    result = cli("generate --text", GENERATED)
    assert set(GENERATED + WRITTEN + "，。A") <= set(map(chr, TTFont(result.stdout.splitlines()[-1]).getBestCmap()))
    assert "3 generated" in result.stdout


@pytest.mark.parametrize("line", ["--help", "status", "build", f"generate --text {GENERATED}", "train --steps 2"])
def test_torch_is_not_loaded_without_need(line, style):
    result = python("-X", "importtime", "-m", "glyphforge", *line.split())
    assert result.returncode == 0
    assert " torch\n" not in result.stderr


def test_status_follows_the_style(style):
    assert glyphforge.status()["model"] == glyphforge.status()["font"] == "current"
    write_samples(Path("more"), HANZI[0])
    glyphforge.prepare("more", name="hand")
    facts = json.loads(cli("status --json").stdout)
    assert (facts["samples"], facts["model"], facts["font"], facts["next"]) == (7, "stale", "stale", "train")


def test_init_then_run_builds_and_a_flag_beats_the_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("init").exit_code == 0
    assert_one_message(cli("init"), 2, "already there")
    text = recipes.LOCAL.read_text(encoding="utf-8")
    everything = tmp_path / "everything.toml"
    lines = [line.removeprefix("# ") for line in text.splitlines() if " = " in line]
    everything.write_text("\n".join(lines), encoding="utf-8")
    assert len(recipes.read_recipe(everything)) == len(lines)

    recipes.LOCAL.write_text('samples = "mine"\ntext = "鹅"\nsteps = 1\nfamily = "Recipe"', encoding="utf-8-sig")
    write_samples(Path("mine"), WRITTEN[:2])
    assert cli("run --family Flag").exit_code == 0
    assert [path.name for path in Path("outputs/mine/fonts").glob("*.ttf")] == ["Flag-Regular.ttf"]
    assert Path("outputs/mine/proof/proof.html").exists()


def test_a_setting_is_remembered_until_it_is_emptied(style):
    glyphforge.build(family="Mine")
    assert glyphforge.build().files[-1].name == "Mine-Regular.ttf"
    assert glyphforge.build(family="").files[-1].name == "hand-Regular.ttf"


def test_a_mistyped_recipe_key_is_named_with_the_right_one(style):
    recipes.LOCAL.write_text('famliy = "Mine"')
    assert_one_message(cli("build"), 2, "glyphforge.toml", "'famliy'", "'family'")


@pytest.mark.parametrize("path", sorted(resources.PIPELINES.glob("*.toml")), ids=lambda path: path.stem)
def test_bundled_recipes_are_valid(path):
    assert all(sample.is_file() for sample in Settings(**recipes.read_recipe(path)).samples)


keys = st.sampled_from([field.name for field in fields(Settings)]) | st.text("abc-_", min_size=1)
scalars = st.text(max_size=8) | st.integers(-5, 5) | st.booleans() | st.sampled_from(["ttf", "gb2312", "~x", 0.5])


@seeded
@given(st.dictionaries(keys, scalars | st.lists(scalars, max_size=2), max_size=3))
def test_any_recipe_is_read_or_refused_by_name(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text("\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in values.items()), "utf-8")
    try:
        assert recipes.read_recipe(path).keys() == {key.replace("-", "_") for key in values}
    except glyphforge.GlyphforgeError as error:
        assert "any.toml" in str(error)


@seeded
@given(st.text(min_size=1))
def test_any_name_is_one_file_name_that_gives_it_back(name):
    assert Path("outputs", safe_name(name)).parent == Path("outputs")
    assert safe_name(name) not in (".", "..") and unquote(safe_name(name)) == name


@pytest.mark.parametrize("name", ["../x", "<script>"])
def test_a_name_stays_a_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    glyphforge.prepare(write_samples(Path("in"), WRITTEN), name=name)
    assert glyphforge.build().files[-1].resolve().is_relative_to(tmp_path / "outputs")
    assert glyphforge.status()["name"] == name
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "outputs"]


def test_the_reference_names_every_option():
    reference = (Path(__file__).parent.parent / "docs/reference.md").read_text(encoding="utf-8")
    assert [f.name for f in fields(Settings) if f"--{f.name.replace('_', '-')}" not in reference] == []
