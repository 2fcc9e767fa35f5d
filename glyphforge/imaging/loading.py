"""Any picture as users save it, and the pages of a PDF, as upright RGB."""

import io
import struct
import threading
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import pi_heif
from PIL import Image, ImageOps

from glyphforge import limits
from glyphforge.imaging.inputs import Unreadable

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "HEIF", "AVIF", "JPEG2000", "PPM")
PDF_DPI = 300
PDF_LONGEST = 5000  # pixels: scanner apps often declare a page of one point a pixel
DECODING_ERRORS = OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error
PDFIUM = threading.RLock()  # the library is not thread-safe

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # limits.IMAGE_PIXELS is checked instead, before decoding


def load_pages(data: bytes) -> Iterator[Image.Image]:
    """Every page of a PDF or a TIFF; any other picture is one page."""
    if not data:
        raise Unreadable("the file is empty")
    try:
        yield from _pdf_pages(data) if data.startswith(b"%PDF") else _frames(data)
    except Image.UnidentifiedImageError as error:
        raise Unreadable("it is not a picture in a known format; save it as PNG or JPEG") from error
    except DECODING_ERRORS as error:
        raise Unreadable(f"it is damaged or cut short ({error})") from error


def load_picture(data: bytes) -> Image.Image:
    return next(load_pages(data))


def _frames(data: bytes) -> Iterator[Image.Image]:
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    for frame in range(getattr(image, "n_frames", 1) if image.format == "TIFF" else 1):
        image.seek(frame)
        if image.width * image.height > limits.IMAGE_PIXELS:
            most = limits.IMAGE_PIXELS // 1_000_000
            raise Unreadable(f"it is {image.width} x {image.height} px, over {most} megapixels; scale it down")
        yield _as_rgb(ImageOps.exif_transpose(image))


def _pdf_pages(data: bytes) -> Iterator[Image.Image]:
    import pypdfium2

    with PDFIUM:
        document = pypdfium2.PdfDocument(data)
        count = len(document)
    try:
        for number in range(count):
            with PDFIUM, closing(document[number]) as page:
                scale = min(PDF_DPI / 72, PDF_LONGEST / max(page.get_size()))
                with closing(page.render(scale=scale)) as bitmap:
                    image = bitmap.to_pil().convert("RGB")
            yield image
    finally:
        with PDFIUM:
            document.close()


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        backdrop = Image.new("RGB", image.size, _backdrop(image))
        backdrop.paste(image, mask=image)
        return backdrop
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys at 255 instead of scaling them."""
    values = np.asarray(image)
    grey = Image.fromarray((values.clip(0) * (255 / (float(values.max()) or 1))).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]).convert("L"))
    return grey


def _backdrop(image: Image.Image) -> tuple[int, ...]:
    """What belongs behind the transparent parts: more of the paper if the picture has any, else the ink's opposite."""
    pixels = np.asarray(image.resize((64, 64), Image.Resampling.NEAREST)).reshape(-1, 4)
    colours = pixels[pixels[:, 3] >= max(1, pixels[:, 3].max() * 0.8), :3]
    if not len(colours):
        return 255, 255, 255
    darkest, lightest = np.percentile(colours.mean(1), (2, 98))
    if len(colours) > 0.6 * len(pixels) and lightest - darkest > 80:
        return tuple(int(value) for value in np.median(colours, 0))
    return (0, 0, 0) if darkest > 160 else (255, 255, 255)
