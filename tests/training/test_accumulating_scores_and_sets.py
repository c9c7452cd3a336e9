"""Accumulators of one score a row, and of sets of labels."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from support import need

import unconfuse as uc

random = np.random.default_rng(0)
YES = random.integers(0, 2, 300)
SCORE = (0.3 * YES + 0.7 * random.random(300)).round(2)
TAGS = random.random((300, 4)) < 0.3
GUESSED = TAGS ^ (random.random((300, 4)) < 0.2)
SETS, GUESSED_SETS = ([np.flatnonzero(row).tolist() for row in one] for one in (TAGS, GUESSED))
MEASURES = {"weights": random.random(300), "clusters": np.arange(300) % 40}


def filled(actual, predicted, size=64, rows=range(300), measures={}, **options):  # noqa: B006
    accumulator = uc.Accumulator(**options)
    for start in rows[::size]:
        part = slice(start, min(start + size, rows.stop))
        own = {name: values[part] for name, values in measures.items()}
        accumulator.update(actual[part], predicted[part], **own)
    return accumulator


@pytest.mark.parametrize("measures", [{}, MEASURES])
@pytest.mark.parametrize(
    ("options", "whole", "actual", "predicted"),
    [
        ({"scores": True}, uc.sweep, YES, SCORE),
        ({"thresholds": 11}, uc.sweep, YES, SCORE),
        ({"lower_is_positive": True, "positive": 0, "thresholds": 5}, uc.sweep, YES, SCORE),
        ({"multilabel": True}, uc.multilabel, TAGS, GUESSED),
        ({"multilabel": True, "ignore": 3, "relabel": {2: 1}}, uc.multilabel, SETS, GUESSED_SETS),
    ],
)
def test_batches_save_load_pickle_and_add(options, whole, actual, predicted, measures, tmp_path):
    own = {key: value for key, value in options.items() if key not in ("scores", "multilabel")}
    expected = whole(actual, predicted, **own, **measures)
    first, second = (
        filled(actual, predicted, 64, rows, measures, **options)
        for rows in (range(100), range(100, 300))
    )
    first.save(tmp_path / "first.json")
    uc.Accumulator(**options).save(tmp_path / "empty.json")
    resumed = uc.load(tmp_path / "empty.json")
    resumed.update(actual, predicted, **measures)
    parts = (uc.load(tmp_path / name) for name in ("empty.json", "first.json"))
    total = sum([*parts, pickle.loads(pickle.dumps(second))])
    name = "roc_auc" if whole is uc.sweep else "macro.f1"
    for result in (resumed.result(), total.result(), total.pooled().result()):
        assert result == expected
        assert result.interval(name)[:3] == pytest.approx(expected.interval(name)[:3])
    assert uc.read(tmp_path / "first.json") == first.result()
    total.reset()
    assert repr(total) == "<Accumulator of 0 rows>"


def test_figures_are_those_of_scikit_learn():
    torch = need("torch")
    scores = torch.tensor(SCORE, requires_grad=True)[:, None]
    sweep = filled(torch.tensor(YES), scores, scores=True).result()
    assert sweep.roc_auc() == pytest.approx(metrics.roc_auc_score(YES, SCORE))
    assert sweep.at(0.5).recall() == pytest.approx(metrics.recall_score(YES, SCORE >= 0.5))
    sets = filled(torch.tensor(TAGS * 1.0), torch.tensor(GUESSED), multilabel=True).result()
    assert sets.f1(average="macro") == pytest.approx(
        metrics.f1_score(TAGS, GUESSED, average="macro")
    )


def test_a_grid_keeps_the_state_flat():
    sizes = []
    for rows in (10_000, 400_000):
        actual, scores = random.integers(0, 2, rows), random.random(rows)
        sizes.append(len(pickle.dumps(filled(actual, scores, 5000, range(rows), thresholds=11))))
    assert sizes[0] == sizes[1]


def test_one_row_at_a_time():
    assert filled(YES, SCORE, 1, scores=True).result() == uc.sweep(YES, SCORE)
    actual, predicted = [[], [2], [0, 1], [1]], [[], [2], [0, 1], []]
    found = filled(actual, predicted, 1, range(4), multilabel=True).result()
    assert found == uc.multilabel(actual, predicted)


@pytest.mark.parametrize(
    ("options", "batch", "keywords", "words"),
    [
        ({"scores": True}, ([0, 1], [[0.1, 0.9], [0.8, 0.2]]), {}, "one score a row"),
        ({"thresholds": 11}, ([0, 1], [[0.1, 0.9], [0.8, 0.2]]), {}, "one score for each label"),
        ({"scores": True}, ([0, 1], [0.1, np.nan]), {}, "missing="),
        ({"scores": True}, (["0", "1"], [0.1, 0.2]), {}, "across batches"),
        ({"multilabel": True}, (TAGS[:, :3], GUESSED[:, :3]), {}, "other batches"),
        ({"multilabel": True}, (TAGS, GUESSED * 0.9), {}, "Cut scores"),
        ({"multilabel": True}, (TAGS, GUESSED), {"weights": SCORE}, "every batch"),
        ({"multilabel": True}, ([{"a"}], [{"a"}]), {}, "This batch has sets"),
        ({"multilabel": True}, ([{1}], [None]), {}, "missing="),
        ({"multilabel": True, "labels": range(4)}, ([{1}], [{7}]), {}, "also holds 7"),
    ],
)
def test_a_bad_batch_changes_nothing(options, batch, keywords, words):
    columns = (TAGS, GUESSED) if "multilabel" in options else (YES, SCORE)
    accumulator = filled(*columns, **options)
    with pytest.raises(uc.InputError, match=words):
        accumulator.update(*batch, **keywords)
    assert accumulator.result() == filled(*columns, **options).result()


def test_unlike_accumulators_do_not_add():
    kinds = [
        filled(YES, YES),
        filled(YES, SCORE, scores=True),
        filled(YES, SCORE, thresholds=11),
        filled(YES, np.column_stack([1 - SCORE, SCORE]), scores=True),
        filled(TAGS, GUESSED, multilabel=True),
    ]
    for first in kinds:
        for second in (one for one in kinds if one is not first):
            with pytest.raises(uc.InputError):
                first + second


def test_what_only_all_the_sets_show_is_refused_in_the_result():
    with pytest.raises(uc.InputError, match="no rows"):
        uc.Accumulator(multilabel=True).result()
    with pytest.raises(uc.InputError, match="across batches"):
        filled([{1}, {"1"}], [{1}, {"1"}], 1, range(2), multilabel=True)
    numbers, words = [{0}, {1}, {2}] * 100, [{10}, {11}, {12}] * 100
    with pytest.raises(uc.InputError) as whole:
        uc.multilabel(numbers, words)
    with pytest.raises(uc.InputError, match=whole.value.cause[:20]):
        filled(numbers, words, multilabel=True).result()
