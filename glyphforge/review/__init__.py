"""The local page for looking at a font and fixing its glyphs."""
