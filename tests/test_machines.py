"""What other systems, processors and checkpoints need, as far as one machine can show it."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
import transformers
from conftest import FP32, train

import nlgtool
from data_recipes.downloads import download, unpack
from nlgtool import UserError
from nlgtool.config import TrainingSettings
from nlgtool.data.synthetic import lodgings
from nlgtool.models.checkpoints import builder, open_checkpoint
from nlgtool.models.copying import first_places
from nlgtool.models.folder import StoredModel
from nlgtool.runtime.device import Runtime
from nlgtool.training.weights import Weights


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mapped files")
def test_no_folder_moves_or_goes_while_mapped_as_on_windows(model, tmp_path, monkeypatch):
    def refusing_mapped(operation):
        def refusing(path, *arguments, **options):
            assert f"{path}/" not in Path("/proc/self/maps").read_text()
            return operation(path, *arguments, **options)

        return refusing

    monkeypatch.setattr("nlgtool.encoding.arrays._MAPS", False)
    monkeypatch.setattr(Path, "rename", refusing_mapped(Path.rename))
    monkeypatch.setattr(shutil, "rmtree", refusing_mapped(shutil.rmtree))
    nlgtool.finetune(model, lodgings(20, seed=5), tmp_path / "tuned", max_steps=1, hardware=FP32)


def test_bf16_is_not_chosen_on_avx2_but_works_if_asked_for():
    script = """if True:
        import torch
        from nlgtool import Hardware
        from nlgtool.runtime.device import Runtime
        from nlgtool.runtime.products import onednn_has_bf16
        assert onednn_has_bf16() or not Runtime.choose(Hardware(device="cpu")).bf16
        runtime = Runtime.choose(Hardware(device="cpu", precision="bf16"))
        with runtime.active(), runtime.autocast():
            torch.nn.LSTM(8, 8)(torch.ones(3, 2, 8))[0].sum().backward()
        assert torch.backends.mkldnn.enabled
    """
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )


def test_bf16_is_not_chosen_without_onednn(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    assert not Runtime.choose(nlgtool.Hardware(device="cpu")).bf16


def test_first_places():
    assert first_places(torch.tensor([[4, 2, 4, 7, 2]]), 3).tolist() == [[0, 1, 0, 3, 1]]


@pytest.mark.parametrize("devices", [("cpu",), ()])
def test_gradients_are_scaled_whether_or_not_the_optimiser_can_do_it(devices, monkeypatch):
    monkeypatch.setattr("nlgtool.training.weights._SCALING_DEVICES", devices)
    layer = torch.nn.Linear(1, 1, bias=False)
    before, layer.weight.grad = layer.weight.item(), torch.tensor([[4.0]])
    Weights(layer, TrainingSettings(optimiser="sgd", learning_rate=1)).update(0.125, 1.0, 1)
    assert layer.weight.item() == pytest.approx(before - 0.5, abs=1e-6)


@torch.no_grad()
def test_mbarts_logits_are_its_own(tagged_data, checkpoints, tmp_path):
    torch.manual_seed(0)
    tokens = transformers.AutoTokenizer.from_pretrained(checkpoints["t5"])
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.MBartConfig(vocab_size=len(tokens), d_model=16, scale_embedding=True, **sizes)
    original = transformers.MBartForConditionalGeneration(config)
    for part in (tokens, original):
        part.save_pretrained(tmp_path / "mbart")
    with torch.enable_grad():
        train(
            tagged_data,
            tmp_path / "m",
            pretrained=tmp_path / "mbart",
            max_steps=1,
            learning_rate=1e-9,
            max_length=2,
        )
    stored, hidden = StoredModel.load(tmp_path / "m"), torch.randn(1, 1, 16)
    encoding = stored.network.start(torch.ones(1, 1, stored.codec.source_columns, dtype=torch.long)).encoding
    ours = stored.network._logits(hidden, encoding)[0, 0, stored.codec.vocabulary.pieces.index("is")]
    theirs = original.lm_head(hidden)[0, 0, tokens.convert_tokens_to_ids("▁is")]
    assert abs(theirs) > 1e-3 and torch.allclose(ours, theirs, atol=1e-4)


def test_a_tokeniser_that_cannot_be_stored_is_refused(tmp_path):
    for part in (transformers.ByT5Tokenizer(), transformers.T5Config()):
        part.save_pretrained(tmp_path)
    with pytest.raises(UserError, match="ByT5Tokenizer"):
        open_checkpoint(str(tmp_path))


@pytest.mark.parametrize("with_weights", [True, False])
def test_no_kernel_is_asked_of_the_hub(with_weights, checkpoints):
    name = str(checkpoints["t5"])
    model = builder(open_checkpoint(name), name if with_weights else None)("AutoModelForSeq2SeqLM").eval()
    assert not any(getattr(module, "use_kernels", False) for module in model.modules())


def test_a_corpus_comes_from_a_host_that_refuses_urllib_and_stays_in_its_folder(tmp_path, monkeypatch):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name in ("a/b.txt", "../outside.txt"):
            archive.addfile(tarfile.TarInfo(name))

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(403 if "urllib" in self.headers["User-Agent"] else 200)
            self.end_headers()
            self.wfile.write(content.getvalue())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(UserError, match="outside"):
            unpack(download(f"http://127.0.0.1:{server.server_port}/a.tgz", tmp_path), tmp_path / "in")
    assert list(tmp_path.rglob("*.txt")) == [tmp_path / "in/a/b.txt"]
