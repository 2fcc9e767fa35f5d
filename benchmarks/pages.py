"""Cutting pages and reading templates: how many characters come out, how many wrongly, and how fast.

Real pages have no truth but the eye's, so their contact sheets are written to --sheets, to be counted. Altered copies
of them are compared with the cuts of the original, and simulated pages with the glyphs that were drawn on them.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from glyphforge import charset, resources
from glyphforge.config import Settings
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import is_ideograph
from glyphforge.imaging.contact import contact_sheet
from glyphforge.imaging.loading import load_picture
from glyphforge.imaging.pages import read_page
from glyphforge.imaging.raster import Rasteriser
from glyphforge.imaging.sheet_format import BRUSH, PEN
from glyphforge.imaging.sheets import read_sheet
from glyphforge.stages import template

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from simulated import BLACK, BLUE, PENCIL, Camera, Style, agreement, filled, identity, photographed, written_page

WHOLE = 0.8  # the agreement with the truth from which a cut counts as whole
ALTERATIONS = {
    "60% size": lambda page: ImageOps.scale(page, 0.6),
    "resized to 3,000 px": lambda page: ImageOps.scale(page, 3000 / max(page.size)),
    "turned 4°": lambda page: turned(page, 4),
    "turned -12°": lambda page: turned(page, -12),
    "on its side": lambda page: page.rotate(90, expand=True),
    "upside down": lambda page: page.rotate(180),
    "greyscale": lambda page: page.convert("L").convert("RGB"),
    "inverted": ImageOps.invert,
}
STYLES = {
    "plain columns": Style(),
    "crowded columns": Style(pitch=0.84, leading=0.98),
    "crowded rows, blue": Style("rows", pitch=0.86, colour=BLUE),
    "small rows, ruled": Style("rows", side=48, leading=1.1, rules="lines"),
    "black 米字格": Style("rows", pitch=1.1, leading=1.1, rules="grid"),
    "dashed 米字格": Style(side=130, pitch=1.1, leading=1.1, rules="dashed"),
    "red 米字格 and seals": Style(pitch=1.1, leading=1.1, rules="red", seals=5),
    "rubbing, ruled": Style(rules="lines", stone=True),
}


def table(title: str, rows: dict[str, Counter]) -> None:
    columns = list(dict.fromkeys(key for row in rows.values() for key in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{round(row[column], 2):,}' for column in columns)} |", flush=True)


def turned(page: Image.Image, degrees: float) -> Image.Image:
    paper = tuple(np.median(np.asarray(page)[::8, ::8], (0, 1)).astype(int))
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)


def tally(cuts: list, truth: list[tuple[str, np.ndarray]]) -> Counter:
    """A cut that is not whole is mislabelled if it is more like another character of the page."""
    counts = Counter({"characters": len(truth), "whole": 0, "flawed": 0, "wrong label": 0})
    for cut in cuts:
        if own := [agreement(cut.ink, ink) for char, ink in truth if char == cut.char]:
            is_whole = max(own) >= WHOLE
            is_right = is_whole or max(truth, key=lambda known: identity(known[1]) @ identity(cut.ink))[0] == cut.char
            counts["whole" if is_whole else "flawed" if is_right else "wrong label"] += 1
    return counts


def real_pages(folders: list[Path]) -> list[tuple[str, Image.Image, str]]:
    paths = [path for folder in folders for path in sorted(folder.glob("*.jpg"))]
    return [(p.parent.name, load_picture(p.read_bytes()), charset.read_text(p.with_suffix(".txt"))) for p in paths]


def as_they_are(pages: list, sheets: Path) -> None:
    rows, cuts = defaultdict(Counter), defaultdict(list)
    for folder, page, text in pages:
        reading = read_page(page, text, folder)
        rows[folder].update({"hanzi": sum(map(is_ideograph, text)), "cut": len(reading.cuts)})
        cuts[folder] += reading.cuts
    sheets.mkdir(parents=True, exist_ok=True)
    for folder, found in cuts.items():
        lines = [found[start : start + 16] for start in range(0, len(found), 16)]
        inks = [[np.asarray(ImageOps.pad(Image.fromarray(cut.ink), (160, 160))) for cut in line] for line in lines]
        contact_sheet(inks, [[cut.char for cut in line] for line in lines], side=84).save(sheets / f"{folder}.png")
    table("Real pages", rows)


def altered(pages: list) -> None:
    rows = defaultdict(Counter)
    for _, page, text in pages:
        truth = [(cut.char, cut.ink) for cut in read_page(page, text, "").cuts]
        for name, alter in ALTERATIONS.items():
            rows[name].update(tally(read_page(alter(page), text, "").cuts, truth))
    table("Real pages, altered", rows)


def mistranscribed(pages: list, rounds: int) -> None:
    """One line of each page gets a slip. Its strangers are common hanzi."""
    rows, random = defaultdict(Counter), np.random.default_rng(0)
    for _, page, text in pages * rounds:
        lines, strangers = text.split(), [char for char in charset.by_frequency()[:2000] if char not in text]
        number = random.choice([number for number, line in enumerate(lines) if len(line) > 3])
        line, other = lines[number], "".join(random.choice(strangers, len(lines[number])))
        place = random.choice([place for place, char in enumerate(line) if is_ideograph(char)])
        slips = {
            "a character too many": line[:place] + other[0] + line[place:],
            "a character too few": line[:place] + line[place + 1 :],
            "other text": other,
            "one wrong character": line[:place] + other[0] + line[place + 1 :],
        }
        for name, slip in slips.items():
            cuts = read_page(page, "\n".join([*lines[:number], slip, *lines[number + 1 :]]), "").cuts
            kept = [cut.char for cut in cuts if f" {number + 1}, no." in cut.origin]
            wrong = sum(char not in line for char in kept)
            rows[name].update(
                {"lines": 1, "left out": int(not kept), "wrong label": wrong, "other cuts": len(cuts) - len(kept)}
            )
    table("Slip in a transcription", rows)


def hand(font: Path, count: int, random: np.random.Generator) -> list[tuple[str, np.ndarray]]:
    face = open_face(font)
    chars = random.choice(sorted(filter(is_ideograph, face.characters)), count, replace=False).tolist()
    return list(zip(chars, Rasteriser(face).render(chars)))


def simulated_page(truth: list, style: Style, length: int, seed: int) -> tuple[Image.Image, str]:
    lines = [truth[start : start + length] for start in range(0, len(truth), length)]
    text = "\n".join("".join(char for char, _ in line) for line in lines)
    return written_page([[ink for _, ink in line] for line in lines], style, seed), text


def simulated_pages(fonts: list[Path]) -> None:
    rows, random = defaultdict(Counter), np.random.default_rng(0)
    for seed, font in enumerate(fonts):
        for name, style in STYLES.items():
            truth = hand(font, 57, random)
            page, text = simulated_page(truth, style, 10, seed)
            rows[name].update(tally(read_page(page, text, "").cuts, truth))
            photo = photographed(page, Camera(tilt=15, turn=random.uniform(-6, 6), length=2000), seed)
            rows["all of these, photographed"].update(tally(read_page(photo, text, "").cuts, truth))
    table("Simulated pages", rows)


def filled_template(truth: list, tool: str, colour: tuple, size: float) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        report = template.write(Settings(out=Path(folder) / "t.pdf", tool=tool), "".join(char for char, _ in truth))
        printed = load_picture(report.files[0].read_bytes())
    return filled(printed, PEN if tool == "pen" else BRUSH, [ink for _, ink in truth], colour, size)


def templates(fonts: list[Path], photographs: int) -> None:
    rows, random = defaultdict(Counter), np.random.default_rng(0)
    kinds = {"black pen": BLACK, "blue pen": BLUE, "pencil": PENCIL, "black brush": BLACK}
    for seed in range(photographs):
        name, colour = list(kinds.items())[seed % len(kinds)]
        tool, font = "brush" if "brush" in name else "pen", fonts[seed // len(kinds) % len(fonts)]
        truth = hand(font, BRUSH.cells if tool == "brush" else PEN.cells, random)
        camera = Camera(
            tilt=random.uniform(10, 25),
            turn=90 * random.integers(4) + random.uniform(-8, 8),
            curl=random.uniform(0, 0.04),
            shadow=random.uniform(0.2, 0.6),
            blur=random.uniform(0.0002, 0.0006),
            quality=int(random.integers(50, 90)),
            length=int(random.choice([2000, 3000, 4000])),
        )
        photo = photographed(filled_template(truth, tool, colour, random.uniform(0.8, 1.3)), camera, seed)
        reading = read_sheet(photo, "")
        rows[name].update(tally(reading.cuts if reading else [], truth))
    table("Photographed templates", rows)


def speed(font: Path) -> None:
    random, camera, rows = np.random.default_rng(0), Camera(length=4000), {}
    sheet = photographed(filled_template(hand(font, 100, random), "pen", BLACK, 1), camera)
    page, text = simulated_page(hand(font, 192, random), Style("rows", side=210), 12, 0)
    page = photographed(page, camera)
    for name, read in {
        "template of 100": lambda: read_sheet(sheet, ""),
        "free page of 192": lambda: read_page(page, text, ""),
        "finding that a page is no template": lambda: read_sheet(page, ""),
    }.items():
        times = []
        for _ in range(3):
            start, reading = time.perf_counter(), read()
            times.append(time.perf_counter() - start)
        rows[name] = Counter({"first, s": times[0], "best, s": min(times), "cuts": len(reading.cuts) if reading else 0})
    table("12 megapixels, decoded", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="Folders of NAME.jpg and NAME.txt")
    parser.add_argument("--fonts", type=Path, nargs="+", default=[resources.DEMO_SAMPLES], help="Hands to simulate")
    parser.add_argument("--sheets", type=Path, default=Path("outputs/pages-benchmark"))
    parser.add_argument("--photographs", type=int, default=24)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", help="Any of: speed real altered slips simulated templates")
    arguments = parser.parse_args()
    pages = real_pages(arguments.folders)
    parts = {
        "speed": lambda: speed(arguments.fonts[0]),
        "real": lambda: as_they_are(pages, arguments.sheets),
        "altered": lambda: altered(pages),
        "slips": lambda: mistranscribed(pages, arguments.rounds),
        "simulated": lambda: simulated_pages(arguments.fonts),
        "templates": lambda: templates(arguments.fonts, arguments.photographs),
    }
    for name in arguments.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
