"""The two GANs against their papers: which weights each loss reaches, shapes, receptive fields and learning."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from glyphforge import recipes, resources
from glyphforge.fonts.reading import open_face
from glyphforge.imaging.raster import Rasteriser
from glyphforge.ml import trainer
from glyphforge.ml.methods import aegan, method_named, structure_gan
from glyphforge.ml.methods.gan_networks import Residual
from glyphforge.ml.methods.gan_painting import median_filtered
from glyphforge.ml.methods.gan_training import pixel_gap
from glyphforge.ml.pairs import Pairs

CPU = torch.device("cpu")
METHODS = "aegan", "structure-gan"
LATE = torch.tensor(0.75)


@pytest.fixture(scope="module")
def pairs():
    """A hand that writes the source font's strokes thinner and further right."""
    glyphs = Rasteriser(open_face(resources.SOURCE_FONT)).render("永山月中水日")
    targets = np.roll(ndimage.grey_erosion(glyphs[:4], (1, 5, 5)), 8, 2)
    return Pairs.on(CPU, glyphs[:4], list(targets), [1.0] * 4, glyphs[4:])


def lesson_of(name, pairs, paper=False, **tune):
    method = method_named(name)
    given = recipes.key_values(recipes.read_recipe(recipes.find(name))["tune"]) if paper else {}
    options = recipes.checked(method.Options, given | {"width": 2, "batch": 2} | tune, "test")
    torch.manual_seed(0)
    return method.begin(pairs, options, resources.BASE_MODEL)


def reached(lesson, loss):
    """The networks that get a gradient."""
    names, weights = zip(*lesson.named_parameters())
    gradients = torch.autograd.grad(loss, weights, retain_graph=True, allow_unused=True)
    return {name.split(".")[0] for name, gradient in zip(names, gradients) if gradient is not None and gradient.any()}


REACH = {
    "aegan": {
        "reconstruction": {"generator"},
        "guidance": {"generator"},
        "adversarial": {"generator"},
        "supervision": {"supervisor"},
        "discrimination": {"discriminator"},
    },
    "structure-gan": {
        "reconstruction": {"generator"},
        "adversarial": {"generator"},
        "local": {"generator"},
        "inverse": {"generator"},
        "discrimination": {"discriminator"},
        "local discrimination": {"local_discriminator"},
        "inverse training": {"inverse"},
    },
}


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("name", METHODS)
def test_each_loss_reaches_its_own_network_alone(pairs, name, paper):
    lesson = lesson_of(name, pairs, paper)
    assert {term: reached(lesson, loss) for term, loss in lesson.losses(LATE).items()} == REACH[name]


@pytest.mark.parametrize(
    ("name", "switch", "dropped"),
    [
        ("aegan", {"supervisor": False}, {"guidance", "supervision"}),
        ("aegan", {"adversarial": 0}, {"adversarial", "discrimination"}),
        ("structure-gan", {"adversarial": 0}, {"adversarial", "discrimination"}),
        ("structure-gan", {"local": 0}, {"local", "local discrimination"}),
        ("structure-gan", {"inverse": 0}, {"inverse", "inverse training"}),
    ],
)
def test_a_switch_drops_its_losses_and_its_network(pairs, name, switch, dropped):
    lesson, kept = lesson_of(name, pairs, **switch), REACH[name].keys() - dropped
    assert lesson.losses(LATE).keys() == kept
    assert {key.split(".")[0] for key, _ in lesson.named_parameters()} == set().union(*map(REACH[name].get, kept))


def test_the_inverse_loss_starts_halfway(pairs):
    lesson = lesson_of("structure-gan", pairs, paper=True)
    early = lesson.losses(torch.tensor(0.49))
    assert reached(lesson, early["inverse"]) == set()
    assert reached(lesson, early["inverse training"]) == {"inverse"}
    assert reached(lesson, lesson.losses(torch.tensor(0.5))["inverse"]) == {"generator"}


