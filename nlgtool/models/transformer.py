"""A pretrained Transformer: an encoder-decoder such as T5, or BERT-to-BERT (Rothe et al., 2020).

It scores the vocabulary of the training texts and the record's own pieces, not all of the checkpoint's.
"""

from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import CHECKPOINT_ID, COPY_ID, WORD, Codec
from nlgtool.errors import UserError
from nlgtool.models.checkpoints import Builder, PieceTable, input_scale, positions, take_table
from nlgtool.models.interface import GeneratorNetwork, Supplied, TokenScores, of_records, parent_rows
from nlgtool.runtime.kernels import IMPOSSIBLE, log_softmax, target_log_probs
from nlgtool.runtime.products import linear
from nlgtool.text.vocabulary import PAD, START


class Encoding(NamedTuple):
    states_BSH: Tensor
    real_BS: Tensor
    checkpoint_ids_BS: Tensor
    own_BSH: Tensor  # The output vectors of the record's pieces.
    own_bias_BS: Tensor


class CacheState(NamedTuple):
    """The cache is changed in place, so a state serves once."""

    encoding: Encoding
    cache: Any = None
    beam: int = 1

    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        rows, beam = parent_rows(records, parents_BK, self.beam), parents_BK.size(1)
        # The keys of a record are the same for all its hypotheses, so mostly they need no reordering.
        has_same_rows = records is None and beam == self.beam
        (self.cache.self_attention_cache if has_same_rows else self.cache).reorder_cache(rows)
        return type(self)(Encoding(*of_records(self.encoding, records)), self.cache, beam)


class TransformerGenerator(GeneratorNetwork[CacheState]):
    def __init__(self, settings: ModelSettings, codec: Codec, build: Builder):
        super().__init__(settings, codec)
        assert codec.checkpoint
        size, config = self.vocabulary_size, codec.checkpoint.config
        self.output: PieceTable | None = None
        if config.get("is_encoder_decoder"):
            whole = build("AutoModelForSeq2SeqLM")
            encoder, decoder, head = whole.get_encoder(), whole.get_decoder(), nn.Identity()
            if not torch.equal(
                outputs := whole.get_output_embeddings().weight, whole.get_input_embeddings().weight
            ):
                self.output = PieceTable(size, outputs)
            self._output_scale = outputs.size(1) ** -0.5 if config.get("scale_decoder_outputs") else 1.0
            if self.output is None:  # The shared table holds input vectors, which mBART scales up.
                self._output_scale /= input_scale(encoder)
        elif config["model_type"] == "bert":
            whole = build("AutoModelForCausalLM", is_decoder=True, add_cross_attention=True)
            encoder, decoder, head = build("AutoModel"), whole.base_model, whole.cls.predictions.transform
            encoder.pooler, self._output_scale = None, 1.0
        else:
            raise UserError(
                f"{codec.checkpoint.name}: --decoder transformer takes a BERT or an encoder-decoder."
            )
        self.pieces = take_table(encoder, size)
        decoder.set_input_embeddings(nn.Identity())
        self.pretrained = nn.ModuleDict({"encoder": encoder, "decoder": decoder, "head": head})
        self.own_bias = nn.Parameter(torch.zeros(()))

    def start(self, source_BSC: Tensor) -> CacheState:
        encoder, inputs_BSH = self.pretrained["encoder"], self.pieces.of_source(source_BSC)
        real_BS, ids_BS = source_BSC[..., WORD] != PAD, source_BSC[..., CHECKPOINT_ID]
        places = positions(encoder, inputs_BSH)
        states_BSH = encoder(inputs_embeds=inputs_BSH, attention_mask=real_BS, **places)[0]
        own_ids_S = self.vocabulary_size + torch.arange(ids_BS.size(1), device=ids_BS.device)
        own_bias_BS = torch.where(source_BSC[..., COPY_ID] == own_ids_S, self.own_bias, IMPOSSIBLE)
        return CacheState(
            Encoding(states_BSH, real_BS, ids_BS, (self.output or self.pieces).table[ids_BS], own_bias_BS)
        )

    def step(self, tokens_BK: Tensor, state: CacheState) -> tuple[Tensor, CacheState]:
        encoding, beam = state.encoding, tokens_BK.size(1)
        inputs = self.pieces.of_tokens(tokens_BK, encoding.checkpoint_ids_BS).flatten(0, 1)[:, None]
        # Once they are cached, the record's states are read only for their shape.
        states = (
            encoding.states_BSH
            if state.cache is None
            else encoding.states_BSH[:1].expand(len(inputs), -1, -1)
        )
        read = self._decode(
            inputs, states, encoding.real_BS.repeat_interleave(beam, 0), state.cache, use_cache=True
        )
        logits = self._logits(read.last_hidden_state.view(*tokens_BK.shape, -1), encoding)
        return log_softmax(logits), CacheState(encoding, read.cache, beam)

    def score(
        self,
        source_BSC: Tensor,
        targets_BT: Tensor,
        calibrated_rows: int | None = None,
        tags: Supplied | None = None,
    ) -> TokenScores:
        encoding, is_traced = self.start(source_BSC).encoding, not self.training and calibrated_rows is None
        inputs = self.pieces.of_tokens(
            F.pad(targets_BT[:, :-1], (1, 0), value=START), encoding.checkpoint_ids_BS
        )
        read = self._decode(inputs, *encoding[:2], None, use_cache=False, output_attentions=is_traced)
        log_prob = target_log_probs(self._logits(read.last_hidden_state, encoding), targets_BT)
        attended = torch.cat(read.cross_attentions, 1).sum(1).argmax(-1) if is_traced else None
        return TokenScores(log_prob, log_prob, log_prob[:calibrated_rows], attended=attended)

    def _decode(
        self, inputs: Tensor, states_BSH: Tensor, real_BS: Tensor, cache: Any, **options: bool
    ) -> Any:
        decoder = self.pretrained["decoder"]
        places = positions(decoder, inputs, 0 if cache is None else cache.get_seq_length())
        # Without a mask, positions that repeat would be taken for texts packed into one row.
        mask = real_BS.new_ones(inputs.shape[:2]) if cache is None else None
        return decoder(
            inputs_embeds=inputs,
            attention_mask=mask,
            encoder_hidden_states=states_BSH,
            encoder_attention_mask=real_BS,
            cache=cache,
            **places,
            **options,
        )

    def _logits(self, hidden_BNH: Tensor, encoding: Encoding) -> Tensor:
        hidden_BNH = self.pretrained["head"](hidden_BNH) * self._output_scale
        pieces = self.output or self.pieces
        known = linear(hidden_BNH * pieces.scale, pieces.words.weight, self.bias)
        return torch.cat(
            [known.float(), hidden_BNH @ encoding.own_BSH.mT + encoding.own_bias_BS[:, None]], -1
        )
