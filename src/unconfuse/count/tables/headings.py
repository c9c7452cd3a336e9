"""What a heading in a table of counts means: an axis, a class, or perhaps a total or a metric.

A name only nominates a line as a total or a metric. `margins` and `totals` check its numbers.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from unconfuse.count.heading_words import LONGEST_HEADING, folded, words
from unconfuse.errors import InputError, listed, quoted
from unconfuse.tally.spelling import likeness, number_in, tidy

Axis = Literal["actual", "predicted"]
#: `either` is a name such as `error` or `support`, which classes often have too.
HeadingKind = Literal["class", "total", "metric", "either"]

OTHER_AXIS: dict[Axis, Axis] = {"actual": "predicted", "predicted": "actual"}


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ACTUAL = _set(
    "actual actuals actually true truth truths groundtruth gt gold golden obs observed reference "
    "references ref expected real ytrue ytest truelabel trueclass actuallabel actualclass "
    "goldlabel réel tatsächlich 真实 真实值 实际 实际值 実際 실제"
)
_PREDICTED = _set(
    "pred preds predicted prediction predictions predict predicts hat yhat ypred predlabel "
    "predclass predictedlabel predictedclass classified "
    "prédit vorhergesagt predicho previsto 预测 预测值 予測 예측"
)
_TOTALS = _set(
    "total totals subtotal subtotals all sum sums overall summe gesamt gesamtergebnis totaal "
    "eindtotaal totale somme suma soma razem toplam \N{GREEK SMALL LETTER SIGMA} итого всего "
    "合計 総計 合计 总计 합계"
)
_TOTALS_OR_CLASSES = _set("support margin n count pooled combined area")
_TOTAL_INSIDE = re.compile(
    "|".join([*_TOTALS, *_TOTALS_OR_CLASSES - {"n"}, "^n$", "\N{N-ARY SUMMATION}"])
)
_METRICS = _set(
    "accuracy acc precision recall sensitivity specificity kappa ppv npv tpr fpr tnr fnr fdr iou "
    "mcc auc percent omission commission tp fp fn tn"
)
_METRICS_OR_CLASSES = _set(
    "f1 error errors misclassified correct rate avg average mean macro micro weighted"
)
_QUALIFIERS = (
    _ACTUAL
    | _PREDICTED
    | _set(
        "grand general général row rows column columns col class classes of s user users producer "
        "producers per balanced samples cases points sites count score"
    )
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
#: A sign that tells classes apart, as in `A+` and `A-`. A hyphen inside a word is none.
_SIGN = re.compile(r"[+<>=≤≥#*]|-(?!\w)")


def metric_words(heading: str) -> set[str]:
    """A heading's words, with `F1` as one and `%` as `percent`."""
    said = " ".join(words(heading.replace("%", " percent ").replace("\N{N-ARY SUMMATION}", "sum")))
    return set(re.sub(r"\bf (1|measure)\b", "f1", said).replace("percentage", "percent").split())


@lru_cache(maxsize=1 << 14)
def kind_of(heading: str) -> HeadingKind:
    """What a heading may stand for. A line with no heading may be a total."""
    said = metric_words(heading)
    named = said & (_TOTALS | _TOTALS_OR_CLASSES | _METRICS | _METRICS_OR_CLASSES)
    if not named:
        return "class" if heading else "total"
    if said - named - _QUALIFIERS:
        return "either" if may_be_total(heading) else "class"
    if said & _METRICS or (said & _METRICS_OR_CLASSES and len(said) > 1):
        return "metric"
    return "total" if said & _TOTALS else "either"


def may_be_total(heading: str) -> bool:
    """Whether a heading, such as `All sites` or `support`, has a word that totals go by."""
    # A column may have a million labels, and a search rules most out quickly.
    if not _TOTAL_INSIDE.search(heading.casefold()):
        return not heading
    return not metric_words(heading).isdisjoint(_TOTALS | _TOTALS_OR_CLASSES)


def outcome(name: str) -> str | None:
    """`tp`, `fp`, `tn` or `fn`, if the name is one of those."""
    return _OUTCOMES.get(folded(name))


def axes(text: str) -> list[Axis]:
    """The axes that a text names, in order: both in `Actual \\ Predicted`."""
    found: dict[Axis, None] = {}
    for word in words(text):
        if word in _PREDICTED:
            found["predicted"] = None
        elif word in _ACTUAL:
            found["actual"] = None
    return list(found)


