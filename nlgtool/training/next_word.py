"""A language model's loss: L = L_x + λ L_z (Yoshino et al., 2020, equation 15)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.config import TrainingSettings
from nlgtool.models.interface import Supplied
from nlgtool.models.language_model import LanguageModel
from nlgtool.runtime.kernels import softmax_loss
from nlgtool.text.vocabulary import PAD
from nlgtool.training.objective import Objective, Sums
from nlgtool.training.regularisation import strength_for
from nlgtool.training.windows import Window

_EXACT_FROM = 0.9  # The progress at which the whole softmax takes over from the sampled one.


class NextWord(Objective):
    def __init__(
        self,
        model: LanguageModel,
        settings: TrainingSettings,
        frequencies_V: Tensor,
        fine_tunes: bool = False,
    ):
        super().__init__()
        self.model, self._sampler, self.decays_to_start = model, None, fine_tunes
        self._tokens, self._full_dropout_epochs = int(frequencies_V.sum()), settings.full_dropout_epochs
        if 0 < settings.sampled_words < model.outcomes / 2:
            self._sampler = WordSampler(
                frequencies_V.to(model.bias) * (model.never == 0), settings.sampled_words
            )
            core, width = sum(weight.numel() for weight in model.core.parameters()), model.settings.width
            exact_cost = (core + model.outcomes * width) / (core + settings.sampled_words * width)
            self.relative_cost = _EXACT_FROM + (1 - _EXACT_FROM) * exact_cost

    def prepare_for(self, epochs: float) -> None:
        strength = strength_for(self._tokens, epochs, self._full_dropout_epochs, self.decays_to_start)
        self.model.scale_dropout(strength.dropout)
        self.decay_factor = strength.decay

    def forward(self, batch: Window, progress: float) -> Sums:
        model, (words_BT, tags_BT, scored_BT, goes_on, part, rows) = self.model, batch
        tokens = scored_BT.sum()
        if not self.training:
            nll = -model.log_probs(words_BT, None, scored_BT).sum()
            return Sums(nll, tokens, tokens, nll)
        supplied = None
        if model.core.tags and tags_BT is not None:
            supplied = Supplied(tags_BT[:, :-1], part.among_first(model.settings.own_tags, rows))
        carried = (goes_on and self.carried.get(part.number)) or model.core.start(len(words_BT))
        hidden_BTH, tag_logits, carried = model.read(words_BT[:, :-1], carried, supplied)
        self.carried[part.number] = {name: state.detach() for name, state in carried.items()}
        hidden_NH, targets_N = hidden_BTH.flatten(0, 1), words_BT[:, 1:].flatten()
        if self._sampler and progress < _EXACT_FROM:
            nll = self._sampler.loss(hidden_NH, *model.output_layer, targets_N)
        else:
            nll = softmax_loss(hidden_NH, *model.output_layer, targets_N)
        loss = nll
        if model.core.tags and tags_BT is not None:
            loss = nll + model.core.tags.loss(tag_logits, tags_BT[:, 1:]).sum()
        return Sums(loss, tokens, tokens, nll.detach())


class WordSampler:
    """Estimates the softmax's denominator from a sample of words, each weighted by its chance of being in it.

    Common words are in every sample. The draw is systematic, so its size is fixed and no word comes twice.
    """

    def __init__(self, frequencies_V: Tensor, count: int):
        weights = (frequencies_V.cpu().double() + 0.1) ** 0.55
        weights[PAD] = 0
        ranked = weights.sort(descending=True).values
        # With the first k words certain, the others share the remaining places in proportion.
        scales = (count - torch.arange(count)) / ranked.flip(0).cumsum(0).flip(0)[:count]
        chances = (weights * scales.max()).clamp(max=1)
        self._count, self._bounds = count, chances.cumsum(0)
        self._log_chances = chances.clamp_min(1e-9).log().to(frequencies_V)

    def loss(self, hidden_NH: Tensor, table_VH: Tensor, bias_V: Tensor, targets_N: Tensor) -> Tensor:
        points = torch.rand(1, dtype=torch.float64) + torch.arange(self._count)
        drawn = torch.searchsorted(self._bounds, points).clamp(max=len(bias_V) - 1).to(targets_N.device)
        words = F.pad(drawn, (1, 0), value=PAD)  # Column 0 is for a target that was not drawn.
        sampled, own = F.embedding(torch.cat([words, targets_N]), table_VH).split(
            [len(words), len(targets_N)]
        )
        columns = torch.zeros_like(bias_V, dtype=torch.long)
        columns[words] = torch.arange(len(words), device=words.device)
        exact = (hidden_NH * own).sum(-1) + bias_V[targets_N]
        return softmax_loss(
            hidden_NH, sampled, (bias_V - self._log_chances)[words], columns[targets_N], exact
        )
