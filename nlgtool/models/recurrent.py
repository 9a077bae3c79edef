"""The recurrent generator: seq2seq, with copying and confidence as optional stages.

It follows section 2 of Tian et al. (2020): the logits are (a_t + h_t) · e_y, where a_t is Luong attention.
"""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import COPY_ID, FIELD, FIRST_FEATURE, WORD
from nlgtool.encoding.linearise import FEATURE_SIZE, FEATURES
from nlgtool.errors import unknown
from nlgtool.models.confidence import BaseLanguageModel, attention_score, calibrate, log_confidence
from nlgtool.models.core import Cell, Core
from nlgtool.models.encoders import ENCODERS
from nlgtool.models.interface import IMPOSSIBLE, Scores
from nlgtool.runtime.kernels import BLOCK, dropout, target_log_probs
from nlgtool.text.vocabulary import PAD, START


class Memory(NamedTuple):
    """What the hypotheses of a record share."""

    states_BSH: Tensor
    keys_BSH: Tensor
    padding_BS: Tensor  # Added to attention scores.
    words_BS: Tensor
    copy_ids_BS: Tensor


class RecurrentState(NamedTuple):
    memory: Memory
    carried: dict[str, Tensor]  # Each is [B, K, H].

    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        memory = self.memory if records is None else Memory(*(part[records] for part in self.memory))
        records = torch.arange(len(parents_BK), device=parents_BK.device) if records is None else records
        rows = (records[:, None] * self.carried["hidden"].size(1) + parents_BK).flatten()
        carried = {
            name: part.flatten(0, 1).index_select(0, rows).unflatten(0, parents_BK.shape)
            for name, part in self.carried.items()
        }
        return type(self)(memory, carried)

    def where(self, chosen_BK: Tensor, other: Self) -> Self:
        """This state where `chosen`, and the other elsewhere."""
        carried = {
            name: part.where(chosen_BK[..., None], other.carried[name]) for name, part in self.carried.items()
        }
        return type(self)(self.memory, carried)


class Readout(NamedTuple):
    """All that the next token's distribution depends on."""

    hidden_BNH: Tensor
    attention_BNH: Tensor
    weights_BNS: Tensor
    base_BNH: Tensor  # Empty without a base language model.

    def at(self, positions_BN: Tensor) -> "Readout":
        return Readout(*(part.take_along_dim(positions_BN[..., None], 1) for part in self))