def test_unwritten_characters_meet_every_loss_but_reconstruction(pairs):
    unwritten = pairs.unwritten.float().requires_grad_()
    lesson = lesson_of("structure-gan", replace(pairs, unwritten=unwritten), paper=True)
    gradients = {
        term: torch.autograd.grad(loss, unwritten, retain_graph=True, allow_unused=True)[0]
        for term, loss in lesson.losses(LATE).items()
    }
    touched = {term for term, gradient in gradients.items() if gradient is not None and gradient.any()}
    assert touched == {"adversarial", "local", "inverse"}


def test_aegan_has_the_papers_shapes(pairs):
    lesson, glyphs = lesson_of("aegan", pairs, paper=True), pairs.sources / 255
    sides = []
    for net in lesson.generator, lesson.supervisor:
        for residual in (module for module in net.modules() if isinstance(module, Residual)):
            residual.register_forward_hook(lambda _, __, output: sides.append(output.shape[-1]))
        logits, features = net.with_features(glyphs)
        assert nn.Sequential(*net.encoder)(glyphs).shape[2:] == (1, 1)
        assert logits.shape == glyphs.shape
        assert [feature.shape[-1] for feature in features[: aegan.GUIDED_LEVELS]] == [128, 64, 32, 16]
    assert sides == [2, 4]
    assert len(lesson.discriminator) == 7 + 1
    assert lesson.discriminator(torch.cat([glyphs, glyphs], 1)).shape == (4, 1, 1, 1)


@pytest.mark.parametrize(("skips", "channels"), [("plain", 4), ("none", 2)])
def test_aegans_baselines(pairs, skips, channels):
    net = lesson_of("aegan", pairs, skips=skips).generator
    assert not any(isinstance(module, Residual) for module in net.modules())
    assert net.head.in_channels == channels
    assert net(pairs.sources / 255).shape == pairs.sources.shape


def test_aegan_flips_and_thresholds_pairs_alike(pairs):
    one = Pairs(pairs.sources[:1], pairs.sources[:1], pairs.weights[:1], pairs.unwritten)
    source, target = lesson_of("aegan", one, paper=True, batch=16).batch()
    upright = (one.sources[0] > 127).float()
    assert source.equal(target)
    assert {(glyph.equal(upright), glyph.equal(upright.flip(-1))) for glyph in source} == {(True, False), (False, True)}


def test_the_median_filter_is_exact():
    noise = np.random.default_rng(0).random((2, 1, 20, 20), np.float32)
    expected = ndimage.median_filter(noise, (1, 1, 3, 3), mode="constant")
    assert np.array_equal(median_filtered(torch.from_numpy(noise)), expected)


def test_the_patch_discriminator_gives_16_by_16_scores_of_47_pixels(pairs):
    net = lesson_of("structure-gan", pairs).discriminator
    glyph = torch.rand(1, 1, 256, 256, requires_grad=True)
    scores = nn.Sequential(*(module for module in net.modules() if isinstance(module, nn.Conv2d)))(glyph)
    assert scores.shape == net(glyph).shape == (1, 1, 16, 16)
    scores[0, 0, 8, 8].backward()
    assert glyph.grad[0, 0].any(0).sum() == glyph.grad[0, 0].any(1).sum() == 47


def test_one_patch_in_four_is_a_corner():
    torch.manual_seed(0)
    numbered = torch.arange(256 * 256.0).view(1, 1, 256, 256)
    patches = structure_gan.patches_of(numbered.repeat(40, 1, 1, 1)).view(40, 4, 64, 64)
    origins = [[divmod(int(patch[0, 0]), 256) for patch in four] for four in patches]
    assert {four[0] for four in origins} == {(0, 0), (0, 192), (192, 0), (192, 192)}
    assert len({origin for four in origins for origin in four[1:]}) > 100
    for patch, (top, left) in zip(patches[0], origins[0]):
        assert patch.equal(numbered[0, 0, top : top + 64, left : left + 64])


