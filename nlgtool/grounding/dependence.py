"""The one test of whether wording depends on a record."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
CAUTION = 2.5  # For a paraphrase, which unlike a condition lets a text pass that would not otherwise.


def dependence(
    inside: ArrayLike,
    uses: ArrayLike,
    meeting: ArrayLike,
    rows: ArrayLike,
    strength: ArrayLike,
    choice: ArrayLike = 0,
    caution: float = 0,
) -> Array:
    """The evidence, in nats, that wording keeps to the rows which meet a condition; 0 if it does not.

    Of `rows` that could have had the wording, `meeting` meet the condition. `uses` have the wording, and
    `inside` of those meet the condition. That share must go `strength` of the way from chance to all, even
    if it is `caution` standard errors lower.

    The evidence is Fisher's, how unlikely that split is by chance, less the `choice`: the log of the number
    of conditions that were as good a guess. It must reach the log of the rows. So a small table keeps a
    condition on less evidence, since losing a true one costs a wrong text, and keeping a false one a flag.
    """
    inside, uses, meeting, rows = (np.asarray(n, np.int64) for n in (inside, uses, meeting, rows))
    chance = meeting / np.maximum(rows, 1)
    is_strong = (
        (inside > 0) & (chance < 1) & (lift(inside, uses, chance, caution) >= np.asarray(strength) - 1e-9)
    )
    if not is_strong.any():
        return np.zeros(np.broadcast(is_strong, choice).shape)
    # Wording that stands twice in a text is used twice, so its uses may outnumber the rows.
    inside, outside = np.minimum(inside, meeting), np.minimum(uses - inside, rows - meeting)
    ways = log_choices(meeting, inside) + log_choices(rows - meeting, outside)
    evidence = log_choices(rows, inside + outside) - ways - np.asarray(choice)
    return np.where(is_strong & (evidence >= np.log(np.maximum(rows, 2))), evidence, 0.0)


def lift(hits: ArrayLike, trials: ArrayLike, chance: ArrayLike = 0, caution: float = CAUTION) -> Array:
    """How far a share goes from chance to all, at the lower end of Wilson's interval."""
    hits, trials, z = np.asarray(hits), np.maximum(trials, 1), caution
    spread = z * np.sqrt(np.maximum(hits * (trials - hits) / trials, 0) + z * z / 4)
    share = (hits + z * z / 2 - spread) / (trials + z * z)
    return np.asarray((share - chance) / np.maximum(1 - np.asarray(chance), 1e-9))


def log_choices(total: Array, chosen: Array) -> Array:
    total = np.maximum(total, 0)
    chosen = np.minimum(np.maximum(chosen, 0), total)
    table = _log_factorials(int(total.max(initial=0)).bit_length())
    return np.asarray(table[total] - table[chosen] - table[total - chosen])


@cache
def _log_factorials(bits: int) -> Array:
    return np.log(np.arange(1 << bits).clip(1)).cumsum()
