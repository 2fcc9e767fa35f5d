"""Telling a UFO that is as it was written from one that somebody has edited."""

import os
from pathlib import Path
from typing import Any

from glyphforge import storage

RECORD = "data/org.glyphforge.written.json"


def file_digests(ufo: Path) -> dict[str, str]:
    digests = {}
    for folder, _, names in os.walk(ufo):
        prefix = Path(folder).relative_to(ufo).as_posix()
        for name in names:
            if not name.startswith(".") and name not in ("Thumbs.db", "desktop.ini"):
                digests[f"{prefix}/{name}".removeprefix("./")] = storage.digest(Path(folder, name).read_bytes())
    digests.pop(RECORD, None)
    return digests


def record_copy(ufo: Path, records: Path) -> Path:
    """Some editors drop a UFO's data folder when they save."""
    return records / f"{ufo.name}.json"


def read_record(ufo: Path, records: Path) -> dict[str, Any]:
    """Empty for a UFO from elsewhere, in which everything then counts as edited."""
    return storage.read_json(ufo / RECORD) or storage.read_json(record_copy(ufo, records))


def edits_digest(ufo: Path, records: Path) -> str:
    """Empty if the UFO is absent or untouched."""
    files = file_digests(ufo)
    return "" if not files or files == read_record(ufo, records).get("files") else storage.fingerprint(files)
