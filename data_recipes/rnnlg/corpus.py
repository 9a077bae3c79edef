from pathlib import Path

from data_recipes.downloads import checked, download
from data_recipes.experiment import Experiment

REPOSITORY = "https://raw.githubusercontent.com/shawnwun/RNNLG/61ac6fd1304c9dcf29ea894452e685652718f6f8"
CHECKSUMS = {
    "data/original/restaurant/train.json": "c59ea956404dc4512a430a06c48412a9bde72c30bd92a78e649312c9075f2fca",
    "data/original/restaurant/valid.json": "4061af548f50fc1a5ed63c5763b021e08a1b167919fcbceccbba40e4a696801d",
    "data/original/restaurant/test.json": "e52a84edf121d46a0cbfec66a211f24ccc3e2dd4043317639200904a206c3f9b",
    "data/original/laptop/train.json": "4e715edeb1a4f70c859b681f18e1798b92d82ca685d65cfaf25c467243b5f409",
    "data/original/laptop/valid.json": "00d4f13ce2c0661188479463355c244dcf7f9cc27ce2d99dc1029823e9ad6843",
    "data/original/laptop/test.json": "787237205d301f574d3642e76766f4b6a5d91851a17d0faaf0b68c52daa9944b",
    "utils/nlp/mapping.pair": "b3a8043971c0e0338820533308b6e1018e08a7b1b96a34ca583c9e8ecbf40d37",
}


def split_file(experiment: Experiment, domain: str, split: str) -> Path:
    return file_of(experiment, f"data/original/{domain}/{split}.json")


def file_of(experiment: Experiment, path: str) -> Path:
    folder, _, name = path.rpartition("/")
    source = (
        experiment.source or download(f"{REPOSITORY}/{path}", experiment.work / "download" / folder).parent
    )
    return checked(source, name, CHECKSUMS[path])
