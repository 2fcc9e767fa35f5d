"""How fonts name and flag each region's glyph forms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    language: str  # OpenType's tag
    code_page_bit: int  # in OS/2
    codec: str
    windows_language: int  # of a localised name
    html_language: str
    in_family_names: str


REGIONS = {
    "sc": Region("ZHS ", 18, "gb2312", 0x804, "zh-Hans", "SC|CN|GB"),
    "tc": Region("ZHT ", 20, "big5", 0x404, "zh-Hant", "TC|TW|Big5"),
    "jp": Region("JAN ", 17, "shift_jis", 0x411, "ja", "JP|J"),
}
