"""Work on single glyphs, remembered from one build to the next."""

import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from glyphforge.outlines.store import Record

LENGTHS = struct.Struct("<II")


class Memo:
    def __init__(self, known: dict[str, bytes]) -> None:
        self.known = known
        self.used: dict[str, bytes] = {}

    def data(self, key: str, compute: Callable[[], bytes]) -> bytes:
        """`key` must name everything that the result depends on."""
        if key not in self.used:
            self.used[key] = self.known[key] if key in self.known else compute()
        return self.used[key]

    def number(self, key: str, compute: Callable[[], float]) -> float:
        return float(self.data(key, lambda: repr(float(compute())).encode()))

    def record(self, key: str, compute: Callable[[], Record]) -> Record:
        def packed() -> bytes:
            record = compute()
            return LENGTHS.pack(len(record.segments), len(record.ends)) + b"".join(record)

        data = self.data(key, packed)
        (segments, ends), data = LENGTHS.unpack_from(data), data[LENGTHS.size :]
        return Record(data[:segments], data[segments : segments + ends], data[segments + ends :])


@contextmanager
def remembering(folder: Path, version: str) -> Iterator[Memo]:
    """What a finished build did not use is forgotten. A damaged or unwritable file costs only time."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{version}.sqlite"
    for old in set(folder.glob("*.sqlite")) - {path}:
        old.unlink()
    try:
        with closing(connect(path)) as database:
            memo = Memo(dict(database.execute("SELECT key, value FROM work")))
    except sqlite3.DatabaseError:
        path.unlink(missing_ok=True)
        memo = Memo({})
    yield memo
    with suppress(sqlite3.DatabaseError), closing(connect(path)) as database, database:
        database.executemany("DELETE FROM work WHERE key = ?", [(key,) for key in memo.known.keys() - memo.used.keys()])
        new = [(key, value) for key, value in memo.used.items() if key not in memo.known]
        database.executemany("INSERT OR REPLACE INTO work VALUES (?, ?)", new)


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE IF NOT EXISTS work (key TEXT PRIMARY KEY, value BLOB)")
    return database
