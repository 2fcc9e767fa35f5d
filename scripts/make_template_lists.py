"""Write the order in which templates ask for characters, such that any first few hundred teach a hand well."""

from collections import Counter, defaultdict

import cv2
import numpy as np
import unihan
from make_charsets import write

from glyphforge import charset
from glyphforge.glyph import is_ideograph
from glyphforge.imaging.raster import Rasteriser, reference

# Between them, every kind of stroke but the one that only 凸 has and the one that only 鼎 has; then every layout.
FIRST = {
    "simplified": "永我心风九及乃马专好么长四也山没说那家凹一小" + "国问画区病这句树意品坐赢",
    "traditional": "永我心風九及乃馬弓好去長四也山沒說那家凹一小" + "國問幽區病這句樹意品坐贏",
}
SETS = {"simplified": "gb2312-level1", "traditional": "big5-common"}
LENGTH = 600
FADING = 0.1  # the worth of a radical that has been asked for once already


def typicality(chars: list[str], radicals: dict[str, str]) -> dict[str, float]:
    """How like the others of its radical each character looks: 河 shows the usual form of 水, and 泉 does not."""
    rasteriser, groups = Rasteriser(reference()), defaultdict(list)
    for char in chars:
        groups[radicals[char]].append(char)
    scores = {}
    for group in groups.values():
        pictures = [cv2.resize(ink, (24, 24), interpolation=cv2.INTER_AREA).ravel() for ink in rasteriser.render(group)]
        likeness = np.corrcoef([np.mean(pictures, 0), *pictures])[0, 1:]
        scores.update(zip(group, (likeness / likeness.max()) ** 2))
    return scores


def ordered(script: str) -> list[str]:
    """Greedily: familiar characters, with radicals that many others share, in a font's own mix of stroke counts."""
    wanted, fields = set(charset.named(SETS[script]).characters), unihan.fields("IRGSources")
    chars = [char for char in charset.by_frequency() if char in wanted and is_ideograph(char)]
    radicals = {char: fields["kRSUnicode"][char].split(".")[0] for char in chars}
    density = {char: int(fields["kTotalStrokes"][char].split()[0]) // 3 for char in chars}
    users, densities, typical = Counter(radicals.values()), Counter(density.values()), typicality(chars, radicals)
    worth = {char: users[radicals[char]] ** 0.8 * typical[char] / (900 + rank) for rank, char in enumerate(chars)}
    chosen = list(FIRST[script])
    while len(chosen) < LENGTH:
        asked, as_dense = Counter(map(radicals.get, chosen)), Counter(map(density.get, chosen))
        need = {band: (count / (as_dense[band] + 1)) ** 0.5 for band, count in densities.items()}
        scores = {char: worth[char] * need[density[char]] / (1 + asked[radicals[char]] / FADING) for char in worth}
        chosen.append(max((char for char in scores if char not in chosen), key=scores.__getitem__))
    return chosen


if __name__ == "__main__":
    for name in SETS:
        origin = "Unihan's kRSUnicode, kTotalStrokes and kHanyuPinlu"
        write(f"template-{name}.table", [f"What templates ask for, most telling first: by {origin}."], ordered(name))
