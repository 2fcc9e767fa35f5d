"""The order of the stages. Each one skips what is current, so running them all costs little."""

from collections.abc import Sequence
from importlib import import_module

from glyphforge.config import Settings
from glyphforge.report import Report
from glyphforge.stages import freshness
from glyphforge.workspace import Workspace

ORDER = "prepare", "train", "generate", "check", "vectorize", "build", "proof"
BUILDING = "audit", "vectorize", "build"  # from whatever pictures there are, with nothing drawn
NETWORKED = {"train", "generate", "check", "evaluate"}


def span(first: str, last: str) -> Sequence[str]:
    return ORDER[ORDER.index(first) : ORDER.index(last) + 1]


def run_stages(stages: Sequence[str], workspace: Workspace, settings: Settings) -> Report:
    if settings.device not in ("auto", "cpu") and NETWORKED.intersection(stages):
        from glyphforge.ml.devices import pick_device

        pick_device(settings.device)  # a missing one is named before any work, and even if there is none
    report = Report()
    for stage in stages:
        if stage in ("check", "vectorize", "build") and not settings.images:
            freshness.require_current_glyphs(workspace, settings)
        report += import_module(f"glyphforge.stages.{stage}").run(workspace, settings)
    return report
