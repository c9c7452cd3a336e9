"""The layout of every kind of report in every format. Digits are masked: other tests check them.

After a change that is meant, run with UPDATE_SNAPSHOTS=1 and read the difference.
"""

import csv
import io
import os
import re
from pathlib import Path

import pytest
from snapshots.reports import reports


def masked(text):
    return re.sub(r"\d", "0", text)


def keys(data, path=""):
    """Every path to a value. A figure is one value."""
    if isinstance(data, dict) and set(data) != {"value", "low", "high", "method", "reason"}:
        return {one for key, value in data.items() for one in keys(value, f"{path}.{key}")}
    if isinstance(data, list) and data:
        return {one for value in data for one in keys(value, f"{path}[]")}
    return {path}


def outline_of_json(report):
    parents = {}
    for path in sorted(keys(report.to_dict())):
        parent, _, key = path.rpartition(".")
        parents.setdefault(parent or ".", []).append(key)
    return "\n".join(f"{parent}: {' '.join(own)}" for parent, own in parents.items())


def outline_of_csv(report):
    sections = {}
    for row in csv.DictReader(io.StringIO(report.to_csv())):
        where = [key for key in ("model", "group", "actual", "predicted", "name") if row[key]]
        sections.setdefault(" ".join([row["section"], *where]), set()).add(row["metric"])
    return "\n".join(f"{name}: {' '.join(sorted(own))}" for name, own in sorted(sections.items()))


def outline_of_html(page):
    parts = re.findall(r"<(h\d|summary|figure|table)([^>]*)>([^<]*)", page)
    return masked("\n".join(f"{tag}{rest} {text.strip()}".strip() for tag, rest, text in parts))


def outline_of_markup(text, marks):
    return masked("\n".join(line for line in text.splitlines() if re.search(marks, line)))


@pytest.mark.parametrize("kind", reports())
def test_the_layout_is_as_it_was(kind):
    report = reports()[kind]()
    formats = {
        "text": masked(report.to_text()),
        "json": outline_of_json(report),
        "csv": outline_of_csv(report),
        "markdown": outline_of_markup(report.to_markdown(), r"^#|^\| :--"),
        "latex": outline_of_markup(report.to_latex(), r"subsection|\\begin|\\\\ \\hline"),
        "html": outline_of_html(report.to_html()),
        "notebook": outline_of_html(report._repr_html_()),
    }
    found = "".join(f"==== {name}\n{text.rstrip()}\n" for name, text in formats.items())
    snapshot = Path(__file__).with_name(f"{kind}.txt")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(found, encoding="utf-8")
    assert found == snapshot.read_text(encoding="utf-8")
