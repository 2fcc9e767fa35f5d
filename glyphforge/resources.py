"""Where the bundled files are."""

from pathlib import Path

DATA = Path(__file__).parent / "data"


def top_level(folder: str) -> Path:
    """A wheel holds these folders under `data`; a checkout holds them beside the package."""
    return DATA / folder if (DATA / folder).is_dir() else DATA.parent.parent / folder


CHARSETS = top_level("charsets")
PIPELINES = top_level("pipelines")
LICENCES = DATA / "licences"
SOURCE_FONT = DATA / "source.woff2"
COMPANION_FONT = DATA / "companion.woff2"
DEMO_SAMPLES = DATA / "demo.woff2"
BASE_MODEL = DATA / "base.safetensors"
VERIFIER = DATA / "verifier.safetensors"
