"""The weights during a run: the optimiser's steps, their running average, and the best so far."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from nlgtool.config import TrainingSettings
from nlgtool.training.checkpoint import TensorGroups

_AVERAGE_EVERY = 4


class Weights:
    def __init__(self, module: nn.Module, settings: TrainingSettings):
        self._settings = settings
        self._live = dict(module.named_parameters())
        self._average, self._best = _copy(self._live), _copy(self._live)
        matrices = [weight for weight in self._live.values() if weight.dim() > 1]
        others = [weight for weight in self._live.values() if weight.dim() <= 1]
        groups: list[dict[str, Any]] = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
        self._optimiser = torch.optim.AdamW(
            groups,
            betas=(0.9, 0.98),
            weight_decay=settings.weight_decay,
            fused=True,
        )

    def update(self, loss: Tensor, rate: float, step: int) -> bool:
        """Take one step, unless the gradient is not finite."""
        self._optimiser.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self._live.values(), self._settings.clip_norm, foreach=True)
        if not norm.isfinite():
            return False
        for group in self._optimiser.param_groups:
            group["lr"] = self._settings.learning_rate * rate
        self._optimiser.step()
        if self._settings.averaging and step % _AVERAGE_EVERY == 0:
            count = step // _AVERAGE_EVERY
            share = 1 - min(self._settings.averaging, count / (count + 9))
            for name, average in self._average.items():
                average.lerp_(self._live[name].detach(), share)
        return True

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Let the module use the averaged weights for a while."""
        live = _copy(self._live)
        _assign(self._live, self._average if self._settings.averaging else live)
        try:
            yield
        finally:
            _assign(self._live, live)

    def keep_as_best(self) -> None:
        self._best = _copy(self._live)

    def use_best(self) -> None:
        _assign(self._live, self._best)

    def tensors(self) -> TensorGroups:
        moments = self._optimiser.state_dict()["state"]
        optimiser = {
            f"{index}.{name}": part for index, state in moments.items() for name, part in state.items()
        }
        return {
            "live": _copy(self._live),
            "average": self._average,
            "best": self._best,
            "optimiser": optimiser,
        }

    def restore(self, groups: TensorGroups) -> None:
        for name, weights in (("live", self._live), ("average", self._average), ("best", self._best)):
            _assign(weights, groups[name])
        moments: dict[int, dict[str, Tensor]] = {}
        for key, part in groups.get("optimiser", {}).items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = part
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _copy(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@torch.no_grad()
def _assign(weights: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, weight in weights.items():
        weight.copy_(values[name])
