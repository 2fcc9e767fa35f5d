"""The terms that a built font carries, given the fonts that went into it."""

import re
from dataclasses import dataclass

from fontTools.ttLib import TTFont

from glyphforge.errors import UsageError
from glyphforge.fonts.identity import COPYRIGHT, LICENCE, LICENCE_URL
from glyphforge.fonts.reading import family_of
from glyphforge.resources import LICENCES

OFL_URL = "https://openfontlicense.org"
OFL = f"This Font Software is licensed under the SIL Open Font License, Version 1.1, available at {OFL_URL}"
MENTIONS_OFL = re.compile(r"open\s*font\s*licen[sc]e|\bOFL\b", re.IGNORECASE)
MODEL_NOTICE = "Drawn with a model that was trained on the fonts named in the accompanying licence file."
OFL_PARTS = "Added glyphs derive from fonts under the SIL Open Font License, Version 1.1."


@dataclass(frozen=True)
class Notice:
    """What one input font says of itself."""

    family: str
    copyright: str
    licence: str
    url: str

    @classmethod
    def of(cls, font: TTFont) -> "Notice":
        texts = [
            font["name"].getDebugName(number) if "name" in font else "" for number in (COPYRIGHT, LICENCE, LICENCE_URL)
        ]
        return cls(family_of(font), *((text or "").replace("\r\n", "\n").strip() for text in texts))

    @property
    def is_ofl(self) -> bool:
        return MENTIONS_OFL.search(f"{self.copyright} {self.licence} {self.url}") is not None


@dataclass(frozen=True)
class Terms:
    copyright: str
    licence: str
    url: str
    file_name: str
    text: str  # of that file
    remarks: list[str]  # for the summary


def terms_for(
    original: Notice | None, inputs: list[Notice], pretrained: bool, own: str | None, licence: str | None
) -> Terms:
    """`own` is the user's copyright notice, and `licence` their own terms."""
    everyone = [original, *inputs] if original else inputs
    ancestors = ["the base model"] * pretrained + [notice.family for notice in everyone if notice.is_ofl]
    if licence and ancestors:
        raise UsageError(
            f"This font must stay under the OFL, since it derives from {', '.join(dict.fromkeys(ancestors))}. "
            'Pass --licence "", or train without the base model on a --source and --companion of your own.'
        )
    foreign = [notice for notice in dict.fromkeys(everyone) if not notice.is_ofl]
    keeps_other = original is not None and not original.is_ofl
    notices = [*(notice.copyright for notice in everyone[:1] if original), own, *(n.copyright for n in inputs)]
    notices += [MODEL_NOTICE] * pretrained + [OFL_PARTS] * (keeps_other and bool(ancestors))
    copyright = "\n".join(dict.fromkeys(filter(None, notices)))

    is_ofl = not licence and not keeps_other
    stated, url = licence or (OFL if is_ofl else ""), OFL_URL if is_ofl else ""
    if original:
        stated, url = "\n".join(filter(None, [original.licence, licence])) or stated, original.url or url
    sections = [
        copyright,
        licence,
        *(f"{n.family}: {n.licence or 'see its own licence.'} {n.url}".strip() for n in foreign),
    ]
    if is_ofl or ancestors:
        sections.append((LICENCES / "OFL.txt").read_text(encoding="utf-8").strip())
    if pretrained:
        sections.append((LICENCES / "BASE-MODEL.txt").read_text(encoding="utf-8").strip())
    remarks = [
        f"{notice.family} does not say that it is under the OFL"
        + (", while the added glyphs are" if notice is original and ancestors else "")
        + ". Check its licence before you share this font."
        for notice in foreign
        if not licence
    ]
    text = "\n\n".join(filter(None, sections)) + "\n"
    return Terms(copyright, stated, url, "OFL.txt" if is_ofl else "LICENSE.txt", text, remarks)
