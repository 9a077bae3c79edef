"""Human evaluation: blind sheets for raters, and scores from the sheets that they send back."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from nlgtool.data.other_outputs import encoding_of
from nlgtool.data.protocols import PROTOCOLS, USUAL_RATERS, Question
from nlgtool.data.readers import ReadOptions
from nlgtool.data.readers.grid import read_grid
from nlgtool.data.readers.options import located
from nlgtool.data.record import Record
from nlgtool.data.sheets import TABLE_SUFFIXES, write_table
from nlgtool.encoding.manifest import digest_of
from nlgtool.errors import UserError, unknown
from nlgtool.files import PathLike, check_output, read_json, suffix_of, write_json
from nlgtool.folders import MANIFEST, Manifest, is_folder_of_ours, read_manifest, whole_folder
from nlgtool.metrics.evaluation import Evaluation
from nlgtool.metrics.ngrams import Array, ratio
from nlgtool.metrics.result import Result, mean_of, scores_of
from nlgtool.metrics.significance import bootstrap
from nlgtool.workflows.evaluate import Systems, outputs_of, references_of
from nlgtool.workflows.inputs import Records, paths_among

KEY_FILE, INSTRUCTIONS_FILE = "key.json", "instructions.txt"
_LETTERS = "bcdfghjklmnpqrstvwxz"  # No spreadsheet takes these for a number or a date.
_MAX_RATERS = 1000


class SheetRow(msgspec.Struct, frozen=True):
    """One row of one sheet. The first three are places in the key's lists."""

    system: int
    record: int
    rater: int
    values: int


class Key(msgspec.Struct, frozen=True):
    protocol: str
    systems: list[str]
    records: list[str | int]
    sheets: dict[str, str]  # Each one's checksum while it is still blank.
    items: dict[str, SheetRow]


class Ratings(NamedTuple):
    systems: list[Evaluation]
    agreement: dict[str, float | None]  # Krippendorff's alpha, where it is defined.
    answered: int
    asked: int


def export_ratings(
    outputs: Systems,
    references: Records,
    out: PathLike,
    *,
    protocol: str = "tian",
    sample: int = 100,
    raters: int | None = None,
    seed: int = 1,
    xlsx: bool = False,
    read: ReadOptions | None = None,
    output_column: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """A sheet for each rater, with every system's text for the same records, in an order of its own."""
    if protocol not in PROTOCOLS:
        raise unknown("protocol", protocol, PROTOCOLS)
    out, read = Path(out), read or ReadOptions()
    raters = USUAL_RATERS[protocol] if raters is None else raters
    if sample < 1 or not 1 <= raters <= _MAX_RATERS:
        raise UserError(f"the sample needs at least 1 record, and there may be 1 to {_MAX_RATERS:,} raters.")
    check_output(out, paths_among(references), overwrite)
    _check_unanswered(out)
    records, rng = references_of(references, read), random.Random(seed)
    systems = outputs_of(outputs, records, output_column, read)
    chosen = rng.sample(range(len(records)), min(sample, len(records)))
    sampled = [records[index] for index in chosen]
    texts = [[given[index].text for index in chosen] for given in systems.values()]
    key = Key(protocol, list(systems), [record.id for record in sampled], {}, {})
    with whole_folder(out, "ratings") as folder:
        for rater in range(raters):
            items = _shuffled_items(len(systems), sampled, rater, rng)
            path = folder / f"rater-{rater + 1}.{'xlsx' if xlsx else 'csv'}"
            with path.open("wb") as stream:
                write_table(stream, path, _sheet(items, sampled, texts, PROTOCOLS[protocol]))
            key.items.update(items)
            key.sheets[path.name] = digest_of("", [path])
        (folder / INSTRUCTIONS_FILE).write_text(_instructions(PROTOCOLS[protocol]), "utf-8")
        write_json(folder / KEY_FILE, key)
        write_json(folder / MANIFEST, Manifest(kind="ratings"))
    return [out / name for name in key.sheets]


def score_ratings(
    folder: PathLike, sheets: Sequence[PathLike] = (), *, encoding: str | None = None
) -> Ratings:
    """Read the given sheets, or all in the folder. Scores are means over raters, and then over records."""
    folder = Path(folder)
    read_manifest(folder, "ratings", Manifest)
    key = read_json(folder / KEY_FILE, Key)
    questions = PROTOCOLS[key.protocol]
    paths = list(map(Path, sheets)) or _sheets_in(folder)
    answers_QSNR = _collected(paths, encoding, key, questions)
    if not (given_QSNR := ~np.isnan(answers_QSNR)).any():
        raise UserError(f"{folder}: no sheet has an answer yet.")
    results = [_means(answers_QNR, questions) for answers_QNR in answers_QSNR.swapaxes(0, 1)]
    systems = [
        Evaluation(name, scores_of(own), {}, [], *uncertainty)
        for name, own, uncertainty in zip(key.systems, results, bootstrap(results), strict=True)
    ]
    agreement = {q.name: _alpha(answers, q) for q, answers in zip(questions, answers_QSNR, strict=True)}
    return Ratings(systems, agreement, int(given_QSNR.sum()), given_QSNR.size)


def _shuffled_items(
    systems: int, records: Sequence[Record], rater: int, rng: random.Random
) -> dict[str, SheetRow]:
    """Every system with every record, each under a random code."""
    pairs = list(product(range(systems), range(len(records))))
    return {
        "".join(rng.choices(_LETTERS, k=12)): SheetRow(system, place, rater, len(records[place].facts))
        for system, place in rng.sample(pairs, len(pairs))
    }


def _sheet(
    items: Mapping[str, SheetRow],
    records: Sequence[Record],
    texts: list[list[str]],
    questions: Sequence[Question],
) -> Iterator[list[str]]:
    yield ["item", "record", "text", *(question.name for question in questions)]
    for code, item in items.items():
        yield [code, records[item.record].describe(), texts[item.system][item.record], *[""] * len(questions)]


def _instructions(questions: Sequence[Question]) -> str:
    asked = "".join(f"{question.name}: {question.instruction}\n" for question in questions)
    return f"Fill in each row's empty columns. Leave the item column as it is.\n\n{asked}"


def _sheets_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.~]*")) if suffix_of(path) in TABLE_SUFFIXES]


