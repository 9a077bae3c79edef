"""Pretrained checkpoints: opening one, building its parts, and giving our pieces its vectors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.encoding.codec import CHECKPOINT_ID, COPY_ID, Codec
from nlgtool.errors import UserError
from nlgtool.models.hub import checkpoint_folder
from nlgtool.runtime.kernels import Dropout
from nlgtool.runtime.products import Linear
from nlgtool.text.checkpoint_tokens import Checkpoint

DEFAULT_CHECKPOINT = "google-bert/bert-base-uncased"
# Gives a model of the named `transformers` class, with changes to its configuration.
Builder = Callable[..., Any]
_FASTER: dict[type, type] = {nn.Linear: Linear, nn.Dropout: Dropout}


def open_checkpoint(name: str) -> Checkpoint:
    with opening(name) as (transformers, folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokens = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(tokens, "backend_tokenizer"):
        raise UserError(
            f"{name}: its {type(tokens).__name__} runs only in Python, so a model cannot store it. "
            "Choose a checkpoint that has a tokenizer.json, such as google-t5/t5-small."
        )
    start = getattr(config, "decoder_start_token_id", None)
    choices = (
        (tokens.pad_token_id,),
        (tokens.unk_token_id,),
        (tokens.unk_token_id,),
        (start, tokens.cls_token_id, tokens.pad_token_id),
        (tokens.eos_token_id, tokens.sep_token_id),
    )
    specials = tuple(next((id for id in ids if id is not None), 0) for ids in choices)
    settings = {key: value for key, value in config.to_dict().items() if not key.startswith("_")}
    return Checkpoint(Path(name).name, settings, tokens.backend_tokenizer.to_str(), specials)


def builder(checkpoint: Checkpoint, name: str | None) -> Builder:
    """With a `name`, parts get the checkpoint's weights. Without, they await a saved model's."""

    def build(kind: str, **changes: Any) -> Any:
        # The attention is named here, since a configuration could name one that is downloaded code.
        # On CUDA, kernels would be downloaded too.
        options = {"attn_implementation": "eager", "dtype": torch.float32, "trust_remote_code": False}
        with _blaming(name or checkpoint.name), _quiet_transformers() as transformers:
            stored = {key: value for key, value in checkpoint.config.items() if "implementation" not in key}
            config = transformers.AutoConfig.for_model(**stored | changes)
            auto = getattr(transformers, kind)
            model = (
                auto.from_pretrained(checkpoint_folder(name), config=config, use_kernels=False, **options)
                if name
                else auto.from_config(config, **options)
            )
        for module in model.modules():
            module.__class__ = _FASTER.get(type(module), type(module))
        return model.train()

    return build


@contextmanager
def opening(name: str) -> Iterator[tuple[Any, Path]]:
    """`transformers`, and the checkpoint's folder for it to read. A download shows its progress."""
    with _blaming(name):
        folder = checkpoint_folder(name)
        with _quiet_transformers() as transformers:
            yield transformers, folder


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each library has its own for a damaged file, and one raises this itself.
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise UserError(f"{name}: not a checkpoint that can be used here. {reason}.") from error


@contextmanager
def _quiet_transformers() -> Iterator[Any]:
    import transformers

    logging = transformers.utils.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # It lists the heads that we leave out.
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


class PieceTable(nn.Module):
    """Our vocabulary's vectors are trained. A record's other pieces keep the checkpoint's."""

    table: Tensor
    scale: Tensor

    def __init__(self, size: int, pretrained_VH: Tensor):
        super().__init__()
        self.register_buffer("table", pretrained_VH.detach())
        self.register_buffer("scale", self.table.std())  # So that one learning rate suits any checkpoint.
        self.words = nn.Embedding(size, self.table.size(1))

    @torch.no_grad()
    def spell(self, codec: Codec, first: int) -> None:
        """Start each piece from `first` on at the mean of its checkpoint vectors, with their length."""
        assert codec.checkpoint_tokens
        for row, piece in enumerate(codec.vocabulary.pieces[first:], first):
            vectors = self.table[codec.checkpoint_tokens.ids(piece)]
            length = vectors.norm(dim=1).mean()
            self.words.weight[row] = F.normalize(vectors.mean(0), dim=0) * length / self.scale

    def of_source(self, source_BSC: Tensor) -> Tensor:
        return self.of_tokens(source_BSC[..., COPY_ID], source_BSC[..., CHECKPOINT_ID])

    def of_tokens(self, tokens_BN: Tensor, checkpoint_ids_BS: Tensor) -> Tensor:
        size = self.words.num_embeddings
        own = self.table[
            checkpoint_ids_BS.gather(1, (tokens_BN - size).clamp(0, checkpoint_ids_BS.size(1) - 1))
        ]
        return own.where(tokens_BN[..., None] >= size, self.words(tokens_BN.clamp(max=size - 1)) * self.scale)


def take_table(model: Any, size: int) -> PieceTable:
    """Take over a model's input vectors. It is then fed vectors, never ids."""
    vectors_VH = model.get_input_embeddings().weight * input_scale(model)
    model.set_input_embeddings(nn.Identity())
    return PieceTable(size, vectors_VH)


def input_scale(model: Any) -> float:
    return getattr(model.get_input_embeddings(), "embed_scale", 1)


def positions(model: Any, inputs_BSH: Tensor, first: int = 0) -> dict[str, Tensor]:
    """BERT's positions. Those past its last share that one, so that a long record is not cut."""
    limit = getattr(model.config, "max_position_embeddings", None)
    places = torch.arange(first, first + inputs_BSH.size(1), device=inputs_BSH.device)[None]
    if model.config.model_type == "bert":
        return {
            "position_ids": places.clamp(max=model.config.max_position_embeddings - 1),
            "token_type_ids": 0 * places,
        }
    if limit and first + inputs_BSH.size(1) > limit - 2:
        raise UserError(
            f"a record or text has more than the {limit - 2:,} tokens that this checkpoint can read."
        )
    return {}
