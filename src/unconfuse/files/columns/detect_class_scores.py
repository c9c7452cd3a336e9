"""Columns that come one for each class, such as `p_cat` and `p_dog`."""

import fnmatch
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from unconfuse.count.score_headings import ClassNames, class_columns
from unconfuse.count.written_numbers import as_float
from unconfuse.errors import InputError, either, listed, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.columns.candidates import Candidates
from unconfuse.files.options import to_type_one_of
from unconfuse.tally.labels import in_order
from unconfuse.tally.spelling import is_numeral, typed

#: The class of each column.
Family = dict[int, str]

_ROWS_SUMMED = 100


def find_family(found: Candidates) -> Family:
    """The family of columns that has a score for the most classes."""
    if family := _by_position(found):
        return family
    family = _by_headings(found)
    return _summing_to_one(found, family) or family


def class_family(found: Candidates) -> Family:
    """A column for each class, where the run needs them."""
    table, patterns = found.table, found.wanted.class_scores
    if family := _by_position(found):
        return family
    family = _named(found, patterns) if patterns else _by_headings(found)
    summing = _summing_to_one(found, family)
    if summing and not {table.names[at] for at in family} <= set(patterns or ()):
        family = summing
    if len(set(family.values())) < max(len(family), 2):
        raise InputError(
            f"{table.name} does not have one column of scores for each class, with names such as "
            f"p_cat, prob_cat, P(cat) or cat. {table.listing()}",
            f"Give {option_name('class_scores')} their names or their common prefix.",
        )
    unseen = [at for at, label in family.items() if label not in found.classes]
    are_numbered = all(map(is_numeral, family.values()))
    if unseen and not (summing or patterns or are_numbered):
        every = [table.names[at] for at in family]
        seen = [table.names[at] for at in family if at not in unseen]
        offers = [{"class_scores": _as_typed(names)} for names in (every, seen) if len(names) > 1]
        raise InputError(
            f"In {table.name}, {table.titles(unseen)} may be the score of a class that is never "
            "actual, or some other figure.",
            "Name the classes' columns" + to_type_one_of(found.wanted, offers),
        )
    return family


def _as_typed(names: list[str]) -> object:
    return ",".join(names) if either(command="joined", python="") else names


def _by_position(found: Candidates) -> Family:
    """The columns of one list of scores, such as `logits[0]` and `logits[1]`, and their classes."""
    names, patterns = found.table.names, found.wanted.class_scores
    lists: dict[str, list[int]] = {}
    for at in found.free:
        if match := re.fullmatch(r"(.+)\[(\d+)\]", names[at]):
            lists.setdefault(match[1], []).append(at)
    lists = {
        stem: indices
        for stem, indices in lists.items()
        if (
            any(headings.matches(one, [stem]) for one in patterns)
            if patterns
            else indices[0] in found.scores
        )
        and [names[at] for at in indices] == [f"{stem}[{at}]" for at in range(len(indices))]
        and len(indices) > 1
    }
    if len(lists) > 1:
        raise InputError(
            f"{found.table.name} has several lists of scores: {listed(lists)}.",
            "Name one" + to_type_one_of(found.wanted, [{"class_scores": one} for one in lists]),
        )
    return {
        at: label
        for stem, indices in lists.items()
        for at, label in zip(indices, _classes_in_order(found, stem, indices), strict=True)
    }


def _classes_in_order(found: Candidates, stem: str, indices: Sequence[int]) -> list[str]:
    """The class of each index: from `labels`, 0 to K-1, or sorted if the scores bear that out."""
    table, declared, size = found.table, found.wanted.declared, len(indices)
    if len(declared.labels) == size:
        return list(map(str, declared.labels))
    meanings = typed(found.classes - {*map(str, declared.ignore), *declared.na})
    spelled = {meaning: text for text, meaning in meanings.items()}
    ordered = [spelled[label] for label in in_order(spelled)[0]]
    if not declared.labels:
        # Classes that lack 0 may as well be counted from 1.
        if 0 in spelled and spelled.keys() <= set(range(size)):
            return [spelled.get(at, str(at)) for at in range(size)]
        are_numbers = all(map(is_numeral, ordered))
        ordered = ordered if are_numbers else sorted(ordered)
        if len(ordered) == size and (are_numbers or _scores_favour(found, indices, ordered)):
            return ordered
    example = (
        f", as in {option('labels', _as_typed(ordered))}" if len(ordered) == size <= 20 else ""
    )
    raise InputError(
        f"It is not known which of the {size:,} scores in {quoted(stem)} in {table.name} belongs "
        f"to which of the classes {listed(declared.labels or ordered)}.",
        f"List the class of each score in order with {option_name('labels')}{example}.",
    )


