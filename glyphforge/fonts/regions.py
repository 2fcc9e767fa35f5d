"""How fonts name and flag each region's glyph forms."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    language: str  # OpenType's tag
    code_page_bit: int  # in OS/2
    telltale: str  # a font with all of these serves the region
    windows_language: int  # of a localised name
    html_language: str
    in_family_names: str


REGIONS = {
    "sc": Region("ZHS ", 18, "们这说语际发经现", 0x804, "zh-Hans", "SC|CN|GB"),
    "tc": Region("ZHT ", 20, "們這說體學國裡嗎", 0x404, "zh-Hant", "TC|TW|Big5"),
    "jp": Region("JAN ", 17, "あア働込円駅気図", 0x411, "ja", "JP|J"),
}
