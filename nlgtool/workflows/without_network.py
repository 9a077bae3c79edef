"""A model from too few examples for a network: a lexicon and a phrasebook."""

from pathlib import Path

from nlgtool.config import Settings
from nlgtool.encoding.folder import DataFolder
from nlgtool.encoding.manifest import ModelManifest
from nlgtool.files import check_output, write_json
from nlgtool.folders import MANIFEST, whole_folder
from nlgtool.grounding.lexicon import LEXICON_FILE
from nlgtool.observer import Observer
from nlgtool.phrasebook.book import PHRASEBOOK_FILE
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.learn import learn_phrasebook
from nlgtool.workflows.closing import closing_verdict

ENOUGH_FOR_A_NETWORK = 30  # Pairs.


def is_too_small(folder: DataFolder) -> bool:
    """Only rows can do without a network."""
    pairs = 0
    for record in folder.split("train").records():
        if (pairs := pairs + len(record.references)) >= ENOUGH_FOR_A_NETWORK or not record.is_row:
            return False
    return True


def save_without_network(folder: DataFolder, out: Path, overwrite: bool, observer: Observer) -> None:
    check_output(out, [folder.path], overwrite)
    train, valid = (list(folder.split(name).records()) for name in ("train", "valid"))
    book = learn_phrasebook(train, folder.lexicon)
    manifest = ModelManifest(
        kind="model",
        settings=Settings(text=folder.manifest.text),
        columns=folder.manifest.columns,
        longest_text=0,
        data_fingerprint=folder.manifest.encoded_from,
        steps=0,
        has_network=False,
    )
    with whole_folder(out, "model") as work:
        for name, part in ((MANIFEST, manifest), (LEXICON_FILE, folder.lexicon), (PHRASEBOOK_FILE, book)):
            write_json(work / name, part)
    observer.note(
        f"A network needs {ENOUGH_FOR_A_NETWORK} examples, so this model writes only with their sentences."
    )
    composer = Composer(book.sentences, folder.lexicon, is_users=False)
    observer.note(closing_verdict(valid, list(map(composer.write, valid)), is_held_out=valid != train))
