"""Words that `explain` knows beside the registry's metrics. The sections are a docstring's."""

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

_FRACTION = "0 to 1; higher is better"
_TWO_CLASSES = "One class has recall 100/105 and the other 50/60."
_FOUR_SCORES = "Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1."
_TWO_SETS = (
    "Of the labels a, b and c, one row has {a, b} and gets {a}; another has {c} and gets {c}."
)

AVERAGING = {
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

OF_SCORES = {
    "roc_auc": Term(
        "ROC AUC",
        {
            "Question": "How often does a positive case get a higher score than a negative one? "
            "It needs the model's scores: one matrix is not enough.",
            "Formula": "the share of (positive, negative) pairs where the positive case scores "
            "higher, with ties counted half; that is the area under recall plotted against FPR",
            "Range": f"{_FRACTION}, and chance gets 0.5",
            "Undefined": "when one side has no rows",
            "Misleads": "It covers thresholds that you would never use and ignores prevalence, so "
            "it can be high while most alarms are false. What PyCM calls AUC is one_point_auc.",
            "Source": "Hanley and McNeil 1982",
            "Example": f"{_FOUR_SCORES} Three of the four pairs are in the right order: 0.75.",
        },
        ("auc", "auroc", "roc", "c_statistic", "roc_auc_score"),
    ),
    "average_precision": Term(
        "Average precision",
        {
            "Question": "Going down the cases from the highest score, how precise is the list each "
            "time a positive case turns up? It needs the model's scores.",
            "Formula": "the mean, over the positive cases, of the precision with that case's score "
            "as the threshold",
            "Range": f"{_FRACTION}, and chance gets about the prevalence",
            "Undefined": "when no case is positive",
            "Misleads": "It falls as the class gets rarer, so values from differently balanced "
            "sets do not compare.",
            "Example": f"{_FOUR_SCORES} Precision is 1/1 at 0.9 and 2/3 at 0.4, so it is 0.8333.",
        },
        ("ap", "pr_auc", "auprc", "average_precision_score"),
    ),
    "brier": Term(
        "Brier score",
        {
            "Question": "How far are the model's probabilities from what happened?",
            "Formula": "the mean of (probability - outcome)^2, where the outcome is 1 or 0",
            "Range": "0 to 1; lower is better",
            "Misleads": "Where 1% of the cases are positive, always saying 0.01 scores 0.0099.",
            "Source": "Brier 1950",
            "Example": f"{_FOUR_SCORES} It is (0.1^2 + 0.6^2 + 0.6^2 + 0.1^2) / 4 = 0.185.",
        },
        ("brier_score", "brier_score_loss"),
    ),
    "net_benefit": Term(
        "Net benefit",
        {
            "Question": "Does acting on the model do more good than harm, for someone who would "
            "act at a risk of t?",
            "Formula": "(TP - FP x t / (1 - t)) / n",
            "Range": "up to the prevalence; higher is better, and acting on nobody gets 0",
            "Misleads": "t states what a false alarm costs beside a miss, so do not pick the t "
            "that scores best. A useful model also beats acting on everybody.",
            "Source": "Vickers and Elkin 2006",
            "Example": "With TP 100 and FP 10 among 165 rows and t = 0.2, it is "
            "(100 - 10 x 0.2 / 0.8) / 165 = 0.5909.",
        },
        ("decision_curve",),
    ),
    "top_k_accuracy": Term(
        "Top-k accuracy",
        {
            "Question": "How often is the actual class among the model's k best guesses? It needs "
            "a score for each class.",
            "Formula": "the rows whose actual class has one of the k highest scores / n",
            "Range": _FRACTION,
            "Misleads": "With few classes it is high for any model: guessing gets k / classes.",
            "Example": "The actual classes of four rows are ranked 1st, 1st, 2nd and 5th. Top-1 "
            "accuracy is 0.5 and top-2 accuracy is 0.75.",
        },
        ("top_k", "top_k_accuracy_score"),
    ),
}

OF_LABEL_SETS = {
    "hamming_loss": Term(
        "Hamming loss",
        {
            "Question": "Where a row can have several labels, what share of all the yes-or-no "
            "decisions is wrong?",
            "Formula": "(missed labels + spurious labels) / (rows x labels)",
            "Range": "0 to 1; lower is better",
            "Misleads": "With many labels and few to a row, predicting none at all scores near 0. "
            "Where each row has one label, other tools use this name for error_rate.",
            "Example": f"{_TWO_SETS} One of the six decisions is wrong: 0.1667.",
        },
    ),
    "exact_match": Term(
        "Exact match",
        {
            "Question": "Where a row can have several labels, how often is its whole set right?",
            "Formula": "the rows with no missed and no spurious label / n",
            "Range": _FRACTION,
            "Misleads": "Nine right labels out of ten earn nothing.",
            "Example": f"{_TWO_SETS} One of the two rows is exactly right: 0.5.",
        },
        ("subset_accuracy",),
    ),
}

THEMES = {
    "Averages over classes": AVERAGING,
    "From scores, before any threshold": OF_SCORES,
    "Several labels to a row": OF_LABEL_SETS,
}
TERMS = {name: term for terms in THEMES.values() for name, term in terms.items()}
