"""The default method: fine-tune the pretrained generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from glyphforge.ml.augment import augmented
from glyphforge.ml.denoiser import CONTROLS, Denoiser, read_denoiser
from glyphforge.ml.devices import autocast, fast_dtype
from glyphforge.ml.losses import Batch, draft_loss, generator_loss
from glyphforge.ml.methods import Painter
from glyphforge.ml.optimiser import Descent
from glyphforge.ml.pairs import Pairs
from glyphforge.ml.sampling import Pass, Schedule, drafted, finished, noise_for
from glyphforge.ml.trainer import Lesson
from glyphforge.ml.weights import read_weights, write_weights

UNWRITTEN = 0
STYLE_PROBES, WEIGHT_PROBES = 4, 48

# By attempt. Retries spend more, and stray further from the first draft.
SCHEDULES = (
    Schedule((Pass(1.5),)),
    Schedule((Pass(3.0, deep=True), Pass(1.2)), variation=0.6),
    Schedule((Pass(4.0, deep=True, guidance=2.0), Pass(1.2)), variation=0.9),
)


@dataclass(frozen=True)
class Options:
    rate: float = 5e-4
    batch: int = 7  # drafts in a step
    deep: int = 1  # further glyphs in a step, for each kind of denoising
    shallow: int = 3
    momentum: float = 0.9
    warp: float = 1.0
    alignment: float = 0.95
    anchor: float = 4.0


def plan(samples: int, device: torch.device) -> tuple[int, dict[str, Any]]:
    if device.type == "cuda":
        return min(max(samples, 100), 3000), {"batch": 24, "deep": 4, "shallow": 10}
    return min(80 + samples, 360), {}


@torch.no_grad()
def nearest_style(net: Denoiser, pairs: Pairs) -> Tensor:
    """The base style whose drafts are most like these samples."""
    source, target, _ = pairs.pick(STYLE_PROBES)
    with autocast(source.device):
        drafts = [net.draft(source, style[None], source.new_zeros(1, CONTROLS)) for style in net.styles]
    losses = draft_loss(torch.cat(drafts), target.repeat(len(drafts), 1, 1, 1), 0.5, 4.0)
    return net.styles[losses.view(len(drafts), -1).mean(1).argmin()][None].clone()


class FineTuning(Lesson):
    def __init__(self, pairs: Pairs, options: Options, base: Path) -> None:
        super().__init__()
        self.pairs, self.options = pairs, options
        self.batch = Batch(options.batch, options.deep, options.shallow)
        self.net = read_denoiser(base)[0].to(pairs.sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.net.styles = nn.Parameter(nearest_style(self.net, pairs))
        self.descend = Descent(self.net, momentum=options.momentum, style_boost=20.0)
        self.optimisers = self.descend.optimisers

    def step(self, done: Tensor) -> Tensor:
        options = self.options
        source, target, controls = augmented(*self.pairs.pick(len(self.batch))[:2], options.warp, restyle=0.0)
        alignment = options.alignment * (0.5 + 2 * done).clamp(max=1)  # the layout is learnt first
        style = self.net.styles.expand(len(source), -1)
        loss = generator_loss(self.net, self.batch, source, target, style, controls, alignment, options.anchor)
        return self.descend(loss, options.rate * torch.minimum(done / 0.03 + 0.1, 1 - done))


def begin(pairs: Pairs, options: Options, base: Path) -> Lesson:
    return FineTuning(pairs, options, base)


@torch.no_grad()
def boldness_for(net: Denoiser, pairs: Pairs, schedule: Schedule) -> float:
    """The boldness at which generated glyphs hold as much ink as the samples of the same characters."""
    stride = -(-len(pairs) // WEIGHT_PROBES)
    source, wanted = pairs.sources[::stride] / 255, float((pairs.targets[::stride] > 127).sum())
    noise = noise_for([(index,) for index in range(len(source))], source.device)
    with autocast(source.device):
        draft = drafted(net, source, noise, schedule)
        thin, thick = (float((finished(net, source, draft, noise, schedule, b) > 0.5).sum()) for b in (-0.5, 0.5))
    return min(max((wanted - thin) / max(thick - thin, 1) - 0.5, -1.0), 1.5)


def finish(lesson: FineTuning, path: Path) -> None:
    boldness = boldness_for(lesson.net, lesson.pairs, SCHEDULES[0])
    weights = {name: tensor.half() for name, tensor in lesson.net.state_dict().items()}
    write_weights(path, weights, styles=["own"], boldness=boldness)


def painter(path: Path, device: torch.device) -> Painter:
    net = read_denoiser(path)[0].to(device, fast_dtype(device), memory_format=torch.channels_last)  # type: ignore[call-overload]
    boldness = read_weights(path)[1]["boldness"]

    def paint(source: Tensor, seeds: Sequence[tuple[int, ...]], attempt: int) -> Tensor:
        schedule, noise = SCHEDULES[min(attempt, len(SCHEDULES) - 1)], noise_for(seeds, device)
        return finished(net, source, drafted(net, source, noise, schedule), noise, schedule, boldness)

    return paint
