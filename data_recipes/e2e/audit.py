"""How well the learned audit agrees with E2E's own scorer on another system's texts."""

from data_recipes.downloads import checked, download
from data_recipes.e2e.corpus import load
from data_recipes.experiment import Experiment, run
from nlgtool.data.other_outputs import read_outputs
from nlgtool.encoding.migration import read_lexicon
from nlgtool.grounding.findings import verdict
from nlgtool.grounding.reading import Auditor

TGEN_URL = "https://raw.githubusercontent.com/tuetschek/e2e-eval/412dcfd/system_outputs/primary/tgen.tsv"
TGEN_SHA256 = "eefca577ca4f5c9027119113adadba800d185289485bd9d775f72513898756a3"


def audit(experiment: Experiment) -> None:
    """Audit TGen's test outputs or, with --split valid, the validation set's human texts."""
    splits, scorer = load(experiment.source, experiment.work)
    auditor = Auditor(read_lexicon(experiment.data(splits["train"], splits["valid"])))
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
    flagged = {index for index, pair in enumerate(pairs) if any(verdict(auditor, *pair))}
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
