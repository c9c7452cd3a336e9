"""The classes that clean labels make: their order, their names, and their folding into two."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from unconfuse.errors import InputError, counted, listed, option, option_name
from unconfuse.tally.clean import CleanLabels, Present
from unconfuse.tally.codings import mixed_types
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import (
    NOTHING,
    Label,
    Nothing,
    Ordering,
    in_order,
    known_pair,
    longer_order,
    positive_index,
)
from unconfuse.tally.spelling import blame
from unconfuse.tally.tally import ACTUAL
from unconfuse.tally.view import Classes, View


def classes_of(
    clean: CleanLabels, present: Present, extra: Sequence[Label] = ()
) -> tuple[Classes, bool]:
    """The classes, and whether the user or the columns listed them all.

    The `extra` labels may stand outside the declared ones, and follow them.
    """
    declared = clean.declared
    # The actual column's spelling wins: True, not 1.
    found = dict(present[ACTUAL])
    for labels in present.values():
        found.update(labels)
    found.update(dict.fromkeys(clean.score_classes))
    types = (clean.types | set(map(type, clean.ignored))) - {Nothing}
    mixed = str in types and len(types) > 1 and not clean.from_text
    if mixed and (fault := mixed_types(found.keys() | clean.ignored)):
        raise InputError(fault.cause, fault.remedy)
    order = _declared_order(clean, present, extra) if declared.labels else _own_order(clean, found)
    is_listed = order is not None
    ordering: Ordering = (
        "alphabetical" if declared.alphabetical and not declared.labels else "declared"
    )
    if order is None:
        chosen = declared.positive or declared.negative
        if len(found) == 1 and not chosen and (pair := known_pair(found)):
            found = dict.fromkeys(pair)
        numeric = clean.types <= {int, bool} and not clean.score_classes
        order, ordering = (sorted(found), "numeric") if numeric else in_order(found)  # type: ignore[type-var]
    classes = Classes(tuple(order), ordering, positive_index(order), from_text=clean.from_text)
    return classes, is_listed


def _declared_order(
    clean: CleanLabels, present: Present, extra: Sequence[Label]
) -> Sequence[Label]:
    order = dict.fromkeys((*map(clean.find, clean.declared.labels), *extra))
    for name, labels in present.items():
        outside = [label for label in labels if label not in order and label not in clean.ignored]
        if not outside:
            continue
        rows, culprit = blame(clean.tally, name, clean.meanings[name], outside)
        them = "it" if len(outside) == 1 else "them"
        last_resort = (
            f"drop actual values with {option('ignore')}"
            if name == ACTUAL
            else f"count {them} as no answer with {option('unknown', 'wrong')}"
        )
        remedy = f"Add {them} there, fold with {option('relabel')}, or {last_resort}."
        if order.keys().isdisjoint(labels):
            remedy = f"To give the classes names for display, use {option('names')}."
        raise InputError(
            f"{option_name('labels')} lists {listed(order)}, but "
            f"{clean.tally.origin.describe(name)} also holds {listed(outside)} "
            f"({counted(rows, 'row')}).",
            remedy,
            culprit,
        )
    used = {label for labels in (*present.values(), clean.score_classes) for label in labels}
    kept = [label for label in order if label in used or label not in clean.ignored]
    return kept + in_order(clean.ignored & used - order.keys())[0]


def _own_order(clean: CleanLabels, found: Mapping[Label, None]) -> Sequence[Label] | None:
    """The order that the columns bring with them, if it covers every label."""
    order: tuple[Label, ...] | None = None
    for name in clean.meanings:
        if clean.tally.keys[name].order and (own := clean.order(name)):
            order = longer_order(order, tuple(dict.fromkeys(own)))
            if order is None:
                return None
    if order is None or not found.keys() <= set(order):
        return None
    unwanted = {None, *clean.ignored}
    if clean.declared.unknown == "wrong":
        unwanted |= set(order) - set(clean.meanings[ACTUAL])
    unwanted -= found.keys()
    return [label for label in order if label not in unwanted]


def with_names(view: View, clean: CleanLabels) -> View:
    """The view with the names of its classes, and with those that join no average marked."""
    if view.unfolded:
        view = view._replace(unfolded=with_names(view.unfolded, clean))
    declared, labels = clean.declared, view.classes.labels
    find = clean.finder(labels)
    apart = {find(label) for label in declared.background} | clean.ignored | {NOTHING}
    given = {find(label): name for label, name in declared.names}
    uses = Counter(given.get(label, str(label)) for label in labels)
    names = {
        label: given[label] if uses[given[label]] == 1 else f"{given[label]} ({label})"
        for label in labels
        if label in given
    }
    notes = view.notes
    if given and not names and not view.unfolded:
        notes += (f"{option_name('names')} matched no label.",)
    absent = [label for label in declared.background if find(label) not in labels]
    if absent and not view.unfolded:
        notes += (f"No row has the background class {listed(absent)}.",)
    if clean.ignored and not view.left_out.ignored:
        notes += (f"No row has the ignored class {listed(declared.ignore)}.",)
    aside = tuple(index for index, label in enumerate(labels) if label in apart)
    return view._replace(classes=view.classes._replace(names=names, aside=aside), notes=notes)


def named_side(named: Sequence[Label], find: Callable[[Label], Label]) -> set[Label]:
    """The labels of a side that the user has named, with the one that stands for them all."""
    labels = list(dict.fromkeys(map(find, named)))
    return {*labels, side_label(labels, labels, ())} if labels else set()


def with_positive(view: View, find: Callable[[Label], Label]) -> View:
    """The view with its positive class, and with two classes in the place of any more."""
    declared, classes = view.tally.declared, view.classes
    labels = classes.labels
    positive = list(dict.fromkeys(map(find, declared.positive)))
    negative = list(dict.fromkeys(map(find, declared.negative)))
    if both := [label for label in positive if label in negative]:
        raise InputError(f"{listed(both)} cannot be both positive and negative.", "Choose one.")
    named = {*positive, *negative}
    if len(named) > 1:
        named = named_side(positive, find) | named_side(negative, find)
    rest = [label for label in labels if label not in named]
    # An ignored class belongs to neither side, so predicting it is no answer.
    ignored = set(map(find, declared.ignore)) - named if len(labels) > 2 else set()
    rest = [label for label in rest if label not in ignored]
    for keyword, side in (("positive", positive), ("negative", negative)):
        absent = [label for label in side if label not in labels]
        # A batch may well lack one of two classes; among more, an absent one is a slip.
        if absent and (len(labels) > 1 or not _may_pair(absent[0], labels[0])):
            raise InputError(
                f"{option_name(keyword)} names {listed(absent)}, but the classes are "
                f"{listed(labels, 12)}.",
                f"Name one of them, or add a class that has no rows with {option('labels')}.",
            )
    if rest and positive and negative:
        raise InputError(
            f"{listed(rest)} would be neither positive nor negative.",
            f"Name one side only, or drop those rows with {option('ignore')}.",
        )
    no, yes = (
        side_label(negative or rest, negative, positive),
        side_label(positive or rest, positive, negative),
    )
    if len(labels) == 2 and {no, yes} == set(labels):
        return view._replace(classes=classes._replace(positive=labels.index(yes)))
    folds = len(positive or rest) > 1 or len(negative or rest) > 1 or bool(ignored & set(labels))
    pair, ordering = ([no, yes], classes.ordering) if folds else in_order([no, yes])
    flagged = named_side(positive, find) or set(rest)
    indices = [2 if one in ignored else pair.index(yes if one in flagged else no) for one in labels]
    moves = np.array([*indices, 2], np.int8)
    return view._replace(
        classes=Classes(
            tuple(pair),
            "declared" if folds else ordering,
            pair.index(yes),
            from_text=classes.from_text,
        ),
        actual=moves[view.actual],
        predicted={name: moves[codes] for name, codes in view.predicted.items()},
        unfolded=view if folds else None,
        is_matrix=False,
    )


def pair_named(declared: Declared) -> tuple[Label, Label]:
    """The negative and the positive class of counts that have no labels of their own."""
    positive, negative = declared.positive, declared.negative
    if declared.labels and not (positive or negative):
        pair = known_pair(declared.labels)
        if pair is None:
            raise InputError(
                f"It is not known which of {listed(declared.labels)} is the positive class.",
                f"Name it with {option('positive')}.",
            )
        return pair
    if not (positive or negative):
        return 0, 1
    rest = [label for label in declared.labels if label not in positive + negative]
    return side_label(negative or rest, negative, positive), side_label(
        positive or rest, positive, negative
    )


def _may_pair(absent: Label, only: Label) -> bool:
    return isinstance(absent, str) == isinstance(only, str) and (
        str(absent).casefold() != str(only).casefold()
    )


def side_label(side: Sequence[Label], named: Sequence[Label], others: Sequence[Label]) -> Label:
    """The label of one side, given its classes and those that the user named for each side."""
    if len(side) == 1:
        return side[0]
    if named:
        return " or ".join(map(str, named))
    if not side and (pair := known_pair(others)) and len(others) == 1:
        return pair[1 - pair.index(others[0])]
    return "not " + " or ".join(map(str, others))