class RecurrentGenerator(nn.Module):
    def __init__(self, settings: ModelSettings, vocabulary_size: int, fields: int):
        super().__init__()
        if settings.encoder not in ENCODERS:
            raise unknown("encoder", settings.encoder, ENCODERS)
        width = settings.width
        self.settings, self.vocabulary_size = settings, vocabulary_size
        self.words = nn.Embedding(vocabulary_size, width)
        self.features = nn.EmbeddingBag(len(FEATURES) * FEATURE_SIZE + fields + 1, width, mode="sum")
        nn.init.normal_(self.words.weight, std=width**-0.5)
        nn.init.normal_(self.features.weight, std=0.5 * width**-0.5)
        self.encoder = ENCODERS[settings.encoder](settings)
        self.keys = nn.Linear(width, width, bias=False)
        self.bridge = nn.Linear(width, 2 * width)
        self.core = Core(width * (1 + settings.input_feeding), width)
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))
        self.mixer = (
            nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
            if settings.mixer
            else None
        )
        self.gate = nn.Linear(2 * width, 1) if settings.copy else None
        self.base = BaseLanguageModel(vocabulary_size, settings) if settings.confidence else None
        self.kappa = nn.Parameter(torch.zeros(())) if settings.confidence else None

    def start(self, source_BSC: Tensor) -> RecurrentState:
        words_BS, real_BS = source_BSC[..., WORD], source_BSC[..., WORD] != PAD
        offsets = torch.arange(len(FEATURES) + 1, device=words_BS.device) * FEATURE_SIZE
        features = torch.cat([source_BSC[..., FIRST_FEATURE:], source_BSC[..., FIELD, None]], -1) + offsets
        embedded = self.words(words_BS) + self.features(features.flatten(0, 1)).unflatten(0, words_BS.shape)
        states_BSH = self.encoder(self._drop(embedded * self.settings.width**0.5), real_BS)
        keys_BSH = self.keys(states_BSH) * self.settings.width**-0.5
        mean_B1H = ((real_BS / real_BS.sum(1, keepdim=True))[:, None]).to(states_BSH.dtype) @ states_BSH
        hidden, memory = self.bridge(mean_B1H).chunk(2, -1)
        carried = {"hidden": hidden.tanh(), "memory": memory}
        if self.settings.input_feeding:
            carried["attention"] = torch.zeros_like(hidden)
        if self.base:
            carried["base_hidden"], carried["base_memory"] = (
                part.to(hidden) for part in self.base.start(len(hidden))
            )
        padding_BS = torch.where(real_BS, 0, IMPOSSIBLE)
        return RecurrentState(
            Memory(states_BSH.to(keys_BSH.dtype), keys_BSH, padding_BS, words_BS, source_BSC[..., COPY_ID]),
            carried,
        )

    def step(self, tokens_BK: Tensor, state: RecurrentState) -> tuple[Tensor, RecurrentState]:
        readout, state = self.advance(tokens_BK, state)
        return self._distribution(readout, state.memory), state

    def score(self, source_BSC: Tensor, targets_BT: Tensor, calibrated_rows: int | None = None) -> Scores:
        """Score whole texts in one pass."""
        state = self.start(source_BSC)
        return self.score_readout(self.read(targets_BT, state), state.memory, targets_BT, calibrated_rows)

    def advance(self, tokens_BK: Tensor, state: RecurrentState) -> tuple[Readout, RecurrentState]:
        """Equation 2: h_t = RNN(h_t-1, [e_y; a_t-1]), where a_t-1 is there only with input feeding."""
        old, (inputs, words) = state.carried, self._embed(tokens_BK, state.memory)
        if self.settings.input_feeding:
            inputs = torch.cat([inputs, old["attention"]], -1)
        cell = self.core.step(inputs, Cell(old["hidden"], old["memory"]))
        attention, weights = self._attend(cell.hidden, state.memory)
        carried = cell._asdict() | ({"attention": attention} if self.settings.input_feeding else {})
        if self.base:
            base = self.base.core.step(self.base.embed(words), Cell(old["base_hidden"], old["base_memory"]))
            carried["base_hidden"], carried["base_memory"] = base
        readout = Readout(cell.hidden, attention, weights, carried.get("base_hidden", weights[..., :0]))
        return readout, RecurrentState(state.memory, carried)

    def read(self, text_BT: Tensor, state: RecurrentState) -> Readout:
        """The readout before each token of a text."""
        previous_BT = F.pad(text_BT[:, :-1], (1, 0), value=START)
        if self.settings.input_feeding:
            readouts = []
            for tokens_B1 in previous_BT.split(1, 1):
                readout, state = self.advance(tokens_B1, state)
                readouts.append(readout)
            return Readout(*(torch.cat(parts, 1) for parts in zip(*readouts, strict=True)))
        inputs, words = self._embed(previous_BT, state.memory)
        hidden = self.core.sequence(inputs, Cell(state.carried["hidden"], state.carried["memory"]))
        attention, weights = self._attend(hidden, state.memory)
        if not self.base:
            return Readout(hidden, attention, weights, weights[..., :0])
        base = self.base.core.sequence(self.base.embed(words), self.base.start(len(words)))
        return Readout(hidden, attention, weights, base)

    def score_readout(
        self, readout: Readout, memory: Memory, targets_BN: Tensor, calibrated_rows: int | None = None
    ) -> Scores:
        """Score one token at each readout. Calibration needs whole distributions, so it can be limited."""
        log_gate, log_copy_gate = self._log_gates(readout)
        in_record_BNS, words_BN = self._locate(targets_BN, memory)
        log_prob = target_log_probs(self._logits(readout), words_BN) + log_gate
        copy_share = None
        if self.gate:
            copied = _safe_log((readout.weights_BNS * in_record_BNS).sum(-1)) + log_copy_gate
            log_prob = torch.logaddexp(log_prob.where(targets_BN < self.vocabulary_size, IMPOSSIBLE), copied)
            copy_share = (copied - log_prob).detach().exp()
        score = attention_score(readout.attention_BNH, readout.hidden_BNH, log_gate)
        attended = readout.weights_BNS.argmax(-1)
        if not self.base:
            return Scores(log_prob, score, attended, copy_share, None, log_prob, log_prob[:calibrated_rows])
        base_log_prob = target_log_probs(
            F.linear(readout.base_BNH, self.base.words.weight, self.base.bias), words_BN
        )
        rows = slice(calibrated_rows)
        calibrated = log_prob[rows]
        if calibrated_rows != 0:
            leading = (
                Readout(*(part[rows].detach() for part in readout)),
                Memory(*(part[rows] for part in memory)),
            )
            outputs = (targets_BN if self.gate else words_BN)[rows, :, None]
            calibrated = self._distribution(*leading).gather(-1, outputs)[..., 0]
        confidence = log_confidence(score, log_prob, base_log_prob)
        return Scores(log_prob, score, attended, copy_share, base_log_prob, confidence, calibrated)

    def _distribution(self, readout: Readout, memory: Memory) -> Tensor:
        """P̃ = p_gen · P + (1 - p_gen) · Σ β, over the vocabulary and the record's tokens; then calibrated."""
        size, copy_ids_BNS = self.vocabulary_size, memory.copy_ids_BS[:, None].expand_as(readout.weights_BNS)
        extra = copy_ids_BNS.size(-1) + -(size + copy_ids_BNS.size(-1)) % BLOCK
        with torch.no_grad():
            log_gate, log_copy_gate = self._log_gates(readout)
            log_probs = F.pad(self._logits(readout), (0, extra), value=IMPOSSIBLE).float().log_softmax(-1)
            if self.gate:
                same_BSS = memory.copy_ids_BS[:, :, None] == memory.copy_ids_BS[:, None]
                with torch.autocast(same_BSS.device.type, enabled=False):
                    copied = _safe_log(readout.weights_BNS @ same_BSS.float()) + log_copy_gate[..., None]
                log_probs += log_gate[..., None]
                log_probs.scatter_(
                    -1, copy_ids_BNS, torch.logaddexp(log_probs.gather(-1, copy_ids_BNS), copied)
                )
            if not self.base or self.kappa is None:
                return log_probs
            base = F.linear(readout.base_BNH, self.base.words.weight, self.base.bias).float().log_softmax(-1)
            # A token outside the vocabulary has the base probability of the symbol that stands in for it.
            own = base.gather(
                -1,
                F.pad(memory.words_BS, (0, extra - copy_ids_BNS.size(-1)))[:, None].expand(
                    -1, base.size(1), -1
                ),
            )
            score = attention_score(readout.attention_BNH, readout.hidden_BNH, log_gate)
            confidence = log_confidence(score[..., None], log_probs, torch.cat([base, own], -1))
        return calibrate(log_probs, confidence, self.kappa)

    def _embed(self, tokens_BN: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """The decoder's input, and the tokens as vocabulary ids."""
        in_record_BNS, words_BN = self._locate(tokens_BN, memory)
        inputs = (self.words(words_BN) * self.settings.width**0.5).to(memory.states_BSH.dtype)
        if self.settings.read_copied:  # Tells the decoder what it has said, with no step loop.
            shares = in_record_BNS / in_record_BNS.sum(-1, keepdim=True).clamp_min(1)
            inputs = torch.baddbmm(inputs, shares.to(inputs.dtype), memory.states_BSH)
        return self._drop(inputs), words_BN

    def _locate(self, tokens_BN: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        own = memory.words_BS.gather(
            1, (tokens_BN - self.vocabulary_size).clamp(0, memory.words_BS.size(1) - 1)
        )
        words_BN = tokens_BN.where(tokens_BN < self.vocabulary_size, own)
        return tokens_BN[..., None] == memory.copy_ids_BS[:, None], words_BN

    def _attend(self, hidden_BNH: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Equation 1. The same weights serve for copying."""
        weights_BNS = ((hidden_BNH @ memory.keys_BSH.mT).float() + memory.padding_BS[:, None]).softmax(-1)
        return weights_BNS.to(memory.states_BSH.dtype) @ memory.states_BSH, weights_BNS

    def _logits(self, readout: Readout) -> Tensor:
        vector_BNH = readout.attention_BNH + readout.hidden_BNH
        if self.mixer:  # A sum alone cannot ask "is this in the record, and not yet said?"
            vector_BNH = vector_BNH + self.mixer(torch.cat([readout.attention_BNH, readout.hidden_BNH], -1))
        return F.linear(self._drop(vector_BNH), self.words.weight, self.bias)

    def _log_gates(self, readout: Readout) -> tuple[Tensor, Tensor]:
        """log p_gen and log (1 - p_gen), in fp32."""
        if not self.gate:
            always = readout.weights_BNS.new_zeros(readout.weights_BNS.shape[:2])
            return always, always + IMPOSSIBLE
        logit = self.gate(torch.cat([readout.attention_BNH, readout.hidden_BNH], -1))[..., 0].float()
        return F.logsigmoid(logit), F.logsigmoid(-logit)

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.settings.dropout, self.training)


def _safe_log(probabilities: Tensor) -> Tensor:
    return probabilities.clamp_min(1e-30).log()
