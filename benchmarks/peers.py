"""OpenNMT-py and CTranslate2, run as a user would, in an environment of their own."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.bench import Bench, Usage, measured
from nlgtool import Record
from nlgtool.text.tokens import GLUE, Tokenizer, join, surface

# 3.5 cannot translate with a copying model, and its own pins would bring another torch.
_OPENNMT = "OpenNMT-py==3.0.4"
_DEPENDENCIES = "numpy<2 setuptools<80 configargparse pyonmttok pyyaml rapidfuzz sacrebleu six tensorboard"
_JOINER = "￭"
_POINTER_GENERATOR = {
    "data": {"corpus": {"path_src": "train.src", "path_tgt": "train.tgt"}},
    "save_data": "./vocabulary",
    "src_vocab": "./vocabulary.src",
    "tgt_vocab": "./vocabulary.tgt",
    "src_words_min_frequency": 3,
    "tgt_words_min_frequency": 3,
    "src_vocab_size": 20_000,
    "tgt_vocab_size": 20_000,
    "overwrite": True,
    "encoder_type": "brnn",
    "layers": 1,
    "hidden_size": 256,
    "word_vec_size": 256,
    "copy_attn": True,
    "reuse_copy_attn": True,
    "optim": "adam",
    "learning_rate": 0.002,
    "batch_size": 64,
    "num_workers": 0,
    "seed": 1,
}
PLAIN = {"copy_attn": False, "reuse_copy_attn": False, "input_feed": 0}  # Its fastest set-up.


class Translated(NamedTuple):
    seconds: float  # Without its start-up.
    usage: Usage
    texts: list[str]


class Peers:
    def __init__(self, bench: Bench, work: Path, train: Sequence[Record]):
        self._bench, self._work = bench, work
        self._pairs = [(record, text) for record in train for text in record.references]
        work.mkdir(parents=True, exist_ok=True)
        if not (work / "vocabulary.tgt").exists():
            self._write("train.src", (_linearised(record) for record, _ in self._pairs))
            self._write("train.tgt", (text for _, text in self._pairs))
            self._run("onmt_build_vocab", "-config", self._config(), "-n_sample", "-1")

    def train(self, name: str, steps: int, every: int, **changes: Any) -> dict[int, float]:
        """The seconds from its first step to each `every`th, where it also saves the model."""
        config = self._config(
            save_model=f"./{name}",
            train_steps=steps,
            report_every=every,
            save_checkpoint_steps=every,
            **changes,
        )
        log = self._run("onmt_train", "-config", config).log
        stamps = re.findall(r"\[(.*?) INFO\] (?:Start training loop|Step +(\d+)/)", log)
        times = {int(step or 0): datetime.fromisoformat(time) for time, step in stamps}
        return {step: (time - times[0]).total_seconds() for step, time in times.items()}

    def model(self, name: str, step: int) -> Path:
        return self._work.absolute() / f"{name}_step_{step}.pt"

    def translate(self, model: Path, records: Sequence[Record], beam: int, length: int = 0) -> Translated:
        """With `length`, every text has so many tokens."""
        self._write("test.src", map(_linearised, records))
        files = ("-model", model, "-src", "test.src", "-output", "test.out", "-log_file", "test.log")
        lengths = ("-min_length", length - 1, "-max_length", length) if length else ()
        search = ("-beam_size", beam, "-batch_size", 160 // beam, *lengths)
        usage = self._run("onmt_translate", *files, *search, "-report_time")
        seconds = float(re.findall(r"Total translation time \(s\): ([\d.]+)", usage.log)[-1])
        lines = (self._work / "test.out").read_text("utf-8").splitlines()
        texts = [join(surface(piece.replace(_JOINER, GLUE)) for piece in line.split()) for line in lines]
        return Translated(seconds, usage, texts)

    def _config(self, **changes: Any) -> str:
        config = _POINTER_GENERATOR | {"bucket_size": len(self._pairs)} | changes
        (self._work / "config.yaml").write_text(json.dumps(config), "utf-8")
        return "config.yaml"

    def _write(self, name: str, lines: Iterable[str]) -> None:
        _write_tokenised(self._work / name, lines)

    def _run(self, program: str, *arguments: object) -> Usage:
        return _run(self._bench, self._work, program, *arguments)


class CTranslate2(NamedTuple):
    """A Transformer with one layer on each side, in int8, with a worker for each core."""

    width: int

    def seconds(self, bench: Bench, records: Sequence[Record], words: int, beam: int, length: int) -> float:
        """For texts of `length` tokens from so many `words`."""
        _write_tokenised(source := bench.work / "ctranslate2.src", map(_linearised, records))
        script = Path(__file__).absolute().with_name("ctranslate2_script.py")
        options = (source, self.width, words, beam, length, bench.threads)
        return float(_run(bench, bench.work, "python", "-I", script, *options).log.split()[-1])


def _write_tokenised(path: Path, lines: Iterable[str]) -> None:
    pieces = Tokenizer().pieces
    tokenised = (" ".join(pieces(" ".join(line.split()))).replace(GLUE, _JOINER) for line in lines)
    path.write_text("".join(f"{line}\n" for line in tokenised), "utf-8")


def _run(bench: Bench, folder: Path, program: str, *arguments: object) -> Usage:
    programs = bench.peer.absolute() / "bin"
    if not (programs / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", bench.peer], check=True)
    if not (programs / "ct2-fairseq-converter").exists():  # CTranslate2 alone needs no torch.
        measured([programs / "pip", "install", "ctranslate2"])
    if not (programs / program).exists():
        if not (programs / "python3.12").exists():
            sys.exit("OpenNMT-py needs Python 3.12. Run `python3.12 -m venv DIR`, and add `--peer DIR`.")
        torch = f"torch=={version('torch').partition('+')[0]}"
        for packages in ([torch, *_DEPENDENCIES.split()], ["--no-deps", _OPENNMT]):
            measured([programs / "pip", "install", *packages])
    # The checkpoint that it loads is the one that it has just written.
    own = {"OMP_NUM_THREADS": str(bench.threads), "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    untuned = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    return measured([programs / program, *arguments], cwd=folder, env=untuned | own)


def _linearised(record: Record) -> str:
    return " ".join(f"{''.join(filter(str.isalpha, fact.key))} {fact.value}" for fact in record.facts)
