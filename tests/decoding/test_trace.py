import pytest

from nlgtool.data.synthetic import lodgings

RECORDS = lodgings(30, seed=7)


def test_the_trace_follows_the_winner(generator):
    for record, output in zip(RECORDS[:5], generator.generate(RECORDS[:5], trace=True), strict=True):
        (forced,) = generator.trace([record], [output.text])
        assert [token.text for token in output.tokens] == [output.text[t.start : t.end] for t in forced]
        assert [t.probability for t in output.tokens] == pytest.approx(
            [t.probability for t in forced], abs=1e-4
        )
        assert (output.tokens[0].text, output.tokens[0].start) == (record.facts[0].value, 0)
        assert all(0 <= token.keep_probability <= 1 and token.base_probability > 0 for token in forced)


def test_the_threshold_deletes_unsure_tokens(generator):
    (whole,), (cut,) = (generator.generate(RECORDS[:1], trace=True, threshold=x) for x in (0, 0.9))
    sure = [token.text for token in whole.tokens if token.confidence > 0.9]
    assert [token.text for token in cut.tokens] == sure and 0 < len(sure) < len(whole.tokens)
