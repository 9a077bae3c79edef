import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only there does torch use GNU OpenMP")
def test_the_command_line_shortens_the_threads_spinning_before_torch_reads_it(model):
    untuned = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}
    done = subprocess.run(
        [sys.executable, "-m", "nlgtool", "generate", "--model", model, "--input", "-"],
        input='{"name": "Oak Inn"}',
        env=untuned | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "GOMP_SPINCOUNT = '500'" in done.stderr
