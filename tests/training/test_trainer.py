"""`compute_metrics`, on arrays and inside a real Trainer."""

import pickle

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics
from support import need

import unconfuse as uc

random = np.random.default_rng(0)
CLASSES, YES = random.integers(0, 3, 60), random.integers(0, 2, 60)
LOGITS = random.normal(size=(60, 3)) + np.eye(3)[CLASSES]
LOGIT = random.normal(size=60) + YES
TAGS = (random.random((60, 3)) < 0.4).astype(np.float32)


@pytest.mark.parametrize(
    "outputs", [LOGITS, (LOGITS, np.zeros((60, 8))), {"hidden": 0, "logits": LOGITS}]
)
def test_a_logit_for_each_class(outputs):
    names = "accuracy", "macro.f1", "recall[dog]", "log_loss", "macro.roc_auc", "top_2_accuracy"
    compute = uc.compute_metrics(*names, names={0: "cat", 1: "dog", 2: "emu"})
    top, chances = LOGITS.argmax(axis=1), softmax(LOGITS, axis=1)
    expected = [
        metrics.accuracy_score(CLASSES, top),
        metrics.f1_score(CLASSES, top, average="macro"),
        metrics.recall_score(CLASSES, top, average=None)[1],
        metrics.log_loss(CLASSES, chances),
        metrics.roc_auc_score(CLASSES, chances, multi_class="ovr"),
        metrics.top_k_accuracy_score(CLASSES, LOGITS, k=2),
    ]
    found = pickle.loads(pickle.dumps(compute))((outputs, CLASSES))
    assert found == pytest.approx(dict(zip(names, expected, strict=True)))
    assert set(map(type, found.values())) == {float}


@pytest.mark.parametrize(
    ("outputs", "actual", "options"),
    [
        (LOGIT, YES, {}),
        (LOGIT[:, None], YES[:, None] * 1.0, {}),
        (np.column_stack([LOGITS[:, 0], LOGITS[:, 0] + LOGIT]), YES, {}),
        (expit(LOGIT), YES, {"logits": False}),
        (np.column_stack([expit(-LOGIT), expit(LOGIT)]), YES, {"logits": False}),
        (LOGIT.reshape(6, 10, 1), YES.reshape(6, 10), {}),
        (LOGIT.reshape(6, 10), YES.reshape(6, 10), {"multilabel": False}),
    ],
)
@pytest.mark.parametrize("threshold", [None, 0.7])
def test_two_classes(outputs, actual, options, threshold):
    names = "f1", "roc_auc", "average_precision", "brier"
    found = uc.compute_metrics(*names, threshold=threshold, **options)((outputs, actual))
    assert list(found.values()) == pytest.approx(
        [
            metrics.f1_score(YES, expit(LOGIT) >= (threshold or 0.5)),
            metrics.roc_auc_score(YES, LOGIT),
            metrics.average_precision_score(YES, LOGIT),
            metrics.brier_score_loss(YES, expit(LOGIT)),
        ]
    )


@pytest.mark.parametrize("options", [{}, {"ignore": -100}])
def test_tokens_leave_out_their_padding_and_cluster_by_text(options):
    padded = np.where(np.arange(60) % 10 > 6, -100, CLASSES)
    kept, logits = padded >= 0, LOGITS.reshape(6, 10, 3)
    alone = uc.confusion_matrix(
        CLASSES[kept], LOGITS[kept].argmax(axis=1), clusters=np.arange(6).repeat(7)
    )
    compute = uc.compute_metrics("macro.f1", "accuracy.low", **options)
    for outputs in (logits, logits.argmax(axis=2), logits.transpose(0, 2, 1)):
        found = compute((outputs, padded.reshape(6, 10)))
        assert found == pytest.approx({name: alone.metric(name) for name in found})


def test_a_logit_for_each_label():
    found = uc.compute_metrics("accuracy", "micro.f1", "hamming_loss")((LOGITS, TAGS))
    assert list(found.values()) == pytest.approx(
        [
            metrics.accuracy_score(TAGS, LOGITS >= 0),
            metrics.f1_score(TAGS, LOGITS >= 0, average="micro"),
            metrics.hamming_loss(TAGS, LOGITS >= 0),
        ]
    )


