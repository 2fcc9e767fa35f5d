"""The three methods at equal training time, and the papers' ablations. It has three steps, for up to three machines:

methods.py prepare BENCHMARK PREPARED --source KAI_FONT   prepare and check the samples
methods.py train PREPARED OUT --device cuda               train and draw; a rerun does only what is left
methods.py report BENCHMARK PREPARED OUT REPORT           build fonts, judge them, print tables and draw pictures
"""

import argparse
import gc
import os
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from likeness import load_judge
from PIL import Image, ImageFont

import glyphforge
from glyphforge import recipes, resources, storage, styles
from glyphforge.glyph import character_of, encode_png, file_name, read_png
from glyphforge.workspace import Workspace, read_manifest

STYLES = KAI, YAN = "arphic-kai", "yan-zhenqing"
FROM_KAI = f"{KAI}-from-kai"  # the same samples, with a Kai as the source font
METHODS = "aegan", "structure-gan", "diffusion"
POEM = "紅豆生南國", "春來發幾枝", "願君多采擷", "此物最相思"
GREYS = 7  # steps from paper to ink in saved glyphs, which moves an edge by 0.07 px at most
ABLATIONS = {
    "aegan": {
        "in full": (),
        "no supervising network": ("supervisor=false",),
        "no adversarial loss": ("adversarial=0",),
        "plain U-Net": ("supervisor=false", "skips=plain"),
        "plain encoder-decoder": ("supervisor=false", "skips=none"),
    },
    "structure-gan": {
        "in full": (),
        "no local discriminator": ("local=0",),
        "no inverse generator": ("inverse=0",),
        "no unwritten characters": ("unwritten=0",),
        "no monitor": ("monitor=false",),
    },
}


@dataclass(frozen=True)
class Run:
    method: str
    style: str = KAI
    variant: str = ""  # the main runs have none, and train three times as long
    tune: tuple[str, ...] = ()
    prepared: str = ""  # the workspace to copy, if not the style's own

    @property
    def key(self):
        return "-".join([self.style, self.method, *self.variant.replace("'", "").split()])


def all_runs():
    runs = [Run(method, style) for style in STYLES for method in METHODS]
    for method, variants in ABLATIONS.items():
        runs += [Run(method, KAI, variant, tune) for variant, tune in variants.items()]
        runs.append(Run(method, KAI, "paper's settings", recipes.read_recipe(recipes.find(method))["tune"]))
    return [*runs, Run("structure-gan", KAI, "Kai source", prepared=FROM_KAI)]


def prepare(args):
    for name, style, source in [(KAI, KAI, None), (YAN, YAN, None), (FROM_KAI, KAI, args.source)]:
        samples = min((args.benchmark / style).glob("train*"))
        glyphforge.prepare(samples, name=name, output_dir=args.prepared, source=source)
        if not args.unchecked:
            glyphforge.check(name=name, output_dir=args.prepared)
        text = (args.benchmark / style / "generate.txt").read_text("utf-8").strip() + "".join(POEM)
        (args.prepared / name / "wanted.txt").write_text(text, "utf-8")


def train(args):
    import torch

    from glyphforge.ml.trainer import Lesson

    torch.set_num_threads(args.jobs)
    log = args.out / "runs.json"
    records = storage.read_json(log)
    for run in all_runs():
        if args.only and not any(fnmatch(run.key, pattern) for pattern in args.only):
            continue
        record = records.setdefault(run.key, {"method": run.method, "errors": []})
        while "steps" not in record and len(record["errors"]) < 2:
            broken = {other["method"] for other in records.values() if other.get("graph_failed")}
            Lesson.replayable = not record["errors"] and run.method not in broken
            gc.collect()  # freeing an old graph while a new one is recorded would spoil it
            begun, restart = time.monotonic(), False
            try:
                record |= trained(run, args) | {"replayed": Lesson.replayable}
                print(f"{run.key}: {record['steps']} steps, {time.monotonic() - begun:.1f} s in all", flush=True)
            except Exception as error:
                traceback.print_exc(limit=-6)
                record["errors"].append(f"{type(error).__name__}: {error}"[:300])
                if Lesson.replayable and args.device != "cpu" and not isinstance(error, glyphforge.GlyphforgeError):
                    record["graph_failed"] = restart = True
            storage.write_json(log, records)
            if restart:  # a failed recording leaves CUDA unusable to this process
                os.execv(sys.executable, [sys.executable, *sys.argv])


def trained(run, args):
    """Train and draw in a copy of the prepared workspace, and add the glyphs to the style's archive."""
    name = run.prepared or run.style
    glyphforge.check(name=name, output_dir=args.prepared, device=args.device)
    seconds = max(round(args.seconds / 3), 1) if run.variant else args.seconds
    tune = run.tune + (tuple(args.tune) if run.method in ABLATIONS else ())
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.named(Path(folder), name)
        shutil.copytree(args.prepared / name, workspace.root)
        style = {"name": name, "output_dir": folder, "device": args.device}
        glyphforge.train(method=run.method, seconds=seconds, tune=tune, **style)
        glyphforge.generate(charset=str(workspace.root / "wanted.txt"), retries=0, until="generate", **style)
        paths, model = sorted(workspace.glyphs.glob("u*.png")), read_manifest(workspace.model)
        greys = (np.stack([read_png(path) for path in paths]).astype(np.uint16) * GREYS + 127) // 255
    args.out.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(args.out / f"{run.style}.npz", "a", zipfile.ZIP_BZIP2) as archive:  # noqa: SIM117
        with archive.open(f"{run.key}.npy", "w") as file:
            np.save(file, greys.astype(np.uint8))
    chars = "".join(character_of(path.name) for path in paths)
    return {key: model[key] for key in ("steps", "seconds", "device", "options")} | {"chars": chars}


