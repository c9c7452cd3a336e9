"""The page as a whole: what it holds, and that it reads anywhere and does no harm."""

import html
import re

import pytest
from support import ROOT, data_file

import unconfuse as uc
from unconfuse.render.html.arrangement import MOST_MODELS

CANCER = ROOT / "examples" / "breast_cancer.csv"
HOSTILE = [
    *("<img src=x>", "</script><script>alert(1)</script>", "<!--<script>", r"$\frac$", "[/red]"),
    *("' onfocus='alert(1)", '" autofocus="', "{{ 7 * 7 }}", "&amp;", "__proto__"),
    *("<img/src=x>_long_enough_to_wrap", "long_enough_to_wrap_&lt;"),
]
ACTUAL = [0, 0, 0, 1, 1, 1, 1, 0] * 5
SCORE = [0.1, 0.6, 0.3, 0.8, 0.4, 0.9, 0.7, 0.2] * 5
PREDICTED = [int(score >= 0.5) for score in SCORE]
MANY = [f"class number {number}" for number in range(60)]
DAYS = [f"2024-03-{day:02}" for day in (1, 2, 8, 9) for _ in range(10)]
LONG = ["a" * 5000, "b " * 5000, "c"]

RESULTS = {
    "two classes": lambda: uc.read(CANCER),
    "one class": lambda: uc.confusion_matrix(["a"], ["a"]),
    "many classes": lambda: uc.confusion_matrix(MANY * 2, MANY + MANY[1:] + MANY[:1]),
    "no errors": lambda: uc.confusion_matrix(MANY, MANY),
    "long labels": lambda: uc.confusion_matrix(LONG * 2, LONG + LONG[::-1]),
    "background": lambda: uc.confusion_matrix(list("ooabc"), list("oaaoc"), background="o"),
    "no weight": lambda: uc.confusion_matrix(list("abc"), list("acb"), weights=[1, 0, 0.5]),
    "scores": lambda: uc.sweep(ACTUAL, SCORE),
    "no score": lambda: uc.sweep([*ACTUAL, 0, 1], [*SCORE, None, None], missing="wrong"),
    "choice": lambda: uc.sweep(ACTUAL, SCORE).choose(cost_fn=5, cost_fp=1),
    "class scores": lambda: uc.sweep([0, 1, 2], [[0.8, 0.1, 0.1], [0.5, 0.3, 0.2], [0, 0, 1]]),
    "folded": lambda: uc.confusion_matrix(list("aabc"), list("abac"), negative="a"),
    "sets": lambda: uc.multilabel([{"a"}, {"a", "b"}, set()], [{"b"}, {"a"}, {"a"}]),
    "groups": lambda: uc.by_group(ACTUAL, PREDICTED, ["x" * 200] + ["y"] * 39),
    "spans": lambda: uc.spans([["B-PER", "O", "B-LOC"]] * 2, [["B-PER", "B-LOC", "O"]] * 2),
    "periods": lambda: uc.over_time(ACTUAL, PREDICTED, DAYS, every="day"),
    "models": lambda: uc.compare(ACTUAL, {"old": PREDICTED, "new": ACTUAL}),
    "scored models": lambda: uc.compare(ACTUAL, scores={"a" * 200: SCORE, "b": SCORE[::-1]}),
}


def unfolded(page):
    for summary in page.locator("summary").all():
        summary.click()
    return page


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_fits_a_phone(show, name):
    result = RESULTS[name]()
    page = unfolded(show(result, viewport={"width": 360, "height": 700}))
    assert page.locator("main > p").first.text_content().startswith(f"{result.n} row")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not re.search(r"\bnan\b", page.content())


@pytest.mark.parametrize("name", RESULTS)
def test_it_has_every_section_of_the_other_formats(name):
    result = RESULTS[name]()
    # A page lists every class, where the other formats list the top ten.
    report = result.report(top=max(len(result.labels), 10))
    headings = re.findall(r"^## (.*)", report.to_markdown(), re.MULTILINE)
    page = html.unescape(report.to_html())
    assert headings
    assert [heading for heading in headings if f">{heading}</h2>" not in page] == []


@pytest.mark.parametrize(
    ("arguments", "heading"),
    [
        (["report", "--predicted", "old"], "Confusion matrix"),
        (["threshold", "--score", "score", "--min-recall", "0.95"], "Threshold: 0."),
        (["compare", "--predicted", "old", "--predicted", "new"], "Verdict"),
    ],
)
def test_each_command_writes_a_page_without_paths_of_its_own(
    show, command, tmp_path, monkeypatch, arguments, heading
):
    monkeypatch.chdir(tmp_path)
    rows = map("{0},{1},{0},{2}\n".format, ACTUAL, PREDICTED, SCORE)
    (tmp_path / "run.csv").write_text("actual,old,new,score\n" + "".join(rows))
    assert command(*arguments, "run.csv", "-o", "report.html").status == 0
    written = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert str(tmp_path) not in written
    assert show(written).locator("h2", has_text=heading).is_visible()


def test_findings_come_first_and_then_requirements(show):
    report = uc.confusion_matrix(list("aabc"), list("aaaa")).report(require="accuracy>=0.9")
    page = show(report)
    assert page.locator("h2").all_text_contents()[:2] == [
        "Findings",
        "Requirements: 1 of 1 not met",
    ]
    first = page.locator("ul").first.locator("li").all_text_contents()
    assert first == [finding.text for finding in report.findings]


