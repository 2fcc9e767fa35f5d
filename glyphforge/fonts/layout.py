"""OpenType features: writing ours, and adding them to whatever a font has."""

import io
from typing import Any

from fontTools.feaLib.builder import addOpenTypeFeatures
from fontTools.feaLib.error import FeatureLibError
from fontTools.feaLib.parser import Parser
from fontTools.ttLib import TTFont

from glyphforge.errors import GlyphforgeError
from glyphforge.fonts.typeface import Typeface

SCRIPTS = "DFLT", "hani", "kana", "latn"


def feature_file(typeface: Typeface) -> str:
    """A backslash keeps a glyph's name from being read as a keyword."""
    if typeface.features is not None:
        return typeface.features
    alternates = [f"sub \\{name} from [{' '.join(others)}];" for name, others in typeface.alternates.items() if others]
    vertical = [f"sub \\{name} by {form};" for name, form in typeface.vertical.items()]
    systems = "".join(f"languagesystem {script} dflt;\n" for script in SCRIPTS)
    return systems + feature("aalt", alternates) + feature("salt", alternates) + feature("vert", vertical)


def feature(tag: str, rules: list[str]) -> str:
    return "\n    ".join([f"\nfeature {tag} {{", *rules]) + f"\n}} {tag};\n" if rules else ""


def add_features(font: TTFont, typeface: Typeface) -> None:
    ours = TTFont()
    ours.setGlyphOrder(font.getGlyphOrder())
    ours["name"] = font["name"]
    try:
        text = io.StringIO(feature_file(typeface) + typeface.kerning)
        parsed = Parser(text, ours.getReverseGlyphMap(), followIncludes=False).parse()
        addOpenTypeFeatures(ours, parsed, tables=["GSUB", "GPOS", "GDEF", "name"])
    except FeatureLibError as error:
        cause = " ".join(str(error).split())[:200]
        raise GlyphforgeError(f"The UFO's features or kerning do not compile: {cause}. Mend features.fea.") from error
    for tag in "GSUB", "GPOS", "GDEF":
        if tag in ours and (tag not in font or (tag != "GDEF" and is_empty(font[tag].table))):
            font[tag] = ours[tag]
        elif tag in ours and tag != "GDEF":
            merge(font[tag].table, ours[tag].table)


def is_empty(table: Any) -> bool:
    return not (table.ScriptList and table.ScriptList.ScriptRecord and table.FeatureList and table.LookupList)


def merge(theirs: Any, ours: Any) -> None:
    """Our lookups go last, into every language system. No script is added, since that would hide their defaults."""
    from fontTools.varLib.featureVars import ShifterVisitor, buildFeatureRecord, sortFeatureList

    shift = len(theirs.LookupList.Lookup)
    ShifterVisitor(shift).visit(ours.LookupList.Lookup)
    theirs.LookupList.Lookup += ours.LookupList.Lookup
    records = theirs.FeatureList.FeatureRecord
    for added in ours.FeatureList.FeatureRecord:
        lookups, lacking = [shift + index for index in added.Feature.LookupListIndex], []
        for system in language_systems(theirs):
            if not any(records[index].FeatureTag == added.FeatureTag for index in system.FeatureIndex):
                lacking.append(system)
        for record in records:
            if record.FeatureTag == added.FeatureTag:
                record.Feature.LookupListIndex = sorted({*record.Feature.LookupListIndex, *lookups})
        for system in lacking:
            system.FeatureIndex = [*system.FeatureIndex, len(records)]
        if lacking:
            records.append(buildFeatureRecord(added.FeatureTag, lookups))
    sortFeatureList(theirs)


def language_systems(table: Any) -> list[Any]:
    scripts = [record.Script for record in table.ScriptList.ScriptRecord]
    systems = [record.LangSys for script in scripts for record in script.LangSysRecord]
    systems += [script.DefaultLangSys for script in scripts if script.DefaultLangSys]
    return list({id(system): system for system in systems}.values())
