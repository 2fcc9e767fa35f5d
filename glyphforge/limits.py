"""Sizes beyond which an input is refused at once. Each is well above real use."""

IMAGE_PIXELS = 250_000_000  # A3 at 1,000 dpi is 193 million
ARCHIVE_BYTES = 4 * 1024**3  # unpacked
ARCHIVE_FILES = 200_000
GLYPHS = 65_535  # OpenType's own limit
