"""Files as their authors saved them, against their published or independently computed figures."""

import shlex

import pytest
from support import data_file


def near(value):
    return pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "flags", "n", "accuracy"),
    [
        ("wild/actual_predicted_bool.csv", "", 12_357, 0.889860),
        ("wild/cardio_y_suffix.csv", "", 14_000, 0.717),
        ("wild/skin_lesion_true_pred_prob.csv", "", 1912, 0.640167),
        ("wild/handwriting_case_sensitive.csv", "", 205, 0.736585),
        ("wild/cm_r_caret_long.csv", "", 14_315, 0.722180),
        ("wild/cm_tp_fp_tn_fn.csv", "", 25_011, 0.653952),
        ("wild/cm_pandas_breast_cancer.csv", "--rows actual", 20_000, 0.91075),
        ("wild/cm_r_rows_are_predicted.csv", "--rows predicted", 1599, 0.588493),
        ("wild/cm_semicolon_bom_fr.csv", "--rows actual", 11_806_964, 0.965946),
        ("wild/cm_no_labels_trailing_comma.csv", "--rows actual", 4000, 0.93275),
        ("models/imagenet_val.csv", "", 50_000, 0.72732),
        ("models/cifar10.csv", "", 10_000, 0.9294),
        ("models/cifar10.csv", "--class-scores", 10_000, 0.9294),
        ("models/cifar10.csv", "--class-scores p_", 10_000, 0.9294),
        ("intrusion/nsl_kdd_predictions.csv", "--predicted forest", 22_544, 0.751331),
        ("intrusion/kdd99_winner_matrix.csv", "", 311_029, 0.927081),
    ],
)
def test_rows_and_accuracy(judge, name, flags, n, accuracy):
    report = judge(data_file(name), *flags.split())
    assert (report["n"], report.value("accuracy")) == (n, near(accuracy))


@pytest.mark.parametrize(
    ("name", "flags", "auc"),
    [
        ("wild/cardio_y_suffix.csv", "", 0.777609),
        ("models/imdb.csv", "", 0.958049),
        ("models/two_class_example.csv", "--positive Class1", 0.939314),
        ("models/two_class_example.csv", "--positive Class2", 0.939314),
        ("models/asah.csv", "--score s100b --positive Poor", 0.731369),
    ],
)
def test_the_positive_class_gets_its_score(judge, name, flags, auc):
    assert judge(data_file(name), *flags.split()).value("roc_auc", "scores") == near(auc)


@pytest.mark.parametrize("flags", ["", "--negative Healthy"])
def test_a_confidence_is_no_score(judge, flags):
    report = judge(data_file("wild/skin_lesion_true_pred_prob.csv"), *flags.split())
    assert not report.get("scores")
    assert report.says("Passed over 'pred_prob'")


def test_a_threshold_cuts_the_score_whatever_was_predicted(judge):
    report = judge(data_file("wild/cardio_y_suffix.csv"), "--threshold", 0.3)
    assert report["classes"][1]["metrics"]["recall"]["value"] == pytest.approx(0.888, abs=5e-4)


def test_two_predictions_are_named_with_commands_that_work(judge, refusal):
    message = refusal(data_file("wild/malaria_index_two_preds.csv"))
    assert "'Predicted_preTune' and 'Predicted_tuned'" in message
    one, both = message.split("unconfuse report ")[1].split("Or compare them: unconfuse compare ")
    assert judge(*shlex.split(one)).value("accuracy") == near(0.824329)
    for arguments in (shlex.split(both), shlex.split(both)[:1]):
        models = judge(*arguments, command="compare")["models"]
        assert [model["overall"]["accuracy"]["value"] for model in models] == near(
            [0.824329, 0.826751]
        )


def test_json_lines_by_group(judge):
    groups = judge(data_file("wild/news_gold_pred_arms.jsonl"), "--by", "arm")["groups"]
    assert sorted(group["overall"]["accuracy"]["value"] for group in groups) == near([0.342, 0.854])


@pytest.mark.parametrize(
    "name",
    [
        "pandas_breast_cancer",
        "r_rows_are_predicted",
        "semicolon_bom_fr",
        "no_labels_trailing_comma",
    ],
)
def test_a_bare_table_asks_which_way_it_lies(refusal, name):
    assert "--rows" in refusal(data_file(f"wild/cm_{name}.csv"))


def test_rows_that_are_predicted_are_turned(judge):
    cells = judge(data_file("wild/cm_r_rows_are_predicted.csv"), "--rows", "predicted").cells
    assert cells[4, 5] == 38
    assert (5, 4) not in cells


@pytest.mark.parametrize("flags", ["", "--rows actual"])
def test_rates_are_refused(refusal, flags):
    assert "rates, not counts" in refusal(data_file("wild/cm_row_normalised.csv"), *flags.split())


def test_bare_class_names_are_class_scores_in_a_sorted_file(judge):
    report = judge(data_file("models/hpc_cv.csv"), "--class-scores")
    assert report.value("accuracy") == pytest.approx(0.709, abs=5e-4)


def test_named_columns(judge):
    flags = "--actual pathology --predicted scan --positive abnorm"
    assert judge(data_file("models/pathology.csv"), *flags.split()).cells == {
        ("abnorm", "abnorm"): 231,
        ("abnorm", "norm"): 27,
        ("norm", "abnorm"): 32,
        ("norm", "norm"): 54,
    }


def test_deciles_cut_by_race(judge):
    flags = "--actual two_year_recid --score decile_score --threshold 5 --by race"
    report = judge(data_file("models/compas.csv"), *flags.split())
    assert list(report.cells.values()) == [2681, 1282, 1216, 2035]


def test_a_map_folds_attacks_into_categories(judge):
    flags = ["--actual", "attack", "--predicted", "forest", "--map"]
    files = [
        data_file(f"intrusion/{name}.csv") for name in ("nsl_kdd_predictions", "attack_categories")
    ]
    assert judge(files[0], *flags, files[1]).value("accuracy") == near(0.751331)


def test_models_are_found_by_their_values(judge):
    models = judge(data_file("intrusion/nsl_kdd_predictions.csv"), command="compare")["models"]
    assert {model["name"]: model["overall"]["accuracy"]["value"] for model in models} == near(
        {"forest": 0.751331, "linear": 0.746762}
    )


def test_the_published_cost(judge):
    files = [data_file(f"intrusion/kdd99_{name}_matrix.csv") for name in ("winner", "cost")]
    cost = judge(files[0], "--costs", files[1]).value("expected_cost")
    assert cost == pytest.approx(0.2331, abs=5e-5)
