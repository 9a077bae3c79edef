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
_EXACT: dict[str, Any] = {"optimiser": "sgd", "learning_rate": 1.0} | dict.fromkeys(
    ("sampled_words", "averaging", "word_dropout", "recurrent_dropout"), 0
)


def language_models(bench: Bench) -> None:
    """Both sides have two layers, tied weights, dropout, clipping and SGD. `exact` has their softmax too."""
    data, text = bench.work / "words", nlgtool.ReadOptions(format="text")
    lines = zipf_lines(600_000, WORDS - 2)
    nlgtool.preprocess(lines, out=data, read=text, pretokenized=True, min_count=1, overwrite=True)
    train = partial(nlgtool.train_lm, data, bench.work / "lm", layers=LAYERS, window=WINDOW)
    limit, rows = product_limit(bench.hardware), []
    for units, batch, steps in SHAPES:
        ours = partial(
            seconds_per_step, train, steps, UNTIMED, width=units, cell_width=units, batch_size=batch
        )
        jobs = {
            "plain loop": partial(plain_loop, units, batch, steps),
            "exact": partial(ours, hardware=bench.hardware, **_EXACT),
            "default": partial(ours, hardware=bench.hardware),
            "default, fp32": partial(ours, hardware=bench.fp32),
        }
        peer, *speeds = (batch * WINDOW / seconds for seconds in medians(jobs).values())
        share = speeds[0] * 6 * (LAYERS * 8 * units**2 + WORDS * units) / limit
        ratios = (f"{speed:,.0f} ({speed / peer:.2f}×)" for speed in speeds)
        rows.append([f"{units} units, batch {batch}", f"{peer:,.0f}", *ratios, f"{share:.0%}"])
    show_table(["tokens/s", *jobs, f"exact, of {limit / 1e9:.0f} GFLOP/s"], rows)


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
