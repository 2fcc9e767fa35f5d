"""Saving a GAN's generator, and drawing with it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from glyphforge import recipes
from glyphforge.ml.alignment import warped
from glyphforge.ml.devices import placed
from glyphforge.ml.methods import Painter, Painting
from glyphforge.ml.methods.gan_networks import Shape, UNet
from glyphforge.ml.methods.gan_training import Contest, applied
from glyphforge.ml.sampling import noise_for, own_doubt_of
from glyphforge.ml.weights import load_into, read_weights, write_weights

INK_PROBES = 32
RETRY_WARP = 0.015  # of half the frame


def binarised(glyphs: Tensor) -> Tensor:
    return (glyphs > 0.5).float()


def middle(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return c.clamp(a.minimum(b), a.maximum(b))


def median_filtered(glyphs: Tensor) -> Tensor:
    """The median of 3 x 3 pixels: the middle one of the columns' highest low, middle middle and lowest high."""
    columns = F.pad(glyphs, (1, 1, 1, 1)).unfold(2, 3, 1)
    low, mid, high = (x.unfold(3, 3, 1) for x in (columns.amin(-1), middle(*columns.unbind(-1)), columns.amax(-1)))
    return middle(low.amax(-1), middle(*mid.unbind(-1)), high.amin(-1))


@torch.no_grad()
def boldness_for(lesson: Contest, binary: bool) -> float:
    """What to add to the logits for glyphs to hold as much ink as the samples of the same characters."""
    pairs = lesson.pairs
    stride = -(-len(pairs) // INK_PROBES)
    source, wanted = pairs.sources[::stride] / 255, int((pairs.targets[::stride] > 127).sum())
    logits = applied(lesson.generator.eval(), binarised(source) if binary else source)
    return -float(logits.flatten().sort(descending=True).values[wanted - 1])


def write_generator(lesson: Contest, path: Path, binary: bool = False, median: bool = False) -> None:
    net = lesson.generator
    boldness = boldness_for(lesson, binary) if lesson.options.match_ink else 0.0
    weights = {name: tensor.half() if tensor.dim() == 4 else tensor for name, tensor in net.state_dict().items()}
    write_weights(path, weights, shape=asdict(net.shape), boldness=boldness, binary=binary, median=median)


def painter(path: Path, device: torch.device) -> Painter:
    """The generator takes no noise, so a retry warps the source glyph a little instead."""
    weights, description = read_weights(path)
    with device:
        net = UNet(recipes.checked(Shape, description.get("shape", {}), str(path)))
    load_into(net, weights, path)
    placed(net.eval(), device)

    def paint(source: Tensor, seeds: Sequence[tuple[int, ...]], attempt: int, earlier: Tensor | None) -> Painting:
        if attempt:
            source = warped(source, RETRY_WARP * noise_for(seeds, device)[:, 0, :2, :16].unflatten(2, (4, 4)))
        logits = applied(net, binarised(source) if description["binary"] else source)
        glyphs = (logits + description["boldness"]).sigmoid()
        return Painting(median_filtered(glyphs) if description["median"] else glyphs, own_doubt_of(glyphs))

    return paint