def test_blurred_patches_count_against_the_local_discriminator(pairs):
    patches = structure_gan.patches_of(pairs.targets / 255)
    on, off = (
        lesson_of("structure-gan", pairs, paper=True, blur=blur).local_losses(patches, patches) for blur in (1.5, 0)
    )
    assert on["local"] == off["local"]
    assert on["local discrimination"] > off["local discrimination"] + 0.1


def test_the_monitor_lowers_the_weight_of_another_form(pairs):
    monitor, picks = structure_gan.Monitor(4), torch.tensor([0, 1, 2, 3, 3])
    output, written = pairs.targets.roll(2, -1) / 255, pairs.targets[[0, 1, 2, 0]] / 255
    for _ in range(10):
        weights = monitor(picks, output[picks], written[picks])
    assert weights[:3].tolist() == [1, 1, 1]
    assert weights[3] < 0.5


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("name", METHODS)
def test_a_step_can_be_recorded_as_a_cuda_graph(pairs, name, paper):
    """It runs the same operations early and late, and none of them moves data between the device and Python."""

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            recordings[-1].append((operation.__name__, [arg.shape for arg in args if isinstance(arg, torch.Tensor)]))
            return operation(*args, **kwargs or {})

    lesson, recordings = lesson_of(name, pairs, paper, batch=4), []
    for done in torch.tensor([0.0, 0.1, 0.9]):
        recordings.append([])
        with Recorder():
            lesson.step(done)
    assert recordings[1] == recordings[2]
    operations = {operation.split(".")[0] for operation, _ in recordings[2]}
    assert not operations & {"_local_scalar_dense", "lift_fresh", "nonzero", "masked_select", "index_put_"}


@pytest.mark.parametrize("name", METHODS)
def test_resuming_is_exact(pairs, name, tmp_path, monkeypatch):
    course = trainer.Course(3, 0, tmp_path / "state.safetensors", "test")
    unbroken, broken, resumed = (lesson_of(name, pairs, batch=3) for _ in range(3))
    trainer.train(unbroken, course, CPU)

    def interrupted(done):
        if done > 0.5:
            raise KeyboardInterrupt
        return type(broken).step(broken, done)

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(broken, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(broken, course, CPU)
    trainer.train(resumed, course, CPU)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("name", METHODS)
def test_a_small_set_is_learnt(pairs, name, tmp_path):
    def overlap(glyphs):
        ours, theirs = glyphs > 0.5, pairs.targets > 127
        return (ours & theirs).sum() / (ours | theirs).sum()

    lesson, method = lesson_of(name, pairs, width=4, rate=0.01, warp=0), method_named(name)
    trainer.train(lesson, trainer.Course(50, 0, tmp_path / "state.safetensors", "test"), CPU)
    method.finish(lesson, tmp_path / "model.safetensors")
    paint, source = method.painter(tmp_path / "model.safetensors", CPU), pairs.sources / 255
    seeds = [(index,) for index in range(4)]
    with torch.inference_mode():
        glyphs = paint(source, seeds, 0, None).glyphs
        assert overlap(source) < 0.5
        assert overlap(glyphs) > 0.7
        assert paint(source[[0, 0, 0, 0]], seeds, 0, None).glyphs[0].equal(glyphs[0])
        assert not paint(source, seeds, 1, None).glyphs.equal(glyphs)


def test_a_blank_output_still_gets_a_gradient_from_l1():
    logits, target = torch.full((1, 1, 1, 2), -40.0, requires_grad=True), torch.tensor([[[[1.0, 0.0]]]])
    loss = pixel_gap(logits, target)
    loss.backward()
    assert loss.item() == 0.5
    assert logits.grad.flatten().tolist() == pytest.approx([-0.125, 0])
