"""The part-of-speech layer of Yoshino et al. (2020), and choosing tags without looking ahead."""

import torch
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.models.cells import Lstm
from nlgtool.runtime.kernels import target_log_probs
from nlgtool.runtime.products import Linear


class TagLayer(nn.Module):
    """hz_i = LSTM(emb z_i-1) (equation 7). The head reads hx_i (9, multitask) or hz_i (12, cascade)."""

    counts: Tensor  # How often each word had each tag in training.
    emission: Tensor

    def __init__(self, settings: ModelSettings, words: int, tags: int):
        super().__init__()
        width = settings.tag_width
        self.is_cascade, self._weight = settings.tags == "cascade", settings.tag_weight
        self._tells_apart = settings.mixes_tags
        self.embedding = nn.Embedding(2 * tags, width)
        self.lstm = Lstm(width, width)
        self.head = Linear(width if self.is_cascade else settings.cell_width or settings.width, tags)
        self.register_buffer("counts", torch.zeros(words, tags))
        self.register_buffer("emission", torch.zeros(words, tags), persistent=False)
        self.register_load_state_dict_post_hook(TagLayer._estimate_emission)  # type: ignore[no-untyped-call]

    def count(self, words: Tensor, tags: Tensor) -> None:
        self.counts.index_put_((words.long(), tags.long()), self.counts.new_ones(()), accumulate=True)
        self._estimate_emission()

    def embed(self, tags: Tensor, are_own: Tensor | bool) -> Tensor:
        return self.embedding(2 * tags + (are_own & self._tells_apart))

    def choose(self, tag_logits: Tensor, words: Tensor) -> Tensor:
        """The tag of a word that has just been read, by P(tag | history) · P(word | tag)."""
        return (tag_logits + self.emission[words]).argmax(-1)

    def loss(self, tag_logits: Tensor, tags: Tensor) -> Tensor:
        """λ L_z, for each token (equation 15)."""
        return -self._weight * target_log_probs(tag_logits, tags)

    def _estimate_emission(self, *_: object) -> None:
        """log P(word | tag). Each word gets one more count, spread over the tags as distinct words are."""
        openness = (self.counts > 0).sum(0) + 1e-3
        smoothed = self.counts + openness / openness.sum()
        self.emission = (smoothed / smoothed.sum(0)).log()
