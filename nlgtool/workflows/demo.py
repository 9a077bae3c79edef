"""The four steps on a small made-up corpus."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nlgtool.config import Hardware
from nlgtool.data.outputs import Output
from nlgtool.data.record import Record
from nlgtool.data.synthetic import lodgings
from nlgtool.files import PathLike, check_output, write_json_lines
from nlgtool.metrics.evaluation import Evaluation
from nlgtool.observer import Observer
from nlgtool.workflows.evaluate import evaluate
from nlgtool.workflows.load import load
from nlgtool.workflows.prepare_records import DataSummary
from nlgtool.workflows.preprocess import preprocess
from nlgtool.workflows.train_nlg import train_nlg

_TRAINING_RECORDS, _TEST_RECORDS, _NOISE, _STEPS = 2000, 200, 0.2, 300


class Demo(NamedTuple):
    records: list[Record]
    outputs: list[Output]
    evaluation: Evaluation


def demo(
    out: PathLike | None = None,
    *,
    overwrite: bool = False,
    hardware: Hardware | None = None,
    observer: Observer | None = None,
) -> Demo:
    """Train on noisy pairs and describe unseen records. The files are kept if `out` names a folder."""
    observer = observer or Observer()
    with nullcontext(out) if out else TemporaryDirectory() as name:
        folder = Path(name)
        train, test, outputs_path = (folder / f"{stem}.jsonl" for stem in ("train", "test", "outputs"))
        data, model = folder / "data", folder / "model"
        for path in (train, test, outputs_path, data, model):
            check_output(path, [], overwrite)
        noisy, records = lodgings(_TRAINING_RECORDS, seed=1, noise=_NOISE), lodgings(_TEST_RECORDS, seed=2)
        write_json_lines(train, map(Record.to_json, noisy))
        write_json_lines(test, map(Record.to_json, records))
        observer.note(
            f"1. preprocess: {_TRAINING_RECORDS:,} made-up lodgings; {_NOISE:.0%} of the texts are wrong."
        )
        summary = preprocess(train, out=data, overwrite=overwrite)
        assert isinstance(summary, DataSummary)
        observer.note(f"   {summary.repaired} pairs were repaired.\n2. train-nlg")
        train_nlg(
            data,
            model,
            max_steps=_STEPS,
            validations=3,
            hardware=hardware,
            overwrite=overwrite,
            observer=observer,
        )
        observer.note(f"3. generate: {_TEST_RECORDS} new records.\n4. evaluate")
        outputs = load(model, hardware=hardware).generate(test, trace=True)
        write_json_lines(outputs_path, outputs)
        return Demo(records, outputs, evaluate({"demo": outputs}, test, model=model)[0])
