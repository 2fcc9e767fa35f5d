"""Which input gave which sample, so that preparing again adds, replaces or leaves alone exactly what it should."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from glyphforge import storage
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import character_of, file_name
from glyphforge.imaging.cuts import Skipped
from glyphforge.imaging.sources import Source
from glyphforge.workspace import MANIFEST, Workspace, read_manifest, write_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.intake import Intake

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
    samples: list[str]
    skipped: list[tuple[str, str]]  # the part of the file, as in ", column 2", and the reason


class Ledger:
    """The manifest of `samples/`. Changes wait in a hidden folder until all of them are on the disk."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.incoming = workspace, workspace.root / INCOMING
        self._move_in()
        self.present = self._on_disk()
        manifest = read_manifest(workspace.samples) if self.present else {}
        self.records: dict[str, dict[str, Any]] = manifest.get("samples", {})
        try:
            self.entries = {entry["key"]: Entry(**entry) for entry in manifest.get("inputs", [])}
        except (TypeError, KeyError) as error:
            raise GlyphforgeError(f"{workspace.samples / MANIFEST} is damaged: {error}. Mend or restore it.") from error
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

    def skipped(self, source: Source) -> list[Skipped]:
        entry = self.entries.get(source.key)
        return [Skipped(source.origin + part, reason) for part, reason in entry.skipped] if entry else []

    def file(self, intakes: Sequence["Intake"], sources: Sequence[Source]) -> None:
        freed = self._drop_outdated(intakes, {source.key for source in sources})
        before = {name: self.records.pop(name, {}) for names in freed for name in names}
        for intake, names in zip(intakes, self._name_samples(intakes, freed)):
            self._enter(intake, names, before)
        self.replaced = len(before)
        self.added = max(0, sum(len(intake.samples) for intake in intakes) - len(before))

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

    def _drop_outdated(self, intakes: Sequence["Intake"], given: set[str]) -> list[list[str]]:
        """The samples that each input gave when it had other content or labels. They go only if it gives new ones."""
        by_place, by_content = defaultdict(list), defaultdict(list)
        for entry in self.entries.values():
            if entry.key not in given:
                by_place[entry.folder, entry.name].append(entry)
                by_content[entry.content].append(entry)
        freed = []
        for intake in intakes:
            source = intake.source
            changed = [entry for entry in by_place[source.folder, source.name] if _is_rescan(intake, entry)]
            relabelled = [entry for entry in by_content[source.content] if entry.key in self.entries][:1]
            outdated = [entry for entry in changed + relabelled if intake.samples or not entry.samples]
            freed.append([name for entry in outdated if self.entries.pop(entry.key, None) for name in entry.samples])
        return freed

    def _name_samples(self, intakes: Sequence["Intake"], freed: list[list[str]]) -> list[list[str]]:
        """A character that an input gave before keeps its name. Any other takes the first that is free."""
        kept: list[list[str | None]] = []
        for intake, names in zip(intakes, freed):
            own = defaultdict(list)
            for name in names:
                own[character_of(name)].append(name)
            kept.append([own[sample.char].pop(0) if own[sample.char] else None for sample in intake.samples])
        taken = self.present.difference(*freed).union(self.records, *kept)

        def first_free(char: str) -> str:
            taken.add(name := next(name for number in count(1) if (name := file_name(char, number)) not in taken))
            return name

        return [
            [name or first_free(sample.char) for sample, name in zip(intake.samples, names)]
            for intake, names in zip(intakes, kept)
        ]

    def _enter(self, intake: "Intake", names: list[str], before: dict[str, Any]) -> None:
        source, self.is_changed = intake.source, True
        skipped = [(item.origin.removeprefix(source.origin), item.reason) for item in intake.skipped]
        self.entries[source.key] = Entry(
            source.key, source.content, source.folder, source.name, intake.canvas, intake.scale, names, skipped
        )
        font = {}
        if source.is_font:
            with source.file.on_disk() as path:
                font = {"font": self.workspace.keep(path), "face": intake.face}
        self.incoming.mkdir(parents=True, exist_ok=True)
        for sample, name in zip(intake.samples, names):
            record = {"digest": storage.digest(sample.png), "origin": sample.origin, **font}
            if before.get(name, {}).get("digest") != record["digest"]:
                (self.incoming / name).write_bytes(sample.png)
            self.records[name] = record | ({"labelled": sample.labelled} if sample.labelled else {})

    def _move_in(self) -> None:
        """The waiting manifest says that everything arrived. Every step can be repeated after a kill."""
        if not (self.incoming / MANIFEST).exists():
            shutil.rmtree(self.incoming, ignore_errors=True)
            return
        folder = self.workspace.samples
        old, new = (read_manifest(place).get("samples", {}) for place in (folder, self.incoming))
        arriving = {path.name for path in self.incoming.glob("u*.png")}
        leaving = {name for name in old if character_of(name) and (name not in new or name in arriving)}
        self._forget_choices(
            leaving, {name for name in leaving if new.get(name, {}).get("origin") != old[name]["origin"]}
        )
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
    if intake.source.is_font or entry.content == intake.source.content or not before or len(now) == len(before) == 1:
        return True
    return 2 * len(now & before) > min(len(now), len(before))
