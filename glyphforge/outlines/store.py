"""The traced outlines of a style, in one file.

Only valid outlines are stored, each beside its TrueType glyph as fontTools compiled it. So `build` need not validate
or convert what it takes unchanged from here: `Glyph(store.compiled(key))` goes into the glyf table as it is. Such a
glyph stays unexpanded, and costs nothing to save, if the font has `recalcBBoxes=False`. Its first ten bytes are its
number of contours and its bounds, and `store.point_count(key)` is what maxp needs.
"""

import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glyphforge import storage
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import origin_in_frame
from glyphforge.lineup import Entry
from glyphforge.outlines.outline import Outline
from glyphforge.workspace import Workspace

FILE_NAME = "outlines.npz"


def key(entry: Entry) -> str:
    """What decides an outline: the picture, and where the origin lies in it."""
    return "{}@{:g},{:g}".format(entry.digest, *origin_in_frame(entry.char))


class Record(NamedTuple):
    segments: bytes
    ends: bytes
    compiled: bytes

    @classmethod
    def of(cls, outline: Outline, compiled: bytes) -> "Record":
        return cls(outline.segments.astype("<i2").tobytes(), outline.ends.astype("<i4").tobytes(), compiled)


@dataclass(frozen=True, eq=False)
class Store(Mapping[str, Outline]):
    records: dict[str, Record]
    method: str = ""  # what traced them

    def __getitem__(self, key: str) -> Outline:
        segments, ends, _ = self.records[key]
        return Outline(
            np.frombuffer(segments, "<i2").reshape(-1, 4, 2).astype(np.float64),
            np.frombuffer(ends, "<i4").astype(np.int64),
        )

    def __contains__(self, key: object) -> bool:
        return key in self.records

    def __iter__(self) -> Iterator[str]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def compiled(self, key: str) -> bytes:
        """Empty for a picture with no ink."""
        return self.records[key].compiled

    def point_count(self, key: str) -> int:
        data = self.compiled(key)
        last_end = 8 + 2 * int.from_bytes(data[:2])
        return int.from_bytes(data[last_end : last_end + 2]) + 1 if data else 0


def store_path(workspace: Workspace) -> Path:
    return workspace.outlines / FILE_NAME


def read_outlines(workspace: Workspace) -> Store:
    """Empty until `vectorize` has run."""
    path = store_path(workspace)
    if not path.exists():
        return Store({})
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            keys, data, stops = arrays["keys"].tolist(), arrays["data"].tobytes(), arrays["stops"].tolist()
            parts = [data[start:stop] for start, stop in zip([0, *stops], stops)]
            records = map(Record, parts[0::3], parts[1::3], parts[2::3])
            return Store(dict(zip(keys, records, strict=True)), str(arrays["method"]))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise GlyphforgeError(f"{path} is damaged. Delete it and run `glyphforge vectorize`.") from error


def write_outlines(workspace: Workspace, store: Store) -> None:
    parts, file = [part for record in store.records.values() for part in record], io.BytesIO()
    np.savez(
        file,
        method=store.method,
        keys=np.array(list(store), np.str_),
        stops=np.cumsum([len(part) for part in parts], dtype=np.int64),
        data=np.frombuffer(b"".join(parts), np.uint8),
    )
    storage.write_bytes(store_path(workspace), file.getvalue())
