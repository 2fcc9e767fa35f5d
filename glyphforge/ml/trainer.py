"""The one training loop: seeding, progress, resuming, divergence and CUDA graphs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from glyphforge import progress
from glyphforge.errors import GlyphforgeError
from glyphforge.ml import distributed
from glyphforge.ml.devices import keep_freed_memory
from glyphforge.ml.weights import read_weights, write_weights

CHECKPOINT_SECONDS = 10
CHECKPOINT_SHARE = 0.03  # of the time, at most
EAGER_STEPS = 3  # a graph can be recorded only once kernels are chosen and optimiser state exists


class Lesson(nn.Module):
    """Something to train. All that it learns is in its parameters, its buffers and its optimisers."""

    optimisers: Sequence[torch.optim.Optimizer]
    replayable = True  # whether every step runs the same kernels, with nothing read back from the device

    def step(self, done: Tensor) -> Tensor:
        """Draw a batch with torch's global generator, learn from it and return the loss. `done` runs from 0 to 1."""
        raise NotImplementedError


@dataclass(frozen=True)
class Course:
    steps: int
    seed: int
    checkpoint: Path
    fingerprint: str  # a checkpoint of other data or settings is not resumed
    seconds: float | None = None  # train for this long instead of for `steps`
    title: str = "Training"


@dataclass
class Position:
    step: int = 0
    seconds: float = 0.0


def train(lesson: Lesson, course: Course, device: torch.device) -> Position:
    """Each step is seeded by its number, so a resumed run goes on exactly as an unbroken one."""
    if device.type == "cpu":
        keep_freed_memory()
    position, next_save = resume(lesson, course), time.monotonic() + CHECKPOINT_SECONDS
    done, loss = torch.zeros((), device=device), torch.zeros(())
    step, warm_from = stepper(lesson, done), position.step + (EAGER_STEPS + 1 if device.type == "cuda" else 0)
    total, unit = (round(course.seconds), "seconds") if course.seconds else (course.steps, "steps")

    def reached() -> float:
        return distributed.gathered(position.seconds)[0] if course.seconds else position.step

    shown = int(reached())
    with progress.track(f"{course.title} ({unit})", total, shown) as advance:
        while (now := reached()) < total:
            begun = time.monotonic()
            done.fill_(now / total)
            seed_step(course.seed, position.step, device)
            loss = step()
            position.step += 1
            if device.type == "cpu" or position.step % 8 == 0:  # reading the loss stalls a GPU
                require_finite([loss], position)
            if position.step > warm_from:  # compiling and recording are not training
                position.seconds += time.monotonic() - begun
            advance(int(now) - shown)
            shown = int(now)
            if (saving := time.monotonic()) > next_save:
                save(lesson, course, position, loss)
                next_save = saving + max(CHECKPOINT_SECONDS, (time.monotonic() - saving) / CHECKPOINT_SHARE)
    require_finite([loss, *lesson.parameters()], position)
    return position


def seed_step(seed: int, step: int, device: torch.device, alike: bool = False) -> None:
    """Processes draw different batches, but must start from weights that are `alike`."""
    mixed = hash((seed, step, 0 if alike else distributed.rank())) % 2**63
    if device.type == "cpu":
        torch.default_generator.manual_seed(mixed)
    else:
        torch.manual_seed(mixed)


def stepper(lesson: Lesson, done: Tensor) -> Callable[[], Tensor]:
    """On CUDA a step is launch-bound, so it is recorded once and replayed."""
    if not (done.is_cuda and lesson.replayable and distributed.size() == 1):
        return lambda: lesson.step(done)
    graph, stream, calls, loss = torch.cuda.CUDAGraph(), torch.cuda.Stream(), 0, done

    def step() -> Tensor:
        nonlocal calls, loss
        calls += 1
        if calls <= EAGER_STEPS:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                loss = lesson.step(done)
            torch.cuda.current_stream().wait_stream(stream)
            return loss
        if calls == EAGER_STEPS + 1:
            with torch.cuda.graph(graph, stream=stream):
                loss = lesson.step(done)
        graph.replay()
        return loss

    return step


def require_finite(tensors: list[Tensor], position: Position) -> None:
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise GlyphforgeError(
            f"Training diverged by step {position.step}; the last good model is untouched. "
            "Train again with a lower rate, as in --tune rate=0.0002."
        )


def save(lesson: Lesson, course: Course, position: Position, loss: Tensor) -> None:
    require_finite(list(lesson.parameters()), position)
    if distributed.rank() == 0:
        tensors = {f"lesson/{name}": tensor for name, tensor in lesson.state_dict().items()}
        for number, optimiser in enumerate(lesson.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": tensor for name, tensor in state.items()}
        write_weights(course.checkpoint, tensors, fingerprint=course.fingerprint, loss=float(loss), **vars(position))


def resume(lesson: Lesson, course: Course) -> Position:
    if not course.checkpoint.exists():
        return Position()
    tensors, description = read_weights(course.checkpoint)
    if description.get("fingerprint") != course.fingerprint:
        return Position()
    lesson.load_state_dict({name[7:]: tensor for name, tensor in tensors.items() if name.startswith("lesson/")})
    for number, optimiser in enumerate(lesson.optimisers):
        parameters = [p for group in optimiser.param_groups for p in group["params"]]
        for key, tensor in tensors.items():
            if key.startswith(f"{number}/"):
                _, index, name = key.split("/")
                parameter = parameters[int(index)]
                like = parameter if tensor.shape == parameter.shape else tensor  # fused kernels need its strides
                optimiser.state[parameter][name] = torch.empty_like(like, device=parameter.device).copy_(tensor)
    progress.console.print(f"Resuming at step {description['step']}.")
    return Position(description["step"], description["seconds"])
