"""The ways to learn a style. Each is a module that has what `Method` lists."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import torch
from torch import Tensor

from glyphforge.ml.pairs import Pairs
from glyphforge.ml.trainer import Lesson


class Painting(NamedTuple):
    glyphs: Tensor
    own_doubts: Tensor  # where the network was unsure: a 32 px map of the log-odds of a fault


# Takes source glyphs, a seed for each, and which attempt this is: 0 first, and later ones are more careful.
# Last come the glyphs that these are to replace, if any, whose layout and weight they may keep.
Painter = Callable[[Tensor, Sequence[tuple[int, ...]], int, Tensor | None], Painting]


class Method(Protocol):
    Options: type  # a frozen dataclass with defaults: what --tune can set. It has `rate` and `batch`.
    UNWRITTEN: int  # how many source glyphs without a sample the lesson wants

    def plan(self, samples: int, device: torch.device) -> tuple[int, dict[str, Any]]:
        """The default number of steps, and the options whose defaults depend on the samples or the device."""

    def begin(self, pairs: Pairs, options: Any, base: Path) -> Lesson: ...

    def finish(self, lesson: Any, path: Path) -> None:
        """Write what `painter` needs, and no training state."""

    def painter(self, path: Path, device: torch.device) -> Painter:
        """It runs without gradients, from several threads at once, and a glyph must not depend on its batch."""


def method_named(name: str) -> Method:
    return cast(Method, import_module(f"{__name__}.{name.replace('-', '_')}"))
