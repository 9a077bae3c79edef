"""The weights during a run: the optimiser's steps, their running average, and the best so far."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from nlgtool.config import TrainingSettings
from nlgtool.errors import UserError
from nlgtool.training.checkpoint import TensorGroups

_AVERAGE_EVERY = 4
# Here a fused optimiser divides the gradients as it reads them, which saves a pass. On MPS it does not.
_SCALING_DEVICES = ("cpu", "cuda")


class Weights:
    def __init__(self, module: nn.Module, settings: TrainingSettings, decays_to_start: bool = False):
        self._settings = settings
        self._live = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self._average = _copy(self._live) if settings.averaging else {}
        self._best = dict[str, Tensor]()
        self._optimiser = _optimiser(self._live, settings)
        self._starts = {weight: weight.detach().clone() for weight in self._live.values() if decays_to_start}

    def update(self, scale: float, rate: float, step: int, decay_factor: float = 1.0) -> bool:
        """Step along the gradients times `scale`, unless they are not finite, and clear them."""
        gradients = [weight.grad for weight in self._live.values() if weight.grad is not None]
        squares = [torch.dot(flat, flat) for flat in map(torch.flatten, gradients)]
        norm = scale * math.sqrt(torch.stack(squares).sum())
        if math.isfinite(norm):
            self._scale(gradients, scale * min(1, self._settings.clip_norm / (norm + 1e-6)))
            self._step(rate, step, decay_factor)
        for weight in self._live.values():
            weight.grad = None
        return math.isfinite(norm)

    def _scale(self, gradients: list[Tensor], scale: float) -> None:
        if (device := gradients[0].device).type in _SCALING_DEVICES:
            self._optimiser.grad_scale = torch.tensor(1 / scale, device=device)  # type: ignore[attr-defined]
        else:
            torch._foreach_mul_(gradients, scale)

    @torch.no_grad()
    def _step(self, rate: float, step: int, decay_factor: float) -> None:
        for group in self._optimiser.param_groups:
            group["lr"], decay = group["peak"] * rate, group["decay"] * decay_factor
            group["weight_decay"] = 0.0 if self._starts else decay
            if self._starts and decay:  # Decay to zero would wear away what the first training taught.
                for weight in group["params"]:
                    weight.lerp_(self._starts[weight], min(1, group["lr"] * decay))
        self._optimiser.step()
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
        moments = self._optimiser.state_dict()["state"]
        optimiser = {
            f"{index}.{name}": part for index, state in moments.items() for name, part in state.items()
        }
        live = {name: weight.detach() for name, weight in self._live.items()}
        return {"live": live, "average": self._average, "best": self._best, "optimiser": optimiser}

    def restore(self, groups: TensorGroups) -> None:
        if any(weight.shape != groups["live"][name].shape for name, weight in self._live.items()):
            raise UserError("the checkpoint does not fit this model. Start again with --overwrite.")
        _assign(self._live, groups["live"])
        _assign(self._average, groups["average"] if self._average else {})
        self._best = dict(groups.get("best", {}))
        moments: dict[int, dict[str, Tensor]] = {}
        for key, part in groups.get("optimiser", {}).items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = part
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _optimiser(weights: Mapping[str, nn.Parameter], settings: TrainingSettings) -> torch.optim.Optimizer:
    """Vectors do not decay. The words' weights and a checkpoint's have rates of their own."""
    groups: dict[tuple[float, bool], dict[str, Any]] = {}
    for name, weight in sorted(weights.items(), key=lambda entry: entry[1].dim() < 2):
        peak = settings.pretrained_rate if ".pretrained." in name else settings.learning_rate
        peak *= settings.word_rate_factor if name.endswith(("words.weight", "model.bias")) else 1
        new = {"params": [], "peak": peak, "decay": settings.weight_decay * (weight.dim() > 1)}
        groups.setdefault((peak, weight.dim() > 1), new)["params"].append(weight)
    if settings.optimiser == "sgd":
        return torch.optim.SGD([group | {"decay": 0.0} for group in groups.values()], fused=True)
    return torch.optim.AdamW(list(groups.values()), betas=(0.9, 0.98), fused=True)


def _copy(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@torch.no_grad()
def _assign(weights: Mapping[str, Tensor], values: Mapping[str, Tensor]) -> None:
    for name, value in values.items():
        weights[name].copy_(value)
