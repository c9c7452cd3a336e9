"""What a column's name says about it."""

import re
from collections.abc import Sequence

from unconfuse.count.heading_words import folded as folded
from unconfuse.count.heading_words import words as words
from unconfuse.count.tables.headings import outcome

#: The columns that a file of errors has besides those of its source.
MARKS = ["source_file", "source_row"]
COUNTED_AS, MARGIN, IN_SLICE = "counted_as_", "error_margin", "in_slice"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ACTUAL = _set(
    "actual actuals true truth truths groundtruth gt gold golden obs observed reference references "
    "ref expected real ytrue ytest truelabel trueclass actuallabel actualclass goldlabel"
)
_LABEL = _set("label labels class classes target targets y outcome category diagnosis")
_PREDICTED = _set(
    "pred preds predicted prediction predictions predict predicts yhat ypred predlabel "
    "predclass predictedlabel predictedclass"
)
_MAYBE_PREDICTED = _set("guess estimate estimated output response hyp hypothesis decision")
_REPLY = _set("output response completion generation reply")
_PROBABILITY = _set("prob probs proba probas probability probabilities yprob yproba")
_SCORE = _PROBABILITY | _set("score scores yscore logit logits confidence conf likelihood")
_FILLER = _LABEL | _set(
    "name names id ids idx index value values ground test val standard model is of"
)
_VERDICT = _set("correct incorrect right wrong match matches acc hit misclassified")
_ABOUT_A_LABEL = _set(
    "correct incorrect match matches wrong error errors time timestamp date at ms latency seconds "
    "count weight version reason explanation rank"
)
_COUNT = _set("count counts cnt freq frequency n cases")
_MAYBE_COUNT = _set("num number rows tally total")
_RATE = _set("proportion prop percent percentage pct perc share fraction frac normalized")
_MAPPING = _set(
    "from to old new source target fine coarse raw original mapped key value code id idx index "
    "label labels class classes name names title display description category type attack group "
    "superclass subclass parent child"
)
_COUNT_OF = re.compile(r"count(\(|\sof\s)", re.IGNORECASE)
_LONGEST_NAME = 200
#: A table with this many columns is one of features, and `count` may be one of them.
WIDE = 20


def matches(name: str, names: Sequence[str]) -> list[int]:
    """The indices of the names that are closest to one that a user typed."""
    exact = [at for at, other in enumerate(names) if other.strip() == name.strip()]
    return exact or [at for at, other in enumerate(names) if folded(other) == folded(name)]


def is_score(name: str) -> bool:
    return not _SCORE.isdisjoint(words(name)) or is_probability(name)


def is_probability(name: str) -> bool:
    said = words(name)
    if said[:1] == ("p",):
        return {"value", "val", "adj", "id"}.isdisjoint(said)
    return "log" not in said and not _PROBABILITY.isdisjoint(said)


def is_logit(name: str) -> bool:
    return not {"logit", "logits"}.isdisjoint(words(name))


def is_confidence(name: str) -> bool:
    """Whether it names how sure a model is of its answer, whichever class that is."""
    return not {"confidence", "conf", "max", "top"}.isdisjoint(words(name))


def is_of_negatives(name: str) -> bool:
    return not {"neg", "negative"}.isdisjoint(words(name))


def actual_rank(name: str) -> int:
    """2 if a name says only that it is the actual label, 1 if it says more, else 0."""
    said = set(words(name))
    if said & _PREDICTED or is_score(name) or predicted_rank(name) or outcome(name):
        return 0
    if said & _LABEL and said <= _FILLER | {"correct"}:
        return 2
    if said & _ABOUT_A_LABEL or not said & (_ACTUAL | _LABEL):
        return 0
    return 2 if said <= _ACTUAL | _FILLER else 1


def predicted_rank(name: str) -> int:
    """2 if a name says that it is a prediction, 1 if it may be one, else 0."""
    said = set(words(name))
    if is_score(name) or said & _ABOUT_A_LABEL:
        return 0
    if said & _PREDICTED or ("hat" in said and said & _LABEL):
        return 2
    maybe = said & _MAYBE_PREDICTED or ("model" in said and said & _LABEL)
    return 1 if maybe and said <= _MAYBE_PREDICTED | _FILLER else 0


def _topic(name: str) -> set[str]:
    """What a name says beyond its column's part: `tag` in `true_tag` and in `pred_tag`."""
    return set(words(name)) - _ACTUAL - _PREDICTED - _SCORE - _FILLER


def shares_topic(actual: str, counterpart: str) -> bool:
    """Whether two names make a pair, as `true_tag` does with `pred_tag` or `pred_tag_bert`."""
    return set() < _topic(actual) <= _topic(counterpart)


