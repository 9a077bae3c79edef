import json
import subprocess
import sys

import torch
from tagged_text import grammar, write_conllu
from tiny_models import FP32, TINY, weights

import nlgtool
from nlgtool.models.folder import read_tensors

SCRIPT = """
import json, os, signal, sys, nlgtool

class Interrupt(nlgtool.Observer):
    def stepped(self, step, last):
        if step == 5:
            os.kill(os.getpid(), signal.SIGINT)

hardware = nlgtool.Hardware(device="cpu", precision="fp32", threads=1)
for job, data, out, options in json.loads(sys.argv[1]):
    getattr(nlgtool, job)(data, out + "-whole", hardware=hardware, **options)
    try:
        getattr(nlgtool, job)(data, out, hardware=hardware, observer=Interrupt(), **options)
    except KeyboardInterrupt:
        getattr(nlgtool, job)(data, out, hardware=hardware, resume=True, **options)
    else:
        sys.exit("the run was not interrupted")
"""


def test_two_processes_equal_one_with_the_doubled_batch_and_resume(tagged_data, tmp_path):
    nlgtool.preprocess(write_conllu(tmp_path / "t.conllu", grammar(60, 0)), out=tmp_path / "text")
    # Adam would blow the rounding of a gradient near 0 up to a whole step.
    steady = {"max_steps": 12, "dropout": 0, "optimiser": "sgd", "learning_rate": 0.3, "max_length": 4}
    calm = {"input_dropout": 0, "word_dropout": 0, "recurrent_dropout": 0}
    jobs = {  # 97 pairs leave a last batch of one, so that a process has none.
        "train_nlg": (tagged_data, TINY | steady | {"skip": "nothing", "max_records": 97}),
        "train_lm": (
            tmp_path / "text",
            steady | calm | {"decoder": "multitask", "width": 8, "cell_width": 8, "window": 6},
        ),
    }
    (tmp_path / "run.py").write_text(SCRIPT)
    listed = [
        [job, str(data), str(tmp_path / job), options | {"batch_size": 6}]
        for job, (data, options) in jobs.items()
    ]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    command = [
        *launcher,
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        tmp_path / "run.py",
        json.dumps(listed),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    for job, (data, options) in jobs.items():
        assert weights(tmp_path / job) == weights(tmp_path / f"{job}-whole")
        for name, split in (
            ("doubled", {"batch_size": 12}),
            ("accumulated", {"batch_size": 4, "accumulate": 3}),
        ):
            getattr(nlgtool, job)(data, tmp_path / f"{job}-{name}", hardware=FP32, **options | split)
            folders = (tmp_path / job, tmp_path / f"{job}-{name}")
            torch.testing.assert_close(
                *(read_tensors(f / "weights.safetensors")[0] for f in folders), atol=1e-5, rtol=1e-4
            )
