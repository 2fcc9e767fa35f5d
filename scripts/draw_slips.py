"""Draw one more sheet for pipelines/corpus/slips, and print its table for labels.toml.

The base generator draws in blends of its own styles, and is made to slip in one of two ways. Glyphs that the verifier
is already sure about are passed over.
"""

import argparse
import random
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from glyphforge import charset, resources
from glyphforge.glyph import SIZE, is_ideograph
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.ml import faults, respacing
from glyphforge.ml.denoiser import DRAFT_SIGMA, STATE, read_denoiser, to_state
from glyphforge.ml.devices import for_inference, to_ink, to_tensor
from glyphforge.ml.examples import material_of
from glyphforge.ml.inspection import Inspector
from glyphforge.ml.sampling import finished, sharpened
from glyphforge.ml.verifier_lessons import with_strokes

CPU, ACROSS, DOWN, BATCH = torch.device("cpu"), 20, 15, 4
NEAT = ["tw-kai"] * 3 + ["wenkai", "yozfont"]
FREE = ["kouzan-mouhitsu"] * 3 + ["long-cang"] * 2 + ["aoyagi-soseki", "yuji-syuku", "tw-kai", "yozfont"]
CHANGES = faults.erased, faults.added, faults.broken, respacing.dropped, respacing.doubled, respacing.wedged


def faltering(net, source, controls):
    """A diffusion sampler without guidance, which takes one step without its source."""
    state = torch.randn(len(source), 1, STATE, STATE) * DRAFT_SIGMA * random.uniform(0.7, 1)
    for step, (sigma, following) in enumerate(pairwise([DRAFT_SIGMA, random.uniform(5.5, 10.5), 3.5, 1.3, 0])):
        given = state * (step > 0), torch.tensor([sigma]), source * (step != 1), net.styles, controls
        glyph = net(*given, deep=step < random.choice([2, 3])).sigmoid()
        state = to_state(glyph).lerp(state, following / sigma)
    return glyph


def misreading(net, source, controls):
    """The usual draft and finish, of a source with one stroke changed. The generator mends it, or leaves no scar."""
    rows = torch.arange(len(source))
    changed = random.choice(CHANGES)(material_of(*with_strokes(list(to_ink(source)), CPU), rows, rows.roll(1)))
    changed = changed[0] if isinstance(changed, tuple) else changed
    source = (3 * F.interpolate(changed, SIZE, mode="bicubic") - 1).clamp(0, 1)
    draft, noise = net.draft(source, net.styles, controls).sigmoid(), torch.randn(len(source), 1, STATE, STATE)
    return finished(net, source, sharpened(draft, random.uniform(-1, 1)), noise, random.choice([0, 0.5, 0.8]))


WAYS = {"faltering": (faltering, -3.2, 2.5), "misreading": (misreading, -4.2, 1.5)}  # with the doubts worth a label


def borderline(chars, slipping, lowest, highest):
    net, names = read_denoiser(resources.BASE_MODEL)
    net, inspector = for_inference(net, CPU), Inspector(resources.VERIFIER, Rasteriser(reference()), CPU)
    styles = dict(zip(names, net.styles.data))
    for start in range(0, len(chars), BATCH):
        source = to_tensor(inspector.source.render(some := chars[start : start + BATCH]), CPU)
        net.styles.data = styles[random.choice(NEAT)].lerp(styles[random.choice(FREE)], random.uniform(0.4, 0.9))[None]
        pose = [random.gauss(mean, 0.6) for mean in (0, 0, 0, 0.5)]
        glyphs = slipping(net, source, torch.tensor([[*pose, random.choice([-1, 0, 0, 1, 1, 1]), random.random()]]))
        for char, ink, doubt in zip(some, to_ink(glyphs), inspector.scores(source, glyphs)[:, 0]):
            if lowest < doubt < highest:
                yield char, ink


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path, help="such as 33.webp")
    parser.add_argument("way", choices=WAYS)
    parser.add_argument("seed", type=int)
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    hanzi = list(filter(is_ideograph, charset.named("gb2312").characters))
    tested = random.Random(7).sample(hanzi, 240)  # by benchmarks/real_faults.py
    pool = [char for char in random.sample(hanzi, len(hanzi)) if char not in tested]
    chars, inks = zip(*islice(borderline(pool, *WAYS[arguments.way]), ACROSS * DOWN))
    paper = np.stack(inks).reshape(DOWN, ACROSS, SIZE, SIZE).swapaxes(1, 2).reshape(DOWN * SIZE, -1) < 128
    Image.fromarray(paper).save(arguments.sheet, lossless=True)
    print(f'[[sheet]]\npicture = "{arguments.sheet.name}"\ncharacters = "{"".join(chars)}"\nfaulty = ""\nunclear = ""')
