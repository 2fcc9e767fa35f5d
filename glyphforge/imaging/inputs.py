"""The files behind the paths that the user gave: single files, folders and ZIP archives."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from glyphforge import limits
from glyphforge.charset import decode_text
from glyphforge.errors import GlyphforgeError
from glyphforge.workspace import safe_name

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
UTF8_NAME_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
ARCHIVE_ERRORS = zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, UnicodeDecodeError


class Unreadable(GlyphforgeError):
    """The message is a reason to skip the file: a clause in lower case that does not name it."""


@dataclass(frozen=True)
class InputFile:
    shown: PurePosixPath  # from the folder or archive that the user named: "scans/永.png"
    place: PurePosixPath  # in full, through the archive if it is in one
    load: Callable[[], bytes]
    named: bool = False  # the user named this very file
    wanted: bool = True  # False for a named file's neighbours, which may only label it

    @property
    def suffix(self) -> str:
        return self.place.suffix.lower()

    def read(self) -> bytes:
        try:
            return self.load()
        except (OSError, *ARCHIVE_ERRORS) as error:
            raise Unreadable(f"it cannot be read ({getattr(error, 'strerror', None) or error})") from error

    def text(self) -> str:
        return decode_text(self.read(), str(self.shown))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if Path(self.place).is_file():
            yield Path(self.place)
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, safe_name(self.place.name))
            copy.write_bytes(self.read())
            yield copy


@contextmanager
def opened(paths: tuple[Path, ...], output_dir: Path) -> Iterator[list[list[InputFile]]]:
    """One list for each folder or archive, and one for the files named in any one folder."""
    with ExitStack() as archives:
        groups: list[list[InputFile]] = []
        named: dict[Path, set[Path]] = {}
        for given in paths:
            path = given.parent.resolve() / given.name if given.is_file() else given.resolve()
            if path.is_dir():
                groups.append(list(_walk(path, output_dir.resolve())))
            elif not path.is_file():
                raise GlyphforgeError(f"{given} does not exist. Give a folder of pictures, a ZIP, a font or a page.")
            elif path.suffix.lower() == ".zip":
                groups.append(list(_members(path, path.parent, archives)))
            else:
                named.setdefault(path.parent, set()).add(path)
        yield groups + [_with_neighbours(folder, files) for folder, files in named.items()]


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def _printable(path: Path) -> PurePosixPath:
    """Unzipping a Windows archive on Linux leaves names that are not UTF-8."""
    return PurePosixPath(path.as_posix().encode(errors="replace").decode())


def _file(path: Path, base: Path, named: bool = False, wanted: bool = True) -> InputFile:
    return InputFile(_printable(path.relative_to(base)), PurePosixPath(path.as_posix()), path.read_bytes, named, wanted)


def _walk(root: Path, output_dir: Path) -> Iterator[InputFile]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not _is_clutter(name) and Path(folder, name) != output_dir)
        for path in (Path(folder, name) for name in sorted(names) if not _is_clutter(name)):
            if path.is_file():
                yield _file(path, root.parent)


def _with_neighbours(folder: Path, files: set[Path]) -> list[InputFile]:
    texts = {path for path in folder.iterdir() if path.suffix.lower() in (".txt", ".tsv", ".csv") and path.is_file()}
    return [_file(path, folder, path in files, path in files) for path in sorted(files | texts)]


def _members(path: Path, base: Path, archives: ExitStack) -> Iterator[InputFile]:
    """Members are read in memory and never unpacked, so their names are only labels."""
    try:
        archive = archives.enter_context(zipfile.ZipFile(path))
    except ARCHIVE_ERRORS as error:
        raise GlyphforgeError(f"{path} is not a whole ZIP archive: {error}. Pack or download it again.") from error
    members = [member for member in archive.infolist() if not member.is_dir()]
    _check_archive(path, members)
    outer = _file(path, base)
    for name, member in sorted(zip(_member_names(path, members), members), key=lambda pair: pair[0]):
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not any(map(_is_clutter, parts)):
            yield InputFile(outer.shown.joinpath(*parts), outer.place.joinpath(*parts), partial(archive.read, member))


def _check_archive(path: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > limits.ARCHIVE_FILES or sum(member.file_size for member in members) > limits.ARCHIVE_BYTES:
        most = f"{limits.ARCHIVE_FILES:,} files or {limits.ARCHIVE_BYTES / 1024**3:g} GB unpacked"
        raise GlyphforgeError(f"{path} holds more than {most}. Unpack it and give the folder, or split it.")
    if any(member.flag_bits & ENCRYPTED_FLAG for member in members):
        raise GlyphforgeError(f"{path} needs a password. Unpack it and give the folder.")


def _member_names(path: Path, members: list[zipfile.ZipInfo]) -> list[str]:
    """Windows and macOS write names in their own encoding without saying which, and Python takes it for CP437."""
    bare = [m.filename for m in members if not m.flag_bits & UTF8_NAME_FLAG and _is_cp437(m.filename)]
    text = decode_text("\n".join(bare).encode("cp437"), f"The list of names in {path}")
    decoded = dict(zip(bare, text.split("\n")))
    return [decoded.get(member.filename, member.filename) for member in members]


def _is_cp437(name: str) -> bool:
    return "\n" not in name and name.encode("cp437", "replace").decode("cp437") == name