def _scores_favour(found: Candidates, indices: Sequence[int], classes: Sequence[str]) -> bool:
    """Whether the first rows of each class give that class's index the highest score on average."""
    rows = found.table.sample
    scores = np.array([[as_float(row[at]) or 0 for at in indices] for row in rows], float)
    actual = np.array([row[found.actual].strip() for row in rows])
    return all(
        (actual == label).any() and scores[actual == label].mean(axis=0).argmax() == at
        for at, label in enumerate(classes)
    )


def _by_headings(found: Candidates) -> Family:
    table, classes = found.table, found.classes
    names = ClassNames(classes)
    families: dict[str, Family] = {}
    for at in found.free:
        prefix, label = names.read(table.names[at])
        may_be_class = label in classes or (prefix and not _is_summary(str(label)))
        if may_be_class and found.columns.is_numeric(at):
            families.setdefault(prefix, {})[at] = str(label)
    covered = {prefix: len(classes & set(one.values())) for prefix, one in families.items()}
    best = max(covered.values(), default=0)
    tied = [prefix for prefix in families if covered[prefix] == best > 0]
    if len(tied) > 1 and best > 1:
        firsts = [next(iter(families[prefix])) for prefix in tied]
        columns = [[table.names[at] for at in families[prefix]] for prefix in tied]
        offers = [{"class_scores": _as_typed(one)} for one in columns]
        raise InputError(
            f"{table.name} has several sets of scores for its classes, which start at "
            f"{table.titles(firsts)}.",
            "Name one set" + to_type_one_of(found.wanted, offers),
        )
    if tied[:1] == [""]:
        bare = families[""]
        return _summing_to_one(found, bare | _neighbours(found, bare)) or bare
    return families[tied[0]] if tied else {}


def _neighbours(found: Candidates, family: Family) -> Family:
    """The fractions beside columns with bare class names, which may be classes never seen."""
    shares = {
        at
        for at in found.free
        if at not in family
        and found.columns.is_numeric(at)
        and all(0 <= (value or 0) <= 1 for value in found.columns.numbers(at))
    }
    run = set(family)
    while more := {at + step for at in run for step in (-1, 1)} & shares - run:
        run |= more
    return {at: found.table.names[at] for at in sorted(run) if at not in family}


def _summing_to_one(found: Candidates, family: Family) -> Family | None:
    """The columns that bring each row to 1: `prob_emu` may be one, and `prob_entropy` is none."""
    known = [label in found.classes for label in family.values()]
    if all(known):
        return family
    rows = found.table.sample[:_ROWS_SUMMED]
    scores = np.array([[as_float(row[at]) for at in family] for row in rows], float)
    chosen = class_columns(scores, known)
    return None if chosen is None else dict(compress(family.items(), chosen))


def _named(found: Candidates, patterns: Sequence[str]) -> Family:
    """The columns that the user's names, prefixes or globs match."""
    names, classes, family = found.table.names, ClassNames(found.classes), {}
    by_name = {names[at]: at for at in reversed(found.free)}
    for pattern in patterns:
        if pattern in by_name:
            family[by_name[pattern]] = classes.read(pattern)[1]
            continue
        prefix, _, suffix = pattern.partition("*")
        indices = [
            at
            for at in found.free
            if (names[at].startswith(prefix) and names[at].endswith(suffix))
            or fnmatch.fnmatchcase(names[at], pattern)
        ]
        indices = [at for at in indices if found.columns.is_numeric(at)]
        if not indices:
            raise InputError(
                f"No column of numbers in {found.table.name} matches {quoted(pattern)}.",
                found.table.listing(),
            )
        for at in indices:
            rest = names[at].removeprefix(prefix).removesuffix(suffix)
            is_whole = rest == names[at] and prefix
            family[at] = (
                classes.read(rest)[1] if is_whole else classes.spelled(rest.strip("_.: ()"))
            )
    return {at: str(label) for at, label in family.items()}


def _is_summary(label: str) -> bool:
    """Whether a name such as `prob_max` or `pred_label` is about the answer and not a class."""
    return headings.is_confidence(label) or headings.is_score(label) or headings.is_filler(label)
