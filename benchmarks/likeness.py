"""Train, generate and judge with default settings: likeness.py BENCHMARK WORK STYLE... [--samples N] [--count]

BENCHMARK holds judge.py, count.txt and a folder for each style. --count also draws sheets of count.txt, each glyph
under its source glyph, for counting stroke faults by eye.
"""

import argparse
import importlib.util
import random
import time
from pathlib import Path

import glyphforge
from glyphforge.config import Settings
from glyphforge.glyph import read_png
from glyphforge.imaging.contact import contact_sheet
from glyphforge.lineup import read_lineup
from glyphforge.stages.audit import source_rasteriser
from glyphforge.workspace import Workspace

TWINS = "己已巳未末土士日曰戊戌戍"
ACROSS, DOWN = 12, 5


def load_judge(benchmark):
    spec = importlib.util.spec_from_file_location("judge", benchmark / "judge.py")
    judge = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(judge)
    return judge


def draw_sheets(workspace, chars):
    glyphs, source = read_lineup(workspace).glyphs, source_rasteriser(Settings())
    lines = [chars[start : start + ACROSS] for start in range(0, len(chars), ACROSS)]
    for start in range(0, len(lines), DOWN):
        rows = []
        for line in lines[start : start + DOWN]:
            rows += [list(source.render(line)), [read_png(glyphs[char].image) for char in line]]
        contact_sheet(rows, side=128).save(workspace.root / f"count-{start // DOWN + 1:02}.png")


def row(style, arguments, judge):
    folder, name = arguments.benchmark / style, f"{style}-{arguments.samples}" if arguments.samples else style
    workspace, options = Workspace.named(arguments.work, name), {"name": name, "output_dir": arguments.work}
    begun = time.perf_counter()
    if not workspace.samples.exists():
        glyphforge.prepare(min(folder.glob("train*")), **options)
        paths = sorted(workspace.samples.glob("*.png"))
        for path in random.Random(0).sample(paths, len(paths) - (arguments.samples or len(paths))):
            path.unlink()
    glyphforge.train(**options)
    seconds = time.perf_counter() - begun
    counted = (arguments.benchmark / "count.txt").read_text("utf-8").strip() + TWINS if arguments.count else ""
    report = glyphforge.generate(charset=str(folder / "generate.txt"), text=counted + arguments.text, **options)
    scores = judge.judge(report.files[-1], folder, workspace.root / "judged.png")
    draw_sheets(workspace, counted)
    flagged = f"{len(report['flagged'])} of {report['checked']}"
    return f"| {' | '.join(map(str, [name, round(seconds), *scores.values(), flagged]))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("styles", nargs="+")
    parser.add_argument("--samples", type=int, help="learn from only this many")
    parser.add_argument("--count", action="store_true")
    parser.add_argument("--text", default="", help="more characters to put in the fonts")
    arguments = parser.parse_args()
    print("| Style | Training, s | iou | ink | glyph | style | misread | Flagged |\n" + "|---" * 8 + "|")
    for style in arguments.styles:
        print(row(style, arguments, load_judge(arguments.benchmark)), flush=True)
