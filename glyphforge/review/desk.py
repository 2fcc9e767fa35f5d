"""One sitting with a style: what can be undone, the model that draws candidates, and the rebuild under way."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from glyphforge import api, pipeline
from glyphforge.choices import Choices
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import Take, character_of, encode_png, is_ideograph
from glyphforge.stages import audit, choose, freshness, generate
from glyphforge.stages.train import weights_of
from glyphforge.workspace import read_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.raster import Rasteriser
    from glyphforge.ml.studio import Drawing, Studio

TAKES = 3  # candidates from each attempt


class Desk:
    def __init__(self, options: dict[str, Any]) -> None:
        self.workspace = api.open_style(options)[0]
        self.options = options | {"name": self.workspace.name}
        self.undos: list[choose.Change] = []
        self.redos: list[choose.Change] = []
        self.is_rebuilding = False
        self.rebuilds: list[str] = []  # the error of each that has ended, if it had one
        self.writing, self.drawing, self.rendering = threading.Lock(), threading.Lock(), threading.Lock()
        self.studio: tuple[str, Studio] | None = None
        self.source: tuple[str, Rasteriser] | None = None

    def settings(self) -> Settings:
        """Read each time, since other commands may change what the style remembers."""
        return api.open_style(self.options)[1]

    def region(self, settings: Settings) -> str:
        return settings.region or read_manifest(self.workspace.glyphs).get("region", "sc")

    def is_busy(self) -> bool:
        """Whether another command is working on the style."""
        with self.writing:
            if self.is_rebuilding:
                return False
            try:
                with self.workspace.locked():
                    return False
            except GlyphforgeError:
                return True

    def make(self, choice: Callable[..., choose.Outcome], *arguments: Any) -> None:
        with self.writing:
            self.refuse_while_rebuilding()
            self.undos.append(choice(self.workspace, *arguments).undo)
            self.redos.clear()

    def step(self, back: bool) -> choose.Change:
        """Undo or redo. Returns what was applied."""
        taken, given = (self.undos, self.redos) if back else (self.redos, self.undos)
        with self.writing:
            self.refuse_while_rebuilding()
            if not taken:
                return choose.Change()
            given.append(choose.apply(self.workspace, taken[-1]))
            return taken.pop()

    def refuse_while_rebuilding(self) -> None:
        if self.is_rebuilding:
            raise GlyphforgeError("The font is being rebuilt. Try again when that has finished.")

    def source_picture(self, char: str, version: str) -> bytes | None:
        """`version` is the overview's: the source font is opened again when that changes."""
        with self.rendering:
            if self.source is None or self.source[0] != version:
                settings = self.settings()
                self.source = version, audit.source_rasteriser(settings, self.region(settings))
            source = self.source[1]
            return encode_png(source.render([char])[0]) if char in source.face.characters else None

    def candidates(self, char: str, attempt: int) -> list["Drawing"]:
        if not is_ideograph(char):
            raise GlyphforgeError(f"The model draws only hanzi. Paint or upload {char} instead.")
        weights_of(self.workspace)
        with self.drawing:
            settings = self.settings()
            region = self.region(settings)
            version = freshness.glyphs_fingerprint(self.workspace, settings, region)
            if self.studio is None or self.studio[0] != version:
                self.studio = version, generate.open_studio(self.workspace, settings, region)
            return list(self.studio[1].draw([Take(char, secrets.randbits(31)) for _ in range(TAKES)], attempt))

    def start_rebuild(self) -> None:
        """In the background: after retraining, it draws every glyph again."""
        with self.writing:
            self.refuse_while_rebuilding()
            self.is_rebuilding = True
        threading.Thread(target=self.rebuild, daemon=True).start()

    def rebuild(self) -> None:
        try:
            with self.drawing:
                text = self.characters_to_keep()
                settings = replace(self.settings(), charset=(), text=text, redraw="")
                stages = pipeline.span("generate", "build") if text else pipeline.BUILDING
                api.through(stages, self.workspace, settings)
            self.rebuilds.append("")
        except Exception as error:  # whatever it is, only the page can tell the user
            self.rebuilds.append(str(error) or repr(error))
        finally:
            self.is_rebuilding = False

    def characters_to_keep(self) -> str:
        """What was asked for, and what a choice may have left without a sample. Empty if nothing was generated."""
        wanted = read_manifest(self.workspace.glyphs).get("wanted", "")
        if not wanted or not read_manifest(self.workspace.model):
            return ""
        choices = Choices.read(self.workspace)
        filed_as = (character_of(name) or "" for name in (*choices.labels, *choices.samples))
        return wanted + "".join((*filed_as, *choices.labels.values()))
