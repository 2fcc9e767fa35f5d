"""Making a typer command from a function: its flags come from `Settings`, and its report is printed."""

import inspect
import json
import sys
import typing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from types import UnionType
from typing import Annotated, Any

import typer

from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.report import Report

FIELDS = {field.name: field for field in fields(Settings)}
STYLE = "name output_dir"
AS_JSON = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DEBUG = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")]


def keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def flag(name: str) -> inspect.Parameter:
    """Flags default to None, so that a recipe can fill them in. `Settings` checks the values."""
    field, kind = FIELDS[name], typing.cast(Any, FIELDS[name].type)
    repeatable = typing.get_origin(kind) is tuple
    if typing.get_origin(kind) in (tuple, typing.Union, UnionType):
        kind = typing.get_args(kind)[0]
    metavar = "|".join(typing.get_args(kind)) or {int: "N", bool: None, str: "TEXT"}.get(kind, "PATH")
    default = " ".join(field.default) if repeatable else field.default  # type: ignore[arg-type]
    shown = "" if default in (None, "") or kind is bool else f" Default: {default}."
    help = field.metadata["help"] + (" Repeatable." if repeatable else "") + shown
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, metavar=metavar, show_default=False)
    given_as: Any = bool if kind is bool else list[str] if repeatable else str
    return keyword(name, Annotated[given_as | None, option], None)


def command(app: typer.Typer, flags: str = "", name: str | None = None) -> Callable[[Callable[..., Report]], None]:
    """Register a function that takes its own arguments, and these settings as `**options`."""

    def register(action: Callable[..., Report]) -> None:
        def run(as_json: bool, debug: bool, **arguments: Any) -> None:
            with reporting_errors(debug):
                from glyphforge import launch, progress

                progress.console.quiet = launch.is_assistant()
                report = action(**arguments)
            show(report, as_json)

        own = [p for p in inspect.signature(action).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = [
            *own,
            *map(flag, flags.split()),
            keyword("as_json", AS_JSON, False),
            keyword("debug", DEBUG, False),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name or action.__name__, help=action.__doc__)(run)

    return register


@contextmanager
def reporting_errors(debug: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        raise typer.Exit(130) from None
    except Exception as error:
        if debug:
            import traceback

            traceback.print_exc()
        print(f"Error: {explained(error)}", file=sys.stderr)
        raise typer.Exit(getattr(error, "exit_code", 1)) from None


def explained(error: Exception) -> str:
    if isinstance(error, GlyphforgeError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}. Put that right and run the same command again."
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}\nRun again with --debug to see where."


def show(report: Report, as_json: bool) -> None:
    if as_json and report != Report():
        print(json.dumps(report.facts | {"files": report.files}, ensure_ascii=False, default=str))
    elif lines := [*report.summary, *map(str, dict.fromkeys(report.files))]:
        print("\n".join(lines))
    if report.gate_failed:
        raise typer.Exit(3)
