"""Which columns are features to search for slices, and which are passed over.

Files, frames and arrays are all judged here, by their names and their first rows.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from unconfuse.count.engines.sql import NESTED
from unconfuse.count.score_headings import ClassNames
from unconfuse.errors import InputError, listed, option, option_name
from unconfuse.files import headings
from unconfuse.files.headings import added_columns
from unconfuse.files.options import ReadOptions
from unconfuse.files.plan import ReadPlan
from unconfuse.options import OPTIONS
from unconfuse.tally.arrays import Floats
from unconfuse.tally.labels import Label
from unconfuse.tally.ranges import as_numbers, feature_key, is_named_as_code
from unconfuse.tally.tally import ACTUAL, PREDICTED

MOST_FEATURES = 200
MOST_COMBINATIONS = 20_000

_FEWEST_JUDGED = 20
_ABOUT_THE_MODEL = frozenset(
    {"confidence", "conf", "margin", "entropy", "uncertainty", "loss", "residual", "error", "fp"}
    | {"fn", "tp", "tn", "top", "max", "is", "log"}
)
_UNIQUE = "ids, times or free text"
_OWN = "the model's own output, or the labels again"
_SEVERAL = "several values in a row"

#: A column's first values, with None for missing.
FirstLabels = Sequence[Label]


def chosen_features(
    samples: Mapping[str, FirstLabels | None],
    labels: Mapping[str, FirstLabels],
    *,
    actual_name: str,
    are_named: bool,
    from_text: bool,
    depth: int,
) -> tuple[list[str], list[str]]:
    """The features among some columns, and notes on the rest. A nested column has no sample.

    `labels` has the same rows' actual and any predicted labels. A column that the user has named
    is passed over only if it cannot be searched.
    """
    passed: dict[str, list[str]] = defaultdict(list)
    for name, sample in samples.items():
        numbers = as_numbers(sample or (), from_text=from_text)
        if sample is None:
            passed[_SEVERAL].append(name)
        elif _is_unique(name, sample, numbers, is_named=are_named):
            passed[_UNIQUE].append(name)
        elif not are_named and _is_models_own(name, numbers, labels, actual_name):
            passed[_OWN].append(name)
        else:
            passed[""].append(name)
    features = passed.pop("", [])
    notes = [f"Passed over {listed(names, 12)}: {why}." for why, names in passed.items()]
    if not features:
        raise InputError(
            " ".join(["There is no feature to search for slices.", *notes]),
            "Add columns that describe each row, such as its site, source or length.",
        )
    _refuse_too_many(len(features), depth)
    return features, notes


def _refuse_too_many(features: int, depth: int) -> None:
    def combinations(most: int) -> int:
        return sum(math.comb(features, size) for size in range(1, min(most, features) + 1))

    fewer = f"fewer with {option_name('features')}"
    if features > MOST_FEATURES:
        raise InputError(
            f"There are {features:,} features, and the limit is {MOST_FEATURES}.", f"Name {fewer}."
        )
    if combinations(depth) > MOST_COMBINATIONS:
        fits = next(most for most in range(1, depth) if combinations(most + 1) > MOST_COMBINATIONS)
        raise InputError(
            f"{features} features at a depth of {depth} make more than {MOST_COMBINATIONS:,} "
            "combinations, which is the limit.",
            f"Pass {option('depth', fits)}, or name {fewer}.",
        )


def _is_unique(name: str, sample: FirstLabels, numbers: Floats, *, is_named: bool) -> bool:
    """Whether most rows have a value of their own that is no quantity."""
    present = [value for value in sample if value is not None]
    if len(present) < _FEWEST_JUDGED or len(set(present)) < 0.8 * len(present):
        return False
    known = numbers[~np.isnan(numbers)]
    if 2 * len(known) < len(present) or is_named_as_code(name):
        return True
    is_counter = np.ptp(known) + 1 == len(set(known.tolist())) == len(known)
    return not (is_named or (known % 1).any()) and (is_counter or _is_index(name))


def _is_index(name: str) -> bool:
    return headings.is_index(name) and headings.words(name)[-1:] != ("x",)


def _is_models_own(
    name: str, numbers: Floats, labels: Mapping[str, FirstLabels], actual_name: str
) -> bool:
    said = set(headings.words(name))
    is_score = headings.is_score(name) and headings.is_firm_score(name, actual_name)
    if is_score or headings.is_firm_prediction(name) or headings.is_verdict(name):
        return True
    if headings.actual_rank(name) == 2 and name.casefold() not in ("category", "diagnosis", "y"):
        return True
    if said <= _ABOUT_THE_MODEL and said - {"top", "max", "is", "log"}:
        return True
    known = ~np.isnan(numbers)
    if not (numbers[known] % 1).any():
        return headings.is_score(name) and _gives(numbers, labels.get(PREDICTED, ()))
    classes = ClassNames({str(label) for label in labels[ACTUAL] if label is not None})
    is_probability = headings.is_probability(name) or headings.is_logit(name)
    is_of_class = classes.known(name) is not None and not name.isdigit()
    return is_probability or is_of_class or _gives(numbers, labels.get(PREDICTED, ()))


def _gives(numbers: Floats, predicted: FirstLabels) -> bool:
    """Whether one cut on the numbers gives two classes of predictions."""
    sides: dict[Label, list[float]] = defaultdict(list)
    for number, label in zip(numbers.tolist(), predicted, strict=False):
        if label is not None and not math.isnan(number):
            sides[label].append(number)
    if len(sides) != 2 or min(map(len, sides.values())) < _FEWEST_JUDGED / 2:
        return False
    low, high = sorted(sides.values(), key=min)
    return max(low) < min(high)


def with_features(plans: Sequence[ReadPlan], wanted: ReadOptions) -> list[ReadPlan]:
    """The plans with a key for each feature: those named, or else all the unused columns."""
    plan = max(plans, key=lambda one: len(one.table.sample))
    table, are_named = plan.table, wanted.options["features"] is not True
    if are_named:
        indices = list(dict.fromkeys(map(table.find, wanted.options["features"])))
    else:
        used = {*added_columns(table.names), *(at for _, at in plan.parts())}
        indices = [at for at in range(len(table.names)) if at not in used]
    samples = {
        table.names[at]: None if table.kinds[at] in NESTED else plan.sample(at) for at in indices
    }
    features, notes = chosen_features(
        samples,
        {part: plan.sample(at) for part, at in plan.keys.items() if part in (ACTUAL, PREDICTED)},
        actual_name=table.names[plan.keys[ACTUAL]],
        are_named=are_named,
        from_text=True,
        depth=wanted.options.get("depth", OPTIONS["depth"].default),
    )
    return [
        one._replace(
            keys={**one.keys, **{feature_key(name): one.table.find(name) for name in features}},
            notes=(*one.notes, *notes),
        )
        for one in plans
    ]
