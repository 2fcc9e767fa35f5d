"""Turn samples of one hand into a complete, installable Chinese font.

import glyphforge

glyphforge.train("samples", name="mine")
print(glyphforge.generate(name="mine", charset="gb2312").files[-1])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.report import Report

if TYPE_CHECKING:
    from glyphforge.api import (  # noqa: I001
        accept, build, charsets, check, evaluate, generate, init, install, prepare, pretrain, proof, replace, revert,
        run, sample, status, template, train, uninstall, vectorize,
    )  # fmt: skip

__all__ = [
    "GlyphforgeError", "Report", "UsageError", "accept", "build", "charsets", "check", "evaluate", "generate", "init",
    "install", "prepare", "pretrain", "proof", "replace", "revert", "run", "sample", "status", "template", "train",
    "uninstall", "vectorize",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The API loads on first use, which keeps `--help` quick."""
    if name not in __all__:
        raise AttributeError(f"module 'glyphforge' has no attribute '{name}'")
    return getattr(import_module("glyphforge.api"), name)
