"""Train, generate and judge with default settings: likeness.py BENCHMARK WORK STYLE... [--samples N] [--count]

BENCHMARK holds judge.py, count.txt and a folder for each style. --count also draws sheets of count.txt, each glyph
beside its source glyph, for counting stroke faults by eye.
"""

import argparse
import importlib.util
import random
import time
from pathlib import Path

from sheets import save_sheets

import glyphforge
from glyphforge.glyph import read_png
from glyphforge.lineup import read_lineup
from glyphforge.workspace import Workspace

TWINS = "己已巳未末土士日曰戊戌戍"


def load_judge(benchmark):
    spec = importlib.util.spec_from_file_location("judge", benchmark / "judge.py")
    judge = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(judge)
    return judge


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
    glyphs = read_lineup(workspace).glyphs
    save_sheets(counted, [read_png(glyphs[char].image) for char in counted], workspace.root / "count")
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
