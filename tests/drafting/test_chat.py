"""Drafting with a chat model, against a mock server on this machine."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import nlgtool
from nlgtool.drafting import chat

ROWS = [
    {"name": f"Barge {chr(65 + n % 26)}{n}", "port": ["Ghent", "Liège"][n % 2], "cargo": "salt; coal; rye"}
    | {"cost": f"SECRET{n}"}
    for n in range(500)
]


def sentence_for(question):
    facts = dict(line.split(": ") for line in question.splitlines() if ": " in line)
    if "port" in facts:
        return f"{facts['name']} is moored in {facts['port']}."
    return f"{facts['name']} carries {' and '.join(facts['cargo'].rsplit(', ', 1))}."


@pytest.fixture
def server(monkeypatch):
    """`server.mishaps` has what goes wrong with each request, by its number."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            served.bodies.append(body := self.rfile.read(int(self.headers["Content-Length"])).decode())
            mishap = served.mishaps(len(served.bodies))
            message = {
                "role": "assistant",
                "content": sentence_for(json.loads(body)["messages"][-1]["content"]),
            }
            if mishap == "refusal":
                message |= {"content": None, "refusal": "I cannot help with that."}
            time.sleep(0.5 * (mishap == "slow"))
            choice = {
                "index": 0,
                "message": message,
                "finish_reason": "length" if mishap == "cut" else "stop",
            }
            self.send_response(mishap if isinstance(mishap, int) else 200)
            for header in (("Content-Type", "application/json"), ("Retry-After-Ms", "1")):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [] if mishap == "odd" else [choice]}).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(chat, "RETRIES", 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.bodies, served.mishaps, served.handle_error = [], lambda _: None, lambda *_: None
        (thread := threading.Thread(target=served.serve_forever, args=(0.01,))).start()
        yield served
        served.shutdown()
        thread.join()


def draft(server, tmp_path, **options):
    read, url = nlgtool.ReadOptions(drop_columns=("cost",)), f"http://127.0.0.1:{server.server_port}/v1"
    return nlgtool.draft(ROWS, tmp_path / "book.csv", read=read, llm="mock", llm_url=url, **options)


SENTENCES = ["{name} is moored in {port}.", 'It carries {cargo:1, 2 and 3|cell_mark=";"}.']


def test_it_says_what_it_sends_and_no_drafted_sentence_passes(server, tmp_path):
    observer, notes = nlgtool.Observer(), []
    observer.note = notes.append
    made = draft(server, tmp_path, brief="Be terse.", observer=observer)
    assert [one.sentence for one in made.sentences] == SENTENCES
    assert f"Sending 8 questions about 8 rows to mock at 127.0.0.1:{server.server_port}" in notes[0]
    assert len(server.bodies) == 8 and all(
        "Be terse." in one and "SECRET" not in one for one in server.bodies
    )
    assert all(output.flagged for output in nlgtool.load(phrasebook=tmp_path / "book.csv").generate(ROWS))
    assert not any(one.is_new for one in draft(server, tmp_path).sentences) and len(server.bodies) == 8


@pytest.mark.parametrize("mishap", ["refusal", "cut"])
def test_an_answer_that_is_refused_or_cut_off_is_not_used(server, tmp_path, mishap):
    server.mishaps = lambda number: mishap if number > 4 else None
    made = draft(server, tmp_path)
    assert ([one.sentence for one in made.sentences], made.unstated) == (SENTENCES[:1], ["cargo"])


def test_a_passing_rate_limit_is_waited_out(server, tmp_path):
    server.mishaps = lambda number: 429 if number % 2 else None
    assert [one.sentence for one in draft(server, tmp_path).sentences] == SENTENCES


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (429, "limiting the rate"),
        (401, "OPENAI_API_KEY"),
        ("slow", "no answer within"),
        ("odd", "no chat completion"),
    ],
)
def test_a_failure_is_named_and_loses_no_answer(server, tmp_path, monkeypatch, mishap, message):
    monkeypatch.setattr(chat, "SECONDS", 0.3 if mishap == "slow" else 60)
    server.mishaps = lambda number: mishap if number > 5 else None
    with pytest.raises(nlgtool.UserError, match=message):
        draft(server, tmp_path)
    assert not (tmp_path / "book.csv").exists()
    monkeypatch.setattr(chat, "SECONDS", 60)
    server.bodies, server.mishaps = [], lambda _: None
    assert [one.sentence for one in draft(server, tmp_path).sentences] == SENTENCES and len(
        server.bodies
    ) == 3


def test_a_server_is_used_only_with_a_model(tmp_path):
    with pytest.raises(nlgtool.UserError, match="without --llm"):
        nlgtool.draft(ROWS, tmp_path / "book.csv", llm_url="http://127.0.0.1/v1")
