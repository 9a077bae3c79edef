"""How hard a language model is held back from learning its training text by heart."""

import math
from typing import NamedTuple

# In tokens. A small text needs the whole of each setting in a long run, and a large one is hurt by it.
_SMALL_TEXT, _LARGE_TEXT = 100_000, 800_000
# What a large text needs at most, as shares of `full_dropout_epochs` and of the weight decay.
_DROPOUT_EPOCHS_IF_LARGE, _DECAY_IF_LARGE = 0.6, 0.5
# Up to here, decay also speeds up learning.
_FULL_DECAY_EPOCHS = 15
# On a text of so many tokens, fine-tuning pulls towards the starting weights with the plain weight decay.
_OUTWEIGHS_START = 4_000_000


class Strength(NamedTuple):
    """What the dropout rates and the weight decay are multiplied by."""

    dropout: float = 1.0
    decay: float = 1.0


def strength_for(tokens: int, epochs: float, full_dropout_epochs: int, fine_tunes: bool) -> Strength:
    """Both settle as a run grows, so that further epochs come nearer to one model instead of a worse one."""
    pull = math.sqrt(_OUTWEIGHS_START / tokens) if fine_tunes else 1.0
    if not full_dropout_epochs:
        return Strength(decay=pull)
    largeness = min(1, max(0, math.log(tokens / _SMALL_TEXT, _LARGE_TEXT / _SMALL_TEXT)))
    # Dropout slows learning, and few passes give little chance to overfit.
    dropout = min(_DROPOUT_EPOCHS_IF_LARGE**largeness, epochs / full_dropout_epochs) ** 0.5
    decay = max(_DECAY_IF_LARGE**largeness, min(1, _FULL_DECAY_EPOCHS / epochs))
    return Strength(dropout, decay * pull)
