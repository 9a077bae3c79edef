"""T5-small against stock `transformers`, in fp32 as it comes, on 500 E2E pairs."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

import nlgtool
from benchmarks.bench import Bench, medians, seconds_of, seconds_per_step
from benchmarks.workloads import e2e
from data_recipes.e2e.few_shot import T5, some_pairs
from nlgtool import Record
from nlgtool.reports.terminal import show_table

_BATCH, _STEPS, _UNTIMED, _TRAINED_STEPS, _RECORDS, _BEAM = 16, 4, 3, 60, 48, 5


class Stock:
    def __init__(self) -> None:
        import transformers

        self._tokens = transformers.AutoTokenizer.from_pretrained(T5)
        self._model: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
        self._optimiser = torch.optim.AdamW(self._model.parameters(), lr=1e-4, fused=True)

    def padded(self, texts: Sequence[str]) -> Any:
        return self._tokens(texts, padding=True, return_tensors="pt")

    def learn(self, pairs: Sequence[Record]) -> None:
        for batch in (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)):
            texts = self.padded([record.references[0] for record in batch])
            labels = texts.input_ids.masked_fill(texts.attention_mask == 0, -100)
            self._model.train()(**self._inputs(batch), labels=labels).loss.backward()
            self._optimiser.step()
            self._optimiser.zero_grad()

    def write(self, records: Sequence[Record], length: int) -> None:
        search = {"num_beams": _BEAM, "min_new_tokens": length, "max_new_tokens": length}
        self._model.eval().generate(**self._inputs(records), **search)

    def _inputs(self, records: Sequence[Record]) -> Any:
        return self.padded([" ".join(f"{f.key} {f.value}" for f in record.facts) for record in records])


def t5(bench: Bench) -> None:
    """The peer is made to write texts as long as ours, in its own tokens."""
    workload, data, out, stock = e2e(bench), bench.work / "few", bench.work / "t5", Stock()
    pairs = some_pairs(workload.train, 500, seed=1)
    records = random.Random(0).sample(workload.test, _RECORDS)
    train = partial(nlgtool.train_nlg, data, pretrained=T5, batch_size=_BATCH, hardware=bench.hardware)
    if not out.exists():
        nlgtool.preprocess(pairs, out=data, overwrite=True)
        train(out, max_steps=_TRAINED_STEPS, validations=1)
    ours = {"nlgtool": bench.hardware, "nlgtool, fp32": bench.fp32}
    generators = {name: nlgtool.load(out, hardware=hardware) for name, hardware in ours.items()}
    texts = [output.text for output in generators["nlgtool"].generate(records, grounding=False)]
    length = int(stock.padded(texts).attention_mask.sum()) // _RECORDS
    stock.learn(pairs[: _UNTIMED * _BATCH])
    steps: dict[str, Callable[[], float]] = {
        "transformers": lambda: seconds_of(stock.learn, pairs[: _STEPS * _BATCH]) / _STEPS
    }
    batches = {"transformers": partial(seconds_of, stock.write, records, length)}
    for name, hardware in ours.items():
        timed = partial(train, bench.work / "timed", hardware=hardware)
        steps[name] = partial(seconds_per_step, timed, 2 * _STEPS, 2 * _UNTIMED)
        batches[name] = partial(seconds_of, generators[name].generate, records, beam=_BEAM, grounding=False)
    rows = (
        [
            job,
            *(f"{count / taken:.1f} ({seconds['transformers'] / taken:.2f}×)" for taken in seconds.values()),
        ]
        for job, count, seconds in (
            ("training", _BATCH, medians(steps)),
            ("generation", _RECORDS, medians(batches)),
        )
    )
    show_table(["T5-small, records/s", *steps], rows)
