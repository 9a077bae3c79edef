"""One-sided SOAP (Vyas et al., 2024): AdamW in the eigenbasis of each matrix's inputs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_BETAS = (0.9, 0.98)
_GRAM_EVERY, _BASIS_EVERY, _GRAM_SHARE = 4, 48, 0.1


class Soap(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], dtype: torch.dtype):
        """`dtype` is for the two rotations in each step."""
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                direction, scale = self._direction(weight.grad.to(self._dtype), self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"]).add_(
                    direction, alpha=-group["lr"] * scale
                )

    def _direction(self, gradient: Tensor, state: dict[str, Tensor]) -> tuple[Tensor, float]:
        if not state:
            eye = torch.eye(gradient.size(1), device=gradient.device)
            mean, square = eye.new_zeros(gradient.shape), eye.new_zeros(gradient.shape)
            state |= {"step": torch.zeros(()), "gram": 0 * eye, "basis": eye, "mean": mean, "square": square}
        step = int(state["step"].add_(1))
        is_early = step < _BASIS_EVERY and step.bit_count() == 1
        if step % _GRAM_EVERY == 0 or is_early:
            state["gram"].lerp_((gradient.T @ gradient).float(), _GRAM_SHARE)
        if step % _BASIS_EVERY == 0 or is_early:
            self._turn(state)
        basis = state["basis"].to(self._dtype)
        rotated = (gradient @ basis).float()
        state["mean"].lerp_(rotated, 1 - _BETAS[0])
        state["square"].mul_(_BETAS[1]).addcmul_(rotated, rotated, value=1 - _BETAS[1])
        normalised = torch.add(state["square"], 1e-20, out=rotated).rsqrt_().mul_(state["mean"])
        return normalised.to(self._dtype) @ basis.T, (1 - _BETAS[1] ** step) ** 0.5 / (1 - _BETAS[0] ** step)

    def _turn(self, state: dict[str, Tensor]) -> None:
        """Find the basis anew, and carry the moments over to it."""
        gram = state["gram"].cpu()
        gram = gram / gram.diagonal().mean().clamp_min(1e-30) + 1e-6 * torch.eye(len(gram))
        basis = torch.linalg.eigh(gram).eigenvectors.to(state["basis"].device)
        turn = state["basis"].T @ basis
        for name, matrix in (("mean", turn), ("square", turn.square())):
            state[name].copy_(state[name].to(self._dtype) @ matrix.to(self._dtype))
        state["basis"].copy_(basis)
