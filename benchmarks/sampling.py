"""Milliseconds a glyph for sampling alone: sampling.py WORKSPACE [--prototype FOLDER]

The prototype's folder holds network.py, finetune.py and base.safetensors. It samples with 4 steps and guidance 2.
Set GLYPHFORGE_PRECISION to int8 to time a processor without bf16, or to fp32 for one without either.
"""

import argparse
import sys
import time
from pathlib import Path

import torch

from glyphforge import charset
from glyphforge.config import Settings
from glyphforge.glyph import Take
from glyphforge.ml.batches import in_batches, launching
from glyphforge.ml.devices import autocast, pick_device, to_tensor
from glyphforge.stages.generate import open_studio
from glyphforge.workspace import Workspace


def milliseconds(action, count):
    action()
    begun = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - begun) / count


def main(arguments):
    device = pick_device(arguments.device)
    studio = open_studio(Workspace(arguments.workspace, ""), Settings(device=arguments.device), "sc")
    chars = charset.by_frequency()[1000:][: 3072 if device.type == "cuda" else 48]
    sources = to_tensor(studio.source.render(chars), device)

    def paint(indices):
        with launching(device):
            glyphs = studio.paint(sources[list(indices)], [(index,) for index in indices], 0, None).glyphs
        return glyphs[:, 0, 0, 0].tolist()

    rows = {
        "sampling": lambda: list(in_batches(paint, range(len(chars)), device)),
        "with rendering, the check and PNG": lambda: list(studio.draw([Take(char) for char in chars])),
    }
    if arguments.prototype:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(arguments.prototype))
        import finetune
        import network

        net, _ = finetune.load(arguments.prototype / "base.safetensors", device.type)

        def prototype():
            with autocast(device):
                parts = sources.split(256 if device.type == "cuda" else 8)
                return (
                    torch.cat([network.sample(net, part, net.styles[:1], 4, 0.7, 2.0) for part in parts]).sum().item()
                )

        rows["the prototype's sampler"] = prototype
    print("| | ms a glyph | Glyphs a second |\n|---|---|---|")
    for name, action in rows.items():
        each = milliseconds(action, len(chars))
        print(f"| {name} | {each:.3f} | {1000 / each:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--prototype", type=Path)
    parser.add_argument("--device", default="auto")
    main(parser.parse_args())
