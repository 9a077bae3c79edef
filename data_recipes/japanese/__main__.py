import random
from pathlib import Path
from typing import Any

from data_recipes.downloads import checked, download
from data_recipes.experiment import Experiment, run
from nlgtool import Fact, Record, evaluate
from nlgtool.files import read_json
from nlgtool.text.mecab import morphemes

URL = "https://raw.githubusercontent.com/stockmarkteam/ner-wikipedia-dataset/main/ner.json"
SHA256 = "5796effb85c473aec5b85784545349ed42e408bb0fecdb78f82bc107d53edbe3"
_CONTENT = ("名詞", "動詞-一般", "形容詞-一般", "形状詞", "副詞")
_HELD_OUT = 100


def japanese(experiment: Experiment) -> None:
    """From a sentence's entities to the sentence. It tests the handling of the script, not faithfulness."""
    folder = experiment.source or download(URL, experiment.work / "download").parent
    pairs = derived_pairs(checked(folder, "ner.json", SHA256))
    random.Random(0).shuffle(pairs)
    splits = {"test": pairs[:_HELD_OUT], "valid": pairs[_HELD_OUT : 2 * _HELD_OUT]}
    records = splits[experiment.split]
    data = experiment.data(pairs[2 * _HELD_OUT :], splits["valid"], lang="ja")

    def score(texts: list[str]) -> dict[str, float]:
        together = list(zip(records, texts, strict=True))
        exact = [fact.value in text for record, text in together for fact in record.facts]
        stray = [
            text.count(" ") > sum(fact.value.count(" ") for fact in record.facts) for record, text in together
        ]
        return evaluate({"system": texts}, records, metrics=["bleu"], lang="ja")[0].scores | {
            "values exact %": 100 * sum(exact) / len(exact),
            "stray spaces %": 100 * sum(stray) / len(stray),
        }

    experiment.report("japanese", experiment.compare(data, records, score))


def derived_pairs(path: Path) -> list[Record]:
    """The sentences whose content words are mostly inside their entities."""
    pairs: list[Record] = []
    for entry in read_json(path, list[dict[str, Any]]):
        text, spans = entry["text"], [entity["span"] for entity in entry["entities"]]
        content = [word for word in morphemes(text) if word.tag.startswith(_CONTENT)]
        if 2 * sum(any(start <= word.start < end for start, end in spans) for word in content) > len(content):
            facts = dict.fromkeys(Fact(entity["type"], entity["name"]) for entity in entry["entities"])
            pairs.append(Record(len(pairs) + 1, tuple(facts), references=(text,)))
    return pairs


if __name__ == "__main__":
    run(japanese, "japanese", ["confident"])
