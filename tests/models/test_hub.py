"""Opening pretrained checkpoints, from a folder or from a hub that is a loopback server."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import transformers
from command_line import run
from safetensors.torch import load_file, save_file
from tiny_models import FP32

import nlgtool
from nlgtool.config import DEFAULT_JUDGE

COMMIT = "a150876415327c80daeff35ca6f68f5ed8cf5c24"


@pytest.fixture
def judge(checkpoints, tmp_path):
    folder = shutil.copytree(checkpoints["bert"], tmp_path / "judge")
    config = transformers.AutoConfig.from_pretrained(folder, id2label={0: "entailment", 1: "contradiction"})
    config.max_position_embeddings = 384
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder


@pytest.fixture
def hub(judge):
    """It serves the files of `judge` under any name, and lists what it was asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def do_HEAD(self):
            server.asked.append(path := self.path.partition("?")[0])
            if "/resolve/" in path:
                body = (judge / path.rpartition("/")[2]).read_bytes()
            elif "/tree/" in path:
                files = [
                    {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": digest(file)}
                    for file in judge.iterdir()
                ]
                body = json.dumps(files).encode()
            else:
                body = json.dumps({"id": "judge", "sha": COMMIT}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            return body

    def digest(file):
        return hashlib.sha1(file.read_bytes()).hexdigest()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def audit_from(hub, folder, *flags):
    (folder / "in.csv").write_text("name,text\nOr Inn,Or Inn has a view.\n")
    environment = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder / "home"),
        "HF_HUB_CACHE": str(folder / "cache"),
        "HF_HUB_OFFLINE": "0",
    }
    hub.asked.clear()
    return run("audit", "--input", folder / "in.csv", "--threads", 1, *flags, **environment)


def test_the_pinned_judge_is_fetched_once_and_in_view(hub, judge, tmp_path):
    (judge / "pytorch_model.bin").write_text("The same weights again.")
    assert "100%" in audit_from(hub, tmp_path).stderr
    assert f"/{DEFAULT_JUDGE}/resolve/{COMMIT}/model.safetensors" in hub.asked
    assert not any("main" in path or path.endswith(".bin") for path in hub.asked)
    assert "100%" not in audit_from(hub, tmp_path).stderr and not hub.asked


def test_a_model_with_older_weights_is_used_as_it_is(hub, judge, tmp_path):
    torch.save(load_file(judge / "model.safetensors"), judge / "pytorch_model.bin")
    (judge / "model.safetensors").unlink()
    audit_from(hub, tmp_path, "--judge", "some/judge")
    assert not any(word in path for path in hub.asked for word in ("discussions", "commits", "safetensors"))
    audit_from(hub, tmp_path, "--judge", "some/judge")
    assert not hub.asked


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_judge_is_the_users_error(judge, name):
    (judge / name).write_bytes((judge / name).read_bytes()[:200])
    with pytest.raises(nlgtool.UserError, match="--judge none"):
        nlgtool.audit([{"name": "Or Inn"}], ["An inn."], judge=judge, hardware=FP32)


def test_a_mistyped_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(nlgtool.UserError, match="no such folder"):
        nlgtool.audit([{"name": "Or Inn"}], ["An inn."], judge=tmp_path / "gone", hardware=FP32)


def test_a_judge_is_never_left_partly_random(judge):
    weights = load_file(judge / "model.safetensors")
    del weights["classifier.weight"]
    save_file(weights, judge / "model.safetensors")
    with pytest.raises(nlgtool.UserError, match=r"lack classifier\.weight"):
        nlgtool.audit([{"name": "Or Inn"}], ["An inn."], judge=judge, hardware=FP32)
