"""Language-model training against a plain fp32 PyTorch loop of the same shape."""

import time
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

import nlgtool
from benchmarks.bench import Bench, medians, product_limit, seconds_per_step
from benchmarks.corpora import zipf_lines
from nlgtool.reports.terminal import show_table

WORDS, LAYERS, WINDOW, DROPOUT, UNTIMED = 10_000, 2, 35, 0.5, 4
# Units, batch, and the steps that are timed.
SHAPES = ((200, 20, 16), (650, 20, 4), (650, 64, 4), (1500, 20, 4))


def language_models(bench: Bench) -> None:
    """Both sides have two layers, tied weights, dropout, clipping and SGD. `exact` has their softmax too."""
    data = bench.work / "words"
    lines = zipf_lines(600_000, WORDS - 2)
    nlgtool.preprocess(
        lines,
        out=data,
        read=nlgtool.ReadOptions(format="text"),
        pretokenized=True,
        min_count=1,
        overwrite=True,
    )
    limit, rows = product_limit(bench), []
    for units, batch, steps in SHAPES:
        shape: dict[str, Any] = {
            "width": units,
            "cell_width": units,
            "layers": LAYERS,
            "batch_size": batch,
            "window": WINDOW,
        }
        plain = {
            "optimiser": "sgd",
            "learning_rate": 1.0,
            "averaging": 0,
            "word_dropout": 0,
            "recurrent_dropout": 0,
        }
        train = partial(nlgtool.train_lm, data, bench.work / "lm", hardware=bench.hardware)
        ours = partial(seconds_per_step, train, steps, UNTIMED, **shape)
        seconds = medians(
            {
                "peer": partial(plain_loop, units, batch, steps),
                "exact": partial(ours, sampled_words=0, **plain),
                "default": ours,
            }
        )
        speeds = {name: batch * WINDOW / taken for name, taken in seconds.items()}
        share = speeds["exact"] * 6 * (LAYERS * 8 * units**2 + WORDS * units) / limit
        ratios = (
            f"{speeds[name]:,.0f} ({speeds[name] / speeds['peer']:.2f}×)" for name in ("exact", "default")
        )
        rows.append([f"{units} units, batch {batch}", f"{speeds['peer']:,.0f}", *ratios, f"{share:.0%}"])
    show_table(["tokens/s", "plain loop", "exact", "default", f"exact, of {limit / 1e9:.0f} GFLOP/s"], rows)


def plain_loop(units: int, batch: int, steps: int) -> float:
    """Seconds for each step."""
    words, output = nn.Embedding(WORDS, units), nn.Linear(units, WORDS)
    lstm, output.weight = nn.LSTM(units, units, LAYERS, dropout=DROPOUT), words.weight
    nn.init.uniform_(words.weight, -0.1, 0.1)
    weights = list(nn.ModuleList([words, lstm, output]).parameters())
    optimiser, state, times = torch.optim.SGD(weights, lr=1.0), None, []
    for tokens in torch.randint(WORDS, (UNTIMED + steps, WINDOW + 1, batch)):
        hidden, state = lstm(F.dropout(words(tokens[:-1]), DROPOUT), state)
        optimiser.zero_grad()
        F.cross_entropy(output(F.dropout(hidden, DROPOUT)).flatten(0, 1), tokens[1:].flatten()).backward()
        nn.utils.clip_grad_norm_(weights, 0.25)
        optimiser.step()
        state = tuple(part.detach() for part in state)
        times.append(time.perf_counter())
    return (times[-1] - times[UNTIMED - 1]) / steps
