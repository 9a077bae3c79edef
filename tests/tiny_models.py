"""Settings and short cuts for models that train in seconds."""

import os
import signal

import nlgtool

TINY = {"width": 48, "base_width": 16, "learning_rate": 0.01, "dropout": 0.1}
FP32 = nlgtool.Hardware(device="cpu", precision="fp32", threads=1)


def train(data, out, **options):
    return nlgtool.train_nlg(data, out, **{"hardware": FP32, **TINY, **options})


class Interrupt(nlgtool.Observer):
    def __init__(self, step):
        self.step = step

    def stepped(self, step, last):
        if step == self.step:
            os.kill(os.getpid(), signal.SIGINT)


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def generate(model, source, out, **options):
    return nlgtool.generate(model, source, out, hardware=FP32, **options)


def lodging(**fields):
    return {"name": "Alda House", "kind": "inn", "town": "Corlun", **fields}


def texts(generator, records, **options):
    return [output.text for output in generator.generate(records, **options)]


def trained(rows, folder, steps=250, observer=None, **options):
    summary = nlgtool.preprocess(rows, out=folder / "data", **options)
    train(folder / "data", folder / "model", max_steps=steps, validations=1, observer=observer)
    return nlgtool.load(folder / "model", hardware=FP32), summary


def assert_exact(generator, rows):
    outputs = generator.generate(rows)
    assert [output.text for output in outputs] == [row["text"] for row in rows]
    assert not any(output.flagged for output in outputs)
