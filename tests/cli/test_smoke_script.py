import json
import os
import subprocess
import sys
from pathlib import Path


def test_the_smoke_test_for_users_passes(pairs):
    script = Path(__file__).parents[2] / "examples/smoke_test.sh"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run([script, pairs], env=os.environ | {"PATH": path}, capture_output=True, check=True)
    assert "bleu" in json.loads(done.stdout.splitlines()[-1])
