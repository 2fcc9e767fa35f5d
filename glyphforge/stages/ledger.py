"""Which input gave which sample, so that preparing again adds, replaces or leaves alone exactly what it should."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

from glyphforge import storage
from glyphforge.glyph import character_of, file_name
from glyphforge.imaging.sources import Source
from glyphforge.workspace import MANIFEST, Workspace, read_manifest, write_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.intake import Framed, Intake

INCOMING = ".incoming"
REPLACED = "replaced"


@dataclass
class Entry:
    """One input file that has been read."""

    key: str
    content: str
    folder: str
    name: str
    canvas: str
    scale: float | None
    samples: list[str] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)


class Ledger:
    """The manifest of `samples/`. Changes wait in a hidden folder until all of them are on the disk."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.incoming = workspace, workspace.root / INCOMING
        self._move_in()
        self.present = self._on_disk()
        manifest = read_manifest(workspace.samples) if self.present else {}
        self.records: dict[str, dict[str, Any]] = manifest.get("samples", {})
        self.entries = {entry["key"]: Entry(**entry) for entry in manifest.get("inputs", [])}
        self.is_changed = False
        self.added = self.replaced = 0

    def follow(self, sources: Sequence[Source]) -> None:
        """Note where known inputs are now. When most of a folder has moved, so have its files that were changed."""
        known = [(self.entries[source.key], source) for source in sources if source.key in self.entries]
        sizes = Counter(entry.folder for entry in self.entries.values())
        moves = Counter((entry.folder, source.folder) for entry, source in known if entry.folder != source.folder)
        moved = {old: new for (old, new), files in moves.items() if 2 * files >= sizes[old]}
        for entry in self.entries.values():
            entry.folder = moved.get(entry.folder, entry.folder)
        for entry, source in known:
            self.is_changed |= bool(moved) or (entry.folder, entry.name) != (source.folder, source.name)
            entry.folder, entry.name = source.folder, source.name

    def earlier_scale(self, intake: "Intake") -> float | None:
        """That of earlier pictures of the same size, or else of the same folder."""
        entries = [entry for entry in self.entries.values() if entry.samples and entry.canvas and intake.canvas]
        alike = [entry for entry in entries if entry.canvas == intake.canvas]
        beside = [entry for entry in alike or entries if entry.folder == intake.source.folder]
        scales = Counter(entry.scale for entry in beside or alike)
        return scales.most_common(1)[0][0] if scales else None

    def file(self, intakes: Sequence["Intake"], sources: Sequence[Source]) -> None:
        """Only an input that gave something replaces its earlier samples."""
        given = {source.key for source in sources}
        earlier = defaultdict(list)
        for entry in self.entries.values():
            if entry.key not in given:
                earlier[entry.folder, entry.name].append(entry)
                earlier[entry.content, ""].append(entry)
        for intake in intakes:
            source = intake.source
            here = [entry for entry in earlier[source.folder, source.name] if _is_rescan(intake, entry)]
            outdated = here + [entry for entry in earlier[source.content, ""] if entry.key in self.entries][:1]
            freed = [
                name
                for entry in outdated
                if (intake.samples or not entry.samples) and self.entries.pop(entry.key, None)
                for name in entry.samples
            ]
            self._enter(intake, freed)

    def save(self) -> None:
        if self.is_changed:
            fingerprint = storage.fingerprint({name: record["digest"] for name, record in self.records.items()})
            inputs = [vars(entry) for entry in self.entries.values()]
            write_manifest(self.incoming, fingerprint, samples=self.records, inputs=inputs)
            self._move_in()

    def names(self) -> list[str]:
        """The samples that are there: in the order of reading, then any that the user put in."""
        there = self._on_disk()
        read = [name for entry in self.entries.values() for name in entry.samples if name in there]
        return read + sorted(there.difference(read))

    def _on_disk(self) -> set[str]:
        return {path.name for path in self.workspace.samples.glob("u*.png") if character_of(path.name)}

    def _enter(self, intake: "Intake", freed: list[str]) -> None:
        source, self.is_changed = intake.source, True
        entry = Entry(source.key, source.content, source.folder, source.name, intake.canvas, intake.scale)
        entry.skipped = [asdict(skipped) for skipped in intake.skipped]
        self.entries[source.key] = entry
        font = {}
        if source.is_font and intake.samples:
            with source.file.on_disk() as path:
                font = {"font": self.workspace.keep(path), "face": intake.face}
        before = {name: self.records.pop(name, {}) for name in freed}
        self.replaced += len(before)
        self.added += max(0, len(intake.samples) - len(before))
        self.incoming.mkdir(parents=True, exist_ok=True)
        for sample, name in self._names(intake.samples, before):
            record = {"digest": storage.digest(sample.png), "origin": sample.origin, **font}
            if before.get(name, {}).get("digest") != record["digest"]:
                (self.incoming / name).write_bytes(sample.png)
            self.records[name] = record | ({"labelled": sample.labelled} if sample.labelled else {})
            entry.samples.append(name)

    def _names(self, samples: Sequence["Framed"], before: dict[str, Any]) -> Iterator[tuple["Framed", str]]:
        """A character that the input gave before keeps its name."""
        own = defaultdict(list)
        for name in before:
            own[character_of(name)].append(name)
        for sample in samples:
            names = (file_name(sample.char, instance) for instance in count(1))
            unused = (name for name in names if name not in self.present and name not in self.records)
            yield sample, own[sample.char].pop(0) if own[sample.char] else next(unused)

    def _move_in(self) -> None:
        """The waiting manifest says that everything arrived. Every step can be repeated after a kill."""
        if not (self.incoming / MANIFEST).exists():
            shutil.rmtree(self.incoming, ignore_errors=True)
            return
        folder = self.workspace.samples
        old, new = (read_manifest(place).get("samples", {}) for place in (folder, self.incoming))
        arriving = {path.name for path in self.incoming.glob("u*.png")}
        leaving = {name for name in old if character_of(name) and (name not in new or name in arriving)}
        self._forget_choices(leaving, gone=leaving - new.keys())
        for name in leaving:
            self._retire(name, old[name]["digest"])
        folder.mkdir(exist_ok=True)
        for name in [*arriving, MANIFEST]:
            (self.incoming / name).replace(folder / name)
        shutil.rmtree(self.incoming)

    def _retire(self, name: str, digest: str) -> None:
        """A sample that the user touched up is their work, so it is set aside."""
        path = self.workspace.samples / name
        if path.exists() and (found := storage.digest(data := path.read_bytes())) != digest:
            storage.write_bytes(self.workspace.root / REPLACED / f"{path.stem}-{found}.png", data)
        path.unlink(missing_ok=True)

    def _forget_choices(self, changed: set[str], gone: set[str]) -> None:
        """Keeping or excluding was said of a picture that is no longer there."""
        if not changed:
            return
        from glyphforge.choices import Choices

        choices = Choices.read(self.workspace)
        remaining = Choices(
            {name: char for name, char in choices.labels.items() if name not in gone},
            {name: kept for name, kept in choices.samples.items() if name not in changed},
            {char: name for char, name in choices.preferred.items() if name not in gone},
        )
        if remaining != choices:
            remaining.write(self.workspace)


def _is_rescan(intake: "Intake", entry: Entry) -> bool:
    """Scanners reuse one file name. A page that shares few characters with the last of that name is another page."""
    now, before = {sample.char for sample in intake.samples}, {character_of(name) for name in entry.samples}
    fewest = min(len(now), len(before))
    return (
        intake.source.is_font or entry.content == intake.source.content or fewest < 2 or 2 * len(now & before) > fewest
    )
