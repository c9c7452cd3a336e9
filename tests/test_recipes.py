"""The examples in docs/architecture.md work when they are pasted into a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import unconfuse as uc

GUIDE = Path(__file__).parents[1] / "docs" / "architecture.md"
COUNTS = ("--tp", "30", "--fn", "10", "--fp", "20", "--tn", "140")


def examples(heading):
    part = GUIDE.read_text(encoding="utf-8").partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```py\n(.*?)```", part, re.DOTALL)


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(Path(uc.__file__).parent, tmp_path / "unconfuse")


def report(package, *flags):
    command = [sys.executable, "-m", "unconfuse", "report", *flags]
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()


def test_a_metric_is_one_function(package):
    [metric] = examples("Adding a metric")
    with (package / "metrics/catalogue/rates.py").open("a", encoding="utf-8") as file:
        file.write(metric)
    found = json.loads(report(package, *COUNTS, "--require", "burden<0.1", "--format", "json"))
    assert found["requirements"][0]["value"] == pytest.approx(10 / 200)


def test_a_section_is_one_class_and_one_line(package, csv_file):
    section, line = examples("Adding a section")
    (package / "sections/workload.py").write_text(section, encoding="utf-8")
    listing, last = package / "sections/__init__.py", '    "methods.Methods"'
    listing.write_text(listing.read_text("utf-8").replace(last, line + last), encoding="utf-8")
    found = json.loads(report(package, *COUNTS, "--format", "json"))
    assert found["workload"]["positive_rate"]["value"] == pytest.approx(50 / 200)
    for format in ("text", "csv", "markdown", "latex", "html"):
        assert "workload" in report(package, *COUNTS, "--format", format).lower()
    assert "Workload" not in report(package, csv_file(actual="abc", predicted="abb"))
