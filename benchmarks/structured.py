"""Entities and segmentation masks, beside the tools that their users would otherwise run."""

from collections.abc import Iterator

import numpy as np

import unconfuse as uc
from benchmarks.harness import Job, Peer, predictions

TYPES = ("LOC", "MISC", "ORG", "PER")
FIGURES = ("precision", "recall", "f1")


def tagged(tokens: int, length: int = 20) -> tuple[list[list[str]], list[list[str]]]:
    """Well-formed BIO tags, about a fifth of them in entities. Each is a string of its own."""
    random = np.random.default_rng(0)

    def spelled(kinds: np.ndarray) -> list[list[str]]:
        kinds = kinds.reshape(-1, length)
        goes_on = np.pad(kinds[:, 1:] == kinds[:, :-1], ((0, 0), (1, 0)))
        tags = np.array(["O", *(f"{prefix}-{kind}" for prefix in "BI" for kind in TYPES)])
        return tags[np.where(kinds > 0, kinds + len(TYPES) * goes_on, 0)].tolist()

    def drawn() -> np.ndarray:
        kinds = random.choice(len(TYPES) + 1, tokens, p=[0.8, *[0.05] * len(TYPES)])
        return kinds.repeat(random.integers(1, 3, tokens))[:tokens]

    actual = drawn()
    return spelled(actual), spelled(np.where(random.random(tokens) < 0.05, drawn(), actual))


def spans_job(tokens: int) -> Job:
    from seqeval.metrics import classification_report
    from seqscore.scoring import score_label_sequences

    actual, predicted = tagged(tokens)

    def ours():
        cm = uc.spans(actual, predicted)
        return [list(cm.per_class(name).values()) for name in FIGURES]

    def seqeval():
        report = classification_report(actual, predicted, output_dict=True)
        return [[report[kind][key] for kind in TYPES] for key in (*FIGURES[:2], "f1-score")]

    def seqscore():
        scores = score_label_sequences(predicted, actual, "BIO", repair="conlleval")[0].type_scores
        return [[getattr(scores[kind], name) for kind in TYPES] for name in FIGURES]

    peers = [Peer("seqeval", seqeval, 40), Peer("seqscore", seqscore, 10)]
    return Job(f"Entities, {tokens:,} tokens in lists", ours, peers)


def in_runs(pixels: int, classes: int, run: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks whose classes lie in runs of about this length, and whose edges seldom agree."""
    random = np.random.default_rng(0)
    size = 2 * pixels // run
    lengths = random.integers(1, 2 * run, size)
    actual, predicted = (one.astype(np.uint8) for one in predictions(size, classes))
    return actual.repeat(lengths)[:pixels], predicted.repeat(lengths)[run // 8 :][:pixels]


def counting_job(name: str, actual, predicted, classes: int, target: float) -> Job:
    from hotcoco.metrics import pixel_confusion

    return Job(
        name,
        lambda: uc.confusion_matrix(actual, predicted, labels=range(classes)).to_numpy(),
        [Peer("hotcoco", lambda: pixel_confusion(actual, predicted, classes), target)],
    )


def jobs() -> Iterator[Job]:
    yield spans_job(1_000_000)
    for run in (500, 50, 10):
        masks = in_runs(10_000_000, 19, run)
        yield counting_job(f"Masks, 10M pixels in runs of {run}, 19 classes", *masks, 19, 2)
    for classes in (10, 100, 1000):
        rows = predictions(10_000_000, classes)
        yield counting_job(f"10M int64 rows, {classes:,} classes given", *rows, classes, 1)
