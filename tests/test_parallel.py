import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import pytest

from nlgtool import UserError
from nlgtool.parallel import in_forks, on_cores
from nlgtool.reports.terminal import TerminalObserver

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.mark.parametrize("count", [0, 2, 3, 9])
def test_chunks_before_a_bad_one_are_finished_in_order(count):
    def chunks():
        yield from range(count)
        raise UserError("a bad row")

    results = []
    with pytest.raises(UserError, match="a bad row"):
        results.extend(in_forks(lambda chunk: (chunk * chunk, os.getpid()), chunks(), workers=2))
    assert [(chunk, square) for chunk, (square, _) in results] == [(n, n * n) for n in range(count)]
    assert len({pid for _, (_, pid) in results} - {os.getpid()}) == (2 if count > 2 else 0)


def test_a_workers_error_or_death_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_forks(lambda chunk: 1 / chunk, [2, 1, 0], workers=2))
    with pytest.raises(UserError, match="a worker died"):
        list(in_forks(os._exit, [1, 1, 1], workers=2))


def test_workers_hold_no_pipe_of_the_host_and_end_with_the_iterator():
    before = set(multiprocessing.active_children())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as reader:
        next(results := in_forks(str, range(100), workers=2))
        reader.stdin.close()
        assert reader.wait(timeout=20) == 0
    results.close()
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_busy_workers_end_with_a_killed_parent(number):
    script = """if True:
        import os, time
        from nlgtool.parallel import on_cores
        list(on_cores(lambda _: (os.write(2, b"busy\\n"), time.sleep(60)), range(9), threads=2))
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as job:
        assert [job.stderr.readline() for _ in range(2)] == [b"busy\n"] * 2
        job.send_signal(number)
        job.communicate(timeout=20)  # The pipe stays open for as long as a worker lives.


def workers_used():
    return set(on_cores(lambda _: os.getpid(), range(4), threads=2)) - {os.getpid()}


def test_nothing_is_forked_beside_another_thread():
    (thread := threading.Thread(target=(done := threading.Event()).wait)).start()
    used = workers_used()
    done.set()
    thread.join()
    assert not used and workers_used()


def test_a_progress_bar_leaves_forking_possible(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with TerminalObserver() as observer:
        observer.advanced("texts", 1, 9)
        assert "1/9" in capsys.readouterr().err and workers_used()


def test_without_fork_the_chunks_are_taken_in_turn(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    for threads in (None, 2):
        assert list(on_cores(lambda n: (n, os.getpid()), range(4), threads)) == [
            (n, os.getpid()) for n in range(4)
        ]