@pytest.mark.parametrize(
    ("outputs", "actual"), [([[np.nan, 0], [0, 1]], [0, 1]), ([[np.nan, 0], [-1, 1]], np.eye(2))]
)
def test_a_logit_that_is_nan_is_a_missing_prediction(outputs, actual):
    with pytest.raises(uc.InputError, match="missing="):
        uc.compute_metrics()((outputs, actual))
    assert uc.compute_metrics(missing="wrong")((outputs, actual))["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("names", "options", "evaluated", "words"),
    [
        (["acuracy"], {}, None, "accuracy"),
        (["gap.recall"], {}, None, "one model's rows"),
        ([(LOGITS, CLASSES)], {}, None, "names of figures"),
        ([], {}, (LOGITS, CLASSES[:5]), "shape"),
        ([], {}, (LOGITS, None), "label_names"),
        ([], {}, (LOGITS, CLASSES + 1), "also holds 3"),
        ([], {}, (LOGIT, LOGIT), "also holds"),
        ([], {"threshold": 0.3}, (LOGITS, CLASSES), "class 1 of two"),
        ([], {}, (LOGITS, np.where(TAGS, -100, 0)), "multilabel=False"),
        (["roc_auc"], {}, (YES, YES), "needs scores"),
    ],
)
def test_what_cannot_be_judged_is_refused(names, options, evaluated, words):
    with pytest.raises(uc.InputError, match=words):
        uc.compute_metrics(*names, **options)(evaluated)


@pytest.mark.parametrize(
    ("task", "batch_eval_metrics"),
    [("classes", False), ("tokens", False), ("tokens", True), ("labels", False)],
)
def test_in_a_trainer(task, batch_eval_metrics, tmp_path):
    transformers, torch = need("transformers"), need("torch")
    need("accelerate")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(
        **sizes, vocab_size=9, intermediate_size=8, num_labels=3, initializer_range=1.0
    )
    config.output_hidden_states = task == "classes"
    kind = "BertForTokenClassification" if task == "tokens" else "BertForSequenceClassification"
    model, texts = (
        getattr(transformers, kind)(config),
        np.random.default_rng(1).integers(9, size=(20, 5)),
    )
    labels = {
        "classes": CLASSES[:20],
        "tokens": np.where(texts, texts % 3, -100),
        "labels": TAGS[:20],
    }
    rows = [
        {"input_ids": text, "labels": label.tolist()}
        for text, label in zip(texts.tolist(), labels[task], strict=True)
    ]
    arguments = transformers.TrainingArguments(
        tmp_path,
        max_steps=1,
        eval_strategy="epoch",
        save_strategy="epoch",
        metric_for_best_model="macro.f1",
        batch_eval_metrics=batch_eval_metrics,
        use_cpu=True,
        report_to=[],
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=rows,
        eval_dataset=rows,
        compute_metrics=uc.compute_metrics("accuracy", "macro.f1"),
    )
    trainer.train()
    found = trainer.evaluate()
    logits, actual = model(torch.tensor(texts)).logits.detach().numpy(), labels[task]
    predicted = logits >= 0 if task == "labels" else logits.argmax(axis=-1)
    if task == "tokens":
        actual, predicted = actual[actual >= 0], predicted[actual >= 0]
    f1 = metrics.f1_score(actual, predicted, average="macro", zero_division=0)
    assert found["eval_accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert found["eval_macro.f1"] == trainer.state.best_metric == pytest.approx(f1)


@pytest.mark.parametrize(
    ("name", "outputs", "actual"),
    [
        ("accuracy", [0.1, 0.9, 0.2, 0.8], [0, 1, 0, 1]),
        ("accuracy", [[0.1, 0.9], [0.8, 0.7]], [[0.0, 1.0], [1.0, 1.0]]),
        ("roc_auc", [[0.9, 0.1], [0.2, 0.8]], [0, 1]),
    ],
)
def test_probabilities_are_never_taken_for_logits(name, outputs, actual):
    evaluated = np.array(outputs), np.array(actual)
    with pytest.raises(uc.InputError, match="logits=False"):
        uc.compute_metrics(name)(evaluated)
    assert uc.compute_metrics(name, logits=False)(evaluated) == {name: 1}
