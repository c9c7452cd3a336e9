import json
import os
import subprocess
import sys
from pathlib import Path

from support import ROOT, need

import unconfuse.sklearn

FILES = ("test_classification.py", "test_ranking.py", "test_common.py", "test_score_objects.py")


def test_every_call_in_scikit_learns_own_tests_agrees(tmp_path):
    folder = Path(need("sklearn.metrics").__file__).parent / "tests"
    (tmp_path / "pytest.ini").touch()
    command = [sys.executable, "-m", "pytest", "-q", "-c", "pytest.ini", "-p", "adapter.replay"]
    # Those for other array libraries skip themselves, one slow step at a time.
    command += ["--disable-warnings", "-k", "not array_api"]
    run = subprocess.run(
        [*command, *(folder / name for name in FILES)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    replayed = json.loads((tmp_path / "replayed.json").read_text())
    assert not replayed["differences"], "\n".join(replayed["differences"][:40])
    assert run.returncode == 0, run.stdout[-3000:]
    assert set(replayed["calls"]) == {*unconfuse.sklearn.__all__, "errors", "warnings"}
    assert min(replayed["calls"].values()) >= 20
