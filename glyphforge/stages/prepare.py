"""Image folders, archives, fonts, filled templates and transcribed pages become labelled samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.glyph import character_of, read_png
from glyphforge.imaging import inputs
from glyphforge.imaging.cuts import Skipped
from glyphforge.imaging.sources import Source, find_sources
from glyphforge.report import Report, listed
from glyphforge.stages.ledger import Ledger
from glyphforge.workspace import Workspace, read_manifest, safe_name, write_manifest

if TYPE_CHECKING:
    from glyphforge.imaging.intake import Intake

PICTURES = "prepared"  # the workspace's folder for contact sheets and overlays
ACROSS, DOWN = 20, 25  # samples on a contact sheet
REASONS_SHOWN = 8


def run(workspace: Workspace, settings: Settings) -> Report:
    if not settings.samples:
        raise UsageError("There are no samples to prepare. Give a folder of pictures, a ZIP, a font or a page.")
    ledger = Ledger(workspace)
    with inputs.opened(settings.samples, settings.output_dir) as groups:
        sources, skipped = find_sources(groups, settings)
        ledger.follow(sources)
        known = [ledger.entries[source.key] for source in sources if source.key in ledger.entries]
        skipped += [item for source in sources for item in ledger.skipped(source)]
        intakes = _read([source for source in sources if source.key not in ledger.entries], ledger, settings)
        skipped += [item for intake in intakes for item in intake.skipped]
        if not any(entry.samples for entry in known) and not any(intake.samples for intake in intakes):
            raise GlyphforgeError(_why_nothing(settings.samples, skipped))
        _write_overlays(workspace, intakes)
        ledger.file(intakes, sources)
    ledger.save()
    names = ledger.names()
    return _report(ledger, names, sources, skipped, _contact_sheets(workspace, ledger, names))


def _read(sources: Sequence[Source], ledger: Ledger, settings: Settings) -> list["Intake"]:
    if not sources:
        return []
    from glyphforge.imaging.intake import take_in

    return take_in(sources, settings, ledger.earlier_scale)


def _why_nothing(paths: Sequence[Path], skipped: list[Skipped]) -> str:
    place = ", ".join(map(str, paths[:3])) + (", …" if len(paths) > 3 else "")
    if not skipped:
        return f"{place} holds no pictures or fonts. Give a folder of pictures, a ZIP, a font or a page."
    return f"{place} holds no usable sample.\n{_reasons(skipped)[0]}"


def _reasons(skipped: list[Skipped]) -> list[str]:
    """A sentence for each reason, commonest first."""
    first = {item.reason: item.origin for item in reversed(skipped)}
    return [
        f"Skipped {first[reason]}{f' and {times - 1:,} more' if times > 1 else ''}: {reason.rstrip('.')}."
        for reason, times in Counter(item.reason for item in skipped).most_common()
    ]


def _write_overlays(workspace: Workspace, intakes: Sequence["Intake"]) -> None:
    for intake in intakes:
        for page, overlay in enumerate(intake.overlays, 1):
            stem = safe_name(PurePosixPath(intake.source.origin).stem[:40])
            name = f"overlay-{stem}-{intake.source.content[:4]}-{page}.jpg"
            storage.write_bytes(workspace.root / PICTURES / name, overlay)


def _contact_sheets(workspace: Workspace, ledger: Ledger, names: list[str]) -> list[Path]:
    """In the order in which the samples were read. Only a sheet whose samples changed is drawn again."""
    folder = workspace.root / PICTURES
    pages = [names[start : start + ACROSS * DOWN] for start in range(0, len(names), ACROSS * DOWN)]
    sheets = {
        folder / f"contact-sheet{f'-{number}' if number > 1 else ''}.png": page for number, page in enumerate(pages, 1)
    }
    shown = {
        path.name: storage.fingerprint([(name, ledger.records.get(name)) for name in page])
        for path, page in sheets.items()
    }
    drawn = read_manifest(folder).get("sheets", {})
    if stale := [path for path in sheets if drawn.get(path.name) != shown[path.name] or not path.exists()]:
        from glyphforge.imaging.parallel import side_by_side

        side_by_side("Contact sheets", lambda path: _draw_sheet(path, workspace, sheets[path]), stale)
    if drawn != shown:
        for path in set(folder.glob("contact-sheet*.png")) - sheets.keys():
            path.unlink()
        write_manifest(folder, storage.fingerprint(shown), sheets=shown)
    return list(sheets)


def _draw_sheet(path: Path, workspace: Workspace, names: list[str]) -> None:
    from glyphforge.imaging.contact import contact_sheet, png_bytes

    rows = [names[start : start + ACROSS] for start in range(0, len(names), ACROSS)]
    inks = [[read_png(workspace.samples / name) for name in row] for row in rows]
    labels = [[character_of(name) or "" for name in row] for row in rows]
    storage.write_bytes(path, png_bytes(contact_sheet(inks, labels, side=64 if len(names) > 200 else 128)))


def _report(
    ledger: Ledger, names: list[str], sources: Sequence[Source], skipped: list[Skipped], sheets: list[Path]
) -> Report:
    characters = len(set(map(character_of, names)))
    own = [name for source in sources for name in ledger.entries[source.key].samples]
    refiled = [
        {"origin": record["origin"], "label": record["labelled"], "filed": character_of(name)}
        for name in own
        if "labelled" in (record := ledger.records.get(name, {}))
    ]
    skipped = sorted(skipped, key=lambda item: item.origin)
    summary = [f"{len(names):,} samples of {characters:,} characters are in {ledger.workspace.samples}."]
    if ledger.present and (ledger.added or ledger.replaced):
        summary.append(f"This added {ledger.added:,} and replaced {ledger.replaced:,}. Run train to learn from them.")
    if refiled:
        pairs = list(dict.fromkeys(f"{item['label']}→{item['filed']} " for item in refiled))
        summary.append(f"Filed {len(refiled):,} under the traditional form that was written: {listed(pairs, 12)}")
    reasons = _reasons(skipped)
    summary += reasons[:REASONS_SHOWN]
    if len(reasons) > REASONS_SHOWN:
        summary.append(f"{len(skipped):,} were skipped in all; --json lists them.")
    facts = {"samples": len(names), "characters": characters, "skipped": list(map(asdict, skipped)), "refiled": refiled}
    return Report(facts, summary, sheets[:1])
