"""Floors on quality. Each judge here shares no code with the product's own checks."""

import random
import re

import msgspec
from tiny_models import FP32, train

import nlgtool
from data_recipes.e2e.corpus import load
from nlgtool.data.synthetic import lodgings

LODGING = re.compile(r"(?P<name>.+) is (?P<article>an?) (?P<kind>[a-z ]+) in (?P<town>\w+)\.(?P<rest>.*)")
CLAUSES = {
    "rooms": r"(?:has|offers) (\d+) rooms",
    "view": r"(?:looks out on|has a view of) the (harbour|mountains|old town|lake)",
    "price": r"(?:costs|charges) (€\d+) a night",
    "pets": r"(takes pets|is pet-friendly|does not take pets|is not pet-friendly)",
}


def parsed(text):
    """The record that a lodging's text states, if it is made only of the corpus's clauses."""
    if not (match := LODGING.fullmatch(text)) or (match["article"] == "an") != (match["kind"] == "inn"):
        return None
    facts, rest = {key: match[key] for key in ("name", "kind", "town")}, match["rest"]
    for key, clause in CLAUSES.items():
        if found := re.search(clause, rest):
            facts[key] = found[1] if key != "pets" else "no" if "not" in found[1] else "yes"
            rest = rest.replace(found[0], "_", 1)
    return facts if re.fullmatch(r"( It _( and _)*\.)*", rest) else None


def test_noisy_pairs_give_texts_that_parse_back_into_their_records(generator):
    records = lodgings(200, seed=11)
    stated = [parsed(output.text) for output in generator.generate(records)]
    assert stated == [{key: value for key, value, _ in record.facts} for record in records]


def test_a_short_run_on_e2e_reaches_its_floors(shared, tmp_path):
    splits, scorer = load(shared / "data/e2e", tmp_path)
    pairs = [msgspec.structs.replace(record, references=record.references[:1]) for record in splits["train"]]
    nlgtool.preprocess(random.Random(0).sample(pairs, 1500), out=tmp_path / "data")
    train(tmp_path / "data", tmp_path / "model", max_steps=300, batch_size=32, validations=1)
    records = splits["valid"][::4]
    texts = [output.text for output in nlgtool.load(tmp_path / "model", hardware=FP32).generate(records)]
    bleu = nlgtool.evaluate({"short": texts}, records, metrics=["bleu"])[0].scores["bleu"]
    assert bleu > 63 and scorer.rate(records, texts) < 1.5
