"""The one place where the user's choices are made: for the review page, the commands and the Python API."""

import io
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from glyphforge import charset, storage
from glyphforge.choices import Choices
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.glyph import Ink, character_of, encode_png, file_name, glyph_name, is_ideograph, read_png
from glyphforge.lineup import edited, read_lineup
from glyphforge.report import Report, listed
from glyphforge.samples import Sample, read_samples
from glyphforge.workspace import Workspace, read_manifest

EARLIER = "earlier"  # the folder in edits/ for those that were replaced or reverted
LEAST_INK = 4  # pixels


@dataclass(frozen=True)
class Change:
    """New values for entries of `edits/` and of `Choices`. None removes an entry."""

    edits: dict[str, bytes | None] = field(default_factory=dict)
    labels: dict[str, str | None] = field(default_factory=dict)
    samples: dict[str, bool | None] = field(default_factory=dict)
    preferred: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    report: Report
    undo: Change


def apply(workspace: Workspace, change: Change) -> Change:
    """Returns the change that undoes this one."""
    with workspace.locked():
        choices = Choices.read(workspace)
        undo = Change(
            {char: swap_edit(workspace, char, png) for char, png in change.edits.items()},
            swap_entries(choices.labels, change.labels),
            swap_entries(choices.samples, change.samples),
            swap_entries(choices.preferred, change.preferred),
        )
        if choices != Choices.read(workspace):
            choices.write(workspace)
    return undo


