"""Templates as a PDF, in greys alone, so that any printer makes the same sheet."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import cv2
import numpy as np
import zxingcpp
from fpdf import FPDF
from PIL import Image

from glyphforge import progress
from glyphforge.imaging.ink import Pixels
from glyphforge.imaging.raster import Rasteriser
from glyphforge.imaging.sheet_format import CODE, DOT, HEIGHT, MARKER_DICTIONARY, MARKERS, WIDTH, Sheet, Square

GUIDE_GREY, GUIDE_WIDTH = 195, 0.2
LABEL_GREY = 125  # paler than ink, so that a stroke that runs over a label can be told from it
LABEL_PIXELS = 128
ADVICE = (
    "Write each character in the box below it, at your usual size, with dark ink.",
    "Latin letters stand on the lower line. Leave a box empty to skip it.",
    "Scan or photograph the whole page, with all four corner squares.",
)
CHINESE_ADVICE = {
    "simplified": "请用深色笔把每个字写在它下方的格子里，再扫描或拍下整页。",
    "traditional": "請用深色筆把每個字寫在它下方的格子裡，再掃描或拍下整頁。",
}


def print_sheets(sheets: Sequence[Sheet], paper: str, script: str, rasteriser: Rasteriser) -> bytes:
    pdf = FPDF(format=paper)
    pdf.set_title("glyphforge template")
    pdf.set_creation_date(datetime(2000, 1, 1, tzinfo=UTC))  # the same request gives the same file
    advice = 255 - np.hstack(list(rasteriser.render(CHINESE_ADVICE[script])))[::2, ::2]
    with progress.track("Drawing pages", len(sheets)) as advance:
        for sheet in sheets:
            pdf.add_page()
            page = _Page(pdf, (pdf.w - WIDTH) / 2, (pdf.h - HEIGHT) / 2)
            page.heading(f"glyphforge   {sheet.number} / {len(sheets)}", advice)
            page.landmarks(sheet)
            page.cells(sheet, rasteriser)
            advance(1)
    return bytes(pdf.output())


@cache
def _marker(number: int) -> Pixels:
    return np.asarray(cv2.aruco.generateImageMarker(MARKER_DICTIONARY, number, 6))


class _Page:
    """Draws in the template's own millimetres, centred on the paper."""

    def __init__(self, pdf: FPDF, left: float, top: float) -> None:
        self.pdf, self.corner = pdf, np.array([left, top])

    def heading(self, title: str, chinese_advice: Pixels) -> None:
        left, top = self.corner + np.array([16, 7])
        self.pdf.set_font("helvetica", "B", 16)
        self.pdf.text(left, top, title)
        self.pdf.set_font("helvetica", "", 9)
        for line, advice in enumerate(ADVICE):
            self.pdf.text(left, top + 13.5 + 4.5 * line, advice)
        self.pdf.image(Image.fromarray(chinese_advice), left, top + 4, h=4.2)

    def landmarks(self, sheet: Sheet) -> None:
        for number, square in MARKERS.items():
            self._modules(_marker(number), square)
        code = zxingcpp.create_barcode(sheet.encode(), zxingcpp.BarcodeFormat.QRCode, ec_level="M")
        self._modules(np.asarray(zxingcpp.write_barcode_to_image(code, add_quiet_zones=False)), CODE)
        for left, top in sheet.grid.dots + self.corner - DOT / 2:
            self.pdf.rect(left, top, DOT, DOT, "F")

    def cells(self, sheet: Sheet, rasteriser: Rasteriser) -> None:
        self.pdf.set_draw_color(GUIDE_GREY)
        self.pdf.set_line_width(GUIDE_WIDTH)
        for cell, (char, ink) in enumerate(zip(sheet.characters, rasteriser.render(sheet.characters))):
            for ends in sheet.grid.guides(cell, char):
                self.pdf.line(*(ends + self.corner).ravel())
            solid = cv2.resize(ink, (LABEL_PIXELS, LABEL_PIXELS), interpolation=cv2.INTER_AREA) > 110
            self._picture(np.where(solid, LABEL_GREY, 255).astype(np.uint8), sheet.grid.label(cell))

    def _modules(self, modules: Pixels, square: Square) -> None:
        """Enlarged, because some viewers blur a picture of a few pixels."""
        repeats = 600 // len(modules)
        self._picture(modules.repeat(repeats, 0).repeat(repeats, 1), square)

    def _picture(self, grey: Pixels, square: Square) -> None:
        left, top = square.corners[0] + self.corner
        self.pdf.image(Image.fromarray(grey), left, top, square.side, square.side)
