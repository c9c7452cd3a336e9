"""What a column's name, or a heading in a table of counts, says about it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from unconfuse.files.wanted import Axis


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ACTUAL = _set(
    "actual actuals true truth truths groundtruth gt gold golden obs observed reference references "
    "ref expected real ytrue ytest truelabel trueclass actuallabel actualclass goldlabel"
)
_LABEL = _set("label labels class classes target targets y outcome category diagnosis")
_PREDICTED = _set(
    "pred preds predicted prediction predictions predict predicts hat yhat ypred predlabel "
    "predclass predictedlabel predictedclass"
)
_MAYBE_PREDICTED = _set("guess estimate estimated output response hyp hypothesis decision")
_PROBABILITY = _set("prob probs proba probas probability probabilities yprob yproba")
_SCORE = _PROBABILITY | _set("score scores yscore logit logits confidence conf likelihood")
_FILLER = _LABEL | _set("name names id idx index value values ground test val standard model is of")
_ABOUT_A_LABEL = _set(
    "correct incorrect match matches wrong error errors time timestamp date at ms latency seconds "
    "count weight version reason explanation rank"
)
_COUNT = _set("count counts cnt freq frequency n cases")
_MAYBE_COUNT = _set("num number rows tally total")
_RATE = _set("proportion prop percent percentage pct perc share fraction frac normalized")
TOTALS = _set(
    "total totals all sum sums margin overall support summe gesamt totaal totale somme suma soma "
    "\N{GREEK SMALL LETTER SIGMA} \N{N-ARY SUMMATION} итого 合計 合计 总计 합계"
)
#: What may stand beside or under a table of counts, and be no class.
FIGURES = TOTALS | _set(
    "accuracy acc precision recall sensitivity specificity kappa error errors rate percent avg "
    "average mean macro weighted correct ppv npv tpr fpr iou mcc auc %"
)
_MAPPING = _set(
    "from to old new source target fine coarse raw original mapped key value code id idx index "
    "label labels class classes name names title display description category type attack group "
    "superclass subclass parent child"
)
_OUTCOMES = {
    spelling: short
    for short, long in (
        ("tp", "truepositive"),
        ("fp", "falsepositive"),
        ("tn", "truenegative"),
        ("fn", "falsenegative"),
    )
    for spelling in (short, long, long + "s", long[:-5])
}

_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_GAP = r"[\s_.:=()\[\]]"
_AXIS_WORD = (
    r"(?:y_?)?(?:actual(?:ly)?|true|truth|gold|gt|observed|obs|reference|ref|real|expected"
    r"|predicted|predictions?|predict|pred|classified)"
)
_AXIS_FIRST = re.compile(
    rf"({_AXIS_WORD})(?:{_GAP}+as)?(?:{_GAP}+|-(?=\D)|(?=\d)|(?-i:(?<=[a-z])(?=[A-Z])))(.+)",
    re.IGNORECASE | re.DOTALL,
)
_AXIS_LAST = re.compile(rf"(.+?){_GAP}+({_AXIS_WORD})[)\]]?", re.IGNORECASE | re.DOTALL)
_SCORE_WORD = "|".join(sorted(_SCORE | {"p", "pr", "pred", "predicted"}, key=len, reverse=True))
_CLASS_LAST = re.compile(
    rf"(\.?(?:y_)?(?:(?:{_SCORE_WORD})(?:{_GAP}+|(?=\d)))+)(.+?)[)\]]?", re.IGNORECASE
)
_CLASS_FIRST = re.compile(rf"(.+?)((?:{_GAP}+(?:{_SCORE_WORD}))+)", re.IGNORECASE)
_COUNT_OF = re.compile(r"count(\(|\sof\s)", re.IGNORECASE)
_LONGEST_NAME = 200


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`TrueLabel`, `true_label` and `TRUE LABEL` are all ("true", "label")."""
    plain = unicodedata.normalize("NFKC", name[:_LONGEST_NAME])
    return tuple(word.casefold() for word in _WORD.findall(plain))


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation, but with a number's sign."""
    return ("-" if name.lstrip().startswith("-") else "") + "".join(words(name)) or name.strip()


