"""Atomic writes, JSON and fingerprints."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from glyphforge.errors import GlyphforgeError


def write_bytes(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part, even after a kill or on a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    write_bytes(path, (json.dumps(content, ensure_ascii=False, indent=indent, sort_keys=True) + "\n").encode())


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is not there."""
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict):
            raise ValueError("it holds no object")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise GlyphforgeError(f"{path} is not valid JSON: {error}. Mend or restore it.") from error
    return content


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def fingerprint(*parts: Any) -> str:
    """A digest of JSON values. A path counts by its file's content, so a workspace can move."""
    return digest(json.dumps(parts, sort_keys=True, default=lambda path: digest(path.read_bytes())).encode())
