"""The commands, and which options each takes."""

import io
import sys
from typing import Annotated, Any

import typer

import glyphforge
from glyphforge.cli import choices
from glyphforge.cli.commands import STYLE, command
from glyphforge.report import Report

NETWORK = "device seed"
READING = "face layout numbers"
TRAINING = "method steps seconds tune holdout restart base source region"
DRAWING = "charset text redraw retries until strict max_flagged"
BUILDING = "format weight family family_zh font_version designer copyright licence companion tracer"
Samples = Annotated[list[str] | None, typer.Argument(help="Image folders, ZIP files, fonts, sheets or pages.")]

app = typer.Typer(
    help="Turn samples of one hand into a complete, installable Chinese font. Try: glyphforge run demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)


@command(app, f"{STYLE} {READING} {NETWORK}")
def prepare(samples: Samples = None, **options: Any) -> Report:
    """Turn pictures, fonts, filled templates and pages into labelled samples."""
    return glyphforge.prepare(*samples or (), **options)


@command(app, f"{STYLE} {TRAINING} {READING} {NETWORK}")
def train(samples: Samples = None, **options: Any) -> Report:
    """Prepare the samples, then learn the style. Rerun to resume."""
    return glyphforge.train(*samples or (), **options)


@command(app, f"{STYLE} {DRAWING} source region {BUILDING} {NETWORK}")
def generate(**options: Any) -> Report:
    """Draw the missing characters, check and trace them, and build the font."""
    return glyphforge.generate(**options)


@command(app, f"{STYLE} images strict max_flagged source {NETWORK}")
def check(**options: Any) -> Report:
    """Find wrong glyphs and doubtful samples."""
    return glyphforge.check(**options)


@command(app, f"{STYLE} tracer")
def vectorize(**options: Any) -> Report:
    """Denoise the glyphs and trace their outlines."""
    return glyphforge.vectorize(**options)


@command(app, f"{STYLE} {BUILDING}")
def build(**options: Any) -> Report:
    """Assemble the font. With no model, it holds the samples alone."""
    return glyphforge.build(**options)


@command(app, STYLE)
def proof(**options: Any) -> Report:
    """Set a specimen in the built font, as a picture and as a page."""
    return glyphforge.proof(**options)


choices.register(app)


@command(app, STYLE)
def install(undo: Annotated[bool, typer.Option("--undo", help="Uninstall it.")] = False, **options: Any) -> Report:
    """Install the built font for this user."""
    return (glyphforge.uninstall if undo else glyphforge.install)(**options)


@command(app, STYLE)
def uninstall(**options: Any) -> Report:
    """Remove the font that install put in place."""
    return glyphforge.uninstall(**options)


@command(app, f"out paper tool script count text charset latin flagged {STYLE}")
def template(**options: Any) -> Report:
    """Make a sheet to print and fill in."""
    return glyphforge.template(**options)


@command(app)
def init() -> Report:
    """Write a commented glyphforge.toml."""
    return glyphforge.init()


@command(app, f"{STYLE} samples {TRAINING} {DRAWING} {BUILDING} {NETWORK}")
def run(
    recipe: Annotated[str | None, typer.Argument(help="A path, or a bundled name.")] = None, **options: Any
) -> Report:
    """Run every stale stage of a recipe, by default glyphforge.toml."""
    return glyphforge.run(*filter(None, [recipe]), **options)


@command(app, STYLE)
def status(**options: Any) -> Report:
    """Say what each style has, what is stale, and what to run next."""
    return glyphforge.status(**options)


@command(app)
def charsets() -> Report:
    """List the named character sets."""
    return glyphforge.charsets()


@command(app, f"{STYLE} against {NETWORK}", name="eval")
def evaluate(**options: Any) -> Report:
    """Score a style on characters held out of its training."""
    return glyphforge.evaluate(**options)


@command(app, f"{STYLE} corpus base steps seconds tune restart {NETWORK}")
def pretrain(
    recipe: Annotated[str, typer.Argument(help="base, verifier or a path.")] = "base", **options: Any
) -> Report:
    """Train the base model, or the verifier, from a corpus of fonts."""
    return glyphforge.pretrain(recipe, **options)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # pipes on Windows cannot take hanzi
    app(prog_name="glyphforge")
