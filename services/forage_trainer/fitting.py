"""The loop that every model learns in: a time budget, early stopping on held-out loss, and checkpoints."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from forage.errors import Code, ForageError
from forage.trained.request import Plan
from forage.trained.store import Check
from forage_trainer.lesson import Lesson

log = logging.getLogger(__name__)

# Checks without a new best before learning stops.
_PATIENCE = 2
# With many examples, an epoch is too long to go unchecked.
_MOST_STEPS_UNCHECKED = 250
_CHECKPOINT = "checkpoint.safetensors"


def set_up_torch(threads: int, seed: int) -> torch.device:
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    # Narrow kernels give numbers so small that a CPU would handle them a hundred times slower.
    torch.set_flush_denormal(True)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Progress(BaseModel):
    step: int = 0
    seconds: float = 0
    checks: list[Check] = []
    # The training losses since the last check.
    recent: list[float] = []

    @property
    def checks_since_best(self) -> int:
        return len(self.checks) - 1 - int(np.argmin([check.held_out for check in self.checks]))


class Fitting:
    def __init__(self, lesson: Lesson[Any], plan: Plan, folder: Path, checkpoint_seconds: float) -> None:
        self._lesson, self._plan = lesson, plan
        self._checkpoint, self._checkpoint_seconds = folder / _CHECKPOINT, checkpoint_seconds
        self._weights = {name: p for name, p in lesson.network.named_parameters() if p.requires_grad}
        self._optimisers = lesson.optimisers()
        self._steps_an_epoch = math.ceil(len(lesson.training) / lesson.cases_a_step)
        self._best: dict[str, Tensor] = {}
        self._progress = Progress()

    def run(self, report: Callable[[float], None]) -> Progress:
        """Leave the network as it was at its best check. `report` gets the share of the budget spent."""
        if self._checkpoint.exists():
            self._resume()
        else:
            self._check()
        progress, saved = self._progress, time.monotonic()
        while self._spent() < 1 and progress.checks_since_best < _PATIENCE:
            started = time.monotonic()
            self._step()
            if progress.step % min(self._steps_an_epoch, _MOST_STEPS_UNCHECKED) == 0:
                self._check()
            progress.seconds += time.monotonic() - started
            if time.monotonic() - saved >= self._checkpoint_seconds:
                self._save()
                saved = time.monotonic()
            report(min(self._spent(), 1))
        if progress.recent:
            self._check()
        self._lesson.network.load_state_dict(self._best, strict=False)
        self._lesson.network.eval()
        return progress

    def _spent(self) -> float:
        steps = self._plan.epochs * self._steps_an_epoch
        return max(self._progress.seconds / self._plan.seconds, self._progress.step / steps) if steps else 1

    def _step(self) -> None:
        # Everything random follows from the step's number, so a resumed job goes the same way.
        lesson, seed, step = self._lesson, self._plan.seed, self._progress.step
        epoch, batch = divmod(step, self._steps_an_epoch)
        order = np.random.default_rng([seed, epoch]).permutation(len(lesson.training))
        cases = [lesson.training[number] for number in order[batch :: self._steps_an_epoch]]
        random = np.random.default_rng([seed, epoch, batch + 1])
        torch.manual_seed(random.integers(2**32))
        lesson.network.train()
        loss = lesson.loss(cases, random)
        torch.autograd.backward(loss)
        for optimiser in self._optimisers:
            optimiser.step()
            optimiser.zero_grad()
        self._progress.step += 1
        self._progress.recent.append(loss.item())

    @torch.no_grad()
    def _check(self) -> None:
        lesson, progress, random = self._lesson, self._progress, np.random.default_rng(self._plan.seed)
        lesson.network.eval()
        batches = _batches(lesson.held_out, lesson.cases_a_step)
        loss = sum(len(cases) * lesson.loss(cases, random).item() for cases in batches) / len(lesson.held_out)
        if not math.isfinite(loss + sum(progress.recent)):
            message = f"The loss is no longer a number at step {progress.step}. Try another `seed`."
            raise ForageError(Code.INTERNAL, message)
        check = Check(
            epoch=round(progress.step / self._steps_an_epoch, 2),
            training=round(float(np.mean(progress.recent)), 4) if progress.recent else None,
            held_out=round(loss, 4),
        )
        log.info("%s: %s", self._plan.model, check)
        progress.checks.append(check)
        progress.recent.clear()
        if not progress.checks_since_best:
            self._best = {name: weight.clone() for name, weight in self._weights.items()}

    def _save(self) -> None:
        tensors = {f"now/{name}": weight.detach() for name, weight in self._weights.items()}
        tensors |= {f"best/{name}": weight for name, weight in self._best.items()}
        for number, optimiser in enumerate(self._optimisers):
            for weight, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{weight}/{name}": torch.as_tensor(v) for name, v in state.items()}
        draft = self._checkpoint.with_suffix(".draft")
        save_file(tensors, draft, {"progress": self._progress.model_dump_json()})
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(self._checkpoint)

    def _resume(self) -> None:
        with safe_open(self._checkpoint, "pt") as file:
            self._progress = Progress.model_validate_json(file.metadata()["progress"])
        tensors = load_file(self._checkpoint)

        def under(prefix: object) -> dict[str, Tensor]:
            return {k.partition("/")[2]: v for k, v in tensors.items() if k.startswith(f"{prefix}/")}

        self._best = under("best")
        self._lesson.network.load_state_dict(under("now"), strict=False)
        for number, optimiser in enumerate(self._optimisers):
            states: dict[int, dict[str, Tensor]] = {}
            for key, value in under(number).items():
                weight, name = key.split("/")
                states.setdefault(int(weight), {})[name] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
        log.info("%s resumes at step %d", self._plan.model, self._progress.step)


def _batches(cases: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [cases[start : start + size] for start in range(0, len(cases), size)]
