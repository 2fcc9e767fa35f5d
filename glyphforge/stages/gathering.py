"""Finding an outline for every character of the font: traced, from a sample font, or borrowed."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from glyphforge import progress
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.fonts import spacing, vertical
from glyphforge.fonts.borrowing import Borrower, Lender
from glyphforge.fonts.licensing import Notice
from glyphforge.fonts.original import Original
from glyphforge.fonts.reading import Face, open_face
from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import Fit, Shape, Typeface
from glyphforge.glyph import character_of, is_ideograph, is_proportional
from glyphforge.imaging.raster import Rasteriser
from glyphforge.lineup import Entry, Lineup
from glyphforge.outlines.store import Store, key, read_outlines
from glyphforge.resources import COMPANION_FONT, SOURCE_FONT
from glyphforge.workspace import Workspace, read_manifest

FRAME = Fit()


@dataclass
class Gathering:
    workspace: Workspace
    settings: Settings
    lineup: Lineup
    region: str
    reshaper: Reshaper

    def __post_init__(self) -> None:
        self.samples = read_manifest(self.workspace.samples).get("samples", {})
        self.store: Store = read_outlines(self.workspace)
        self.sample_fonts: dict[tuple[str, int | None], Lender] = {}
        self.lenders: list[Lender] = []  # those that gave a glyph

    def typeface(self) -> Typeface:
        typeface = self.starting_point()
        self.add_written(typeface)
        if not any(not char.isspace() for char in typeface.names):
            raise GlyphforgeError(f"{self.workspace.root} has no usable glyph. Run `glyphforge prepare` with samples.")
        for char in sorted({*spacing.SPACES, *filter(str.isspace, self.lineup.wanted)} - typeface.names.keys()):
            typeface.add(char, spacing.space(char, typeface), "space")
        self.add_borrowed(typeface)
        self.add_vertical_forms(typeface)
        return typeface

    def sample_font(self, entry: Entry) -> Lender:
        record = self.samples[entry.image.name]
        known_as = record["font"], record.get("face")
        if known_as not in self.sample_fonts:
            self.sample_fonts[known_as] = self.lender(
                "font", open_face(self.workspace.inside(known_as[0]), known_as[1])
            )
        return self.sample_fonts[known_as]

    def lender(self, role: str, face: Face) -> Lender:
        return Lender(role, face, Rasteriser(face).fit())

    @cached_property
    def completed(self) -> Lender | None:
        """Of several sample fonts, the one that gives most glyphs is completed and the others lend theirs."""
        counts = Counter(self.sample_font(entry) for entry in self.lineup.glyphs.values() if entry.origin == "font")
        return counts.most_common(1)[0][0] if counts else None

    def starting_point(self) -> Typeface:
        if not self.completed:
            return Typeface(FRAME, shapes={".notdef": spacing.notdef(FRAME, self.reshaper)})
        original = Original(self.completed.face, self.reshaper.memo)
        typeface = Typeface(self.completed.fit, original, names=dict(original.names))
        typeface.origins = dict.fromkeys(original.names, "font")
        if not original.shape(original.order[0]).record.compiled:  # a missing character must not vanish unseen
            typeface.shapes[original.order[0]] = spacing.notdef(typeface.fit, self.reshaper)
        return typeface

    def add_written(self, typeface: Typeface) -> None:
        # A glyph of the completed font gives way only to an edit, or where the user has set its sample aside.
        sampled = {character_of(name) for name, record in self.samples.items() if "font" in record}
        with progress.track("Placing glyphs", len(self.lineup.glyphs)) as advance:
            for char, entry in self.lineup.glyphs.items():
                stays = self.is_own(entry) or (
                    char in typeface.names and char not in sampled and entry.origin != "edited"
                )
                if not stays and (shape := self.shape_of(entry, typeface)):
                    typeface.add(char, shape, entry.origin)
                advance(1)
        for char, entries in self.lineup.alternates.items():
            for entry in entries:
                if char in typeface.names and (shape := self.shape_of(entry, typeface)):
                    typeface.add_alternate(char, shape)

    def is_own(self, entry: Entry) -> bool:
        return entry.origin == "font" and self.sample_font(entry) is self.completed

    def shape_of(self, entry: Entry, typeface: Typeface) -> Shape | None:
        """None for a picture without ink."""
        char, fit, proportional = entry.char, typeface.fit, is_proportional(entry.char)
        if entry.origin == "font":
            theirs = self.sample_font(entry)
            transform, advance = theirs.fit.onto(fit, proportional), theirs.face.advance(char)
            if proportional:
                return self.reshaper.taken(theirs.face, char, transform, advance * transform.xx)
            return self.reshaper.taken(
                theirs.face, char, transform.translate((theirs.fit.advance - advance) / 2, 0), fit.advance
            )
        if key(entry) not in self.store:
            raise GlyphforgeError(f"{entry.image} has not been traced. Run `glyphforge vectorize`.")
        shape = Shape(self.store.records[key(entry)], fit.advance)
        if fit is not FRAME:
            shape = self.reshaper.moved(shape, FRAME.onto(fit, proportional), fit.advance)
        if not shape.record.compiled:
            return None
        return spacing.spaced(shape, char, fit, self.reshaper) if proportional else shape

    def add_borrowed(self, typeface: Typeface) -> None:
        # Checkers and case-changing text expect letters in both cases, which GB2312's pinyin lacks.
        wanted = set(self.lineup.wanted)
        wanted |= {other for char in wanted if len(other := char.swapcase()) == 1}
        needed = sorted(char for char in wanted - typeface.names.keys() if not is_ideograph(char))
        for role, path in self.lending_fonts():
            if not needed:
                return
            face = open_face(path, region=self.region)
            if lent := [char for char in needed if char in face.characters]:
                self.lenders.append(self.lender(role, face))
                self.borrow(self.lenders[-1], lent, typeface)
                needed = [char for char in needed if char not in typeface.names]

    def lending_fonts(self) -> list[tuple[str, Path]]:
        return [
            ("companion", self.settings.companion or COMPANION_FONT),
            ("source", self.settings.source or SOURCE_FONT),
        ]

    def borrow(self, lender: Lender, chars: list[str], typeface: Typeface) -> None:
        borrower = Borrower(lender, typeface.fit, self.reshaper.hand_width(typeface), self.region, self.reshaper)
        with progress.track("Matching borrowed glyphs", len(chars)) as advance:
            for char in chars:
                if (shape := borrower.borrow(char)).record.compiled:
                    typeface.add(char, shape, lender.role)
                    if char in vertical.HAS_FORM and (form := borrower.borrow_vertical(char)):
                        typeface.add_vertical(char, form)
                advance(1)

    def add_vertical_forms(self, typeface: Typeface) -> None:
        for char in sorted(vertical.HAS_FORM & typeface.names.keys()):
            name, original = typeface.names[char], typeface.original
            if name in typeface.vertical or (original and original.has_vertical_forms and name in original.glyphs):
                continue
            if form := vertical.vertical_form(char, typeface.shape(name), typeface.fit, self.reshaper):
                typeface.add_vertical(char, form)

    def notices(self) -> list[Notice]:
        """Of every font that went in, other than the completed one."""
        faces = [lender.face for lender in (*self.sample_fonts.values(), *self.lenders) if lender is not self.completed]
        if read_manifest(self.workspace.model):
            faces.append(open_face(self.settings.source or SOURCE_FONT, region=self.region))
        return [Notice.of(face.font) for face in faces]