def swap_entries(table: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    before = {key: table.pop(key, None) for key in values}
    table |= {key: value for key, value in values.items() if value is not None}
    return before


def swap_edit(workspace: Workspace, char: str, png: bytes | None) -> bytes | None:
    """The edit that gives way is on the disk under another name before it goes."""
    folder = workspace.edits.name
    path = workspace.inside(f"{folder}/{file_name(char)}")
    before = path.read_bytes() if path.exists() else None
    if before is not None and before != png:
        kept = workspace.inside(f"{folder}/{EARLIER}/{glyph_name(char)}-{storage.digest(before)}.png")
        storage.write_bytes(kept, before)
    if png is None:
        path.unlink(missing_ok=True)
    else:
        storage.write_bytes(path, png)
    return before


def earlier_edits(workspace: Workspace, char: str) -> list[Path]:
    """Newest first."""
    paths = (workspace.edits / EARLIER).glob(f"{glyph_name(char)}-*.png")
    return sorted(paths, key=lambda path: -path.lstat().st_mtime_ns)


def one_character(text: str) -> str:
    char = charset.distinct(text)
    if len(char) != 1 or text.count(char) != 1 or not character_of(file_name(char)):
        raise UsageError(f"{text!r} is not one character. Give a single one, such as 永.")
    return char


def characters(text: str) -> str:
    if not (chars := charset.distinct(text)):
        raise UsageError("No character was given. Give one or more, such as 永和.")
    return chars


def picture_at(workspace: Workspace, path: Path) -> Ink:
    return read_png(workspace.inside(str(path.relative_to(workspace.root))))


def accept(workspace: Workspace, text: str) -> Outcome:
    """Generated glyphs become the user's own: no longer flagged, and never drawn again."""
    chars = characters(text)
    with workspace.locked():
        glyphs = read_lineup(workspace).glyphs
        if absent := [char for char in chars if char not in glyphs]:
            raise GlyphforgeError(f"{workspace.root} has no glyph for {listed(absent)}. Run `glyphforge generate`.")
        drawn = [char for char in chars if glyphs[char].origin == "generated"]
        undo = apply(workspace, Change({char: encode_png(picture_at(workspace, glyphs[char].image)) for char in drawn}))
    summary = [f"Accepted {len(drawn):,}: {listed(drawn)}"] if drawn else []
    if own := [char for char in chars if glyphs[char].origin != "generated"]:
        summary.append(f"Already written or chosen by you: {listed(own)}")
    return Outcome(Report({"accepted": drawn}, summary), undo)


def place(workspace: Workspace, char: str, png: bytes) -> Outcome:
    """A picture that is in the frame already: a candidate, a painted glyph or an earlier edit."""
    try:
        ink = read_png(io.BytesIO(png))
    except GlyphforgeError as error:
        raise UsageError(f"The glyph for {char} is not a PNG of 256 x 256 px. Upload it instead.") from error
    return set_edit(workspace, one_character(char), ink)


def upload(workspace: Workspace, char: str, data: bytes, origin: str) -> Outcome:
    """A user's own picture of one character, in any size and colour. `origin` names it in messages."""
    from glyphforge.imaging.inputs import Unreadable
    from glyphforge.imaging.replacement import read_replacement

    char = one_character(char)
    entry = read_lineup(workspace).glyphs.get(char)
    current = picture_at(workspace, entry.image) if entry and entry.image.exists() else None
    try:
        return set_edit(workspace, char, read_replacement(data, char, current))
    except Unreadable as error:
        cause = str(error).partition(";")[0]  # the remedies there are for samples
        raise GlyphforgeError(f"{origin} cannot be used: {cause}. Give a PNG or JPEG of {char} alone.") from error


def set_edit(workspace: Workspace, char: str, ink: Ink) -> Outcome:
    if (ink > 127).sum() < LEAST_INK:
        raise GlyphforgeError(f"That would leave {char} with no ink. Paint a stroke first, or revert it.")
    undo = apply(workspace, Change({char: encode_png(ink)}))
    summary = [f"Replaced {char}. Run `glyphforge build` to put it in the font."]
    return Outcome(Report({"replaced": char}, summary, [workspace.edits / file_name(char)]), undo)


def revert(workspace: Workspace, text: str) -> Outcome:
    """Back to the sample or the generated glyph."""
    chars = characters(text)
    with workspace.locked():
        reverted = sorted(edited(workspace).keys() & set(chars))
        undo = apply(workspace, Change(dict.fromkeys(reverted)))
    summary = []
    if reverted:
        summary.append(f"Reverted {len(reverted):,}: {listed(reverted)}")
        summary.append(f"The edits are kept in {workspace.edits / EARLIER}. Run `glyphforge build` to update the font.")
        glyphs = read_lineup(workspace).glyphs
        if bare := [char for char in reverted if char not in glyphs and is_ideograph(char)]:
            summary.append(f"These now have no glyph, until `glyphforge generate --text` draws them: {listed(bare)}")
    if untouched := [char for char in chars if char not in reverted]:
        summary.append(f"Not edited, so left alone: {listed(untouched)}")
    return Outcome(Report({"reverted": reverted}, summary), undo)


def decide(workspace: Workspace, which: str, decision: str, label: str = "") -> Outcome:
    """Label, exclude, keep, prefer or reset the samples that `which` names."""
    with workspace.locked():
        samples = samples_named(workspace, which)
        if decision == "reset":  # a relabelled sample is still found under its first character
            samples += samples_filed_as(workspace, which, besides=samples)
        if not samples:
            raise GlyphforgeError(f"{workspace.samples} has no sample {which!r}. Give a character or a file there.")
        names = [sample.path.name for sample in samples]
        if len(samples) > 1 and decision in ("label", "prefer"):
            raise UsageError(
                f"{which} names {len(names):,} samples. Give one of: {listed([f'{n} ' for n in names], 8)}"
            )
        change, said = change_for(decision, samples, label, Choices.read(workspace))
        undo = apply(workspace, change)
        summary = [f"{said}: {listed([f'{s.char} ({s.path.name}) ' for s in samples], 8).strip()}"]
        if decision == "prefer" and (workspace.edits / file_name(samples[0].char)).exists():
            summary.append("Your edit of that character stays in the font until you revert it.")
    return Outcome(Report({"samples": names, "decision": decision}, summary), undo)


def change_for(decision: str, samples: list[Sample], label: str, choices: Choices) -> tuple[Change, str]:
    first, names = samples[0], [sample.path.name for sample in samples]
    forget = Change(
        labels=dict.fromkeys(names),
        samples=dict.fromkeys(names),
        preferred=dict.fromkeys(char for char, name in choices.preferred.items() if name in names),
    )
    match decision:
        case "exclude":
            return Change(samples=dict.fromkeys(names, False)), "Excluded"
        case "keep":
            return Change(samples=dict.fromkeys(names, True)), "Kept"
        case "prefer":
            change = Change(preferred={first.char: names[0]})
            return change if first.reaches_font else replace(change, samples={names[0]: True}), "Preferred"
        case "label":  # what was said of it as another character no longer holds
            char = one_character(label)
            change = replace(forget, labels={names[0]: None if char == character_of(names[0]) else char})
            return Change() if char == first.char else change, f"Relabelled as {char}"
        case "reset":
            return forget, "Forgot your choices about"
    raise UsageError(f"{decision!r} is no decision. Choose from: label, exclude, keep, prefer, reset.")


def samples_named(workspace: Workspace, which: str) -> list[Sample]:
    """By character, by the file in `samples/`, or by the user's own file that it was prepared from."""
    samples, given = read_samples(workspace), Path(which)
    if len(which) == 1:
        return [sample for sample in samples if sample.char == which]
    named = [sample for sample in samples if sample.path.name == given.name]
    if named and (which == given.name or given.parent.resolve() == workspace.samples.resolve()):
        return named
    records = read_manifest(workspace.samples).get("samples", {})
    origins = {name: PurePath(record["origin"]).parts for name, record in records.items()}
    return [sample for sample in samples if ends_alike(origins.get(sample.path.name, ()), given.parts)]


def samples_filed_as(workspace: Workspace, char: str, besides: list[Sample]) -> list[Sample]:
    return [s for s in read_samples(workspace) if character_of(s.path.name) == char and s not in besides]


def ends_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    shared = min(len(one), len(other))
    return shared > 0 and one[-shared:] == other[-shared:]
