import json
import subprocess
import sys

from command_line import run_afresh


def test_generate_works_in_a_pipe(model):
    record = '{"id": "é", "name": "河原 House", "kind": "inn", "town": "Corlun"}\n'
    output = json.loads(
        run_afresh("generate", "--model", model, "--input", "-", "--strict", stdin=record).stdout
    )
    assert output.pop("confidence") > 0.5
    assert (output.pop("flagged"), output.pop("findings")) == (False, [])
    assert output == {"id": "é", "text": "河原 House is an inn in Corlun.", "missing": [], "unsupported": []}


def test_a_pipe_gets_each_answer_before_it_is_closed(model):
    command = [sys.executable, "-m", "nlgtool", "generate", "--model", model, "--input", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for name in ("Or", "Al"):
            process.stdin.write(b'{"name": "%b", "kind": "inn", "town": "Dada"}\n' % name.encode())
            assert json.loads(process.stdout.readline())["text"] == f"{name} is an inn in Dada."
