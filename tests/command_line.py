"""Running nlgtool as its users do, in a process of its own."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from nlgtool.cli import main

# Its children start with torch already imported, which saves seconds for each.
PROCESSES = multiprocessing.get_context("forkserver")
_SLOW_IMPORTS = ["filelock", "pytest", "scipy.sparse", "torch._dynamo"]
PROCESSES.set_forkserver_preload(
    [__name__, *_SLOW_IMPORTS, "nlgtool.workflows.train_nlg", "nlgtool.workflows.generate"]
)
# They read the environment as they are imported, so a child must be the first to import them.
_SET_AT_IMPORT = {"huggingface_hub", "stanza"}


def run(*arguments, folder=None, stdin="", code=0, **environment):
    arguments = list(map(str, arguments))
    with TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin, "utf-8")
        child = PROCESSES.Process(target=_main, args=(arguments, folder, os.environ | environment, streams))
        child.start()
        child.join()
        written = (path.read_text("utf-8") for path in streams[1:])
        return _checked(subprocess.CompletedProcess(arguments, child.exitcode, *written), code)


def run_afresh(*arguments, folder=None, stdin="", code=0, **environment):
    """In a new interpreter, for tests of how one starts or of real pipes."""
    done = subprocess.run(
        [sys.executable, "-m", "nlgtool", *map(str, arguments)],
        cwd=folder,
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    return _checked(done, code)


def _checked(done, code):
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done


def _main(arguments, folder, environment, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    assert not _SET_AT_IMPORT & sys.modules.keys()
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder or ".")
    sys.argv, sys.stdin = ["nlgtool", *arguments], os.fdopen(0, encoding="utf-8")
    main()
