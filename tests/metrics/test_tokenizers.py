from nlgtool.metrics.tokenizers import caption_tokens, tokens_13a


def test_tokenisers():
    assert " ".join(tokens_13a("É costs £20-25, or 1,000.50.")) == "É costs £20 - 25 , or 1,000.50 ."
    assert (
        " ".join(caption_tokens("It can't (really) cost £20-25."))
        == "it ca n't -lrb- really -rrb- cost # 20-25"
    )