def is_firm_actual(name: str, counterparts: Sequence[str]) -> bool:
    """Whether a name states that it is the actual label. `gold_member` and `label` do not."""
    said = set(words(name))
    if "correct" in said or (said >= {"y"} and said & {"test", "val"}):
        return len(said) > 1 and said <= _LABEL | {"correct", "answer", "test", "val"}
    if not (said & _ACTUAL and actual_rank(name)):
        return False
    return _topic(name) <= {"answer"} or any(shares_topic(name, one) for one in counterparts)


def may_be_feature(name: str) -> bool:
    """Whether a firm name has another everyday sense, as `reference` and `predicted_ltv` have."""
    if predicted_rank(name):
        return bool(_topic(name) - {"hat"})
    return not {"reference", "references", "ref", "real", "expected"}.isdisjoint(words(name))


def _starts_with(name: str, kinds: frozenset[str]) -> bool:
    """Whether the first word that is no filler is of these kinds. A model's name may follow."""
    return next((word for word in words(name) if word not in _FILLER), "") in kinds


def is_firm_prediction(name: str) -> bool:
    """Whether a name states that it is a prediction, as `y_pred_xgb` and `xgb_pred` do."""
    if predicted_rank(name) == 2:
        said = [word for word in words(name) if word not in _FILLER]
        return not (_PREDICTED | {"hat"}).isdisjoint((said[0], said[-1]))
    return predicted_rank(name) == 1 and not {"model", "guess"}.isdisjoint(words(name))


def is_firm_score(name: str, actual: str) -> bool:
    """Whether a name states that it is a model's score. `credit_score` does not."""
    kinds = _SCORE | _PREDICTED | {"p", "hat", "pos", "positive"}
    return _starts_with(name, kinds) or shares_topic(actual, name)


def is_reply(name: str) -> bool:
    """Whether a name ends in a word for what a language model wrote, as `raw_output` does."""
    return not _REPLY.isdisjoint(words(name)[-1:]) or name.endswith("choices[0].message.content")


def is_metric(name: str) -> bool:
    """Whether a name, such as `f1_score`, is that of a figure about many cases."""
    return not {"f", "auc", "roc", "precision", "recall", "accuracy"}.isdisjoint(words(name))


def is_verdict(name: str) -> bool:
    """Whether a name, such as `is_correct`, heads a flag for a right or wrong answer."""
    said = set(words(name))
    return bool(said & _VERDICT) and said <= _VERDICT | _PREDICTED | {"is", "exact", "norm"}


def is_remark(name: str) -> bool:
    """Whether it names something about a label, such as whether it is right."""
    return not _ABOUT_A_LABEL.isdisjoint(words(name))


def is_count(name: str, *, surely: bool = False) -> bool:
    """A `number` or a `total` may be a count, but not `surely`."""
    if _COUNT_OF.match(name):
        return True
    said = set(words(name))
    return bool(said & (_COUNT if surely else _COUNT | _MAYBE_COUNT)) and said <= {
        *_COUNT,
        *_MAYBE_COUNT,
        *("of", "samples", "sample", "row", "star"),
    }


def is_rate(name: str) -> bool:
    return "%" in name or not _RATE.isdisjoint(words(name))


def is_weight(name: str) -> bool:
    return folded(name).removesuffix("s") in ("weight", "sampleweight", "caseweight")


def is_index(name: str) -> bool:
    said = words(name)
    return not said or said[0] == "unnamed" or said[-1] in ("id", "index", "idx", "row", "x")


def is_about_mapping(name: str) -> bool:
    """Whether a name may head a column in a file of labels and what they become."""
    return bool(words(name)) and _MAPPING.issuperset(words(name))


def is_header(cells: Sequence[str], named: Sequence[str]) -> bool:
    """Whether a row names two columns of the kinds that are judged."""
    asked = {folded(name) for name in named}
    short = {cell for cell in cells if len(cell) <= _LONGEST_NAME and len(words(cell)) <= 5}
    sure = {cell for cell in cells if folded(cell) in asked}
    sure |= {cell for cell in short if predicted_rank(cell) or is_score(cell) or outcome(cell)}
    return bool(sure) and len(sure | {cell for cell in short if actual_rank(cell)}) > 1


def is_filler(name: str) -> bool:
    """Whether a name, such as `label` or `true class`, could not be one class's own."""
    return set(words(name)) <= _FILLER | _PREDICTED | {"actual", "correct", "sum", "margin"} or (
        len(words(name)) > 1 and set(words(name)) <= _FILLER | _ACTUAL
    )


def added_columns(names: Sequence[str]) -> list[int]:
    """The indices of the columns that were added, if these are the names in a file of errors."""
    if names[:2] != MARKS or len(names) < 3 or not names[2].startswith(COUNTED_AS):
        return []
    ours = (COUNTED_AS, MARGIN, IN_SLICE)
    return [0, 1, *(at for at, name in enumerate(names) if name.startswith(ours))]


def rows_held(names: Sequence[str]) -> str:
    """What a file that was written here holds, going by the names of its columns."""
    return "the rows of some slices" if IN_SLICE in names else "the rows that a model got wrong"
