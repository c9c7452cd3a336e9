"""New tallies made from a view: cleaned for good, relabelled, or with other sides."""

from collections import Counter

from unconfuse.errors import InputError, listed
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import NOTHING, Label
from unconfuse.tally.spelling import Finder, kept_as_they_are
from unconfuse.tally.tally import ACTUAL, CLUSTER, SCORE, Key, Tally, detail_key
from unconfuse.tally.view import View


def settled(view: View, moves: dict[Label, Label] | None = None, *, whole: bool = False) -> Tally:
    """A view's predictions, or else its score, as a tally that needs no more cleaning.

    It keeps what the user declared and nothing inferred, so that it adds as the rows would.
    A `whole` one also keeps the classes that it has no rows of.
    """
    if (fine := view.unfolded) and not moves and fine.predicted.keys() == view.predicted.keys():
        same = {name: getattr(view, name) for name in ("tally", "left_out", "groups", "notes")}
        return _with_sides(fine._replace(**same), view.tally.declared, whole=True)
    view, moves = view.without_scores() if view.predicted else view, moves or {}
    classes, declared = view.classes, view.tally.declared
    labels = [moves.get(label, label) for label in classes.labels]
    order = tuple(dict.fromkeys(labels)) if whole or classes.ordering == "declared" else None
    # Where nothing is missed or spurious, only the order still holds the label for nothing.
    order = order or ((NOTHING,) if classes.has_nothing else None)
    # A no-answer column of one unknown answer keeps it. Any other becomes missing predictions.
    unanswered = view.no_answer_labels if declared.unknown == "wrong" else ()
    no_answer = unanswered[0] if len(unanswered) == 1 and unanswered[0] not in labels else None
    # Unknown answers stay unknown, by staying out of the actual key's order.
    unknown = classes.unknown - moves.keys() - set(moves.values()) if view.predicted else set()
    known = order and tuple(label for label in order if label not in unknown)
    keys = {ACTUAL: Key(labels, view.actual, known).relabelled([*labels, None])}
    for name, codes in view.predicted.items():
        keys[name] = Key(labels, codes, order).relabelled([*labels, no_answer])
    keys.update(view.groups)
    keys.update({detail_key(name): key for name, key in view.details.items()})
    if view.cluster:
        keys[CLUSTER] = view.cluster
    positive: tuple[Label, ...] = ()
    negative: tuple[Label, ...] = ()
    if classes.positive is not None and len(set(labels)) == 2:
        # No other rows bear the label made up for several classes, so none may join the other side.
        is_closed = len(declared.positive) > 1 or len(declared.negative) > 1
        if is_closed or declared.positive:
            positive = (labels[classes.positive],)
        if is_closed or declared.negative:
            negative = (labels[1 - classes.positive],)
    find = Finder(classes.labels, from_text=classes.from_text)
    judged = {label for index, label in enumerate(labels) if index not in classes.aside}

    def still_aside(given: tuple[Label, ...]) -> tuple[Label, ...]:
        moved = (moves.get(label, label) for label in map(find, given))
        kept = (label for label in moved if not view.unfolded or label in labels)
        return tuple(dict.fromkeys(label for label in kept if label not in judged))

    # A name follows its class, unless that was merged or given a word of its own.
    uses, names = Counter(labels), {}
    for old, new in zip(classes.labels, labels, strict=True):
        if old in classes.names and uses[new] == 1 and (old == new or not isinstance(new, str)):
            names[new] = classes.names[old]
    adds_missing = (view.unfolded and declared.ignore) or (unanswered and no_answer is None)
    kept = Declared(
        names=tuple(names.items()),
        positive=positive,
        negative=negative,
        ignore=() if view.unfolded else still_aside(declared.ignore),
        background=still_aside(declared.background),
        missing="wrong" if adds_missing else declared.missing,
        unknown=declared.unknown,
        every=declared.every,
        uncounted=declared.uncounted,
        lower_is_positive=declared.lower_is_positive if view.scores else (),
        grid=declared.grid if view.scores else (),
        alphabetical=whole and classes.ordering == "alphabetical",
    )
    kept = kept_as_they_are([*labels, no_answer], kept)
    origin = view.tally.origin
    origin = origin._replace(
        columns=tuple(pair for pair in origin.columns if view.scores or pair[0] != SCORE),
        notes=origin.notes + view.notes,
    )
    # Under other classes the boxes would match otherwise than they did for these cells.
    boxes = None if moves else view.tally.boxes
    return Tally(keys, view.measures, view.scores, kept, origin, view.left_out, boxes).compact()


def relabelled(view: View, declared: Declared) -> Tally:
    """The view's tally with the declared map applied to its classes."""
    classes = view.classes
    find = Finder(classes.labels, from_text=classes.from_text)
    moves = {find(old): new for old, new in declared.relabel}
    if moves and moves.keys().isdisjoint(classes.labels):
        raise InputError(
            f"The mapping is of {listed(moves)}, but the classes are {listed(classes.labels)}.",
            "Key it by the present labels.",
        )
    return settled(view, moves)


def with_sides(view: View, sides: Declared) -> Tally:
    """The view's tally with another positive or negative side."""
    fine = view.unfolded if view.unfolded and view.unfolded.predicted else view
    return _with_sides(fine, sides, whole=False)


def _with_sides(fine: View, sides: Declared, *, whole: bool) -> Tally:
    find = Finder(fine.classes.labels, from_text=fine.classes.from_text)
    positive, negative = (tuple(map(find, side)) for side in (sides.positive, sides.negative))
    return settled(fine, whole=whole).declaring(Declared(positive=positive, negative=negative))
