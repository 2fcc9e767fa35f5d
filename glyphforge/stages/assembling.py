"""The work of `build` when it is not current: gather the glyphs, take in hand edits, and write every format."""

from collections import Counter
from dataclasses import replace
from typing import Any

from glyphforge import storage
from glyphforge.config import Settings
from glyphforge.fonts.compiling import as_woff2, compile_font
from glyphforge.fonts.identity import LONGEST, Identity
from glyphforge.fonts.licensing import Notice, terms_for
from glyphforge.fonts.memo import Memo
from glyphforge.fonts.metrics import Reach
from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import Typeface
from glyphforge.report import listed
from glyphforge.stages.build import Plan, work_folder
from glyphforge.stages.gathering import Gathering
from glyphforge.workspace import Workspace

ORIGINS = {
    "font": "from the sample font",
    "sample": "traced from samples",
    "generated": "generated",
    "edited": "edited",
    "ufo": "edited in the UFO",
    "companion": "from the companion font",
    "source": "from the source font",
    "space": "spaces",
}


def assemble(workspace: Workspace, settings: Settings, plan: Plan, memo: Memo) -> dict[str, Any]:
    """Returns what the manifest keeps."""
    reshaper = Reshaper(memo)
    gathering = Gathering(workspace, settings, plan.lineup, plan.identity.region, reshaper)
    regular = gathering.typeface()
    original = Notice.of(regular.original.font) if regular.original else None
    terms = terms_for(original, gathering.notices(), plan.pretrained, settings.copyright, settings.licence)
    identity = replace(plan.identity, copyright=terms.copyright, licence=terms.licence, licence_url=terms.url)

    weights: list[tuple[Typeface, Identity]] = []
    for style in plan.formats:
        typeface, identity = regular if style == "Regular" else reshaper.bold(regular), replace(identity, style=style)
        for path in plan.edited_ufos[style]:
            from glyphforge.fonts.ufo import read_back

            identity = read_back(path, work_folder(workspace), typeface, identity, reshaper)
        weights.append((typeface, identity))

    # Everything is compiled before anything is written, so that a failure leaves the last build whole.
    reach, files = Reach.of([typeface for typeface, _ in weights]), {terms.file_name: terms.text.encode()}
    for typeface, identity in reversed(weights):
        files |= binaries(typeface, identity, plan.formats[identity.style], reach, memo)
    ufos = [(typeface, identity) for typeface, identity in weights if "ufo" in plan.formats[identity.style]]
    for typeface, identity in ufos:
        if (path := workspace.fonts / identity.file_name("ufo")) not in plan.edited_ufos[identity.style]:
            from glyphforge.fonts.ufo import write_ufo

            write_ufo(path, work_folder(workspace), typeface, identity, reach, memo)
    for name, data in files.items():
        storage.write_bytes(workspace.fonts / name, data)

    facts = facts_of(regular, identity, plan.lineup.wanted)
    native = regular.original.format if regular.original else "ttf"
    return {
        "facts": facts,
        "summary": summary_of(facts, plan, original, native) + terms.remarks,
        "digests": {name: storage.digest(data) for name, data in files.items()},
        "fonts": [identity.file_name("ufo") for _, identity in ufos] + list(files)[1:],
        "native": native,
        "region": identity.region,
    }


def binaries(typeface: Typeface, identity: Identity, formats: list[str], reach: Reach, memo: Memo) -> dict[str, bytes]:
    """By file name, TTF last. A completed font always comes in its own format too, which alone keeps it intact."""
    native = typeface.original.format if typeface.original else "ttf"
    wanted = {*formats, native} if typeface.original or formats == ["ufo"] else set(formats)
    needed = (wanted | {native} if "woff2" in wanted else wanted) & {"ttf", "otf"}
    compiled = {format: compile_font(typeface, identity, format, reach, memo) for format in sorted(needed)}
    files = {}
    if "woff2" in wanted:
        files[identity.file_name("css")] = identity.font_face().encode()
        files[identity.file_name("woff2")] = as_woff2(compiled[native])
    return files | {identity.file_name(format): data for format, data in compiled.items() if format in wanted}


def facts_of(typeface: Typeface, identity: Identity, wanted: str) -> dict[str, Any]:
    counts = Counter(typeface.origins[char] for char in typeface.names)
    return {
        "family": identity.family,
        "characters": len(typeface.names),
        "origins": {origin: counts[origin] for origin in ORIGINS if counts[origin]},
        "alternates": sum(map(len, typeface.alternates.values())),
        "missing": [char for char in wanted if char not in typeface.names],
    }


def summary_of(facts: dict[str, Any], plan: Plan, original: Notice | None, native: str) -> list[str]:
    parts = ", ".join(f"{count:,} {ORIGINS[origin]}" for origin, count in facts["origins"].items())
    lines = [f"{facts['family']} has {facts['characters']:,} characters: {parts}."]
    if facts["alternates"]:
        lines.append(f"Other writings are kept as alternates: {facts['alternates']:,}.")
    if facts["missing"]:
        lines.append(
            f"Left out, since no sample or font has them ({len(facts['missing']):,}): {listed(facts['missing'])}"
        )
    if original and native == "otf":
        lines.append(f"The OTF keeps {original.family}'s own outlines and hints. A TTF has them converted.")
    if len(plan.identity.english) > LONGEST:
        lines.append(f"Windows reads only {LONGEST} characters of a family name. Consider a shorter --family.")
    for paths in (plan.edited_ufos[style] for style in plan.formats):
        lines += [f"{path.name} has hand edits. They are in the font, and the UFO is left as it is." for path in paths]
    return lines
