"""The Python API. Each function does what the command of its name does, and takes its options as keywords."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from glyphforge import charset, launch, pipeline, recipes, styles
from glyphforge.config import Settings
from glyphforge.errors import UsageError
from glyphforge.report import Report
from glyphforge.workspace import Workspace

SAMPLES = Path("samples")


def given_by(options: dict[str, Any], recipe: Path | None = None) -> dict[str, Any]:
    """A flag beats the recipe. An empty value puts a remembered option back to its default."""
    recipe = recipe or (recipes.LOCAL if recipes.LOCAL.is_file() else None)
    flags = {key: value for key, value in options.items() if value is not None and value not in ((), [])}
    flags |= {key: getattr(Settings, key) for key in styles.REMEMBERED if flags.get(key) == ""}
    return (recipes.read_recipe(recipe) if recipe else {}) | flags


def settings_from(given: dict[str, Any]) -> Settings:
    settings = recipes.checked(Settings, given, "Options")
    for key in ("source", "companion", "base"):
        if (path := getattr(settings, key)) and not path.is_file():
            raise UsageError(f"--{key} {path} is not a file. Check its path.")
    return settings


def open_style(options: dict[str, Any], creating: bool = False) -> tuple[Workspace, Settings]:
    given = given_by(options)
    settings = settings_from(given)
    workspace = styles.find_workspace(settings, creating)
    return workspace, styles.recalled(workspace, settings, given)


@contextmanager
def working_on(workspace: Workspace, settings: Settings) -> Iterator[None]:
    """Hold the lock. Settings are remembered only once they have worked, and a failed start leaves no folder."""
    try:
        with workspace.locked():
            yield
            styles.remember(workspace, settings)
    finally:
        with suppress(OSError):
            if {path.name for path in workspace.root.iterdir()} <= {".lock"}:
                (workspace.root / ".lock").unlink(missing_ok=True)
                workspace.root.rmdir()


def through(stages: Sequence[str], workspace: Workspace, settings: Settings) -> Report:
    if launch.is_assistant():
        return pipeline.run_stages([stage for stage in stages if stage == "generate"], workspace, settings)
    with working_on(workspace, settings):
        return Report({"name": workspace.name}) + pipeline.run_stages(stages, workspace, settings)


def prepare(*samples: str | Path, **options: Any) -> Report:
    """Turn image folders, fonts, filled templates and transcribed pages into labelled samples."""
    options = options | {"samples": samples or options.get("samples")}
    if not given_by(options).get("samples"):
        if not SAMPLES.is_dir():
            raise UsageError("There are no samples. Give a folder of pictures, a font or a page, or make ./samples.")
        options["samples"] = SAMPLES
    return through(["prepare"], *open_style(options, creating=True))


def train(*samples: str | Path, **options: Any) -> Report:
    """Learn a style, from the given samples, else the prepared ones, else the recipe's, else ./samples."""
    options = options | {"samples": samples or options.get("samples")}
    settings = settings_from(given_by(options))
    names = styles.existing(settings.output_dir)
    if not options["samples"] and (settings.name in names if settings.name else names):
        return through(["train"], *open_style(options))
    if not settings.samples:
        if not SAMPLES.is_dir():
            raise UsageError("There are no samples. Run `glyphforge train SAMPLES` with a folder, a font or a page.")
        options["samples"] = SAMPLES
    return through(["prepare", "train"], *open_style(options, creating=True))


def generate(**options: Any) -> Report:
    """Draw the missing characters, check and trace them, and build the font."""
    workspace, settings = open_style(options)
    return through(pipeline.span("generate", settings.until or "build"), workspace, settings)


def check(**options: Any) -> Report:
    """Find wrong glyphs and doubtful samples."""
    return through(["check"], *open_style(options))


def vectorize(**options: Any) -> Report:
    """Denoise the glyphs and trace their outlines."""
    return through(["vectorize"], *open_style(options))


def build(**options: Any) -> Report:
    """Assemble the font. With no model, it holds the samples alone."""
    return through(pipeline.BUILDING, *open_style(options))


def proof(**options: Any) -> Report:
    """Set a specimen in the built font, as a picture and as a page."""
    return through([*pipeline.BUILDING, "proof"], *open_style(options))


