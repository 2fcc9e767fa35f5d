"""Learn the style from the prepared samples."""

import io
import random
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glyphforge import charset, recipes, resources, storage
from glyphforge.config import Settings
from glyphforge.errors import GlyphforgeError
from glyphforge.glyph import Take, is_ideograph, read_png
from glyphforge.report import Report, listed
from glyphforge.samples import Sample
from glyphforge.stages import audit, calibration, freshness
from glyphforge.workspace import MANIFEST, Workspace, read_manifest, write_manifest

if TYPE_CHECKING:
    import torch

    from glyphforge.imaging.raster import Rasteriser
    from glyphforge.ml.pairs import Pairs

PREVIEW = "preview.png"
PREVIEW_TEXT = "永东国爱风龙书春秋雪花夜江山明月"
VARIANT_WEIGHT = 0.3


def run(workspace: Workspace, settings: Settings) -> Report:
    samples_key = freshness.samples_fingerprint(workspace, settings)
    asked = [settings.method, settings.steps, settings.seconds, recipes.key_values(settings.tune), settings.holdout]
    fingerprint = storage.fingerprint(samples_key, asked, settings.base, settings.seed)
    manifest = read_manifest(workspace.model)
    if manifest.get("fingerprint") == fingerprint and weights_of(workspace).exists() and not settings.restart:
        return described(workspace, "The model is up to date.")

    from glyphforge.ml.devices import pick_device
    from glyphforge.ml.methods import method_named
    from glyphforge.ml.trainer import Course, seed_step, train

    device, method = pick_device(settings.device), method_named(settings.method)
    recipes.checked(method.Options, recipes.key_values(settings.tune), "--tune")
    source = audit.source_rasteriser(settings)
    samples = audit.audited(workspace, settings)
    lacking = sorted({s.char for s in samples if is_ideograph(s.char) and s.char not in source.face.characters})
    hanzi = [s for s in samples if is_ideograph(s.char) and s.char not in lacking]
    held_out = held_out_of(hanzi, settings.holdout)
    lessons = [sample for sample in hanzi if sample.teaches and sample.char not in held_out]
    if not lessons:
        raise GlyphforgeError(f"{workspace.samples} leaves no usable hanzi to learn from. Add samples with prepare.")

    steps, defaults = method.plan(len(lessons), device)
    options: Any = recipes.checked(method.Options, defaults | recipes.key_values(settings.tune), "--tune")
    steps = settings.steps or steps
    if settings.restart:
        workspace.checkpoint.unlink(missing_ok=True)
    calibration.calibrated(workspace, settings, samples)
    seed_step(settings.seed, -1, device)
    pairs = paired(lessons, source, method.UNWRITTEN, held_out, device)
    lesson = method.begin(pairs, options, settings.base or resources.BASE_MODEL)
    resumable = storage.fingerprint(fingerprint, steps, asdict(options))
    end = train(lesson, Course(steps, settings.seed, workspace.checkpoint, resumable, settings.seconds), device)

    fresh = workspace.checkpoint.with_name("finished.safetensors")
    method.finish(lesson, fresh)
    picture = preview(fresh, lessons, source, settings, device)
    description = {
        "method": settings.method,
        "options": asdict(options),
        "pretrained": settings.method == "diffusion",
        "learnt_from": samples_key,
        "samples": len(lessons),
        "held_out": held_out,
        "lacking": lacking,
        "steps": end.step,
        "seconds": round(end.seconds, 1),
        "device": device.type,
    }
    put_in_place(workspace, fresh, picture, fingerprint, description)
    done = f"Learnt {len(lessons):,} samples in {end.step:,} steps and {end.seconds:.0f} s on {device.type}."
    return audit.report(samples) + described(workspace, done)


def weights_of(workspace: Workspace) -> Path:
    manifest = read_manifest(workspace.model)
    if not manifest:
        raise GlyphforgeError(f"{workspace.root} has no model yet. Run `glyphforge train` first.")
    return workspace.inside(f"{workspace.model.name}/{manifest['weights']}")


def held_out_of(samples: list[Sample], count: int) -> str:
    """The same characters for every method and seed, so that their scores compare."""
    chars = sorted({sample.char for sample in samples}, key=lambda char: storage.digest(char.encode()))
    return "".join(chars[:count])


def paired(
    samples: list[Sample], source: "Rasteriser", unwritten: int, held_out: str, device: "torch.device"
) -> "Pairs":
    from glyphforge.ml.pairs import Pairs

    written = {*(sample.char for sample in samples), *held_out}
    others = [char for char in charset.by_frequency() if char in source.face.characters and char not in written]
    return Pairs.on(
        device,
        source.render([sample.char for sample in samples]),
        [read_png(sample.path) for sample in samples],
        [VARIANT_WEIGHT if sample.remark and sample.kept is None else 1.0 for sample in samples],
        source.render(others[:unwritten]),
    )


def preview(
    weights: Path, samples: list[Sample], source: "Rasteriser", settings: Settings, device: "torch.device"
) -> bytes:
    from glyphforge.imaging.contact import contact_sheet, png_bytes
    from glyphforge.ml.inspection import Inspector
    from glyphforge.ml.studio import Studio

    shown = random.Random(0).sample(samples, min(8, len(samples)))
    written = {sample.char for sample in samples}
    new = [char for char in PREVIEW_TEXT if char in source.face.characters and char not in written][:8]
    chars = [sample.char for sample in shown] + new
    studio = Studio(settings.method, weights, Inspector(resources.VERIFIER, source, device), settings.seed)
    drawings = studio.draw([Take(char) for char in chars])
    rows = [
        list(source.render(chars)),
        [read_png(io.BytesIO(d.png)) for d in drawings],
        [read_png(s.path) for s in shown],
    ]
    return png_bytes(contact_sheet(rows, captions=["source", "generated", "sample"]))


def put_in_place(workspace: Workspace, fresh: Path, picture: bytes, fingerprint: str, description: dict) -> None:
    """Weights are named by their content, so the manifest switches from the old model to the new in one write."""
    folder, old = workspace.model, read_manifest(workspace.model).get("weights")
    name = f"{storage.digest(fresh.read_bytes())}.safetensors"
    if old and old != name and weights_of(workspace).exists():
        for path in (weights_of(workspace), folder / MANIFEST):
            storage.write_bytes(folder / "previous" / path.name, path.read_bytes())
        remove_weights(folder / "previous", but=old)
    storage.write_bytes(folder / PREVIEW, picture)
    fresh.replace(folder / name)
    write_manifest(folder, fingerprint, weights=name, **description)
    remove_weights(folder, but=name)
    for path in [workspace.checkpoint, *workspace.checkpoint.parent.glob(".*.partial")]:
        path.unlink(missing_ok=True)


def remove_weights(folder: Path, but: str) -> None:
    for path in folder.glob("?" * 16 + ".safetensors"):
        if path.name != but:
            path.unlink()


def described(workspace: Workspace, headline: str) -> Report:
    manifest = read_manifest(workspace.model)
    summary = [headline]
    if manifest["lacking"]:
        summary.append(f"The source font lacks {listed(manifest['lacking'])}, so those samples taught nothing.")
    facts = {key: manifest[key] for key in ("method", "steps", "seconds", "held_out")} | {"model": workspace.model}
    return Report(facts, summary, [workspace.model / PREVIEW])
