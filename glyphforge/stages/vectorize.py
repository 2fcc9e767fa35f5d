"""Turn the pictures of the lineup into valid outlines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.lineup import Entry, read_lineup
from glyphforge.outlines.store import Record, Store, key, read_outlines, store_path, write_outlines
from glyphforge.report import Report, listed
from glyphforge.stages.tracing import MANY, Tracing
from glyphforge.workspace import Workspace, read_manifest, write_manifest

REVISION = 3  # raise it when the same picture gives another outline


def run(workspace: Workspace, settings: Settings) -> Report:
    lineup, method = read_lineup(workspace), _method(settings)
    alternates = [entry for entries in lineup.alternates.values() for entry in entries]
    keyed = [(key(entry), entry) for entry in [*lineup.glyphs.values(), *alternates] if entry.origin != "font"]
    entries = dict(keyed)
    fingerprint = storage.fingerprint(method, [name + entry.char for name, entry in keyed])
    manifest = read_manifest(workspace.outlines)
    if manifest.get("fingerprint") == fingerprint and manifest.get("store") == _size(workspace):
        return _report(manifest["facts"])

    records = _reusable(workspace, method)
    new = [entry for name, entry in entries.items() if name not in records]
    with Tracing(settings.tracer, len(new)) as tracing:
        for entry in new:
            tracing.add(entry)
        records |= tracing.finish()
    store = Store({name: records[name] for name in entries}, method)
    blank = [entry.char for name, entry in keyed if not store.compiled(name)]
    facts = {"outlines": len(keyed), "tracer": settings.tracer, "blank": blank}

    _replace_store(workspace, store)
    write_manifest(workspace.outlines, fingerprint, store=_size(workspace), facts=facts)
    return _report(facts)


@contextmanager
def ahead(workspace: Workspace, settings: Settings, expected: int) -> Iterator[Callable[[Entry], None]]:
    """Yields a function that traces a picture in the background, so that `run` finds it done."""
    if expected < MANY or settings.until in ("generate", "check"):
        yield lambda entry: None
        return
    with Tracing(settings.tracer, expected) as tracing:
        yield tracing.add
        records = _reusable(workspace, _method(settings)) | tracing.finish()
    _replace_store(workspace, Store(records, _method(settings)))


def _method(settings: Settings) -> str:
    return f"{settings.tracer} {REVISION}"


def _replace_store(workspace: Workspace, store: Store) -> None:
    write_manifest(workspace.outlines, "")  # after a kill, the old manifest must not vouch for the new store
    write_outlines(workspace, store)


def _size(workspace: Workspace) -> int:
    path = store_path(workspace)
    return path.stat().st_size if path.exists() else 0


def _reusable(workspace: Workspace, method: str) -> dict[str, Record]:
    try:
        before = read_outlines(workspace)
    except GlyphforgeError:
        return {}  # a damaged store holds nothing that the pictures do not
    return before.records if before.method == method else {}


def _report(facts: dict) -> Report:
    summary = [f"Traced {facts['outlines']:,} glyphs."] if facts["outlines"] else []
    if facts["blank"]:
        summary.append(f"These have no ink to trace: {listed(facts['blank'])}")
    return Report(facts, summary)
