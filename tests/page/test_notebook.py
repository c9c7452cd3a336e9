"""Results in a real notebook, and their fragments inside another page."""

import pytest
from support import need

import unconfuse as uc

SETUP = """
import unconfuse as uc
actual = [0, 0, 0, 1, 1, 1, 1, 0] * 5
score = [0.1, 0.6, 0.3, 0.8, 0.4, 0.9, 0.7, 0.2] * 5
predicted = [int(one >= 0.5) for one in score]
cm = uc.confusion_matrix(actual, predicted)
accumulator = uc.Accumulator()
accumulator.update(actual, predicted)
"""
# Each kind of result, and something that only its display says.
CELLS = {
    "cm": "finds 15 of 20 positive cases",
    "cm.report(normalize='actual')": "75%",
    "cm.at_prevalence(0.01)": "At a prevalence of 1%",
    "accumulator.result()": "FN (Type II)",
    "uc.confusion_matrix(list('abc'), list('abb')).report(metrics='npv')": "NPV",
    "uc.confusion_matrix([*range(50), 0], [*range(50), 1])": "Top confusions",
    "uc.by_group(actual, predicted, ['north', 'south'] * 20)": "north",
    "uc.sweep(actual, score)": "ROC AUC",
    "uc.sweep(actual, score).choose(min_recall=1)": "Threshold: 0.4",
    "uc.sweep([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.3, 0.2], [0, 0, 1]])": "Top-2 accuracy",
    "uc.multilabel([{'jazz'}, {'folk'}], [{'jazz'}, {'jazz'}])": "folk",
    "uc.compare(actual, {'old': predicted, 'new': actual})": "new fixes 10 rows",
}
HOST = """<!DOCTYPE html><body style="color: {ink}; background: {paper}">{fragment}
<div id="host" class="beside"><h4 class="heading">Mine</h4><p class="quiet">Mine</p>
<table class="heat figures"><tr><th>Mine<td class="right" data-shade="3"><small>Mine</table>
</div>"""

# The contrast, by WCAG 2, of each text with what lies behind it. A canvas does the blending.
CONTRASTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) =>
      v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (one) =>
    one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : [];
  return [...document.querySelectorAll(".unconfuse :is(p, th, td, span, small)")].map((one) => {
    const [paper, ink] = [light(behind(one)), light([...behind(one), getComputedStyle(one).color])];
    return Math.max(paper / ink, ink / paper);
  });
}"""


def test_every_result_shows_itself_in_a_notebook():
    cell = need("nbformat.v4").new_code_cell
    notebook = need("nbformat.v4").new_notebook(cells=[cell(one) for one in (SETUP, *CELLS)])
    need("nbclient").execute(notebook, kernel_name="python3")
    for executed, expected in zip(notebook.cells[1:], CELLS.values(), strict=True):
        (output,) = executed.outputs
        html = output.data["text/html"]
        assert expected in html
        assert "<table" in html
        assert "<script" not in html
        assert len(html) < 30_000


def hosted(fragment, ink="#000", paper="#fff"):
    return HOST.format(fragment=fragment, ink=ink, paper=paper)


@pytest.mark.parametrize(("ink", "paper"), [("#212121", "#fff"), ("#e0e0e0", "#111")])
def test_it_is_legible_on_light_and_dark_themes(show, ink, paper):
    result = uc.confusion_matrix(list("aaabbcc"), list("aaaaacb"))
    assert min(show(hosted(result._repr_html_(), ink, paper)).evaluate(CONTRASTS)) >= 4.5


def test_its_style_touches_nothing_else(show):
    styles = """() => [...document.querySelectorAll("#host, #host *")].map((one) => {
      const style = getComputedStyle(one);
      return [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`);
    })"""
    fragment = uc.confusion_matrix([0, 1], [0, 0])._repr_html_()
    assert show(hosted(fragment)).evaluate(styles) == show(hosted("")).evaluate(styles)


def test_labels_stay_text_and_out_of_reach_of_mathjax(show):
    labels = ["$5 to $10", r"$\frac$", "<img src=x>", "</style></div>"]
    page = show(hosted(uc.confusion_matrix(labels, labels[::-1], labels=labels)._repr_html_()))
    assert page.locator(".matrix tbody th").all_text_contents() == labels
    assert page.locator("img").count() == 0
    inside = page.text_content(".tex2jax_ignore.mathjax_ignore")
    assert inside.count("$") == page.text_content("body").count("$")
