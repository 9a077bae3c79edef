"""The weights during a run: the optimiser's steps, their running average, and the best so far."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from nlgtool.config import TrainingSettings
from nlgtool.training.checkpoint import TensorGroups
from nlgtool.training.soap import Soap

_AVERAGE_EVERY = 4


class Weights:
    def __init__(self, module: nn.Module, settings: TrainingSettings, dtype: torch.dtype = torch.float32):
        self._settings = settings
        self._live = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self._average, self._best = _copy(self._live) if settings.averaging else {}, dict[str, Tensor]()
        self._optimisers = _optimisers(module, self._live, settings, dtype)

    def update(self, scale: float, rate: float, step: int) -> bool:
        """Step along the gradients times `scale`, unless they are not finite, and clear them."""
        gradients = [weight.grad for weight in self._live.values() if weight.grad is not None]
        squares = [torch.dot(flat, flat) for flat in map(torch.flatten, gradients)]
        norm = scale * math.sqrt(torch.stack(squares).sum())
        if math.isfinite(norm):
            torch._foreach_mul_(gradients, scale * min(1, self._settings.clip_norm / (norm + 1e-6)))
            self._step(rate, step)
        for weight in self._live.values():
            weight.grad = None
        return math.isfinite(norm)

    def _step(self, rate: float, step: int) -> None:
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate
            optimiser.step()
        if step % _AVERAGE_EVERY == 0:
            count = step // _AVERAGE_EVERY
            share = 1 - min(self._settings.averaging, count / (count + 9))
            for name, average in self._average.items():
                average.lerp_(self._live[name].detach(), share)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Let the module use the averaged weights for a while."""
        live = _copy(self._live) if self._average else {}
        _assign(self._live, self._average)
        try:
            yield
        finally:
            _assign(self._live, live)

    def keep_as_best(self) -> None:
        self._best = _copy(self._live)

    def use_best(self) -> None:
        _assign(self._live, self._best)

    def tensors(self) -> TensorGroups:
        moments = {
            group: {
                f"{index}.{name}": part
                for index, state in optimiser.state_dict()["state"].items()
                for name, part in state.items()
            }
            for group, optimiser in self._optimisers.items()
        }
        live = {name: weight.detach() for name, weight in self._live.items()}
        return {"live": live, "average": self._average, "best": self._best, **moments}

    def restore(self, groups: TensorGroups) -> None:
        _assign(self._live, groups["live"])
        _assign(self._average, groups["average"] if self._average else {})
        self._best = dict(groups.get("best", {}))
        for group, optimiser in self._optimisers.items():
            moments: dict[int, dict[str, Tensor]] = {}
            for key, part in groups.get(group, {}).items():
                index, name = key.split(".")
                moments.setdefault(int(index), {})[name] = part
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


def _optimisers(
    module: nn.Module, weights: Mapping[str, nn.Parameter], settings: TrainingSettings, dtype: torch.dtype
) -> dict[str, torch.optim.Optimizer]:
    """Vectors do not decay, a checkpoint's weights have their own rate, and SOAP leaves tables to AdamW."""
    tables = {part.weight for part in module.modules() if isinstance(part, nn.Embedding | nn.EmbeddingBag)}
    groups: dict[tuple[bool, bool, bool], dict[str, Any]] = {}
    for name, weight in sorted(weights.items(), key=lambda entry: entry[1].dim() < 2):
        is_matrix, is_pretrained = weight.dim() > 1, ".pretrained." in name
        rotates = settings.optimiser == "soap" and is_matrix and not is_pretrained and weight not in tables
        peak = settings.pretrained_rate if is_pretrained else settings.learning_rate
        new = {"params": [], "peak": peak, "weight_decay": settings.weight_decay * is_matrix}
        groups.setdefault((rotates, is_matrix, is_pretrained), new)["params"].append(weight)
    plain, rotated = (
        [group for key, group in groups.items() if key[0] is wanted] for wanted in (False, True)
    )
    if settings.optimiser == "sgd":
        return {"optimiser": torch.optim.SGD(plain, foreach=True)}
    adam = torch.optim.AdamW(plain, betas=(0.9, 0.98), fused=True)
    return {"optimiser": adam, "soap": Soap(rotated, dtype)} if rotated else {"optimiser": adam}


def _copy(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@torch.no_grad()
def _assign(weights: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, value in values.items():
        weights[name].copy_(value)
