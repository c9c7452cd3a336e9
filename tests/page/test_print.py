"""The text of the printed page. Every column must be in it, at a size that can be read."""

import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from support import absent, data_file

import unconfuse as uc

# No two cells are the same, so each can be looked for.
CELLS = np.arange(100, 1000).reshape(30, 30)
THIRTY = uc.ConfusionMatrix.from_table(CELLS, rows="actual", labels=range(30))
MARGINS = dict.fromkeys(("top", "right", "bottom", "left"), "15mm")


def printed(page, *flags):
    program = shutil.which("pdftotext") or absent("pdftotext")
    pdf = page.pdf(format="A4", margin=MARGINS)
    run = subprocess.run([program, *flags, "-", "-"], input=pdf, capture_output=True, check=True)
    return run.stdout.decode()


@pytest.mark.parametrize("width", [360, 1280])
def test_thirty_classes_print_every_cell_and_total(show, width):
    page = show(THIRTY, viewport={"width": width, "height": 700})
    boxes = re.findall(r'yMin="([\d.]+)".*yMax="([\d.]+)">(.*)<', printed(page, "-bbox"))
    heights = {word: float(bottom) - float(top) for top, bottom, word in boxes}
    numbers = [*CELLS.flat, *CELLS.sum(axis=0), *CELLS.sum(axis=1), CELLS.sum()]
    assert [number for number in numbers if heights.get(f"{number:,}", 0) < 7] == []
    assert page.locator(".matrix table").count() == 1


def test_without_scripts_no_column_is_lost(show):
    text = printed(show(THIRTY, java_script_enabled=False), "-raw")
    digits = re.sub(r"\D", "", text)
    rows = ("".join(map(str, [*row, row.sum()])) for row in CELLS)
    assert [row for row in rows if row not in digits] == []


def test_every_figure_of_every_group_is_printed(show, command):
    flags = ["--actual", "two_year_recid", "--score", "decile_score", "--threshold", "5"]
    flags += ["--by", "race", "--metrics", "diagnostic", "--format", "html"]
    page = show(command("report", data_file("models/compas.csv"), *flags).out)
    on_screen = page.locator("h2:has-text('By race') + .scrolls").inner_text()
    on_paper = printed(page, "-layout").partition("By race")[2].partition("Over the groups")[0]
    shown, kept = (Counter(re.findall(r"[\w.]+", text)) for text in (on_screen, on_paper))
    assert not shown - kept
    # The accuracy for Caucasians, from the counts that ProPublica published.
    assert re.search(rf"Caucasian .* {(1139 + 505) / 2454:.3f}\n", on_paper)


def test_a_folded_table_prints_as_the_reader_left_it(show):
    actual = list(range(12)) * 4
    report = uc.compare(actual, {"old": actual, "new": [0] * 12 + actual[12:]})
    page = show(report.report(metrics="all"))
    page.locator("summary").last.click()
    page.get_by_label("Show").last.select_option("actual")
    titles = page.locator(".list thead").last.inner_text()
    page.locator("summary").last.click()
    text = printed(page, "-layout").rpartition("Confusion matrix")[2]
    assert text.count("75%") >= 11
    assert set(re.findall(r"\w+", titles)) <= set(re.findall(r"\w+", text))
