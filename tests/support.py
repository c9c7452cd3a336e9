"""What several test files need: the shared data, and tools that may be absent."""

import importlib
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"


def absent(what):
    """Skips the test, except in CI, where everything must be present."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is absent, and CI skips nothing")
    pytest.skip(f"{what} is absent", allow_module_level=True)


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        absent(module)


def data_file(name):
    if not (DATA / name).exists():
        absent(f"../shared/data/{name}")
    return DATA / name


def reference(case):
    """A published example: its input, and its checks by quantity."""
    cases = json.loads(data_file("reference_values.json").read_text())["cases"]
    found = next(one for one in cases if one["id"] == case)
    return found["input"], {check["quantity"]: check for check in found["checks"]}


def published(check):
    """A check's expected value, to compare with `==` within its tolerance."""
    expected = check["expected"]
    expected = [float(one) for one in expected] if isinstance(expected, list) else float(expected)
    return pytest.approx(expected, abs=check["abs_tol"], rel=0)
