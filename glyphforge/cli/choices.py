"""The review page, and the same choices as commands."""

import json
from typing import Annotated, Any

import typer

import glyphforge
from glyphforge.cli.commands import STYLE, command
from glyphforge.report import Report

Characters = Annotated[list[str], typer.Argument(metavar="CHARS", help="One or more characters.")]


def review(
    context: typer.Context,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    **options: Any,
) -> Report:
    """Look at the font and fix its glyphs on a local page. Ctrl-C stops it."""
    from glyphforge.review.server import serve

    def announce(url: str) -> None:
        print(json.dumps({"url": url}) if context.params["as_json"] else url, flush=True)

    serve(options, announce, browse=not no_open)
    return Report()


def accept(chars: Characters, **options: Any) -> Report:
    """Keep generated glyphs as they are: unflagged, and never drawn again."""
    return glyphforge.accept("".join(chars), **options)


def replace(
    char: Annotated[str, typer.Argument(help="The character.")],
    image: Annotated[str, typer.Argument(help="A scan, photograph or drawing of it.")],
    **options: Any,
) -> Report:
    """Put a picture of your own in a glyph's place."""
    return glyphforge.replace(char, image, **options)


def revert(chars: Characters, **options: Any) -> Report:
    """Set your edits of these characters aside."""
    return glyphforge.revert("".join(chars), **options)


def sample(
    which: Annotated[str, typer.Argument(metavar="FILE_OR_CHAR", help="A sample's file, or its character.")],
    label: Annotated[str | None, typer.Option("--label", metavar="CHAR", help="The character it really is.")] = None,
    exclude: Annotated[bool, typer.Option("--exclude", help="Leave it out of training and the font.")] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Use it, whatever the check says.")] = False,
    prefer: Annotated[bool, typer.Option("--prefer", help="Make it the default among its writings.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Forget your choices about it.")] = False,
    **options: Any,
) -> Report:
    """Relabel, exclude, keep or prefer a sample."""
    return glyphforge.sample(which, label=label, exclude=exclude, keep=keep, prefer=prefer, reset=reset, **options)


def register(app: typer.Typer) -> None:
    command(app, f"{STYLE} port device")(review)
    for action in (accept, replace, revert, sample):
        command(app, STYLE)(action)
