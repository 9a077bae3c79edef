from itertools import product

import msgspec

from data_recipes.experiment import Experiment, run, scores
from data_recipes.language_models import tagger_of
from data_recipes.rnnlg import protocol
from data_recipes.rnnlg.corpus import file_of, split_file
from data_recipes.rnnlg.slot_error import rate
from nlgtool import read_records
from nlgtool.files import write_json_lines

# As in the benchmark, twenty texts are ranked by their mean log probability, and the best five are scored.
SEARCH = {"beam": 20, "n_best": 5, "length_penalty": 1, "consensus": False}
_PRESET_STEPS = 1000
_TABLE_3 = ["yoshino-sc-lstm", "yoshino-seq2seq", "yoshino-multitask", "yoshino-cascade"]
# At the laptop size, the slower rows of table 3 run on the smaller domain alone.
_RESTAURANT_ONLY = _TABLE_3[1:]


def rnnlg(experiment: Experiment) -> None:
    """The benchmark's BLEU and slot error over five outputs, and the usual metrics for the best one."""
    for domain in ("restaurant", "laptop"):
        systems = [
            s
            for s in experiment.systems
            if domain == "restaurant" or experiment.is_full_size or s not in _RESTAURANT_ONLY
        ]
        rows = {
            f"{system}, seed {seed}": _row(experiment, domain, system, seed)
            for system, seed in product(systems, experiment.seeds)
        }
        experiment.report(f"rnnlg-{domain}", rows)


def _row(experiment: Experiment, domain: str, system: str, seed: int) -> dict[str, float]:
    train, valid, scored = (
        split_file(experiment, domain, split) for split in ("train", "valid", experiment.split)
    )
    data = experiment.data(train, valid, domain, tagger=tagger_of(experiment))
    model = experiment.model(data, system, seed, _PRESET_STEPS if system in _RESTAURANT_ONLY else None)
    records = list(read_records(scored))
    rewrites = protocol.read_rewrites(file_of(experiment, "utils/nlp/mapping.pair"))
    outputs = experiment.generate(model, records, **SEARCH)
    write_json_lines(model.with_name(f"{model.name}-{experiment.split}.jsonl"), outputs)
    texts = [
        [protocol.normalise(one.text, rewrites) for one in output.candidates or ()] for output in outputs
    ]
    references = protocol.references(protocol.read_rows(scored), rewrites, domain)
    grouped = [
        msgspec.structs.replace(r, references=tuple(set(own)))
        for r, own in zip(records, references, strict=True)
    ]
    repeated = [record for record, own in zip(records, texts, strict=True) for _ in own]
    return {
        "its BLEU": 100 * protocol.bleu(texts, references),
        "slot error %": rate(repeated, [text for own in texts for text in own]),
        "outputs": len(repeated) / len(records),
        "best's slot error %": rate(records, [own[0] for own in texts]),
    } | scores([own[0] for own in texts], grouped, "bleu", "nist", "rouge_l")


if __name__ == "__main__":
    run(rnnlg, "rnnlg", ["confident", *_TABLE_3])
