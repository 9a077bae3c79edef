"""How well the learned audit agrees with E2E's own scorer on another system's texts."""

import msgspec

import nlgtool
from data_recipes.downloads import checked, download
from data_recipes.e2e.corpus import load
from data_recipes.experiment import Experiment, run
from nlgtool.data.other_outputs import read_outputs

TGEN_URL = "https://raw.githubusercontent.com/tuetschek/e2e-eval/412dcfd/system_outputs/primary/tgen.tsv"
TGEN_SHA256 = "eefca577ca4f5c9027119113adadba800d185289485bd9d775f72513898756a3"


def audit(experiment: Experiment) -> None:
    """Audit TGen's test outputs or, with --split valid, the validation set's human texts."""
    splits, scorer = load(experiment.source, experiment.work)
    data = experiment.data(splits["train"], splits["valid"])
    if experiment.split == "test":
        folder = experiment.source or download(TGEN_URL, experiment.work / "download").parent
        texts = [
            given.text for given in read_outputs(checked(folder, "tgen.tsv", TGEN_SHA256), splits["test"])
        ]
        name, pairs = "TGen", list(zip(splits["test"], texts, strict=True))
    else:
        name = "human texts"
        pairs = [(record, text) for record in splits["valid"] for text in record.references]
    faulty = {index for index, pair in enumerate(pairs) if any(scorer.errors(*pair))}
    records = [msgspec.structs.replace(record, id=number) for number, (record, _) in enumerate(pairs)]
    texts = [text for _, text in pairs]
    results = nlgtool.audit(records, texts, model=data, judge=None)
    flagged = {index for index, result in enumerate(results) if result.flagged}
    both = 100 * len(faulty & flagged)
    row = {
        "faulty": len(faulty),
        "flagged": len(flagged),
        "found %": both / len(faulty),
        "right %": both / len(flagged),
    }
    experiment.report("audit", {name: row})


if __name__ == "__main__":
    run(audit, "e2e", [])
