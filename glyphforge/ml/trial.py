"""Drawing some of the characters that have samples, to find the weight and the edges that match the hand's."""

import numpy as np
from torch import Tensor

from glyphforge.imaging.strokes import grain
from glyphforge.ml.denoiser import Denoiser
from glyphforge.ml.devices import to_ink
from glyphforge.ml.pairs import Pairs
from glyphforge.ml.sampling import drafted, finished, haze_of, noise_for, sharpened

PROBES = 32
BOLDNESSES, ROUGHNESSES = (-2.5, -0.3, 2.5), (0.5, 1.0)
PRINTED, SCANNED = 2.3, 3.7  # the `grain` of samples
ROUGHEST = 2.3  # the `grain` of drawn glyphs. With more noise than that, they look less like scans again


def usual_grain(glyphs: Tensor) -> float:
    return float(np.median([grain(ink) for ink in to_ink(glyphs)]))


class Trial:
    def __init__(self, net: Denoiser, pairs: Pairs) -> None:
        stride = -(-len(pairs) // PROBES)
        self.net, self.source, self.samples = net, pairs.sources[::stride] / 255, pairs.targets[::stride] / 255
        self.noise = noise_for([(index,) for index in range(len(self.source))], self.source.device)
        self.draft = drafted(net, self.source, self.noise, variation=0)

    def drawn(self, boldness: float, roughness: float) -> Tensor:
        return finished(self.net, self.source, sharpened(self.draft, boldness), self.noise, roughness)

    def boldness(self, roughness: float) -> float:
        """At which the glyphs hold as much ink as the samples."""
        inks = [float((self.drawn(boldness, roughness) > 0.5).sum()) for boldness in BOLDNESSES]
        return float(np.interp(float((self.samples > 0.5).sum()), inks, BOLDNESSES))

    def roughness(self) -> float:
        """From 0 for edges as smooth as print to 1 for those of scans. Heavy strokes need less for the same grain."""
        wanted = np.interp(usual_grain(self.samples), (PRINTED, SCANNED), (0, 1))
        if wanted <= ROUGHNESSES[0]:
            return round(float(wanted), 2)
        most = np.interp(ROUGHEST, [usual_grain(self.drawn(0, roughness)) for roughness in ROUGHNESSES], ROUGHNESSES)
        return round(float(min(wanted, most)), 2)

    def haze(self) -> float:
        return float(haze_of(self.draft).amax((1, 2, 3)).median())
