import numpy as np
import pytest

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.metrics.result import mean_of
from nlgtool.metrics.significance import bootstrap

RECORDS = lodgings(60, seed=3)
GOOD = [record.references[0] for record in RECORDS]
SHORT = [text.partition(". It")[0] for text in GOOD]


def test_intervals_match_the_normal_ones_and_tests_are_paired():
    values = np.random.default_rng(0).normal(size=400)
    first, shifted, same = bootstrap([[mean_of({"x": own}, "")] for own in (values, values + 0.01, values)])
    margin = 1.96 * values.std() / 20
    assert first.intervals["x"] == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.015)
    assert (first.p_values, shifted.p_values["x"] < 0.01, same.p_values["x"]) == ({}, True, 1)


def test_several_systems_get_intervals_and_each_record_its_scores():
    short, good = nlgtool.evaluate({"short": SHORT, "good": GOOD}, RECORDS, per_record=True)
    assert all(low <= short.scores[name] <= high for name, (low, high) in short.intervals.items())
    assert good.p_values.keys() == good.scores.keys() and good.p_values["bleu"] < 0.01
    assert np.mean([audit.scores["cider"] for audit in short.audits]) == pytest.approx(short.scores["cider"])
