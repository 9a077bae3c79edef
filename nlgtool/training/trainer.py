"""The one training loop. It knows an objective and its batches, and nothing of the task."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nlgtool.errors import UserError
from nlgtool.files import write_json_lines
from nlgtool.folders import CHECKPOINT_FILE, HISTORY_FILE
from nlgtool.observer import Observer, Sample, Validation
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.processes import Processes
from nlgtool.training.checkpoint import RunState, TensorGroups, save_checkpoint
from nlgtool.training.objective import Objective
from nlgtool.training.parts import BatchPart, BatchSource
from nlgtool.training.weights import Weights

_CHECKPOINT_SECONDS = 60
_MIN_VALIDATION_GAP = 25
_TIMED_SHARE = 0.05  # Of `--max-minutes`, spent finding the speed.
_MAX_REFUSED_STEPS = 50
_HOPELESS_LOSS = 30  # Far worse than guessing among all the words there are.
_DIVERGED = "training diverged. Start again with --overwrite and a lower rate: --set learning_rate=0.001."
_CARRIED = "carried-"
_TOKENS, _KEPT, _NLL, _SECONDS, _REFUSED = range(5)


@dataclass(frozen=True)
class Task:
    objective: Objective
    examples: int  # Pairs or windows, which decide the length of a run that has no limit.
    train: BatchSource[Any]
    valid: BatchSource[Any]
    samples: Callable[[], list[Sample]]


class Trainer:
    def __init__(
        self,
        task: Task,
        state: RunState,
        folder: Path,
        runtime: Runtime,
        processes: Processes,
        observer: Observer,
    ):
        self.task, self.state, self.folder = task, state, folder
        self.runtime, self.processes, self.observer = runtime, processes, observer
        self.settings = state.settings.training
        self.weights = Weights(task.objective, self.settings, task.objective.decays_to_start)
        self._module = processes.synchronised(task.objective)
        turns = self.settings.accumulate
        self._parts = [
            BatchPart(processes.rank * turns + turn, processes.count * turns) for turn in range(turns)
        ]
        self._step_seconds: list[float] = []

    def run(self, restored: TensorGroups | None = None) -> None:
        """Train to the end of the schedule or until validation stops improving, and keep the best weights."""
        state, schedule = self.state, self.state.schedule
        if restored:
            self._restore(restored)
        began, saved = time.perf_counter() - state.seconds, state.seconds
        with _deferred_interrupts() as interrupted:
            while state.step < schedule.last and not self._has_stalled():
                self._step()
                validates = state.step == schedule.last or self._is_validation_step()
                if validates:
                    self._validate()
                self.observer.stepped(state.step, schedule.last if schedule.settled else None)
                # Every process must decide alike, so they share one clock and one signal.
                seconds, stops = self.processes.sum(
                    [(time.perf_counter() - began) / self.processes.count, interrupted()]
                )
                state.seconds = seconds
                self._fit_time_limit()
                if validates or stops or seconds > saved + _CHECKPOINT_SECONDS:
                    self._save()
                    saved = seconds
                if stops:
                    raise KeyboardInterrupt
        self.weights.use_best()
        self.task.objective.eval()

    def _step(self) -> None:
        state, began = self.state, time.perf_counter()
        if not self.task.objective.training:
            self.task.objective.train()
        self.task.objective.prepare_for(state.schedule.last / len(self.task.train))
        counts = torch.stack([self._learn_from(part) for part in self._parts]).sum(0).tolist()
        tokens, kept, nll, seconds = self.processes.sum(
            [*counts, (time.perf_counter() - began) / self.processes.count]
        )
        began = time.perf_counter()
        # The processes' gradients arrive as their mean.
        if self.weights.update(
            self.processes.count / tokens,
            state.schedule.rate(state.step, self.settings.final_rate),
            state.step,
            self.task.objective.decay_factor,
        ):
            for index, total in ((_TOKENS, tokens), (_KEPT, kept), (_NLL, nll)):
                state.totals[index] += total
        else:
            state.totals[_REFUSED] += 1
            if state.totals[_REFUSED] > _MAX_REFUSED_STEPS:
                raise UserError(_DIVERGED)
        state.step += 1
        self._step_seconds.append(seconds + time.perf_counter() - began)
        state.totals[_SECONDS] += self._step_seconds[-1]

    def _learn_from(self, part: BatchPart) -> Tensor:
        step = self.state.step
        # Seeding each step makes resuming exact with no random state to store.
        seed = int(np.random.SeedSequence([self.settings.seed, step, part.number]).generate_state(1)[0])
        if self.runtime.device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)
        with self.processes.holding_back(self._module, part != self._parts[-1]):
            with self.runtime.autocast():
                sums = self._module(self.task.train.at(step, part), self.state.schedule.progress(step))
            sums.loss.backward()
        return torch.stack([total.detach().float() for total in (sums.tokens, sums.kept, sums.nll)])

    def _save(self) -> None:
        own = {
            f"{_CARRIED}{part}": {name: tensor.cpu().clone() for name, tensor in tensors.items()}
            for part, tensors in self.task.objective.carried.items()
        }
        carried = {name: tensors for groups in self.processes.gather(own) for name, tensors in groups.items()}
        if self.processes.is_leader:
            save_checkpoint(self.folder / CHECKPOINT_FILE, self.state, {**self.weights.tensors(), **carried})
            write_json_lines(self.folder / HISTORY_FILE, self.state.history)

    def _restore(self, groups: TensorGroups) -> None:
        self.weights.restore(groups)
        for part in self._parts:
            if tensors := groups.get(f"{_CARRIED}{part.number}"):
                on_device = {name: tensor.to(self.runtime.device) for name, tensor in tensors.items()}
                self.task.objective.carried[part.number] = on_device

    def _fit_time_limit(self) -> None:
        if self.state.schedule.settled:
            return
        limit, times = 60 * (self.settings.max_minutes or 0), self._step_seconds
        # The first steps are slow while kernels are chosen, and later phases of an objective cost more.
        spent, each = self.processes.sum(
            [sum(times) / self.processes.count, fmean(times[len(times) // 2 :]) / self.processes.count]
        )
        if spent >= _TIMED_SHARE * limit:
            cost = each * self.task.objective.relative_cost
            self.state.schedule.settle(self.state.step, limit - self.state.seconds, cost)

    def _is_validation_step(self) -> bool:
        """A long schedule is still checked every few epochs, so that a small corpus can stop early."""
        schedule = self.state.schedule
        gap = min((schedule.last - schedule.first) // self.settings.validations, 5 * len(self.task.train))
        since = self.state.step - (self.state.history[-1].step if self.state.history else 0)
        return _MIN_VALIDATION_GAP <= since >= gap and schedule.last - self.state.step > gap // 2

    def _held_out_loss(self) -> float:
        objective, batches = self.task.objective, self.task.valid
        with self.runtime.autocast():
            sums = [
                objective(batches.at(step), 1.0)
                for step in range(self.processes.rank, len(batches), self.processes.count)
            ]
        nll, kept = self.processes.sum([sum(float(s.nll) for s in sums), sum(float(s.kept) for s in sums)])
        return nll / kept

    def _validate(self) -> None:
        state, objective = self.state, self.task.objective.eval()
        lowest = min((entry.valid_loss for entry in state.history if entry.best), default=math.inf)
        with self.weights.averaged(), torch.no_grad():
            loss = self._held_out_loss()
            if not loss < _HOPELESS_LOSS and lowest == math.inf:
                raise UserError(_DIVERGED)
            best = loss < lowest if objective.is_judged_by_validation else state.step == state.schedule.last
            if best:
                self.weights.keep_as_best()
            samples = self.task.samples() if self.processes.is_leader else []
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
        self.observer.validated(entry)

    def _has_stalled(self) -> bool:
        history = self.state.history
        best = next((entry.step for entry in reversed(history) if entry.best), None)
        if best is None or not self.task.objective.is_judged_by_validation:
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
