"""Running a network's large layers in 8 bits on an x86 processor, with no change to its definition."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

ZERO = 128  # activations are unsigned bytes
LARGE = 30_000  # weights; a smaller layer gains nothing
CONDITIONING = ("film", "mix", "modulate")  # these see one row for a whole batch


def is_supported() -> bool:
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


def in_bytes(weight: Tensor, most: int = 127) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `most`, and the scale of each row."""
    scales = weight.abs().amax(list(range(1, weight.dim())), keepdim=True).clamp(min=1e-12) / most
    return (weight / scales).round().to(torch.int8), scales


class Int8Weight:
    """Stands in for a layer's weight, and takes over each call of `linear` or `conv2d` that it is passed to."""

    def __init__(self, layer: nn.Linear | nn.Conv2d) -> None:
        most = 127 if torch.cpu._is_vnni_supported() else 63  # without VNNI, two products must add up in 16 bits
        whole, scales = in_bytes(layer.weight, most)
        self.scales, self.zeros = scales.flatten(), torch.zeros(len(whole), dtype=torch.long)
        self.geometry = (layer.stride, layer.padding, layer.dilation, 1) if isinstance(layer, nn.Conv2d) else ()
        if self.geometry:
            self.packed = torch.ops.onednn.qconv_prepack(whole, self.scales, 1.0, ZERO, *self.geometry)
        else:
            self.packed = torch.ops.onednn.qlinear_prepack(whole, None)

    @classmethod
    def __torch_function__(cls, function: Callable, types: Any, arguments: tuple, options: Any = None) -> Tensor:
        x, weight, bias = *arguments[:2], arguments[2] if len(arguments) > 2 else None
        y = weight.convolved(x) if weight.geometry else weight.multiplied(x)
        return y if bias is None else y.add_(bias[:, None, None] if weight.geometry else bias)

    def multiplied(self, x: Tensor) -> Tensor:
        return self.applied(torch.ops.onednn.qlinear_pointwise, x, step_of(x))

    def convolved(self, x: Tensor) -> Tensor:
        step = step_of(x.permute(0, 2, 3, 1).flatten(1))[..., None, None]
        return self.applied(torch.ops.onednn.qconv_pointwise, x, step)

    def applied(self, kernel: Callable[..., Tensor], x: Tensor, step: Tensor) -> Tensor:
        whole = (x * (1 / step)).add_(ZERO + 0.5).byte()
        weight = self.packed, self.scales, self.zeros
        return kernel(whole, 1.0, ZERO, *weight, None, *self.geometry, 1.0, 0, x.dtype, "none", [], "").mul_(step)


def step_of(rows: Tensor) -> Tensor:
    """Each token, or each glyph, has its own scale, so that none depends on the rest of its batch."""
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-12) / 127


def quantise(net: nn.Module) -> None:
    """In place. The network can then only be run."""
    for name, layer in net.named_modules():
        if (
            isinstance(layer, nn.Linear | nn.Conv2d)
            and layer.weight.numel() > LARGE
            and not name.endswith(CONDITIONING)
        ):
            weight = Int8Weight(layer)
            del layer.weight
            layer.weight = weight  # type: ignore[assignment]
