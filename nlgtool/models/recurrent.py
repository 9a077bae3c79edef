"""The recurrent generator: seq2seq, with copying, confidence and tags as optional stages.

It follows section 2 of Tian et al. (2020): the logits are (a_t + h_t) · e_y, where a_t is Luong attention.
"""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import CHECKPOINT_ID, COPY_ID, FIELD, FIRST_FEATURE, WORD, Codec
from nlgtool.encoding.linearise import FEATURE_SIZE, FEATURES
from nlgtool.models.attention import AdditiveScores, Memory, attend
from nlgtool.models.cells import CellState, Lstm
from nlgtool.models.checkpoints import Builder
from nlgtool.models.confidence import BaseLanguageModel, attention_score, calibrate, log_confidence
from nlgtool.models.copying import Gate, first_places, mix_in_copies, safe_log
from nlgtool.models.core import Core
from nlgtool.models.encoders import Embedded, build_encoder
from nlgtool.models.input_gates import InputGates
from nlgtool.models.interface import Carried, GeneratorNetwork, Supplied, TokenScores, of_records, selected
from nlgtool.runtime.kernels import IMPOSSIBLE, dropout, exp, log_softmax, softmax, target_log_probs
from nlgtool.runtime.products import Linear, linear, working_dtype
from nlgtool.text.tagsets import BOUNDARY
from nlgtool.text.vocabulary import PAD, START


class RecurrentState(NamedTuple):
    memory: Memory
    carried: Carried
    # Only a search has these. The gates need a core that is one LSTM.
    input_gates: InputGates | None = None
    scored_BV: Tensor | None = None  # The words that share the probability.

    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        memory = Memory(*of_records(self.memory, records))
        carried = selected(self.carried, records, parents_BK)
        scored_BV = None if self.scored_BV is None else of_records([self.scored_BV], records)[0]
        return type(self)(memory, carried, self.input_gates and self.input_gates.select(records), scored_BV)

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
    tag_logits_BNZ: Tensor  # Empty without tags.

    def at(self, positions_BN: Tensor) -> Readout:
        return Readout(*(part.take_along_dim(positions_BN[..., None], 1) for part in self))


