"""Words that `explain` knows that are not metrics. The sections are a docstring's."""

from typing import NamedTuple


class Term(NamedTuple):
    title: str
    notes: dict[str, str]
    aliases: tuple[str, ...] = ()


POSITIVE = (
    "A case is positive if it is of the class that you are looking for, and negative if not. "
    "The model flags a case by predicting that it is positive."
)
OUTCOMES = {
    "tp": "True positive: a positive case that is found",
    "fn, type-2": "False negative: a miss, or Type II error",
    "fp, type-1": "False positive: a false alarm, or Type I error",
    "tn": "True negative: a negative case that is left alone",
}
#: Names that lead to a metric's page but are too vague to compute by: a count, or its rate?
LOOSE_NAMES = {
    "total": ("n",),
    "true_positives": ("true_positive", "hit"),
    "false_negatives": (
        "type_2",
        "type_ii",
        "type_2_error",
        "type_ii_error",
        "false_negative",
        "miss",
    ),
    "false_positives": (
        "type_1",
        "type_i",
        "type_1_error",
        "type_i_error",
        "false_positive",
        "false_alarm",
    ),
    "true_negatives": ("true_negative",),
}

_TWO_CLASSES = "One class has recall 100/105 and the other 50/60."

TERMS = {
    "macro": Term(
        "Macro average",
        {
            "Question": "How does the model do on a typical class, however small?",
            "Formula": "the plain mean of the classes' values",
            "Undefined": "A class whose value is undefined counts as the worst value, so never "
            "predicting a class cannot raise the average. A class with no rows on either side, or "
            "one that is ignored or background, joins no average.",
            "Misleads": "A class of three rows counts as much as one of a million. Macro F1 is the "
            "mean of the F1s, not the F1 of macro precision and macro recall.",
            "Example": f"{_TWO_CLASSES} Macro recall is (0.9524 + 0.8333) / 2 = 0.8929.",
        },
        ("macro_average", "macro_avg"),
    ),
    "weighted": Term(
        "Weighted average",
        {
            "Question": "How does the model do on the class of a typical row?",
            "Formula": "the mean of the classes' values, each weighted by its actual rows",
            "Misleads": "Large classes decide it, so it hides a rare class that is always missed. "
            "Weighted recall is just accuracy.",
            "Example": f"{_TWO_CLASSES} Weighted recall is (105 x 0.9524 + 60 x 0.8333) / 165 = "
            "0.9091.",
        },
        ("weighted_average", "weighted_avg"),
    ),
    "micro": Term(
        "Micro average",
        {
            "Question": "How does the model do when all the classes' counts are pooled?",
            "Formula": "the metric of TP, FN, FP and TN, each summed over the classes",
            "Misleads": "Where each row has one label and every class is counted, micro precision, "
            "recall and F1 all equal accuracy.",
            "Example": f"{_TWO_CLASSES} Micro recall is (100 + 50) / (105 + 60) = 0.9091.",
        },
        ("micro_average", "micro_avg"),
    ),
    "support": Term(
        "Support",
        {
            "Question": "How many rows are actually of this class?",
            "Formula": "TP + FN, counting rows even where they have weights",
            "Misleads": "It is no score. It says how far to trust the class's other figures: with "
            "a support of 10, one more miss costs 0.1 of recall.",
            "Example": "With TP 100 and FN 5, the support is 105.",
        },
    ),
}
