"""The options that are saved with a tally, such as its classes, and apply when it is viewed."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.option_kinds import LABELS, NEW_LABELS, NEW_NAMES, ORDER, TEXTS
from unconfuse.options import OPTIONS, Merge, checked, unexpected
from unconfuse.tally.labels import Label, longer_order, plain

Missing = Literal["drop", "wrong"]


class Declared(NamedTuple):
    """A field for each option that has a `merge` in the table, and a few that are derived."""

    labels: tuple[Label, ...] = ()
    names: tuple[tuple[Label, str], ...] = ()
    positive: tuple[Label, ...] = ()
    negative: tuple[Label, ...] = ()
    ignore: tuple[Label, ...] = ()
    background: tuple[Label, ...] = ()
    missing: Missing | None = None
    relabel: tuple[tuple[Label, Label], ...] = ()
    na: tuple[str, ...] = ()
    no_na: bool = False
    merge_lookalikes: bool = False
    exact_labels: bool = False
    #: Names, in `Tally.scores`, of the scores where lower means positive.
    lower_is_positive: tuple[str, ...] = ()
    #: The cut that turns each score into a prediction.
    threshold: float | None = None
    #: Where scores are compared that have different units: each one's name, and its own cut.
    own_thresholds: tuple[tuple[str, float], ...] = ()
    #: The only thresholds at which the scores, rounded towards negative, give exact counts.
    grid: tuple[float, ...] = ()
    #: The class of each column of the per-class scores.
    score_classes: tuple[Label, ...] = ()
    #: Whether the keys' `order` merely lists the classes, and so is no scale.
    alphabetical: bool = False
    #: Whether a predicted label that is no class counts as no answer or as a class of its own.
    unknown: Literal["wrong", "keep"] | None = None
    #: Whether the scores for each class need a softmax. None: the user has not said.
    logits: bool | None = None
    #: The length of a period. None leaves it to the times.
    every: Literal["hour", "day", "week", "month"] | None = None
    extract: bool = False
    extract_pattern: str | None = None
    #: Whether the true negatives were not counted, so that their cell is unknown and not 0.
    uncounted: bool = False
    #: Whether spans with ill-formed tags were left out.
    strict: bool = False

    def threshold_of(self, name: str) -> float | None:
        """The cut of one of several scores."""
        return dict(self.own_thresholds).get(name, self.threshold)

    def updated(self, later: "Declared") -> "Declared":
        """These declarations, overruled by whatever `later` says."""
        if later == NOTHING_DECLARED:
            return self
        said = {field: value for field, value in later._asdict().items() if _is_said(field, value)}
        if later.positive or later.negative:
            said |= {"positive": later.positive, "negative": later.negative}
        if later.threshold is not None:
            said["own_thresholds"] = later.own_thresholds
        return self._replace(**said)

    def shared_with(self, other: "Declared") -> "Declared":
        """The declarations of a sum of two tallies."""
        if self == other:
            return self
        shared: dict[str, Any] = {}
        for field in self._fields:
            mine, theirs = getattr(self, field), getattr(other, field)
            merge = _MERGES[field]
            if merge == "pairs":
                shared[field] = tuple((dict(theirs) | dict(mine)).items())
                agreed = all(dict(theirs).get(label, name) == name for label, name in mine)
            elif merge == "order":
                shared[field] = longer_order(mine, theirs)
                agreed = shared[field] is not None
            else:
                shared[field] = mine if _is_said(field, mine) else theirs
                unordered = isinstance(mine, tuple) and field != "score_classes"
                agreed = (set(mine) == set(theirs) if unordered else mine == theirs) or (
                    merge == "either" and not (_is_said(field, mine) and _is_said(field, theirs))
                )
            if not agreed:
                name = option(KEYWORDS.get(field, field)).rstrip("=")
                raise InputError(
                    f"These results cannot be added: they differ in {name} "
                    f"({_shown(mine)} against {_shown(theirs)}).",
                    "Count both with the same options.",
                )
        return Declared(**shared)


NOTHING_DECLARED = Declared()
#: The keyword of each field that is an option. `thresholds` is saved as the grid that it makes.
KEYWORDS = {
    "grid" if row.keyword == "thresholds" else row.keyword: row.keyword
    for row in OPTIONS.values()
    if row.merge
}
_MERGES: dict[str, Merge] = {
    "lower_is_positive": "same",
    "own_thresholds": "same",
    "score_classes": "same",
    "alphabetical": "either",
    "uncounted": "same",
    **{field: OPTIONS[keyword].merge or "same" for field, keyword in KEYWORDS.items()},
}


def declare(**options: Any) -> Declared:
    """Users' keywords, checked and put into one form. None means unsaid."""
    if not options:
        return NOTHING_DECLARED
    fields = checked({key: value for key, value in options.items() if KEYWORDS.get(key) == key})
    for keyword, value in options.items():
        if keyword not in _MERGES:
            raise unexpected(keyword, KEYWORDS.values())
        if value is None:
            continue
        kind = OPTIONS[keyword].kind if keyword in fields else LABELS
        if kind in (NEW_LABELS, NEW_NAMES):
            fields[keyword] = _pairs(keyword, value)
        elif kind == TEXTS:
            fields[keyword] = tuple(map(str, _labels(keyword, value)))
        elif kind in (LABELS, ORDER):
            fields[keyword] = _labels(keyword, value)
    if isinstance(cuts := fields.get("threshold"), Mapping):
        own = tuple((name, float(cut)) for name, cut in sorted(cuts.items()))
        fields |= {"threshold": own[0][1], "own_thresholds": own}
    return Declared(**fields)


def _labels(keyword: str, value: Any) -> tuple[Any, ...]:
    value = value.tolist() if hasattr(value, "tolist") else value
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    if keyword == "labels" and (not several or isinstance(value, set | frozenset)):
        raise InputError(
            f"labels= sets an order, which {quoted(value)} does not have.", "Pass a list."
        )
    labels = tuple(map(plain, value)) if several else (plain(value),)
    try:
        once = set(labels)
    except TypeError:
        raise InputError(
            f"{option(keyword)} holds a list.", "Pass a flat list of labels."
        ) from None
    if None in once:
        raise InputError(
            f"{option(keyword)} holds a missing value, which is never a class.",
            f"Leave it out; {option('missing')} says what becomes of missing predictions.",
        )
    if len(once) < len(labels) and keyword in ("labels", "score_classes"):
        raise InputError(
            f"{option('labels')} names a class twice: {listed(labels)}.", "Name each class once."
        )
    return labels


def _pairs(keyword: str, value: Any) -> tuple[tuple[Label, Any], ...]:
    if not isinstance(value, Mapping):
        raise InputError(
            f"{keyword} takes a mapping, since a list could be matched to the wrong classes.",
            "Pass one such as {0: 'cat', 1: 'dog'}; dict(enumerate(names)) makes it from a list.",
        )
    if keyword == "relabel" and any(isinstance(one, list | set | dict) for one in value.values()):
        raise InputError(
            "relabel maps a label to several.", "Map each old label to its new one: {old: new}."
        )
    convert = str if keyword == "names" else plain
    return tuple((plain(label), convert(target)) for label, target in value.items())


def _is_said(field: str, value: object) -> bool:
    return bool(value != Declared._field_defaults[field])


def _shown(value: object) -> str:
    return listed(value) if isinstance(value, tuple) else quoted(value)