class RecurrentGenerator(GeneratorNetwork[RecurrentState]):
    def __init__(self, settings: ModelSettings, codec: Codec, build: Builder | None = None):
        super().__init__(settings, codec)
        width, vocabulary_size = settings.width, self.vocabulary_size
        self.words = nn.Embedding(vocabulary_size, width)
        self.features = nn.EmbeddingBag(
            len(FEATURES) * FEATURE_SIZE + len(codec.fields) + 1, width, mode="sum"
        )
        nn.init.normal_(self.words.weight, std=width**-0.5)
        nn.init.normal_(self.features.weight, std=0.5 * width**-0.5)
        self.encoder = build_encoder(settings, codec, build)
        self.keys = Linear(width, width, bias=False)
        self.field_keys = Linear(width, width, bias=False) if settings.attention == "dual" else None
        self.additive = AdditiveScores(width) if settings.attention == "additive" else None
        self.bridge = Linear(width, 2 * (settings.cell_width or width))
        self.core = Core(settings, vocabulary_size, len(codec.tags), context=width * settings.input_feeding)
        self.mixer = (
            nn.Sequential(Linear(2 * width, width), nn.ReLU(), Linear(width, width))
            if settings.mixer
            else None
        )
        self.gate = Linear(2 * width, 1) if settings.copy else None
        self.base = BaseLanguageModel(vocabulary_size, settings) if settings.confidence else None
        self.kappa = nn.Parameter(torch.zeros(())) if settings.confidence else None

    def start(self, source_BSC: Tensor) -> RecurrentState:
        memory = self._encode(source_BSC)
        mean_B1H = _mean_states(source_BSC[:, None, :, WORD] != PAD, memory)
        hidden, cell_memory = self.bridge(mean_B1H).chunk(2, -1)
        carried = self.core.start(len(hidden))
        if self.settings.input_feeding:
            carried["attention"] = torch.zeros_like(mean_B1H)
        if self.base:
            carried["base_hidden"], carried["base_memory"] = self.base.start(len(hidden))
        carried = {name: part.to(hidden) for name, part in carried.items()}
        return RecurrentState(memory, carried | {"hidden": hidden.tanh(), "memory": cell_memory})

    def start_search(self, source_BSC: Tensor, scored_BV: Tensor) -> RecurrentState:
        state = self.start(source_BSC)
        if self.settings.read_copied and (lstm := self.core.lone_lstm):
            in_record_BSS, _ = self._locate(state.memory.copy_ids_BS, state.memory)
            gates = InputGates.of(lstm, self.words.weight, _mean_states(in_record_BSS, state.memory))
            state = state._replace(input_gates=gates)
        return state._replace(scored_BV=scored_BV)

    @property
    def can_fuse(self) -> bool:
        """Whether it has the shape that `decoding.fused` knows."""
        has_stages = self.gate and self.mixer and self.settings.read_copied and not self.additive
        return bool(has_stages and self.core.lone_lstm)

    def step(self, tokens_BK: Tensor, state: RecurrentState) -> tuple[Tensor, RecurrentState]:
        readout, state = self.advance(tokens_BK, state)
        return self._distribution(readout, state.memory, state.scored_BV), state

    def score(
        self,
        source_BSC: Tensor,
        targets_BT: Tensor,
        calibrated_rows: int | None = None,
        tags: Supplied | None = None,
    ) -> TokenScores:
        state = self.start(source_BSC)
        return self.score_readout(
            self.read(targets_BT, state, tags), state.memory, targets_BT, calibrated_rows, tags
        )

    def advance(
        self, tokens_BK: Tensor, state: RecurrentState, tags: Supplied | None = None
    ) -> tuple[Readout, RecurrentState]:
        """Equation 2: h_t = RNN(h_t-1, [e_y; a_t-1]), where a_t-1 is there only with input feeding."""
        old, (in_record_BKS, words) = state.carried, self._locate(tokens_BK, state.memory)
        if state.input_gates and isinstance(lstm := self.core.lstm, Lstm):
            cell = lstm.recur(
                state.input_gates.at(words, in_record_BKS), CellState(old["hidden"], old["memory"])
            )
            hidden, carried = cell.hidden, cell._asdict()
        else:
            inputs = self._embed(words, in_record_BKS, state.memory)
            inputs = torch.cat([inputs, old["attention"]], -1) if self.settings.input_feeding else inputs
            hidden, carried = self.core.step(inputs, words, old, tags)
        attention, weights = attend(hidden, state.memory, self.additive)
        if self.settings.input_feeding:
            carried["attention"] = attention
        if self.base:
            base = self.base.step(words, CellState(old["base_hidden"], old["base_memory"]))
            carried["base_hidden"], carried["base_memory"] = base
        optional = (carried.get(name, weights[..., :0]) for name in ("base_hidden", "tag_logits"))
        return Readout(hidden, attention, weights, *optional), state._replace(carried=carried)

    def read(self, text_BT: Tensor, state: RecurrentState, tags: Supplied | None = None) -> Readout:
        """The readout before each token of a text."""
        previous_BT = F.pad(text_BT[:, :-1], (1, 0), value=START)
        tags = tags and tags._replace(tags_BT=F.pad(tags.tags_BT[:, :-1], (1, 0), value=BOUNDARY))
        if self.settings.input_feeding:
            readouts = []
            for step, tokens_B1 in enumerate(previous_BT.split(1, 1)):
                readout, state = self.advance(
                    tokens_B1, state, tags and tags._replace(tags_BT=tags.tags_BT[:, step, None])
                )
                readouts.append(readout)
            return Readout(*(torch.cat(parts, 1) for parts in zip(*readouts, strict=True)))
        in_record_BTS, words = self._locate(previous_BT, state.memory)
        inputs = self._embed(words, in_record_BTS, state.memory)
        hidden, tag_logits, _ = self.core.sequence(inputs, words, state.carried, tags)
        hidden = hidden.contiguous()
        attention, weights = attend(hidden, state.memory, self.additive)
        return Readout(
            hidden, attention, weights, self.base.read(words) if self.base else weights[..., :0], tag_logits
        )

    def score_readout(
        self,
        readout: Readout,
        memory: Memory,
        targets_BN: Tensor,
        calibrated_rows: int | None = None,
        tags: Supplied | None = None,
    ) -> TokenScores:
        """Score one token at each readout."""
        (logits_BNV, gate), weights_BNS = self._outputs(readout), readout.weights_BNS
        in_record_BNS, words_BN = self._locate(targets_BN, memory)
        log_prob = target_log_probs(logits_BNV, words_BN) + gate.generate_BN
        copy_share = tag = tag_loss = None
        if self.gate:
            copied = safe_log((weights_BNS * in_record_BNS).sum(-1)) + gate.copy_BN
            log_prob = torch.logaddexp(log_prob.where(targets_BN < self.vocabulary_size, IMPOSSIBLE), copied)
            copy_share = (copied - log_prob).detach().exp()
        if self.core.tags:
            tag = self.core.tags.choose(readout.tag_logits_BNZ, words_BN)
            tag_loss = self.core.tags.loss(readout.tag_logits_BNZ, tags.tags_BT) if tags else None
        score, rows = _attention_score(readout, gate), slice(calibrated_rows)
        attended = weights_BNS.argmax(-1)
        scores = TokenScores(
            log_prob, log_prob, log_prob[rows], score, attended, copy_share, None, tag, tag_loss
        )
        if not self.base:
            return scores
        if calibrated_rows != 0:
            leading = Readout(*(part[rows].detach() for part in readout))
            whole = self._distribution(leading, Memory(*(part[rows] for part in memory)))
            outputs = (targets_BN if self.gate else words_BN)[rows, :, None]
            scores = scores._replace(calibrated=whole.gather(-1, outputs)[..., 0])
        base_log_prob = target_log_probs(self.base.logits(readout.base_BNH), words_BN)
        confidence = log_confidence(score, log_prob.exp(), base_log_prob.exp())
        return scores._replace(base_log_prob=base_log_prob, log_confidence=confidence)

    def _encode(self, source_BSC: Tensor) -> Memory:
        words_BS, scale = source_BSC[..., WORD], self.settings.width**0.5
        features = torch.cat([source_BSC[..., FIRST_FEATURE:CHECKPOINT_ID], source_BSC[..., FIELD, None]], -1)
        features = features + torch.arange(len(FEATURES) + 1, device=words_BS.device) * FEATURE_SIZE
        dtype = working_dtype(self.bias)
        fields_BSH = self.features(features.flatten(0, 1)).to(dtype).unflatten(0, words_BS.shape) * scale
        embedded = self._drop(torch.add(fields_BSH, self.words(words_BS).to(dtype), alpha=scale))
        states_BSH = self.encoder(Embedded(embedded, fields_BSH, words_BS != PAD, source_BSC))
        keys_BSH = self.keys(states_BSH)
        # Dual attention renormalises a product of two softmaxes, which adds their scores.
        if self.field_keys:
            keys_BSH = keys_BSH + self.field_keys(fields_BSH)
        keys_BSH = keys_BSH if self.additive else keys_BSH / scale
        padding_BS = torch.where(words_BS != PAD, 0, IMPOSSIBLE)
        ids_BS = source_BSC[..., COPY_ID]
        firsts_BS = first_places(ids_BS, self.vocabulary_size)
        return Memory(states_BSH.to(keys_BSH.dtype), keys_BSH, padding_BS, words_BS, ids_BS, firsts_BS)

    def _distribution(self, readout: Readout, memory: Memory, scored_BV: Tensor | None = None) -> Tensor:
        """Over the vocabulary and the record's tokens. Only κ takes a gradient."""
        size, length = self.vocabulary_size, memory.words_BS.size(1)
        with torch.no_grad():
            logits_BNV, gate = self._outputs(readout)
            log_probs_BNW = log_softmax(_among(logits_BNV, scored_BV), extra=length)
            if self.gate:
                mix_in_copies(log_probs_BNW, gate, readout.weights_BNS, memory)
            if not self.base or self.kappa is None:
                return log_probs_BNW
            base_BNW = softmax(_among(self.base.logits(readout.base_BNH), scored_BV), extra=length)
            # A token outside the vocabulary has the base probability of the symbol that stands in for it.
            stand_ins_BNS = memory.words_BS[:, None].expand_as(readout.weights_BNS)
            base_BNW[..., size : size + length] = base_BNW.gather(-1, stand_ins_BNS)
            score_BN1 = _attention_score(readout, gate)[..., None]
            confidence = log_confidence(score_BN1, exp(log_probs_BNW), base_BNW, out=base_BNW)
        return calibrate(log_probs_BNW, confidence, self.kappa)

    def _embed(self, words_BN: Tensor, in_record_BNS: Tensor, memory: Memory) -> Tensor:
        inputs, scale = self.words(words_BN).to(memory.states_BSH.dtype), self.settings.width**0.5
        if not self.settings.read_copied:
            return self._drop(inputs * scale)
        # This tells the decoder what it has said, with no step loop.
        return self._drop(torch.add(_mean_states(in_record_BNS, memory), inputs, alpha=scale))

    def _locate(self, tokens_BN: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Where in their records the tokens stand, and the tokens as vocabulary ids."""
        own = memory.words_BS.gather(
            1, (tokens_BN - self.vocabulary_size).clamp(0, memory.words_BS.size(1) - 1)
        )
        words_BN = tokens_BN.where(tokens_BN < self.vocabulary_size, own)
        return tokens_BN[..., None] == memory.copy_ids_BS[:, None], words_BN

    def _outputs(self, readout: Readout) -> tuple[Tensor, Gate]:
        """The logits of the vocabulary, and how far to take them rather than copy."""
        vector_BNH = readout.attention_BNH + readout.hidden_BNH
        both = torch.cat([readout.attention_BNH, readout.hidden_BNH], -1)
        if self.mixer:  # A sum alone cannot ask "is this in the record, and not yet said?"
            vector_BNH = vector_BNH + self.mixer(both)
        gate = self.gate(both)[..., 0] if self.gate else torch.full_like(both[..., 0], -IMPOSSIBLE)
        return linear(self._drop(vector_BNH), self.words.weight, self.bias), Gate.of(gate)

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.settings.dropout, self.training)


def _among(logits_BNV: Tensor, scored_BV: Tensor | None) -> Tensor:
    return logits_BNV if scored_BV is None else logits_BNV.where(scored_BV[:, None], IMPOSSIBLE)


def _mean_states(chosen_BNS: Tensor, memory: Memory) -> Tensor:
    """The mean of the record's states at the chosen positions, or zeros if there are none."""
    shares_BNS = chosen_BNS / chosen_BNS.sum(-1, keepdim=True).clamp_min(1)
    return shares_BNS.to(memory.states_BSH.dtype) @ memory.states_BSH


def _attention_score(readout: Readout, gate: Gate) -> Tensor:
    return attention_score(readout.attention_BNH, readout.hidden_BNH, gate.generate_BN)
