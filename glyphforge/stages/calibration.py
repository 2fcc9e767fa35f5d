"""Fitting the structure check to one hand, so that its habits are not taken for faults."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from glyphforge import resources, storage
from glyphforge.config import Settings
from glyphforge.glyph import is_ideograph, read_png
from glyphforge.samples import Sample
from glyphforge.stages import audit, freshness
from glyphforge.workspace import FORMAT, Workspace, read_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.raster import Rasteriser

FILE, WEIGHTS = "calibration.json", "verifier.safetensors"
FLAG_FLOOR, REDRAW_FLOOR = 0.0, -2.0  # log-odds; however neat the hand, less doubt than this is let be
ENOUGH = 60  # samples to both learn from and measure on
MOST_SET_ASIDE, MOST_TAUGHT = 100, 600
GROWTH = 1.25  # a few more or fewer samples do not change what is usual


@dataclass(frozen=True)
class Calibration:
    limit: float = FLAG_FLOOR  # a picture from elsewhere with more doubt is flagged
    redraw_above: float = REDRAW_FLOOR  # a generated glyph with more is redrawn, and flagged if that does not help
    accustomed: bool = False  # whether the workspace has a verifier of its own
    samples: int = 0
    fingerprint: str = ""

    @property
    def identity(self) -> str:
        """Doubts compare only while this stays the same."""
        return storage.fingerprint(self.fingerprint, self.samples if self.accustomed else 0)


def read_calibration(workspace: Workspace) -> Calibration:
    return Calibration(**{k: v for k, v in read_manifest(workspace.checks, FILE).items() if k != "format"})


def verifier_of(workspace: Workspace) -> Path:
    return workspace.checks / WEIGHTS if read_calibration(workspace).accustomed else resources.VERIFIER


def calibrated(workspace: Workspace, settings: Settings, samples: list[Sample]) -> Calibration:
    """The limit is where one in twenty of the hand's sound samples would be flagged."""
    sound = sorted((s for s in samples if is_ideograph(s.char) and not s.remark), key=lambda sample: sample.digest)
    stored = read_calibration(workspace)
    fingerprint = storage.fingerprint(freshness.CHECK_VERSION, settings.source, settings.region)
    as_many = stored.samples / GROWTH <= len(sound) <= stored.samples * GROWTH
    if stored.fingerprint == fingerprint and as_many and verifier_of(workspace).exists():
        return stored
    source = audit.source_rasteriser(settings)
    comparable = [sample for sample in sound if sample.char in source.face.characters]
    doubts = [sample.doubt for sample in comparable] or [REDRAW_FLOOR - 1]
    if accustom := len(comparable) >= ENOUGH:
        doubts = doubts_once_accustomed(workspace, settings, comparable, source)
    usual, high, rare = np.quantile(doubts, [0.5, 0.75, 0.95]).round(2).tolist()
    expected = round(usual + 2.5 * (high - usual), 2)  # where `rare` would lie if no sample had a fault of its own
    limit = max(FLAG_FLOOR, min(rare, expected))
    result = Calibration(limit, min(limit, max(REDRAW_FLOOR, usual + 0.5)), accustom, len(sound), fingerprint)
    storage.write_json(workspace.checks / FILE, {"format": FORMAT, **asdict(result)})
    return result


def doubts_once_accustomed(
    workspace: Workspace, settings: Settings, samples: list[Sample], source: "Rasteriser"
) -> list[float]:
    """Teach the verifier most of the samples, and have it judge the rest."""
    from glyphforge.ml.devices import pick_device
    from glyphforge.ml.verifier_lessons import accustom

    count = min(len(samples) // 3, MOST_SET_ASIDE)
    aside, taught = samples[:count], samples[count : count + MOST_TAUGHT]
    inks, path = [read_png(sample.path) for sample in taught], workspace.checks / WEIGHTS
    accustom(source.render([sample.char for sample in taught]), inks, path, pick_device(settings.device))
    found = audit.open_inspector(settings, path).inspect([s.char for s in aside], lambda i: read_png(aside[i].path))
    return [finding.doubt for finding in found]