def test_each_group_has_its_matrix(show, command):
    flags = ["--actual", "two_year_recid", "--score", "decile_score", "--threshold", "5"]
    run = command(
        "report", data_file("models/compas.csv"), *flags, "--by", "race", "--format", "html"
    )
    page = unfolded(show(run.out))
    cells = page.locator("h3:text-is('Caucasian') + .matrix [data-shade] span")
    # As ProPublica published them.
    assert cells.all_inner_texts() == ["1,139", "349", "461", "505"]
    page.locator("details").get_by_label("Show").select_option("actual")
    assert cells.all_inner_texts() == ["77%", "23%", "48%", "52%"]
    assert set(page.locator("details .view").all_inner_texts()) == {"shares of each actual class"}
    assert page.locator(".view").first.inner_text() == "counts"


def test_each_model_has_controls_of_its_own(show):
    page = unfolded(show(RESULTS["models"]()))
    page.get_by_label("Show").last.select_option("actual")
    cells = page.locator("[data-shade] span").all_text_contents()
    assert cells == ["15", "5", "5", "15", "100%", "0%", "0%", "100%"]


def test_models_past_the_limit_are_only_in_the_tables(show):
    models = {f"model {number}": SCORE for number in range(MOST_MODELS + 1)}
    page = show(uc.compare(ACTUAL, scores=models))
    assert page.locator("summary").all_text_contents() == list(models)[:-1]
    assert page.get_by_label("ROC curve").first.locator(".line").count() == MOST_MODELS
    assert "the other 1 model" in page.inner_text("main")


def test_a_line_breaks_where_periods_have_no_rows(show):
    line = show(RESULTS["periods"]()).get_by_label("By day").locator(".line").first
    assert [len(run.split()) for run in line.get_attribute("d").split("M")] == [0, 2, 2]


def holds_only_its_own_elements(page):
    scripts = page.locator("script:not([type='application/json'])").count()
    return (scripts, page.locator("img, [onfocus], [autofocus]").count()) == (1, 0)


def test_labels_stay_text(show):
    page = show(uc.confusion_matrix(HOSTILE * 2, HOSTILE + HOSTILE[::-1], labels=HOSTILE))
    assert page.locator(".matrix tbody th").all_text_contents() == HOSTILE
    for place, label in enumerate(HOSTILE):
        page.locator(".list tbody button").nth(place).press("Enter")
        assert page.text_content(".picked .name") == label
        assert page.locator(".picked td").first.text_content() == HOSTILE[-1 - place]
        page.locator("[data-shade]").nth(place).focus()
        assert f"predicted {label}:" in page.text_content(".meaning")
    assert holds_only_its_own_elements(page)


def test_names_of_classes_models_and_groups_stay_text(show):
    names = {0: "line\nbreak \u202e\ud800", 1: HOSTILE[1]}
    scores = dict.fromkeys(HOSTILE[:3], SCORE)
    page = unfolded(show(uc.compare(ACTUAL, scores=scores, names=names)))
    assert page.locator("summary").all_text_contents() == HOSTILE[:3]
    page.get_by_role("slider", name="Threshold").first.press("Home")
    assert page.text_content(".sentence") == (
        rf"The model finds 20 of 20 {HOSTILE[1]} cases, and raises 20 false alarms among 20 "
        r"line\nbreak \u202e\ud800 ones."
    )
    assert holds_only_its_own_elements(page)
    page = show(uc.by_group(ACTUAL, PREDICTED, (HOSTILE * 4)[:40]))
    assert sorted(page.locator("h3").all_text_contents()) == sorted(HOSTILE)
    assert holds_only_its_own_elements(page)


def test_long_labels_do_not_swell_the_page():
    labels = [f"{number} {'word ' * 2000}{number}" for number in range(30)]
    result = uc.ConfusionMatrix.from_table([[1] * 30] * 30, rows="actual", labels=labels)
    assert len(result.report().to_html()) < 3_000_000


def test_the_policy_stops_any_other_script_or_style(browser):
    intruders = "<script>document.title = 'changed'</script><style>h1 { display: none }</style>"
    page = browser.new_page()
    page.set_content(RESULTS["scores"]().report().to_html().replace("<h1>", f"{intruders}<h1>"))
    assert page.title() == "Classifier report"
    assert page.locator("h1").is_visible()
    assert page.get_by_role("slider", name="Threshold").is_visible()


def test_it_reads_without_scripts(show):
    page = show(RESULTS["many classes"](), java_script_enabled=False)
    assert sorted(page.locator(".list tbody th:visible").all_inner_texts()) == sorted(MANY)
    assert page.locator("input:visible, select:visible, aside:visible").count() == 0
    page = show(uc.sweep(ACTUAL, SCORE).choose(min_recall=1), java_script_enabled=False)
    assert page.locator("[data-count]").all_inner_texts() == ["15", "5", "0", "20"]
    assert page.locator(".mark:visible").count() == 2
    assert page.locator("td[title^='Actual 0, predicted 1: 5 rows']").is_visible()


def test_the_dark_theme_is_not_printed_and_nor_are_controls(show):
    page = show(RESULTS["many classes"](), color_scheme="dark")

    def is_light():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return min(map(int, re.findall(r"\d+", colour))) > 200

    assert not is_light()
    page.emulate_media(media="print")
    assert is_light()
    assert page.locator("input:visible, select:visible, .turn:visible").count() == 0
    assert page.get_by_text("1 to 30 of 60").is_visible()
    table, panel = (page.locator(part).bounding_box() for part in (".list table", ".picked"))
    assert panel["y"] >= table["y"] + table["height"]


def test_folded_parts_are_printed(show):
    page = show(RESULTS["models"]())
    assert page.locator(".matrix:visible").count() == 0
    page.emulate_media(media="print")
    assert page.locator(".matrix table").last.evaluate("table => table.checkVisibility()")
