"""Which input files hold samples, and what is known about each before any picture is decoded."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.imaging.cuts import Skipped
from glyphforge.imaging.inputs import InputFile, Unreadable
from glyphforge.imaging.label_files import read_label_table
from glyphforge.imaging.names import Label, folder_label, labels_from_names, spelled

PICTURE = re.compile(r"\.(png|jpe?g|jpe|jfif|webp|tiff?|bmp|gif|hei[cf]|avif|jp2|p[bgpn]m|pdf)")
FONT = re.compile(r"\.(ttf|otf|ttc|otc|woff2?)")
UNSUPPORTED = re.compile(r"\.(zip|rar|7z|svg|psd|ai|eps|dng|cr[23]|nef|arw|xlsx?)")
FONT_SIGNATURES = b"\0\1\0\0", b"OTTO", b"true", b"ttcf", b"wOFF", b"wOF2"


@dataclass(frozen=True)
class Source:
    """A font, a transcribed page, or a picture: one labelled character, or a template that labels itself."""

    file: InputFile
    content: str  # the file's digest
    key: str  # the same for as long as the file would give the same samples, wherever it is
    is_font: bool
    label: Label
    transcription: str

    @cached_property
    def origin(self) -> str:
        return str(self.file.shown)

    @cached_property
    def folder(self) -> str:
        return storage.fingerprint(ascii(str(self.file.place.parent)))

    @cached_property
    def name(self) -> str:
        return self.file.shown.name

    @cached_property
    def batch(self) -> str:
        """Crops that were probably made together: those of one folder, or of the characters' folders in one."""
        folder = self.file.place.parent
        return str(folder.parent if folder_label(folder) else folder)


def find_sources(groups: list[list[InputFile]], settings: Settings) -> tuple[list[Source], list[Skipped]]:
    sources: dict[str, Source] = {}
    skipped: list[Skipped] = []
    seen: set[PurePosixPath] = set()
    for files in groups:
        for source in _sources(files, settings, skipped):
            if source.file.place not in seen:
                seen.add(source.file.place)
                sources.setdefault(source.key, source)
    return list(sources.values()), skipped


def _sources(files: list[InputFile], settings: Settings, skipped: list[Skipped]) -> list[Source]:
    fonts = [file for file in files if _is_font(file)]
    pictures = [file for file in files if PICTURE.fullmatch(file.suffix) or _is_unknown(file, fonts)]
    labels, transcriptions = _labels(files, pictures, settings, skipped)
    if (stray := [font for font in fonts if not font.named]) and (
        len(stray) > 1 or transcriptions or any(label.char for label in labels.values())
    ):
        reason = "it is a font among other samples; to use it, name the file itself"
        skipped += [Skipped(str(font.shown), reason) for font in stray]
        fonts = []
    reason = "files of this kind are not read inside a folder; unpack it, or save it as PNG or CSV"
    skipped += [Skipped(str(f.shown), reason) for f in files if UNSUPPORTED.fullmatch(f.suffix) and not f.named]
    sources, copies = [], Counter[str]()
    for file in fonts + pictures:
        try:
            content = storage.digest(file.read())
        except Unreadable as error:
            skipped.append(Skipped(str(file.shown), str(error)))
            continue
        label, text, is_font = labels.get(file.shown, Label(None)), transcriptions.get(file.shown, ""), file in fonts
        reading = (
            [settings.face, settings.region]
            if is_font
            else [text, settings.layout]
            if text
            else [label.char or label.problem]
        )
        copies[same := storage.fingerprint(content, reading)] += 1
        sources.append(Source(file, content, f"{same}.{copies[same]}", is_font, label, text))
    return sources


def _is_font(file: InputFile) -> bool:
    if FONT.fullmatch(file.suffix):
        return True
    return file.named and not PICTURE.fullmatch(file.suffix) and file.load().startswith(FONT_SIGNATURES)


def _is_unknown(file: InputFile, fonts: list[InputFile]) -> bool:
    """A file that the user named is tried as a picture, whatever its suffix."""
    return file.named and file not in fonts and file.suffix not in (".txt", ".tsv", ".csv")


def _labels(
    files: list[InputFile], pictures: list[InputFile], settings: Settings, skipped: list[Skipped]
) -> tuple[dict[PurePosixPath, Label], dict[PurePosixPath, str]]:
    """A text file of the picture's own name beats a table, which beats the name."""
    paths = [picture.shown for picture in pictures]
    listed = _table_labels(files, paths, skipped) if paths else {}
    # Beside a table, a bare number is a serial number that the table left out.
    labels = labels_from_names(paths, "serial" if listed and settings.numbers == "auto" else settings.numbers) | listed
    texts = {file.shown.with_suffix(""): file for file in files if file.suffix == ".txt"}
    transcriptions = {}
    for path in paths:
        if file := texts.get(path.with_suffix("")) or texts.get(path):
            try:
                text = file.text()
            except GlyphforgeError as error:
                labels[path] = Label(None, f"its text file is unreadable: {error}")
                continue
            if char := spelled(text):
                labels[path] = Label(char)
            elif text.strip():
                transcriptions[path] = text
    return labels, transcriptions


def _table_labels(
    files: list[InputFile], pictures: list[PurePosixPath], skipped: list[Skipped]
) -> dict[PurePosixPath, Label]:
    labels: dict[PurePosixPath, Label] = {}
    for file in files:
        is_meant = file.place.stem.lower() in ("labels", "label") and file.suffix in (".tsv", ".csv", ".txt")
        if not is_meant and file.suffix not in (".tsv", ".csv"):
            continue
        try:
            table = read_label_table(file.text(), file.shown, pictures)
        except GlyphforgeError:
            if is_meant:
                raise
            skipped.append(Skipped(str(file.shown), "it is not a table of labels; if it should be, name it labels.csv"))
            continue
        if table and (is_meant or any(label.char for label in table.labels.values())):
            labels = labels | table.labels if is_meant else table.labels | labels
            if file.wanted and not file.named:
                skipped += [Skipped(name, f"{file.shown} lists it, but it is not there") for name in table.absent]
        elif is_meant and file.wanted:
            skipped.append(Skipped(str(file.shown), "no row of it holds both a picture's name and a character"))
    return labels
