"""The semantically conditioned LSTM (Wen et al., 2015), as in its benchmark."""

import math
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import WORD, Codec
from nlgtool.models.interface import Carried, GeneratorNetwork, Supplied, TokenScores, selected
from nlgtool.runtime.kernels import dropout, log_softmax, tanh, target_log_probs
from nlgtool.runtime.products import Linear, linear
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, SPECIALS, START, UNKNOWN

_ETA, _XI = 1e-4, 100.0
_NATS = math.log(10)  # The benchmark weighs these terms against a base-10 log loss.


class ReadingState(NamedTuple):
    carried: Carried

    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        return type(self)(selected(self.carried, records, parents_BK))


class ScLstm(GeneratorNetwork[ReadingState]):
    """A record is the set of its symbols: the act a, and the slots d that are still to be said."""

    place_of: Tensor  # For each id, its place in d, counted from 1; 0 if it is no slot.

    def __init__(self, settings: ModelSettings, codec: Codec):
        super().__init__(settings, codec)
        width = settings.width
        is_slot = torch.tensor(
            [is_symbol(piece) and piece not in SPECIALS for piece in codec.vocabulary.pieces]
        )
        self.register_buffer("place_of", is_slot.cumsum(0) * is_slot, persistent=False)
        self.slots = slots = int(is_slot.sum())
        self.words = nn.Embedding(self.vocabulary_size, width)
        self.output = Linear(width, self.vocabulary_size, bias=False)
        nn.init.normal_(self.words.weight, std=0.5)
        # Each gives i, f, o and the candidate, then r. The candidate does not read d.
        self.from_word = Linear(width, 4 * width + slots)
        self.from_hidden = Linear(width, 4 * width + slots, bias=False)
        self.gates_from_slots = Linear(slots, 3 * width, bias=False)
        self.reading_from_slots = Linear(slots, slots, bias=False)
        self.cell_from_act, self.cell_from_slots = (Linear(slots, width, bias=False) for _ in range(2))
        nn.init.constant_(self.from_word.bias[4 * width :], 3.0)  # Slots stay unread until there is a reason.

    def start(self, source_BSC: Tensor) -> ReadingState:
        places_BS = self.place_of[source_BSC[..., WORD]]
        act, slots = (
            self.bias.new_zeros(len(places), self.slots + 1).scatter_(1, places, 1.0)[:, None, 1:]
            for places in (places_BS[:, :1], places_BS[:, 1:])
        )
        from_act = self.cell_from_act(act).float()
        zeros = torch.zeros_like(from_act)
        return ReadingState({"hidden": zeros, "memory": zeros, "slots": slots, "act": from_act})

    def step(self, tokens_BK: Tensor, state: ReadingState) -> tuple[Tensor, ReadingState]:
        carried = self._advance(self._from_words(tokens_BK), state.carried)
        return log_softmax(self._logits(carried["hidden"])), ReadingState(carried)

    def score(
        self,
        source_BSC: Tensor,
        targets_BT: Tensor,
        calibrated_rows: int | None = None,
        tags: Supplied | None = None,
    ) -> TokenScores:
        states = [self.start(source_BSC).carried]
        for from_word in self._from_words(F.pad(targets_BT[:, :-1], (1, 0), value=START)).split(1, 1):
            states.append(self._advance(from_word, states[-1]))
        hidden_BTH = torch.cat([state["hidden"] for state in states[1:]], 1)
        log_prob = target_log_probs(self._logits(hidden_BTH), self._known(targets_BT))
        penalty = _reading_loss(torch.cat([state["slots"] for state in states], 1), targets_BT)
        return TokenScores(log_prob, log_prob, log_prob[:calibrated_rows], extra_loss=penalty)

    def _advance(self, from_word: Tensor, old: Carried) -> Carried:
        width = self.settings.width
        gates, candidate, reading = (
            (from_word + self.from_hidden(old["hidden"])).float().split([3 * width, width, self.slots], -1)
        )
        enter, forget, show = (gates + self.gates_from_slots(old["slots"])).sigmoid().chunk(3, -1)
        slots = (reading + self.reading_from_slots(old["slots"])).sigmoid() * old["slots"]
        memory = (
            forget * old["memory"] + enter * tanh(candidate) + tanh(old["act"] + self.cell_from_slots(slots))
        )
        return old | {"hidden": show * tanh(memory), "memory": memory, "slots": slots}

    def _from_words(self, tokens: Tensor) -> Tensor:
        return self.from_word(self._drop(self.words(self._known(tokens))))

    def _logits(self, hidden: Tensor) -> Tensor:
        return linear(self._drop(hidden), self.output.weight, self.bias)

    def _known(self, tokens: Tensor) -> Tensor:
        return tokens.where(tokens < self.vocabulary_size, UNKNOWN)

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.settings.dropout, self.training)


def _reading_loss(slots_BTD: Tensor, targets_BT: Tensor) -> Tensor:
    """|d_T| asks for everything, |d_1 - d_0| for nothing too early, and η Σ ξ^|Δd| for one at a time."""
    read_BTD = slots_BTD[:, :-1] - slots_BTD[:, 1:]
    at_once = _ETA * (read_BTD * math.log(_XI)).exp().sum(-1)
    too_early = F.pad(read_BTD[:, :1].sum(-1), (0, targets_BT.size(1) - 1))
    return _NATS * (at_once + too_early + slots_BTD[:, 1:].sum(-1) * (targets_BT == END))
