"""The language models of Yoshino et al. (2020): a core between a word table and a softmax."""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import Codec
from nlgtool.models.core import Core
from nlgtool.models.interface import Carried, Supplied, of_records, selected
from nlgtool.runtime.kernels import IMPOSSIBLE, dropout, log_softmax, steady_dropout
from nlgtool.runtime.products import linear, working_dtype
from nlgtool.text.vocabulary import END, PAD, START

_STEPS_AT_ONCE, _SCORES_AT_ONCE = 64, 1 << 23


class PromptState(NamedTuple):
    carried: Carried
    last_B1: Tensor  # The prompt's last word, which is read in place of the start mark.

    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        return type(self)(selected(self.carried, records, parents_BK), *of_records([self.last_B1], records))


class LanguageModel(nn.Module):
    never: Tensor  # Added to the bias, for the symbols that running text cannot hold.

    def __init__(self, settings: ModelSettings, codec: Codec):
        super().__init__()
        size, width = len(codec.vocabulary), settings.width
        # A tied table has the size that suits the softmax, which is small for an input.
        self.settings, self.input_scale = settings, 3.0 if settings.tied else 1.0
        self._strength = 1.0
        self.words = nn.Embedding(size, width)
        self.output = None if settings.tied else nn.Embedding(size, width)
        for table in filter(None, (self.words, self.output)):
            nn.init.normal_(table.weight, std=width**-0.5)
        self.core = Core(settings, size, len(codec.tags))
        self.bias = nn.Parameter(torch.zeros(size))
        never = torch.full((size,), IMPOSSIBLE).index_fill(0, torch.tensor(codec.vocabulary.outcomes), 0)
        self.register_buffer("never", never, persistent=False)

    @torch.no_grad()
    def start_from_frequencies(self, counts_V: Tensor) -> None:
        """Begin as a unigram model, which saves the first hundreds of steps."""
        log_counts = counts_V.log1p()
        self.bias.copy_(log_counts - log_counts.mean())

    def scale_dropout(self, strength: float) -> None:
        self._strength = strength
        self.core.set_dropout(strength * self.settings.dropout, strength * self.settings.recurrent_dropout)

    @property
    def outcomes(self) -> int:
        return int((self.never == 0).sum())

    @property
    def output_layer(self) -> tuple[Tensor, Tensor]:
        return (self.output or self.words).weight, self.bias + self.never

    def read(
        self, words_BT: Tensor, carried: Carried, supplied: Supplied | None = None
    ) -> tuple[Tensor, Tensor, Carried]:
        """After each word, the vector that predicts the next and the logits of its tag."""
        hidden_BTH, tag_logits, carried = self.core.sequence(
            self._embed(words_BT), words_BT, carried, supplied
        )
        if not self.core.narrow:
            hidden_BTH = steady_dropout(hidden_BTH, self._strength * self.settings.dropout, self.training)
        return hidden_BTH, tag_logits, carried

    def log_probs(self, words_BT: Tensor, tags_BT: Tensor | None, scored_BT: Tensor) -> Tensor:
        """Of the scored words, row by row. Without tags, the model chooses its own."""
        carried, states = self.core.start(len(words_BT)), []
        for start in range(0, words_BT.size(1) - 1, _STEPS_AT_ONCE):
            steps = slice(start, min(start + _STEPS_AT_ONCE, words_BT.size(1) - 1))
            supplied = None if tags_BT is None else Supplied(tags_BT[:, steps])
            hidden_BTH, _, carried = self.read(words_BT[:, steps], carried, supplied)
            states.append(hidden_BTH)
        layer, rows = self.output_layer, _SCORES_AT_ONCE // len(self.bias) + 1
        parts = zip(
            torch.cat(states, 1)[scored_BT].split(rows), words_BT[:, 1:][scored_BT].split(rows), strict=True
        )
        return torch.cat(
            [
                -F.cross_entropy(F.linear(hidden, *layer).float(), words, reduction="none")
                for hidden, words in parts
            ]
        )

    def start(self, prompts_BSC: Tensor) -> PromptState:
        """Each prompt follows the end of a line."""
        words_BS = F.pad(prompts_BSC[..., 0], (1, 0), value=END)
        carried = self.core.start(len(words_BS))
        lasts_B1 = (words_BS != PAD).sum(1, keepdim=True) - 1
        if prompts_BSC.size(1):
            for position, words_B1 in enumerate(words_BS[:, :-1].split(1, 1)):
                _, after = self.core.step(self._embed(words_B1), words_B1, carried)
                carried = {
                    name: part.where(position < lasts_B1[..., None], carried[name])
                    for name, part in after.items()
                }
        return PromptState(carried, words_BS.gather(1, lasts_B1))

    def step(self, tokens_BK: Tensor, state: PromptState) -> tuple[Tensor, PromptState]:
        words_BK = tokens_BK.where(tokens_BK != START, state.last_B1)
        hidden_BKH, carried = self.core.step(self._embed(words_BK), words_BK, state.carried)
        logits_BKV = linear(hidden_BKH, *self.output_layer)
        return log_softmax(logits_BKV), PromptState(carried, state.last_B1)

    def _embed(self, words: Tensor) -> Tensor:
        settings = self.settings
        scales = torch.full_like(self.bias, self.input_scale)
        # A tied table gets a dense gradient from the output anyway, and a sparse one is cheaper to add to it.
        vectors = F.embedding(words, self.words.weight, sparse=settings.tied)
        embedded = (
            vectors * dropout(scales, self._strength * settings.word_dropout, self.training)[words, None]
        )
        return steady_dropout(
            embedded.to(working_dtype(embedded)), self._strength * settings.input_dropout, self.training
        )
