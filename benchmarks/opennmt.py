"""OpenNMT-py's pointer-generator, run as a user would, in an environment of its own."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from nlgtool import Record

# 3.5 cannot translate with a copying model, and its own pins would bring another torch.
PEER = "OpenNMT-py==3.0.4"
DEPENDENCIES = (
    "numpy<2",
    "setuptools<80",
    "configargparse",
    "ctranslate2",
    "pyonmttok",
    "pyyaml",
    "rapidfuzz",
    "sacrebleu",
    "six",
    "tensorboard",
)


class OpenNmt:
    def __init__(self, environment: Path, work: Path, threads: int):
        self._programs, self._work, self._threads = environment.absolute() / "bin", work, threads
        work.mkdir(parents=True, exist_ok=True)
        if not (self._programs / "onmt_train").exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            self._run("pip", "install", f"torch=={version('torch').partition('+')[0]}", *DEPENDENCIES)
            self._run("pip", "install", "--no-deps", PEER)

    def train(self, records: Sequence[Record], width: int, batch: int, steps: int, untimed: int) -> float:
        """Seconds for each step after the first `untimed`."""
        pairs = [(record, text) for record in records for text in record.references]
        self._write("train.src", [_linearised(record) for record, _ in pairs])
        self._write("train.tgt", [text for _, text in pairs])
        config = {
            "data": {"corpus": {"path_src": "train.src", "path_tgt": "train.tgt"}},
            "save_data": "./vocabulary",
            "src_vocab": "./vocabulary.src",
            "tgt_vocab": "./vocabulary.tgt",
            "src_words_min_frequency": 3,
            "tgt_words_min_frequency": 3,
            "overwrite": True,
            "save_model": "./model",
            "encoder_type": "brnn",
            "layers": 1,
            "hidden_size": width,
            "word_vec_size": width,
            "copy_attn": True,
            "reuse_copy_attn": True,
            "optim": "adam",
            "learning_rate": 0.002,
            "batch_size": batch,
            "bucket_size": len(pairs),
            "num_workers": 0,
            "train_steps": steps,
            "report_every": untimed,
            "seed": 1,
        }
        (self._work / "config.yaml").write_text(json.dumps(config), "utf-8")
        self._run("onmt_build_vocab", "-config", "config.yaml", "-n_sample", "-1")
        log = self._run("onmt_train", "-config", "config.yaml")
        (self._work / f"model_step_{steps}.pt").replace(self._work / "model.pt")
        stamps = [
            (datetime.fromisoformat(time), int(step))
            for time, step in re.findall(r"\[(.*?) INFO\] Step +(\d+)/", log)
        ]
        return (stamps[-1][0] - stamps[0][0]).total_seconds() / (stamps[-1][1] - stamps[0][1])

    def generate(self, records: Sequence[Record], beam: int, batch: int) -> tuple[float, list[str]]:
        """The seconds that it reports for translating, which leave out its start-up, and the texts."""
        self._write("test.src", list(map(_linearised, records)))
        options = ("-beam_size", str(beam), "-batch_size", str(batch), "-report_time")
        log = self._run(
            "onmt_translate", "-model", "model.pt", "-src", "test.src", "-output", "test.out", *options
        )
        seconds = float(re.findall(r"Total translation time \(s\): ([\d.]+)", log)[-1])
        return seconds, (self._work / "test.out").read_text("utf-8").splitlines()

    def _write(self, name: str, lines: Sequence[str]) -> None:
        tokenised = (" ".join(re.findall(r"\w+(?:-\w+)*|\S", line)) + "\n" for line in lines)
        (self._work / name).write_text("".join(tokenised), "utf-8")

    def _run(self, program: str, *arguments: str) -> str:
        # The checkpoint that it loads is the one that it has just written.
        environment = os.environ | {
            "OMP_NUM_THREADS": str(self._threads),
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
        }
        command = [str(self._programs / program), *arguments]
        done = subprocess.run(
            command, cwd=self._work, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stderr[-3000:]}")
        return done.stdout + done.stderr


def _linearised(record: Record) -> str:
    return " ".join(f"{fact.key.replace(' ', '_')} {fact.value}" for fact in record.facts)
