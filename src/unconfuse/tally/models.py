"""What several models need before they are compared: a fit number, and one list of classes."""

from collections.abc import Iterator, Mapping

import numpy as np

from unconfuse.errors import InputError, counted, joined, listed, option_name
from unconfuse.tally.labels import NOTHING, Label, in_order
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES
from unconfuse.tally.view import Classes, View

MAX_MODELS = 50


def refuse_number_of_models(models: int) -> None:
    """Stops unless there are enough models to compare, and not too many."""
    if not 2 <= models <= MAX_MODELS:
        raise InputError(
            f"{counted(models, 'model')} cannot be compared.", f"Pass from 2 to {MAX_MODELS}."
        )


def on_shared_classes(views: Mapping[str, View]) -> dict[str, View]:
    """Each model's view on the classes of all, with only the scores and groups that all have."""
    classes = _shared(views)
    _refuse_mixed_answers(views)
    each = list(views.values())
    keeps_scores = len({tuple(view.scores) for view in each}) == 1
    if CLASS_SCORES in each[0].scores:
        keeps_scores &= all(view.classes.labels == classes.labels for view in each)
    elif classes.positive is None and each[0].predicted:
        keeps_scores = False
    keeps_groups = len({tuple(view.groups) for view in each}) == 1
    shared = {}
    for name, view in views.items():
        if not keeps_scores:
            view = view.without_scores()
        if not keeps_groups:
            view = view._replace(groups={}, left_by_group={})
        shared[name] = _recoded(view, classes, name)
    return shared


def _refuse_mixed_answers(views: Mapping[str, View]) -> None:
    if scored := [name for name, view in views.items() if not view.predicted]:
        if len(scored) < len(views):
            raise InputError(
                f"Only some of the models have predictions: {joined(scored)} "
                f"{'has' if len(scored) == 1 else 'have'} scores alone.",
                f"Cut those with {option_name('threshold')}, or compare scores with scores.",
            )
        for view in views.values():
            view.classes.need_positive("A score")


def _shared(views: Mapping[str, View]) -> Classes:
    (first_name, first), *others = views.items()
    for name, view in others:
        _refuse_unlike(f"{first_name} and {name}", first, view)
    each = [view.classes for view in views.values()]
    widest = max(each, key=lambda classes: len(classes.labels))
    every = {label for classes in each for label in classes.labels}
    labels = widest.labels
    if len(every) > len(labels):
        labels = (*in_order(every - {NOTHING})[0], *every & {NOTHING})
    indices = {label: at for at, label in enumerate(labels)}
    positives = {one.labels[one.positive] for one in each if one.positive is not None}
    if len(positives) > 1:
        raise InputError(
            f"The models have different positive classes: {listed(in_order(positives)[0])}.",
            f"Name the one to use with {option_name('positive')}.",
        )
    return widest._replace(
        labels=labels,
        positive=indices[positives.pop()] if positives and len(labels) == 2 else None,
        aside=tuple(sorted({indices[one.labels[at]] for one in each for at in one.aside})),
        names={label: name for one in each for label, name in one.names.items()},
        uncounted=None if widest.uncounted is None else indices[widest.labels[widest.uncounted]],
    )


def _refuse_unlike(both: str, first: View, second: View) -> None:
    """A class may be absent from one sample by chance, but not because it was counted otherwise."""
    labels = [view.classes.labels for view in (first, second)]
    declared = [view.tally.declared for view in (first, second)]
    differing = [
        keyword
        for keyword in ("ignore", "background")
        if len({frozenset(map(str, getattr(one, keyword))) for one in declared}) > 1
    ]
    differing += _judged_differently(first, second)
    if set(labels[0]) != set(labels[1]):
        if first.unfolded or second.unfolded:
            differing.append("negative" if any(one.negative for one in declared) else "positive")
        if bool(declared[0].relabel) != bool(declared[1].relabel):
            differing.append("relabel")
    if len({view.tally.boxes.iou if view.tally.boxes else None for view in (first, second)}) > 1:
        differing.append("iou")
    if differing:
        name = option_name(differing[0])
        raise InputError(
            f"{both} were not counted with the same {name}, so their figures are not alike.",
            f"Count both with the same {name}.",
        )
    if (first.classes.uncounted is None) != (second.classes.uncounted is None):
        raise InputError(
            f"Of {both}, only one has its true negatives counted.", "Count both in the same way."
        )
    if set(labels[0]).isdisjoint(labels[1]):
        raise InputError(
            f"{both} have no class in common: {listed(labels[0])}, against {listed(labels[1])}.",
            f"Give them the same labels, with {option_name('relabel')} if need be.",
        )


def _judged_differently(*views: View) -> Iterator[str]:
    """The options by which the same answer would count one way here and another way there."""
    first, second = declared = [view.tally.declared for view in views]
    if first.strict != second.strict:
        yield "strict"
    if first.missing and second.missing and first.missing != second.missing:
        yield "missing"
    are_extracted = [one.extract or one.extract_pattern is not None for one in declared]
    pairs = zip(views, are_extracted, strict=True)
    if any(are_extracted) and any(view.unknown_answers and not is_so for view, is_so in pairs):
        yield "extract"
    are_unalike = (first.unknown == "wrong") != (second.unknown == "wrong")
    if are_unalike and all(view.unknown_answers for view in views):
        yield "unknown"
    if first.relabel and second.relabel:
        maps = [{str(old): str(new) for old, new in one.relabel} for one in declared]
        actual = [set(map(str, view.tally.keys[ACTUAL].labels)) for view in views]
        if any(maps[0].get(one, one) != maps[1].get(one, one) for one in actual[0] & actual[1]):
            yield "relabel"


def _recoded(view: View, classes: Classes, name: str) -> View:
    own = view.classes
    if own.labels == classes.labels:
        return view._replace(classes=classes)
    indices = {label: at for at, label in enumerate(classes.labels)}
    moves = np.array([*(indices[label] for label in own.labels), len(indices)], np.intp)
    known = set(own.labels)
    absent: list[Label] = [label for label in classes.labels if label not in known]
    note = f"The rows of {name} have no {listed(absent)}, so its averages are over fewer classes."
    return view._replace(
        classes=classes,
        actual=moves[view.actual],
        predicted={key: moves[codes] for key, codes in view.predicted.items()},
        is_matrix=False,
        notes=(*view.notes, note) if absent else view.notes,
    )