def run(recipe: str | Path = recipes.LOCAL, **options: Any) -> Report:
    """Run every stale stage of a recipe: a path, or a bundled name such as demo."""
    settings = settings_from(given_by(options, recipes.find(recipe)))
    charset.resolve(settings.charset, settings.text)  # a mistake should not wait for the end of training
    workspace = styles.find_workspace(settings, creating=True)
    return through(
        pipeline.span("prepare" if settings.samples else "train", settings.until or "proof"), workspace, settings
    )


def accept(chars: str, **options: Any) -> Report:
    """Keep generated glyphs as they are: unflagged, and never drawn again."""
    from glyphforge.stages import choose

    return choose.accept(open_style(options)[0], chars).report


def replace(char: str, image: str | Path, **options: Any) -> Report:
    """Put a picture of your own in a glyph's place."""
    from glyphforge.stages import choose

    if not Path(image).is_file():
        raise UsageError(f"{image} is not a file. Check its path.")
    return choose.upload(open_style(options)[0], char, Path(image).read_bytes(), str(image)).report


def revert(chars: str, **options: Any) -> Report:
    """Set your edits of these characters aside."""
    from glyphforge.stages import choose

    return choose.revert(open_style(options)[0], chars).report


def sample(which: str | Path, label: str | None = None, **options: Any) -> Report:
    """Decide about a sample, given by its file or character: a `label`, or `exclude`, `keep`, `prefer` or `reset`."""
    from glyphforge.stages import choose

    decisions = [key for key in ("exclude", "keep", "prefer", "reset") if options.pop(key, False)]
    decisions += [] if label is None else ["label"]
    if len(decisions) != 1:
        raise UsageError("Give exactly one of --label, --exclude, --keep, --prefer and --reset.")
    return choose.decide(open_style(options)[0], str(which), decisions[0], label or "").report


def install(**options: Any) -> Report:
    """Install the built font for this user."""
    return through(["install"], *open_style(options))


def uninstall(**options: Any) -> Report:
    """Remove the font that install put in place."""
    from glyphforge.stages import install

    return install.undo(*open_style(options))


def status(**options: Any) -> Report:
    """Say what each style has, what is stale, and what to run next."""
    from glyphforge.stages import status

    settings = settings_from(given_by(options))
    names = [settings.name] if settings.name else styles.existing(settings.output_dir)
    if not names:
        return Report({"styles": []}, [f"{settings.output_dir} holds no style yet. Try `glyphforge run demo`."])
    reports = [status.run(*open_style(options | {"name": name})) for name in names]
    facts = (reports[0].facts if len(names) == 1 else {}) | {"styles": [report.facts for report in reports]}
    return dataclasses.replace(sum(reports, Report()), facts=facts)


def evaluate(**options: Any) -> Report:
    """Score a style on characters held out of its training, alone or against others."""
    return through(["evaluate"], *open_style(options))


def template(**options: Any) -> Report:
    """Make a sheet to print and fill in."""
    from glyphforge.stages import check, template

    settings = settings_from(given_by(options))
    characters = None
    if options.get("text") or options.get("charset"):  # the recipe's are for the font, not for the sheet
        own = settings_from({key: options[key] for key in ("text", "charset") if options.get(key)})
        listed = charset.resolve(own.charset, own.text).characters
        characters = "".join(dict.fromkeys(char for char in own.text + listed if char in listed))
    if settings.flagged:
        flagged = check.still_flagged(open_style(options)[0])
        if not flagged and not characters:
            return Report({"characters": 0}, ["No glyph is flagged, so there is nothing to write again."])
        characters = "".join(dict.fromkeys([*flagged, *(characters or "")]))
    return template.write(settings, characters)


def pretrain(recipe: str | Path = "base", **options: Any) -> Report:
    """Train the base model, or the verifier, from a corpus recipe."""
    from glyphforge.stages import pretrain

    path = recipes.find(recipe, pretrain.RECIPES)
    settings = settings_from({key: value for key, value in given_by(options).items() if key in options})
    workspace = Workspace.named(settings.output_dir, settings.name or path.stem)
    if launch.is_assistant():
        return pretrain.run(workspace, settings, path)
    with workspace.locked():
        return pretrain.run(workspace, settings, path)


def charsets() -> Report:
    """List the named character sets."""
    sets = charset.catalogue()
    lines = [f"{s.name:<14}{s.size:>7,} characters {s.hanzi:>7,} hanzi   {s.description}" for s in sets]
    return Report({"charsets": [vars(listing) for listing in sets]}, lines)


def init() -> Report:
    """Write a commented glyphforge.toml."""
    from glyphforge.stages import init

    return init.write(recipes.LOCAL)
