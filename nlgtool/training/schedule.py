"""How long a run lasts, and its learning rate at each step."""

import math

import msgspec

from nlgtool.config import TrainingSettings

LIMITS = ("epochs", "max_steps", "max_minutes")
_WARMUP_STEPS = 200
_MARGIN = 0.85  # Of the time left. The rest is for validation, saving and a machine that slows down.
_UNTIMED = 10**9


def batch_size_for(examples: int, settings: TrainingSettings, processes: int) -> int:
    """The rows of a whole step. A given size is each part's; one chosen here is shared out among them."""
    parts = processes * settings.accumulate
    return settings.batch_size * parts if settings.batch_size else max(8, parts, min(64, examples // 32))


class Schedule(msgspec.Struct):
    """A linear rise and a linear fall, from step `first` to step `last`."""

    first: int
    last: int
    # Until `--max-minutes` has become a step count, `last` is only a ceiling.
    settled: bool
    warmup: int

    @classmethod
    def plan(cls, settings: TrainingSettings, examples: int, steps_per_epoch: int, first: int) -> Schedule:
        limits = [settings.max_steps, settings.epochs and math.ceil(settings.epochs * steps_per_epoch)]
        suitable = round(settings.effort * math.sqrt(examples))
        last = int(min(filter(None, limits), default=_UNTIMED if settings.max_minutes else suitable))
        warmup = min(_WARMUP_STEPS, (min(last - first, suitable)) // 10 + 1)
        return cls(first, max(first, last), settings.max_minutes is None, warmup)

    def settle(self, step: int, seconds_left: float, seconds_per_step: float) -> None:
        """Turn the time limit into a step count."""
        self.last = min(self.last, step + max(1, int(_MARGIN * seconds_left / seconds_per_step)))
        self.warmup, self.settled = min(self.warmup, (self.last - self.first) // 10 + 1), True

    def progress(self, step: int) -> float:
        return (step - self.first) / max(1, self.last - self.first)

    def rate(self, step: int, final: float = 0.0) -> float:
        """The share of the peak learning rate."""
        rising = (step - self.first + 1) / self.warmup
        left = (self.last - step) / max(1, self.last - self.first - self.warmup)
        return min(rising, final + (1 - final) * left, 1.0)
