import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from operator import call, truediv

import pytest

from nlgtool import UserError
from nlgtool.parallel import apart, in_forks, on_cores
from nlgtool.reports.terminal import TerminalObserver

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def forked(function, chunks, workers):
    return (result for _, result in in_forks(function, chunks, workers))


either_way = pytest.mark.parametrize("run", [on_cores, pytest.param(forked, marks=forks)])


@either_way
@pytest.mark.parametrize("count", [0, 2, 3, 9])
def test_chunks_before_a_bad_one_are_finished_in_order(run, count):
    def chunks():
        yield from range(count)
        raise UserError("a bad row")

    results = []
    with pytest.raises(UserError, match="a bad row"):
        results.extend(run(str, chunks(), 2))
    assert results == list(map(str, range(count)))
    assert len(set(run(call, [os.getpid] * count, 2)) - {os.getpid()}) == (2 if count > 2 else 0)


@either_way
def test_a_workers_error_or_death_reaches_the_caller(run):
    with pytest.raises(ZeroDivisionError):
        list(run(partial(truediv, 1), [2, 1, 0], 2))
    with pytest.raises(UserError, match="a worker died"):
        list(run(os._exit, [1, 1, 1], 2))


def test_a_job_can_run_apart():
    assert apart(os.getpid) != os.getpid()


def test_what_a_fresh_worker_prints_is_no_result():
    assert list(on_cores(partial(print, flush=True), range(4), 2)) == [None] * 4


@forks
def test_workers_hold_no_pipe_of_the_host_and_end_with_the_iterator():
    before = set(multiprocessing.active_children())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as reader:
        next(results := in_forks(str, range(100), workers=2))
        reader.stdin.close()
        assert reader.wait(timeout=20) == 0
    results.close()
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize("name", ["on_cores", pytest.param("in_forks", marks=forks)])
@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)])
def test_busy_workers_end_with_a_killed_parent(name, number):
    script = f"""if True:
        from nlgtool.parallel import {name}
        list({name}(exec, [r"import os, time; os.write(2, b'busy\\n'); time.sleep(60)"] * 9, 2))
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as job:
        assert [job.stderr.readline() for _ in range(2)] == [b"busy\n"] * 2
        job.send_signal(number)
        job.communicate(timeout=20)  # The pipe stays open for as long as a worker lives.


def workers_used(run=forked):
    return set(run(call, [os.getpid] * 4, 2)) - {os.getpid()}


@forks
def test_nothing_is_forked_beside_another_thread():
    (thread := threading.Thread(target=(done := threading.Event()).wait)).start()
    used, fresh = workers_used(), workers_used(on_cores)
    done.set()
    thread.join()
    assert fresh and not used and workers_used()


@forks
def test_a_progress_bar_leaves_forking_possible(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with TerminalObserver() as observer:
        observer.advanced("texts", 1, 9)
        assert "1/9" in capsys.readouterr().err and workers_used()


def test_without_fork_only_fresh_workers_are_used(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert not workers_used() and workers_used(on_cores)
