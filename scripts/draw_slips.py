"""Draw one more sheet for pipelines/corpus/slips: draw_slips.py SHEET.webp SEED

The base generator runs as a diffusion sampler without guidance, in blends of its own styles, and takes one step without
its source. Glyphs that the verifier is already sure about are passed over. It prints the sheet's table for labels.toml.
"""

import random
import sys
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from glyphforge import charset, resources
from glyphforge.glyph import SIZE, is_ideograph
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.ml.denoiser import DRAFT_SIGMA, STATE, read_denoiser, to_state
from glyphforge.ml.devices import for_inference, to_ink, to_tensor
from glyphforge.ml.inspection import Inspector

CPU, ACROSS, DOWN, BATCH = torch.device("cpu"), 20, 15, 4
NEAT = ["tw-kai"] * 3 + ["wenkai", "yozfont"]
FREE = ["kouzan-mouhitsu"] * 3 + ["long-cang"] * 2 + ["aoyagi-soseki", "yuji-syuku", "tw-kai", "yozfont"]


def faltering(net, styles, source):
    neat, free = (net.styles[[styles.index(random.choice(names))]] for names in (NEAT, FREE))
    style = neat.lerp(free, random.uniform(0.4, 0.85))
    pose = [random.gauss(mean, 0.6) for mean in (0, 0, 0, 0.4)]
    controls = torch.tensor([[*pose, random.choice([-1, 0, 0, 1, 1, 1]), random.random()]])
    state = torch.randn(len(source), 1, STATE, STATE) * DRAFT_SIGMA * random.uniform(0.7, 1)
    for step, (sigma, following) in enumerate(pairwise([DRAFT_SIGMA, random.uniform(5.5, 10.5), 3.5, 1.3, 0])):
        deep = step < random.choice([2, 3])
        glyph = net(state * (step > 0), torch.tensor([sigma]), source * (step != 1), style, controls, deep).sigmoid()
        state = to_state(glyph).lerp(state, following / sigma)
    return glyph


def borderline(chars):
    net, styles = read_denoiser(resources.BASE_MODEL)
    net, inspector = for_inference(net, CPU), Inspector(resources.VERIFIER, Rasteriser(reference()), CPU)
    for start in range(0, len(chars), BATCH):
        source = to_tensor(inspector.source.render(some := chars[start : start + BATCH]), CPU)
        glyphs = faltering(net, styles, source)
        for char, ink, doubt in zip(some, to_ink(glyphs), inspector.scores(source, glyphs)[:, 0]):
            if -2.5 < doubt < 3.5:
                yield char, ink


if __name__ == "__main__":
    path, seed = Path(sys.argv[1]), int(sys.argv[2])
    random.seed(seed)
    torch.manual_seed(seed)
    hanzi = list(filter(is_ideograph, charset.named("gb2312").characters))
    chars, inks = zip(*islice(borderline(random.sample(hanzi, len(hanzi))), ACROSS * DOWN))
    paper = np.stack(inks).reshape(DOWN, ACROSS, SIZE, SIZE).swapaxes(1, 2).reshape(DOWN * SIZE, -1) < 128
    Image.fromarray(paper).save(path, lossless=True)
    print(f'[[sheet]]\npicture = "{path.name}"\ncharacters = "{"".join(chars)}"\nfaulty = ""\nunclear = ""')
