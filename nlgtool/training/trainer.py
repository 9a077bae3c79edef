"""The one training loop. It knows an objective and its batches, and nothing of the task."""

import math
import signal
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from nlgtool.errors import UserError
from nlgtool.files import write_json_lines
from nlgtool.runtime.device import Runtime
from nlgtool.training.batches import Batches
from nlgtool.training.checkpoint import (
    CHECKPOINT_FILE,
    HISTORY_FILE,
    RunState,
    Sample,
    TensorGroups,
    Validation,
    save_checkpoint,
)
from nlgtool.training.objectives import Objective
from nlgtool.training.observer import Observer
from nlgtool.training.weights import Weights

_CHECKPOINT_SECONDS = 60
_MIN_VALIDATION_GAP = 25
_TIMED_SHARE = 0.05  # Of `--max-minutes`, spent finding the speed.
_MAX_REFUSED_STEPS = 50
_HOPELESS_LOSS = 30  # Far worse than guessing among all the words there are.
_DIVERGED = "training diverged. Start again with --overwrite and a lower rate: --set learning_rate=0.001."
_TOKENS, _KEPT, _NLL, _SECONDS, _REFUSED = range(5)


@dataclass(frozen=True)
class Task:
    objective: Objective
    train: Batches
    valid: Batches
    samples: Callable[[], list[Sample]]


class Trainer:
    def __init__(self, task: Task, state: RunState, folder: Path, runtime: Runtime, observer: Observer):
        self.task, self.state, self.folder, self.runtime, self.observer = (
            task,
            state,
            folder,
            runtime,
            observer,
        )
        self.settings = state.settings.training
        self.weights = Weights(task.objective, self.settings)
        self._step_seconds: list[float] = []

    def run(self, restored: TensorGroups | None = None) -> None:
        """Train to the end of the schedule or until validation stops improving, and keep the best weights."""
        state, schedule = self.state, self.state.schedule
        if restored:
            self.weights.restore(restored)
        began = time.perf_counter() - state.seconds
        saved = state.seconds
        with _deferred_interrupts() as interrupted:
            while state.step < schedule.last and not self._has_stalled():
                self._step()
                self._fit_time_limit()
                validates = state.step == schedule.last or self._is_validation_step()
                if validates:
                    self._validate()
                state.seconds = time.perf_counter() - began
                self.observer.stepped(state.step, schedule.last if schedule.settled else None)
                if validates or interrupted() or state.seconds > saved + _CHECKPOINT_SECONDS:
                    save_checkpoint(self.folder / CHECKPOINT_FILE, state, self.weights.tensors())
                    saved = state.seconds
                if interrupted():
                    raise KeyboardInterrupt
        write_json_lines(self.folder / HISTORY_FILE, state.history)
        self.weights.use_best()
        self.task.objective.eval()

    def _step(self) -> None:
        state, began = self.state, time.perf_counter()
        # Seeding each step makes resuming exact with no random state to store.
        seed = int(np.random.SeedSequence([self.settings.seed, state.step]).generate_state(1)[0])
        if self.runtime.device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)
        if not self.task.objective.training:
            self.task.objective.train()
        with self.runtime.autocast():
            sums = self.task.objective(self.task.train.at(state.step), state.schedule.progress(state.step))
        if self.weights.update(sums.loss / sums.tokens, state.schedule.rate(state.step), state.step):
            for index, total in ((_TOKENS, sums.tokens), (_KEPT, sums.kept), (_NLL, sums.nll)):
                state.totals[index] += float(total)
        else:
            state.totals[_REFUSED] += 1
            if state.totals[_REFUSED] > _MAX_REFUSED_STEPS:
                raise UserError(_DIVERGED)
        state.step += 1
        self._step_seconds.append(time.perf_counter() - began)
        state.totals[_SECONDS] += self._step_seconds[-1]

    def _fit_time_limit(self) -> None:
        limit = 60 * (self.settings.max_minutes or 0)
        if self.state.schedule.settled or sum(self._step_seconds) < _TIMED_SHARE * limit:
            return
        # The first steps are slow while kernels are chosen, and later phases of an objective cost more.
        seconds_per_step = statistics.fmean(self._step_seconds[len(self._step_seconds) // 2 :])
        self.state.schedule.settle(
            self.state.step, limit - self.state.seconds, seconds_per_step * self.task.objective.relative_cost
        )

    def _is_validation_step(self) -> bool:
        """A long schedule is still checked every few epochs, so that a small corpus can stop early."""
        schedule = self.state.schedule
        gap = min((schedule.last - schedule.first) // self.settings.validations, 5 * len(self.task.train))
        since = self.state.step - (self.state.history[-1].step if self.state.history else 0)
        return _MIN_VALIDATION_GAP <= since >= gap and schedule.last - self.state.step > gap // 2

    def _validate(self) -> None:
        state = self.state
        self.task.objective.eval()
        with self.weights.averaged(), torch.no_grad():
            with self.runtime.autocast():
                sums = [self.task.objective(batch, 1.0) for batch in self.task.valid]
            loss = sum(float(s.nll) for s in sums) / sum(float(s.kept) for s in sums)
            if not loss < _HOPELESS_LOSS and not any(entry.best for entry in state.history):
                raise UserError(_DIVERGED)
            final = state.schedule.progress(state.step) > self.task.objective.final_from
            best = final and loss < min(
                (entry.valid_loss for entry in state.history if entry.best), default=math.inf
            )
            if best:
                self.weights.keep_as_best()
            samples = self.task.samples()
        tokens, kept, nll, seconds, refused = state.totals
        entry = Validation(
            step=state.step,
            epoch=round(state.step / len(self.task.train), 2),
            seconds=round(state.seconds, 1),
            train_loss=nll / max(1, kept),
            valid_loss=loss,
            kept=kept / max(1, tokens),
            tokens_per_second=round(tokens / seconds),
            refused_steps=int(refused),
            best=best,
            samples=samples,
        )
        state.history.append(entry)
        state.totals = [0.0] * len(state.totals)
        write_json_lines(self.folder / HISTORY_FILE, state.history)
        self.observer.validated(entry)

    def _has_stalled(self) -> bool:
        history = self.state.history
        if (best := next((entry.step for entry in reversed(history) if entry.best), None)) is None:
            return False
        since = max(best, self.state.schedule.first)
        return sum(entry.step > since for entry in history) >= self.settings.patience


@contextmanager
def _deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Hold Ctrl-C and SIGTERM until the step ends, so that the checkpoint is of a whole step."""
    received = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: received.set()) for number in numbers}
    try:
        yield received.is_set
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
