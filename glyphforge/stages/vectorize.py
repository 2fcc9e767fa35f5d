"""Turn the pictures of the lineup into valid outlines."""

import os
from concurrent.futures import ThreadPoolExecutor

from glyphforge import progress, storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import origin_in_frame, read_png
from glyphforge.lineup import Entry, read_lineup
from glyphforge.outlines.store import Record, Store, key, read_outlines, store_path, write_outlines
from glyphforge.report import Report, listed
from glyphforge.workspace import Workspace, read_manifest, write_manifest

REVISION = 3  # raise it when the same picture gives another outline
BATCH = 16


def run(workspace: Workspace, settings: Settings) -> Report:
    lineup, method = read_lineup(workspace), f"{settings.tracer} {REVISION}"
    alternates = [entry for entries in lineup.alternates.values() for entry in entries]
    keyed = [(key(entry), entry) for entry in [*lineup.glyphs.values(), *alternates] if entry.origin != "font"]
    entries = dict(keyed)
    fingerprint = storage.fingerprint(method, [name + entry.char for name, entry in keyed])
    manifest = read_manifest(workspace.outlines)
    if manifest.get("fingerprint") == fingerprint and manifest.get("store") == _size(workspace):
        return _report(manifest["facts"])

    records = _reusable(workspace, method)
    records |= _trace_all([entry for name, entry in entries.items() if name not in records], settings.tracer)
    store = Store({name: records[name] for name in entries}, method)
    blank = [entry.char for name, entry in keyed if not store.compiled(name)]
    facts = {"outlines": len(keyed), "tracer": settings.tracer, "blank": blank}

    write_manifest(workspace.outlines, "")  # after a kill, the old manifest must not vouch for the new store
    write_outlines(workspace, store)
    write_manifest(workspace.outlines, fingerprint, store=_size(workspace), facts=facts)
    return _report(facts)


def _size(workspace: Workspace) -> int:
    path = store_path(workspace)
    return path.stat().st_size if path.exists() else 0


def _reusable(workspace: Workspace, method: str) -> dict[str, Record]:
    try:
        before = read_outlines(workspace)
    except GlyphforgeError:
        return {}  # a damaged store holds nothing that the pictures do not
    return before.records if before.method == method else {}


def _trace_all(entries: list[Entry], tracer: str) -> dict[str, Record]:
    if not entries:
        return {}  # without loading numba
    from glyphforge.imaging.denoise import denoise
    from glyphforge.outlines.repair import repair
    from glyphforge.outlines.tracers import find_tracer, in_font_units
    from glyphforge.outlines.truetype import to_glyph

    trace = find_tracer(tracer)

    def record(entry: Entry) -> Record:
        outline = repair(in_font_units(trace(denoise(read_png(entry.image))), origin_in_frame(entry.char)))
        return Record.of(outline, to_glyph(outline).compile(None, recalcBBoxes=False))

    batches = [entries[start : start + BATCH] for start in range(0, len(entries), BATCH)]
    records: dict[str, Record] = {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool, progress.track("Tracing", len(entries)) as advance:
        for traced in pool.map(lambda batch: {key(entry): record(entry) for entry in batch}, batches):
            records |= traced
            advance(len(traced))
    return records


def _report(facts: dict) -> Report:
    summary = [f"Traced {facts['outlines']:,} glyphs."] if facts["outlines"] else []
    if facts["blank"]:
        summary.append(f"These have no ink to trace: {listed(facts['blank'])}")
    return Report(facts, summary)