def _collected(paths: Sequence[Path], encoding: str | None, key: Key, questions: Sequence[Question]) -> Array:
    """Scores by question (Q), system (S), record (N) and rater (R), with NaN where there is no answer."""
    answers_QSNR = np.full((len(questions), len(key.systems), len(key.records), len(key.sheets)), np.nan)
    for path in paths:
        for line, place, score in _answers(path, encoding, key, questions):
            if answers_QSNR[place] != score and not math.isnan(answers_QSNR[place]):
                raise UserError(
                    f"{path}, line {line}: this item was answered otherwise before. Keep one sheet a rater."
                )
            answers_QSNR[place] = score
    return answers_QSNR


def _answers(
    path: Path, encoding: str | None, key: Key, questions: Sequence[Question]
) -> Iterator[tuple[int, tuple[int, ...], float]]:
    grid = read_grid(path, ReadOptions(encoding=encoding_of(path, encoding)))
    codes, columns = grid.column("item"), [grid.column(question.name) for question in questions]
    for line, cells in grid.rows:
        with located(path, line):
            if (item := key.items.get(cells[codes].lower())) is None:
                raise UserError(f"the item '{cells[codes][:40]}' is not one of this export")
            scores = {
                number: question.score(cells[column], item.values)
                for number, (question, column) in enumerate(zip(questions, columns, strict=True))
                if cells[column]
            }
        for number, score in scores.items():
            yield line, (number, item.system, item.record, item.rater), score


def _means(answers_QNR: Array, questions: Sequence[Question]) -> list[Result]:
    counts_QN = (~np.isnan(answers_QNR)).sum(-1)
    means_QN = ratio(np.nansum(answers_QNR, -1), counts_QN)
    return [mean_of({q.name: means_QN[at]}, "", counts_QN[at] > 0) for at, q in enumerate(questions)]


def _alpha(answers_SNR: Array, question: Question) -> float | None:
    import krippendorff

    units = answers_SNR.reshape(-1, answers_SNR.shape[-1])
    units = units[(~np.isnan(units)).sum(1) > 1]
    if len(np.unique(units[~np.isnan(units)])) < 2:
        return None
    return float(krippendorff.alpha(units.T, level_of_measurement=question.level))


def _check_unanswered(out: Path) -> None:
    """A rater's work is not ours to replace."""
    if not is_folder_of_ours(out) or not (out / KEY_FILE).exists():
        return
    for name, checksum in read_json(out / KEY_FILE, Key).sheets.items():
        if (out / name).exists() and digest_of("", [out / name]) != checksum:
            raise UserError(
                f"{out / name} has been filled in, so {out} is never replaced. Choose another --out."
            )
