from pathlib import Path

from data_recipes.downloads import fetched
from data_recipes.experiment import Experiment
from data_recipes.language_models import tagger_of

URL = "http://www.fit.vutbr.cz/~imikolov/rnnlm/simple-examples.tgz"
FILES = {
    "ptb.train.txt": "fcea919f6cf83f35d4d00c6cbf08040d13d4155226340912e2fef9c9c4102cbf",
    "ptb.valid.txt": "c9fe6985fe0d4ccb578183407d7668fc6066c20700cb4cf87d8ff1cc34df1bf2",
    "ptb.test.txt": "dd65dff31e70846b2a6030a87482edcd5d199130cdcfa1f3dccbb033728deee0",
}


def files(experiment: Experiment) -> list[Path]:
    return fetched(experiment.source, experiment.work, URL, FILES)


def prepared(experiment: Experiment) -> Path:
    train, valid, test = files(experiment)
    return experiment.data(train, valid, test=test, pretokenized=True, tagger=tagger_of(experiment))
