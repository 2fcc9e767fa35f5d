"""Which picture stands for each character of the font."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from glyphforge import storage
from glyphforge.choices import Choices
from glyphforge.glyph import character_of, file_name
from glyphforge.samples import read_samples
from glyphforge.workspace import Workspace, read_manifest

Origin = Literal["edited", "font", "sample", "generated"]


@dataclass(frozen=True)
class Entry:
    char: str
    origin: Origin  # for "font", the outline comes from that font and the picture is only for show
    image: Path
    digest: str  # of the picture's file


@dataclass(frozen=True)
class Lineup:
    glyphs: dict[str, Entry]  # by character, in code point order
    alternates: dict[str, list[Entry]]  # a character's other writings
    wanted: str  # what `generate` was asked for; those not in `glyphs` are borrowed, unless they are ideographs
    region: str


def written(workspace: Workspace) -> dict[str, list[Entry]]:
    """Each character's usable samples, best first: the user's pick, a font's own, then the least doubtful."""
    preferred, writings = Choices.read(workspace).preferred, defaultdict(list)
    usable = [sample for sample in read_samples(workspace) if sample.reaches_font]
    for sample in sorted(usable, key=lambda s: (preferred.get(s.char) != s.path.name, not s.from_font, s.doubt)):
        origin: Origin = "font" if sample.from_font else "sample"
        writings[sample.char].append(Entry(sample.char, origin, sample.path, sample.digest))
    return dict(writings)


def edited(workspace: Workspace) -> dict[str, Entry]:
    return {
        char: Entry(char, "edited", path, storage.digest(path.read_bytes()))
        for path in sorted(workspace.edits.glob("u*.png"))
        if (char := character_of(path.name))
    }


def read_lineup(workspace: Workspace) -> Lineup:
    """An edit beats a sample, which beats a generated glyph."""
    manifest, writings, folder = read_manifest(workspace.glyphs), written(workspace), workspace.glyphs
    glyphs = {
        char: Entry(char, "generated", folder / file_name(char), drawn["digest"])
        for char, drawn in manifest.get("glyphs", {}).items()
    }
    glyphs |= {char: entries[0] for char, entries in writings.items()} | edited(workspace)
    alternates = {char: entries[1:] for char, entries in writings.items() if entries[1:]}
    return Lineup(dict(sorted(glyphs.items())), alternates, manifest.get("wanted", ""), manifest.get("region", "sc"))
