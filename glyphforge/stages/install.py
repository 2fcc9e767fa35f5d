"""Install the built font for the current user, and undo that."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.fonts.reading import open_face
from glyphforge.report import Report
from glyphforge.stages.build import built_fonts
from glyphforge.workspace import Workspace, read_manifest

# In every installed file's name, so that no font from elsewhere is ever replaced or removed.
PREFIX = "glyphforge-"
REGISTRY_KEY = r"Software\Microsoft\Windows NT\CurrentVersion\Fonts"
RECORD = "installed.json"
EVERY_WINDOW, FONTS_CHANGED = 0xFFFF, 0x1D


def run(workspace: Workspace, settings: Settings) -> Report:
    """An installed file's name has its digest too, since a running program may hold the old one open."""
    fonts = built_fonts(workspace, read_manifest(workspace.fonts).get("native", "ttf"), "ttf", "otf")
    earlier, copies = installed(workspace), {}
    for font in fonts:
        face, data = open_face(font, 0, cached=False), font.read_bytes()
        names = face.font["name"]
        stem = PREFIX + "".join(filter(lambda char: char.isalnum() or char == "-", names.getDebugName(6)))
        earlier |= set(font_folder().glob(f"{stem}.*"))  # the same font, from another workspace
        copies[font_folder() / f"{stem}.{storage.digest(data)[:8]}{font.suffix}"] = data, names.getDebugName(4)
    remember(workspace, earlier | copies.keys())
    for path, (data, full_name) in copies.items():
        if not path.is_file() or path.read_bytes() != data:
            storage.write_bytes(path, data)
        register(path, full_name)
    held = remove(earlier - copies.keys())
    remember(workspace, held | copies.keys())
    family = read_manifest(workspace.fonts)["facts"]["family"]
    summary = [f"Installed {family}. Restart any program that does not list it."]
    return Report({"installed": list(map(str, copies))}, summary, list(copies))


def undo(workspace: Workspace, settings: Settings) -> Report:
    paths = installed(workspace)
    held = remove(paths)
    remember(workspace, held)
    if held:
        raise GlyphforgeError(f"{min(held)} is in use. Close the programs that show it, and run this again.")
    summary = [f"Removed {path}." for path in sorted(paths)] or [f"No font of {workspace.name} is installed."]
    return Report({"removed": sorted(map(str, paths))}, summary)


def font_folder() -> Path:
    if sys.platform == "win32":
        return platformdirs.user_data_path() / "Microsoft" / "Windows" / "Fonts"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Fonts"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "fonts"


def installed(workspace: Workspace) -> set[Path]:
    """The record holds bare names, so a stranger's workspace cannot point at other files."""
    names = storage.read_json(workspace.fonts / RECORD).get("files", [])
    return {path for path in font_folder().glob(f"{PREFIX}*") if path.name in names}


def remember(workspace: Workspace, paths: set[Path]) -> None:
    if paths:
        storage.write_json(workspace.fonts / RECORD, {"files": sorted(path.name for path in paths)})
    else:
        (workspace.fonts / RECORD).unlink(missing_ok=True)


def remove(paths: set[Path]) -> set[Path]:
    """Returns those that a running program holds."""
    for path in paths:
        unregister(path)
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
    announce()
    return {path for path in paths if path.exists()}


if sys.platform == "win32":
    import ctypes
    import winreg

    def register(path: Path, full_name: str) -> None:
        kind = "TrueType" if path.suffix == ".ttf" else "OpenType"
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, REGISTRY_KEY) as key:
            winreg.SetValueEx(key, f"{full_name} ({kind})", 0, winreg.REG_SZ, str(path))
        ctypes.windll.gdi32.AddFontResourceW(str(path))

    def unregister(path: Path) -> None:
        while ctypes.windll.gdi32.RemoveFontResourceW(str(path)):  # once for each time that it was added
            pass
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, REGISTRY_KEY) as key:
            values = [winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1])]
            for name, value, _ in values:
                if value == str(path):
                    winreg.DeleteValue(key, name)

    def announce() -> None:
        ctypes.windll.user32.PostMessageW(EVERY_WINDOW, FONTS_CHANGED, 0, 0)

else:

    def register(path: Path, full_name: str) -> None:
        """Being in the folder is enough."""

    def unregister(path: Path) -> None:
        """Leaving the folder is enough."""

    def announce() -> None:
        if command := shutil.which("fc-cache"):
            subprocess.run([command, str(font_folder())], check=False, capture_output=True)