def axis_of_corner(corner: str) -> list[Axis]:
    """`actual`, `actual \\ predicted` and `rows: actual` all say that the rows are actual."""
    if marked := re.match(r"rows?\b\W+(?:are\W+)?(\w+)|(\w+)\W*(?:\(rows?\)|↓)", corner, re.I):
        return axes(marked[1] or marked[2])
    if re.search(r"\b(row|col|column)s?\b|[→↓>]", corner, re.IGNORECASE):
        return []
    named = axes(corner)
    return named[:1] if len(named) == 1 or re.search(r"[\\/]", corner) else []


def agreed_axis(said: Iterable[Axis | None], name: str) -> Axis | None:
    """What a table's rows are, given all that its headings say of them."""
    named = {axis for axis in said if axis}
    if len(named) > 1:
        raise InputError(
            f"The headings of {name} disagree on whether its rows are actual or predicted.",
            "Put one of those words in the corner cell, and only classes in the headings.",
        )
    return named.pop() if named else None


@lru_cache(maxsize=1 << 14)
def _axis_and_class(heading: str) -> tuple[Axis, str] | None:
    """What `Predicted cat`, `predicted.as.cat` or `cat (actual)` is made of."""
    if len(heading) > LONGEST_HEADING:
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


def without_axis(
    headings: Sequence[str], others: Sequence[str] = ()
) -> tuple[list[str], Axis | None]:
    """The classes, and the axis that every one of their headings names.

    Headings that are the same as the `others` on the other side are the classes' own names.
    """
    if set(headings) == set(others):
        return list(headings), None
    parts = {one: _axis_and_class(one) for one in headings}
    classes = [part for one, part in parts.items() if kind_of(one) == "class"]
    named = {part and part[0] for part in classes or filter(None, parts.values())}
    if len(named) != 1 or None in named:
        return list(headings), None
    (axis,) = named
    return [p[1] if (p := parts[one]) and p[0] == axis else one for one in headings], axis


@lru_cache(maxsize=1 << 14)
def class_key(heading: str) -> object:
    """What a class's two headings have in common, such as `Actual 1` and `X1.0`."""
    label = part[1] if (part := _axis_and_class(heading)) else heading
    number = number_in(re.sub(r"^[Xx](?=\d)", "", label))
    return folded(re.sub(r"^[Xx](?=[\d._])", "", label)) if number is None else number


def counterparts(headings: Sequence[str], others: Sequence[str]) -> list[int | None]:
    """For each heading, the index of the same class on the other side.

    A heading that comes twice, as when a class and a margin are both `All`, is paired in order.
    """
    if list(headings) == list(others):
        return list(range(len(headings)))
    found: list[int | None] = [None] * len(headings)
    for key in (str, lambda heading: likeness(tidy(heading))):
        free, taken = defaultdict(list), set(found)
        for at, other in enumerate(others):
            if at not in taken:
                free[key(other)].append(at)
        for at, heading in enumerate(headings):
            if found[at] is None and free[key(heading)]:
                found[at] = free[key(heading)].pop(0)
    return found


def spelled_as_rows(columns: Sequence[str], rows: Sequence[str], name: str) -> list[str]:
    """The columns' headings, spelled as the rows' where they differ only in punctuation.

    R and MATLAB rewrite the names of columns: `X1` for `1`, and `red_oak` for `red-oak`.
    """
    pairs = counterparts(columns, rows)
    alike = defaultdict(list)
    for at in sorted(set(range(len(rows))) - set(pairs)):
        for key in {class_key(rows[at]), _as_identifier(rows[at])}:
            alike[key].append(rows[at])
    spelled = list(columns)
    for at, column in enumerate(columns):
        if pairs[at] is not None or not column or _axis_and_class(column):
            continue
        found = alike[_as_identifier(column)]
        if len(found) != 1:
            found = alike[class_key(column)]
        found = [row for row in found if _may_be_respelled(row, column)]
        if len(set(found)) > 1 or (found and found[0] in spelled):
            raise InputError(
                f"The column {quoted(column)} of {name} differs only in punctuation from other "
                f"headings, such as {listed(found)}, so its class is not known.",
                "Spell each class the same way in its row and its column.",
            )
        spelled[at] = found[0] if found else column
    return spelled


def _as_identifier(heading: str) -> tuple[str]:
    """A heading as R or MATLAB would rewrite it, in a tuple so that it equals no `class_key`."""
    return (re.sub(r"[\W_]", ".", re.sub(r"^[Xx]?(?=[\W\d_])", "X", heading)),)


def _may_be_respelled(row: str, column: str) -> bool:
    signs = _SIGN.findall(row), _SIGN.findall(column)
    has_signs = all(signs) and signs[0] != signs[1]
    return not has_signs and (number_in(row) is None or number_in(column) is None)
