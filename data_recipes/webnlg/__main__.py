from data_recipes.downloads import checked, unpack
from data_recipes.experiment import TIAN_SYSTEMS, Experiment, run, scores
from data_recipes.numbers import with_invented_numbers
from nlgtool import UserError, read_records

ARCHIVE = "webnlg_challenge_2017.tar.gz", "f6e2ddec646570bc8acc31e3cc1de58dbfce7edbbaa6f7a63f891432d510ff43"
SEEN_ENTRIES = 971


def webnlg(experiment: Experiment) -> None:
    """The seen categories of the 2017 challenge."""
    if experiment.source is None:
        raise UserError(f"Give --source with a folder that holds the challenge's {ARCHIVE[0]}.")
    unpack(checked(experiment.source, *ARCHIVE), experiment.work)
    root = experiment.work / "webnlg_challenge_2017"
    path = root / ("test/testdata_with_lex.xml" if experiment.split == "test" else "dev")
    records = list(read_records(path))[:SEEN_ENTRIES]

    def score(texts: list[str]) -> dict[str, float]:
        return scores(texts, records, "bleu", "parent", "length") | {
            "invented numbers %": with_invented_numbers(records, texts)
        }

    experiment.report(
        "webnlg",
        experiment.compare(experiment.data(root / "train", root / "dev"), records, score),
    )


if __name__ == "__main__":
    run(webnlg, "webnlg", ["confident", "pointer-ungrounded", *TIAN_SYSTEMS])
