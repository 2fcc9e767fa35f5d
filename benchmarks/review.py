"""How the review page behaves with 27,000 glyphs. The given style's pictures are repeated to fill a scratch copy."""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from glyphforge.glyph import file_name
from glyphforge.workspace import Workspace, read_manifest, write_manifest

SCROLL = """async (step) => {
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 180; ) {
        document.getElementById("grid").scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""
SETTLED = "() => [...document.querySelectorAll('.tile')].every((tile) => tile.querySelector('img')?.complete)"


def enlarged(style: Path, output_dir: Path, count: int) -> None:
    workspace = Workspace(Path(shutil.copytree(style, output_dir / "large")), "large")
    manifest, dice = read_manifest(workspace.glyphs), random.Random(0)
    chars = list(map(chr, (*range(0x4E00, 0xA000), *range(0x3400, 0x4DC0))))
    for char, (model, drawn) in zip(chars[:count], cycle(list(manifest["glyphs"].items()))):
        if char not in manifest["glyphs"]:
            os.link(workspace.glyphs / file_name(model), workspace.glyphs / file_name(char))
            manifest["glyphs"][char] = drawn | {"doubt": round(dice.gauss(-4, 2), 2)}
    write_manifest(workspace.glyphs, **manifest)


def measure(page: Page, url: str) -> dict[str, str]:
    def timed(action, ready: str) -> str:
        start = time.perf_counter()
        action()
        page.wait_for_function(ready)
        return f"{time.perf_counter() - start:.2f} s"

    def scrolling(step: int) -> str:
        frames = page.evaluate(SCROLL, step)
        return f"{statistics.median(frames):.1f} ms median, {statistics.quantiles(frames, n=20)[-1]:.1f} ms at 95%"

    return {
        "Open the page": timed(lambda: page.goto(url), "() => document.querySelector('.tile')"),
        "Then all pictures in sight": timed(lambda: None, SETTLED),
        "A frame, scrolling 1,200 px/s": scrolling(20),
        "A frame, dragging the scrollbar": scrolling(2000),
        "Pictures after the drag": timed(lambda: None, SETTLED),
        "Accept, to the next glyph": timed(lambda: page.keyboard.press("a"), "() => document.querySelector('.edited')"),
        "Tiles in the page": str(page.locator(".tile").count()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", type=Path, help="a workspace with generated glyphs, such as outputs/demo")
    parser.add_argument("--glyphs", type=int, default=27_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        enlarged(arguments.style, Path(folder), arguments.glyphs)
        command = [sys.executable, "-m", "glyphforge", "review", "--no-open", "--output-dir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                figures = measure(browser.new_page(viewport={"width": 1360, "height": 860}), server.stdout.readline())
            finally:
                server.terminate()
    print(f"| With {arguments.glyphs:,} glyphs | |\n|---|---|")
    print("\n".join(f"| {name} | {value} |" for name, value in figures.items()))


if __name__ == "__main__":
    main()
