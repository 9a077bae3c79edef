"""T5-small against stock `transformers`, in fp32 as it comes, on 500 E2E pairs."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

import nlgtool
from benchmarks.bench import Bench, medians, seconds_of, seconds_per_step
from data_recipes.e2e.corpus import load
from data_recipes.e2e.few_shot import T5, some_pairs
from nlgtool import Record
from nlgtool.reports.terminal import show_table

BATCH, STEPS, UNTIMED, TRAINED_STEPS, RECORDS, BEAM = 16, 3, 2, 60, 32, 5


def t5(bench: Bench) -> None:
    """The peer is made to write texts as long as ours, in its own tokens."""
    import transformers

    splits, data, out = load(bench.source, bench.work)[0], bench.work / "few", bench.work / "t5"
    pairs, records = (
        some_pairs(splits["train"], 500, seed=1),
        random.Random(0).sample(splits["test"], RECORDS),
    )
    nlgtool.preprocess(pairs, out=data, overwrite=True)
    train = partial(nlgtool.train_nlg, data, pretrained=T5, batch_size=BATCH, hardware=bench.hardware)
    train(out, max_steps=TRAINED_STEPS, validations=1, overwrite=True)
    ours, tokens = nlgtool.load(out, hardware=bench.hardware), transformers.AutoTokenizer.from_pretrained(T5)
    stock: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    length = (
        sum(len(tokens(output.text).input_ids) for output in ours.generate(records, grounding=False))
        // RECORDS
    )
    optimiser = torch.optim.AdamW(stock.parameters(), lr=1e-4, fused=True)

    def inputs(batch: Sequence[Record]) -> Any:
        return tokens([record.describe() for record in batch], padding=True, return_tensors="pt")

    def stock_steps(count: int) -> None:
        for batch in (pairs[step * BATCH : (step + 1) * BATCH] for step in range(count)):
            labels = tokens(
                [record.references[0] for record in batch], padding=True, return_tensors="pt"
            ).input_ids
            stock.train()(
                **inputs(batch), labels=labels.masked_fill(labels == tokens.pad_token_id, -100)
            ).loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    def stock_texts() -> None:
        stock.eval().generate(**inputs(records), num_beams=BEAM, min_new_tokens=length, max_new_tokens=length)

    stock_steps(UNTIMED)
    seconds = medians(
        {
            "stock training": lambda: seconds_of(partial(stock_steps, STEPS)) / STEPS / BATCH,
            "our training": lambda: (
                seconds_per_step(partial(train, bench.work / "timed"), 2 * STEPS, UNTIMED) / BATCH
            ),
            "stock generation": lambda: seconds_of(stock_texts) / RECORDS,
            "our generation": lambda: (
                seconds_of(partial(ours.generate, records, beam=BEAM, grounding=False)) / RECORDS
            ),
        }
    )
    times = ((job, seconds[f"stock {job}"], seconds[f"our {job}"]) for job in ("training", "generation"))
    rows = ([job, f"{1 / theirs:.1f}", f"{1 / own:.1f}", f"{theirs / own:.2f}"] for job, theirs, own in times)
    show_table(["T5-small, records/s", "transformers", "nlgtool", "ratio"], rows)
