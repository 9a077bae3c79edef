"""Our forward pass against the library's."""

import pytest
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from nlgtool.models.deberta import Deberta, is_supported


@pytest.mark.parametrize("length", [3, 40])
@torch.inference_mode()
def test_the_logits_are_the_librarys_with_padding_and_distant_tokens(length):
    sizes = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    positions = {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]}
    config = DebertaV2Config(
        vocab_size=50, num_hidden_layers=2, initializer_range=0.5, share_att_key=True, **sizes, **positions
    )
    torch.manual_seed(0)
    model, ids = DebertaV2ForSequenceClassification(config).eval(), torch.randint(1, 50, (2, length))
    mask = (torch.arange(length) < torch.tensor([[length], [length - 1]])).long()
    assert is_supported(config)
    ours = Deberta(model, torch.float32, 40)(ids, mask)
    torch.testing.assert_close(ours, model(ids, mask).logits, atol=1e-4, rtol=1e-4)
