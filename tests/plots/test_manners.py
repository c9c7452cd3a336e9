"""What holds for every picture: words that can be read, and no trace left behind."""

import pickle
import subprocess
import sys

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from matplotlib.font_manager import fontManager
from PIL import Image
from plots.looking import (
    CANCER,
    cancer,
    cancer_scores,
    caption,
    cell_texts,
    faults,
    frame,
    imagenet,
    legend,
    names,
    noisy,
    pixels,
    subplot,
)
from support import ROOT

import unconfuse as uc
from unconfuse.sections import all_pictures

pytestmark = pytest.mark.filterwarnings("error")
LONG = [f"Adenocarcinoma of the {side} lobe of the left lung, confirmed" for side in "ABCDEF"]
HUGE = [[4e9, 1e9, 3], [1e9, 4e9, 0], [0, 12, 11_806_964]]

CASES = {
    "two": lambda **on: cancer().plot(**on),
    "one": lambda **on: uc.confusion_matrix(["a"], ["a"]).plot(**on),
    "huge counts": lambda **on: uc.ConfusionMatrix.from_table(HUGE, rows="actual").plot(**on),
    "long names": lambda **on: noisy(LONG).plot(**on),
    "twenty": lambda **on: noisy([f"class {n}" for n in range(20)]).plot(**on),
    "a hundred": lambda **on: noisy(range(100)).plot("matrix", **on),
    "imagenet": lambda **on: imagenet().plot(**on),
    "confusions": lambda **on: imagenet().plot("confusions", **on),
    "classes": lambda **on: noisy(range(12)).plot("classes", **on),
    "choice": lambda **on: cancer_scores().choose(min_recall=0.9).plot(**on),
}


@pytest.mark.parametrize("case", CASES)
def test_no_words_collide_or_are_cut_off(case):
    assert faults(CASES[case]().figure) == []


@pytest.mark.parametrize("layout", [None, "constrained", "tight_layout"])
@pytest.mark.parametrize("case", ["two", "long names", "imagenet", "classes"])
def test_words_fit_on_the_users_axes(case, layout):
    ax = subplot(layout=layout if layout == "constrained" else None)
    assert CASES[case](ax=ax) is ax
    if layout == "tight_layout":
        ax.figure.tight_layout()
    assert ax.figure.axes == [ax]
    assert tuple(ax.figure.get_size_inches()) == (6.4, 4.8)
    assert faults(ax.figure) == []


def test_figures_stay_in_their_cells_when_the_window_shrinks():
    ax = cancer().plot()
    ax.figure.set_size_inches(1.6, 1.6)
    pixels(ax.figure)
    widths = [text.get_window_extent().width for cell in cell_texts(ax).values() for text in cell]
    assert len(widths) == 12
    assert max(widths) < ax.bbox.width / 2


def test_redrawing_does_not_wear_an_axes_down():
    ax = cancer().plot(ax=subplot())
    first = ax.bbox.bounds
    ax.clear()
    assert cancer().plot(ax=ax).bbox.bounds == pytest.approx(first, abs=1)


@pytest.mark.parametrize("kind", ["matrix", "confusions", "classes"])
def test_labels_stay_text(kind):
    odd = ["$\\frac$", "<img src=x>", "[/red]", "a\x1b[31m\nb", "_x"]
    ax = noisy(odd).plot(kind, top=30)
    pixels(ax.figure)
    shown = " ".join(names(ax.yaxis))
    assert all(one in shown for one in ["$\\frac$", "<img src=x>", "[/red]", "a\\x1b[31m\\nb"])


def test_model_group_and_class_names_stay_text():
    actual, score = ["$\\a$", "n"] * 4, np.arange(8) / 8
    comparison = uc.compare(
        actual, scores={"_a": score, "$\\frac$": score**2}, positive="$\\a$", threshold=0.5
    )
    assert [entry.split(":")[0] for entry in legend(comparison.plot())[:2]] == ["_a", "$\\frac$"]
    assert "$\\frac$ minus _a" in comparison.plot("difference").get_title()
    assert "$\\a$" in caption(comparison.plot("reliability"))
    ax = uc.by_group(actual, actual, {"$\\b$": ["$\\c$"] * 8}).plot()
    assert (ax.get_ylabel(), names(ax.yaxis)) == ("$\\b$ (rows)", ["$\\c$ (8)"])


def test_long_labels_stay_distinct():
    ax = noisy(["x" * 5000 + middle + "x" * 5000 for middle in "abc"]).plot()
    assert len(set(names(ax.xaxis))) == len(set(names(ax.yaxis))) == 3
    assert ax.figure.get_figwidth() < 10


