"""The transformer that the generator and the verifier share: 16 x 16 tokens with rotary positions."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GRID, HEAD = 16, 64


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    return torch.addcmul(x * cos, torch.cat([b, a], -1), sin)


def modulated_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    if len(scale) == 1:  # one modulation for the whole batch fits into the norm's own kernel
        return F.layer_norm(x, x.shape[-1:], 1 + scale[0], shift[0])
    return F.layer_norm(x, x.shape[-1:]) * (1 + scale[:, None]) + shift[:, None]


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """`q` is already scaled. On a CPU the fused kernel multiplies in fp32, and takes three times as long as bf16."""
    if q.is_cpu and q.dtype == torch.bfloat16:
        return (q @ k.mT).softmax(-1) @ v
    return F.scaled_dot_product_attention(q, k, v, scale=1.0)


class AttentionBlock(nn.Module):
    cos: Tensor
    sin: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.offset = nn.Parameter(torch.zeros(4, width))
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.sharpness = nn.Parameter(torch.full((width // HEAD, 1, 1), 1.5))
        self.merge = nn.Linear(width, width, bias=False)
        self.expand = nn.Linear(width, 4 * width, bias=False)
        self.reduce = nn.Linear(4 * width, width, bias=False)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.reduce.weight)
        turns = torch.arange(GRID)[:, None] * 100 ** -torch.linspace(0, 1, HEAD // 4)
        angles = torch.cat([turns.repeat_interleave(GRID, 0), turns.repeat(GRID, 1)], -1)[:, None]
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], -1), persistent=False)
        self.register_buffer("sin", torch.cat([-angles.sin(), angles.sin()], -1), persistent=False)

    def forward(self, x: Tensor, modulation: Tensor) -> Tensor:
        scale1, shift1, scale2, shift2 = (modulation + self.offset).to(x.dtype).unbind(1)
        q, k, v = self.qkv(modulated_norm(x, scale1, shift1)).unflatten(-1, (3, -1, HEAD)).unbind(2)
        cos, sin = self.cos.to(v.dtype), self.sin.to(v.dtype)
        sharpness = (self.sharpness[..., 0] * HEAD**-0.5).to(v.dtype)
        q = rotate(F.rms_norm(q, (HEAD,), eps=1e-6).to(v.dtype), cos * sharpness, sin * sharpness)
        k = rotate(F.rms_norm(k, (HEAD,), eps=1e-6).to(v.dtype), cos, sin)
        attended = attention(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2))
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.reduce(F.gelu(self.expand(modulated_norm(x, scale2, shift2))))


def attend(features: Tensor, position: Tensor, blocks: nn.ModuleList, modulation: Tensor) -> Tensor:
    """Run the blocks over a 16 px feature map."""
    tokens = features.flatten(2).transpose(1, 2) + position.to(features.dtype)
    for block in blocks:
        tokens = block(tokens, modulation)
    return F.layer_norm(tokens, tokens.shape[-1:]).unflatten(1, (GRID, GRID)).permute(0, 3, 1, 2)
