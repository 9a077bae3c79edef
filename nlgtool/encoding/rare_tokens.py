"""The words that a search need not score, since no record calls for them."""

import numpy as np

from nlgtool.encoding.arrays import Pairs, Ragged
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import Vocabulary

_RARE = 0.005  # Of the pairs.


def rare_tokens(pairs: Pairs, vocabulary: Vocabulary) -> tuple[int, ...]:
    """Those that hardly any text uses, even among the records that hold some one field, act or value."""
    from scipy.sparse import csr_array  # SciPy is slow to import.

    def presence(side: Ragged) -> csr_array:
        tokens = side.rows[:, 0].clip(max=len(vocabulary))
        shape = len(side), len(vocabulary) + 1
        return csr_array((np.ones(len(tokens), np.float32), tokens, side.offsets.copy()), shape) > 0

    held, used = (presence(side).astype(np.float32) for side in (pairs.sources, pairs.targets))
    together = (held.T @ used).tocoo()
    called_for = set(together.col[together.data >= _RARE * held.sum(0)[together.row]].tolist())
    return tuple(
        at for at, piece in enumerate(vocabulary.pieces) if not (at in called_for or is_symbol(piece))
    )