def test_letters_come_from_any_font_or_are_written_as_codes(monkeypatch, caplog):
    shipped = [font for font in fontManager.ttflist if matplotlib.get_data_path() in font.fname]
    monkeypatch.setattr(fontManager, "ttflist", shipped)
    # DejaVu Sans lacks the circled letter, which STIX has. Neither has Chinese.
    ax = noisy(["Ⓐ", "é", "猫", "犬"], labels=["Ⓐ", "é", "猫", "犬"]).plot()
    pixels(ax.figure)
    assert names(ax.yaxis) == ["Ⓐ", "é", "\\u732b", "\\u72ac"]
    assert "written as codes" in caption(ax)
    assert not caplog.records


def test_no_setting_changes_and_one_figure_opens():
    from matplotlib import pyplot

    with matplotlib.style.context("dark_background"):
        before = dict(matplotlib.rcParams), list(matplotlib.colormaps)
        cancer().plot(ax=subplot())
        assert pyplot.get_fignums() == []
        ax = cancer().plot()
        assert pyplot.get_fignums() == [ax.figure.number]
        assert (dict(matplotlib.rcParams), list(matplotlib.colormaps)) == before


def test_a_figure_can_be_pickled():
    figure = cancer().plot(ax=subplot()).figure
    assert np.array_equal(pixels(pickle.loads(pickle.dumps(figure))), pixels(figure))


def test_text_needs_no_matplotlib_and_files_no_pyplot(tmp_path):
    script = f"""
import sys
from unconfuse.cli import main
assert main(["report", {str(CANCER)!r}]) == 0
assert "matplotlib" not in sys.modules
assert main(["report", {str(CANCER)!r}, "-o", "x.png"]) == 0
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path, capture_output=True)
    with Image.open(tmp_path / "x.png") as image:
        assert min(image.size) > 700


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_command_writes_vector_files(command, tmp_path, ending, start):
    path = tmp_path / f"roc.{ending}"
    assert command("report", CANCER, "--plot", "roc", "-o", path).status == 0
    assert path.read_bytes().startswith(start)


def test_an_impossible_kind_names_the_possible_and_writes_nothing(command, tmp_path):
    run = command(
        "report", "--tp=1", "--fn=2", "--fp=3", "--tn=4", "--plot=roc", "-o", tmp_path / "x.png"
    )
    assert run.status == 2
    assert "needs one score for each row" in run.prose
    assert "matrix, blocks, classes or confusions" in run.prose
    assert not list(tmp_path.iterdir())


def test_mistakes_are_refused():
    with pytest.raises(uc.InputError, match="no picture 'pie'"):
        cancer().plot("pie")
    with pytest.raises(uc.InputError, match="ax="):
        cancer().plot(subplot())
    with pytest.raises(uc.InputError, match="one Matplotlib Axes"):
        cancer().plot(ax=subplot().figure)


AWKWARD = {
    "no errors": lambda: uc.confusion_matrix(range(40), range(40)),
    "no answers": lambda: uc.confusion_matrix([0, 1], [0, None], missing="wrong"),
    "weightless errors": lambda: uc.confusion_matrix([0, 1, 1], [0, 1, 0], weights=[1, 1, 0]),
    "one score": lambda: uc.sweep([0, 1, 1], [0.5] * 3),
    "infinite scores": lambda: uc.sweep([0, 1, 0, 1], [-np.inf, 0, 1, np.inf]),
    "lone rows": lambda: uc.by_group([0, 1, 1], [0, 1, 0], ["a", "b", None]),
    "one class scored": lambda: uc.sweep([1, 1], [0.2, 0.9]).at(0.5),
    "eight models": lambda: uc.compare(
        frame().actual, scores={f"m{n}": frame().probability ** n for n in range(1, 9)}
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_results_draw_every_kind_that_they_offer(case):
    report = AWKWARD[case]().report()
    with pytest.raises(uc.InputError) as raised:
        report.plot("?")
    offered = raised.value.remedy.replace(",", "").rstrip(".").split()
    for kind in [None, *(kind for kind in all_pictures() if kind in offered)]:
        assert pixels(report.plot(kind, subplot(dpi=40)).figure).min() < 0.5


def test_the_docs_list_every_kind():
    page = (ROOT / "docs" / "pictures.md").read_text()
    assert [kind for kind in all_pictures() if f"\n| `{kind}` |" not in page] == []
