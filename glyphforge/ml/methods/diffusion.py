"""The default method: fine-tune the pretrained generator."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from glyphforge.config import option
from glyphforge.imaging.strokes import grain
from glyphforge.ml.augment import augmented
from glyphforge.ml.denoiser import Denoiser, read_denoiser
from glyphforge.ml.devices import for_inference, placed
from glyphforge.ml.losses import Batch, generator_loss
from glyphforge.ml.methods import Painter
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.pairs import Pairs
from glyphforge.ml.sampling import Pass, Schedule, drafted, finished, noise_for
from glyphforge.ml.trainer import Lesson
from glyphforge.ml.weights import load_into, packed, read_weights, write_weights

UNWRITTEN = 0
WEIGHT_PROBES = 32
BOLDNESSES = -2.0, -0.5, 1.0
PLAINEST = "tw-kai"  # the base style that retries fall back on; a base without it lends its first
PRINTED, SCANNED = 2.3, 3.7  # of `grain`
BASE = "base."  # a style's file also holds the network that it started from, under this prefix


def schedules(roughness: float) -> list[Schedule]:
    """By attempt. Retries spend more, and give up a little of the hand for surer strokes."""
    edges, temperature = (Pass(1.1), Pass(0.45, grain=1.3 * roughness)), 0.6 + 0.4 * roughness
    return [
        Schedule(edges, temperature),
        Schedule(edges, temperature, pull=0.25, variation=0.4),
        Schedule((Pass(3.0, deep=True), *edges), 0.9 * temperature, pull=0.45, variation=0.4),
        Schedule((Pass(3.0, deep=True, guidance=2.0), *edges), 0.9 * temperature, pull=0.65, variation=0.6),
    ]


@dataclass(frozen=True)
class Options:
    rate: float = option(6e-4, "The peak learning rate.", least=0)
    batch: int = option(6, "Drafts in a step.", least=1)
    deep: int = option(1, "Further glyphs in a step for deep denoising.", least=0)
    shallow: int = option(5, "Further glyphs in a step for shallow denoising.", least=0)
    warp: float = option(1.0, "The strength of random warps.", least=0)
    alignment: float = option(0.95, "How far a sample is warped onto the draft before they are compared.", least=0)
    roughness: float | None = option(None, "Of the edges, from 0 to 1. Default: as in the samples.", least=0)


def plan(samples: int, device: torch.device) -> tuple[int, dict[str, Any]]:
    if device.type == "cuda":
        return min(max(samples, 100), 3000), {"batch": 16, "deep": 3, "shallow": 9}
    return min(80 + samples, 330), {}


class FineTuning(Lesson):
    def __init__(self, pairs: Pairs, options: Options, base: Path) -> None:
        super().__init__()
        self.pairs, self.options = pairs, options
        self.batch = Batch(options.batch, options.deep, options.shallow)
        net, styles = read_denoiser(base)
        rows = net.styles.detach()
        net.styles = nn.Parameter(rows[[styles.index(PLAINEST) if PLAINEST in styles else 0]])
        self.before = [copy.deepcopy(net)]  # in a list, so that it stays out of checkpoints
        net.styles = nn.Parameter(rows.mean(0, keepdim=True))
        self.net = placed(net, pairs.sources.device)
        self.descend = Descent(self.net, momentum=0.9, style_boost=20.0)
        self.optimisers = self.descend.optimisers

    def step(self, done: Tensor) -> Tensor:
        options = self.options
        source, target, controls = augmented(*self.pairs.pick(len(self.batch))[:2], options.warp, restyle=0.0)
        alignment = options.alignment * (0.5 + 2 * done).clamp(max=1)  # the layout is learnt first
        style = self.net.styles.expand(len(source), -1)
        loss = generator_loss(self.net, self.batch, source, target, style, controls, alignment)
        return self.descend(loss, options.rate * torch.minimum(done / 0.03 + 0.1, 1 - done))


def begin(pairs: Pairs, options: Options, base: Path) -> Lesson:
    return FineTuning(pairs, options, base)


@torch.no_grad()
def pulled(net: Denoiser, before: Denoiser, pull: float) -> Denoiser:
    """Guidance that costs no pass: the weights part of the way back to the base model's."""
    if not pull:
        return net
    between = copy.deepcopy(net)
    for weight, earlier in zip(between.parameters(), before.parameters()):
        weight.lerp_(earlier.to(weight), pull)
    return between


@torch.no_grad()
def boldness_for(net: Denoiser, drafter: Denoiser, pairs: Pairs, schedule: Schedule, probes: int) -> float:
    """The boldness at which generated glyphs hold as much ink as the samples of the same characters."""
    stride = -(-len(pairs) // probes)
    source = pairs.sources[::stride] / 255
    noise = noise_for([(index,) for index in range(len(source))], source.device)
    draft = drafted(drafter, source, noise, schedule)
    inks = [float((finished(net, source, draft, noise, schedule, bold) > 0.5).sum()) for bold in BOLDNESSES]
    return float(np.interp(float((pairs.targets[::stride] > 127).sum()), inks, BOLDNESSES))


def roughness_of(pairs: Pairs) -> float:
    """From 0 for edges as smooth as print to 1 for those of scans."""
    glyphs = pairs.targets[:: -(-len(pairs) // WEIGHT_PROBES), 0].cpu().numpy()
    return round(float(np.interp(np.median([grain(glyph) for glyph in glyphs]), (PRINTED, SCANNED), (0, 1))), 2)


def finish(lesson: FineTuning, path: Path) -> None:
    pairs, before = lesson.pairs, lesson.before[0]
    roughness = roughness_of(pairs) if lesson.options.roughness is None else min(lesson.options.roughness, 1)
    weights = {name: tensor.half() for name, tensor in lesson.net.state_dict().items()}
    weights |= {BASE + name: tensor for name, tensor in packed(before.state_dict()).items()}
    net = for_inference(copy.deepcopy(lesson.net), pairs.sources.device)
    boldness = [
        boldness_for(net, pulled(net, before, schedule.pull), pairs, schedule, WEIGHT_PROBES // (3 if attempt else 1))
        for attempt, schedule in enumerate(schedules(roughness))
    ]
    write_weights(path, weights, boldness=boldness, roughness=roughness)


def painter(path: Path, device: torch.device) -> Painter:
    tensors, description = read_weights(path)

    def network(prefix: str) -> Denoiser:
        own = {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(BASE) == bool(prefix)}
        return for_inference(load_into(Denoiser(1), own, path), device)

    net, before = network(""), cache(lambda: network(BASE))
    drafter = cache(lambda pull: pulled(net, before(), pull) if pull else net)

    attempts = list(zip(schedules(description["roughness"]), description["boldness"]))

    def paint(source: Tensor, seeds: Sequence[tuple[int, ...]], attempt: int) -> Tensor:
        (schedule, boldness), noise = attempts[min(attempt, len(attempts) - 1)], noise_for(seeds, device)
        draft = drafted(drafter(schedule.pull), source, noise, schedule)
        return finished(net, source, draft, noise, schedule, boldness)

    return paint
