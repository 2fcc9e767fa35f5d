"""One style's folder, where the stages meet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from glyphforge import storage
from glyphforge.errors import GlyphforgeError, UsageError

FORMAT = 1
LOCK_PATIENCE = 1.0  # seconds; the review page holds the lock for a moment now and then
MANIFEST = "manifest.json"
UNSAFE_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^[. ]|[. ]$')


def safe_name(name: str) -> str:
    """Any text as one file name that every system takes. What is unsafe is percent-encoded."""
    return UNSAFE_IN_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", name)


@dataclass(frozen=True)
class Workspace:
    root: Path
    name: str

    @classmethod
    def named(cls, output_dir: Path, name: str) -> "Workspace":
        if not name.strip() or len(safe_name(name).encode()) > 200:
            raise UsageError("A style's name must have 1 to 200 bytes. Give another with --name.")
        return cls(output_dir / safe_name(name), name)

    @property
    def samples(self) -> Path:
        return self.root / "samples"

    @property
    def inputs(self) -> Path:
        """Copies of the fonts that the style depends on."""
        return self.root / "inputs"

    @property
    def model(self) -> Path:
        return self.root / "model"

    @property
    def checkpoint(self) -> Path:
        """The state of unfinished training."""
        return self.root / "resume" / "state.safetensors"

    @property
    def glyphs(self) -> Path:
        """Generated glyphs."""
        return self.root / "glyphs"

    @property
    def checks(self) -> Path:
        return self.root / "checks"

    @property
    def edits(self) -> Path:
        """Glyphs that the user picked, painted or uploaded."""
        return self.root / "edits"

    @property
    def outlines(self) -> Path:
        return self.root / "outlines"

    @property
    def fonts(self) -> Path:
        return self.root / "fonts"

    @property
    def proof(self) -> Path:
        return self.root / "proof"

    def inside(self, relative: str) -> Path:
        """A path that a manifest names. A stranger's workspace must not point outside itself."""
        path = self.root / relative
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise GlyphforgeError(f"{self.root} names the file {relative}, which is outside it. Remove that entry.")
        return path

    def keep(self, path: Path) -> str:
        """Copy an input into the workspace, so that it still works elsewhere. Returns the copy's relative path."""
        data = path.read_bytes()
        copy = self.inputs / storage.digest(data) / path.name
        if not copy.exists():
            storage.write_bytes(copy, data)
        return copy.relative_to(self.root).as_posix()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The system frees the lock of a killed process."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / ".lock", is_singleton=True)
        try:
            lock.acquire(timeout=LOCK_PATIENCE)
        except Timeout as error:
            raise GlyphforgeError(f"Another command is working on {self.root}. Wait for it to finish.") from error
        try:
            yield
        finally:
            lock.release()


def read_manifest(folder: Path, name: str = MANIFEST) -> dict[str, Any]:
    """Empty until the stage has finished once."""
    manifest = storage.read_json(folder / name)
    if manifest.get("format", FORMAT) != FORMAT:
        raise GlyphforgeError(f"{folder / name} has format {manifest['format']}, not {FORMAT}. Upgrade glyphforge.")
    return manifest


def write_manifest(folder: Path, fingerprint: str, **content: Any) -> None:
    """A stage's last write. The fingerprint covers its inputs and settings."""
    storage.write_json(folder / MANIFEST, {"format": FORMAT, "fingerprint": fingerprint, **content}, indent=None)


def is_current(folder: Path, fingerprint: str) -> bool:
    return read_manifest(folder).get("fingerprint") == fingerprint
