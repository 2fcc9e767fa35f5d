"""A small hand to train on, cut from the demo's font, and ways to run the commands."""

import subprocess
import sys
from functools import cache

from typer.testing import CliRunner

from glyphforge import storage
from glyphforge.cli.app import app
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import encode_png, file_name, is_ideograph
from glyphforge.imaging.raster import Rasteriser
from glyphforge.resources import DEMO_SAMPLES

BRUSH = Rasteriser(open_face(DEMO_SAMPLES))
HANZI = "".join(sorted(filter(is_ideograph, BRUSH.face.characters)))
WRITTEN = HANZI[100:260:27]
GENERATED = "撷鹅钓"
QUICKLY = "--tune batch=1 --tune deep=0 --tune shallow=1"


@cache
def ink(char):
    return BRUSH.render([char])[0]


def write_samples(folder, chars, inks=None):
    for char, picture in zip(chars, inks or map(ink, chars)):
        storage.write_bytes(folder / file_name(char), encode_png(picture))
    return folder


def cli(line, *more):
    return CliRunner().invoke(app, [*line.split(), *map(str, more)])


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): storage.digest(path.read_bytes())
        for path in folder.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
