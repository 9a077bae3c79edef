"""How hard a language model is held back from learning its training text by heart."""

import math
from typing import NamedTuple

# In tokens. A small text needs the whole of each setting in a long run, and a large one is hurt by it.
_SMALL_TEXT, _LARGE_TEXT = 100_000, 800_000
# What a large text needs at most, as shares of `full_dropout_epochs` and of the weight decay.
_DROPOUT_EPOCHS_IF_LARGE, _DECAY_IF_LARGE = 0.6, 0.5
# Up to here, decay also speeds up learning.
_FULL_DECAY_EPOCHS = 15
# In fine-tuning, decay pulls towards the starting weights. A small text must not outweigh them.
_PULL_IF_SMALL = 25


class Strength(NamedTuple):
    """What the dropout rates and the weight decay are multiplied by."""

    dropout: float = 1.0
    decay: float = 1.0


def strength_for(tokens: int, epochs: float, full_dropout_epochs: int, fine_tunes: bool) -> Strength:
    """Both settle as a run grows, so that further epochs come nearer to one model instead of a worse one."""
    if not full_dropout_epochs:
        return Strength()
    largeness = min(1, max(0, math.log(tokens / _SMALL_TEXT, _LARGE_TEXT / _SMALL_TEXT)))
    # Dropout slows learning, and few passes give little chance to overfit.
    dropout = epochs / full_dropout_epochs
    decay = max(_DECAY_IF_LARGE**largeness, min(1, _FULL_DECAY_EPOCHS / epochs))
    if fine_tunes:  # A trained model overfits a small text at once.
        dropout, decay = max(dropout, 1 - largeness), decay * _PULL_IF_SMALL ** (1 - largeness)
    return Strength(min(dropout, _DROPOUT_EPOCHS_IF_LARGE**largeness) ** 0.5, decay)
