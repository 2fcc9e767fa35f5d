"""Every command's time and peak memory, as whole processes with default settings.

commands.py small WORK                  the demo, stage by stage
commands.py large WORK SAMPLES          those samples and GB2312; --also gb18030 adds a larger set
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from glyphforge import resources


def timed(command, folder):
    """Seconds, peak megabytes, and what it printed."""
    with tempfile.TemporaryFile() as output:
        begun = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "glyphforge", *shlex.split(command)], cwd=folder, stdout=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - begun
        output.seek(0)
        printed = output.read().decode()
    if status:
        sys.exit(f"`{command}` failed")
    return seconds, usage.ru_maxrss / 1024, printed


def commands(arguments):
    small = arguments.size == "small"
    samples, charset = (resources.DEMO_SAMPLES, "poems") if small else (arguments.samples.resolve(), "gb2312")
    yield from ["--help", f"prepare {shlex.quote(str(samples))} --name style", "train --steps 80" if small else "train"]
    yield from [f"generate --charset {charset}"] * 2
    yield f"generate --redraw {'撷' if small else '熵'}"
    if not arguments.brief:
        yield from ["check", "status", "proof", "vectorize --tracer potrace", "vectorize --tracer subpixel"]
        yield from [
            "build --family Other",
            *(f"build --family {kind} --format {kind}" for kind in ("otf", "woff2", "ufo")),
        ]
        yield from ["build --family Heavy --weight bold", "template" if small else "template --count 1000"]
    yield from (f"generate --charset {name} --seed {seed}" for seed, name in enumerate(arguments.also, 1))
    if small:
        yield "run demo"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("size", choices=["small", "large"])
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("samples", type=Path, nargs="?")
    parser.add_argument("--also", nargs="+", default=[])
    parser.add_argument("--brief", action="store_true", help="only up to the first font")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True)
    print("| Command | Seconds | Peak MB |\n|---|---|---|")
    for command in commands(arguments):
        seconds, megabytes, printed = timed(command, arguments.work)
        print(f"| `{command}` | {seconds:.2f} | {megabytes:.0f} |", flush=True)
        with (arguments.work / "log.txt").open("a", encoding="utf-8") as log:
            log.write(f"$ {command}\n{printed}\n")
