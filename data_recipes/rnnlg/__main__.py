from data_recipes.downloads import checked, download
from data_recipes.experiment import Experiment, run, scores
from data_recipes.rnnlg.slot_error import normalise, rate
from nlgtool import read_records
from nlgtool.files import read_lines

REPOSITORY = "https://raw.githubusercontent.com/shawnwun/RNNLG/61ac6fd1304c9dcf29ea894452e685652718f6f8"
FILES = {
    "data/original/laptop/train.json": "4e715edeb1a4f70c859b681f18e1798b92d82ca685d65cfaf25c467243b5f409",
    "data/original/laptop/valid.json": "00d4f13ce2c0661188479463355c244dcf7f9cc27ce2d99dc1029823e9ad6843",
    "data/original/laptop/test.json": "787237205d301f574d3642e76766f4b6a5d91851a17d0faaf0b68c52daa9944b",
    "utils/nlp/mapping.pair": "b3a8043971c0e0338820533308b6e1018e08a7b1b96a34ca583c9e8ecbf40d37",
}


def rnnlg(experiment: Experiment) -> None:
    """The laptop domain: the best output's slot error, and BLEU against each act's own reference."""
    folder = experiment.source or experiment.work / "download"
    for path in () if experiment.source else FILES:
        download(f"{REPOSITORY}/{path}", folder)
    train, valid, test, mapping = (
        checked(folder, path.rpartition("/")[2], sha) for path, sha in FILES.items()
    )
    rewrites = dict(line.rstrip("\r\n").split("\t") for line in read_lines(mapping) if "\t" in line)
    records = list(read_records(test if experiment.split == "test" else valid))

    def score(texts: list[str]) -> dict[str, float]:
        error = rate(records, [normalise(text, rewrites) for text in texts])
        return scores(texts, records, "bleu") | {"slot error %": error}

    experiment.report("rnnlg", experiment.compare(experiment.data(train, valid), records, score))


if __name__ == "__main__":
    run(rnnlg, "rnnlg", ["confident", "pointer-ungrounded"])