def built(run, chars, args):
    """The saved glyphs go through the product's tracer and builder, beside the samples that the poem needs."""
    name = run.prepared or run.style
    workspace = Workspace.named(args.report / "fonts", run.key)
    shutil.rmtree(workspace.root, ignore_errors=True)
    wanted = (args.prepared / name / "wanted.txt").read_text("utf-8")

    def unwanted(_, files):
        return [file for file in files if (char := character_of(file)) and char not in wanted]

    shutil.copytree(args.prepared / name, workspace.root, ignore=unwanted)
    with np.load(args.out / f"{run.style}.npz") as archive:
        for char, greys in zip(chars, archive[run.key], strict=True):
            ink = (greys.astype(np.uint16) * 255 // GREYS).astype(np.uint8)
            storage.write_bytes(workspace.edits / file_name(char), encode_png(ink))
    glyphforge.build(name=run.key, output_dir=args.report / "fonts", family="Benchmark")
    return next(workspace.fonts.glob("*.ttf"))


def report(args):
    judge = load_judge(args.benchmark)
    records = storage.read_json(args.out / "runs.json")
    runs = [run for run in all_runs() if "steps" in records.get(run.key, {})]
    fonts = {run: built(run, records[run.key]["chars"], args) for run in runs}

    def row(style, label, font, record):
        try:
            scores = list(judge.judge(font, args.benchmark / style).values())
        except SystemExit:  # blank glyphs are left out of a font
            scores = ["blank glyphs"]
        cells = [style, label, *(record.get(key, "") for key in ("device", "seconds", "steps")), *scores]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    print("| Style | Method | Device | Seconds | Steps | iou | ink | glyph | style | misread |\n" + "|---" * 10 + "|")
    for style in dict.fromkeys(run.style for run in runs):
        row(style, "the source font, unchanged", resources.SOURCE_FONT, {})
    if any(run.prepared for run in runs):
        row(KAI, "the Kai source, unchanged", kai_source(args.prepared), {})
    for run in runs:
        row(run.style, ", ".join(filter(None, [run.method, run.variant])), fonts[run], records[run.key])
    for key, record in records.items():
        for error in record["errors"]:
            print(f"{key} failed: {error}")
    for name, shown in [("methods", [r for r in runs if not r.variant]), ("ablations", [r for r in runs if r.variant])]:
        if shown:
            save(comparison({run: fonts[run] for run in shown}, judge, args), args.report / f"{name}.png")
    hands = [fonts[run] for run in runs if run.method == "structure-gan" and not run.variant]
    if hands := args.hands or hands:
        save(poem(hands), args.report / "poem.png")


def kai_source(prepared):
    return prepared / FROM_KAI / read_manifest(prepared / FROM_KAI, styles.FILE)["source"]


def comparison(fonts, judge, args, count=10):
    from glyphforge.imaging.contact import contact_sheet

    rows = []
    for style in dict.fromkeys(run.style for run in fonts):
        chars, truth = judge.truth_of(args.benchmark / style)
        stride = len(chars) // count
        chars, truth = chars[::stride][:count], truth[::stride][:count]
        rows.append(("source", judge.from_font(resources.SOURCE_FONT, chars)))
        for run in (run for run in fonts if run.style == style):
            try:
                glyphs = judge.from_font(fonts[run], chars)
            except SystemExit:
                glyphs = [None]
            rows.append((f"{run.method}, {run.variant or style}", glyphs))
        if args.truth:
            rows.append(("truth", truth))
    return contact_sheet([glyphs for _, glyphs in rows], captions=[caption for caption, _ in rows], side=64)


def poem(fonts, size=48):
    """Each hand in four columns, read from the right."""
    from glyphforge.imaging.raster import set_column

    pitch = size * 5 // 4
    page = Image.new("L", (5 * pitch * len(fonts), size * 6), 255)
    for hand, path in enumerate(fonts):
        font = ImageFont.truetype(path, size)
        for column, line in enumerate(POEM):
            set_column(page, font, line, (5 * hand + 4 - column) * pitch, size / 2)
    return page


def save(picture, path):
    picture.convert("L").quantize(8).save(path, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)

    def command(action, *folders):
        options = commands.add_parser(action.__name__)
        options.set_defaults(action=action)
        for folder in folders:
            options.add_argument(folder, type=Path)
        return options.add_argument

    option = command(prepare, "benchmark", "prepared")
    option("--source", type=Path, required=True, help="a Kai font")
    option("--unchecked", action="store_true", help="leave checking the samples to the machine that trains")
    option = command(train, "prepared", "out")
    option("--device", default="auto")
    option("--seconds", type=int, default=18, help="of training for a main run; an ablation gets a third")
    option("--jobs", type=int, default=os.cpu_count(), help="CPU threads")
    option("--only", nargs="+", help="patterns of the runs to do, as in '*-aegan'")
    option("--tune", nargs="+", default=[], help="KEY=VALUE for every GAN, as in width=4")
    option = command(report, "benchmark", "prepared", "out", "report")
    option("--hands", nargs="+", type=Path, help="fonts to set the poem in; default: structure-gan's two")
    option("--truth", action="store_true", help="show the real glyphs too, which are not all free to publish")
    args = parser.parse_args()
    args.action(args)


if __name__ == "__main__":
    main()
