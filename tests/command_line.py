"""Running nlgtool as its users do."""

import os
import subprocess
import sys


def run(*arguments, folder=None, stdin="", code=0, **environment):
    command = [sys.executable, "-m", "nlgtool", *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=folder,
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done
