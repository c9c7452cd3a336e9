import math
import re
import runpy

import numpy as np
import pytest
from metrics.tables import every_metric, figure, from_counts
from support import ROOT, need

from unconfuse.errors import InputError
from unconfuse.metrics.registry import all_metrics
from unconfuse.render.explain import explain, peer_names
from unconfuse.render.glossary import TERMS

NAMES = [*(metric.name for metric in all_metrics()), *TERMS]
FUNCTIONS = {"sqrt": math.sqrt, "ln": math.log, "log2": math.log2, "log10": math.log10}


def unwrapped(name):
    return explain(name, width=10_000)


def steps(name):
    """The worked example: the name, the formula with numbers if there is one, and the value."""
    return re.search(rf"^  ({name} = .*)$", unwrapped(name), re.MULTILINE)[1].split(" = ")


def test_f1_has_every_part():
    page = unwrapped("f1")
    for part in (
        "Are precision and recall both high?",
        "2 x TP / (2 x TP + FP + FN)",
        "0 to 1; higher is better",
        "f_measure, dice",
        "f_meas in yardstick",
        "when the class has no rows and is never predicted",
        "It ignores true negatives",
        "f1 = 2 x 100 / (2 x 100 + 10 + 5) = 0.9302",
        "Why a harmonic mean?",
    ):
        assert part in page


def test_the_example_names_both_axes():
    assert re.search(
        r"predicted positive +predicted negative\n"
        r" +actual positive +TP 100 .* FN 5 .*\n"
        r" +actual negative +FP 10 .* TN 50",
        explain("recall"),
    )


@every_metric
def test_the_printed_formula_gives_the_computed_value(metric):
    value = figure(from_counts(tp=100, fn=5, fp=10, tn=50), metric.name)
    for step in steps(metric.name)[1:]:
        worked = eval(step.replace(" x ", " * ").replace("^", "**"), {**FUNCTIONS, "pi": math.pi})
        # Its inputs are printed to four places.
        assert worked == pytest.approx(value, rel=5e-4, abs=2e-4)


@pytest.mark.parametrize("name", ["accuracy", "precision", "balanced_accuracy", "mcc", "kappa"])
def test_everyday_examples_show_their_working(name):
    assert len(steps(name)) == 3


@pytest.mark.parametrize(
    ("name", "page"),
    [
        *((name, "false_positives") for name in ("fp", "type-1", "type-i", "Type 1", "type1")),
        *((name, "false_negatives") for name in ("FN", "type-2", "type_ii", "Type II error")),
        ("false positive", "false_positives"),
        ("tp", "true_positives"),
        ("tn", "true_negatives"),
        ("type 1 error rate", "fpr"),
        ("auc", "roc_auc"),
        ("ROC AUC", "roc_auc"),
        ("top-k accuracy", "top_k_accuracy"),
        ("Sensitivity", "recall"),
        ("F1-score", "f1"),
        ("F0.5", "f05"),
        ("LR-", "lr_negative"),
        ("LR+", "lr_positive"),
        ("Cohen's kappa", "kappa"),
        ("Cramér's V", "cramers_v"),
        ("macro.f1", "f1"),
        ("TPR Macro", "recall"),
        ("Pos Pred Value", "precision"),
        ("AUNU", "one_point_auc"),
        ("kap", "kappa"),
        ("Hamming Loss", "hamming_loss"),
    ],
)
def test_other_names_lead_to_the_same_page(name, page):
    assert explain(name) == explain(page)


@every_metric
def test_every_alias_leads_to_its_own_metric(metric):
    assert {explain(alias) for alias in metric.aliases} <= {explain(metric.name)}


def test_the_two_types_of_error_are_not_swapped():
    assert "Type I error, a false alarm" in unwrapped("type-1")
    assert "Type II error, a miss" in unwrapped("type-2")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("precison", "Did you mean precision"),
        ("entropy", "Did you mean .*_entropy"),
        ("bal_accuracy", "can mean balanced_accuracy or one_point_auc"),
        ("", r"term ''\. `unconfuse explain` lists them all"),
        ("\x1b[31m" + "z" * 5000, r"'\\x1b\[31mz+\.\.\.\. `unconfuse explain` lists"),
    ],
    ids=["misspelt", "partial", "ambiguous", "empty", "hostile"],
)
def test_a_name_that_leads_nowhere_gets_advice(name, message):
    with pytest.raises(InputError, match=message):
        explain(name)


def test_the_list_is_complete_and_starts_with_the_everyday_metrics():
    listing = explain(None)
    assert set(NAMES) - set(re.findall(r"\w+", listing)) == set()
    assert listing.index("accuracy") < listing.index("type-1") < listing.index("gwet_ac1")
    assert len(listing.splitlines()) <= 60


@pytest.mark.parametrize("width", [60, 80])
def test_pages_fit_the_width(width):
    for name in (None, *NAMES):
        assert max(map(len, explain(name, width).splitlines())) <= width, name


def test_the_examples_in_words_are_right():
    sk = need("sklearn.metrics")
    labels = [1] * 105 + [0] * 60, [1] * 100 + [0] * 5 + [1] * 10 + [0] * 50
    scores = [1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1]
    sets = [[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 0, 1]]
    expected = {
        **{how: sk.recall_score(*labels, average=how) for how in ("macro", "weighted", "micro")},
        "support": 105,
        "roc_auc": sk.roc_auc_score(*scores),
        "average_precision": sk.average_precision_score(*scores),
        "brier": sk.brier_score_loss(*scores),
        "log_loss": sk.log_loss(*scores),
        "ece": (abs(0.4 - 0.2) + abs(0.9 - 0.9)) / 2,
        "calibration_slope": np.log(4) / np.log(9),
        "calibration_intercept": np.log(0.2 / 0.8),
        "net_benefit": 100 / 165 - 10 / 165 / 4,
        "top_k_accuracy": sk.top_k_accuracy_score(
            [0, 0, 1, 4], [[5, 4, 3, 2, 1]] * 4, k=2, labels=range(5)
        ),
        "partial_auc": sk.roc_auc_score(*scores, max_fpr=0.5),
        "recall_at_fpr": 1 / 2,
        "ap50": 51 / 101,
        "coco_ap": 5 / 10,
        "hamming_loss": sk.hamming_loss(*sets),
        "exact_match": sk.accuracy_score(*sets),
    }
    shown = {name: float(explain(name).split()[-1].rstrip(".")) for name in expected}
    assert {*TERMS, *(one.name for one in all_metrics() if not one.is_of_matrix)} == set(expected)
    assert shown == pytest.approx(expected, abs=5e-5)


def test_every_name_of_a_peer_is_in_the_docs_and_the_page_is_current():
    page = (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")
    assert all(peer.name in page for metric in all_metrics() for peer in peer_names(metric))
    current = runpy.run_path(str(ROOT / "docs" / "make_metrics.py"))["page"]()
    assert page == current, "Run python docs/make_metrics.py"
