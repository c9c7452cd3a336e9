"""Columns that come one for each class, such as `p_cat` and `p_dog`."""

import fnmatch
import re
from collections.abc import Collection, Sequence

from unconfuse.errors import InputError, option, quoted
from unconfuse.files import headings
from unconfuse.files.finding import Candidates, as_float


def find_family(found: Candidates, classes: Collection[str]) -> dict[int, str]:
    """The family of columns that has a score for the most classes, with the class of each."""
    families: dict[str, dict[int, str]] = {}
    known = set(map(headings.folded, classes))
    for at in found.free:
        name = found.table.names[at]
        family, label = headings.family_and_class(name)
        if headings.folded(name) in known:
            family, label = "", name
        label = _spelled(label, classes)
        is_class = headings.folded(label) in known
        if (is_class or (family and not _is_summary(label))) and found.is_numeric(at):
            families.setdefault(family, {})[at] = label

    def covered(family: dict[int, str]) -> int:
        return len(known & set(map(headings.folded, family.values())))

    best = max(map(covered, families.values()), default=0)
    tied = [family for family in families.values() if covered(family) == best > 0]
    if len(tied) > 1 and best > 1:
        firsts = [next(iter(family)) for family in tied]
        raise InputError(
            f"{found.table.name} has several sets of scores for its classes, which start at "
            f"{found.table.titles(firsts)}.",
            f"Give {option('class_scores').rstrip('=')} the prefix of one.",
        )
    if tied and tied[0] is families.get(""):
        return tied[0] | _completing(found, tied[0])
    return tied[0] if tied else {}


def _completing(found: Candidates, family: Collection[int]) -> dict[int, str]:
    """The neighbours that bring a row's probabilities to 1: classes that are never actual."""

    def are_shares(at: int) -> bool:
        values = map(as_float, found.present(at))
        return found.is_numeric(at) and all(0 <= (value or 0) <= 1 for value in values)

    shares = {at for at in found.free if at in family or are_shares(at)}
    run = set(family)
    while more := {at + step for at in run for step in (-1, 1)} & shares - run:
        run |= more

    def gap(places: Collection[int]) -> float:
        rows = found.table.sample[:100]
        return max(abs(sum(as_float(row[at]) or 0 for at in places) - 1) for row in rows)

    is_whole = gap(run) < min(gap(family), 0.02)
    return {at: found.table.names[at] for at in sorted(run) if at not in family and is_whole}


def named_family(
    found: Candidates, patterns: Sequence[str], classes: Collection[str]
) -> dict[int, str]:
    """The class of each column that the user's names, prefixes or globs match."""
    names, family = found.table.names, {}
    for pattern in patterns:
        if exact := [at for at in found.free if names[at] == pattern]:
            is_class = headings.folded(pattern) in set(map(headings.folded, classes))
            family[exact[0]] = pattern if is_class else headings.family_and_class(pattern)[1]
            continue
        prefix, _, suffix = pattern.partition("*")
        places = [
            at
            for at in found.free
            if (names[at].startswith(prefix) and names[at].endswith(suffix))
            or fnmatch.fnmatchcase(names[at], pattern)
        ]
        places = [at for at in places if found.is_numeric(at)]
        if not places:
            raise InputError(
                f"No column of numbers in {found.table.name} matches {quoted(pattern)}.",
                found.table.listing(),
            )
        for at in places:
            rest = names[at].removeprefix(prefix).removesuffix(suffix)
            whole = rest == names[at] and prefix
            family[at] = headings.family_and_class(rest)[1] if whole else rest.strip("_.: ()")
    return {at: _spelled(label, classes) for at, label in family.items()}


def _is_summary(label: str) -> bool:
    """Whether a name such as `prob_max` or `pred_label` is about the answer and not a class."""
    return headings.is_confidence(label) or headings.is_score(label) or headings.is_filler(label)


def _spelled(label: str, classes: Collection[str]) -> str:
    """The class that part of a name stands for: `At Risk` for `At_Risk`, 3 for `class_3`."""
    if label in classes:
        return label
    said = headings.words(label)
    for form in (headings.folded(label), "".join(said[1:]) if said[:1] == ("class",) else ""):
        if len(alike := [one for one in classes if form and headings.folded(one) == form]) == 1:
            return alike[0]
    is_prefixed = not any(one.casefold().startswith("class") for one in classes)
    return (
        re.sub(r"(?i)^class[\s_.]*(?=.)", "", label)
        if is_prefixed and said[0:1] == ("class",)
        else label
    )
