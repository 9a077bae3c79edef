import pytest
import torch
import transformers
from tiny_models import train

from nlgtool import UserError
from nlgtool.models.checkpoints import builder, open_checkpoint
from nlgtool.models.folder import StoredModel


@torch.no_grad()
def test_mbarts_logits_are_its_own(tagged_data, checkpoints, tmp_path):
    torch.manual_seed(0)
    tokens = transformers.AutoTokenizer.from_pretrained(checkpoints["t5"])
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.MBartConfig(vocab_size=len(tokens), d_model=16, scale_embedding=True, **sizes)
    original = transformers.MBartForConditionalGeneration(config)
    for part in (tokens, original):
        part.save_pretrained(tmp_path / "mbart")
    with torch.enable_grad():
        train(
            tagged_data,
            tmp_path / "m",
            pretrained=tmp_path / "mbart",
            max_steps=1,
            learning_rate=1e-9,
            max_length=2,
        )
    stored, hidden = StoredModel.load(tmp_path / "m"), torch.randn(1, 1, 16)
    encoding = stored.network.start(torch.ones(1, 1, stored.codec.source_columns, dtype=torch.long)).encoding
    ours = stored.network._logits(hidden, encoding)[0, 0, stored.codec.vocabulary.pieces.index("is")]
    theirs = original.lm_head(hidden)[0, 0, tokens.convert_tokens_to_ids("▁is")]
    assert abs(theirs) > 1e-3 and torch.allclose(ours, theirs, atol=1e-4)


def test_a_tokeniser_that_cannot_be_stored_is_refused(tmp_path):
    for part in (transformers.ByT5Tokenizer(), transformers.T5Config()):
        part.save_pretrained(tmp_path)
    with pytest.raises(UserError, match="ByT5Tokenizer"):
        open_checkpoint(str(tmp_path))


@pytest.mark.parametrize("with_weights", [True, False])
def test_no_kernel_is_asked_of_the_hub(with_weights, checkpoints):
    name = str(checkpoints["t5"])
    model = builder(open_checkpoint(name), name if with_weights else None)("AutoModelForSeq2SeqLM").eval()
    assert not any(getattr(module, "use_kernels", False) for module in model.modules())
