"""A report of every kind, on small made-up rows."""

import numpy as np

import unconfuse as uc

ANIMALS = np.array(["bird", "cat", "dog", "emu", "fox"])


def _rows():
    # Arithmetic patterns, so that no release of NumPy can change them.
    index = np.arange(400)
    spread = (index * 0.6180339887) % 1
    noise = (index * 0.7548776662) % 1
    actual = (spread < 0.35).astype(int)
    score = np.clip(0.3 * actual + 0.7 * noise, 0.01, 0.99).round(2)
    other = np.clip(0.2 * actual + 0.8 * ((index * 0.5698402910) % 1), 0.01, 0.99).round(2)
    animal = (spread * 5).astype(int)
    guess = np.where(noise < 0.75, animal, (animal + 1 + index % 2) % 5)
    return index, actual, score, other, animal, guess


def reports():
    """For each kind, a function that makes its report."""
    index, actual, score, other, animal, guess = _rows()
    predicted, second = (score >= 0.5).astype(int), (other >= 0.5).astype(int)
    site = np.array(["north", "south", "west"])[index % 3]
    animals = ANIMALS[animal], ANIMALS[guess]
    votes = np.eye(5)[guess] * 0.5 + np.eye(5)[animal] * 0.2 * other[:, None] + 0.06
    votes /= votes.sum(axis=1, keepdims=True)
    tags = [{ANIMALS[a], ANIMALS[i % 5]} for i, a in enumerate(animal)]
    found = [{ANIMALS[g], ANIMALS[i % 5]} for i, g in enumerate(guess)]
    prices = {"cost_fn": 5, "cost_fp": 1}
    days = np.datetime64("2024-01-01") + index // 4
    words = [
        np.array(["B-PER", "O", "B-LOC", "I-LOC", "O"])[one].reshape(-1, 8).tolist()
        for one in (animal, guess)
    ]
    truth = [{"boxes": [[0, 0, 9, 9]], "labels": [ANIMALS[one % 3]]} for one in animal]
    boxes = [
        {"boxes": [[0, 0, 9, 3 + at % 7]], "labels": [ANIMALS[one % 3]], "scores": [score[at]]}
        for at, one in enumerate(guess)
    ]
    return {
        "binary": lambda: uc.confusion_matrix(actual, predicted).report(
            require=["recall>=0.9", "specificity.low>=0.5"]
        ),
        "diagnostic": lambda: uc.confusion_matrix(actual, predicted).report(
            metrics="diagnostic", prevalence=0.02, volume="1M people", **prices
        ),
        "classes": lambda: uc.confusion_matrix(*animals).report(normalize="actual"),
        "many_classes": lambda: uc.confusion_matrix(index % 40, (index + predicted) % 40).report(),
        "folded": lambda: uc.confusion_matrix(*animals, negative="bird").report(),
        "weighted": lambda: uc.confusion_matrix(
            actual, predicted, weights=1 + index % 4, clusters=index // 4
        ).report(),
        "groups": lambda: uc.by_group(actual, predicted, {"site": site}).report(reference="north"),
        "sweep": lambda: uc.sweep(actual, score).report(),
        "sweep_groups": lambda: uc.sweep(actual, score, groups={"site": site}).report(),
        "choice": lambda: uc.sweep(actual, score).choose(min_recall=0.9).report(),
        "class_scores": lambda: uc.sweep(animals[0], votes, labels=ANIMALS).report(),
        "comparison": lambda: uc.compare(
            actual, {"old": second, "new": predicted}, groups={"site": site}
        ).report(require="diff.accuracy.low>0"),
        "score_comparison": lambda: uc.compare(
            actual, scores={"old": other, "new": score}
        ).report(),
        "multilabel": lambda: uc.multilabel(tags, found).report(),
        "grey_zone": lambda: (
            uc.sweep(actual, score)
            .choose(min_recall=0.95, min_specificity=0.95, grey_zone=True)
            .report(methods=True, flagged=(500, 1000))
        ),
        "slices": lambda: uc.slices(
            actual, np.where(index % 3, actual, predicted), {"site": site}
        ).report(),
        "periods": lambda: uc.over_time(actual, predicted, days, every="month").report(),
        "spans": lambda: uc.spans(*words).report(),
        "boxes": lambda: uc.boxes(truth, boxes, box_format="xyxy").report(),
    }
