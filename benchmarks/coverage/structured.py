"""Coverage and test size for entities and boxes, whose errors go together in a document or image.

python -m benchmarks.coverage.structured

It exits 1 if an interval covers less than 90% of the time, or a test rejects over 6.5% of true
nulls. The true figures are counted from what became of each object, without the library.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

import unconfuse as uc

SAMPLES = 1000
FIGURES = ("micro.precision", "micro.recall", "micro.f1", "macro.f1")
LEAST_COVERED, MOST_SIZE = 0.9, 0.065
_TRUTH_DOCUMENTS = 300_000


class Population(NamedTuple):
    """Documents or images. A hard one has more misses, more confusions and more spurious spans."""

    documents: int
    #: The mean number of objects in one.
    objects: float
    classes: int
    errors: float
    #: The standard deviation of the documents' log odds of an error.
    spread: float

    def draw(self, random, documents):
        """Each slot's document and actual class, and two equally good models' answers.

        The class -1 is nothing. A document has as many empty slots as objects, on average.
        """
        document = np.arange(documents).repeat(random.poisson(2 * self.objects, documents))
        size, shares = len(document), np.geomspace(1, 0.2, self.classes)
        classes = random.choice(self.classes, (3, size), p=shares / shares.sum())
        actual = np.where(random.random(size) < 0.5, classes[0], -1)
        chance = expit(logit(self.errors) + self.spread * random.normal(size=documents))[document]

        def answers(other):
            is_wrong = random.random(size) < np.where(actual < 0, chance / 2, chance)
            is_missed = (actual >= 0) & (random.random(size) < 0.6)
            return np.where(is_wrong, np.where(is_missed, -1, other), actual)

        return document, actual, answers(classes[1]), answers(classes[2])


POPULATIONS = {
    "50 sentences": Population(50, 2, 3, 0.3, 0.5),
    "300 sentences, few errors": Population(300, 1, 4, 0.03, 1),
    "20 long documents": Population(20, 40, 4, 0.2, 0.8),
    "100 images, 10 classes": Population(100, 7, 10, 0.4, 1),
    "500 images, half of them empty": Population(500, 0.7, 6, 0.25, 1.5),
}


def true_figures(population, random):
    _, actual, predicted, _ = population.draw(random, int(_TRUTH_DOCUMENTS / population.objects))
    right, objects, answers = (
        np.bincount(one[one >= 0], minlength=population.classes)
        for one in (actual[actual == predicted], actual, predicted)
    )
    f1 = 2 * right.sum() / (objects.sum() + answers.sum())
    macro = np.mean(2 * right / (objects + answers))
    return right.sum() / answers.sum(), right.sum() / objects.sum(), f1, macro


def as_spans(document, labels, documents):
    """Each slot is a token of its own. Boxes become the same rows, so spans stand for both."""
    spans = [[] for _ in range(documents)]
    for slot in np.flatnonzero(labels >= 0).tolist():
        spans[document[slot]].append((slot, slot + 1, f"class {labels[slot]}"))
    return spans


def judged(population, samples=SAMPLES, seed=0):
    """For each figure: how often its interval covers, and how often the paired test rejects."""
    random, documents = np.random.default_rng(seed), population.documents
    truths, covered, rejected = true_figures(population, random), [], []
    for _ in range(samples):
        document, *columns = population.draw(random, documents)
        actual, old, new = (as_spans(document, one, documents) for one in columns)
        alone, both = uc.spans(actual, old), uc.spans(actual, {"old": old, "new": new})
        ends = np.array([alone.interval(name)[1:3] for name in FIGURES]).T
        covered.append((ends[0] <= truths) & (truths <= ends[1]))
        changes = np.array([both.interval(f"diff.{name}")[1:3] for name in FIGURES]).T
        rejected.append((changes[0] > 0) | (changes[1] < 0))
    return np.mean(covered, axis=0), np.mean(rejected, axis=0)


def main():
    print(f"| Population | {' | '.join(FIGURES)} |\n| --- |" + " --: |" * len(FIGURES))
    failed = False
    for name, population in POPULATIONS.items():
        covered, size = judged(population)
        failed = failed or not (covered.min() >= LEAST_COVERED and size.max() <= MOST_SIZE)
        cells = (
            f"{one:.1%}, rejects {other:.1%}" for one, other in zip(covered, size, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