def matches(name: str, names: Sequence[str]) -> list[int]:
    """The places of the names that are closest to one that a user typed."""
    exact = [at for at, other in enumerate(names) if other.strip() == name.strip()]
    return exact or [at for at, other in enumerate(names) if folded(other) == folded(name)]


def is_score(name: str) -> bool:
    return not _SCORE.isdisjoint(words(name)) or is_probability(name)


def is_probability(name: str) -> bool:
    said = words(name)
    if said[:1] == ("p",):
        return {"value", "val", "adj", "id"}.isdisjoint(said)
    return "log" not in said and not _PROBABILITY.isdisjoint(said)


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
    if said & _PREDICTED:
        return 2
    maybe = said & _MAYBE_PREDICTED or ("model" in said and said & _LABEL)
    return 1 if maybe and said <= _MAYBE_PREDICTED | _FILLER else 0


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


def is_named(heading: str, kinds: frozenset[str]) -> bool:
    """Whether a heading, such as `Grand total` or `class.error`, is among TOTALS or FIGURES."""
    said = set(words(heading))
    if kinds is FIGURES and folded(heading).startswith("f1"):
        return True
    qualifiers = {"grand", "row", "column", "col", "class", "of", "s", "user", "producer", "per"}
    qualifiers |= {"balanced", "samples", "cases", "count"} | _ACTUAL | _PREDICTED
    return not heading or heading in kinds or (bool(said & kinds) and said <= kinds | qualifiers)


def is_about_mapping(name: str) -> bool:
    """Whether a name may head a column in a file of labels and what they become."""
    return bool(words(name)) and _MAPPING.issuperset(words(name))


def outcome(name: str) -> str | None:
    """`tp`, `fp`, `tn` or `fn`, if the name is one of those."""
    return _OUTCOMES.get(folded(name))


def is_header(cells: Sequence[str], named: Sequence[str]) -> bool:
    """Whether a row names two columns of the kinds that are judged."""
    asked = {folded(name) for name in named}
    short = {cell for cell in cells if len(cell) <= _LONGEST_NAME and len(words(cell)) <= 5}
    sure = {cell for cell in cells if folded(cell) in asked}
    sure |= {cell for cell in short if predicted_rank(cell) or is_score(cell) or outcome(cell)}
    return bool(sure) and len(sure | {cell for cell in short if actual_rank(cell)}) > 1


def axes(text: str) -> list[Axis]:
    """The axes that a text names, in order: both in `Actual \\ Predicted`."""
    found: dict[Axis, None] = {}
    for word in words(text):
        if word in _PREDICTED or word == "classified":
            found["predicted"] = None
        elif word in _ACTUAL or word == "actually":
            found["actual"] = None
    return list(found)


def axis_and_label(heading: str) -> tuple[Axis, str] | None:
    """What `Predicted cat`, `predicted.as.cat` or `cat (actual)` is made of."""
    if len(heading) > _LONGEST_NAME:
        return None
    if match := _AXIS_FIRST.fullmatch(heading):
        word, label = match.groups()
        if re.match(r"\s*[(\[]", heading[len(word) :]):
            label = label.rstrip(")]")
    elif match := _AXIS_LAST.fullmatch(heading):
        label, word = match.groups()
    else:
        return None
    return axes(word.lower())[0], label


def family_and_class(name: str) -> tuple[str, str]:
    """What `prob_cat`, `P(cat)` or `cat_score` is made of. A bare name is in the family ''."""
    if len(name) <= _LONGEST_NAME:
        if match := _CLASS_LAST.fullmatch(name):
            return match[1].casefold(), match[2]
        if match := _CLASS_FIRST.fullmatch(name):
            return match[2].casefold(), match[1]
    return "", name


def is_filler(name: str) -> bool:
    """Whether a name, such as `label` or `true class`, could not be one class's own."""
    return set(words(name)) <= _FILLER | _PREDICTED | {"actual", "correct", "sum", "margin"} or (
        len(words(name)) > 1 and set(words(name)) <= _FILLER | _ACTUAL
    )
