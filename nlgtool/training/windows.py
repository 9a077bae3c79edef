"""Running text cut into rows: windows for training, and longer segments for scoring."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlgtool.encoding.arrays import Ids
from nlgtool.encoding.stream import Stream
from nlgtool.training.parts import WHOLE, BatchPart

# Scoring cuts a text at fixed places, so that no figure depends on a batch size.
SEGMENT, LEAD_IN = 1024, 128
_SEGMENTS_AT_ONCE = 64


class Window(NamedTuple):
    """The words and tags have one more column than `scored`: the word before the first target."""

    words_BT: Tensor
    tags_BT: Tensor | None
    scored_BT: Tensor
    goes_on: bool = False  # Whether each row follows the same row of the step before.
    part: BatchPart = WHOLE
    all_rows: int = 0


class Windows:
    """Each row reads on through the text, from a place that changes with the epoch."""

    def __init__(self, stream: Stream, rows: int, length: int, seed: int, device: torch.device):
        self._stream, self._rows, self._seed, self._device = stream, rows, seed, device
        self._length = min(length, len(stream))

    def __len__(self) -> int:
        return -(-len(self._stream) // (self._rows * self._length))

    def at(self, step: int, part: BatchPart = WHOLE) -> Window:
        (epoch, position), size = divmod(step, len(self)), len(self._stream)
        offset = np.random.default_rng([self._seed, epoch]).integers(size)
        starts = offset + np.arange(self._rows)[part.rows] * size // self._rows + position * self._length
        words, tags = _taken(
            self._stream, (starts[:, None] + np.arange(self._length + 1)) % size, self._device
        )
        return Window(
            words, tags, torch.ones_like(words[:, 1:], dtype=torch.bool), position > 0, part, self._rows
        )


class Segments:
    """Every token once, in order, each after at least `LEAD_IN` tokens of context if the text has them.

    With `at_most`, only about so many tokens, from segments spread over the text.
    """

    def __init__(self, stream: Stream, device: torch.device, at_most: int | None = None):
        self._stream, self._device = stream, device
        self._starts = np.arange(0, max(1, len(stream) - LEAD_IN), SEGMENT)
        if at_most and at_most < len(stream):
            self._starts = self._starts[np.linspace(0, len(self._starts) - 1, at_most // SEGMENT, dtype=int)]

    def __len__(self) -> int:
        return -(-len(self._starts) // _SEGMENTS_AT_ONCE)

    def at(self, step: int, part: BatchPart = WHOLE) -> Window:
        size, starts = len(self._stream), np.array_split(self._starts, len(self))[step][:, None]
        places = starts + np.arange(-1, min(size, LEAD_IN + SEGMENT))  # Place -1 is the last end mark.
        scored = (places[:, 1:] < size) & ((places[:, 1:] >= starts + LEAD_IN) | (starts == 0))
        words, tags = _taken(self._stream, places.clip(max=size - 1), self._device)
        return Window(words, tags, torch.from_numpy(scored).to(self._device))


def _taken(stream: Stream, places: Ids, device: torch.device) -> tuple[Tensor, Tensor | None]:
    words = torch.from_numpy(stream.tokens[places].astype(np.int64)).to(device)
    return words, None if stream.tags is None else torch.from_numpy(stream.tags[places].astype(np.int64)).to(
        device
    )
